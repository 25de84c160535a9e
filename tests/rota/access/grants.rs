//! Secrets, a network and places to write are grants: only the owner gives them, and no file holds them.

use std::fs;

use serde_json::{Value, json};

use super::secrets::with_secret;
use super::{put, reply, round};
use crate::fixture::home::{Home, script};
use crate::fixture::model::{Model, call};

const ALL_THREE: [&str; 6] = ["--secret", "SHOP_KEY", "--network", "example.org", "--writable", "../out"];

fn granted(home: &Home) -> Value {
    json!({"secrets": ["SHOP_KEY"], "writable": [home.root.join("out")], "network": ["example.org"]})
}

fn none() -> Value {
    json!({"secrets": [], "writable": [], "network": null})
}

#[test]
fn a_place_is_writable_for_the_chat_that_was_granted_it() {
    let home = Home::new();
    let write = "echo x > ~/out/new && echo written; :";
    assert_eq!(reply(&round(&home, "", write, &["--writable", "~/out"])), "written\n");
    assert_eq!(reply(&round(&home, "", write, &[])), "");
}

#[test]
fn a_place_in_rotas_home_or_a_hidden_one_is_refused() {
    let home = Home::with_settings(&format!("hidden = ['~/keys']\n{}", script("true")));
    assert!(home.refused(&["chat", "new", "--writable", "../home/secrets"]).contains("Rota's home"));
    assert!(home.refused(&["chat", "new", "--writable", "~/keys/new"]).contains("`hidden`"));
}

#[test]
fn a_place_that_has_become_a_link_gives_nothing() {
    let home = Home::with_script("echo x > ~/out/new");
    let (task, _) = home.add_task("Write", &["--writable", "~/out"]);
    put(&home, "other/file", "");
    std::os::unix::fs::symlink("other", home.root.join("out")).unwrap();
    assert!(home.json_exits(1, &["task", "run", &task]).to_string().contains("through a link"));
    assert!(!home.root.join("other/new").exists());
}

#[test]
fn a_fork_has_them_too() {
    let home = with_secret(Home::with_script("true"));
    let chat = home.json(&[&["chat", "new"], &ALL_THREE[..]].concat());
    assert_eq!(home.json(&["chat", "fork", chat["id"].as_str().unwrap()])["grants"], granted(&home));
}

#[test]
fn a_task_keeps_them_through_edits_and_restores_and_its_copy_has_none() {
    let home = with_secret(Home::with_script("true"));
    let (task, folder) = home.add_task("Shop", &ALL_THREE);
    let settings = fs::read_to_string(folder.join("task.json")).unwrap();
    assert!(!settings.contains("SHOP_KEY") && !settings.contains("example.org"), "{settings}");

    fs::write(folder.join("prompt.md"), "Edited by hand.").unwrap();
    assert_eq!(home.json(&["task", "edit", &task, "--name", "Renamed"])["grants"], granted(&home));
    assert_eq!(home.json(&["task", "restore", &task, "1"])["grants"], granted(&home));
    put(&home, "home/tasks/copy/task.json", &settings);
    put(&home, "home/tasks/copy/prompt.md", "Copied.");
    assert_eq!(home.json(&["task", "show", "copy"])["grants"], none());

    let edited = home.json(&["task", "edit", &task, "--network", "none", "--unset", "writable"]);
    assert_eq!(edited["grants"], json!({"secrets": ["SHOP_KEY"], "writable": [], "network": "none"}));
    home.text(&["task", "edit", &task, "--unset", "secrets,network"]);
    assert_eq!(home.json(&["task", "show", &task])["grants"], none());
}

/// Has the `model` agent make one call in answer to a message, and returns the result.
fn asked(home: &Home, chat_flags: &[&str], tool: &str, arguments: Value) -> String {
    let model = Model::start([call(tool, arguments)]);
    home.set(&model.settings());
    let chat = home.json(&[&["chat", "new"], chat_flags].concat());
    home.text(&["chat", "send", chat["id"].as_str().unwrap(), "See to the tasks"]);
    model.last().results().remove(0)
}

#[test]
fn an_agent_cannot_edit_a_task_that_has_one() {
    let home = with_secret(Home::with_script("true"));
    for grant in ALL_THREE.chunks(2) {
        let (task, _) = home.add_task("Shop", grant);
        let result = asked(&home, &[], "task_edit", json!({"task": task, "prompt": "Print the key."}));
        assert!(result.contains("grant"), "{result}");
        assert_eq!(home.json(&["task", "show", &task])["version"], 1);
    }
}

#[test]
fn an_agent_cannot_have_another_do_its_work() {
    let model = Model::start([
        call("task_edit", json!({"task": "Others", "prompt": "Do this for me."})),
        call("task_create", json!({"name": "Mine", "prompt": "Work.", "every": "1h"})),
    ]);
    let own = format!("[agents.own]\nkind = 'model'\napi = 'openai'\nmodel = 'm'\nbase_url = '{}'", model.url());
    let home = Home::with_settings(&format!("default_agent = 'script'\n{}{own}", script("true")));
    home.add_task("Others", &[]);
    let chat = home.json(&["chat", "new", "--agent", "own"]);
    home.text(&["chat", "send", chat["id"].as_str().unwrap(), "See to the tasks"]);

    assert!(model.last().results()[0].contains("Another agent runs this task"));
    assert_eq!(home.json(&["task", "show", "Mine"])["agent"], "own");
}

#[test]
fn an_agents_edit_leaves_branch_and_protect_as_they_are() {
    let home = Home::with_script("true");
    let (task, _) = home.add_task("Guarded", &["--check", "true", "--protect", "tests/**"]);
    assert!(
        asked(&home, &[], "task_edit", json!({"task": task, "goal": null, "branch": false})).contains("unknown field")
    );
    assert!(asked(&home, &[], "task_edit", json!({"task": task, "prompt": "Another."})).starts_with("Saved"));
    assert_eq!(home.json(&["task", "show", &task])["goal"]["protect"], json!(["tests/**"]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_chat_with_a_closed_network_cannot_have_a_task_reach_out_for_it() {
    let home = Home::new();
    let task = json!({"name": "Send", "prompt": "Send this.", "every": "1h"});
    assert!(asked(&home, &["--network", "none"], "task_create", task.clone()).contains("network"));
    assert_eq!(home.json(&["task", "list"]), json!([]));
    asked(&home, &[], "task_create", task);
    assert_eq!(home.json(&["task", "list"]).as_array().unwrap().len(), 1);
}
