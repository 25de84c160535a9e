//! Every task as its actor last left it. Lists read from here, and an idle task needs no actor.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use chrono::{DateTime, Utc};

use super::files::{Definition, Stamp};
use super::stored::StoredTask;
use crate::access::{Places, WORKSPACE};
use crate::base::error::{Error, ErrorKind};
use crate::base::ids::{Slot, TaskId};
use crate::base::limits::start_of;
use crate::base::sync::lock;
use crate::value::{Run, RunStatus, Task, TaskRetry};

const SHOWN_SLOTS: usize = 5;

pub(super) fn not_found(name: &str) -> Error {
    let name = start_of(name, 200);
    Error::new(ErrorKind::NotFound, format!("There is no task {name:?}. List the tasks to see their ids."))
}

#[derive(Default)]
pub(crate) struct Catalog {
    tasks: Mutex<BTreeMap<TaskId, Arc<TaskState>>>,
}

impl Catalog {
    pub(super) fn get(&self, task: &TaskId) -> Option<Arc<TaskState>> {
        lock(&self.tasks).get(task).cloned()
    }

    /// In the order of their ids.
    pub(super) fn all(&self) -> Vec<Arc<TaskState>> {
        lock(&self.tasks).values().cloned().collect()
    }

    pub(super) fn put(&self, state: TaskState) {
        lock(&self.tasks).insert(state.id.clone(), Arc::new(state));
    }

    /// Changes a task's state where it lies, unless a reader still holds it.
    pub(super) fn update(&self, task: &TaskId, change: impl FnOnce(&mut TaskState)) {
        if let Some(state) = lock(&self.tasks).get_mut(task) {
            change(Arc::make_mut(state));
        }
    }

    pub(super) fn remove(&self, task: &TaskId) {
        lock(&self.tasks).remove(task);
    }
}

/// A task's record, with what lasts only as long as the process.
#[derive(Clone)]
pub(super) struct TaskState {
    pub(super) id: TaskId,
    pub(super) record: StoredTask,
    /// The last sound files. `None` until they have been read.
    pub(super) definition: Option<Arc<Definition>>,
    pub(super) stamp: Stamp,
    /// Whether its actor has a run under way. A queued entry with none was left by an earlier Rota.
    pub(super) has_live_run: bool,
    /// Why it cannot run for the moment. Unlike a problem, this keeps its slots for a late run.
    pub(super) temporary_problem: Option<String>,
    /// Tells this absence of the folder from an earlier one.
    pub(super) absence: Option<u64>,
    /// Whether the database lags behind `record`.
    pub(super) uncommitted: bool,
    /// Whether a message is on its way to write `runs.json`, or to try again what failed.
    pub(super) tidy_due: bool,
    /// How many entries `runs.json` had when it was last written.
    pub(super) journal_length: u16,
}

impl TaskState {
    pub(super) fn new(id: TaskId, record: StoredTask) -> Self {
        Self {
            id,
            record,
            definition: None,
            stamp: Stamp::default(),
            has_live_run: false,
            temporary_problem: None,
            absence: None,
            uncommitted: false,
            tidy_due: false,
            journal_length: 0,
        }
    }

    pub(super) fn name(&self) -> &str {
        self.definition.as_ref().map_or(&self.record.name, |definition| &definition.settings.name)
    }

    pub(super) fn run_folder(&self, places: &Places) -> PathBuf {
        self.record.grants.run_folder.clone().unwrap_or_else(|| places.task(&self.id).join(WORKSPACE))
    }

    /// The files in force, if the task's slots count.
    pub(super) fn scheduled(&self) -> Option<&Arc<Definition>> {
        let stopped = self.record.problem.is_some() || self.record.pause_reason.is_some();
        self.definition.as_ref().filter(|definition| !stopped && !definition.settings.paused)
    }

    /// How failed runs are tried again, if the task runs at all.
    pub(super) fn retry(&self) -> Option<TaskRetry> {
        self.scheduled()?.settings.retry
    }

    fn next_try(&self) -> Option<DateTime<Utc>> {
        let pending = self.record.next_try.as_ref()?;
        (self.record.current.is_none() && !self.record.has_void_try(self.retry())).then_some(pending.due)
    }

    /// The last sound files, or what stands in for them.
    pub(super) fn shown_definition(&self) -> Arc<Definition> {
        self.definition.clone().unwrap_or_else(|| Arc::new(self.record.stand_in(&self.id)))
    }

    pub(super) fn next_slots(&self, now: DateTime<Utc>) -> impl Iterator<Item = Slot> + '_ {
        let timetable = self.scheduled().and_then(|definition| definition.timetable.as_ref());
        let next = move |after| self.record.next_slot(timetable?, after);
        std::iter::successors(next(now), move |slot| next(slot.time()))
    }

    /// Whether it has accounted for slots that the clock has not reached, as after the clock was set back.
    pub(super) fn is_ahead_of(&self, now: DateTime<Utc>) -> bool {
        self.record.cursor > now && self.scheduled().is_some()
    }

    /// When its actor next has a slot or a retry to account for.
    pub(super) fn due(&self, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let left_queued = self.record.current.as_ref().is_some_and(|run| run.status == RunStatus::Queued);
        match self.temporary_problem {
            Some(_) => None,
            None if left_queued && !self.has_live_run => Some(now),
            None if self.is_ahead_of(now) => Some(now),
            None if self.record.has_void_try(self.retry()) => Some(now),
            None => self.next_slots(self.record.cursor).next().map(Slot::time).into_iter().chain(self.next_try()).min(),
        }
    }

    pub(super) fn show(&self, places: &Places, now: DateTime<Utc>) -> Task {
        let record = &self.record;
        let definition = self.shown_definition();
        let timetable = definition.timetable.as_ref();
        let mut settings = definition.settings.clone();
        record.grants.put_in(&mut settings);
        settings.paused |= record.pause_reason.is_some();
        let mask = places.secrets.mask();
        settings.free_texts().for_each(|text| mask.in_place(text));
        Task {
            id: self.id.clone(),
            path: places.task(&self.id),
            settings,
            grants: record.more_grants(),
            prompt: mask.text(&definition.prompt),
            version: if record.digest.is_empty() { 0 } else { record.version },
            problem: self.temporary_problem.clone().or_else(|| record.problem.clone()).map(|text| mask.text(text)),
            pause_reason: record.pause_reason.clone(),
            note: record.note.clone(),
            schedule_words: timetable.map(|timetable| timetable.in_words()).unwrap_or_default(),
            next: self.next_slots(now).take(SHOWN_SLOTS).collect(),
            done: timetable.and_then(|timetable| timetable.one_off()).is_some_and(|slot| record.claims.contains(slot)),
            current_run: record.current.as_deref().cloned().map(Run::from),
            recent: record.recent.clone(),
            last_result: record.recent.iter().copied().find(|status| *status != RunStatus::Skipped),
            next_try: self.next_try(),
            last_run: record.last_run,
            last_success: record.last_success,
        }
    }
}
