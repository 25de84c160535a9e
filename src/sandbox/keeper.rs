//! The keeper: a process between Rota and each command, which ends all that the command started.
//!
//! It is a fork of Rota that never calls `exec`, so a host needs no helper program. Other threads may
//! have held locks at the fork, so nothing here allocates, locks or panics: it is all system calls.
//!
//! It shares a socket with Rota, the lifeline. There it sends the command's wait status, and whether the
//! command left a process behind. When Rota's side closes, by a stop or by Rota's death, it kills what
//! is left. It exits once nothing is.

use std::io;
use std::mem::zeroed;
use std::os::fd::RawFd;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use libc::{c_int, pid_t};

use super::platform;

/// The time between SIGTERM and SIGKILL, in which a program such as git removes its lock files.
pub(super) const GRACE: Duration = Duration::from_millis(300);

/// The keeper's only descriptor.
pub(super) const LIFELINE: RawFd = 0;

/// What the keeper sends when the command has ended: its wait status, and 1 if it left a process behind.
pub(super) type KeepersReport = [c_int; 2];

/// Forks once more, since only a child can be in the PID namespace that a process has joined. The
/// parent waits for the child, so that Rota can wait for the parent, and never returns.
///
/// # Safety
/// Call it only between `fork` and `exec`.
pub(super) unsafe fn descend(lifeline: RawFd) -> io::Result<()> {
    rustix::process::setsid()?;
    platform::become_keeper()?;
    take_signals();
    // SAFETY: this process has one thread, and both halves go on with system calls only.
    unsafe {
        match libc::fork() {
            -1 => Err(io::Error::last_os_error()),
            0 => Ok(()),
            child => {
                hold_only(lifeline);
                libc::close(LIFELINE);
                libc::waitpid(child, null_mut(), 0);
                libc::_exit(0)
            }
        }
    }
}

/// Splits a freshly forked child in two. The parent stays as the keeper and never returns.
///
/// # Safety
/// Call it only between `fork` and `exec`.
pub(super) unsafe fn split(lifeline: RawFd) -> io::Result<()> {
    // Outside Rota's session, neither Ctrl-C nor a kill of its process group reaches the keeper.
    rustix::process::setsid()?;
    platform::become_keeper()?;
    take_signals();
    // SAFETY: this process has one thread, and both halves go on with system calls only.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            rustix::process::setsid()?;
            release_signals();
            platform::become_kept()
        }
        command => Keeper { command, status: None, reported: false }.run(lifeline),
    }
}

struct Keeper {
    /// Also the id of the command's process group.
    command: pid_t,
    status: Option<c_int>,
    reported: bool,
}

impl Keeper {
    fn run(mut self, lifeline: RawFd) -> ! {
        hold_only(lifeline);
        while self.reap() {
            if wait(true, Duration::from_secs(10)) {
                self.end_all();
            }
        }
        // SAFETY: leaves at once, running none of the host's exit handlers.
        unsafe { libc::_exit(0) }
    }

    fn end_all(&mut self) {
        self.signal_all(libc::SIGTERM);
        let asked = Instant::now();
        while self.reap() {
            // The children of those killed become the keeper's own, for the next pass.
            if asked.elapsed() >= GRACE {
                self.signal_all(libc::SIGKILL);
            }
            wait(false, GRACE / 6);
        }
    }

    /// Signals whole groups, which a process cannot outrun by forking.
    fn signal_all(&self, signal: c_int) {
        // SAFETY: these calls take only numbers. A child's id is not reused before it is reaped.
        let signal_group = |child| unsafe {
            if let group @ 2.. = libc::getpgid(child) {
                libc::kill(-group, signal);
            }
        };
        let mut listed = false;
        platform::for_each_child(|child| {
            listed = true;
            signal_group(child);
        });
        if !listed {
            // SAFETY: as above. `reap` has just seen that something is left.
            unsafe { libc::kill(-self.command, signal) };
        }
    }

    /// Collects the children that have ended, and says whether any process is left.
    fn reap(&mut self) -> bool {
        let any_left = self.collect();
        if let Some(status) = self.status.filter(|_| !self.reported) {
            self.reported = true;
            let report: KeepersReport = [status, any_left.into()];
            // SAFETY: the pointer is to `report`, with its size.
            unsafe { libc::write(LIFELINE, report.as_ptr().cast(), size_of::<KeepersReport>()) };
        }
        any_left
    }

    fn collect(&mut self) -> bool {
        loop {
            let mut status: c_int = 0;
            // SAFETY: the pointer is to `status`.
            unsafe {
                match libc::waitpid(-1, &raw mut status, libc::WNOHANG) {
                    0 => return true,
                    // With no subreaper, orphans are not children, but may still be in the group.
                    -1 => return !platform::ADOPTS_ORPHANS && libc::kill(-self.command, 0) == 0,
                    child if child == self.command && self.status.is_none() => self.status = Some(status),
                    _ => {}
                }
            }
        }
    }
}

/// Lets go of all that came from Rota: its locks, sockets and pipes, and the working folder.
pub(super) fn hold_only(lifeline: RawFd) {
    // SAFETY: the code that owns these descriptors never runs again in this process.
    unsafe {
        libc::dup2(lifeline, LIFELINE);
        libc::chdir(c"/".as_ptr());
        if !platform::close_from(LIFELINE + 1) {
            for descriptor in LIFELINE + 1..libc::getdtablesize() {
                libc::close(descriptor);
            }
        }
    }
}

/// Sleeps until a child ends or the time is up, or with `watch` until the lifeline closes, which gives `true`.
fn wait(watch: bool, time: Duration) -> bool {
    // SAFETY: all zeros is a valid value of these C structs, and each pointer is to a local.
    unsafe {
        let mut readable: libc::fd_set = zeroed();
        let mut blocked: libc::sigset_t = zeroed();
        let mut timeout: libc::timespec = zeroed();
        timeout.tv_sec = time.as_secs() as _;
        timeout.tv_nsec = time.subsec_nanos() as _;
        libc::sigfillset(&raw mut blocked);
        libc::sigdelset(&raw mut blocked, libc::SIGCHLD);
        if watch {
            libc::FD_SET(LIFELINE, &raw mut readable);
        }
        libc::pselect(LIFELINE + 1, &raw mut readable, null_mut(), null_mut(), &raw const timeout, &raw const blocked)
            > 0
    }
}

/// Blocks every signal, so that none of the host's handlers runs, and lets SIGCHLD interrupt [`wait`].
pub(super) fn take_signals() {
    extern "C" fn wake(_: c_int) {}
    // SAFETY: all zeros is a valid value of these C structs, and the handler does nothing.
    unsafe {
        let mut all: libc::sigset_t = zeroed();
        let mut action: libc::sigaction = zeroed();
        libc::sigfillset(&raw mut all);
        libc::sigprocmask(libc::SIG_SETMASK, &raw const all, null_mut());
        action.sa_sigaction = wake as extern "C" fn(c_int) as libc::sighandler_t;
        libc::sigaction(libc::SIGCHLD, &raw const action, null_mut());
    }
}

fn release_signals() {
    // SAFETY: all zeros is a valid `sigset_t`, and the default action needs no handler.
    unsafe {
        libc::signal(libc::SIGTERM, libc::SIG_DFL);
        let mut none: libc::sigset_t = zeroed();
        libc::sigemptyset(&raw mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &raw const none, null_mut());
    }
}
