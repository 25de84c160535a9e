//! What particular providers insist on. The scripted server refuses as they do.

use rota::agents::{Api, ModelAgent};
use rota::{GoalDraft, GoalState};
use serde_json::{Value, json};

use super::{Desk, fill, met};
use crate::fixture::model::{Model, Step, events, fail, say};

fn named(name: &str, model: &Model) -> ModelAgent {
    ModelAgent::new(Api::OpenAi, name).base_url(model.url())
}

#[tokio::test]
async fn a_model_that_refuses_chat_completions_is_asked_through_responses_from_then_on() {
    for name in ["gpt-6-sol", "gpt-5-codex"] {
        let model = Model::start([fill(0), met(), met()]);
        let desk = Desk::new(named(name, &model)).await;

        let first = desk.work(1).await;
        let second = desk.work(1).await;

        assert_eq!([first.state, second.state], [GoalState::Met; 2], "{}", first.status());
        assert!(desk.notes(&first.chat).await[0].ends_with("Trying again through the Responses API."));
        assert_eq!(model.requests().iter().filter(|request| request.path.ends_with("/completions")).count(), 1);
    }
}

#[tokio::test]
async fn reasoning_items_go_back_with_what_followed_them_and_nothing_is_stored_at_the_provider() {
    let steps = [say("First.").and_call("fill", json!({})).and_call("fill", json!({})), say("Later."), met()];
    let model = Model::start(steps.map(|step| step.thinking("c2lnbmVk")));
    let desk = Desk::new(model.agent(Api::OpenAiResponses)).await;

    let goal = desk.work(2).await;

    let request = model.last();
    let ids: Vec<_> = request.messages().iter().filter_map(|item| item["id"].as_str()).collect();
    assert_eq!(ids, ["rs_1", "msg_1", "fc_1_0", "fc_1_1", "rs_2", "msg_2"]);
    assert_eq!((&request.body["store"], &request.body["tools"][0]["strict"]), (&json!(false), &json!(false)));
    assert_eq!(desk.notes(&goal.chat).await, [""; 0]);
}

#[tokio::test]
async fn deepseek_gets_reasoning_with_each_reply_also_where_it_gave_none_or_it_is_lost() {
    let model = Model::start([fill(0).thinking("Plan A."), fill(0), say("Later."), say("Again."), met()]);
    let desk = Desk::new(named("deepseek-flash", &model)).await;
    let chat = desk.chat().await;

    desk.ask(&chat, "Paint").await;
    assert_eq!(model.last().messages()[2]["reasoning_content"], "Plan A.");

    desk.rota.shutdown().await.unwrap();
    let desk = Desk::open(desk.root, named("deepseek-flash", &model)).await;
    assert_eq!(desk.ask(&chat, "Go on").await.reply(), Some("Again."));
    desk.rota.set_goal(&chat, GoalDraft::new("Paint")).await.unwrap();
    assert_eq!(desk.rota.goal_stopped(&chat).await.unwrap().state, GoalState::Met);
    assert_eq!(desk.notes(&chat).await.len(), 2, "each start learns it from one refusal");
}

fn part(text: &str, finish: &str, token: Option<&str>) -> Step {
    let candidate = json!({"content": {"parts": [{"text": text}]}, "finishReason": finish, "continuationToken": token});
    events([json!({"candidates": [candidate], "usageMetadata": {"promptTokenCount": 90, "totalTokenCount": 100}})])
}

#[tokio::test]
async fn a_reply_that_gemini_continues_is_asked_for_with_its_token_and_joins_up() {
    let parts = [
        part("One, ", "CONTINUATION", Some("YQ==")),
        part("two, ", "CONTINUATION", Some("Yg==")),
        part("three.", "STOP", None),
    ];
    let model = Model::start(parts);
    let desk = Desk::new(model.agent(Api::Gemini)).await;

    let turn = desk.ask(&desk.chat().await, "Count").await;

    assert_eq!((turn.reply(), turn.usage), (Some("One, two, three."), rota::Usage::new(270, 30)));
    let requests = model.requests();
    let tokens: Vec<_> = requests.iter().map(|request| request.body["continuationToken"].clone()).collect();
    assert_eq!(tokens, [Value::Null, json!("YQ=="), json!("Yg==")]);
    assert_eq!(requests[0].messages(), requests[2].messages());
}

#[tokio::test]
async fn a_continuation_without_a_token_or_without_an_end_is_out_of_room() {
    for token in [None, Some("YQ==")] {
        let model = Model::with(move |_| part("On ", "CONTINUATION", token));
        let goal = Desk::new(model.agent(Api::Gemini)).await.work(5).await;
        assert!(goal.cause.unwrap().contains("out of room"));
    }
}

#[tokio::test]
async fn geminis_signature_goes_back_through_its_openai_route_too() {
    let signature = json!({"google": {"thought_signature": "c2lnbmVk"}});
    let call = json!({"id": "a", "function": {"name": "fill", "arguments": "{}"}, "extra_content": signature});
    let frame = json!({"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "stop"}]});
    let model = Model::start([events([frame]), met()]);

    Desk::new(model.agent(Api::OpenAi)).await.work(1).await;

    assert_eq!(model.last().messages()[2]["tool_calls"][0]["extra_content"], signature);
}

#[tokio::test]
async fn a_server_that_complains_whatever_is_changed_ends_the_turn() {
    let model = Model::with(|_| fail(400, "The `reasoning_content` must be passed back. Or use /v1/responses."));
    let goal = Desk::new(model.agent(Api::OpenAi)).await.work(5).await;
    assert_eq!((goal.state, model.requests().len()), (GoalState::CutShort, 3));
}
