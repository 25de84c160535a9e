//! The owner's channel goes down and comes back. The promise: a stored notification is sent at least once.

use std::collections::BTreeSet;
use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use rota_actors::{Event, Goal, Notification, Rota, Run, RunId, RunStatus, SendError};
use serde_json::json;

use crate::postbox::{Fault, Postbox};
use crate::world::{MINUTE, World};

#[derive(Default)]
pub(super) struct Phone {
    pub(super) postbox: Postbox,
    is_down: bool,
    /// The latest time that the clock has read while it was down. What was a day old by then may be given up.
    down_until: DateTime<Utc>,
    /// The earliest time that the clock was set back to.
    set_back_to: Option<DateTime<Utc>>,
    /// The runs that had a retry to come.
    retried: BTreeSet<RunId>,
    /// The ends that subscribers heard of. They include those of tasks that have since been deleted.
    runs: Vec<Arc<Run>>,
    goals: Vec<Arc<Goal>>,
}

impl Phone {
    pub(super) fn break_or_mend(&mut self, kind: usize) {
        self.is_down = !self.is_down;
        let faults = [Fault::down(), Fault::Refuses(SendError::new("Too many.").retry_after(MINUTE)), Fault::Hangs];
        self.postbox.set(self.is_down.then(|| faults[kind % faults.len()].clone()));
    }

    pub(super) fn note_time(&mut self, now: DateTime<Utc>) {
        if self.is_down {
            self.down_until = self.down_until.max(now);
        }
    }

    pub(super) fn note_set_back(&mut self, now: DateTime<Utc>) {
        self.set_back_to = Some(self.set_back_to.map_or(now, |earlier| earlier.min(now)));
    }

    pub(super) fn note(&mut self, event: &Event) {
        if let Event::RunEnded { run, .. } | Event::RetryDropped { run, .. } = event
            && (run.next_try.is_some() || matches!(event, Event::RetryDropped { .. }))
        {
            self.retried.insert(run.id.clone());
        }
        match event {
            Event::RunEnded { run, .. } | Event::RetryDropped { run, .. } => self.runs.push(run.clone()),
            // One that goes on by itself is no news.
            Event::GoalStopped { goal, run_of: None, .. } if !goal.awaits_service => self.goals.push(goal.clone()),
            _ => {}
        }
    }

    /// Mends it, and lets a hung try and the longest backoff end.
    pub(super) async fn heal(&mut self, world: &World) {
        self.is_down = false;
        self.postbox.set(None);
        if self.postbox.tries().len() > self.postbox.taken().len() {
            world.pass(2 * MINUTE).await;
            self.down_until = self.down_until.max(world.rota.now());
            world.pass(20 * MINUTE).await;
        }
    }

    /// The run histories also have the ends that a kill kept from subscribers.
    pub(super) async fn check_all_were_sent(&self, rota: &Rota) {
        let taken = self.postbox.taken();
        let assert_sent = |at: DateTime<Utc>, what: &dyn std::fmt::Debug, is_it: &dyn Fn(&Notification) -> bool| {
            let ids: BTreeSet<_> = taken.iter().filter(|sent| is_it(sent)).map(|sent| &sent.id).collect();
            let may_be_given_up = self.down_until - at > TimeDelta::days(1);
            assert!(!ids.is_empty() || may_be_given_up, "a notification was never sent: {what:?}");
            ids.len()
        };
        let mut runs: Vec<_> = self.runs.iter().map(|run| Run::clone(run)).collect();
        for task in rota.tasks().await.unwrap() {
            runs.extend(rota.runs(&task.id).await.unwrap());
        }
        for run in runs.iter().filter(|run| is_news(run)) {
            let is_it = |sent: &Notification| sent.details.get("run").is_some_and(|of| of["id"] == json!(run.id));
            // A failure is told only once its retry is dropped, and the clock may read an earlier time by then.
            let ended_at = run.ended_at.unwrap();
            let set_back_to = self.set_back_to.filter(|_| self.retried.contains(&run.id));
            let told_at = set_back_to.map_or(ended_at, |earliest| earliest.min(ended_at));
            assert!(assert_sent(told_at, run, &is_it) <= 1, "a notification changed its id: {run:?}");
        }
        for goal in &self.goals {
            assert_sent(goal.state_since, goal, &|sent| sent.details.get("goal") == Some(&json!(**goal)));
        }
        for tried in self.postbox.tries() {
            assert_sent(tried.at, &tried, &|sent| *sent == tried);
        }
    }
}

fn is_news(run: &Run) -> bool {
    let is_inherited = run.cause.as_ref().is_some_and(|cause| cause.contains("folder came here"));
    let took_place = run.status.has_ended() && !matches!(run.status, RunStatus::Skipped | RunStatus::Missed);
    took_place && !run.quiet && run.next_try.is_none() && !is_inherited
}
