//! What the `SchedulerActor` can be sent, and the places that it gives out.

use chrono::{DateTime, Utc};
use tokio::sync::OwnedSemaphorePermit;

use crate::base::ids::TaskId;
use crate::base::supervise::{Mailbox, Reply};

pub(crate) enum SchedulerMessage {
    /// When to wake a task next, if at all.
    Plan(TaskId, Option<DateTime<Utc>>),
    Wake,
    /// A run asks for a place. Runs get theirs in the order of these times.
    Queue(DateTime<Utc>, Reply<Place>),
    /// A place was given up.
    Freed,
}

/// One of the places under `max_runs`. Dropping it lets the next run start.
pub(crate) struct Place {
    pub(super) permit: Option<OwnedSemaphorePermit>,
    pub(super) scheduler: Mailbox<SchedulerMessage>,
}

impl Drop for Place {
    fn drop(&mut self) {
        self.permit = None;
        self.scheduler.tell(SchedulerMessage::Freed);
    }
}
