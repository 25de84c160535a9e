//! What the turns of a goal remember of their folder, until it stops.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::changes::Fold;
use super::look::own_output;
use super::store::{CheckedTurn, Store, TurnChange};
use crate::base::error::Result;
use crate::base::sync::lock;
use crate::value::Changes;

/// Finding Rota's own output takes a look at every process, so rounds that follow closely share one.
const OUTPUT_HOLDS_FOR: Duration = Duration::from_secs(5);

/// What the checkpoints know of the goal or the run that a turn is a part of.
#[derive(Default)]
pub(crate) struct GoalTerms {
    /// The number of its first turn.
    pub(crate) first_turn: u64,
    pub(crate) check: Option<String>,
    pub(crate) protect: Vec<String>,
}

#[derive(Default)]
pub(crate) struct FolderMemory {
    /// The folder as the last round left it.
    pub(super) fingerprint: Mutex<Option<u64>>,
    /// With checkpoints off, looks still tell progress. They go here, and leave nothing on the disk.
    pub(super) scratch: Store,
    own_output: Mutex<Option<FoundOutput>>,
    sum: Mutex<Option<Sum>>,
}

struct FoundOutput {
    at: Instant,
    files: Vec<(u64, u64)>,
}

/// A goal's changes so far, so that a round adds only its own.
struct Sum {
    first_turn: u64,
    fold: Fold,
    changes: Option<Arc<Changes>>,
}

impl FolderMemory {
    pub(super) fn own_output(&self) -> Vec<(u64, u64)> {
        let mut found = lock(&self.own_output);
        found.take_if(|found| found.at.elapsed() > OUTPUT_HOLDS_FOR);
        found.get_or_insert_with(|| FoundOutput { at: Instant::now(), files: own_output() }).files.clone()
    }

    /// Adds a turn that has ended, and gives the changes of all the goal's turns.
    pub(super) fn add(
        &self,
        store: &Store,
        goal: &GoalTerms,
        turn: &CheckedTurn,
        changes: Vec<TurnChange>,
    ) -> Result<Option<Arc<Changes>>> {
        let mut held = lock(&self.sum);
        let mut sum = match held.take().filter(|sum| sum.first_turn == goal.first_turn) {
            Some(sum) => sum,
            None => {
                let fold = Fold::read(store, &turn.key.chat, goal.first_turn..=turn.key.number.saturating_sub(1))?;
                Sum { first_turn: goal.first_turn, fold, changes: None }
            }
        };
        let is_quiet = turn.is_quiet(&changes);
        sum.fold.extend(std::slice::from_ref(turn), changes);
        if !is_quiet || sum.changes.is_none() {
            sum.changes = sum.fold.summary(store, goal.check.as_deref())?;
        }
        Ok(held.insert(sum).changes.clone())
    }
}
