//! Opening the database, and what its failures mean.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use rusqlite::{Connection, ErrorCode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::access::{Mask, MaskSource};
use crate::base::db::begin_log;
use crate::base::disk;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::sync::lock;

const FORMAT: u32 = 1;
const CACHE_KIB: usize = 1000;
/// About what a content takes in the index of digests.
const INDEX_BYTES_A_CONTENT: usize = 64;

/// A commit is whole after a crash of Rota. It is sure to outlast a power cut only after [`Store::sync`].
#[derive(Default)]
pub(in crate::checkpoint) struct Store {
    /// `None` for one in memory, which is the default.
    file: Option<PathBuf>,
    /// Opened at first need.
    connection: Mutex<Option<Connection>>,
    is_closed: AtomicBool,
    masks: MaskSource,
}

impl Store {
    pub(in crate::checkpoint) fn at(file: PathBuf, masks: MaskSource) -> Self {
        Self { file: Some(file), masks, ..Self::default() }
    }

    /// It holds files exactly, so all that is shown of it goes through this.
    pub(in crate::checkpoint) fn mask(&self) -> Mask {
        self.masks.current()
    }

    /// Whether nothing has ever been stored. A reader asks first, so that it does not make the file.
    pub(in crate::checkpoint) fn is_unused(&self) -> bool {
        self.file.as_ref().is_some_and(|file| matches!(file.try_exists(), Ok(false)))
    }

    pub(in crate::checkpoint) fn begin_log(&self) -> Result<()> {
        self.with(|db| begin_log(db))
    }

    pub(in crate::checkpoint) fn sync(&self) -> Result<()> {
        self.with(|db| db.query_row("PRAGMA wal_checkpoint", [], |_| Ok(())))
    }

    /// Does `job` with a cache that also holds the index of that many new `contents`. Digests come in no order, so
    /// each would else cost a read from the file.
    pub(in crate::checkpoint) fn with_room_for<T>(
        &self,
        contents: usize,
        job: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let more_kib = contents * INDEX_BYTES_A_CONTENT / 1024;
        if more_kib < CACHE_KIB {
            return job();
        }
        self.with(|db| set_cache(db, CACHE_KIB + more_kib))?;
        let done = job();
        let shrunk = self.with(|db| set_cache(db, CACHE_KIB));
        done.and_then(|value| shrunk.map(|()| value))
    }

    pub(in crate::checkpoint) fn close(&self) {
        self.is_closed.store(true, Ordering::SeqCst);
        lock(&self.connection).take();
    }

    pub(super) fn with<T>(&self, job: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut held = lock(&self.connection);
        let done = match &mut *held {
            Some(connection) => job(connection),
            None if self.is_closed.load(Ordering::SeqCst) => return Err(Error::closed()),
            none => self.open().and_then(|connection| job(none.insert(connection))),
        };
        done.map_err(|cause| {
            let Some(file) = &self.file else { return Error::new(ErrorKind::Storage, cause) };
            let mut message = format!("Could not use {}: {cause}.", file.display());
            if looks_like_damage(&cause) {
                *held = None;
                if let Some(Ok(aside)) = self.is_damaged(file).then(|| disk::set_aside(file)) {
                    message += &format!(" It was moved to {}, and later turns start a new one.", aside.display());
                }
            }
            Error::new(ErrorKind::Storage, message)
        })
    }

    /// SQLite also calls a failed read damage, and that must not cost the checkpoints.
    fn is_damaged(&self, file: &Path) -> bool {
        let verdict =
            self.open().and_then(|db| db.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0)));
        let can_be_read = || File::open(file).and_then(|mut file| io::copy(&mut file, &mut io::sink())).is_ok();
        verdict.map_or_else(|cause| looks_like_damage(&cause), |verdict| verdict != "ok") && can_be_read()
    }

    pub(super) fn in_transaction<T>(&self, job: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.with(|db| {
            let transaction = db.transaction()?;
            let value = job(&transaction)?;
            transaction.commit().map(|()| value)
        })
    }

    fn open(&self) -> rusqlite::Result<Connection> {
        let mut db = self.file.as_ref().map_or_else(Connection::open_in_memory, Connection::open)?;
        // The home's lock keeps other processes out, so SQLite need not take one of its own for each commit.
        db.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF;")?;
        set_cache(&db, CACHE_KIB)?;
        let format: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if format > FORMAT {
            return Err(rusqlite::Error::ToSqlConversionFailure("it is from a newer Rota".into()));
        }
        if format == 0 {
            db.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;")?;
            let transaction = db.transaction()?;
            transaction.execute_batch(include_str!("schema.sql"))?;
            transaction.commit()?;
        }
        // The log starts over early and keeps its room, since a write in place costs less than one that makes it grow.
        db.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA checkpoint_fullfsync = ON; PRAGMA temp_store = MEMORY; \
             PRAGMA wal_autocheckpoint = 240; PRAGMA journal_size_limit = 1048576;",
        )?;
        db.set_prepared_statement_cache_capacity(32);
        Ok(db)
    }
}

fn set_cache(db: &Connection, kib: usize) -> rusqlite::Result<()> {
    db.execute_batch(&format!("PRAGMA cache_size = -{kib}"))
}

fn looks_like_damage(cause: &rusqlite::Error) -> bool {
    matches!(cause.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

pub(super) fn pack(value: &impl Serialize) -> rusqlite::Result<Vec<u8>> {
    postcard::to_allocvec(value).map_err(unfit)
}

pub(super) fn unpack<T: DeserializeOwned>(row: &rusqlite::Row, column: usize) -> rusqlite::Result<T> {
    postcard::from_bytes(row.get_ref(column)?.as_blob()?).map_err(unfit)
}

pub(super) fn unfit(cause: impl std::fmt::Display) -> rusqlite::Error {
    rusqlite::Error::ToSqlConversionFailure(format!("a record is damaged ({cause})").into())
}
