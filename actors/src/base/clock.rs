//! Where the runtime gets the time.

use std::time::Duration;

use async_trait::async_trait;
use chrono::{DateTime, Utc};

use crate::base::duration;

/// A monotonic timer stands still while the machine sleeps, so the wall clock is read this often.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);

/// The time, as the runtime sees it. The default is the system's.
#[async_trait]
pub trait Clock: Send + Sync + 'static {
    /// The wall-clock time. It may jump either way.
    fn now(&self) -> DateTime<Utc>;

    /// Waits for an amount of time, whatever the wall clock does.
    async fn sleep(&self, duration: Duration);

    /// Waits until the wall clock reads `time` or later.
    async fn sleep_until(&self, time: DateTime<Utc>) {
        while self.now() < time {
            self.sleep(duration::between(self.now(), time).min(LONGEST_SLEEP)).await;
        }
    }
}

pub(crate) struct SystemClock;

#[async_trait]
impl Clock for SystemClock {
    fn now(&self) -> DateTime<Utc> {
        Utc::now()
    }

    async fn sleep(&self, duration: Duration) {
        tokio::time::sleep(duration).await;
    }
}
