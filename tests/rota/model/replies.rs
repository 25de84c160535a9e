//! Replies as real servers send them.

use rota::GoalState;
use rota::agents::Api;
use serde_json::{Value, json};

use super::{APIS, Desk, fill, met};
use crate::fixture::model::{Model, Step, events, raw, say};

fn choice(delta: Value, finish: Option<&str>) -> Value {
    json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})
}

fn candidate(finish: &str) -> Step {
    events([json!({"candidates": [{"finishReason": finish}]})])
}

#[tokio::test]
async fn an_empty_reply_ends_the_turn_and_is_not_sent_back() {
    for api in APIS {
        let model = Model::start([say(""), say(" \n"), met()]);
        let desk = Desk::new(model.agent(api)).await;

        let goal = desk.work(3).await;

        assert_eq!((goal.state, goal.rounds), (GoalState::Met, 3), "{api}");
        assert_eq!(desk.notes(&goal.chat).await, ["The model's reply was empty."; 2]);
        let request = model.last();
        let blank = |message: &&Value| message["content"].as_str().is_some_and(|text| text.trim().is_empty());
        assert_eq!(request.messages().iter().find(blank), None);
        assert!(request.messages().windows(2).all(|pair| pair[0]["role"] != pair[1]["role"]), "{api}");
    }
}

#[tokio::test]
async fn a_refusal_cuts_the_goal_short_with_its_reason() {
    let message = json!({"type": "message", "content": [{"type": "refusal", "refusal": "Not that fence."}]});
    let declined = json!({"type": "response.completed", "response": {"output": [message]}});
    let stop = json!({"type": "message_delta", "delta": {"stop_reason": "refusal"}});
    for (api, step, reason) in [
        (Api::OpenAi, events([choice(json!({"refusal": "Not that fence."}), Some("stop"))]), "Not that fence."),
        (Api::OpenAi, events([choice(json!({}), Some("content_filter"))]), "content_filter"),
        (Api::OpenAiResponses, events([declined]), "Not that fence."),
        (Api::Anthropic, events([stop, json!({"type": "message_stop"})]), "refusal"),
        (Api::Gemini, candidate("SAFETY"), "SAFETY"),
        (Api::Gemini, candidate("OTHER"), "OTHER"),
        (Api::Gemini, events([json!({"promptFeedback": {"blockReason": "BLOCKLIST"}})]), "BLOCKLIST"),
    ] {
        let model = Model::start([step]);
        let goal = Desk::new(model.agent(api)).await.work(5).await;

        assert_eq!((goal.state, model.requests().len()), (GoalState::CutShort, 1), "{reason}");
        assert!(goal.status().contains(reason), "{}", goal.status());
    }
}

#[tokio::test]
async fn a_call_that_gemini_could_not_form_is_asked_for_again() {
    let model = Model::start([candidate("MALFORMED_FUNCTION_CALL"), met()]);
    assert_eq!(Desk::new(model.agent(Api::Gemini)).await.work(1).await.state, GoalState::Met);
}

#[tokio::test]
async fn each_call_runs_once_however_the_server_numbers_it() {
    let call = |index: Option<u32>, id: Option<&str>| {
        let piece = json!({"index": index, "id": id, "function": {"name": "fill", "arguments": "{}"}});
        choice(json!({"tool_calls": [piece]}), None)
    };
    for calls in [
        [call(None, Some("a")), call(None, Some("b"))],
        [call(Some(1), Some("a")), call(Some(2), Some("b"))],
        [call(Some(0), Some("a")), call(Some(0), Some("b"))],
        [call(Some(0), Some("a")), call(Some(1), Some("a"))],
        [call(Some(0), None), call(Some(1), None)],
    ] {
        let model = Model::start([events(calls.into_iter().chain([choice(json!({}), Some("stop"))])), met()]);
        Desk::new(model.agent(Api::OpenAi)).await.work(1).await;

        let request = model.last();
        assert_eq!(request.results(), ["#0", "#1"]);
        assert_ne!(request.messages()[3]["tool_call_id"], request.messages()[4]["tool_call_id"]);
    }
}

#[tokio::test]
async fn gemini_is_sent_no_call_id_that_it_did_not_give() {
    let model = Model::start([fill(0), fill(0), met()]);
    Desk::new(model.agent(Api::Gemini)).await.work(1).await;

    assert_eq!(model.last().results(), ["#0", "#1"]);
    assert!(!model.last().body["contents"].to_string().contains("\"id\""));
}

#[tokio::test]
async fn a_gateways_reply_counts_with_a_null_error_late_usage_and_no_done() {
    let mut frames = [choice(json!({"content": "Hello."}), Some("stop")), choice(json!({"content": ""}), None)];
    frames[1]["error"] = Value::Null;
    frames[1]["usage"] = json!({"prompt_tokens": 70, "completion_tokens": 2, "total_tokens": 77});
    let model = Model::start([events(frames)]);
    let desk = Desk::new(model.agent(Api::OpenAi)).await;

    let turn = desk.ask(&desk.chat().await, "Hi").await;

    assert_eq!((turn.reply(), turn.usage), (Some("Hello."), rota::Usage::new(70, 7)));
    assert_eq!(model.requests().len(), 1);
}

#[tokio::test]
async fn events_are_read_however_their_lines_are_laid_out() {
    let split = [r#"data:{"choices": [{"delta":"#, r#"data: {"content": "Hello."}}]}"#].join("\r\n");
    let model = Model::start([raw(200, format!("\u{feff}: ping\r\n\r\nid: 1\r\n{split}\r\n\r\ndata: [DONE]"))]);
    let desk = Desk::new(model.agent(Api::OpenAi)).await;

    assert_eq!(desk.ask(&desk.chat().await, "Hi").await.reply(), Some("Hello."));
}
