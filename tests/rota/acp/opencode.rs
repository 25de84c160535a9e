//! The real opencode, confined, with a scripted model behind it. `ROTA_TEST_OPENCODE` names the program.

use std::fs;

use serde_json::{Value, json};

use super::Desk;
use crate::fixture::home::{Home, until_written};
use crate::fixture::model::{Model, Request, Step, call, say};

/// As in the docs.
const OWN_FOLDERS: &str = "\
own_folders.XDG_DATA_HOME = '~/.local/state/rota/opencode/data'
own_folders.XDG_STATE_HOME = '~/.local/state/rota/opencode/state'
own_folders.XDG_CACHE_HOME = '~/.local/state/rota/opencode/cache'";

fn desk(model: &Model) -> Desk {
    let home = Home::new();
    let config = json!({
        "autoupdate": false, "share": "disabled", "lsp": false, "formatter": false,
        "enabled_providers": ["mock"], "model": "mock/m", "small_model": "mock/m",
        "permission": {"edit": "ask", "bash": "ask", "webfetch": "deny"},
        "provider": {"mock": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": model.url(), "apiKey": "x"},
            "models": {"m": {"tool_call": true}, "large": {"tool_call": true}},
        }},
    });
    // A first run by hand makes this folder. Were it writable, opencode would install packages into it.
    fs::create_dir_all(home.root.join(".config/opencode")).unwrap();
    let file = home.root.join("opencode.json");
    fs::write(&file, config.to_string()).unwrap();
    let program = std::env::var("ROTA_TEST_OPENCODE").expect("ROTA_TEST_OPENCODE names the program");
    let mut settings = format!(
        "[agents.opencode]\nkind = 'acp'\ncommand = {}\n{OWN_FOLDERS}\n\
         [agents.opencode.env]\nOPENCODE_CONFIG = {}\nOPENCODE_PURE = '1'\nnpm_config_offline = 'true'\n",
        json!([program, "acp"]),
        json!(file)
    );
    for off in ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE", "CLAUDE_CODE"] {
        settings += &format!("OPENCODE_DISABLE_{off} = '1'\n");
    }
    home.set(&settings);
    Desk { service: home.serve(), home }
}

/// Plays `steps`, but not to the request in which opencode asks for a title.
fn model(steps: impl IntoIterator<Item = Step, IntoIter: Send + 'static>) -> Model {
    let mut steps = steps.into_iter();
    Model::with(move |request: &Request| match request.tools().is_empty() {
        true => say("Title"),
        false => steps.next().unwrap_or_else(|| say("ok")),
    })
}

fn bash(command: &str) -> Step {
    call("bash", json!({"command": command, "description": "Work"}))
}

fn calls(entries: &[Value]) -> Vec<&str> {
    entries.iter().filter(|entry| entry["type"] == "tool_call").flat_map(|entry| entry["name"].as_str()).collect()
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs opencode; run by .ci/opencode"]
fn it_meets_a_goal_over_several_rounds_with_a_pause_and_a_restart() {
    let model = model([
        call("write", json!({"filePath": "fence", "content": "primer\n"})),
        say("Primed the fence."),
        bash("setsid sleep 600 & echo $! > busy; wait"),
        bash("echo paint >> fence"),
        say("Painted it."),
        call("rota_goal_met", json!({"summary": "Two coats."})),
        say("Done."),
    ]);
    let mut desk = desk(&model);
    let chat = desk.start(&["--check", "grep -q paint fence"]);

    let sleeper = crate::access::processes::outer_id(&desk.work, until_written(desk.work.join("busy")).trim()).unwrap();
    let paused = desk.json(&["goal", "pause", &chat]);
    assert_eq!((&paused["state"], &paused["rounds"]), (&json!("paused"), &json!(2)));
    crate::access::processes::until_ended(&[sleeper]);

    desk.crash();
    let goal = desk.json(&["goal", "resume", &chat]);

    assert_eq!((&goal["state"], &goal["rounds"], &goal["summary"]), (&json!("met"), &json!(4), &json!("Two coats.")));
    assert_eq!(fs::read_to_string(desk.work.join("fence")).unwrap(), "primer\npaint\n");
    assert_eq!(calls(&desk.entries(&chat)), ["write", "bash", "bash", "rota_goal_met"]);
    assert_eq!(desk.texts(&chat, "text"), ["Primed the fence.", "Painted it.", "Done."]);
    let last = model.last();
    let remembered =
        last.messages().iter().any(|said| said["role"] == "assistant" && said["content"] == "Primed the fence.");
    assert!(remembered && !last.text.contains("Earlier in this chat"), "it is the same conversation");
}

#[test]
#[ignore = "needs opencode; run by .ci/opencode"]
fn it_uses_the_chosen_model_and_writes_nothing_outside() {
    let model = model([bash("touch $HOME/by-bash"), call("write", json!({"filePath": "../by-write", "content": "x"}))]);
    let desk = desk(&model);

    let goal = desk.json_exits(3, &["goal", "start", "Try", "--rounds", "1", "--model", "mock/large"]);

    assert_eq!(goal["blocker"]["code"], "round_limit", "{goal}");
    assert!(model.requests().iter().any(|request| request.body["model"] == "large"));
    assert_eq!(goal["tokens"], 1000, "it reports the tokens of a turn's last request alone");
    assert!(!desk.root.join("by-bash").exists() && !desk.root.join("by-write").exists());
    let notes = desk.texts(goal["chat"].as_str().unwrap(), "note");
    assert!(notes.len() == 2 && notes[0].contains("`writable`") && notes[1].starts_with("Denied"), "{notes:?}");
    assert!(desk.text(&["doctor"]).contains("speaks ACP"));
}
