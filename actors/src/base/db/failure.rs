//! What the owner is told when the database fails.

use std::path::Path;

use rusqlite::ErrorCode;

use crate::base::error::{Error, ErrorKind};

pub(super) fn explain(path: &Path, cause: rusqlite::Error) -> Error {
    let way_out = match (&cause, cause.sqlite_error_code()) {
        (rusqlite::Error::FromSqlConversionFailure(..), _)
        | (_, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) => return damaged(path, cause),
        (_, Some(ErrorCode::DiskFull)) => "Free some space, and try again",
        _ => "Check the disk, its free space and the file's permissions, and try again",
    };
    Error::new(ErrorKind::Storage, format!("Could not use the database {}: {cause}. {way_out}.", path.display()))
}

pub(super) fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    let way_out = "It is left as it is. Put back a copy, or move it aside to start without its chats and grants";
    Error::new(ErrorKind::Storage, format!("The database {} is damaged: {cause}. {way_out}.", path.display()))
}
