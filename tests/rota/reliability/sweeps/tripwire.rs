//! Runs a program, and fails or kills it at its Nth system call on the files of one folder.
//!
//! `strace -e inject` counts each thread's calls apart, and Rota stores from a pool of threads, so it
//! would never reach some calls. Here seccomp hands every call to one counter.

use std::fs::{self, File};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use libc::c_long;

use super::power::{Disk, Loss};
use crate::fixture::home::Running;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    /// The process is killed in place of a call that stores.
    Kill,
    /// One call that stores fails with EIO.
    FailOnce,
    /// That call and every later one that stores fail with ENOSPC.
    FailFromThen,
    /// One call that reads fails with EIO.
    FailRead,
    /// The process is killed in place of a sync, or has ended, and the folder suffers this loss.
    PowerCut(Loss),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verb {
    Read,
    Create,
    Write,
    Sync,
    Rename,
    Remove,
}

#[derive(Clone, Debug)]
pub(super) struct Call {
    pub(super) verb: Verb,
    pub(super) path: PathBuf,
}

/// Where a call's arguments name its file.
#[derive(Clone, Copy)]
enum Named {
    Descriptor(usize),
    InFolder,
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    Path,
}

const CALLS: &[(c_long, Verb, Named)] = &[
    (libc::SYS_openat, Verb::Read, Named::InFolder),
    (libc::SYS_openat2, Verb::Read, Named::InFolder),
    (libc::SYS_statx, Verb::Read, Named::InFolder),
    (libc::SYS_read, Verb::Read, Named::Descriptor(0)),
    (libc::SYS_pread64, Verb::Read, Named::Descriptor(0)),
    (libc::SYS_getdents64, Verb::Read, Named::Descriptor(0)),
    (libc::SYS_mkdirat, Verb::Create, Named::InFolder),
    (libc::SYS_write, Verb::Write, Named::Descriptor(0)),
    (libc::SYS_pwrite64, Verb::Write, Named::Descriptor(0)),
    (libc::SYS_ftruncate, Verb::Write, Named::Descriptor(0)),
    (libc::SYS_copy_file_range, Verb::Write, Named::Descriptor(2)),
    (libc::SYS_fsync, Verb::Sync, Named::Descriptor(0)),
    (libc::SYS_fdatasync, Verb::Sync, Named::Descriptor(0)),
    (libc::SYS_renameat2, Verb::Rename, Named::InFolder),
    (libc::SYS_linkat, Verb::Rename, Named::InFolder),
    (libc::SYS_unlinkat, Verb::Remove, Named::InFolder),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_renameat, Verb::Rename, Named::InFolder),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, Verb::Rename, Named::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mkdir, Verb::Create, Named::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_unlink, Verb::Remove, Named::Path),
];

/// What the program did, once it and all its children have ended.
pub(super) struct Trace {
    pub(super) calls: Vec<Call>,
    /// The call that the fault hit. `None` if there were too few.
    pub(super) hit: Option<Call>,
}

/// A `fault` for the `nth` call under `folder`, of those that come once it is `armed`.
pub(super) struct Tripwire {
    pub(super) folder: PathBuf,
    pub(super) fault: Fault,
    pub(super) nth: usize,
    pub(super) armed: Arc<AtomicBool>,
    /// No call counts until one has named this file.
    pub(super) after: Option<&'static str>,
}

/// Starts `command`. The calls of its children are never failed.
pub(super) fn start(command: Command, wire: Tripwire) -> (Running, JoinHandle<Trace>) {
    start_traced(command, |listener| match wire.fault {
        Fault::PowerCut(loss) => cut_power(listener, &wire, loss),
        _ => trace(listener, wire),
    })
}

/// Starts `command`, and holds each call that it or a child makes until `before` has seen it. None is failed.
/// It gets `None` once they have all ended.
pub(super) fn watch(
    command: Command,
    mut before: impl FnMut(Option<Call>) + Send + 'static,
) -> (Running, JoinHandle<()>) {
    start_traced(command, move |listener| {
        while let Some(notice) = next(listener) {
            if let Some(call) = describe(&notice) {
                before(Some(call));
            }
            answer(listener, &notice, 0);
        }
        before(None);
    })
}

fn start_traced<T: Send + 'static>(
    command: Command,
    trace: impl FnOnce(&OwnedFd) -> T + Send + 'static,
) -> (Running, JoinHandle<T>) {
    let (send, listener) = mpsc::channel();
    let tracer = thread::spawn(move || trace(&listener.recv().unwrap()));
    // A filter stays with the thread that set it, and passes to the processes which that starts.
    let launcher = thread::spawn(move || {
        send.send(listen()).unwrap();
        Running::start(command)
    });
    (launcher.join().unwrap(), tracer)
}

fn listen() -> OwnedFd {
    let step = |code: u32, jt: usize, k: u32| libc::sock_filter { code: code as u16, jt: jt as u8, jf: 0, k };
    let mut steps = vec![step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    for (index, (number, ..)) in CALLS.iter().enumerate() {
        steps.push(step(libc::BPF_JMP | libc::BPF_JEQ, CALLS.len() - index, *number as u32));
    }
    steps.extend([libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF].map(|answer| step(libc::BPF_RET, 0, answer)));
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    rustix::thread::set_no_new_privs(true).unwrap();
    // Without the second flag, a signal could restart a call that has been counted.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    // SAFETY: `filter` and its steps outlive the call, and what it returns is a new descriptor.
    unsafe {
        let listener = libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const filter);
        assert!(listener >= 0, "this needs seccomp and Linux 5.19: {}", std::io::Error::last_os_error());
        OwnedFd::from_raw_fd(listener as i32)
    }
}

fn trace(listener: &OwnedFd, Tripwire { folder, fault, nth, armed, mut after }: Tripwire) -> Trace {
    let (mut trace, mut counted) = (Trace { calls: Vec::new(), hit: None }, 0);
    while let Some(notice) = next(listener) {
        let mut error = 0;
        if armed.load(Ordering::SeqCst)
            && let Some(call) = describe(&notice).filter(|call| call.path.starts_with(&folder))
        {
            let process = child_with_thread(notice.pid);
            after.take_if(|name| call.path.ends_with(name));
            let counts =
                after.is_none() && process.is_some() && (call.verb == Verb::Read) == (fault == Fault::FailRead);
            let is_next = counts && trace.hit.is_none() && !is_within_a_step(&notice, &call, &trace.calls);
            counted += usize::from(is_next);
            if (is_next && counted == nth) || (counts && trace.hit.is_some() && fault == Fault::FailFromThen) {
                trace.hit.get_or_insert_with(|| call.clone());
                error = if fault == Fault::FailFromThen { libc::ENOSPC } else { libc::EIO };
                if let Some(process) = process.filter(|_| fault == Fault::Kill) {
                    rustix::process::kill_process(process, rustix::process::Signal::KILL).unwrap();
                }
            }
            trace.calls.push(call);
        }
        answer(listener, &notice, error);
    }
    trace
}

fn cut_power(listener: &OwnedFd, Tripwire { folder, nth, .. }: &Tripwire, loss: Loss) -> Trace {
    let mut disk = Disk::new(folder, &[]);
    let mut calls = Vec::new();
    let mut syncs = 0;
    let mut last_cut = None;
    while let Some(notice) = next(listener) {
        let call = describe(&notice).filter(|call| call.path.starts_with(folder) && last_cut.is_none());
        if let Some(sync) = call.as_ref().filter(|call| call.verb == Verb::Sync) {
            let cut = disk.cut();
            disk.sync(&sync.path, &cut);
            syncs += 1;
            if syncs == *nth {
                let process = child_with_thread(notice.pid).unwrap();
                rustix::process::kill_process(process, rustix::process::Signal::KILL).unwrap();
                last_cut = Some(cut);
            }
        }
        calls.extend(call);
        answer(listener, &notice, 0);
    }
    let last_cut = last_cut.or_else(|| (syncs + 1 == *nth).then(|| disk.cut()));
    last_cut.iter().for_each(|cut| cut.remains(loss).lay_out(folder));
    Trace { hit: last_cut.and(calls.last().cloned()), calls }
}

/// Whether it is one more write of a step of SQLite's, in which a fault does the same wherever it comes.
/// Of a transaction only the write that commits it is struck, and of other writes in a row only the first.
fn is_within_a_step(notice: &libc::seccomp_notif, call: &Call, earlier: &[Call]) -> bool {
    const LOG_HEADER: u64 = 32;
    const FRAME_HEADER: u64 = 24;
    let [_, bytes, length, ..] = notice.data.args;
    // Nothing but SQLite writes with this call.
    if c_long::from(notice.data.nr) != libc::SYS_pwrite64 {
        return false;
    }
    if !call.path.to_string_lossy().ends_with("-wal") {
        let last = earlier.iter().rfind(|earlier| earlier.verb != Verb::Read);
        return last.is_some_and(|last| last.verb == Verb::Write && last.path == call.path);
    }
    // In a frame that commits, the header's second number is the size of the database, and otherwise zero.
    let commits = || memory::<8>(notice.pid, bytes).is_some_and(|header| header[4..] != [0; 4]);
    !(length == LOG_HEADER || (length == FRAME_HEADER && commits()))
}

/// Lets a call go on, or with an `error` fails it.
fn answer(listener: &OwnedFd, notice: &libc::seccomp_notif, error: i32) {
    let flags = if error == 0 { libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32 } else { 0 };
    let answer = libc::seccomp_notif_resp { id: notice.id, val: 0, error: -error, flags };
    // SAFETY: the request takes this type. It fails, harmlessly, if the caller has died.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const answer) };
}

fn memory<const N: usize>(thread: u32, address: u64) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    File::open(format!("/proc/{thread}/mem")).ok()?.read_at(&mut bytes, address).ok()?;
    Some(bytes)
}

/// The next call, or `None` once no process has the filter.
fn next(listener: &OwnedFd) -> Option<libc::seccomp_notif> {
    loop {
        let mut poll = libc::pollfd { fd: listener.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: each pointer is to a value of the type that its call takes, and zeros are a valid notice.
        unsafe {
            let mut notice: libc::seccomp_notif = std::mem::zeroed();
            libc::poll(&raw mut poll, 1, -1);
            if poll.revents & libc::POLLHUP != 0 {
                return None;
            }
            if poll.revents & libc::POLLIN != 0
                && libc::ioctl(poll.fd, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut notice) == 0
            {
                return Some(notice);
            }
        }
    }
}

fn describe(notice: &libc::seccomp_notif) -> Option<Call> {
    let (thread, args) = (notice.pid, notice.data.args);
    let &(number, verb, named) = CALLS.iter().find(|(number, ..)| *number == c_long::from(notice.data.nr))?;
    let opened = |descriptor: u64| match descriptor as i32 {
        libc::AT_FDCWD => fs::read_link(format!("/proc/{thread}/cwd")).ok(),
        descriptor => fs::read_link(format!("/proc/{thread}/fd/{descriptor}")).ok(),
    };
    let text = |address: u64| {
        let bytes = memory::<1024>(thread, address)?;
        Some(PathBuf::from(std::ffi::CStr::from_bytes_until_nul(&bytes).ok()?.to_str().ok()?))
    };
    let path = match named {
        Named::Descriptor(index) => opened(args[index])?,
        Named::InFolder => opened(args[0])?.join(text(args[1])?),
        Named::Path => text(args[0])?,
    };
    let creates = number == libc::SYS_openat && args[2] as i32 & libc::O_CREAT != 0;
    Some(Call { verb: if creates { Verb::Create } else { verb }, path })
}

/// The process that a thread belongs to, if this process started it.
fn child_with_thread(thread: u32) -> Option<rustix::process::Pid> {
    let status = fs::read_to_string(format!("/proc/{thread}/status")).ok()?;
    let field = |name| status.lines().find_map(|line| line.strip_prefix(name)?.trim().parse::<u32>().ok());
    rustix::process::Pid::from_raw(field("Tgid:")?.cast_signed()).filter(|_| field("PPid:") == Some(std::process::id()))
}
