//! Rota's own tools, through MCP.

use serde_json::json;

use super::{Desk, Peer, peer};
use crate::fixture::home::{script, until};

#[test]
fn the_tools_are_listed_once_and_each_works_only_in_its_kind_of_turn() {
    let desk = Desk::new();
    let chat = desk.new_chat();
    let _sent = desk.send(&chat, "Paint until it is done");
    let mut peer = Peer::new(&desk);
    let mut tools = peer.tools();
    let listed = tools.wire.ask("tools/list", json!({}))["result"]["tools"].to_string();
    assert!(["goal_met", "goal_create", "task_list"].iter().all(|name| listed.contains(&format!("\"{name}\""))));

    peer.prompted();
    assert!(tools.call("goal_met", json!({"summary": ""})).unwrap_err().contains("Only a round"));
    tools.call("task_list", json!({})).unwrap();
    tools.call("goal_create", json!({"objective": "Paint the fence"})).unwrap();
    peer.stop("end_turn");

    assert!(peer.prompted().contains("Paint the fence"));
    for name in ["task_list", "goal_create", "goal_resume"] {
        tools.call(name, json!({"objective": "More"})).unwrap_err();
    }
    assert!(tools.call("goal_blocked", json!({})).unwrap_err().contains("reason"));
    tools.call("goal_met", json!({"summary": "Painted."})).unwrap();
    peer.stop("end_turn");
    assert_eq!(desk.stopped(&chat)["summary"], "Painted.");
}

#[test]
fn between_turns_they_do_nothing() {
    let desk = Desk::new();
    let chat = desk.start(&[]);
    let mut peer = Peer::new(&desk);
    peer.prompted();
    peer.tools().call("goal_wait", json!({"seconds": 3600, "reason": "Wet paint"})).unwrap();
    peer.stop("end_turn");
    until("the goal waits", || desk.json(&["goal", "show", &chat])["waiting"].is_object().then_some(()));

    assert!(peer.tools().call("goal_met", json!({"summary": ""})).unwrap_err().contains("No turn"));
}

#[test]
fn each_chat_reaches_only_its_own_goal() {
    let desk = Desk::new();
    let ((first, mut one), (second, mut two)) = (desk.in_a_round(&[]), desk.in_a_round(&[]));
    two.tools().call("goal_met", json!({"summary": "Painted."})).unwrap();
    one.stop("end_turn");
    two.stop("end_turn");
    assert_eq!([first, second].map(|chat| desk.stopped(&chat)["state"].clone()), ["blocked", "met"]);
}

#[test]
fn another_confined_chat_cannot_connect_even_with_the_command() {
    let desk = Desk::with(&format!("default_agent = 'peer'\n{}{}", peer::settings(""), script("sh ./connect")));
    let (_, peer) = desk.in_a_round(&[]);
    let command = peer.server();
    std::fs::write(desk.work.join("connect"), format!("sh -c '{}' {}", command[2], command[3])).unwrap();

    let other = desk.json_exits(3, &["goal", "start", "Connect", "--agent", "script"]);
    super::assert_says(&other["cause"], "`writable`");
}

#[test]
fn a_tasks_run_gets_only_those_that_say_how_it_ended() {
    let desk = Desk::with(&peer::settings(""));
    let (task, _) = desk.add_task("Sales", &["--folder", desk.work.to_str().unwrap()]);
    let mut run = desk.spawn(&["task", "run", &task]);
    let mut peer = Peer::new(&desk);
    assert!(peer.prompted().contains("Sum the sales."));
    let mut tools = peer.tools();
    let listed = tools.wire.ask("tools/list", json!({}));
    let names: Vec<_> = listed["result"]["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["run_failed", "nothing_to_report"]);

    tools.call("run_failed", json!({"reason": "The export is missing."})).unwrap();
    peer.stop("end_turn");
    assert!(!run.wait().success() && run.printed().contains("The export is missing."));
}

#[test]
fn a_run_in_which_it_says_and_does_nothing_has_failed() {
    let desk = Desk::with(&peer::settings(""));
    let (task, _) = desk.add_task("Sales", &["--folder", desk.work.to_str().unwrap()]);
    let mut run = desk.spawn(&["task", "run", &task]);
    let mut peer = Peer::new(&desk);
    peer.prompted();
    peer.stop("end_turn");
    assert!(!run.wait().success());
    assert_eq!(desk.json(&["task", "runs", &task])[0]["status"], "failed");
}
