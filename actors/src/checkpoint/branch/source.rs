//! The owner's repository, which a private checkout is made from.

use std::path::{Path, PathBuf};

use crate::base::error::{Doing, Error, Result};
use crate::checkpoint::commits::Repository;

pub(crate) struct SourceRepository {
    /// The top of its working files.
    pub(super) top: PathBuf,
    /// Where it keeps its objects and branches.
    pub(super) git: PathBuf,
    /// Where the chat's folder lies in it.
    pub(super) inside: PathBuf,
}

impl SourceRepository {
    /// The repository that `folder` is, or lies in. It refuses if no branch can be made there.
    pub(crate) fn of(folder: &Path) -> Result<Self> {
        let wrong = |why: &str| {
            Error::invalid(format!(
                "Work on a branch needs a git repository with a commit, and {} {why}",
                folder.display()
            ))
        };
        let top = folder.ancestors().find(|above| above.join(".git").exists());
        let top = top.ok_or_else(|| wrong("is in none. Choose the folder of one, or work without a branch."))?;
        let repository = Repository::at(top, String::new());
        let git = repository.common_folder();
        if repository.position.head.is_none() && !git.join("reftable").exists() {
            return Err(wrong("has no commit yet. Make one, or work without a branch."));
        }
        Ok(Self {
            top: top.to_owned(),
            git: git.canonicalize().doing("open", &git)?,
            inside: folder.strip_prefix(top).unwrap_or(Path::new("")).to_owned(),
        })
    }
}
