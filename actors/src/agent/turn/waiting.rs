//! Waiting, inside a turn, for a provider that is unavailable.

use std::time::Duration;

use chrono::{DateTime, Utc};
use tokio::sync::watch;

use super::Turn;
use crate::agent::{Outage, TurnError};

/// Outages.
impl Turn {
    /// The time on the runtime's clock.
    pub fn now(&self) -> DateTime<Utc> {
        self.0.clock.now()
    }

    /// How long the owner lets an outage be waited out. It is `None` in a turn that the owner began.
    pub fn patience(&self) -> Option<Duration> {
        self.0.patience
    }

    /// Waits until the provider may be asked again: the time that it named, or else a backoff that grows
    /// with each call. The chat shows the wait, which does not count toward the turn's timeout.
    ///
    /// End the turn with the error: it was stopped, the owner has sent a message, or the patience is used up.
    pub async fn wait_out(&self, mut outage: Outage) -> Result<(), TurnError> {
        self.0.access.mask().in_place(&mut outage.cause);
        let _counted = CountedWait::begin(&self.0.waits);
        match self.0.stopper.unless_halted(self.0.link.wait_out(outage.clone())).await {
            Ok(Ok(true)) => Ok(()),
            Ok(Ok(false)) => Err(TurnError::Unavailable(outage)),
            Ok(Err(error)) => Err(error.into()),
            Err(_) => Err(TurnError::Stopped),
        }
    }
}

/// Counts a wait for as long as it lasts, also if its future is dropped.
struct CountedWait<'a>(&'a watch::Sender<u32>);

impl<'a> CountedWait<'a> {
    fn begin(waits: &'a watch::Sender<u32>) -> Self {
        waits.send_modify(|count| *count += 1);
        Self(waits)
    }
}

impl Drop for CountedWait<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}
