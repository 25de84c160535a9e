//! Requests that fail: which are tried again, and what the owner is told.

use std::time::Duration;

use rota::agents::{Api, ModelAgent};
use rota::{Event, GoalDraft, GoalState, RunStatus, Schedule, TaskDraft};
use serde_json::json;

use super::{APIS, Desk, fill, met, next_note};
use crate::fixture::model::{Model, Step, call, events, fail, hang, raw, say};

fn busy(status: u16) -> Step {
    fail(status, "Try later").header("Retry-After", "0")
}

#[tokio::test]
async fn a_busy_server_is_asked_again_no_sooner_than_the_backoff_and_no_tool_runs_twice() {
    for api in APIS {
        let model = Model::start([fill(0), busy(429), busy(529), met()]);
        let desk = Desk::new(model.agent(api)).await;

        let goal = desk.work(1).await;

        assert_eq!((goal.state, goal.tokens), (GoalState::Met, 2000), "{api}");
        assert_eq!(model.last().results(), ["#0"]);
        let notes = desk.notes(&goal.chat).await;
        assert_eq!(notes.len(), 2);
        assert!(notes[1].ends_with("answered 529: Try later. Trying again in 1s (2 of 6)."), "{}", notes[1]);
    }
}

#[tokio::test]
async fn a_run_whose_every_request_fails_is_failed_with_the_cause_and_announced_once() {
    let model = Model::with(|_| busy(503));
    let desk = Desk::new(model.agent(Api::OpenAi).retries(1)).await;
    let schedule = Schedule::every(Duration::from_secs(86_400));
    let task = desk.rota.add_task(TaskDraft::new("Report", "Sum the sales.", schedule)).await.unwrap();
    let mut events = desk.rota.events();

    desk.rota.run_task(&task.id).await.unwrap();

    let mut runs = Vec::new();
    while let Some(event) = events.next().await {
        if let Event::RunEnded { run, .. } = event {
            runs.push(run);
            desk.rota.shutdown().await.unwrap();
        }
    }
    assert_eq!(runs.iter().map(|run| run.status).collect::<Vec<_>>(), [RunStatus::Failed]);
    assert!(runs[0].cause.as_ref().unwrap().contains("answered 503: Try later. Gave up after 2 tries."));
    assert_eq!(model.requests().len(), 2);
}

#[tokio::test]
async fn the_wait_that_a_server_asks_for_is_kept_until_the_turn_is_stopped() {
    let limited = || fail(429, "Slow down");
    let info = json!({"error": {"message": "Quota", "details": [{"@type": "RetryInfo", "retryDelay": "300s"}]}});
    for (api, step) in [
        (Api::Anthropic, limited().header("Retry-After", "300")),
        (Api::OpenAi, limited().header("Retry-After", "1").header("retry-after-ms", "300000")),
        (Api::Gemini, raw(429, info.to_string())),
        (
            Api::Ollama,
            limited()
                .header("Date", "Sat, 05 Jan 2030 09:00:00 GMT")
                .header("Retry-After", "Sat, 05 Jan 2030 09:05:00 GMT"),
        ),
    ] {
        let model = Model::start([step]);
        let desk = Desk::new(model.agent(api)).await;
        let mut events = desk.rota.events();
        let chat = desk.start(GoalDraft::new("Paint")).await;

        assert!(next_note(&mut events).await.contains("Trying again in 5m"), "{api}");

        assert_eq!(desk.rota.pause_goal(&chat).await.unwrap().state, GoalState::Paused);
        desk.rota.shutdown().await.unwrap();
        assert_eq!(model.requests().len(), 1);
    }
}

#[tokio::test]
async fn what_no_wait_can_mend_ends_the_round_at_once_with_the_way_out() {
    let broke = json!({"error": {"message": "You exceeded your quota", "type": "insufficient_quota"}});
    for (step, told) in [
        (fail(400, "Unknown\nfield \u{1b}x"), "answered 400: Unknown field x."),
        (fail(401, "Who are you?"), "No key was sent"),
        (raw(404, r#"{"error": "model not found"}"#), "model not found. Check the model's name (scripted)"),
        (raw(429, broke.to_string()), "Add credit"),
        (fail(402, "Payment required"), "Add credit"),
        (fail(429, "Daily limit").header("Retry-After", "7200"), "a wait of 2h"),
        (events([json!({"error": {"message": "Bad schema", "code": 400}})]), "Bad schema"),
    ] {
        let model = Model::start([step]);
        let goal = Desk::new(model.agent(Api::OpenAi)).await.work(5).await;

        assert_eq!((goal.state, model.requests().len()), (GoalState::CutShort, 1), "{told}");
        assert!(goal.status().contains(told), "{}", goal.status());
    }
}

#[tokio::test]
async fn a_dropped_stream_is_counted_and_asked_for_again_and_its_call_is_not_run() {
    for api in APIS {
        let model =
            Model::start([say("Half a").and_call("write", json!({"path": "a", "content": ""})).dropped(), met()]);
        let desk = Desk::new(model.agent(api)).await;

        let goal = desk.work(1).await;

        assert_eq!(goal.state, GoalState::Met, "{api}");
        assert!(goal.tokens > 1000 && !desk.folder.join("a").exists());
        assert_eq!(model.requests()[0].text, model.last().text);
        assert!(desk.notes(&goal.chat).await[0].contains("broke off"), "{api}");
    }
}

#[tokio::test]
async fn an_error_inside_a_stream_is_retried_in_the_servers_words() {
    let steps = [
        events([json!({"error": {"message": "Overloaded", "type": "server_error"}})]),
        events([json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})]),
        events([json!({"error": {"code": 503, "message": "Overloaded", "status": "UNAVAILABLE"}})]),
        raw(200, "{\"error\": \"Overloaded\"}\n"),
        events([json!({"type": "error", "code": "server_error", "message": "Overloaded"})]),
    ];
    for (api, step) in APIS.into_iter().zip(steps) {
        let model = Model::start([step, met()]);
        let desk = Desk::new(model.agent(api)).await;

        let goal = desk.work(1).await;

        assert_eq!(goal.state, GoalState::Met, "{api}");
        assert!(desk.notes(&goal.chat).await[0].contains("in its reply: Overloaded."), "{api}");
    }
}

#[tokio::test]
async fn a_server_that_is_not_there_yet_is_tried_again() {
    // Bound but not listening, so that nothing else can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let desk = Desk::new(ModelAgent::new(Api::OpenAi, "m").base_url(&url)).await;
    let mut events = desk.rota.events();

    desk.start(GoalDraft::new("Paint")).await;

    assert!(next_note(&mut events).await.starts_with(&format!("Could not reach {url}: ")));
    assert!(next_note(&mut events).await.ends_with("(2 of 6)."));
    desk.rota.shutdown().await.unwrap();
}

#[tokio::test]
async fn a_request_that_hangs_ends_with_its_turn() {
    let (asked, mut is_asked) = tokio::sync::mpsc::unbounded_channel();
    let model = Model::with(move |request| {
        asked.send(()).unwrap();
        if request.number == 1 { hang() } else { met() }
    });
    let desk = Desk::new(model.agent(Api::OpenAi)).await;
    let chat = desk.start(GoalDraft::new("Paint")).await;
    is_asked.recv().await;

    desk.rota.pause_goal(&chat).await.unwrap();
    desk.rota.resume_goal(&chat).await.unwrap();

    assert_eq!(desk.rota.goal_stopped(&chat).await.unwrap().state, GoalState::Met);
}

#[tokio::test]
async fn a_model_that_takes_no_images_goes_on_without_them() {
    let image = call("fill", json!({"image": "image/png"}));
    let model = Model::start([image, fail(500, "image input is not supported"), met()]);

    assert_eq!(Desk::new(model.agent(Api::OpenAi)).await.work(1).await.state, GoalState::Met);
    assert!(!model.last().text.contains("UElYRUxT") && model.last().results()[0].contains("left out"));
}

#[tokio::test]
async fn reasoning_that_the_server_will_not_take_back_is_left_out() {
    for (api, words) in [
        (Api::Anthropic, "messages.1.content.0: Invalid `signature` in `thinking` block"),
        (Api::OpenAiResponses, "The encrypted content could not be verified."),
        (Api::OpenAi, "property 'reasoning_content' is unsupported"),
    ] {
        let model = Model::start([fill(0).thinking("c2lnbmVk"), fail(400, words), met()]);

        assert_eq!(Desk::new(model.agent(api)).await.work(1).await.state, GoalState::Met);
        assert!(!model.last().text.contains("c2lnbmVk"));
    }
}
