use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};

use super::run::{Effect, Phase, RunEvent, RunState};
use crate::agent::{Halt, ShellExit};
use crate::base::ids::Slot;
use crate::goal::{RunEnd, RunNews};
use crate::task::stored::{Occasion, StoredRun, StoredTask};
use crate::value::{Ending, RunStatus, Schedule, TaskRetry, TaskSettings, Waiting};

fn at(minutes: i64) -> DateTime<Utc> {
    DateTime::UNIX_EPOCH + TimeDelta::minutes(minutes)
}

fn slot(minutes: i64) -> Occasion {
    Occasion::Slot(Slot(at(minutes)))
}

/// The run after it has got its folder and these events, and the effects of the last.
fn after(occasion: Occasion, events: impl IntoIterator<Item = RunEvent>) -> (RunState, Vec<Effect>) {
    let queued = RunState::queue(StoredRun::queued(occasion, 1, at(0)), "chat".into());
    [RunEvent::Behind(None)].into_iter().chain(events).fold(queued, |(run, _), event| run.step(event, at(1)))
}

fn read(has_gate: bool) -> RunEvent {
    RunEvent::FilesRead { version: 2, has_gate }
}

fn gate(status: i32, output: &str) -> RunEvent {
    RunEvent::GateEnded(Ok(ShellExit::new(Some(status), output)))
}

fn waits() -> RunEvent {
    RunEvent::Chat(RunNews::Waits(Waiting { until: at(90), reason: "A limit.".into() }))
}

#[test]
fn the_claim_comes_before_the_gate_and_the_chat() {
    assert_eq!(after(slot(0), [RunEvent::Placed, read(true)]).1, [Effect::Claim, Effect::RunGate]);
    let (run, effects) = after(slot(0), [RunEvent::Placed, read(false)]);
    assert_eq!(effects, [Effect::Claim, Effect::OpenChat { gate_output: String::new() }]);
    assert_eq!((run.entry.status, run.entry.version), (RunStatus::Running, 2));
}

#[test]
fn a_run_names_its_chat_only_once_that_is_stored() {
    assert_eq!(after(slot(0), [read(false)]).0.entry.chat, None);
    assert_eq!(
        after(slot(0), [read(false), RunEvent::Chat(RunNews::Ended(RunEnd::failed("Disk full.")))]).0.entry.chat,
        None
    );
    assert_eq!(after(slot(0), [read(false), RunEvent::Chat(RunNews::Stored)]).0.entry.chat, Some("chat".into()));
}

#[test]
fn each_way_to_end_has_its_status() {
    let stop = || RunEvent::Halted(Halt::Stopped);
    let done = || RunEvent::Chat(RunNews::Ended(RunEnd::new(Ending::Completed, None)));
    let cases = [
        (slot(0), vec![stop()], RunStatus::Stopped),
        (slot(0), vec![RunEvent::Halted(Halt::Closing)], RunStatus::Queued),
        (slot(0), vec![RunEvent::FilesUnreadable("EIO".into())], RunStatus::Queued),
        (Occasion::RunNow, vec![RunEvent::Halted(Halt::Closing)], RunStatus::Interrupted),
        (Occasion::RunNow, vec![RunEvent::FilesUnreadable("EIO".into())], RunStatus::Failed),
        (slot(0), vec![read(true), gate(1, "")], RunStatus::Skipped),
        (slot(0), vec![read(true), gate(2, "")], RunStatus::Failed),
        (slot(0), vec![read(true), stop(), gate(0, "")], RunStatus::Stopped),
        (slot(0), vec![read(true), gate(0, ""), done()], RunStatus::Succeeded),
        (slot(0), vec![read(false), done(), stop()], RunStatus::Succeeded),
    ];
    for (occasion, events, status) in cases {
        let story = format!("{occasion:?} {events:?}");
        let (run, _) = after(occasion, events);
        assert_eq!((run.entry.status, run.phase), (status, Phase::Over), "{story}");
    }
}

#[test]
fn a_skip_keeps_the_end_of_what_the_gate_printed() {
    let traceback = format!("{}KeyError: 'url'", "  File \"gate.py\"\n".repeat(500));
    let cause = after(slot(0), [read(true), gate(1, &traceback)]).0.entry.cause.unwrap();
    assert!(cause.starts_with("The gate said no. …") && cause.ends_with("KeyError: 'url'") && cause.len() <= 1000);
}

#[test]
fn a_run_gives_up_its_place_while_it_waits() {
    let over = || RunEvent::Chat(RunNews::WaitIsOver);
    assert_eq!(after(slot(0), [read(false), waits()]).1, [Effect::GiveUpPlace]);
    assert_eq!(after(slot(0), [read(false), waits(), over()]).1, [Effect::AskForPlace]);
    let (run, effects) = after(slot(0), [read(false), waits(), over(), RunEvent::Placed]);
    assert_eq!((run.entry.waiting, effects), (None, vec![Effect::LetChatGoOn]));
}

fn settings() -> TaskSettings {
    let retry = TaskRetry::new(1).after(Duration::from_secs(600));
    TaskSettings { retry: Some(retry), ..TaskSettings::new("Report".into(), Schedule::cron("@hourly")) }
}

fn end(task: &mut StoredTask, occasion: Occasion, status: RunStatus, end: RunEnd) -> StoredRun {
    let run = StoredRun { status, ended_at: Some(at(1)), ..StoredRun::queued(occasion, 1, at(0)) };
    task.end_run(run, end, &settings(), true).run
}

#[test]
fn only_the_last_try_counts_as_a_failure() {
    let mut task = StoredTask::default();
    assert_eq!(end(&mut task, slot(0), RunStatus::Failed, RunEnd::failed("No.")).next_try, Some(at(11)));
    assert!(task.failures == 0 && !task.take_due_try(at(10)) && task.take_due_try(at(11)));
    let retry = task.current.as_ref().unwrap().occasion;
    assert_eq!((retry.slot(), retry.slot_to_claim()), (slot(0).slot(), None));
    assert_eq!(end(&mut task, retry, RunStatus::TimedOut, RunEnd::failed("No.")).next_try, None);
    assert_eq!((task.failures, task.next_try), (1, None));
}

#[test]
fn a_try_is_not_made_before_the_providers_time_and_an_outage_is_no_failure() {
    let mut task = StoredTask::default();
    let outage = RunEnd { is_excused: true, not_before: Some(at(300)), ..RunEnd::failed("A limit.") };
    assert_eq!(end(&mut task, slot(0), RunStatus::Failed, outage).next_try, Some(at(300)));
    task.drop_try(&settings()).unwrap();
    assert_eq!(task.failures, 0);
}

#[test]
fn skips_in_a_row_share_an_entry_and_hide_no_result() {
    let mut task = StoredTask::default();
    let statuses = [RunStatus::Skipped, RunStatus::Stopped, RunStatus::Skipped, RunStatus::Skipped, RunStatus::Skipped];
    for (hour, status) in (0..).zip(statuses) {
        end(&mut task, slot(hour * 60), status, RunEnd::failed("No."));
    }
    let entries: Vec<_> = task.unwritten.iter().map(|run| (run.occasion, run.last_slot, run.slots)).collect();
    assert_eq!(entries, [(slot(0), None, 1), (slot(60), None, 1), (slot(120), slot(240).slot(), 3)]);
    assert_eq!(task.recent, [RunStatus::Skipped, RunStatus::Stopped, RunStatus::Skipped]);
}

#[test]
fn a_skip_shares_no_entry_with_a_slot_that_came_after_the_clock_was_set_back() {
    let mut task = StoredTask::default();
    let overlapped = StoredRun { status: RunStatus::Skipped, ..StoredRun::queued(slot(0), 1, at(0)) };
    task.write(overlapped.clone());
    task.skipping = Some(Box::new(overlapped));
    end(&mut task, slot(600), RunStatus::Skipped, RunEnd::failed("No."));
    let entries: Vec<_> = task.unwritten.iter().map(|run| (run.occasion, run.last_slot)).collect();
    assert_eq!(entries, [(slot(0), None), (slot(600), None)]);
}
