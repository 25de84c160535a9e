//! Ending a turn or a gate early.

use std::sync::{Arc, OnceLock};

use tokio_util::sync::CancellationToken;

use crate::base::signal::Signal;
use crate::value::Ending;

/// Why Rota ends something early.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Halt {
    Stopped,
    Closing,
    TimedOut(String),
    Failed(String),
}

impl Halt {
    pub(crate) fn ending(&self) -> Ending {
        match self {
            Self::Stopped => Ending::Stopped,
            Self::Closing => Ending::Interrupted,
            Self::TimedOut(_) => Ending::TimedOut,
            Self::Failed(_) => Ending::Failed,
        }
    }

    pub(crate) fn cause(&self) -> Option<String> {
        match self {
            Self::Stopped => None,
            Self::Closing => Some("Rota closed or failed during this turn.".to_owned()),
            Self::TimedOut(cause) | Self::Failed(cause) => Some(cause.clone()),
        }
    }
}

/// Gives a [`Halt`]. The first one holds.
#[derive(Clone, Default)]
pub(crate) struct Stopper {
    reason: Arc<OnceLock<Halt>>,
    given: CancellationToken,
}

impl Stopper {
    pub(crate) fn halt(&self, halt: Halt) {
        let _ = self.reason.set(halt);
        self.given.cancel();
    }

    pub(crate) fn signal(&self) -> Signal {
        Signal(self.given.clone())
    }

    pub(crate) fn reason(&self) -> Option<Halt> {
        self.reason.get().cloned()
    }

    /// Waits for `work`, or for a halt.
    pub(crate) async fn unless_halted<T>(&self, work: impl Future<Output = T>) -> Result<T, Halt> {
        let done = self.given.run_until_cancelled(work).await;
        match (self.reason(), done) {
            (None, Some(done)) => Ok(done),
            (halt, _) => Err(halt.unwrap_or(Halt::Stopped)),
        }
    }
}

/// Ends the work of an actor that panicked or was dropped.
pub(crate) struct HaltOnDrop {
    pub(crate) stopper: Stopper,
    is_armed: bool,
}

impl HaltOnDrop {
    pub(crate) fn new(stopper: Stopper) -> Self {
        Self { stopper, is_armed: true }
    }

    /// The work has ended by itself, so it must not be told to stop.
    pub(crate) fn disarm(&mut self) {
        self.is_armed = false;
    }
}

impl Drop for HaltOnDrop {
    fn drop(&mut self) {
        if self.is_armed {
            self.stopper.halt(Halt::Closing);
        }
    }
}
