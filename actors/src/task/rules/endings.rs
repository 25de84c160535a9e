//! What a run's end means for its task: the history, the last success, and the count of failures.

use chrono::{DateTime, Utc};

use crate::base::ids::RunId;
use crate::goal::RunEnd;
use crate::task::stored::{StoredRun, StoredTask, upsert};
use crate::value::{RunStatus, TaskSettings};

const RECENT_RUNS: usize = 12;
const DEFAULT_PAUSE_AFTER: u32 = 5;

/// A run that is the last of its tries, or is to be followed by another.
pub(in crate::task) struct Aftermath {
    pub(in crate::task) run: StoredRun,
    pub(in crate::task) reply: Option<String>,
    /// Why the task has paused itself, if it has.
    pub(in crate::task) paused: Option<String>,
}

impl StoredTask {
    pub(in crate::task) fn set_current(&mut self, run: StoredRun) {
        self.write(run.clone());
        self.current = Some(Box::new(run));
    }

    /// Records a queued run as skipped. Run now is the owner's wish, and stays. An event waits again.
    pub(in crate::task) fn drop_queued(&mut self, cause: &str, now: DateTime<Utc>) {
        self.put_back_event();
        if self.current.as_ref().is_some_and(|run| run.status == RunStatus::Queued && !run.occasion.is_owners()) {
            self.cut_off(RunStatus::Skipped, cause, now);
        }
    }

    /// Ends the current run from outside, and returns its entry.
    pub(in crate::task) fn cut_off(&mut self, status: RunStatus, cause: &str, now: DateTime<Utc>) -> Option<StoredRun> {
        let run = StoredRun {
            status,
            cause: Some(cause.into()),
            ended_at: Some(now),
            waiting: None,
            ..*self.current.take()?
        };
        self.close(&run);
        self.note_ended(run.clone());
        Some(run)
    }

    /// Takes in a run that has come to its end. A task that is paused or has a problem may not retry.
    pub(in crate::task) fn end_run(
        &mut self,
        mut run: StoredRun,
        end: RunEnd,
        settings: &TaskSettings,
        may_retry: bool,
    ) -> Aftermath {
        let overlapped = self.skipping.take();
        let earlier_skips = self.gate_skips.take();
        self.close(&run);
        let mut paused = None;
        match run.status {
            RunStatus::Succeeded => self.note_success(run.ended_at),
            RunStatus::Failed | RunStatus::TimedOut => {
                run.next_try = self.plan_try(&run, &end, settings.retry.filter(|_| may_retry));
                if run.next_try.is_none() && !end.is_excused {
                    paused = self.count_failure(settings, run.cause.as_deref());
                }
            }
            _ => {}
        }
        if run.status == RunStatus::Skipped && run.occasion.retry_number() == 0 {
            let shared = self.join_skips(earlier_skips, run.clone(), overlapped);
            self.note_ended(shared.clone());
            self.gate_skips = Some(Box::new(shared));
        } else {
            self.note_ended(run.clone());
        }
        Aftermath { run, reply: end.reply, paused }
    }

    /// What holds for the end of any run.
    fn close(&mut self, run: &StoredRun) {
        self.current = None;
        self.current_chat = None;
        self.skipping = None;
        if run.status != RunStatus::Skipped {
            self.last_run = run.ended_at;
        }
        if let Some(watched) = self.watched_files_mut() {
            watched.is_after_run |= run.started_at.is_some();
        }
        self.end_try(run);
    }

    /// One entry for a skip by the gate, those just before it, and the slots that came while that gate ran.
    fn join_skips(
        &mut self,
        earlier: Option<Box<StoredRun>>,
        mut skip: StoredRun,
        overlapped: Option<Box<StoredRun>>,
    ) -> StoredRun {
        let latest_slot = |run: &StoredRun| run.last_slot.or(run.occasion.slot());
        // After the clock was set back, two entries would make no stretch.
        let follows = |later: &StoredRun| skip.occasion.slot().is_some_and(|own| Some(own) < later.occasion.slot());
        if let Some(overlapped) = overlapped.filter(|overlapped| follows(overlapped)) {
            self.withdraw(&overlapped.id);
            skip.last_slot = latest_slot(&overlapped);
            skip.slots += overlapped.slots;
        }
        let leads_up = |earlier: &StoredRun| match (latest_slot(earlier), skip.occasion.slot()) {
            (Some(last), Some(first)) => last < first,
            _ => earlier.occasion == skip.occasion,
        };
        let Some(earlier) = earlier.filter(|earlier| leads_up(earlier)) else { return skip };
        self.withdraw(&earlier.id);
        StoredRun {
            occasion: earlier.occasion,
            last_slot: latest_slot(&skip),
            slots: earlier.slots + skip.slots,
            events: earlier.events + skip.events,
            ..skip
        }
    }

    /// The goal of `run` was resumed and met. The run keeps the status with which it ended.
    pub(in crate::task) fn note_met_later(&mut self, run: Option<StoredRun>, now: DateTime<Utc>) {
        self.note_success(Some(now));
        let Some(run) = run else { return };
        self.mend_setback(&run);
        // There is nothing left to try.
        let is_tried_again =
            self.current.is_none() && self.next_try.take_if(|pending| pending.failed.id == run.id).is_some();
        self.write(StoredRun { met_later: Some(now), next_try: run.next_try.filter(|_| !is_tried_again), ..run });
    }

    fn note_success(&mut self, time: Option<DateTime<Utc>>) {
        self.failures = 0;
        self.last_success = time;
    }

    /// Pauses a task that keeps failing, and says why.
    pub(super) fn count_failure(&mut self, settings: &TaskSettings, cause: Option<&str>) -> Option<String> {
        self.failures += 1;
        let limit = settings.pause_after.unwrap_or(DEFAULT_PAUSE_AFTER);
        if limit == 0 || self.failures < limit || self.pause_reason.is_some() || settings.paused {
            return None;
        }
        let runs = if self.failures == 1 { "a run".into() } else { format!("{} runs in a row", self.failures) };
        let last = cause.map(|cause| format!(" The last cause: {cause}")).unwrap_or_default();
        self.pause_reason =
            Some(format!("The task paused itself after {runs} failed. Fix the cause, then resume it.{last}"));
        self.pause_reason.clone()
    }

    pub(super) fn note_ended(&mut self, run: StoredRun) {
        let is_another_skip = run.status == RunStatus::Skipped && self.recent.first() == Some(&RunStatus::Skipped);
        if !is_another_skip {
            self.recent.truncate(RECENT_RUNS - 1);
            self.recent.insert(0, run.status);
        }
        self.gate_skips = None;
        self.note_result(&run);
        self.write(run);
    }

    pub(super) fn write(&mut self, run: StoredRun) {
        upsert(&mut self.unwritten, run);
    }

    pub(super) fn withdraw(&mut self, run: &RunId) {
        self.unwritten.retain(|held| held.id != *run);
        self.withdrawn.push(run.clone());
    }

    /// Takes over what the run history of a folder that is new here tells. `runs` is oldest first.
    pub(in crate::task) fn inherit(&mut self, runs: &[StoredRun]) {
        let ended = || runs.iter().rev().filter(|run| run.status.has_ended());
        self.recent = ended().map(|run| run.status).collect();
        self.recent.dedup_by(|one, other| one == other && *one == RunStatus::Skipped);
        self.recent.truncate(RECENT_RUNS);
        self.recent.shrink_to_fit();
        self.last_run = ended().find(|run| run.started_at.is_some()).and_then(|run| run.ended_at);
        let success = |run: &StoredRun| run.met_later.or(run.ended_at.filter(|_| run.status == RunStatus::Succeeded));
        self.last_success = ended().filter_map(success).max();
        for run in runs.iter().filter(|run| !run.status.has_ended()) {
            let cause = Some("It had not ended when the task's folder came here.".into());
            self.write(StoredRun { status: RunStatus::Interrupted, cause, ..run.clone() });
        }
    }
}
