//! When one channel's notifications are tried. It does no I/O.
//!
//! Each has a backoff of its own, so that one that the channel will never take holds up no other. The channel has
//! a shorter one, so that a long queue does not flood a server that is down.

use std::collections::VecDeque;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::base::duration;

const FIRST_BACKOFF: Duration = Duration::from_secs(5);
const LONGEST_BACKOFF: Duration = Duration::from_secs(15 * 60);
const LONGEST_REST: Duration = Duration::from_secs(60);
pub(super) const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);
/// Nothing is given up sooner, so that a machine that wakes after a day has time to find its network.
const LEAST_FAILURES: u32 = 10;

/// A channel's failures since it last worked. It is stored as it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Failure {
    pub(super) since: DateTime<Utc>,
    pub(super) cause: String,
    /// What the server asked for.
    pub(super) held_until: Option<DateTime<Utc>>,
    /// When it asked. A clock that is set back to before then ends the wait.
    #[serde(default)]
    held_from: Option<DateTime<Utc>>,
    pub(super) given_up: u64,
}

struct Unsent {
    id: String,
    at: DateTime<Utc>,
    backoff: Backoff,
}

#[derive(Clone, Copy, Default)]
struct Backoff {
    failures: u32,
    last: DateTime<Utc>,
}

impl Backoff {
    fn fail(&mut self, now: DateTime<Utc>) {
        *self = Self { failures: self.failures.saturating_add(1), last: now };
    }

    /// A clock that was set back ends the wait, rather than lengthen it.
    fn left(self, longest: Duration, now: DateTime<Utc>) -> Duration {
        let Some(doublings) = self.failures.checked_sub(1).filter(|_| now >= self.last) else { return Duration::ZERO };
        let wait = (FIRST_BACKOFF * 2u32.pow(doublings.min(16))).min(longest);
        wait.saturating_sub(duration::between(self.last, now))
    }
}

#[derive(Default)]
pub(super) struct Queue {
    unsent: VecDeque<Unsent>,
    rest: Backoff,
    pub(super) failure: Option<Failure>,
}

#[derive(Debug, PartialEq)]
pub(super) enum NextTry {
    Now(String),
    After(Duration),
    Never,
}

impl Queue {
    pub(super) fn push(&mut self, id: String, at: DateTime<Utc>) {
        self.unsent.push_back(Unsent { id, at, backoff: Backoff::default() });
    }

    pub(super) fn has(&self, id: &str) -> bool {
        self.unsent.iter().any(|unsent| unsent.id == id)
    }

    pub(super) fn next(&self, now: DateTime<Utc>) -> NextTry {
        let asked = self.failure.as_ref().filter(|failure| failure.held_from <= Some(now));
        let held_until = asked.and_then(|failure| failure.held_until);
        let held = held_until.map(|until| duration::between(now, until)).filter(|left| *left <= KEPT_FOR);
        let rest = self.rest.left(LONGEST_REST, now).max(held.unwrap_or_default());
        let wait = |unsent: &Unsent| unsent.backoff.left(LONGEST_BACKOFF, now);
        match self.unsent.iter().find(|unsent| wait(unsent).is_zero()) {
            Some(unsent) if rest.is_zero() => NextTry::Now(unsent.id.clone()),
            Some(_) => NextTry::After(rest),
            None => self.unsent.iter().map(wait).min().map_or(NextTry::Never, |wait| NextTry::After(wait.max(rest))),
        }
    }

    pub(super) fn remove(&mut self, id: &str) {
        if let Some(place) = self.unsent.iter().position(|unsent| unsent.id == id) {
            self.unsent.remove(place);
        }
    }

    /// The channel took something. Says whether it was failing until now.
    pub(super) fn worked(&mut self) -> bool {
        let was_failing = self.failure.take().is_some();
        if was_failing {
            self.hurry();
        }
        was_failing
    }

    /// Makes all due at once, unless the server has asked for a wait.
    pub(super) fn hurry(&mut self) {
        self.rest = Backoff::default();
        self.unsent.iter_mut().for_each(|unsent| unsent.backoff = Backoff::default());
    }

    /// Notes a failed try, and returns the ids that are given up with it.
    pub(super) fn failed(
        &mut self,
        id: &str,
        cause: String,
        retry_after: Option<Duration>,
        now: DateTime<Utc>,
    ) -> Vec<String> {
        self.rest.fail(now);
        self.unsent.iter_mut().filter(|unsent| unsent.id == id).for_each(|unsent| unsent.backoff.fail(now));
        let mut given_up = Vec::new();
        while self.rest.failures >= LEAST_FAILURES
            && let Some(oldest) = self.unsent.pop_front_if(|oldest| duration::between(oldest.at, now) > KEPT_FOR)
        {
            given_up.push(oldest.id);
        }
        let earlier = self.failure.take();
        self.failure = Some(Failure {
            since: earlier.as_ref().map_or(now, |failure| failure.since),
            cause,
            held_until: retry_after.map(|wait| duration::after(now, wait.min(KEPT_FOR))),
            held_from: retry_after.map(|_| now),
            given_up: earlier.map_or(0, |failure| failure.given_up) + given_up.len() as u64,
        });
        given_up
    }
}
