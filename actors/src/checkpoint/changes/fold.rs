//! Adds up the changes of several turns. Pure.

use std::collections::BTreeMap;

use crate::base::ids::ChatId;
use crate::checkpoint::commits::Made;
use crate::checkpoint::path::InnerPath;
use crate::checkpoint::state::{State, Step};
use crate::checkpoint::store::{CheckedTurn, TurnChange};

/// The changes of some turns of one chat.
#[derive(Default)]
pub(in crate::checkpoint) struct Fold {
    pub(in crate::checkpoint) paths: BTreeMap<InnerPath, Trail>,
    pub(in crate::checkpoint) commits: Vec<Made>,
    pub(in crate::checkpoint) started_from: Option<String>,
    pub(super) others: Vec<ChatId>,
    /// The turns that lack a checkpoint, and why the latest does.
    pub(super) unseen: Vec<u64>,
    pub(super) problem: Option<String>,
    pub(super) closed_late: Vec<u64>,
    turns: usize,
}

/// What became of one path.
#[derive(Default)]
pub(in crate::checkpoint) struct Trail {
    /// More than one, if someone else changed it between two turns. Their change is in none of these.
    pub(in crate::checkpoint) stretches: Vec<Stretch>,
    pub(in crate::checkpoint) undone: bool,
    pub(in crate::checkpoint) conflict: Option<&'static str>,
}

/// A change by turns that each began where the last had ended.
pub(in crate::checkpoint) struct Stretch {
    pub(in crate::checkpoint) before: State,
    pub(in crate::checkpoint) after: State,
    /// Filled in when first needed.
    pub(super) measure: Option<Measure>,
}

#[derive(Clone, Copy)]
pub(super) struct Measure {
    pub(super) kept: bool,
    /// Added and removed.
    pub(super) lines: Option<(u64, u64)>,
}

impl Fold {
    /// `turns` and `changes` come oldest first, and after those that it holds.
    pub(in crate::checkpoint) fn extend(&mut self, turns: &[CheckedTurn], changes: Vec<TurnChange>) {
        turns.iter().for_each(|turn| self.add_turn(turn));
        for TurnChange { step, undone, .. } in changes {
            self.add_step(step, undone);
        }
    }

    /// Whether any of its turns has its checkpoints.
    pub(in crate::checkpoint) fn has_checkpoint(&self) -> bool {
        self.turns > self.unseen.len()
    }

    fn add_turn(&mut self, CheckedTurn { key, notes, .. }: &CheckedTurn) {
        if !self.has_checkpoint() {
            let own = notes.repositories.iter().find(|position| position.repository.is_empty());
            self.started_from = own.and_then(|position| position.head.clone());
        }
        self.turns += 1;
        for commit in &notes.commits {
            if let Some(amended) = &commit.replaces {
                self.commits.retain(|earlier| earlier.id != *amended);
            }
            self.commits.push(commit.clone());
        }
        for chat in &notes.others {
            if !self.others.contains(chat) {
                self.others.push(chat.clone());
            }
        }
        if let Some(problem) = &notes.problem {
            self.unseen.push(key.number);
            self.problem = Some(problem.clone());
        }
        self.closed_late.extend(notes.closed_late.then_some(key.number));
    }

    /// A path shows the changes that stand. Only if all are undone does it show those.
    pub(in crate::checkpoint) fn add_step(&mut self, Step { path, before, after }: Step, undone: bool) -> &mut Trail {
        let trail = self.paths.entry(path).or_insert_with(|| Trail { undone, ..Trail::default() });
        if trail.undone && !undone {
            *trail = Trail::default();
        }
        if trail.undone == undone {
            let before = trail.stretches.pop_if(|last| last.after == before).map_or(before, |last| last.before);
            if before != after {
                trail.stretches.push(Stretch { before, after, measure: None });
            }
        }
        trail
    }
}

impl Trail {
    /// The state before its first stretch, and after its last.
    pub(in crate::checkpoint) fn ends(&self) -> Option<(&State, &State)> {
        Some((&self.stretches.first()?.before, &self.stretches.last()?.after))
    }
}
