//! A clock that stands still until it is moved.

use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use chrono::{DateTime, Utc};
use tokio::sync::Notify;

use crate::base::clock::Clock;
use crate::base::duration;
use crate::base::sync::lock;

/// A clock for tests. Clones are the same clock.
///
/// Call [`settle`](super::settle) before moving it, so that every timer has been set.
#[derive(Clone, Debug)]
pub struct ManualClock(Arc<ClockParts>);

#[derive(Debug)]
struct ClockParts {
    hands: Mutex<Hands>,
    moved: Notify,
}

#[derive(Clone, Copy, Debug)]
struct Hands {
    wall: DateTime<Utc>,
    elapsed: Duration,
}

impl ManualClock {
    /// A clock that reads `now`.
    pub fn new(now: DateTime<Utc>) -> Self {
        Self(Arc::new(ClockParts {
            hands: Mutex::new(Hands { wall: now, elapsed: Duration::ZERO }),
            moved: Notify::new(),
        }))
    }

    /// Lets time pass, in one step.
    pub fn advance(&self, by: Duration) {
        self.turn(|hands| *hands = Hands { wall: duration::after(hands.wall, by), elapsed: hands.elapsed + by });
    }

    /// Sets the wall clock, forward or back, while no time passes: a machine that wakes, or a clock that jumps.
    pub fn set(&self, now: DateTime<Utc>) {
        self.turn(|hands| hands.wall = now);
    }

    fn turn(&self, change: impl FnOnce(&mut Hands)) {
        change(&mut lock(&self.0.hands));
        self.0.moved.notify_waiters();
    }

    fn hands(&self) -> Hands {
        *lock(&self.0.hands)
    }

    async fn wait(&self, reached: impl Fn(Hands) -> bool) {
        loop {
            let mut moved = pin!(self.0.moved.notified());
            moved.as_mut().enable();
            if reached(self.hands()) {
                return;
            }
            moved.await;
        }
    }
}

#[async_trait]
impl Clock for ManualClock {
    fn now(&self) -> DateTime<Utc> {
        self.hands().wall
    }

    async fn sleep(&self, duration: Duration) {
        let end = self.hands().elapsed.saturating_add(duration);
        self.wait(|hands| hands.elapsed >= end).await;
    }

    async fn sleep_until(&self, time: DateTime<Utc>) {
        self.wait(|hands| hands.wall >= time).await;
    }
}
