//! What the last look at each folder saw.

use std::collections::HashMap;
use std::path::Path;

use rusqlite::params;

use super::database::{Store, pack};
use super::turns::{TurnKey, add_changes};
use crate::base::error::{Error, ErrorKind, Result};
use crate::checkpoint::path::InnerPath;
use crate::checkpoint::state::{Listing, Step};

/// The listings of one chat's folder and of those in it.
pub(in crate::checkpoint) type Listings = HashMap<InnerPath, StoredListing>;

/// It stays packed until it is needed, which takes less than half the memory.
pub(in crate::checkpoint) struct StoredListing {
    pub(in crate::checkpoint) fingerprint: u64,
    packed: Vec<u8>,
}

impl StoredListing {
    pub(in crate::checkpoint) fn listing(&self) -> Result<Listing> {
        let damaged = |cause| Error::new(ErrorKind::Storage, format!("The last checkpoint is damaged: {cause}."));
        postcard::from_bytes(&self.packed).map_err(damaged)
    }
}

impl Store {
    pub(in crate::checkpoint) fn listings(&self, folder: &Path) -> Result<Listings> {
        self.with(|db| {
            let mut select = db.prepare_cached("SELECT path, fingerprint, listing FROM listings WHERE folder = ?")?;
            let rows = select.query_map([folder.to_string_lossy()], |row| {
                let fingerprint = row.get::<_, i64>(1)?.cast_unsigned();
                Ok((InnerPath(row.get(0)?), StoredListing { fingerprint, packed: row.get(2)? }))
            });
            rows?.collect()
        })
    }

    /// Stores a look in one step: the listings, and its `steps` as changes of each of the `open` turns.
    pub(in crate::checkpoint) fn add_look<'a>(
        &self,
        folder: &Path,
        changed: impl Iterator<Item = (&'a InnerPath, &'a Listing)>,
        gone: &[InnerPath],
        steps: &[Step],
        open: &[TurnKey],
    ) -> Result<()> {
        let folder = folder.to_string_lossy();
        self.in_transaction(|db| {
            let mut write = db.prepare_cached("REPLACE INTO listings VALUES (?, ?, ?, ?)")?;
            for (path, listing) in changed {
                write.execute(params![folder, path.0, listing.fingerprint(path).cast_signed(), pack(listing)?])?;
            }
            let mut delete = db.prepare_cached("DELETE FROM listings WHERE folder = ? AND path = ?")?;
            for path in gone {
                delete.execute(params![folder, path.0])?;
            }
            open.iter().try_for_each(|turn| add_changes(db, turn, steps))
        })
    }
}
