//! The loop, in each API's own words.

use rota::agents::{Api, ModelAgent};
use rota::{BlockerCode, GoalDraft, GoalState, NewChat};
use serde_json::{Value, json};

use super::{APIS, Desk, fill, met};
use crate::fixture::model::{Model, call, say};

#[tokio::test]
async fn a_goal_is_met_with_tools_and_no_request_follows_the_verdict() {
    for api in APIS {
        let write = say("Writing.").and_call("write", json!({"path": "fence", "content": "white"}));
        let model = Model::start([write.and_call("read", json!({"path": "fence"})), say("It is dry."), met()]);
        let desk = Desk::new(model.agent(api)).await;

        let goal = desk.work(5).await;

        assert_eq!((goal.state, goal.rounds, goal.tokens), (GoalState::Met, 2, 3000), "{api}: {}", goal.status());
        assert_eq!(std::fs::read_to_string(desk.folder.join("fence")).unwrap(), "white");
        assert_eq!(model.requests().len(), 3);
        assert!(model.last().results()[1].contains("white"), "{api}");
        assert!(model.last().text.contains("It is dry."), "{api}");
        assert_eq!(desk.rota.turns(&goal.chat).await.unwrap()[0].reply(), Some("It is dry."));
    }
}

#[tokio::test]
async fn each_api_is_asked_at_its_route_with_or_without_the_last_slash() {
    let routes = [
        "/v1/chat/completions",
        "/v1/messages",
        "/v1/models/scripted:streamGenerateContent?alt=sse",
        "/api/chat",
        "/v1/responses",
    ];
    for ((api, route), slash) in APIS.into_iter().zip(routes).flat_map(|pair| [(pair, ""), (pair, "/")]) {
        let model = Model::start([met()]);
        Desk::new(model.agent(api).base_url(model.url() + slash)).await.work(1).await;
        assert_eq!(model.last().path, route);
        for tool in ["shell", "read", "grep", "glob", "write", "edit", "goal_met", "fill"] {
            assert!(model.last().tools().contains(&tool), "{api} lacks {tool}");
        }
    }
}

#[tokio::test]
async fn the_chats_model_is_asked_for_by_its_whole_name() {
    for api in APIS {
        let model = Model::start([met()]);
        let desk = Desk::new(model.agent(api)).await;
        let chat = NewChat::new(&desk.folder).model("mistral-medium");
        let goal = desk.rota.start_goal(chat, GoalDraft::new("Paint")).await.unwrap();
        desk.rota.goal_stopped(&goal.chat).await.unwrap();

        let request = model.last();
        assert!(request.body["model"] == "mistral-medium" || request.path.contains("/mistral-medium:"), "{api}");
        assert!(!request.text.contains("reasoning_effort") && !request.text.contains("thinking"), "{api}");
    }
}

#[tokio::test]
async fn a_reply_out_of_room_cuts_the_goal_short_and_its_call_is_not_run() {
    for api in APIS {
        let model = Model::start([say("Half").and_call("write", json!({"path": "fence", "content": "wh"})).cut_off()]);
        let desk = Desk::new(model.agent(api)).await;

        let goal = desk.work(5).await;

        assert_eq!((goal.state, goal.tokens), (GoalState::CutShort, 1000), "{api}");
        assert!(goal.cause.unwrap().contains("out of room"));
        assert!(!desk.folder.join("fence").exists());
        assert_eq!(model.requests().len(), 1);
    }
}

#[tokio::test]
async fn broken_arguments_go_back_as_a_failure_and_are_not_echoed() {
    for api in [Api::OpenAi, Api::Anthropic, Api::OpenAiResponses] {
        let model = Model::start([call("write", json!("{\"path\": \"fen")), call("fill", json!("")), met()]);
        assert_eq!(Desk::new(model.agent(api)).await.work(1).await.state, GoalState::Met);

        assert!(model.last().results()[0].contains("not a valid JSON object"));
        assert_eq!(model.last().results()[1], "#0");
        assert!(!model.last().text.contains("fen\""));
    }
}

#[tokio::test]
async fn a_token_cap_holds_even_when_the_server_gives_no_usage() {
    for api in APIS {
        let model = Model::with(|_| fill(10).without_usage());
        let desk = Desk::new(model.agent(api)).await;

        let chat = desk.start(GoalDraft::new("Paint").max_tokens(10_000)).await;
        let goal = desk.rota.goal_stopped(&chat).await.unwrap();

        assert_eq!(goal.blocker.unwrap().code, BlockerCode::TokenLimit, "{api}");
        let sent: usize = model.requests().iter().map(|request| request.text.len()).sum();
        assert!((sent / 6..sent / 2).contains(&(goal.tokens as usize)), "{} tokens for {sent} bytes", goal.tokens);
    }
}

#[tokio::test]
async fn a_goal_whose_every_call_fails_alike_stops_without_the_models_help() {
    let model = Model::with(|_| call("goal_blocked", json!({"why": 7})));
    let goal = Desk::new(model.agent(Api::OpenAi)).await.work(256).await;

    assert_eq!((goal.state, goal.rounds), (GoalState::CutShort, 1));
    assert_eq!(model.requests().len(), 11);
}

#[tokio::test]
async fn reasoning_goes_back_to_the_provider_in_later_requests_and_rounds() {
    let places = [
        "/messages/2/reasoning_content",
        "/messages/1/content/0/signature",
        "/contents/1/parts/0/thoughtSignature",
        "/messages/2/thinking",
        "/input/1/encrypted_content",
    ];
    for (api, place) in APIS.into_iter().zip(places) {
        let model = Model::start([fill(0).thinking("c2lnbmVk"), say("Later."), met()]);
        Desk::new(model.agent(api)).await.work(2).await;
        for request in &model.requests()[1..] {
            assert_eq!(request.body.pointer(place), Some(&json!("c2lnbmVk")), "{api}");
        }
    }
}

#[tokio::test]
async fn an_image_in_a_result_reaches_the_model() {
    let places = [
        "/messages/4/content/1/image_url/url",
        "/messages/2/content/0/content/1/source/data",
        "/contents/3/parts/1/inline_data/data",
        "/messages/4/images/0",
        "/input/3/content/1/image_url",
    ];
    for (api, place) in APIS.into_iter().zip(places) {
        let images = ["image/png", "image/svg+xml"].map(|kind| call("fill", json!({"image": kind})));
        let model = Model::start(images.into_iter().chain([met()]));
        Desk::new(model.agent(api)).await.work(1).await;

        let request = model.last();
        assert!(request.body.pointer(place).and_then(Value::as_str).unwrap().ends_with("UElYRUxT"), "{api}");
        assert!(request.text.matches("UElYRUxT").count() == 1 && request.results()[1].contains("left out"));
    }
}

#[tokio::test]
async fn each_request_begins_with_the_one_before_and_comes_on_its_connection() {
    for api in APIS {
        let model = Model::start((0..4).flat_map(|_| [fill(10), say("More to do.")]));
        Desk::new(model.agent(api)).await.work(4).await;

        for pair in model.requests().windows(2) {
            // Anthropic's mark moves to the latest message.
            let earlier = &pair[0].messages()[..pair[0].messages().len() - usize::from(api == Api::Anthropic)];
            assert!(pair[1].messages().starts_with(earlier), "{api}");
            for front in ["tools", "system", "systemInstruction", "instructions"] {
                assert_eq!(pair[0].body[front], pair[1].body[front]);
            }
        }
        assert!(model.last().connection < 4, "{api} does not reuse its connections");
    }
}

#[tokio::test]
async fn anthropic_is_told_what_to_cache_and_which_call_failed() {
    let model = Model::start([call("read", json!({"path": "missing"})), met()]);
    Desk::new(model.agent(Api::Anthropic)).await.work(1).await;

    let body = &model.last().body;
    assert_eq!(body["system"][0]["cache_control"]["type"], "ephemeral");
    assert_eq!(body["messages"][2]["content"][0]["cache_control"]["type"], "ephemeral");
    assert_eq!(body["messages"][2]["content"][0]["is_error"], true);
}

#[tokio::test]
async fn the_limits_in_the_settings_reach_each_api() {
    let places = [
        "/max_tokens",
        "/max_tokens",
        "/generationConfig/maxOutputTokens",
        "/options/num_predict",
        "/max_output_tokens",
    ];
    for (api, place) in APIS.into_iter().zip(places) {
        let model = Model::start([met()]);
        Desk::new(model.agent(api).context_tokens(20_000).max_output_tokens(700)).await.work(1).await;
        assert_eq!(model.last().body.pointer(place), Some(&json!(700)), "{api}");
        assert!(api != Api::Ollama || model.last().body["options"]["num_ctx"] == 20_000);
    }
    let model = Model::start([met()]);
    Desk::new(ModelAgent::new(Api::OpenAi, "gpt-5").base_url(model.url()).max_output_tokens(700)).await.work(1).await;
    assert_eq!(model.last().body["max_completion_tokens"], 700);
}
