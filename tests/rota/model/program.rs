//! What only the environment of a whole process decides: the usual variables, and proxies.

use serde_json::json;

use super::met;
use crate::fixture::home::{Home, printed};
use crate::fixture::model::{Model, call, raw};

const KEY: &str = "sk-test-0123456789";

fn meet_a_goal(settings: &str, flags: &[&str], variables: &[(&str, &str)]) {
    let home = Home::with_settings(settings);
    let output = home.command(["goal", "start", "Paint"]).args(flags).envs(variables.iter().copied()).output().unwrap();
    assert!(output.status.success(), "{}", printed(&output));
}

#[test]
fn a_models_name_and_its_providers_usual_variables_are_enough() {
    for (name, prefix, address, header) in [
        ("gpt-5", "OPENAI", "OPENAI_BASE_URL", "authorization"),
        ("claude-x", "ANTHROPIC", "ANTHROPIC_BASE_URL", "x-api-key"),
        ("gemini-2.5-pro", "GEMINI", "GOOGLE_GEMINI_BASE_URL", "x-goog-api-key"),
        ("qwen3:8b", "OLLAMA", "OLLAMA_HOST", "authorization"),
        ("some-model", "OPENAI", "OPENAI_BASE_URL", "authorization"),
    ] {
        let model = Model::start([call("shell", json!({"command": "env"})), met()]);

        meet_a_goal("", &["--model", name], &[(&format!("{prefix}_API_KEY"), KEY), (address, &model.url())]);

        let request = model.last();
        assert!(request.headers[header].ends_with(KEY) && (request.path.clone() + &request.text).contains(name));
        assert!(request.results()[0].contains("PATH=") && !request.text.contains(KEY));
    }
}

#[test]
fn the_usual_key_is_not_sent_to_another_server() {
    let model = Model::start([met()]);
    meet_a_goal(&model.settings(), &[], &[("OPENAI_API_KEY", KEY)]);
    assert!(!model.last().headers.contains_key("authorization"));
}

#[test]
fn a_server_on_this_machine_is_not_reached_through_a_proxy() {
    let model = Model::start([met()]);
    let proxy = Model::start([met()]);
    let url = proxy.url().replace("/v1", "");
    meet_a_goal(&model.settings(), &[], &[("HTTP_PROXY", &url), ("http_proxy", &url), ("ALL_PROXY", &url)]);
    assert_eq!((model.requests().len(), proxy.requests().len()), (1, 0));
}

#[test]
fn a_models_name_chooses_the_responses_api_where_it_is_needed() {
    for (name, route) in [
        ("gpt-5", "/v1/chat/completions"),
        ("gpt-6-sol", "/v1/responses"),
        ("openai/o3-pro", "/v1/responses"),
        ("openai-responses/qwen3", "/v1/responses"),
    ] {
        let model = Model::start([met()]);
        meet_a_goal("", &["--model", name], &[("OPENAI_BASE_URL", &model.url())]);
        assert_eq!(model.requests().iter().map(|request| &request.path).collect::<Vec<_>>(), [route], "{name}");
    }
}

#[test]
fn a_gateway_that_has_no_responses_api_is_asked_through_chat_completions() {
    let model = Model::with(|request| if request.path.ends_with("/responses") { raw(404, "Not Found") } else { met() });
    meet_a_goal("", &["--model", "gpt-5.5"], &[("OPENAI_BASE_URL", &model.url())]);
}

#[test]
fn google_api_key_goes_before_gemini_api_key_as_in_googles_own_clients() {
    let model = Model::start([met()]);
    let variables = [("GOOGLE_API_KEY", KEY), ("GEMINI_API_KEY", "other"), ("GOOGLE_GEMINI_BASE_URL", &model.url())];
    meet_a_goal("", &["--model", "gemini-x"], &variables);
    assert_eq!(model.last().headers["x-goog-api-key"], KEY);
}
