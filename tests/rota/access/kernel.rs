//! What depends on the kernel's Landlock and namespaces.
#![cfg(target_os = "linux")]

use std::os::unix::process::CommandExt;
use std::process::Command;

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W};

use super::allowed;
use super::git::{as_owner, repository};
use super::processes::{LEAVE, kill_with_its_keepers, left, lives, until_ended};
use crate::fixture::home::{Home, printed, script};

/// Where a filter finds the number of a system call, and the low half of its first argument.
const NUMBER: u32 = 0;
const FIRST_ARGUMENT: u32 = 16;

/// A step of a filter. If its test fails, `skipped` steps are passed over.
fn step(code: u32, skipped: u8, k: u32) -> libc::sock_filter {
    libc::sock_filter { code: code as u16, jt: 0, jf: skipped, k }
}

/// Makes the kernel answer `command` as one with no Landlock does.
fn without_landlock(command: &mut Command) -> &mut Command {
    let filter = vec![
        step(BPF_LD | BPF_W | BPF_ABS, 0, NUMBER),
        step(BPF_JMP | BPF_JEQ | BPF_K, 1, libc::SYS_landlock_create_ruleset as u32),
        step(BPF_RET | BPF_K, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
        step(BPF_RET | BPF_K, 0, libc::SECCOMP_RET_ALLOW),
    ];
    filtered(command, filter)
}

/// Makes the kernel refuse `command` these kinds of namespace, as a container's filter does.
fn without_namespaces(command: &mut Command, kinds: libc::c_int) -> &mut Command {
    let filter = vec![
        step(BPF_LD | BPF_W | BPF_ABS, 0, NUMBER),
        step(BPF_JMP | BPF_JEQ | BPF_K, 3, libc::SYS_clone as u32),
        step(BPF_LD | BPF_W | BPF_ABS, 0, FIRST_ARGUMENT),
        step(BPF_JMP | BPF_JSET | BPF_K, 1, kinds as u32),
        step(BPF_RET | BPF_K, 0, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32),
        step(BPF_RET | BPF_K, 0, libc::SECCOMP_RET_ALLOW),
    ];
    filtered(command, filter)
}

fn filtered(command: &mut Command, mut filter: Vec<libc::sock_filter>) -> &mut Command {
    // SAFETY: these are plain system calls, and the filter outlives them.
    unsafe {
        command.pre_exec(move || {
            rustix::thread::set_no_new_privs(true)?;
            let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
            match libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as libc::c_ulong, &raw const program) {
                0 => Ok(()),
                _ => Err(std::io::Error::last_os_error()),
            }
        })
    }
}

#[test]
fn with_no_landlock_only_full_access_runs() {
    let home = Home::with_script("touch ran; echo GOAL MET");
    let start = |flags: &[&str]| without_landlock(home.command(["goal", "start", "Try"]).args(flags)).output().unwrap();

    let refusal = printed(&start(&[]));
    assert!(refusal.contains("no Landlock") && refusal.contains("--full-access"), "{refusal}");
    assert!(!home.work.join("ran").exists());
    assert!(start(&["--full-access"]).status.success() && home.work.join("ran").exists());
}

#[test]
fn its_keeper_is_out_of_its_reach_where_the_kernel_can_do_that() {
    // SAFETY: with this flag the call only reports Landlock's version.
    let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, 1) };
    let attempts = ["kill -0 $$", "kill -0 $PPID"];
    assert_eq!(allowed(&Home::new(), "", &attempts), attempts[..if version >= 6 { 1 } else { 2 }]);
}

#[test]
fn with_no_namespaces_only_a_closed_network_is_refused() {
    let home = repository();
    home.set(&script("touch ran ~/outside; echo x > .git/hooks/pre-commit; echo GOAL MET"));
    let said =
        |args: &[&str]| printed(&without_namespaces(&mut home.command(args), libc::CLONE_NEWNS).output().unwrap());

    let refusal = said(&["goal", "start", "Try", "--network", "none"]);
    assert!(refusal.contains("user namespaces") && refusal.contains("--network all"), "{refusal}");
    assert!(!home.work.join("ran").exists());
    assert!(said(&["doctor"]).contains("but not with its network closed"));

    let followed = said(&["goal", "start", "Try"]);
    assert!(followed.contains("Goal met") && followed.contains("Rota undid a change"), "{followed}");
    assert!(home.work.join("ran").exists() && !home.root.join("outside").exists());
    assert_eq!(as_owner(&home, "cat .git/hooks/pre-commit 2>/dev/null || true"), "");
}

#[test]
fn with_no_pid_namespace_the_network_is_still_closed_and_the_next_start_ends_what_is_left() {
    let home = Home::with_script(&format!("{LEAVE}wait"));
    let mut serve = home.command(["serve", "--port", "0"]);
    without_namespaces(&mut serve, libc::CLONE_NEWPID);
    let mut service = home.serve_by(serve);
    home.text(&["goal", "start", "Work", "--detach", "--network", "none"]);
    let ids = left(&home);
    let network_of = |id: &str| std::fs::read_link(format!("/proc/{id}/ns/net")).unwrap();
    assert_ne!(network_of(&ids[0]), network_of("self"));

    kill_with_its_keepers(&mut service);
    assert!(ids.iter().all(|id| lives(id)));
    home.text(&["chat", "list"]);
    until_ended(&ids);
}

#[test]
fn shared_memory_and_terminals_are_the_chats_own() {
    let outside = tempfile::NamedTempFile::new_in("/dev/shm").unwrap();
    let inside = format!("{}-inside", outside.path().display());
    let attempts = [
        format!("echo x > {inside}"),
        "exec 3<>/dev/ptmx && test $(ls /dev/pts | wc -l) = 2".to_owned(),
        format!("ls {:?}", outside.path()),
    ];
    let attempts = attempts.each_ref().map(String::as_str);
    assert_eq!(allowed(&Home::new(), "", &attempts), attempts[..2]);
    assert!(!std::path::Path::new(&inside).exists());
}
