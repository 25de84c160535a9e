//! Opened folders, in which no link is followed.
//!
//! Another process can swap a part of a path for a link between a check and an open. Going from one
//! opened folder to the next, by name, leaves no such gap: what is opened is what was checked.

mod kinds;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "portable.rs")]
mod platform;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf};

pub(crate) use kinds::{Facts, Kind, Privacy};
pub(crate) use platform::{Folder, set_mode, user_id};
pub(super) use platform::{copy_owner_and_mode, is_about_a_process, shared_identity};

impl Folder {
    /// Opens an absolute path that has no link in it.
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if let Some(folder) = Self::in_one_call(path) {
            return Ok(folder);
        }
        Self::descend(path, |folder, name, _| folder.child(name))
    }

    /// The same, making each missing folder on the way if `may_make` allows it.
    pub(crate) fn create(path: &Path, privacy: Privacy, may_make: impl Fn(&Path) -> bool) -> io::Result<Self> {
        Self::descend(path, |folder, name, reached| match folder.child(name) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound && may_make(reached) => {
                folder.create_child(name, privacy)
            }
            opened => opened,
        })
    }

    /// Opens a folder in this one, making it if need be.
    pub(crate) fn create_child(&self, name: &OsStr, privacy: Privacy) -> io::Result<Self> {
        match self.make(name, privacy) {
            Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => Err(cause),
            _ => self.child(name),
        }
    }

    /// Opens a folder that lies below this one.
    pub(crate) fn below(&self, path: &Path) -> io::Result<Self> {
        path.iter().try_fold(self.child(OsStr::new("."))?, |folder, name| folder.child(name))
    }

    fn descend(path: &Path, step: impl Fn(&Self, &OsStr, &Path) -> io::Result<Self>) -> io::Result<Self> {
        let mut reached = PathBuf::from(path.ancestors().last().unwrap_or(path));
        let mut folder = Self::top(&reached)?;
        for part in path.components().skip(reached.components().count()) {
            let Component::Normal(name) = part else { return Err(io::ErrorKind::InvalidFilename.into()) };
            reached.push(name);
            folder = step(&folder, name, &reached)?;
        }
        Ok(folder)
    }
}

/// A file that is still being written, under a name of its own. Dropping it removes it.
pub(crate) struct Draft {
    pub(crate) file: File,
    folder: Folder,
    name: Option<OsString>,
}

impl Draft {
    pub(crate) fn new(folder: Folder, name: impl Into<OsString>, privacy: Privacy) -> io::Result<Self> {
        let name = name.into();
        let draft = Self { file: folder.create_file(&name, privacy)?, folder, name: Some(name) };
        if privacy == Privacy::Private {
            platform::make_file_private(&draft.file)?;
        }
        Ok(draft)
    }

    /// Gives the file its real name, in one step.
    pub(crate) fn publish(mut self, name: &OsStr) -> io::Result<()> {
        self.rename(name)?;
        self.name = None;
        Ok(())
    }

    /// The same, so that the new name outlasts a power cut. After an error, no file of that name is left.
    pub(crate) fn publish_durably(mut self, name: &OsStr) -> io::Result<()> {
        self.file.sync_all()?;
        self.rename(name)?;
        self.folder.sync()?;
        self.name = None;
        Ok(())
    }

    fn rename(&mut self, to: &OsStr) -> io::Result<()> {
        if let Some(name) = &mut self.name {
            self.folder.rename(name, to)?;
            to.clone_into(name);
        }
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            // Whatever made the draft fail has been reported, and is the better cause.
            let _ = self.folder.remove_file(name);
        }
    }
}
