//! Removes what is old or no longer needed, and gives the space back to the disk.

use std::collections::HashSet;

use rusqlite::Connection;

use super::database::{Store, unpack};
use super::undos::RestoreRecord;
use crate::base::error::Result;
use crate::checkpoint::state::{Digest, Listing, State};

impl Store {
    /// Forgets the turns and undos that began before `time`, and says whether there were any.
    pub(in crate::checkpoint) fn forget_before(&self, time: i64) -> Result<bool> {
        self.in_transaction(|db| {
            let old = "FROM turns WHERE began < ? AND NOT open";
            db.execute(&format!("DELETE FROM changes WHERE (chat, turn) IN (SELECT chat, number {old})"), [time])?;
            let turns = db.execute(&format!("DELETE {old}"), [time])?;
            let undos = db.execute("DELETE FROM undos WHERE began < ? AND phase = 'done'", [time])?;
            Ok(turns + undos > 0)
        })
    }

    /// Removes all that no turn and no undo needs. No look may be under way, since it stores contents first.
    pub(in crate::checkpoint) fn collect_garbage(&self) -> Result<()> {
        self.in_transaction(|db| {
            db.execute("DELETE FROM listings WHERE folder NOT IN (SELECT folder FROM turns)", [])?;
            let needed = needed(db)?;
            let mut unneeded = Vec::new();
            for_each(db, "SELECT rowid, digest FROM blobs", |row| {
                if !needed.contains(&short(&row.get(1)?)) {
                    unneeded.push(row.get::<_, i64>(0)?);
                }
                Ok(())
            })?;
            let mut delete = db.prepare("DELETE FROM blobs WHERE rowid = ?")?;
            unneeded.into_iter().try_for_each(|row| delete.execute([row]).map(drop))
        })?;
        self.with(|db| {
            for_each(db, "PRAGMA incremental_vacuum", |_| Ok(()))?;
            for_each(db, "PRAGMA wal_checkpoint(TRUNCATE)", |_| Ok(()))
        })
    }
}

fn needed(db: &Connection) -> rusqlite::Result<HashSet<u64>> {
    let mut needed = HashSet::new();
    let mut need = |state: &State| needed.extend(state.content().map(short));
    for_each(db, "SELECT listing FROM listings", |row| {
        unpack::<Listing>(row, 0)?.entries.iter().flat_map(|entry| &entry.state).for_each(&mut need);
        Ok(())
    })?;
    for_each(db, "SELECT before FROM changes UNION ALL SELECT after FROM changes", |row| {
        need(&unpack(row, 0)?);
        Ok(())
    })?;
    for_each(db, "SELECT record FROM undos", |row| {
        unpack::<RestoreRecord>(row, 0)?.steps.iter().flat_map(|step| [&step.before, &step.after]).for_each(&mut need);
        Ok(())
    })?;
    for_each(db, "SELECT digest, data FROM blobs WHERE is_list", |row| {
        if needed.contains(&short(&row.get(0)?)) {
            needed.extend(row.get_ref(1)?.as_blob()?.as_chunks().0.iter().map(short));
        }
        Ok(())
    })?;
    Ok(needed)
}

/// Two contents that share this much of a digest only keep each other a while longer.
fn short(digest: &Digest) -> u64 {
    digest[..8].iter().fold(0, |short, byte| short << 8 | u64::from(*byte))
}

fn for_each(
    db: &Connection,
    select: &str,
    mut visit: impl FnMut(&rusqlite::Row) -> rusqlite::Result<()>,
) -> rusqlite::Result<()> {
    let mut select = db.prepare(select)?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        visit(row)?;
    }
    Ok(())
}
