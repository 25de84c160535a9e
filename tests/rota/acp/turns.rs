//! What the agent reports, and how a turn ends.

use serde_json::{Value, json};

use super::{Desk, Peer, assert_says, peer};
use crate::fixture::home::until;

fn content(text: &str) -> Value {
    json!([{"type": "content", "content": {"type": "text", "text": text}}])
}

#[test]
fn replies_and_tool_calls_reach_the_chat_as_they_happen() {
    let desk = Desk::new();
    let (chat, mut peer) = desk.in_a_round(&[]);
    assert_eq!(peer.opened["cwd"], json!(desk.work));

    peer.update("agent_thought_chunk", json!({"content": {"type": "text", "text": "Hmm."}}));
    peer.say("Let me ");
    peer.say("look.");
    peer.update("tool_call", json!({"toolCallId": "1", "title": "bash", "kind": "execute", "rawInput": {}}));
    let running =
        json!({"toolCallId": "1", "title": "ls -l", "status": "in_progress", "rawInput": {"command": "ls -l"}});
    peer.update("tool_call_update", running);
    until("the call shows", || (desk.entries(&chat).len() == 2).then_some(()));
    for _ in 0..2 {
        peer.update("tool_call_update", json!({"toolCallId": "1", "status": "completed", "content": content("fence")}));
    }
    peer.update("tool_call", json!({"toolCallId": "2", "title": "Read the plan", "kind": "read"}));
    peer.stop("end_turn");

    assert_eq!(desk.stopped(&chat)["blocker"]["code"], "round_limit");
    let unfinished = json!({"text": "The turn ended before this call did.", "failed": true});
    let expected = [
        json!({"type": "text", "text": "Let me look."}),
        json!({"type": "tool_call", "id": "1", "name": "bash", "arguments": {"command": "ls -l"}}),
        json!({"type": "tool_result", "id": "1", "output": {"text": "fence", "failed": false}}),
        json!({"type": "tool_call", "id": "2", "name": "read", "arguments": {"title": "Read the plan"}}),
        json!({"type": "tool_result", "id": "2", "output": unfinished}),
    ];
    assert_eq!(desk.entries(&chat), expected);
}

#[test]
fn messages_stay_apart_and_what_is_not_understood_is_passed_over() {
    let desk = Desk::with(&peer::settings("echo Welcome"));
    let (chat, mut peer) = desk.in_a_round(&[]);
    for (id, text) in [("a", "One"), ("a", "."), ("b", "Two.")] {
        peer.update("agent_message_chunk", json!({"messageId": id, "content": {"type": "text", "text": text}}));
        peer.update("from_a_later_version", json!({}));
        peer.wire.send(json!({"method": "_vendor/event", "params": {"sessionId": "s1"}}));
        peer.wire.write(b"\r\nlog \xff\n").unwrap();
    }
    peer.stop("end_turn");
    assert_eq!(desk.stopped(&chat)["blocker"]["code"], "round_limit");
    assert_eq!(desk.texts(&chat, "text"), ["One.\n\nTwo."]);
}

#[test]
fn names_and_results_are_found_where_the_common_agents_put_them() {
    let desk = Desk::new();
    let (chat, mut peer) = desk.in_a_round(&[]);
    let stream = |text| json!({"terminal_output_delta": {"data": text}});
    peer.update("tool_call", json!({"toolCallId": "1", "title": "rota: goal_status", "_meta": stream("a")}));
    peer.update("tool_call_update", json!({"toolCallId": "1", "status": "completed", "_meta": stream("b")}));
    for (id, mut call) in [
        json!({"name": "Bash", "title": "ls", "rawOutput": "ab", "content": content("```\nab\n```")}),
        json!({"title": "goal_wait(seconds: 5)", "rawOutput": {"output": "ab"}, "content": content("ab")}),
    ]
    .into_iter()
    .enumerate()
    {
        (call["toolCallId"], call["status"]) = (format!("other-{id}").into(), "completed".into());
        peer.update("tool_call", call);
    }
    peer.stop("end_turn");
    desk.stopped(&chat);

    let entries = desk.entries(&chat);
    let shown: Vec<_> = entries.iter().map(|entry| entry.get("name").unwrap_or(&entry["output"]["text"])).collect();
    assert_eq!(shown, ["rota_goal_status", "ab", "Bash", "ab", "goal_wait", "ab"]);
}

#[test]
fn rotas_copy_of_a_large_result_is_stored() {
    let desk = Desk::with(&format!("[spill]\nlimit = 1000\n{}", peer::settings("")));
    let (chat, mut peer) = desk.in_a_round(&[]);
    let large = "line\n".repeat(100_000);
    peer.update(
        "tool_call",
        json!({"toolCallId": "1", "title": "cat", "status": "completed", "content": content(&large)}),
    );
    peer.stop("end_turn");
    desk.stopped(&chat);

    let preview = desk.entries(&chat)[1]["output"]["text"].as_str().unwrap().to_owned();
    assert!(preview.len() <= 1000 && std::fs::read_to_string(rota::locator_in(&preview).unwrap()).unwrap() == large);
}

#[test]
fn any_stop_reason_but_the_end_of_the_turn_cuts_the_goal_short() {
    let desk = Desk::new();
    for (reason, cause) in [
        ("max_tokens", "ran out of room"),
        ("max_turn_requests", "its own limit"),
        ("refusal", "refused"),
        ("cancelled", "broke off"),
    ] {
        let (chat, mut peer) = desk.in_a_round(&[]);
        peer.stop(reason);
        let goal = desk.stopped(&chat);
        assert_eq!(goal["state"], "cut_short");
        assert_says(&goal["cause"], cause);
    }
}

#[test]
fn a_pause_cancels_the_turn_whatever_the_agent_then_answers() {
    let desk = Desk::new();
    let chat = desk.start(&[]);
    let mut peer = Peer::new(&desk);
    peer.prompted();
    peer.tools().call("goal_met", json!({"summary": "Painted."})).unwrap();

    let mut pause = desk.spawn(&["goal", "pause", &chat]);
    assert_eq!(peer.wire.expect("session/cancel")["params"]["sessionId"], "s1");
    peer.stop("end_turn");

    assert!(pause.wait().success());
    assert_eq!(desk.stopped(&chat)["state"], "paused");
}

#[cfg(target_os = "linux")]
#[test]
fn all_its_processes_end_with_a_pause_that_it_ignores_the_goals_end_or_a_crash() {
    use crate::access::processes::{LEAVE, left, outer_id, until_ended};
    for end in ["pause", "limit", "crash"] {
        let mut desk = Desk::with(&peer::settings(LEAVE));
        let (chat, mut peer) = desk.in_a_round(&[]);
        let processes = [left(&desk), vec![outer_id(&desk.work, &peer.pid).unwrap()]].concat();
        match end {
            "pause" => drop(desk.text(&["goal", "pause", &chat])),
            "limit" => peer.stop("end_turn"),
            _ => desk.crash(),
        }
        until_ended(&processes);
    }
}
