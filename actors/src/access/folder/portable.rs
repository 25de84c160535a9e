//! Opened folders where there is no `openat`. Links are refused, but a swap at the right instant is
//! not seen, and privacy is left to the folders' inherited permissions.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, FileType, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use super::kinds::{Facts, Kind, Privacy};

pub(crate) struct Folder(PathBuf);

impl Folder {
    pub(super) fn top(path: &Path) -> io::Result<Self> {
        Ok(Self(path.to_owned()))
    }

    pub(crate) fn child(&self, name: &OsStr) -> io::Result<Self> {
        self.checked(name, Kind::Folder).map(Self)
    }

    pub(crate) fn open_file(&self, name: &OsStr) -> io::Result<File> {
        File::open(self.checked(name, Kind::File)?)
    }

    pub(crate) fn open_file_to_write(&self, name: &OsStr) -> io::Result<File> {
        File::options().write(true).open(self.checked(name, Kind::File)?)
    }

    pub(crate) fn entries(&self) -> io::Result<Vec<(OsString, Kind)>> {
        let describe = |entry: fs::DirEntry| Ok((entry.file_name(), entry.file_type()?.into()));
        fs::read_dir(&self.0)?.map(|entry| describe(entry?)).collect()
    }

    pub(crate) fn facts(&self, name: &OsStr) -> io::Result<Facts> {
        let found = self.0.join(name).symlink_metadata()?;
        let modified = found.modified()?.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
        let modified = modified.as_nanos().cast_signed();
        Ok(Facts {
            kind: found.file_type().into(),
            mode: if found.permissions().readonly() { 0o555 } else { 0o755 },
            size: found.len(),
            identity: None,
            modified,
            touched: modified,
        })
    }

    pub(crate) fn read_link(&self, name: &OsStr) -> io::Result<OsString> {
        self.0.join(name).read_link().map(OsString::from)
    }

    fn checked(&self, name: &OsStr, wanted: Kind) -> io::Result<PathBuf> {
        let path = self.0.join(name);
        Kind::from(path.symlink_metadata()?.file_type()).require(wanted).map(|()| path)
    }

    pub(super) fn make(&self, name: &OsStr, _: Privacy) -> io::Result<()> {
        fs::create_dir(self.0.join(name))
    }

    pub(crate) fn create_file(&self, name: &OsStr, _: Privacy) -> io::Result<File> {
        File::create_new(self.0.join(name))
    }

    pub(super) fn rename(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        fs::rename(self.0.join(from), self.0.join(to))
    }

    pub(crate) fn move_into(&self, from: &OsStr, other: &Self, to: &OsStr) -> io::Result<()> {
        fs::rename(self.0.join(from), other.0.join(to))
    }

    pub(crate) fn make_link(&self, _: &OsStr, _: &OsStr) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn sync(&self) -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn remove_file(&self, name: &OsStr) -> io::Result<()> {
        fs::remove_file(self.0.join(name))
    }

    pub(crate) fn remove_empty_folder(&self, name: &OsStr) -> io::Result<()> {
        fs::remove_dir(self.0.join(name))
    }

    pub(crate) fn is_ours(&self) -> io::Result<bool> {
        Ok(true)
    }

    pub(crate) fn is_private(&self) -> io::Result<bool> {
        Ok(true)
    }

    pub(crate) fn is_communal(&self) -> io::Result<bool> {
        Ok(false)
    }

    pub(crate) fn make_private(&self) -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn set_mode(&self, _: u32) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    let mut permissions = file.metadata()?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    file.set_permissions(permissions)
}

impl From<FileType> for Kind {
    fn from(file_type: FileType) -> Self {
        match file_type {
            _ if file_type.is_symlink() => Self::Link,
            _ if file_type.is_dir() => Self::Folder,
            _ if file_type.is_file() => Self::File,
            _ => Self::Special,
        }
    }
}

pub(crate) fn user_id() -> Option<u32> {
    None
}

pub(super) fn make_file_private(_: &File) -> io::Result<()> {
    Ok(())
}

pub(crate) fn copy_owner_and_mode(from: &Metadata, to: &File) -> io::Result<()> {
    to.set_permissions(from.permissions())
}

pub(crate) fn shared_identity(_: &Metadata) -> Option<(u64, u64)> {
    None
}

pub(crate) fn is_about_a_process(_: &File, _: &Path) -> io::Result<bool> {
    Ok(false)
}
