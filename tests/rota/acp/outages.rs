//! Failures of the agent's provider, as the real agents report them.

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use super::{Desk, Peer, assert_says, peer};
use crate::fixture::home::until;

fn patient() -> Desk {
    Desk::with(&format!("patience = '6h'\n{}", peer::settings("")))
}

fn in_a_round(desk: &Desk) -> (String, Peer) {
    let chat = desk.start(&[]);
    let mut peer = Peer::new(desk);
    peer.prompted();
    (chat, peer)
}

/// How long the goal waits.
fn wait(desk: &Desk, chat: &str) -> TimeDelta {
    let waiting = until("the goal waits", || {
        let goal = desk.json(&["goal", "show", chat]);
        assert_eq!(goal["state"], "active", "{goal}");
        goal["waiting"]["until"].as_str().map(|time| time.parse::<DateTime<Utc>>().unwrap())
    });
    desk.text(&["goal", "pause", chat]);
    waiting - Utc::now()
}

/// As codex-acp does.
fn end_well_after_a_system_error(peer: &mut Peer, words: &str) {
    peer.update("session_info_update", json!({"_meta": {"codex": {"threadStatus": {"type": "systemError"}}}}));
    peer.say(words);
    peer.stop("end_turn");
}

fn session_failure(category: &str, title: &str) -> Value {
    let failure = json!({"category": category, "severity": "error", "title": title, "actions": ["retry"]});
    json!({"result": {"stopReason": "end_turn", "_meta": {"jetbrains": {"air": {"sessionFailure": failure}}}}})
}

#[test]
fn a_failure_that_is_only_in_meta_is_no_success() {
    let desk = patient();
    let (chat, mut peer) = in_a_round(&desk);
    peer.tools().call("goal_met", json!({"summary": "Painted."})).unwrap();
    end_well_after_a_system_error(&mut peer, "unexpected status 400 Bad Request: No such model\n\n");
    assert_says(&desk.stopped(&chat)["cause"], "reported a failure: unexpected status 400 Bad Request: No such model");

    let (chat, mut peer) = in_a_round(&desk);
    peer.end(session_failure("request", "The request was denied."));
    assert_says(&desk.stopped(&chat)["cause"], "The request was denied.");
}

#[test]
fn an_error_that_the_agent_got_over_is_no_failure() {
    let desk = Desk::new();
    let (chat, mut peer) = in_a_round(&desk);
    let error = json!({"message": "Reconnecting... 1/5", "willRetry": true});
    peer.update("session_info_update", json!({"_meta": {"codex": {"error": error}}}));
    peer.tools().call("goal_met", json!({"summary": "Painted."})).unwrap();
    peer.stop("end_turn");
    assert_eq!(desk.stopped(&chat)["state"], "met");
}

#[test]
fn a_limit_becomes_a_wait_until_the_time_that_it_names() {
    let desk = patient();
    let reset = (Utc::now() + TimeDelta::hours(5)).with_timezone(&chrono_tz::Asia::Tokyo);
    let claude =
        format!("Internal error: You've hit your 5-hour limit · resets {} (Asia/Tokyo)", reset.format("%-I:%M%P"));
    let codex =
        format!("You’ve hit your usage limit. Try again at {}.", reset.to_utc().format("%b %-dth, %Y %-I:%M %p UTC"));
    for error in [
        json!({"code": -32603, "message": claude, "data": {"errorKind": "rate_limit"}}),
        json!({"code": -32603, "message": "Internal error", "data": {"message": codex, "codexErrorInfo": "usageLimitExceeded"}}),
        json!({"code": 429, "message": "You have exhausted your capacity on this model. Your quota will reset after 4h59m58s."}),
    ] {
        let (chat, mut peer) = in_a_round(&desk);
        peer.end(json!({"error": error}));
        assert!((290..=300).contains(&wait(&desk, &chat).num_minutes()), "{error}");
    }
}

#[test]
fn an_outage_with_no_time_becomes_a_short_wait() {
    let desk = patient();
    let endings: [fn(&mut Peer); 4] = [
        |peer| peer.fail("Internal error: The usage limit has been reached"),
        |peer| peer.end(json!({"error": {"code": 503, "message": "Try later"}})),
        |peer| peer.end(session_failure("connection", "Connection to Codex was lost.")),
        |peer| end_well_after_a_system_error(peer, "unexpected status 503 Service Unavailable: Overloaded\n\n"),
    ];
    for end in endings {
        let (chat, mut peer) = in_a_round(&desk);
        end(&mut peer);
        assert!(wait(&desk, &chat) <= TimeDelta::minutes(5));
    }
}

#[test]
fn a_wrong_key_is_not_waited_out() {
    let desk = patient();
    let (chat, mut peer) = in_a_round(&desk);
    peer.fail("Internal error: Invalid API key");
    assert_eq!(desk.stopped(&chat)["state"], "cut_short");
}
