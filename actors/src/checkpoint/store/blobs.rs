//! Stored contents.

use rusqlite::{OptionalExtension, params};

use super::database::Store;
use crate::base::error::Result;
use crate::checkpoint::state::{Digest, State};

pub(in crate::checkpoint) struct Blob {
    pub(in crate::checkpoint) digest: Digest,
    pub(in crate::checkpoint) is_list: bool,
    pub(in crate::checkpoint) data: Vec<u8>,
}

impl Store {
    pub(in crate::checkpoint) fn has(&self, digest: &Digest) -> Result<bool> {
        self.with(|db| db.prepare_cached("SELECT 1 FROM blobs WHERE digest = ?")?.exists([digest]))
    }

    /// Whether the state can be made again.
    pub(in crate::checkpoint) fn is_kept(&self, state: &State) -> Result<bool> {
        state.content().map_or(Ok(true), |content| self.has(content))
    }

    pub(in crate::checkpoint) fn blob(&self, digest: &Digest) -> Result<Option<Blob>> {
        self.with(|db| {
            let read = |row: &rusqlite::Row| Ok(Blob { digest: *digest, is_list: row.get(0)?, data: row.get(1)? });
            db.prepare_cached("SELECT is_list, data FROM blobs WHERE digest = ?")?.query_row([digest], read).optional()
        })
    }

    pub(in crate::checkpoint) fn add_blobs(&self, blobs: &[Blob]) -> Result<()> {
        self.in_transaction(|db| {
            let mut insert = db.prepare_cached("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?)")?;
            blobs.iter().try_for_each(|blob| insert.execute(params![blob.digest, blob.is_list, blob.data]).map(drop))
        })
    }
}
