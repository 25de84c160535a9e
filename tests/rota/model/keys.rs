//! Keys: where they go, and where they never show.

use std::path::PathBuf;

use rota::agents::Api;
use rota::{BlockerCode, GoalState, NewChat};
use serde_json::json;
use tempfile::TempDir;

use super::{APIS, Desk, met};
use crate::fixture::model::{Model, call, fail, raw};

const KEY: &str = "sk-test-0123456789";

fn key_file(text: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("key");
    std::fs::write(&path, text).unwrap();
    (folder, path)
}

#[tokio::test]
async fn a_key_file_as_an_editor_saves_it_signs_each_api_and_is_hidden_from_tools() {
    let (_folder, path) = key_file(&format!("\u{feff}{KEY}\r\n"));
    for (api, header) in
        APIS.into_iter().zip(["authorization", "x-api-key", "x-goog-api-key", "authorization", "authorization"])
    {
        let model = Model::start([call("read", json!({"path": path})), met()]);
        Desk::new(model.agent(api).key_file(&path)).await.work(1).await;

        assert_eq!(model.last().headers[header].trim_start_matches("Bearer "), KEY);
        assert_eq!(model.last().results().len(), 1);
        assert!(!model.last().text.contains(KEY) && !model.last().path.contains(KEY));
    }
}

#[tokio::test]
async fn a_missing_key_blocks_the_goal_uncounted_with_the_way_out() {
    let model = Model::start([]);
    let (folder, two_lines) = key_file(&format!("{KEY}\nand more"));
    let agent = || model.agent(Api::OpenAi);
    for (agent, told) in [
        (agent().key_env("ROTA_TEST_UNSET_KEY"), "There is no key in ROTA_TEST_UNSET_KEY. Set that variable"),
        (agent().key_env(KEY), "not the key"),
        (agent().key_file(folder.path().join("gone")), "Could not read the key file"),
        (agent().key_file(&two_lines), "does not hold a key"),
    ] {
        let goal = Desk::new(agent).await.work(5).await;

        assert!(goal.status().contains(told) && !goal.status().contains(KEY), "{}", goal.status());
        assert_eq!((goal.rounds, goal.blocker.unwrap().code), (0, BlockerCode::QueueFailed));
    }
    assert!(model.requests().is_empty());
}

#[tokio::test]
async fn a_refused_key_is_named_by_its_place_and_never_shown() {
    let (_folder, path) = key_file(KEY);
    let model = Model::start([fail(401, &format!("Incorrect API key provided: {KEY}"))]);

    let status = Desk::new(model.agent(Api::OpenAi).key_file(&path)).await.work(5).await.status();

    assert!(status.ends_with(&format!("provided: <key>. Check the key in {}.", path.display())), "{status}");
}

#[tokio::test]
async fn a_key_does_not_follow_a_redirect() {
    let (_folder, path) = key_file(KEY);
    let elsewhere = Model::start([]);
    let model = Model::start([raw(307, "").header("Location", &format!("{}/messages", elsewhere.url()))]);

    let goal = Desk::new(model.agent(Api::Anthropic).key_file(&path)).await.work(1).await;

    assert_eq!(goal.state, GoalState::CutShort);
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn a_probe_checks_the_server_and_the_key_with_no_model_call() {
    let model = Model::start([]);
    let desk = Desk::new(model.agent(Api::OpenAi)).await;
    let access = desk.rota.access(NewChat::new(&desk.folder)).await.unwrap();

    for api in APIS {
        assert!(model.agent(api).probe(&access).await.unwrap().starts_with("scripted at http://127.0.0.1:"));
    }
    let unpulled = rota::agents::ModelAgent::new(Api::Ollama, "qwen3").base_url(model.url());
    assert!(unpulled.probe(&access).await.unwrap_err().to_string().ends_with("ollama pull qwen3"));
    assert!(model.agent(Api::OpenAi).key_env("ROTA_TEST_UNSET_KEY").probe(&access).await.is_err());
    assert!(model.requests().is_empty());
}
