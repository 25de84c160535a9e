//! Reading and writing files for an agent from Rota's own process, which no sandbox confines.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::folder::{copy_owner_and_mode, is_about_a_process, shared_identity};
use super::{Access, Draft, Folder, Privacy, resolve};
use crate::base::error::{Doing, Error, ErrorKind, Result};
use crate::base::ids::random_hex;

/// Files, on the agent's behalf. A relative path starts in the chat's folder, and `~` is the user's
/// home. A link counts as the place that it leads to, also if it is made during the call. These block.
impl Access {
    /// Opens a regular file for reading, if the agent may read it.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<File> {
        Reader::new(self).open(&self.locate(path.as_ref())?)
    }

    /// Creates or replaces a file, and any folders that it needs, if the agent may write there.
    ///
    /// A replaced file keeps its mode, and keeps its old content if the write fails.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.locate(path.as_ref())?;
        if path == Path::new("/dev/null") {
            return Ok(());
        }
        if !self.can_write(&path) {
            let message = format!(
                "This chat may not write {}. Work in {}, or ask the owner to list the place under `writable` in \
                 Rota's settings, or to grant it with --writable.",
                path.display(),
                self.folder.display()
            );
            return Err(Error::new(ErrorKind::Refused, message));
        }
        let _presence = self.presence()?;
        self.replace(&path, content.as_ref()).doing("write", &path)
    }

    /// Where a path that the agent gave leads, for [`Access::can_read`] and [`Access::can_write`].
    pub fn locate(&self, path: &Path) -> Result<PathBuf> {
        let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(dirs::home_dir()?.join(rest)));
        resolve(&in_home.unwrap_or_else(|| self.folder.join(path))).doing("find", path)
    }

    fn replace(&self, path: &Path, content: &[u8]) -> io::Result<()> {
        let (parent, name) = split(path)?;
        let folder = Folder::create(parent, Privacy::Usual, |missing| self.can_write(missing))?;
        // Opened for writing, so that a read-only file is refused as it would be in a shell.
        let old = match folder.open_file_to_write(name) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            opened => Some(opened?),
        };
        if let Some(mut old) = old.as_ref().filter(|_| !self.can_write(parent)) {
            // The file alone is listed as writable, so no draft may be put beside it.
            return old.write_all(content).and_then(|()| old.set_len(content.len() as u64));
        }
        // A new file, so that no other name of the old one (a hard link) sees the change.
        let privacy = if old.is_some() { Privacy::Private } else { Privacy::Usual };
        let mut draft = Draft::new(folder, format!(".rota-{}.tmp", random_hex(12)), privacy)?;
        draft.file.write_all(content)?;
        if let Some(old) = old {
            copy_owner_and_mode(&old.metadata()?, &draft.file)?;
            draft.file.sync_all()?;
        }
        draft.publish(name)
    }
}

/// Opens any number of files for one tool call.
pub(super) struct Reader<'a> {
    pub(super) access: &'a Access,
    /// Hidden files that have a second name, which may lie anywhere.
    hard_linked: OnceCell<HashSet<(u64, u64)>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(access: &'a Access) -> Self {
        Self { access, hard_linked: OnceCell::new() }
    }

    /// `path` has its links resolved.
    pub(super) fn open(&self, path: &Path) -> Result<File> {
        let (parent, name) = split(path).doing("read", path)?;
        self.check(path)?;
        self.open_in(&Folder::open(parent).map_err(|cause| unread(path, cause))?, name, path)
    }

    pub(super) fn open_in(&self, folder: &Folder, name: &OsStr, path: &Path) -> Result<File> {
        self.check(path)?;
        let file = folder.open_file(name).map_err(|cause| unread(path, cause))?;
        if !self.access.full && self.shows_what_is_hidden(&file, path).doing("read", path)? {
            return Err(hidden(path));
        }
        Ok(file)
    }

    pub(super) fn check(&self, path: &Path) -> Result<()> {
        if self.access.can_read(path) { Ok(()) } else { Err(hidden(path)) }
    }

    fn shows_what_is_hidden(&self, file: &File, path: &Path) -> io::Result<bool> {
        let is_hidden = |identity| self.hard_linked.get_or_init(|| self.find_hard_linked()).contains(&identity);
        Ok(is_about_a_process(file, path)? || shared_identity(&file.metadata()?).is_some_and(is_hidden))
    }

    /// Looks at key files, and at what lies directly in a hidden folder, as the token and database do.
    fn find_hard_linked(&self) -> HashSet<(u64, u64)> {
        let inside = self.access.hidden().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        let inside = inside.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
        let files = self.access.hidden().map(Path::metadata).chain(inside.map(|entry| entry.metadata()));
        files.filter_map(|file| shared_identity(&file.ok()?)).collect()
    }
}

fn split(path: &Path) -> io::Result<(&Path, &OsStr)> {
    path.parent().zip(path.file_name()).ok_or_else(|| io::Error::new(io::ErrorKind::IsADirectory, "it is a folder"))
}

fn hidden(path: &Path) -> Error {
    let message = format!(
        "This chat may not read {}. Rota's own files, keys, what its settings list under `hidden`, other \
         chats' results and the insides of processes need Full access.",
        path.display()
    );
    Error::new(ErrorKind::Refused, message)
}

pub(super) fn unread(path: &Path, cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::NotFound => Error::new(ErrorKind::NotFound, format!("{} does not exist.", path.display())),
        _ => Error::new(ErrorKind::Storage, format!("Could not read {}: {cause}.", path.display())),
    }
}
