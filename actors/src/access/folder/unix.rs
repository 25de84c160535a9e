//! Opened folders on Unix, through `openat` and its kin.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags};

use super::kinds::{Facts, Kind, Privacy};

const ALWAYS: OFlags = OFlags::CLOEXEC.union(OFlags::NOFOLLOW);
/// On Linux, a folder that may be passed through need not be readable.
#[cfg(target_os = "linux")]
const PASS_THROUGH: OFlags = ALWAYS.union(OFlags::DIRECTORY).union(OFlags::PATH);
#[cfg(not(target_os = "linux"))]
const PASS_THROUGH: OFlags = ALWAYS.union(OFlags::DIRECTORY);

pub(crate) struct Folder(OwnedFd);

/// Finding things.
impl Folder {
    pub(super) fn top(path: &Path) -> io::Result<Self> {
        Ok(Self(fs::open(path, PASS_THROUGH, Mode::empty())?))
    }

    /// The kernel refuses each link on the way. Only going name by name can say what was wrong.
    #[cfg(target_os = "linux")]
    pub(super) fn in_one_call(path: &Path) -> Option<Self> {
        if !path.is_absolute() || path.components().any(|part| part == std::path::Component::ParentDir) {
            return None;
        }
        fs::openat2(fs::CWD, path, PASS_THROUGH, Mode::empty(), fs::ResolveFlags::NO_SYMLINKS).ok().map(Self)
    }

    pub(crate) fn child(&self, name: &OsStr) -> io::Result<Self> {
        match fs::openat(&self.0, name, PASS_THROUGH, Mode::empty()) {
            Ok(opened) => Ok(Self(opened)),
            Err(cause) => self.kind(name)?.require(Kind::Folder).and(Err(cause.into())),
        }
    }

    pub(crate) fn open_file(&self, name: &OsStr) -> io::Result<File> {
        self.open_regular(name, OFlags::RDONLY)
    }

    pub(crate) fn open_file_to_write(&self, name: &OsStr) -> io::Result<File> {
        self.open_regular(name, OFlags::WRONLY)
    }

    pub(crate) fn entries(&self) -> io::Result<Vec<(OsString, Kind)>> {
        let mut entries = Vec::new();
        for entry in fs::Dir::new(self.readable()?)? {
            let entry = entry?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            let kind = match entry.file_type() {
                _ if name == "." || name == ".." => continue,
                FileType::Unknown => self.kind(name).unwrap_or(Kind::Special),
                known => known.into(),
            };
            entries.push((name.to_owned(), kind));
        }
        Ok(entries)
    }

    // The fields' types differ from one system to the next.
    #[allow(clippy::unnecessary_cast)]
    pub(crate) fn facts(&self, name: &OsStr) -> io::Result<Facts> {
        let found = fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?;
        Ok(Facts {
            kind: FileType::from_raw_mode(found.st_mode).into(),
            mode: found.st_mode as u32 & 0o7777,
            size: found.st_size as u64,
            identity: Some((found.st_dev as u64, found.st_ino as u64)),
            modified: found.st_mtime as i128 * 1_000_000_000 + found.st_mtime_nsec as i128,
            touched: found.st_ctime as i128 * 1_000_000_000 + found.st_ctime_nsec as i128,
        })
    }

    pub(crate) fn read_link(&self, name: &OsStr) -> io::Result<OsString> {
        Ok(OsString::from_vec(fs::readlinkat(&self.0, name, Vec::new())?.into_bytes()))
    }

    /// Opening a device can act on it, so the kind is checked before. It may be swapped meanwhile, so
    /// the open does not wait, and the kind is checked again.
    fn open_regular(&self, name: &OsStr, purpose: OFlags) -> io::Result<File> {
        self.kind(name)?.require(Kind::File)?;
        let opened = fs::openat(&self.0, name, purpose | ALWAYS | OFlags::NONBLOCK | OFlags::NOCTTY, Mode::empty())?;
        Kind::from(FileType::from_raw_mode(fs::fstat(&opened)?.st_mode)).require(Kind::File)?;
        Ok(opened.into())
    }

    fn kind(&self, name: &OsStr) -> io::Result<Kind> {
        Ok(FileType::from_raw_mode(fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode).into())
    }

    fn readable(&self) -> io::Result<OwnedFd> {
        Ok(fs::openat(&self.0, ".", ALWAYS | OFlags::DIRECTORY, Mode::empty())?)
    }
}

/// Changing things.
impl Folder {
    pub(super) fn make(&self, name: &OsStr, privacy: Privacy) -> io::Result<()> {
        if privacy == Privacy::Usual {
            return Ok(fs::mkdirat(&self.0, name, Mode::from_raw_mode(0o777))?);
        }
        fs::mkdirat(&self.0, name, Mode::RWXU)?;
        // By name, because the umask may have left a folder that not even its owner can enter.
        if !Mode::from_raw_mode(fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode).contains(Mode::RWXU) {
            fs::chmodat(&self.0, name, Mode::RWXU, AtFlags::empty())?;
        }
        Ok(())
    }

    pub(crate) fn create_file(&self, name: &OsStr, privacy: Privacy) -> io::Result<File> {
        let mode = Mode::from_raw_mode(if privacy == Privacy::Private { 0o600 } else { 0o666 });
        Ok(fs::openat(&self.0, name, ALWAYS | OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL, mode)?.into())
    }

    pub(super) fn rename(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        Ok(fs::renameat(&self.0, from, &self.0, to)?)
    }

    pub(crate) fn move_into(&self, from: &OsStr, other: &Self, to: &OsStr) -> io::Result<()> {
        Ok(fs::renameat(&self.0, from, &other.0, to)?)
    }

    pub(crate) fn make_link(&self, name: &OsStr, target: &OsStr) -> io::Result<()> {
        Ok(fs::symlinkat(target, &self.0, name)?)
    }

    pub(crate) fn sync(&self) -> io::Result<()> {
        Ok(fs::fsync(self.readable()?)?)
    }

    pub(crate) fn remove_file(&self, name: &OsStr) -> io::Result<()> {
        Ok(fs::unlinkat(&self.0, name, AtFlags::empty())?)
    }

    pub(crate) fn remove_empty_folder(&self, name: &OsStr) -> io::Result<()> {
        Ok(fs::unlinkat(&self.0, name, AtFlags::REMOVEDIR)?)
    }
}

/// Owners and modes.
impl Folder {
    pub(crate) fn is_ours(&self) -> io::Result<bool> {
        Ok(Some(fs::fstat(&self.0)?.st_uid) == user_id())
    }

    pub(crate) fn is_private(&self) -> io::Result<bool> {
        Ok(fs::fstat(&self.0)?.st_mode & 0o777 == 0o700)
    }

    /// Whether it is meant for many users, as `/tmp` is.
    pub(crate) fn is_communal(&self) -> io::Result<bool> {
        Ok(Mode::from_raw_mode(fs::fstat(&self.0)?.st_mode).contains(Mode::SVTX))
    }

    pub(crate) fn make_private(&self) -> io::Result<()> {
        Ok(fs::fchmod(self.readable()?, Mode::RWXU)?)
    }

    pub(crate) fn set_mode(&self, mode: u32) -> io::Result<()> {
        set_mode(&self.readable()?.into(), mode)
    }
}

pub(crate) fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode))
}

impl From<FileType> for Kind {
    fn from(file_type: FileType) -> Self {
        match file_type {
            FileType::RegularFile => Self::File,
            FileType::Directory => Self::Folder,
            FileType::Symlink => Self::Link,
            _ => Self::Special,
        }
    }
}

pub(crate) fn user_id() -> Option<u32> {
    Some(rustix::process::geteuid().as_raw())
}

pub(super) fn make_file_private(file: &File) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o600))
}

pub(crate) fn copy_owner_and_mode(from: &Metadata, to: &File) -> io::Result<()> {
    // Only root can give a file away. Anyone else keeps at least the group, if they are in it.
    let _ = std::os::unix::fs::fchown(to, Some(from.uid()), Some(from.gid()))
        .or_else(|_| std::os::unix::fs::fchown(to, None, Some(from.gid())));
    to.set_permissions(Permissions::from_mode(from.mode() & 0o777))
}

/// What all the names of a file have in common, if it has more than one.
pub(crate) fn shared_identity(file: &Metadata) -> Option<(u64, u64)> {
    (file.is_file() && file.nlink() > 1).then(|| (file.dev(), file.ino()))
}

/// Whether `file` shows a process's insides, such as its environment, or the kernel's memory.
#[cfg(target_os = "linux")]
pub(crate) fn is_about_a_process(file: &File, path: &Path) -> io::Result<bool> {
    let is_process_id = |name: &OsStr| name.as_bytes().iter().all(u8::is_ascii_digit);
    Ok(fs::fstatfs(file)?.f_type == fs::PROC_SUPER_MAGIC
        && (path.iter().any(is_process_id) || file.metadata()?.mode() & 0o004 == 0))
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn is_about_a_process(_: &File, _: &Path) -> io::Result<bool> {
    Ok(false)
}
