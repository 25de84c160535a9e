use super::assert_says;
use crate::fixture::home::{Home, script, until_written};

#[test]
fn a_goals_end_sums_up_its_changes_which_can_be_read_undone_and_redone() {
    let home =
        Home::with_script("echo 2 > a; git commit -qam Second; touch \"$(printf 'odd\\033[2J')\"; echo GOAL MET");
    home.make_repository();
    assert_says(&home.text(&["goal", "start", "Work"]), "2 files changed (+1 -1), 1 commit");
    let chats = home.json(&["chat", "list"]);
    let chat = chats[0]["id"].as_str().unwrap();
    let shown = home.text(&["chat", "changes", chat]);
    for part in ["changed  a +1 -1", "added    odd\\x1b[2J", " Second\n", "-1\n+2\n"] {
        assert_says(&shown, part);
    }
    assert_says(&home.text(&["chat", "undo", chat, "--preview"]), "It would touch 2 files.");
    assert_says(&home.text(&["chat", "undo", chat]), &home.sh("git rev-parse HEAD~"));
    assert_eq!(home.sh("ls; cat a; git log -1 --format=%s"), "a\n1\nSecond");
    home.text(&["chat", "redo", chat]);
    assert_eq!(home.sh("cat a"), "2");
}

#[test]
fn a_rounds_changes_name_the_turn_that_an_undo_takes() {
    let home = Home::with_script("touch made; echo GOAL MET");
    home.text(&["goal", "start", "Work", "--check", "test -e made", "--check-first"]);
    let chats = home.json(&["chat", "list"]);
    let chat = chats[0]["id"].as_str().unwrap();
    for shown in ["goal", "chat"] {
        assert_says(&home.text(&[shown, "show", chat]), "turn 2: 1 file changed");
    }
    assert_says(&home.text(&["chat", "undo", chat, "--from", "2"]), "Undone: 1 file.");
}

#[test]
fn a_run_and_its_notification_give_the_same_summary() {
    let home = Home::new();
    let note = home.root.join("note");
    home.set(&format!(
        "notify = ['sh', '-c', 'cat > {}; echo >> {0}']\n{}",
        note.display(),
        script("seq 2 > made; echo Done")
    ));
    let (task, _) = home.add_task("Report", &[]);
    assert_says(&home.sh(&format!("$ROTA task run {task} 2>&1")), "1 file changed (+2 -0)");
    assert_says(&until_written(note), "1 file changed (+2 -0)");
}

#[test]
fn rotas_own_log_in_the_folder_is_no_progress() {
    let home = Home::with_script("echo Thinking.");
    let start = "$ROTA goal start Work --rounds 9";
    for logged in [format!("{start} > log 2>&1 || true"), format!("{start} 2>&1 | tee log")] {
        home.sh(&logged);
        assert_says(&home.sh("cat log; rm log"), "No progress");
    }
    let _service = home.serve();
    assert_says(&home.sh(&format!("{start} > log 2>&1 || cat log")), "No progress");
}

#[test]
fn starting_a_goal_in_a_folder_that_is_in_use_says_so() {
    let home = Home::with_script("[ -e busy ] || { echo > busy; exec sleep 600; }; echo GOAL MET");
    let _service = home.serve();
    let first = home.json(&["goal", "start", "First", "--detach"]);
    until_written(home.work.join("busy"));
    let said = home.sh("$ROTA goal start Second 2>&1");
    assert_says(&said, &format!("is in use by chat {}", first["chat"].as_str().unwrap()));
}

#[test]
fn a_secret_is_masked_in_the_changes_and_kept_exactly() {
    let home = Home::with_script(r#"echo "$KEY" > key; git add key; git commit -qm "Add $KEY"; echo GOAL MET"#);
    home.make_repository();
    home.sh("echo swordfish-1234 | $ROTA secret set KEY");
    let goal = home.json(&["goal", "start", "Work", "--secret", "KEY"]);
    let chat = goal["chat"].as_str().unwrap();
    let shown = [goal.clone(), home.json(&["chat", "changes", chat]), home.json(&["chat", "undo", chat])];
    for shown in shown.map(|value| value.to_string()) {
        assert!(shown.contains("[secret:KEY]") && !shown.contains("swordfish"), "{shown}");
    }
    home.text(&["chat", "redo", chat]);
    assert_eq!(home.sh("cat key"), "swordfish-1234");
}
