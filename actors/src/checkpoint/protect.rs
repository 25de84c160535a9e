//! The paths that a goal protects. Pure.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::path::InnerPath;
use crate::base::error::{Error, Result};

const MOST_GLOBS: usize = 100;
const GLOB_BYTES: usize = 1024;

/// Globs, as in `.gitignore`: one with no `/` before its end matches at any depth, and a folder stands
/// for all that it holds.
#[derive(Default)]
pub(crate) struct Protect {
    globs: GlobSet,
    /// The folders that the globs spell out.
    named_folders: Vec<InnerPath>,
}

impl Protect {
    pub(crate) fn new(globs: &[String]) -> Result<Self> {
        if globs.len() > MOST_GLOBS || globs.iter().any(|glob| glob.len() > GLOB_BYTES) {
            return Err(Error::invalid("protect takes at most 100 globs, of 1,024 bytes each."));
        }
        let mut set = GlobSetBuilder::new();
        let mut named_folders = Vec::new();
        for given in globs {
            let wrong =
                |cause: &dyn std::fmt::Display| Error::invalid(format!("{given:?} cannot be protected: {cause}."));
            let glob = given.trim().trim_end_matches('/');
            let names: Vec<_> = glob.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
            if names.is_empty()
                || given.starts_with(['/', '~', '!'])
                || names.contains(&"..")
                || names.contains(&".git")
            {
                return Err(wrong(&"give a path or a glob inside the folder, such as tests/ or *.lock"));
            }
            let anywhere = if glob.contains('/') { "" } else { "**/" };
            for inside in ["", "/**"] {
                let pattern = format!("{anywhere}{}{inside}", names.join("/"));
                set.add(
                    GlobBuilder::new(&pattern).literal_separator(true).build().map_err(|cause| wrong(cause.kind()))?,
                );
            }
            let spelled = names.iter().take_while(|name| !name.contains(['*', '?', '[', '{']));
            named_folders.extend(spelled.scan(InnerPath::default(), |path, name| {
                *path = path.join(name.as_bytes());
                Some(path.clone())
            }));
        }
        Ok(Self { globs: set.build().map_err(Error::invalid)?, named_folders })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.globs.is_empty()
    }

    pub(super) fn covers(&self, path: &InnerPath) -> bool {
        !self.is_empty() && self.globs.is_match(path.to_path())
    }

    /// Whether a look has to follow the path though it is ignored. A wildcard does not lead into an ignored
    /// folder, or `*.json` would take in all of `node_modules`.
    pub(super) fn reaches(&self, path: &InnerPath, is_folder: bool) -> bool {
        if is_folder { self.named_folders.contains(path) } else { self.covers(path) }
    }
}
