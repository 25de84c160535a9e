//! No process of an agent works on unseen. Only Linux can follow one that leaves its session.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, setrlimit};

use super::{notes, round};
use crate::fixture::home::{Home, Service, printed, script, until, until_written};

/// Leaves a child, an orphan in a session of its own, and one that ignores SIGTERM. Their ids go to `left`.
pub(crate) const LEAVE: &str = r#"
sleep 600 & echo $! > ids
(setsid sh -c 'echo $$ >> ids; exec sleep 600' &)
(setsid sh -c 'trap "" TERM; echo $$ >> ids; exec sleep 600' &)
until [ "$(wc -l < ids)" = 3 ]; do sleep 0.01; done
mv ids left
"#;

/// Those of `left` that still run, by their ids outside the chat.
pub(crate) fn left(home: &Home) -> Vec<String> {
    until_written(home.work.join("left")).lines().flat_map(|id| outer_id(&home.work, id)).collect()
}

/// The id that this machine has for a process which works in `folder`, and knows itself by `id`.
pub(crate) fn outer_id(folder: &Path, id: &str) -> Option<String> {
    let is_it = |outer: &String| {
        fs::read_link(format!("/proc/{outer}/cwd")).is_ok_and(|found| found == folder)
            && status(outer, "NSpid:").is_some_and(|ids| ids.split_whitespace().last() == Some(id))
    };
    every_process().find(is_it)
}

fn every_process() -> impl Iterator<Item = String> {
    let names = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name().into_string().unwrap());
    names.filter(|name| name.parse::<u32>().is_ok())
}

fn status(id: &str, field: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix(field)?.trim().to_owned()))
}

/// Kills a service that this test started, and every fork of it beneath it, giving none time to act.
pub(super) fn kill_with_its_keepers(service: &mut Service) {
    let mut forks = vec![service.process.pid().to_string()];
    let is_keeper = |id: &String| status(id, "Name:").is_some_and(|name| name == "agent-keeper");
    while let Some(fork) = every_process()
        .filter(is_keeper)
        .find(|id| !forks.contains(id) && status(id, "PPid:").is_some_and(|parent| forks.contains(&parent)))
    {
        forks.push(fork);
    }
    assert!(forks.len() > 1, "it has no keeper");
    for signal in [Signal::STOP, Signal::KILL] {
        // One may have gone with an earlier one.
        forks.iter().for_each(|id| _ = kill_process(Pid::from_raw(id.parse().unwrap()).unwrap(), signal));
    }
    service.process.wait();
}

pub(super) fn lives(id: &str) -> bool {
    status(id, "State:").is_some_and(|state| !state.starts_with('Z'))
}

#[track_caller]
pub(crate) fn until_ended(ids: &[String]) {
    until("the processes have ended", || (!ids.iter().any(|id| lives(id))).then_some(()));
}

/// A home whose goal is in a round that has left processes, with the goal's chat.
fn busy(home: &Home, flags: &[&str]) -> (String, Vec<String>) {
    let goal = home.json(&[&["goal", "start", "Work", "--detach"], flags].concat());
    let ids = left(home);
    assert!(!ids.is_empty());
    (goal["chat"].as_str().unwrap().to_owned(), ids)
}

#[test]
fn a_pause_ends_them_all_with_or_without_full_access() {
    for flags in [&[][..], &["--full-access"]] {
        let home = Home::with_script(&format!("{LEAVE}wait"));
        let _service = home.serve();
        let (chat, ids) = busy(&home, flags);
        home.text(&["goal", "pause", &chat]);
        until_ended(&ids);
    }
}

#[test]
fn so_does_the_end_of_rota_by_any_signal() {
    for signal in [Signal::KILL, Signal::TERM] {
        let home = Home::with_script(&format!("{LEAVE}wait"));
        let mut service = home.serve();
        let (chat, ids) = busy(&home, &[]);

        service.process.signal(signal);
        service.process.wait();

        // No keeper holds the home's lock, even while it waits for the last of them.
        assert_eq!(home.json(&["goal", "show", &chat])["state"], "on_hold");
        until_ended(&ids);
    }
}

#[test]
fn so_does_the_death_of_rota_with_all_its_keepers() {
    let home = Home::with_script(&format!("{LEAVE}wait"));
    let mut service = home.serve();
    let (_, ids) = busy(&home, &[]);
    kill_with_its_keepers(&mut service);
    until_ended(&ids);
}

#[test]
fn with_full_access_the_next_start_of_that_home_ends_them() {
    let home = Home::with_script(&format!("{LEAVE}wait"));
    let mut service = home.serve();
    let (_, ids) = busy(&home, &["--full-access"]);
    kill_with_its_keepers(&mut service);

    let other = Home::new();
    fs::create_dir_all(other.home.join("tmp/left")).unwrap();
    other.text(&["chat", "list"]);
    assert!(ids.iter().all(|id| lives(id)));
    home.text(&["chat", "list"]);
    until_ended(&ids);
}

#[test]
fn so_does_the_turns_timeout() {
    let home = Home::new();
    assert_eq!(round(&home, "turn_timeout = '3s'", &format!("{LEAVE}wait"), &[])["ending"], "timed_out");
    until_ended(&left(&home));
}

#[test]
fn the_background_holds_no_round_up_and_lives_until_the_goal_stops() {
    let alive = "for id in $(cat left); do test -d /proc/$id || exit; done; echo GOAL MET";
    let home = Home::with_script(&format!("if [ $ROTA_ROUND = 1 ]; then {LEAVE}else {alive}; fi"));
    let _service = home.serve();
    assert_eq!(home.json(&["goal", "start", "Work"])["rounds"], 2);
    until_ended(&left(&home));
}

#[test]
fn with_no_goal_the_background_ends_with_the_turn() {
    let home = Home::with_script(LEAVE);
    let _service = home.serve();
    let chat = home.json(&["chat", "new"]);
    home.text(&["chat", "send", chat["id"].as_str().unwrap(), "Work"]);
    until_ended(&left(&home));
}

#[test]
fn a_check_leaves_nothing_behind() {
    let gone = "for id in $(cat left); do test -d /proc/$id && exit 1; done; echo GOAL BLOCKED: all gone";
    let home = Home::with_script(&format!("if [ $ROTA_ROUND = 1 ]; then echo GOAL MET; else {gone}; fi"));
    let goal = home.json_exits(3, &["goal", "start", "Work", "--check", &format!("{LEAVE}false")]);
    assert_eq!(goal["blocker"]["message"], "all gone");
}

#[test]
fn a_stopped_process_may_clean_up_first() {
    let home = Home::new();
    home.set(&script("trap 'echo done > cleaned; exit' TERM; sleep 600 & echo $! > left; wait"));
    let _service = home.serve();
    let (chat, _) = busy(&home, &[]);
    home.text(&["goal", "pause", &chat]);
    until("it has cleaned up", || fs::exists(home.work.join("cleaned")).unwrap().then_some(()));
}

/// The program, allowed this many open files.
fn with_descriptors(home: &Home, most: u64, args: &[&str]) -> Command {
    let mut command = home.command(args);
    let limit = Rlimit { current: Some(most), maximum: Some(most) };
    // SAFETY: this is a plain system call.
    unsafe { command.pre_exec(move || Ok(setrlimit(Resource::Nofile, limit)?)) };
    command
}

#[test]
fn a_goal_that_leaves_a_process_each_round_starves_no_other_chat() {
    let body = "sleep 600 & [ \"$ROTA_ROUND\" = 60 ] && echo 'GOAL WAIT 1h: enough' || echo $ROTA_ROUND > round";
    let home = Home::with_script(body);
    let _service = home.serve_by(with_descriptors(&home, 128, &["serve", "--port", "0"]));
    let goal = home.json(&["goal", "start", "Work", "--detach"]);
    let chat = goal["chat"].as_str().unwrap();
    until("it has run 60 rounds", || {
        let goal = home.json(&["goal", "show", chat]);
        assert_eq!(goal["state"], "active", "{goal}");
        (!goal["waiting"].is_null()).then_some(())
    });

    let (task, _) = home.add_task("Other", &[]);
    assert_eq!(home.json(&["task", "run", &task])["status"], "succeeded");
    let turns = home.json(&["chat", "show", chat])["turns"].take();
    assert!(turns.as_array().unwrap().iter().any(|turn| notes(turn).contains("left in the background, to make room")));
}

#[test]
fn running_out_of_descriptors_is_not_blamed_on_confinement() {
    let home = Home::with_script("echo GOAL MET");
    let said = |most| printed(&with_descriptors(&home, most, &["goal", "start", "Work"]).output().unwrap());
    let failures: Vec<_> = (16..80).map(said).take_while(|said| !said.contains("GOAL MET")).collect();
    assert!(
        failures.iter().any(|said| said.contains("Could not start a process: Too many open files")),
        "{failures:?}"
    );
    assert!(!failures.iter().any(|said| said.contains("Full access")), "{failures:?}");
}
