//! What a keeper needs of Linux. All of it runs between `fork` and `exec`, and is async-signal-safe.

use std::io;

use rustix::fs::{CWD, Mode, OFlags, openat};
use rustix::process::{Signal, getpid, set_child_subreaper, set_parent_process_death_signal};
use rustix::thread::set_name;

/// Makes the caller the parent of every orphan beneath it.
pub(in crate::sandbox) fn become_keeper() -> io::Result<()> {
    take_keepers_name()?;
    Ok(set_child_subreaper(Some(getpid()))?)
}

/// Under Rota's name, `killall -9 rota` would take the keeper too, and its processes would get no time to clean up.
pub(super) fn take_keepers_name() -> io::Result<()> {
    Ok(set_name(c"agent-keeper")?)
}

/// Ties the caller's life to its keeper's, and keeps from it descriptors that the host left inheritable.
pub(in crate::sandbox) fn become_kept() -> io::Result<()> {
    close_range(3, libc::CLOSE_RANGE_CLOEXEC);
    Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
}

/// Closes every descriptor from `first` on, if the kernel has a call for that.
pub(in crate::sandbox) fn close_from(first: libc::c_int) -> bool {
    close_range(first, 0)
}

fn close_range(first: libc::c_int, flags: libc::c_uint) -> bool {
    // SAFETY: the callers are about to `exec`, or never return to the code that owns the descriptors.
    unsafe { libc::syscall(libc::SYS_close_range, first, libc::c_uint::MAX, flags) == 0 }
}

/// Calls `visit` with each child of the caller.
pub(in crate::sandbox) fn for_each_child(mut visit: impl FnMut(libc::pid_t)) {
    let Ok(list) = openat(CWD, c"/proc/thread-self/children", OFlags::RDONLY, Mode::empty()) else { return };
    let mut buffer = [0; 512];
    let mut child = 0;
    while let Ok(length @ 1..) = rustix::io::read(&list, &mut buffer) {
        for byte in buffer.iter().take(length) {
            if byte.is_ascii_digit() {
                child = child * 10 + libc::pid_t::from(byte - b'0');
            } else if child > 0 {
                visit(std::mem::take(&mut child));
            }
        }
    }
}
