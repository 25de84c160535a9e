//! Notices a database that is removed while it is open. SQLite would go on writing to the file that has no name.

use std::fs;
use std::path::Path;

use rusqlite::Connection;

use super::failure::explain;
use super::{reader, schema};
use crate::base::disk;
use crate::base::error::{Doing, Error, ErrorKind, Result};

/// Which files a connection has open.
pub(super) struct OpenFiles {
    database: Found,
    log: Found,
}

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(unix), expect(dead_code))]
enum Found {
    /// Its device and inode.
    File(u64, u64),
    Nothing,
    Unknown,
}

impl Found {
    /// It does not ask for the file's times. Linux would then note the next write's time exactly, and sync that too.
    #[cfg(target_os = "linux")]
    fn at(path: &Path) -> Self {
        use rustix::fs::{AtFlags, CWD, StatxFlags, makedev, statx};
        match statx(CWD, path, AtFlags::empty(), StatxFlags::INO) {
            Ok(file) => Self::File(makedev(file.stx_dev_major, file.stx_dev_minor), file.stx_ino),
            Err(rustix::io::Errno::NOENT) => Self::Nothing,
            Err(_) => Self::Unknown,
        }
    }

    #[cfg(all(unix, not(target_os = "linux")))]
    // The fields' types differ from one system to the next.
    #[allow(clippy::unnecessary_cast)]
    fn at(path: &Path) -> Self {
        match rustix::fs::stat(path) {
            Ok(file) => Self::File(file.st_dev as u64, file.st_ino as u64),
            Err(rustix::io::Errno::NOENT) => Self::Nothing,
            Err(_) => Self::Unknown,
        }
    }

    /// There, a file that is open cannot be removed.
    #[cfg(not(unix))]
    fn at(_: &Path) -> Self {
        Self::Unknown
    }

    fn has_given_way_to(self, now: Self) -> bool {
        matches!(self, Self::File(..)) && now != self && now != Self::Unknown
    }
}

impl OpenFiles {
    pub(super) fn at(path: &Path) -> Self {
        Self { database: Found::at(path), log: Found::at(&schema::log_of(path)) }
    }

    /// Makes sure that what `connection` commits will be found at `path`. A file that was removed is written
    /// again, and the result is the connection to that.
    pub(super) fn keep_in_place(&mut self, connection: &Connection, path: &Path) -> Result<Option<Connection>> {
        let now = Self::at(path);
        let is_gone = self.database.has_given_way_to(now.database);
        if !is_gone && !self.log.has_given_way_to(now.log) {
            return Ok(None);
        }
        if is_gone && now.database != Found::Nothing {
            return Err(lost(path, "was replaced"));
        }
        // A home that was moved or removed as a whole is no longer this process's to write in.
        if !path.with_file_name(disk::HOME_LOCK).exists() {
            return Err(lost(path, "was moved or removed with the home"));
        }
        write_again(connection, path)?;
        let connection = schema::open(path)?;
        *self = Self::at(path);
        log::warn!("{} or its log was removed while Rota ran. It was written again, whole.", path.display());
        Ok(Some(connection))
    }
}

fn write_again(connection: &Connection, path: &Path) -> Result<()> {
    let staged = disk::staged(path);
    let remove = |file: &Path| disk::absent_is_fine(fs::remove_file(file)).doing("remove", file);
    remove(&staged)?;
    reader::copy(connection, &staged).map_err(|cause| explain(path, cause))?;
    // They belong to the old file, and would be played into the new one.
    remove(&schema::log_of(path))?;
    remove(&path.with_extension("db-shm"))?;
    schema::put_in_place(&staged, path)
}

fn lost(path: &Path, how: &str) -> Error {
    let message =
        format!("The database {} {how} while Rota ran, so nothing can be stored. Restart Rota.", path.display());
    Error::new(ErrorKind::Storage, message)
}
