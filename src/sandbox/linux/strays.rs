//! Finds the processes that outlived both Rota and their keepers. Outside an enclosure, the kernel lets them.
//!
//! Each carries its home's mark in a resource limit that Linux no longer uses, the one on file locks.
//! Unlike a variable or a process group, that is handed down through `env -i` and `setsid`.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::process::{Pid, PidfdFlags, Resource, Rlimit, Signal, getrlimit, pidfd_open, pidfd_send_signal, setrlimit};

/// One that forks as it is killed leaves work for another pass.
const MOST_PASSES: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::sandbox) struct Mark(u64);

impl Mark {
    /// The mark of the home whose chats have their temporary folders in `temp_root`. The hash is
    /// FNV-1a, which a later release will still compute alike.
    pub(in crate::sandbox) fn of(temp_root: &Path) -> Self {
        let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
        Self(temp_root.as_os_str().as_bytes().iter().fold(0xcbf2_9ce4_8422_2325, step) >> 2)
    }

    /// Marks the caller and all that it starts, unless a hard limit forbids it. Async-signal-safe.
    pub(in crate::sandbox) fn take(self) {
        let _ = setrlimit(Resource::Locks, Rlimit { current: Some(self.0), ..getrlimit(Resource::Locks) });
    }

    fn is_on(self, process: Pid) -> bool {
        let mut limit = libc::rlimit64 { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: with no new limit, the call only fills in `limit`.
        unsafe { libc::prlimit64(process.as_raw_pid(), libc::RLIMIT_LOCKS, std::ptr::null(), &raw mut limit) };
        limit.rlim_cur == self.0
    }
}

/// Kills the marked processes, and says how many there were. Call it only while holding the home.
pub(in crate::sandbox) fn end_strays(temp_root: &Path) -> io::Result<usize> {
    let mark = Mark::of(temp_root);
    // An agent with Full access has started this Rota, which would now kill itself.
    if mark.is_on(rustix::process::getpid()) {
        return Ok(0);
    }
    let mut killed = std::collections::HashSet::new();
    for _ in 0..MOST_PASSES {
        let before = killed.len();
        let names = std::fs::read_dir("/proc")?.flatten().map(|entry| entry.file_name());
        let processes = names.filter_map(|name| Pid::from_raw(name.to_str()?.parse().ok()?));
        killed.extend(processes.filter(|process| mark.is_on(*process) && kill(*process, mark)));
        if killed.len() == before {
            break;
        }
    }
    Ok(killed.len())
}

/// Looks at the mark again once the process is held, since its id may have passed to another.
fn kill(process: Pid, mark: Mark) -> bool {
    let held = pidfd_open(process, PidfdFlags::empty());
    held.is_ok_and(|held| mark.is_on(process) && pidfd_send_signal(held, Signal::KILL).is_ok())
}
