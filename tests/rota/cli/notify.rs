use std::fs;

use serde_json::{Value, json};

use super::{assert_says, each, text};
use crate::fixture::home::{Home, printed, script, until};

/// Keeps each event as a file of the home's `heard/`.
const KEEP: &str = r#"mkdir -p heard; cat > "$$"; mv "$$" heard/"#;

fn home_with(notify: &str, agent: &str) -> Home {
    Home::with_settings(&format!("notify = {}\n{}", json!(["sh", "-c", notify]), script(agent)))
}

/// The events so far, once there are `count`.
fn heard(home: &Home, count: usize) -> Value {
    until("the notifications have come", || {
        let files = fs::read_dir(home.home.join("heard")).ok()?.map(|file| fs::read(file.unwrap().path()).unwrap());
        let events: Vec<Value> = files.map(|bytes| serde_json::from_slice(&bytes).unwrap()).collect();
        (events.len() >= count).then(|| json!(events))
    })
}

#[test]
fn a_goals_stop_is_told_with_its_reply() {
    let home =
        home_with(&format!(r#"echo "$ROTA_EVENT|$ROTA_TITLE" > variables; {KEEP}"#), "echo Painted; echo GOAL MET");

    home.text(&["goal", "start", "Paint $(it)"]);

    let event = &heard(&home, 1)[0];
    assert_eq!((&event["type"], &event["goal"]["state"]), (&json!("goal_stopped"), &json!("met")));
    assert_says(text(&event["reply"]), &["Painted"]);
    assert_eq!(fs::read_to_string(home.home.join("variables")).unwrap(), "goal_stopped|Met: Paint $(it)\n");
}

#[test]
fn a_failed_run_is_told_once_even_as_a_goal_and_a_gates_no_is_not() {
    let home = home_with(KEEP, "echo no data >&2; exit 1");
    home.add_task("Gated", &["--when", "false"]);
    home.add_task("Report", &["--goal"]);

    home.refused(&["task", "run", "gated"]);
    home.refused(&["task", "run", "report"]);

    let events = heard(&home, 1);
    assert_eq!(each(&events, "title"), ["Report: failed"]);
    assert_says(text(&events[0]["text"]), &["no data"]);
}

#[test]
fn neither_a_quiet_run_nor_a_try_that_another_follows_is_told() {
    let home = home_with(KEEP, "case $ROTA_TASK in quiet-*) echo NOTHING TO REPORT;; *) exit 1;; esac");
    let _service = home.serve();
    home.add_task("Quiet", &[]);
    home.add_task("Report", &["--retry", "1", "--retry-after", "1h"]);

    home.text(&["task", "run", "quiet"]);
    home.refused(&["task", "run", "report"]);
    home.text(&["task", "pause", "report"]);

    let events = heard(&home, 1);
    assert_eq!(each(&events, "title"), ["Report: failed"]);
    assert_eq!((&events[0]["type"], &events[0]["run"]["next_try"]), (&json!("run_ended"), &json!(null)));
}

#[test]
fn a_tasks_problem_is_told_once() {
    let home = home_with(KEEP, "true");
    let mut service = home.serve();
    let (id, folder) = home.add_task("Report", &[]);

    fs::write(folder.join("task.json"), "{").unwrap();
    heard(&home, 1);
    service.process.stop();
    home.text(&["task", "show", &id]);
    home.text(&["task", "list"]);

    let events = heard(&home, 1);
    assert_eq!(each(&events, "type"), ["task_problem"]);
    assert_says(text(&events[0]["problem"]), &["task.json"]);
}

#[test]
fn a_failing_command_is_reported_and_fails_nothing() {
    let home = home_with("echo no route >&2; exit 7", "echo GOAL MET");
    let output = home.command(["goal", "start", "Work"]).output().unwrap();
    assert!(output.status.success());
    assert_says(&printed(&output), &["The notify command sh failed", "no route"]);
}

#[test]
fn a_slow_command_holds_nothing_up_and_outlives_rota() {
    let home =
        home_with(&format!("until [ -e go ] || [ ! -e config.toml ]; do sleep 0.02; done; {KEEP}"), "echo GOAL MET");

    home.text(&["goal", "start", "Work"]);

    fs::write(home.home.join("go"), "").unwrap();
    assert_eq!(each(&heard(&home, 1), "type"), ["goal_stopped"]);
}
