//! The `rota` program on a real model, behind llama.cpp's server. `.ci/model` sets that up.
//!
//! The model is tiny, so this proves the wire and the guards, not the prompts.

use crate::fixture::home::Home;

const OBJECTIVE: &str = "create answer.txt containing 42";

/// `context_tokens` is left far above the server's 4,096, so only the server can tell of an overflow.
fn home(api: &str) -> Home {
    let url = std::env::var("ROTA_TEST_MODEL_URL").expect("run this through .ci/model");
    let agent = format!("kind = 'model'\napi = '{api}'\nmodel = 'smol'\nbase_url = '{url}'\nmax_output_tokens = 200");
    Home::with_settings(&format!("[agents.local]\n{agent}\n"))
}

fn meets_a_goal(api: &str) {
    let home = home(api);

    let printed = home.text(&["goal", "start", OBJECTIVE, "--rounds", "3", "--time", "10m"]);

    println!("{printed}");
    assert_eq!(std::fs::read_to_string(home.work.join("answer.txt")).unwrap().trim(), "42");
}

#[test]
#[ignore = "needs the model server that .ci/model starts"]
fn a_real_model_meets_a_goal_through_the_openai_route() {
    meets_a_goal("openai");
}

#[test]
#[ignore = "needs the model server that .ci/model starts"]
fn a_real_model_meets_a_goal_through_the_anthropic_route() {
    meets_a_goal("anthropic");
}

#[test]
#[ignore = "needs the model server that .ci/model starts"]
fn a_real_model_meets_a_goal_through_the_responses_route() {
    meets_a_goal("openai-responses");
}

#[test]
#[ignore = "needs the model server that .ci/model starts"]
fn a_real_overflow_shortens_the_history_and_the_goal_is_met() {
    for api in ["openai", "openai-responses", "anthropic"] {
        let home = home(api);
        // Each digit is a token.
        let too_long = "0123456789".repeat(600);
        let stopped = home.json_exits(3, &["goal", "start", &too_long, "--rounds", "3", "--time", "10m"]);
        let chat = stopped["chat"].as_str().unwrap();
        assert_eq!(stopped["state"], "cut_short");
        assert!(home.text(&["goal", "show", chat]).contains("context_tokens"));

        // The objective that could never fit is still in the history.
        home.text(&["goal", "edit", chat, "--objective", OBJECTIVE]);
        let printed = home.text(&["goal", "resume", chat]);

        println!("{printed}");
        assert!(printed.contains("shorter history"));
        assert_eq!(std::fs::read_to_string(home.work.join("answer.txt")).unwrap().trim(), "42");
    }
}
