//! Ctrl-C and SIGTERM, for a command that has something to put in order first.

use rota::{Error, ErrorKind, Result};
use tokio::signal::unix::{Signal, SignalKind, signal};

pub(super) enum StopSignal {
    /// The owner wants the work to stop.
    CtrlC,
    /// Only this process should.
    Terminate,
}

pub(super) struct Signals {
    interrupt: Signal,
    terminate: Signal,
    terminated: bool,
}

impl Signals {
    /// From here on, neither signal ends the process by itself.
    pub(super) fn catch() -> Result<Self> {
        let catch = |kind| {
            signal(kind)
                .map_err(|cause| Error::new(ErrorKind::Unavailable, format!("Could not catch signals: {cause}.")))
        };
        Ok(Self {
            interrupt: catch(SignalKind::interrupt())?,
            terminate: catch(SignalKind::terminate())?,
            terminated: false,
        })
    }

    /// Safe to cancel.
    pub(super) async fn next(&mut self) -> StopSignal {
        tokio::select! {
            _ = self.interrupt.recv() => StopSignal::CtrlC,
            _ = self.terminate.recv() => {
                self.terminated = true;
                StopSignal::Terminate
            }
        }
    }

    /// Whether a SIGTERM has come, after which nothing more is waited for.
    pub(super) fn told_to_leave(&self) -> bool {
        self.terminated
    }
}

/// What a command says when it is told to leave while it waits.
pub(super) fn left() -> Error {
    Error::new(ErrorKind::Unavailable, "Stopped waiting. See `rota chat list` for how things stand.")
}
