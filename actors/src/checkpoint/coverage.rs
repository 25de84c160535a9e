//! What a turn's looks take in and leave out.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::path::InnerPath;
use crate::access::Access;

/// How a turn's looks differ from what the ignore files say. It is stored, for the look after a crash.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Coverage {
    /// Rota's own files and the hidden ones, where they lie in the folder.
    left_out: Vec<InnerPath>,
    /// Protected paths are followed even if they are ignored.
    pub(super) protect: Vec<String>,
    /// The repository that the folder lies in, if the agent can commit there.
    pub(super) outer_repository: Option<PathBuf>,
}

impl Coverage {
    pub(super) fn new(access: &Access, protect: &[String]) -> Self {
        let folder = access.folder();
        let mut gits = folder.ancestors().map(|above| above.join(".git"));
        let nearest = gits.find(|git| access.can_write(git) && git.exists());
        Self {
            left_out: access.hidden().filter_map(|hidden| InnerPath::of(hidden, folder)).collect(),
            protect: protect.to_vec(),
            outer_repository: nearest.and_then(|git| git.parent().filter(|top| *top != folder).map(Path::to_owned)),
        }
    }

    pub(super) fn leaves_out(&self, folder: &InnerPath, name: &[u8]) -> bool {
        self.left_out.iter().any(|path| path.name() == name && path.parent() == *folder)
    }
}
