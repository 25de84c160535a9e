//! When a chat's baseline is taken, and when it is put back.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use super::baseline::Baseline;
use super::records::{GitRecords, remove_record};
use crate::access::remarks::Remarks;
use crate::access::secrets::MaskSource;
use crate::base::error::{Doing, Result};
use crate::base::ids::ChatId;
use crate::base::sync::lock;

/// How long processes that have been told to end are waited for.
const LAST_WRITES: Duration = Duration::from_secs(2);

/// The guards of one home. Its methods block.
pub(crate) struct GitGuards {
    records: GitRecords,
    /// Those that have a baseline.
    at_work: Mutex<Vec<Weak<GitGuard>>>,
}

impl GitGuards {
    pub(crate) fn new(home: &Path, masks: MaskSource) -> Arc<Self> {
        Arc::new(Self { records: GitRecords::new(home, masks), at_work: Mutex::default() })
    }

    /// Undoes what was left when Rota died, and returns what to tell each chat.
    pub(crate) fn recover(&self) -> Vec<(ChatId, String)> {
        self.records.recover()
    }

    /// Ends every guard, for a shutdown.
    pub(crate) fn end_all(&self) {
        let deadline = Instant::now() + LAST_WRITES;
        self.at_work().iter().for_each(|guard| guard.end_by(deadline));
    }

    fn at_work(&self) -> Vec<Arc<GitGuard>> {
        lock(&self.at_work).iter().filter_map(Weak::upgrade).collect()
    }

    fn strike_off(&self, guard: &GitGuard) {
        lock(&self.at_work).retain(|other| !std::ptr::eq(other.as_ptr(), guard));
    }
}

/// The guard of one chat, or of one gate. Its methods block.
pub(crate) struct GitGuard {
    guards: Arc<GitGuards>,
    chat: Option<ChatId>,
    remarks: Remarks,
    state: Mutex<GuardState>,
    nobody_works: Condvar,
}

#[derive(Default)]
struct GuardState {
    /// With the file that holds its copy.
    baseline: Option<(Baseline, PathBuf)>,
    /// The turns and processes that may still write.
    writers: usize,
}

/// Says that a process of a chat may be running. Drop it once the process and all beneath it have ended.
///
/// If it was the chat's last, the drop undoes what was left in git's hooks and settings, and so it blocks.
#[must_use]
pub struct Presence(Option<Arc<GitGuard>>);

impl GitGuard {
    pub(in crate::access) fn new(guards: Arc<GitGuards>, chat: Option<ChatId>, remarks: Remarks) -> Arc<Self> {
        Arc::new(Self { guards, chat, remarks, state: Mutex::default(), nobody_works: Condvar::new() })
    }

    /// Keeps a baseline from being dropped, and takes none.
    pub(in crate::access) fn presence(self: &Arc<Self>) -> Presence {
        lock(&self.state).writers += 1;
        Presence(Some(self.clone()))
    }

    /// Takes the baseline, unless there is one.
    pub(in crate::access) fn begin(self: &Arc<Self>, folder: &Path, writable: Vec<PathBuf>) -> Result<Presence> {
        let presence = self.presence();
        if lock(&self.state).baseline.as_ref().is_some_and(|(baseline, _)| baseline.writable == writable) {
            return Ok(presence);
        }
        // What another chat has just left there must not pass for the owner's.
        for guard in self.guards.at_work() {
            guard.undo_if(|baseline| baseline.is_within_reach_of(&writable));
        }
        let mut state = lock(&self.state);
        if state.baseline.as_ref().is_none_or(|(baseline, _)| baseline.writable != writable) {
            let baseline = Baseline::take(folder, writable).doing("read the git hooks and settings in", folder)?;
            let record = self.guards.records.write(self.chat.clone(), &baseline);
            match state.baseline.replace((baseline, record)) {
                Some((_, outdated)) => remove_record(&outdated),
                None => lock(&self.guards.at_work).push(Arc::downgrade(self)),
            }
        }
        Ok(presence)
    }

    /// Whether anything may have been written.
    pub(in crate::access) fn has_begun(&self) -> bool {
        self.state.try_lock().map_or(true, |state| state.baseline.is_some())
    }

    fn undo_if(&self, is_wanted: impl Fn(&Baseline) -> bool) {
        if let Some((baseline, _)) = lock(&self.state).baseline.as_ref().filter(|(baseline, _)| is_wanted(baseline)) {
            self.undo(baseline);
        }
    }

    fn undo(&self, baseline: &Baseline) {
        self.guards.records.undo(baseline).into_iter().for_each(|remark| self.remarks.insist(remark));
    }

    fn end(&self, state: &mut GuardState) {
        if let Some((baseline, record)) = state.baseline.take() {
            self.undo(&baseline);
            remove_record(&record);
            self.guards.strike_off(self);
        }
    }

    /// Ends once the chat's processes have, or else after a moment.
    pub(in crate::access) fn end_soon(&self) {
        self.end_by(Instant::now() + LAST_WRITES);
    }

    fn end_by(&self, deadline: Instant) {
        let time = deadline.saturating_duration_since(Instant::now());
        let waited = self
            .nobody_works
            .wait_timeout_while(lock(&self.state), time, |state| state.writers > 0 && state.baseline.is_some());
        self.end(&mut waited.unwrap_or_else(PoisonError::into_inner).0);
    }
}

impl Presence {
    /// For an access that is not guarded.
    pub(in crate::access) fn unguarded() -> Self {
        Self(None)
    }

    /// Undoes what has been left so far, whoever else is still present.
    pub(crate) fn leave_undoing(mut self) {
        self.leave(true);
    }

    fn leave(&mut self, always_undo: bool) {
        let Some(guard) = self.0.take() else { return };
        let mut state = lock(&guard.state);
        state.writers -= 1;
        if state.writers == 0 {
            guard.end(&mut state);
            guard.nobody_works.notify_all();
        } else if let Some((baseline, _)) = state.baseline.as_ref().filter(|_| always_undo) {
            guard.undo(baseline);
        }
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        self.leave(false);
    }
}
