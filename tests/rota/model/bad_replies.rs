//! Replies past a limit: each is refused, and the chat stays usable.

use rota::agents::Api;
use rota::{Entry, GoalState};
use serde_json::{Value, json};

use super::{APIS, Desk, met};
use crate::fixture::model::{Model, call, raw, say};

fn nested(levels: usize) -> Value {
    (1..levels).fold(json!({}), |inner, _| json!({"a": inner}))
}

#[tokio::test]
async fn a_reply_or_an_error_without_end_is_refused_once_and_leaves_little_in_the_chat() {
    let filler = "x".repeat(1 << 16);
    let frame = format!("data: {}\n\n", json!({"choices": [{"delta": {"content": filler}}]}));
    for (api, step) in [
        (Api::OpenAi, raw(200, "").then_for_ever(frame)),
        (Api::Anthropic, raw(200, "data: {\"type\": \"").then_for_ever(&filler)),
        (Api::Gemini, raw(200, "").then_for_ever(format!(": {filler}\n"))),
        (Api::OpenAiResponses, raw(500, "").then_for_ever(&filler)),
    ] {
        let model = Model::start([step, say("Fine.")]);
        let desk = Desk::new(model.agent(api)).await;

        let goal = desk.work(5).await;

        assert!(goal.status().contains("over the limit of 64 MiB"), "{api}: {}", goal.status());
        assert!(desk.rota.turns(&goal.chat).await.unwrap()[0].reply().unwrap_or_default().len() <= 1 << 20);
        assert_eq!(desk.ask(&goal.chat, "And now?").await.reply(), Some("Fine."));
    }
}

#[tokio::test]
async fn a_long_reply_in_few_frames_arrives_whole() {
    let text = "é.".repeat(1 << 20);
    let model = Model::start([say(&text)]);
    let desk = Desk::new(model.agent(Api::OpenAi)).await;

    assert!(desk.ask(&desk.chat().await, "Write").await.reply() == Some(&text));
}

#[tokio::test]
async fn arguments_deeper_than_64_levels_are_not_run_and_the_chat_reads_back() {
    for api in APIS {
        // Gemini and Ollama put the arguments in the frame itself, which then cannot be parsed either.
        let depths: &[_] = if matches!(api, Api::Gemini | Api::Ollama) { &[64, 65, 100] } else { &[64, 65, 125, 200] };
        let calls: Vec<_> = depths.iter().map(|&levels| call("fill", nested(levels))).collect();
        let model = Model::start(calls.into_iter().chain([met()]));
        let desk = Desk::new(model.agent(api)).await;

        let goal = desk.work(1).await;

        assert_eq!(goal.state, GoalState::Met, "{api}: {}", goal.status());
        let results = model.last().results();
        assert_eq!((results[0].as_str(), results.len()), ("#0", depths.len()));
        assert!(results[1..].iter().all(|result| result.contains("64 levels")), "{api}: {results:?}");
        let entries = desk.entries(&goal.chat).await;
        assert_eq!(entries.iter().filter(|entry| matches!(entry, Entry::ToolCall(_))).count(), depths.len() + 1);
    }
}

#[tokio::test]
async fn a_frame_too_deep_to_read_ends_the_turn_and_names_the_limit() {
    for api in [Api::Gemini, Api::Ollama] {
        let model = Model::start([call("fill", nested(126))]);
        let goal = Desk::new(model.agent(api)).await.work(5).await;

        assert!(goal.status().contains("64 levels") && model.requests().len() == 1, "{}", goal.status());
    }
}
