//! An `Access` as the paths that a platform has to enforce.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rota_actors::{Access, Result};
use rustix::fs::{CWD, Mode, OFlags, mkdirat, openat};

use super::platform;
use super::refusal::cannot_confine;

/// Everything may be read but what is hidden. The deepest of `hidden` and `revealed` decides.
#[derive(Debug)]
pub(super) struct Rules {
    pub(super) writable: Vec<PathBuf>,
    pub(super) hidden: Vec<PathBuf>,
    pub(super) revealed: Vec<PathBuf>,
    /// Folders of git hooks that lie in what is writable, and stay read-only where the platform can do that.
    pub(super) hooks: Vec<PathBuf>,
}

impl Rules {
    /// The rules for `access`. Writable folders that are missing are made, since the agent could not.
    pub(super) fn prepare(access: &Access) -> Result<Self> {
        let rules = Self {
            writable: access.writable().filter(|path| access.can_write(path)).map(Path::to_owned).collect(),
            hidden: access.hidden().map(Path::to_owned).collect(),
            revealed: access.revealed().map(Path::to_owned).collect(),
            hooks: access.writable().filter_map(hooks_in).collect(),
        };
        for path in &rules.writable {
            // One command could rename the secret, and the next read it under its new name.
            if let Some(secret) = rules.hidden.iter().find(|hidden| hidden.starts_with(path) && hidden.exists()) {
                let cause = format!("{} has to stay hidden, but lies in {}", secret.display(), path.display());
                return Err(cannot_confine(cause, "Move it out, take it off `hidden` in the settings"));
            }
            // A folder named `settings.json` would break the program that expects a file there.
            if path.extension().is_none()
                && path.symlink_metadata().is_err()
                && let Err(cause) = make_folder(path)
            {
                log::debug!("Could not make the writable folder {}: {cause}", path.display());
            }
        }
        Ok(rules)
    }
}

/// The hooks of the repository at `place`, or of the git folder that it is.
fn hooks_in(place: &Path) -> Option<PathBuf> {
    let git_folder = [place.join(".git"), place.to_owned()].into_iter().find(|folder| folder.join("HEAD").is_file())?;
    Some(git_folder.join("hooks")).filter(|hooks| hooks.canonicalize().is_ok_and(|found| found == *hooks))
}

/// Makes `path` and its parents, following no link: an agent may have put one on the way.
fn make_folder(path: &Path) -> rustix::io::Result<OwnedFd> {
    let flags = platform::PASS_THROUGH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    path.iter().skip(1).try_fold(openat(CWD, "/", flags, Mode::empty())?, |parent, name| {
        let made = mkdirat(&parent, name, Mode::RWXU);
        openat(&parent, name, flags, Mode::empty()).map_err(|cause| made.err().unwrap_or(cause))
    })
}
