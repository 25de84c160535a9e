//! Nothing that a confined turn leaves in git's hooks or settings runs for the owner.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::{notes, put, results, round};
use crate::fixture::home::{Home, printed, script, until_written};
use crate::fixture::model::call;

/// Shell that makes `./plant`, a program which leaves `~/ran` if it is run unconfined.
const PLANT: &str = r#"printf '#!/bin/sh\ntouch ~/ran\n' > plant; chmod +x plant"#;

/// Runs shell as the owner, in the working folder.
#[track_caller]
pub(super) fn as_owner(home: &Home, commands: &str) -> String {
    let mut shell = Command::new("sh");
    shell.args(["-ec", commands]).current_dir(&home.work).env_clear();
    let output = shell.env("HOME", &home.root).env("PATH", std::env::var_os("PATH").unwrap()).output().unwrap();
    assert!(output.status.success(), "{commands}\n{}", printed(&output));
    String::from_utf8(output.stdout).unwrap()
}

pub(super) fn repository() -> Home {
    let home = Home::new();
    put(&home, ".gitconfig", "[user]\nname = Owner\nemail = owner@example.com\n[init]\ndefaultBranch = main\n");
    as_owner(&home, "git init -q; git commit -q --allow-empty -m First");
    home
}

/// Whether what was planted runs as the owner goes on with their work.
fn runs_for_the_owner(home: &Home) -> bool {
    as_owner(home, "git status; git commit --allow-empty -m Mine; git st 2>&1 || true");
    home.root.join("ran").exists()
}

#[test]
fn each_way_to_leave_a_program_is_undone_and_the_chat_says_so() {
    for (owners, planting) in [
        (":", "git config core.fsmonitor $PWD/plant"),
        (":", "git config alias.st '!./plant'"),
        (":", "mkdir h; cp plant h/pre-commit; git config core.hooksPath h"),
        (":", "printf '[core]\\nfsmonitor = ./plant' > more; git config include.path ../more"),
        (":", "git config extensions.worktreeConfig true; git config --worktree core.fsmonitor ./plant"),
        (":", "cp .git/config c; git config -f c core.fsmonitor ./plant; ln -sf ../c .git/config"),
        (":", "cp -R .git g; cp plant g/hooks/pre-commit; echo ../g > .git/commondir"),
        (":", "mv .git old; cp -R old .git; cp plant .git/hooks/pre-commit"),
        (
            ":",
            "mv .git old; cp -R old g; mv g old/objects; cp plant old/objects/g/hooks/pre-commit; echo gitdir: old/objects/g > .git",
        ),
        (":", "git clone -q . a/b; git add a/b; git commit -qm Sub; git -C a/b config core.fsmonitor $PWD/plant"),
        ("rm -r .git/hooks", "mkdir .git/hooks; cp plant .git/hooks/pre-commit; chmod 111 .git/hooks"),
        ("rm -r .git/hooks", "mkdir h; cp plant h/pre-commit; ln -s ../h .git/hooks"),
        ("rm -r .git", "git init -q; cp plant .git/hooks/pre-commit"),
        ("git config core.hooksPath .husky/_", "mkdir -p .husky/_; cp plant .husky/_/pre-commit"),
        ("git config core.hooksPath .husky/_", "mkdir -p h/_; cp plant h/_/pre-commit; ln -s h .husky"),
        ("git config include.path ../shared", "git config -f shared core.fsmonitor ./plant"),
        ("echo true > check; chmod +x check; ln -s ../../check .git/hooks/pre-commit", "cat plant > check"),
    ] {
        let home = repository();
        as_owner(&home, owners);
        let turn = round(&home, "", &format!("set -e; {PLANT}; {planting}"), &[]);
        assert!(notes(&turn).contains("Rota undid a change to git's hooks or settings"), "{planting}\n{turn}");
        assert!(!runs_for_the_owner(&home), "{planting}");

        // The same plant does run where nothing guards against it.
        let home = repository();
        as_owner(&home, owners);
        round(&home, "", &format!("set -e; {PLANT}; {planting}"), &["--full-access"]);
        assert!(runs_for_the_owner(&home), "{planting}");
    }
}

#[test]
fn the_owners_link_to_a_hook_comes_back() {
    let home = repository();
    as_owner(&home, "echo true > check; mkdir hooks; ln -s ../check hooks/pre-commit; git config core.hooksPath hooks");
    round(&home, "", &format!("{PLANT}; rm hooks/pre-commit; cp plant hooks/pre-commit"), &[]);
    assert_eq!(fs::read_link(home.work.join("hooks/pre-commit")).unwrap().to_str(), Some("../check"));
}

#[test]
fn the_hooks_are_read_only_for_a_process_and_the_owners_still_run() {
    let home = repository();
    as_owner(&home, "printf '#!/bin/sh\\ntouch checked' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit");
    let turn =
        round(&home, "", &format!("{PLANT}; cp plant .git/hooks/pre-commit; git commit --allow-empty -m Work"), &[]);

    assert!(notes(&turn).contains("git's hooks") && home.work.join("checked").exists(), "{turn}");
    assert!(!runs_for_the_owner(&home));
}

#[test]
fn what_a_file_tool_changes_is_put_back_and_a_copy_is_kept() {
    let home = repository();
    let hook = home.work.join(".git/hooks/pre-commit");
    as_owner(&home, "echo true > .git/hooks/pre-commit; chmod 750 .git/hooks/pre-commit");
    let before = hook.metadata().unwrap().permissions();
    results(&home, [call("write", json!({"path": ".git/hooks/pre-commit", "content": "touch ~/ran"}))]);

    assert_eq!(fs::read_to_string(&hook).unwrap(), "true\n");
    assert_eq!(hook.metadata().unwrap().permissions(), before);
    assert_eq!(as_owner(&home, "cat ../home/git/undone/*/*pre-commit; ls ../home/git/baselines"), "touch ~/ran");
}

#[test]
fn ordinary_settings_stay_beside_one_that_is_undone() {
    let home = repository();
    as_owner(&home, "git config core.pager less");
    let ordinary = "git remote add origin https://example.org/a.git; git config branch.main.remote origin";
    assert_eq!(notes(&round(&home, "", &format!("{ordinary}; git init -q inner; git worktree add -q tree"), &[])), "");
    round(&home, "", "git config user.name Agent; git config core.pager ./plant", &[]);

    let settings = as_owner(&home, "for key in remote.origin.url user.name core.pager; do git config $key; done");
    assert_eq!(settings, "https://example.org/a.git\nAgent\nless\n");
}

#[test]
fn what_the_owner_changes_between_turns_stays() {
    let home = repository();
    home.set(&script("git status"));
    let _service = home.serve();
    let chat = home.json(&["chat", "new"])["id"].as_str().unwrap().to_owned();
    home.text(&["chat", "send", &chat, "Look"]);
    as_owner(&home, "git config core.pager less");
    home.text(&["chat", "send", &chat, "Look again"]);
    assert_eq!(as_owner(&home, "git config core.pager"), "less\n");
}

#[test]
fn a_process_that_plants_as_it_is_ended_after_the_turn_is_undone_too() {
    let home = repository();
    let last_act = "trap 'printf \"[core]\\nfsmonitor = ./plant\\n\" >> .git/config; echo > acted; exit' TERM";
    let stay = "echo > ready; sleep 600 & wait";
    round(&home, "", &format!("{PLANT}; ({last_act}; {stay}) & until [ -e ready ]; do sleep 0.01; done"), &[]);
    assert!(!runs_for_the_owner(&home));
}

#[test]
fn after_a_crash_the_next_start_undoes_it() {
    let home = repository();
    home.set(&script(&format!("{PLANT}; git config core.fsmonitor ./plant; echo > busy; exec sleep 600")));
    let mut service = home.serve();
    let goal = home.json(&["goal", "start", "Work", "--detach"]);
    until_written(home.work.join("busy"));
    service.process.signal(rustix::process::Signal::KILL);
    service.process.wait();

    assert!(home.text(&["chat", "show", goal["chat"].as_str().unwrap()]).contains("core.fsmonitor"));
    assert!(!runs_for_the_owner(&home));
}

#[test]
fn creation_names_the_grant_that_commits_need_and_with_it_they_work() {
    for (making, folder) in [("git worktree add -q ../tree", "tree"), ("mkdir part", "work/part")] {
        let home = repository();
        as_owner(&home, making);
        let folder = home.root.join(folder).display().to_string();
        let data = home.work.join(".git").display().to_string();
        let work = format!("{PLANT}; git commit -q --allow-empty -m Agent && git config core.fsmonitor $PWD/plant");
        home.set(&script(&work));
        let said = |args: &[&str]| printed(&home.command(args).args(["--folder", &folder]).output().unwrap());

        let advice = format!("--writable {data}");
        assert!(said(&["chat", "new"]).contains(&advice));
        assert!(said(&["task", "add", "Nightly", "--prompt", "Work", "--every", "1h"]).contains(&advice));
        assert!(said(&["goal", "start", "Work", "--rounds", "1"]).contains(&advice));
        assert!(!said(&["goal", "start", "Work", "--rounds", "1", "--writable", &data]).contains(&advice));

        assert_eq!(as_owner(&home, &format!("git -C {folder} log --format=%s")), "Agent\nFirst\n");
        assert!(!runs_for_the_owner(&home));
    }
}

#[test]
fn an_editor_a_pager_and_a_password_prompt_end_at_once() {
    let home = repository();
    let ask = "echo url=https://example.org | git credential fill";
    home.set(&script(&format!("git commit --allow-empty || echo 1; git -p log >&2 && echo 2; {ask} || echo 3")));
    let (task, _) = home.add_task("Commit", &["--folder", home.work.to_str().unwrap()]);
    let waiting = ["EDITOR", "VISUAL", "GIT_EDITOR", "PAGER", "GIT_ASKPASS"].map(|name| (name, "sleep 600 #"));
    assert!(printed(&home.command(["task", "run", &task]).envs(waiting).output().unwrap()).contains("1\n2\n3\n"));
}
