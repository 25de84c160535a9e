//! An enclosure's first process. It sets the namespaces up, holds them, and makes sockets in them for Rota.
//!
//! When it ends, however that comes about, the kernel kills every process of the chat. It ends when
//! Rota lets go of its line, or dies. Like a keeper it is a fork that never calls `exec`.

use std::io::{self, Write};
use std::mem::zeroed;
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use libc::{CLONE_NEWNET, CLONE_NEWPID, CLONE_NEWUSER, c_int};
use rustix::fs::{Mode, OFlags};
use rustix::process::{WaitId, WaitIdOptions, getegid, geteuid, waitid};

use super::keeping::take_keepers_name;
use super::mounts::Mounts;
use super::{checked, line};
use crate::sandbox::keeper::{self, GRACE};

/// What Rota asks for, in one byte. Any other is the address family of a socket.
const SET_UP: u8 = 0;

/// Rota's hold on the process.
pub(super) struct Init {
    /// As flags of `clone`.
    pub(super) namespaces: c_int,
    line: Mutex<UnixStream>,
    process: Reaped,
}

impl Init {
    /// Starts the process in new `namespaces`, and returns it with the root of its file tree.
    pub(super) fn start(namespaces: c_int, mounts: &Mounts) -> io::Result<(Self, OwnedFd)> {
        let (line, far_end) = UnixStream::pair()?;
        let mut process: RawFd = -1;
        let flags = namespaces | libc::CLONE_PIDFD | libc::SIGCHLD;
        // SAFETY: with no new stack this is a `fork`, and the child goes on with system calls only.
        let id = checked(unsafe { libc::syscall(libc::SYS_clone, flags, 0usize, &raw mut process, 0usize, 0usize) })?;
        if id == 0 {
            run(far_end.as_raw_fd(), namespaces, mounts);
        }
        drop(far_end);
        // SAFETY: the kernel has just made this descriptor.
        let process = Reaped(Some(unsafe { OwnedFd::from_raw_fd(process) }));
        let init = Self { namespaces, line: Mutex::new(line), process };
        if namespaces & CLONE_NEWUSER != 0 {
            std::fs::write(format!("/proc/{id}/setgroups"), "deny")?;
            map_ids(id, "uid_map", geteuid().as_raw())?;
            map_ids(id, "gid_map", getegid().as_raw())?;
        }
        let root = init.ask(SET_UP)?;
        Ok((init, root))
    }

    /// A new TCP socket in the enclosure's network. It blocks.
    pub(super) fn socket(&self, family: c_int) -> io::Result<OwnedFd> {
        self.ask(family as u8)
    }

    pub(super) fn descriptor(&self) -> RawFd {
        self.process.0.as_ref().map_or(-1, AsRawFd::as_raw_fd)
    }

    pub(super) fn is_alive(&self) -> bool {
        let mut ended = libc::pollfd { fd: self.descriptor(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer is to one `pollfd`.
        unsafe { libc::poll(&raw mut ended, 1, 0) < 1 }
    }

    fn ask(&self, request: u8) -> io::Result<OwnedFd> {
        let mut line = self.line.lock().unwrap_or_else(PoisonError::into_inner);
        line.write_all(&[request])?;
        line::receive(line.as_fd())
    }
}

impl Drop for Init {
    fn drop(&mut self) {
        // Unlike a close, this works while a fork on another thread has a copy of the socket.
        let _ = self.line.get_mut().unwrap_or_else(PoisonError::into_inner).shutdown(Shutdown::Write);
    }
}

/// A child's descriptor. Once it is dropped, a thread waits for the child, which may be after the runtime's end.
struct Reaped(Option<OwnedFd>);

impl Drop for Reaped {
    fn drop(&mut self) {
        let Some(process) = self.0.take() else { return };
        let wait = move || rustix::io::retry_on_intr(|| waitid(WaitId::PidFd(process.as_fd()), WaitIdOptions::EXITED));
        if let Err(cause) = std::thread::Builder::new().spawn(wait) {
            log::warn!("Could not wait for a chat's first process: {cause}");
        }
    }
}

/// Every id stays what it is. Only root may map more than its own, which it needs to work on others' files.
fn map_ids(process: libc::c_long, map: &str, own: u32) -> io::Result<()> {
    let path = format!("/proc/{process}/{map}");
    let same_range = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [first, _, count] => format!("{first} {first} {count}\n"),
        _ => String::new(),
    };
    let all: String = std::fs::read_to_string(format!("/proc/self/{map}"))?.lines().map(same_range).collect();
    std::fs::write(&path, all).or_else(|_| std::fs::write(&path, format!("{own} {own} 1")))
}

// What follows runs in the fork, and is async-signal-safe.

fn run(far_end: RawFd, namespaces: c_int, mounts: &Mounts) -> ! {
    keeper::take_signals();
    keeper::hold_only(far_end);
    let _ = rustix::process::setsid();
    let _ = take_keepers_name();
    // SAFETY: the descriptor stays open until the process ends.
    let line = unsafe { BorrowedFd::borrow_raw(keeper::LIFELINE) };
    // SAFETY: this needs no handler. With it, the kernel reaps the orphans that come to this process.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };

    let mut request = [0];
    while let Ok(1) = rustix::io::read(line, &mut request) {
        let answer = match request {
            [SET_UP] => set_up(namespaces, mounts),
            [family] => tcp_socket(family.into()),
        };
        let _ = line::answer(line, answer);
    }
    if namespaces & CLONE_NEWPID != 0 {
        let_keepers_finish();
    }
    // SAFETY: leaves at once, running none of the host's exit handlers.
    unsafe { libc::_exit(0) }
}

fn set_up(namespaces: c_int, mounts: &Mounts) -> io::Result<OwnedFd> {
    mounts.make()?;
    if namespaces & CLONE_NEWNET != 0 {
        bring_up_loopback()?;
    }
    Ok(rustix::fs::open(c"/", OFlags::PATH | OFlags::DIRECTORY, Mode::empty())?)
}

fn tcp_socket(family: c_int) -> io::Result<OwnedFd> {
    // SAFETY: the call takes only numbers, and makes a descriptor that has no other owner.
    unsafe { Ok(OwnedFd::from_raw_fd(checked(libc::socket(family, libc::SOCK_STREAM | libc::SOCK_NONBLOCK, 0))?)) }
}

fn bring_up_loopback() -> io::Result<()> {
    let socket = tcp_socket(libc::AF_INET)?;
    // SAFETY: all zeros is a valid `ifreq`, which is what this `ioctl` takes.
    unsafe {
        let mut interface: libc::ifreq = zeroed();
        interface.ifr_name[0] = b'l' as _;
        interface.ifr_name[1] = b'o' as _;
        interface.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        checked(libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const interface)).map(drop)
    }
}

/// The keepers are ending their processes by now, and give them a moment to clean up.
fn let_keepers_finish() {
    let start = Instant::now();
    // SAFETY: signal 0 is not sent. It only asks whether this namespace has another process.
    while unsafe { libc::kill(-1, 0) } == 0 && start.elapsed() < GRACE * 2 {
        std::thread::sleep(GRACE / 30);
    }
}
