//! An agent that does not start, or breaks.

use serde_json::json;

use super::{Desk, Peer, assert_says};

#[track_caller]
fn assert_did_not_start(desk: &Desk, chat: &str, cause: &str) {
    let goal = desk.stopped(chat);
    assert_eq!((&goal["blocker"]["code"], &goal["rounds"]), (&json!("queue_failed"), &json!(0)));
    assert_says(&goal["blocker"]["message"], cause);
}

#[test]
fn a_program_that_exits_at_once_is_quoted() {
    for (body, cause) in [
        ("echo Usage: agent FILE; exit 2", "exit status 2.\nUsage: agent FILE"),
        ("mkdir ~/state", "`writable`"),
        ("exec 3<&0; sleep 600 <&3 & exit 1", "exit status 1"),
        ("echo Bye >&2; exec sleep 600 >&-", "stopped answering.\nBye"),
    ] {
        let desk = Desk::with(&format!("[agents.a]\nkind = 'acp'\ncommand = {}", json!(["sh", "-c", body])));
        assert_did_not_start(&desk, &desk.start(&[]), cause);
    }
}

#[test]
fn one_that_wants_a_login_says_how_to_go_on() {
    let desk = Desk::new();
    let chat = desk.start(&[]);
    let mut peer = Peer::greeted(&desk, json!({}));
    let new = peer.wire.expect("session/new");
    peer.wire.refuse(&new, -32000, "Authentication required");
    assert_did_not_start(&desk, &chat, "Authentication required. Log in");
}

#[test]
fn another_version_of_the_protocol_is_refused() {
    let desk = Desk::new();
    let chat = desk.start(&[]);
    let mut peer = Peer::started(&desk);
    let greeting = peer.wire.expect("initialize");
    peer.wire.answer(&greeting, json!({"protocolVersion": 7}));
    assert_did_not_start(&desk, &chat, "version 7");
}

#[test]
fn a_pause_while_it_starts_costs_no_round() {
    let desk = Desk::new();
    let chat = desk.start(&[]);
    let _peer = Peer::started(&desk);
    desk.text(&["goal", "pause", &chat]);
    crate::fixture::home::until("the round is taken back", || (desk.stopped(&chat)["rounds"] == 0).then_some(()));
}

#[test]
fn an_error_or_a_death_in_a_round_cuts_the_goal_short_and_keeps_the_reply() {
    let desk = Desk::new();
    for cause in ["answered: Rate limit reached.", "ended with exit status 0."] {
        let (chat, mut peer) = desk.in_a_round(&[]);
        peer.say("Half a");
        if cause.starts_with("answered") {
            peer.fail("Rate limit reached");
        }
        drop(peer);
        assert_says(&desk.stopped(&chat)["cause"], cause);
        assert_eq!(desk.texts(&chat, "text"), ["Half a"]);
    }
}

#[test]
fn a_message_without_end_is_refused() {
    let desk = Desk::new();
    let (chat, mut peer) = desk.in_a_round(&[]);
    while peer.wire.write(&[b'{'; 1 << 16]).is_ok() {}
    assert_says(&desk.stopped(&chat)["cause"], "over 64 MiB");
}

#[cfg(target_os = "linux")]
#[test]
fn one_that_died_between_turns_is_started_again() {
    let desk = Desk::new();
    let chat = desk.start(&[]);
    let mut peer = Peer::new(&desk);
    peer.prompted();
    peer.tools().call("goal_wait", json!({"seconds": 3600, "reason": "Wet paint"})).unwrap();
    peer.stop("end_turn");
    let agent = crate::access::processes::outer_id(&desk.work, &peer.pid).unwrap();
    let keeper = std::fs::read_to_string(format!("/proc/{agent}/stat")).unwrap().split(' ').nth(3).unwrap().to_owned();
    drop(peer);
    crate::access::processes::until_ended(&[keeper]);

    let _sent = desk.send(&chat, "Is it dry?");
    assert!(Peer::new(&desk).prompted().ends_with("Is it dry?"));
}

#[test]
fn a_reply_without_end_is_refused_and_leaves_little_in_the_chat() {
    let desk = Desk::new();
    let (chat, mut peer) = desk.in_a_round(&[]);
    let piece = "x".repeat(1 << 20);
    (0..65).for_each(|_| peer.say(&piece));
    assert_says(&desk.stopped(&chat)["cause"], "over the limit of 64 MiB");
    assert!(desk.texts(&chat, "text") == [piece]);
}

#[test]
fn arguments_that_are_nested_too_deeply_leave_the_chat_readable() {
    let desk = Desk::new();
    let (chat, mut peer) = desk.in_a_round(&[]);
    let input = (0..123).fold(json!(1), |inner, _| json!({"a": inner}));
    peer.update("tool_call", json!({"toolCallId": "c", "title": "dig", "status": "completed", "rawInput": input}));
    peer.stop("end_turn");
    desk.stopped(&chat);
    assert_eq!(desk.entries(&chat)[0]["name"], "dig");
}
