//! Rota's hold on a command and all that it starts.

use std::fmt;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;
use tokio::process::{Child, Command};

use super::keeper;
use super::platform::Confinement;

/// A command under its keeper. Dropping it ends the command and all beneath it.
pub(crate) struct Process {
    pub(super) keeper: Child,
    lifeline: UnixStream,
    exit: Option<Exit>,
}

impl Process {
    /// Blocks until the command's program is loaded, or has failed to.
    pub(super) fn spawn(mut command: Command, confinement: Option<Confinement>) -> io::Result<Self> {
        let (lifeline, keepers_end) = std::os::unix::net::UnixStream::pair()?;
        lifeline.set_nonblocking(true)?;
        let lifeline = UnixStream::from_std(lifeline)?;
        // SAFETY: this runs between `fork` and `exec`, and both calls are async-signal-safe.
        unsafe {
            command.pre_exec(move || {
                keeper::split(keepers_end.as_raw_fd())?;
                confinement.as_ref().map_or(Ok(()), Confinement::enter)
            });
        }
        Ok(Self { keeper: command.spawn()?, lifeline, exit: None })
    }

    /// Waits for the command itself, not for what it left in the background. Safe to cancel.
    pub(crate) async fn exit(&mut self) -> Exit {
        if let Some(exit) = self.exit {
            return exit;
        }
        let mut status = [0; size_of::<libc::c_int>()];
        // The status is sent in one piece. Without it the keeper was killed, and the command with it.
        let status = match self.lifeline.read_exact(&mut status).await {
            Ok(_) => libc::c_int::from_ne_bytes(status),
            Err(_) => libc::SIGKILL,
        };
        *self.exit.insert(Exit(ExitStatus::from_raw(status)))
    }

    /// Waits until the command and all beneath it have ended.
    pub(super) async fn gone(&mut self) {
        // An error says that the host has already reaped the keeper.
        let _ = self.keeper.wait().await;
    }

    /// Ends the command and all beneath it, and waits for that, unless one cannot be killed.
    pub(crate) async fn end(&mut self) {
        self.let_go();
        if tokio::time::timeout(keeper::GRACE * 5, self.gone()).await.is_err() {
            log::warn!("A process of an agent is slow to end. Its keeper goes on trying.");
        }
    }

    fn let_go(&self) {
        // Unlike a close, this works while a fork on another thread has a copy of the socket.
        // SAFETY: the descriptor is open for as long as `self` lives.
        unsafe { libc::shutdown(self.lifeline.as_raw_fd(), libc::SHUT_WR) };
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.let_go();
    }
}

/// How a command ended. It reads as `exit status 3` or `signal 9`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Exit(ExitStatus);

impl Exit {
    pub(crate) fn is_success(self) -> bool {
        self.0.success()
    }

    pub(crate) fn code(self) -> Option<i32> {
        self.0.code()
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.signal() {
            Some(signal) => write!(f, "signal {signal}"),
            None => write!(f, "exit status {}", self.0.code().unwrap_or_default()),
        }
    }
}
