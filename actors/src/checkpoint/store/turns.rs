//! Turns, and what each has changed.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::database::{Store, pack, unfit, unpack};
use crate::base::db::int;
use crate::base::error::Result;
use crate::base::ids::ChatId;
use crate::checkpoint::commits::{Made, Position};
use crate::checkpoint::coverage::Coverage;
use crate::checkpoint::path::InnerPath;
use crate::checkpoint::state::Step;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::checkpoint) struct TurnKey {
    pub(in crate::checkpoint) chat: ChatId,
    pub(in crate::checkpoint) number: u64,
}

#[derive(Clone, Debug)]
pub(in crate::checkpoint) struct CheckedTurn {
    pub(in crate::checkpoint) key: TurnKey,
    pub(in crate::checkpoint) folder: PathBuf,
    pub(in crate::checkpoint) began: i64,
    pub(in crate::checkpoint) open: bool,
    pub(in crate::checkpoint) notes: TurnNotes,
}

/// What is stored of a turn beside its files.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::checkpoint) struct TurnNotes {
    pub(in crate::checkpoint) coverage: Coverage,
    /// Where each repository stood as the turn began.
    pub(in crate::checkpoint) repositories: Vec<Position>,
    pub(in crate::checkpoint) commits: Vec<Made>,
    /// The other chats that worked in the folder meanwhile.
    pub(in crate::checkpoint) others: Vec<ChatId>,
    /// Why it lacks a checkpoint.
    pub(in crate::checkpoint) problem: Option<String>,
    /// Its last checkpoint was not taken as it ended, but afterwards.
    pub(in crate::checkpoint) closed_late: bool,
    /// It worked in a private checkout.
    pub(in crate::checkpoint) on_branch: bool,
}

/// What one turn did to one path.
#[derive(Clone, Debug)]
pub(in crate::checkpoint) struct TurnChange {
    pub(in crate::checkpoint) turn: u64,
    pub(in crate::checkpoint) step: Step,
    pub(in crate::checkpoint) undone: bool,
}

impl CheckedTurn {
    /// Whether there is nothing to say of it, given its `changes`.
    pub(in crate::checkpoint) fn is_quiet(&self, changes: &[TurnChange]) -> bool {
        let notes = &self.notes;
        changes.is_empty() && notes.commits.is_empty() && notes.others.is_empty() && notes.problem.is_none()
    }
}

const TURNS: &str = "SELECT chat, number, folder, began, open, record FROM turns";

impl Store {
    pub(in crate::checkpoint) fn write_turn(&self, turn: &CheckedTurn) -> Result<()> {
        let CheckedTurn { key, folder, began, open, notes } = turn;
        self.with(|db| {
            let notes = serde_json::to_string(notes).map_err(unfit)?;
            let values = params![key.chat.as_str(), int(key.number), folder.to_string_lossy(), began, open, notes];
            let write = "INSERT INTO turns VALUES (?1, ?2, ?3, ?4, ?5, ?6) \
                         ON CONFLICT DO UPDATE SET folder = ?3, began = ?4, open = ?5, record = ?6";
            db.prepare_cached(write)?.execute(values).map(drop)
        })
    }

    pub(in crate::checkpoint) fn open_turns_in(&self, folder: &Path) -> Result<Vec<TurnKey>> {
        let select = "SELECT chat, number FROM turns WHERE open AND folder = ?";
        self.with(|db| db.prepare_cached(select)?.query_map([folder.to_string_lossy()], read_key)?.collect())
    }

    pub(in crate::checkpoint) fn open_turns(&self) -> Result<Vec<CheckedTurn>> {
        self.select_turns("WHERE open", [])
    }

    pub(in crate::checkpoint) fn turns(
        &self,
        chat: &ChatId,
        numbers: &RangeInclusive<u64>,
    ) -> Result<Vec<CheckedTurn>> {
        let values = params![chat.as_str(), int(*numbers.start()), int(*numbers.end())];
        self.select_turns("WHERE chat = ? AND number BETWEEN ? AND ? ORDER BY number", values)
    }

    fn select_turns(&self, filter: &str, values: impl rusqlite::Params) -> Result<Vec<CheckedTurn>> {
        let read = |row: &rusqlite::Row| {
            Ok(CheckedTurn {
                key: read_key(row)?,
                folder: row.get::<_, String>(2)?.into(),
                began: row.get(3)?,
                open: row.get(4)?,
                notes: serde_json::from_str(row.get_ref(5)?.as_str()?).map_err(unfit)?,
            })
        };
        self.with(|db| db.prepare_cached(&format!("{TURNS} {filter}"))?.query_map(values, read)?.collect())
    }

    /// Oldest first.
    pub(in crate::checkpoint) fn changes(&self, chat: &ChatId, turns: &RangeInclusive<u64>) -> Result<Vec<TurnChange>> {
        let read = |row: &rusqlite::Row| {
            let step = Step { path: InnerPath(row.get(1)?), before: unpack(row, 2)?, after: unpack(row, 3)? };
            Ok(TurnChange { turn: row.get::<_, i64>(0)?.cast_unsigned(), step, undone: row.get(4)? })
        };
        let select = "SELECT turn, path, before, after, undo IS NOT NULL FROM changes \
                      WHERE chat = ? AND turn BETWEEN ? AND ? AND before != after ORDER BY turn";
        let values = params![chat.as_str(), int(*turns.start()), int(*turns.end())];
        self.with(|db| db.prepare_cached(select)?.query_map(values, read)?.collect())
    }

    /// Gives a fork the changes of its history.
    pub(in crate::checkpoint) fn copy_turns(&self, from: &ChatId, to: &ChatId) -> Result<()> {
        self.in_transaction(|db| {
            let chats = [to.as_str(), from.as_str()];
            db.execute(
                "REPLACE INTO turns SELECT ?, number, folder, began, 0, record FROM turns WHERE chat = ?",
                chats,
            )?;
            db.execute(
                "REPLACE INTO changes SELECT ?, turn, path, before, after, undo FROM changes WHERE chat = ?",
                chats,
            )
        })?;
        Ok(())
    }
}

fn read_key(row: &rusqlite::Row) -> rusqlite::Result<TurnKey> {
    Ok(TurnKey { chat: row.get_ref(0)?.as_str()?.into(), number: row.get::<_, i64>(1)?.cast_unsigned() })
}

/// A path that the turn has changed before keeps the state that it began with.
pub(super) fn add_changes(db: &Connection, turn: &TurnKey, steps: &[Step]) -> rusqlite::Result<()> {
    let mut write = db.prepare_cached(
        "INSERT INTO changes VALUES (?, ?, ?, ?, ?, NULL) ON CONFLICT DO UPDATE SET after = excluded.after",
    )?;
    for Step { path, before, after } in steps {
        write.execute(params![turn.chat.as_str(), int(turn.number), path.0, pack(before)?, pack(after)?])?;
    }
    Ok(())
}
