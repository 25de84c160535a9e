//! What an agent's processes may touch, and how long they live.

mod command;
mod files;
mod git;
mod grants;
mod hidden;
mod kernel;
mod network;
mod ordinary_work;
pub(crate) mod processes;
mod secrets;
mod shell;
mod site;

use std::fs;

use serde_json::{Value, json};

use crate::fixture::home::{Home, script};
use crate::fixture::model::{Model, Step, call};

/// Runs `body` as a `command` agent for one round, and returns the turn.
fn round(home: &Home, settings: &str, body: &str, flags: &[&str]) -> Value {
    home.set(&format!("{settings}\n{}", script(body)));
    let goal = home.json_exits(3, &[&["goal", "start", "Try", "--rounds", "1"], flags].concat());
    home.json(&["chat", "show", goal["chat"].as_str().unwrap()])["turns"][0].clone()
}

/// The agent's words in a turn.
fn reply(turn: &Value) -> String {
    let entries = turn["entries"].as_array().unwrap().iter();
    entries.filter(|entry| entry["type"] == "text").map(|entry| entry["text"].as_str().unwrap()).collect()
}

/// Rota's remarks in a turn, one a line.
fn notes(turn: &Value) -> String {
    let entries = turn["entries"].as_array().unwrap().iter().filter(|entry| entry["type"] == "note");
    entries.map(|entry| format!("{}\n", entry["text"].as_str().unwrap())).collect()
}

/// Those of `attempts` that succeed in a confined shell.
fn allowed<'a>(home: &Home, settings: &str, attempts: &[&'a str]) -> Vec<&'a str> {
    let lines = attempts.iter().enumerate().map(|(n, attempt)| format!("({attempt}) >/dev/null 2>&1 && echo {n}\n"));
    let said = reply(&round(home, settings, &(lines.collect::<String>() + "echo end"), &[]));
    let numbers = said.strip_suffix("end\n").expect("the script ran to its end").lines();
    numbers.map(|n| attempts[n.parse::<usize>().unwrap()]).collect()
}

fn shell(command: &str) -> Step {
    call("shell", json!({"command": command}))
}

/// Has the `model` agent make these calls in one round, and returns their results.
fn results(home: &Home, steps: impl IntoIterator<Item = Step, IntoIter: Send + 'static>) -> Vec<String> {
    results_with(home, "", steps)
}

/// The same under more settings.
fn results_with(
    home: &Home,
    settings: &str,
    steps: impl IntoIterator<Item = Step, IntoIter: Send + 'static>,
) -> Vec<String> {
    let model = Model::start(steps);
    home.set(&format!("{settings}\n{}", model.settings()));
    home.exits(3, &["goal", "start", "Try", "--rounds", "1"]);
    model.last().results()
}

fn put(home: &Home, path: &str, text: &str) {
    let path = home.root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}
