//! What an agent may read and write.

mod folder;
mod open;
mod places;
mod walk;

use std::io;
use std::path::{Component, Path, PathBuf};

pub(crate) use folder::{Draft, Folder, Kind, Privacy, user_id};
pub(crate) use places::{AccessOrder, GivenPlaces, Places, WORKSPACE};
pub(crate) use walk::Walk;

/// As many links as Linux follows in one path.
const MOST_LINKS: u32 = 40;

/// What one chat's agent may touch. Every path in it has its links resolved, and may not exist yet.
///
/// Rota's own tools and the built-in agents keep to it. A host's own agent or tool has to do so itself,
/// which [`Access::open`], [`Access::write`] and [`Access::walk`] do for it.
#[derive(Clone, Debug)]
pub struct Access {
    pub(crate) full: bool,
    pub(crate) folder: PathBuf,
    pub(crate) temp_dir: PathBuf,
    pub(crate) writable: Vec<PathBuf>,
    pub(crate) hidden: Vec<PathBuf>,
    pub(crate) revealed: Vec<PathBuf>,
    pub(crate) secret_variables: Vec<String>,
}

impl Access {
    /// Whether the owner granted Full access, under which no path is off limits.
    pub fn is_full(&self) -> bool {
        self.full
    }

    /// The folder that the chat works in.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The chat's private folder for temporary files, made if need be.
    /// It is removed when the chat falls idle.
    pub fn temp_dir(&self) -> io::Result<&Path> {
        std::fs::create_dir_all(&self.temp_dir).map(|()| self.temp_dir.as_path())
    }

    /// All that may be written: the folder, the temporary folder and what the settings add.
    pub fn writable(&self) -> impl Iterator<Item = &Path> {
        [&self.folder, &self.temp_dir].into_iter().chain(&self.writable).map(PathBuf::as_path)
    }

    /// Files and folders that may not be read: Rota's home, the spill root and key files.
    pub fn hidden(&self) -> impl Iterator<Item = &Path> {
        self.hidden.iter().map(PathBuf::as_path)
    }

    /// Folders inside the hidden ones that may be read all the same, such as the chat's stored results.
    pub fn revealed(&self) -> impl Iterator<Item = &Path> {
        self.revealed.iter().map(PathBuf::as_path)
    }

    /// Environment variables that hold providers' keys, and are kept from shell commands.
    pub fn secret_variables(&self) -> impl Iterator<Item = &str> {
        self.secret_variables.iter().map(String::as_str)
    }

    /// Whether `path`, whose links are already resolved, may be read.
    pub fn can_read(&self, path: &Path) -> bool {
        let deepest = |folders: &[PathBuf]| {
            folders.iter().filter(|folder| path.starts_with(folder)).map(|folder| folder.as_os_str().len()).max()
        };
        self.full || deepest(&self.hidden).is_none_or(|hidden| deepest(&self.revealed) > Some(hidden))
    }

    /// Whether `path`, whose links are already resolved, may be written.
    pub fn can_write(&self, path: &Path) -> bool {
        self.full || (self.can_read(path) && self.writable().any(|folder| path.starts_with(folder)))
    }
}

/// Makes `path` absolute and resolves its links, as far as it exists.
pub(crate) fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    Ok(path.canonicalize().unwrap_or_else(|_| follow(PathBuf::new(), &path, &mut { MOST_LINKS })))
}

/// Goes along `path` from `reached`. Unlike `canonicalize`, it follows a link to what is not there yet.
fn follow(mut reached: PathBuf, path: &Path, links_left: &mut u32) -> PathBuf {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(reached.pop()),
            part => reached.push(part),
        }
        if let Ok(resolved) = reached.canonicalize() {
            reached = resolved;
        } else if let Ok(target) = reached.read_link()
            && *links_left > 0
        {
            *links_left -= 1;
            reached.pop();
            reached = follow(reached, &target, links_left);
        }
    }
    reached
}
