//! How runs end and wait, as the commands tell it.

use serde_json::json;

use super::{assert_says, each, text};
use crate::fixture::home::{Home, script, until, until_written};

#[test]
fn a_runs_json_has_the_whole_reply_and_its_record_the_start() {
    let home = Home::with_script("seq 1000");
    home.add_task("Count", &[]);

    assert!(text(&home.json(&["task", "run", "count"])["reply"]).ends_with("\n1000\n"));
    assert!(text(&home.json(&["task", "runs", "count"])[0]["reply"]).ends_with('…'));
}

#[test]
fn a_check_that_cannot_be_parsed_is_refused_wherever_it_is_set() {
    let home = Home::with_script("true");
    let (id, folder) = home.add_task("Green", &["--check", "true"]);
    let chat = text(&home.json_exits(3, &["goal", "start", "Fix", "--rounds", "1"])["chat"]).to_owned();

    for command in [&["goal", "start", "Fix"], &["goal", "edit", &chat], &["task", "edit", &id]] {
        assert_says(
            &home.refused(&[&command[..], &["--check", "touch ran; if true"]].concat()),
            &["cannot parse the check"],
        );
    }
    assert!(!home.work.join("ran").exists());

    let settings = std::fs::read_to_string(folder.join("task.json")).unwrap();
    std::fs::write(folder.join("task.json"), settings.replace("\"true\"", "\"(true\"")).unwrap();
    assert_says(text(&home.json(&["task", "show", &id])["problem"]), &["task.json", "cannot parse the check"]);
}

#[test]
fn a_checks_long_output_keeps_its_middle() {
    let home = Home::with_script("cat > prompt; echo GOAL MET");

    home.exits(3, &["goal", "start", "Fix", "--rounds", "2", "--check", "seq 20000; false"]);

    assert_says(&std::fs::read_to_string(home.work.join("prompt")).unwrap(), &["\n10000\n"]);
}

#[test]
fn a_skip_shows_the_gates_last_words_and_leaves_the_failure_in_the_list() {
    let home = Home::with_script("exit 3");
    home.add_task("Report", &[]);
    home.refused(&["task", "run", "report"]);
    home.text(&["task", "edit", "report", "--when", "seq 900; echo KeyError >&2; exit 1"]);

    home.refused(&["task", "run", "report"]);
    home.refused(&["task", "run", "report"]);

    assert_eq!(each(&home.json(&["task", "runs", "report"]), "status"), ["skipped", "failed"]);
    assert_says(&home.text(&["task", "runs", "report"]), &["KeyError"]);
    assert_says(&home.text(&["task", "list"]), &["failed"]);
}

#[test]
fn a_run_is_stopped_in_its_gate() {
    let home = Home::with_script("true");
    let _service = home.serve();
    let (_, folder) = home.add_task("Report", &["--when", "echo in > gate; sleep 600"]);
    let mut run = home.spawn(&["task", "run", "report"]);
    until_written(folder.join("workspace/gate"));

    assert_eq!(home.json(&["task", "stop", "report"])["status"], "stopped");
    assert!(!run.wait().success());
    assert_says(&home.refused(&["task", "stop", "report"]), &["no run to stop"]);
}

#[test]
fn a_run_that_waits_says_until_when() {
    let home = Home::with_settings(&format!("patience = \"6h\"\n{}", script("echo 'Try later' >&2; exit 75")));
    let _service = home.serve();
    home.add_task("Report", &[]);

    home.spawn(&["task", "run", "report"]).until_printed("Waiting until");

    until("the list shows the wait", || home.text(&["task", "list"]).contains("Waiting").then_some(()));
}

#[test]
fn retry_flags_change_only_what_they_name() {
    let home = Home::with_script("true");
    home.add_task("Report", &["--retry", "2", "--retry-after", "10m"]);
    let edited = |flags: &[&str]| home.json(&[&["task", "edit", "report"], flags].concat())["retry"].clone();

    assert_eq!(edited(&["--retry", "3"]), json!({"times": 3, "after": "10m"}));
    assert_eq!(edited(&["--retry-after", "1h"]), json!({"times": 3, "after": "1h"}));
    assert_eq!(edited(&["--unset", "retry"]), json!(null));
    assert_says(&home.refused(&["task", "edit", "report", "--retry-after", "1h"]), &["needs --retry"]);
}

#[tokio::test]
async fn a_host_confines_a_command_of_its_own() {
    use rota::{ConfinedShell, NewChat, Shell, ShellJob};
    let home = Home::new();
    let rota = rota::builder(&home.home).start().await.unwrap();
    let access = rota.access(NewChat::new(&home.work)).await.unwrap();

    let exit = ConfinedShell::default().run(ShellJob::new("touch inside; touch ../outside", access)).await.unwrap();

    assert_eq!(
        (exit.status, home.work.join("inside").exists(), home.root.join("outside").exists()),
        (Some(1), true, false)
    );
    rota.shutdown().await.unwrap();
}
