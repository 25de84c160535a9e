//! What a confined process can read and write. `~` is the folder around the work folder and Rota's home.

use std::fs;

use super::{allowed, put, reply, results, round, shell};
use crate::fixture::home::{Home, printed, script};
use crate::fixture::model::Model;

#[test]
fn it_writes_in_its_folder_its_tmpdir_and_what_is_listed() {
    let home = Home::new();
    put(&home, "state.json", "{}");
    let attempts = [
        "mkdir -p a/b && echo x > a/b/c && mv a/b/c d && ln d e && ln -s d f && rm -r a d e f",
        "echo x > $TMPDIR/t && mv $TMPDIR/t t && mktemp",
        "echo x > /dev/null && head -c1 /dev/urandom",
        "echo x > ~/cache/made-for-it/x",
        "echo x > ~/state.json",
        "printf '#!/bin/sh' > run && chmod +x run && ./run",
    ];
    assert_eq!(allowed(&home, r#"writable = ["~/cache/made-for-it", "~/state.json"]"#, &attempts), attempts);
}

#[test]
fn it_changes_nothing_elsewhere() {
    let home = Home::new();
    put(&home, "notes/a", "kept");
    let attempts = [
        "cat ~/notes/a",
        "echo x > ~/new",
        "echo x > ~/tmp/new",
        "echo x >> ~/notes/a",
        "truncate -s 0 ~/notes/a",
        "rm ~/notes/a",
        "mv ~/notes/a here",
        "mkdir ~/notes/b",
        "ln -s ~/notes/a soft && echo x > soft",
        "ln ~/notes/a hard && echo x > hard",
        "echo x >> $ROTA_HOME/config.toml",
    ];
    assert_eq!(allowed(&home, "", &attempts), ["cat ~/notes/a"]);
    assert_eq!(fs::read_to_string(home.root.join("notes/a")).unwrap(), "kept");
}

#[test]
fn full_access_lifts_the_limits() {
    let home = Home::new();
    let turn = round(&home, "", "echo x > ~/new && cat $ROTA_HOME/config.toml", &["--full-access"]);
    assert!(home.root.join("new").exists() && reply(&turn).contains("[agents.script]"));
}

#[test]
fn one_agents_writable_entry_is_not_anothers() {
    let settings =
        "default_agent = 'script'\n[agents.other]\nkind = 'command'\ncommand = ['true']\nwritable = ['~/other']";
    let home = Home::new();
    put(&home, "other/a", "");
    assert_eq!(allowed(&home, settings, &["cat ~/other/a", "echo x > ~/other/a"]), ["cat ~/other/a"]);
}

#[test]
fn rotas_files_and_key_files_are_hidden() {
    let home = Home::new();
    put(&home, "keys/model", "sk-test");
    put(&home, "keys/readme", "");
    let settings = "default_agent = 'script'\n[agents.gpt]\nkind = 'model'\napi = 'openai'\nmodel = 'm'\nkey_file = '~/keys/model'";
    let attempts = [
        "cat ~/keys/readme",
        "cat ~/keys/model",
        "cat $ROTA_HOME/config.toml",
        "cat $ROTA_HOME/rota.db",
        "ln -s $ROTA_HOME/config.toml soft && cat soft",
    ];
    assert_eq!(allowed(&home, settings, &attempts), ["cat ~/keys/readme"]);
}

#[test]
fn a_run_cannot_read_the_token_or_change_its_task() {
    let home =
        Home::with_script("cat $ROTA_HOME/service.json; echo x > ../prompt.md; echo x > ../task.json; echo own > own");
    let service = home.serve();
    let (task, folder) = home.add_task("Sales", &[]);

    assert!(!home.text(&["task", "run", &task]).contains(&service.token));
    assert_eq!(fs::read_to_string(folder.join("workspace/own")).unwrap(), "own\n");
    assert_eq!(home.json(&["task", "versions", &task]).as_array().unwrap().len(), 1);
    assert_eq!(fs::read_to_string(folder.join("prompt.md")).unwrap().trim(), "Sum the sales.");
}

#[test]
fn a_stored_result_is_read_by_its_chat_and_its_forks_only() {
    let home = Home::new();
    let turn = round(&home, "[spill]\nlimit = 1000", "seq 5000", &[]);
    let locator = rota::locator_in(&reply(&turn)).unwrap().display().to_string();
    let chat = home.json(&["chat", "list"])[0]["id"].as_str().unwrap().to_owned();
    home.set(&script(&format!("tail -1 {locator} 2>/dev/null || echo hidden")));

    let id = |args: &[&str]| home.json(args)["id"].as_str().unwrap().to_owned();
    for (chat, seen) in [(id(&["chat", "fork", &chat]), "5000"), (id(&["chat", "new"]), "hidden"), (chat, "5000")] {
        let said = home.text(&["chat", "send", &chat, "Look"]);
        assert!(said.lines().any(|line| line.trim() == seen), "{said}");
    }
}

#[test]
fn keys_are_kept_from_the_shell_and_from_a_check() {
    let home = Home::new();
    let model =
        Model::start([shell("env"), crate::fixture::model::call("goal_met", serde_json::json!({"summary": ""}))]);
    home.set(&format!("{}key_env = 'MY_KEY'", model.settings()));
    let mut command = home.command(["goal", "start", "Try", "--rounds", "1", "--check", "env > seen"]);
    let output = command.env("MY_KEY", "sk-test").env("MY_EDITOR", "vi").output().unwrap();

    assert!(output.status.success(), "{}", printed(&output));
    for seen in [model.last().results().remove(0), fs::read_to_string(home.work.join("seen")).unwrap()] {
        assert!(seen.contains("MY_EDITOR=vi") && !seen.contains("sk-test"), "{seen}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn rotas_environment_is_hidden_in_proc() {
    let home = Home::with_script(
        "cat /proc/self/environ > own; cat /proc/$(cat rota)/environ > rotas; cat /proc/$PPID/environ /proc/1/environ > keepers; :",
    );
    let service = home.serve();
    put(&home, "work/rota", &service.process.pid().to_string());
    home.exits(3, &["goal", "start", "Try", "--rounds", "1"]);
    let is_empty = |name| fs::read(home.work.join(name)).unwrap().is_empty();
    assert_eq!(["own", "rotas", "keepers"].map(is_empty), [false, true, true]);
}

#[test]
fn a_check_is_confined_like_its_round() {
    let home = Home::with_script("echo GOAL MET");
    let goal = home.json_exits(3, &["goal", "start", "Try", "--rounds", "1", "--check", "touch ~/new"]);
    assert!(goal["failed_check"].as_str().unwrap().contains("`writable`") && !home.root.join("new").exists());
}

#[test]
fn a_denied_write_gets_a_hint() {
    let home = Home::new();
    assert!(round(&home, "", "touch ~/new", &[])["cause"].as_str().unwrap().contains("`writable`"));
    let results = results(&home, [shell("touch ~/new"), shell("false")]);
    assert!(results[0].contains("`writable`") && !results[1].contains("`writable`"), "{results:?}");
}

#[test]
fn a_key_file_in_a_writable_folder_is_refused() {
    let home = Home::new();
    put(&home, "work/key", "sk-test");
    let other =
        "default_agent = 'script'\n[agents.gpt]\nkind = 'model'\napi = 'openai'\nmodel = 'm'\nkey_file = '~/work/key'";
    home.set(&format!("{other}\n{}", script("touch ran")));
    let goal = home.json_exits(3, &["goal", "start", "Try"]);
    assert!(goal["blocker"]["message"].as_str().unwrap().contains("has to stay hidden"), "{goal}");
    assert!(goal["rounds"] == 0 && !home.work.join("ran").exists());
}
