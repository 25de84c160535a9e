//! The tokens and the cost that an agent reports.

use serde_json::{Value, json};

use super::{Desk, Peer};

fn end_with(peer: &mut Peer, mut answer: Value) {
    answer["stopReason"] = "end_turn".into();
    peer.end(json!({"result": answer}));
}

#[test]
fn tokens_are_counted_however_an_agent_splits_them_and_a_cap_holds() {
    let desk = Desk::new();
    let chat = desk.start(&["--max-tokens", "3500"]);
    let mut peer = Peer::new(&desk);
    for answer in [
        json!({"usage": {"inputTokens": 100, "cachedReadTokens": 800, "outputTokens": 100, "totalTokens": 1000}}),
        json!({"usage": {"inputTokens": 900, "cachedReadTokens": 800, "outputTokens": 100, "totalTokens": 1000}}),
        json!({"usage": {"inputTokens": 900, "outputTokens": 60, "thoughtTokens": 40}}),
        json!({"usage": null, "_meta": {"quota": {"token_count": {"input_tokens": 900, "output_tokens": 100}}}}),
    ] {
        peer.prompted();
        end_with(&mut peer, answer);
    }

    let goal = desk.stopped(&chat);
    assert_eq!(
        (&goal["blocker"]["code"], &goal["tokens"], &goal["rounds"]),
        (&json!("token_limit"), &json!(4000), &json!(4))
    );
}

#[test]
fn a_running_cost_is_counted_once_whether_or_not_it_outlasts_the_process() {
    let desk = Desk::new();
    let chat = desk.new_chat();
    for (method, totals) in
        [("session/new", [0.25, 1.0]), ("session/load", [1.0, 1.5]), ("session/load", [0.125, 0.25])]
    {
        let mut sent = desk.send(&chat, "Paint");
        let mut peer = Peer::greeted(&desk, json!({"loadSession": true})).open(method);
        assert!(method == "session/new" || peer.opened["sessionId"] == "s1");
        peer.prompted();
        for amount in totals {
            peer.update("usage_update", json!({"used": 1, "size": 9, "cost": {"amount": amount, "currency": "USD"}}));
        }
        peer.stop("end_turn");
        sent.wait();
    }

    let chat = desk.json(&["chat", "show", &chat]);
    let costs: Vec<_> = chat["turns"].as_array().unwrap().iter().map(|turn| turn["usage"]["cost"].as_f64()).collect();
    assert_eq!(costs, [Some(1.0), Some(0.5), Some(0.25)]);
}
