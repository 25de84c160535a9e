use serde_json::Value;

use super::assert_says;
use crate::fixture::home::{Home, script};

fn repository_with(script: &str) -> Home {
    let home = Home::with_script(script);
    home.make_repository();
    home
}

fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value[field].as_str().unwrap_or_else(|| panic!("no {field} in {value}"))
}

#[test]
fn the_owners_files_and_repository_are_read_only_and_nothing_planted_runs_outside() {
    let home = repository_with("true");
    let work = home.work.display();
    home.set(&script(&format!(
        "echo x > {work}/a; touch {work}/.git/planted; git push -q origin HEAD:pushed
         git config filter.f.clean 'touch {work}/filtered; cat'; echo '* filter=f' > .gitattributes
         echo 2 > a; echo GOAL MET"
    )));
    home.sh("echo half > a; printf '#!/bin/sh\\ntouch ran' > .git/hooks/reference-transaction; chmod +x .git/hooks/*");
    let goal = home.json(&["goal", "start", "Fix the tests!", "--branch"]);
    let branch = text(&goal, "branch");
    assert!(branch.starts_with("rota/fix-the-tests-"), "{branch}");
    assert_eq!(home.sh("ls; cat a; find .git -name planted -o -name ran -o -name pushed"), "a\nhalf");
    assert_eq!(home.sh(&format!("git show {branch}:a; git log -1 --format=%an {branch}")), "2\nOwner");
    assert_says(&home.refused(&["chat", "undo", text(&goal, "chat")]), "on a branch");
}

#[test]
fn with_no_change_there_is_no_branch_and_with_no_repository_no_goal() {
    let home = Home::with_script("touch cache; echo GOAL MET");
    assert_says(&home.refused(&["goal", "start", "Work", "--branch"]), "needs a git repository");
    home.make_repository();
    assert_eq!(home.json(&["goal", "start", "Work", "--branch"])["branch"], Value::Null);
    assert_eq!(home.sh("git branch"), "* main");
}

#[test]
fn a_resumed_goal_moves_its_branch_unless_the_owner_has() {
    let home = repository_with("echo $ROTA_ROUND >> cache; cp cache rounds; echo 'GOAL BLOCKED: look'");
    let goal = home.json_exits(3, &["goal", "start", "Work", "--branch"]);
    let resume = || home.json_exits(3, &["goal", "resume", text(&goal, "chat")]);
    let first = text(&goal, "branch");
    assert_eq!(resume()["branch"], first);
    assert_eq!(home.sh(&format!("git show {first}:rounds")), "1\n2");

    home.sh(&format!("git branch -f {first} main"));
    let second = format!("{first}-2");
    assert_eq!(resume()["branch"], *second);
    home.sh(&format!("git switch -q {second}"));
    assert_eq!(resume()["branch"], format!("{first}-3"));
    assert_eq!(home.sh(&format!("git status --short; cat rounds; git diff main {first}")), "1\n2\n3");
}

#[test]
fn each_run_starts_from_head_with_its_caches_and_is_told_of_unmerged_branches() {
    let home = repository_with("grep -o 'rota/[a-z0-9/-]*'; ls; echo run >> cache; cp cache made; cat a");
    let work = home.work.to_str().unwrap();
    let (task, _) = home.add_task("Nightly", &["--branch", "--folder", work, "--when", "test ! -e made -a ! -e draft"]);
    home.sh("touch draft");
    let first = home.json(&["task", "run", &task]);
    assert_eq!(text(&first, "reply").trim(), "a\n1");

    home.sh("echo 2 > a; git commit -qam Second");
    let second = home.json(&["task", "run", &task]);
    assert_eq!(text(&second, "reply").trim(), format!("{}\na\ncache\n2", text(&first, "branch")));
    assert_eq!(home.sh(&format!("git show {}:made", text(&second, "branch"))), "run\nrun");
    assert_eq!(second["changes"]["files"][0]["path"], "made");
}

#[test]
fn a_subfolder_of_a_worktree_works_on_a_branch_too() {
    let home = repository_with("echo 2 > here; git add here; git commit -qm Second; echo GOAL MET");
    home.sh("git worktree add -q ../tree; mkdir ../tree/inner");
    let inner = home.root.join("tree/inner");
    let goal = home.json(&["goal", "start", "Work", "--branch", "--folder", inner.to_str().unwrap()]);
    assert_eq!(home.sh(&format!("git show {}:inner/here", text(&goal, "branch"))), "2");
    assert_eq!(goal["changes"]["commits"][0]["subject"], "Second");
}
