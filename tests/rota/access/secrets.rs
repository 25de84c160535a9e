//! A secret reaches the chats that were given it, and its value stays out of all that Rota keeps or sends.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use serde_json::json;

use super::{put, reply, round, shell};
use crate::fixture::home::{Home, printed, script, until_written};
use crate::fixture::model::{Model, call, say};

const VALUE: &str = "made-up-4f9d2c71b8";
const LABEL: &str = "[secret:SHOP_KEY]";

fn try_to_store(home: &Home, name: &str, input: &[u8]) -> Output {
    let mut command = home.command(["secret", "set", name]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // It need not read all of an input that is too long.
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap()
}

pub(super) fn with_secret(home: Home) -> Home {
    let stored = try_to_store(&home, "SHOP_KEY", format!("{VALUE}\n").as_bytes());
    assert!(stored.status.success(), "{}", printed(&stored));
    home
}

/// The files beneath the user's home that hold `value`.
fn holders(home: &Home, value: &str) -> Vec<PathBuf> {
    let files = ignore::WalkBuilder::new(&home.root).standard_filters(false).sort_by_file_path(Path::cmp).build();
    let holds = |path: &PathBuf| fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(value));
    let paths = files.flatten().map(ignore::DirEntry::into_path).filter(holds);
    paths.map(|path| path.strip_prefix(&home.root).unwrap().to_owned()).collect()
}

#[test]
fn it_reaches_the_agent_check_and_gate_of_its_task_and_of_no_other() {
    let note = |what| format!("echo {what} $SHOP_KEY >> seen");
    let home = with_secret(Home::with_script(&format!("{}; echo GOAL MET", note("agent"))));
    let seen = |flags: &[&str]| {
        let (task, folder) =
            home.add_task("Shop", &[&["--when", &note("gate"), "--check", &note("check")], flags].concat());
        home.text(&["task", "run", &task]);
        fs::read_to_string(folder.join("workspace/seen")).unwrap()
    };
    assert_eq!(seen(&["--secret", "SHOP_KEY"]), format!("gate {VALUE}\nagent {VALUE}\ncheck {VALUE}\n"));
    assert_eq!(seen(&[]), "gate\nagent\ncheck\n");
}

#[test]
fn what_a_command_agent_prints_in_two_parts_is_nowhere_but_in_the_store() {
    // A pipe gives its reader what has come, so the pause has the halves arrive in two reads.
    let in_halves = "half() { printf %s $SHOP_KEY | head -c 9; sleep 0.1; echo $SHOP_KEY | tail -c +10; }";
    let body = format!(
        "{in_halves}; cat; half; seq 2000; half; half >&2; [ -z \"$ROTA_ROUND\" ] || echo GOAL MET; exit $FAIL"
    );
    let settings = "notify = ['sh', '-c', 'cat >> ~/notified; env >> ~/notified']\n[spill]\nlimit = 1000\n";
    let home = with_secret(Home::with_settings(&format!("{settings}{}", script(&body))));
    let mut serve = home.command(["serve", "--port", "0"]);
    serve.env("ROTA_LOG", "trace");
    let mut service = home.serve_by(serve);

    let (task, _) = home.add_task("Shop", &["--secret", "SHOP_KEY", "--when", "echo $SHOP_KEY"]);
    let said = home.text(&["task", "run", &task]);
    let check = "seq 1800; echo $SHOP_KEY; false";
    let followed = home.exits(3, &["goal", "start", "Try", "--rounds", "2", "--secret", "SHOP_KEY", "--check", check]);
    assert!(until_written(home.root.join("notified")).contains(LABEL));
    service.process.stop();

    assert!(said.contains(LABEL) && followed.contains(LABEL), "{said}{followed}");
    assert!(![said, followed, service.process.printed()].concat().contains(VALUE));
    assert_eq!(holders(&home, VALUE), [Path::new("home/secrets/SHOP_KEY")]);
    assert!(holders(&home, LABEL).iter().any(|path| path.starts_with("tmp")), "no stored result was looked at");
}

#[test]
fn the_cause_of_a_failure_is_masked() {
    let turn = round(&with_secret(Home::new()), "", "echo bad key $SHOP_KEY >&2; false", &["--secret", "SHOP_KEY"]);
    assert!(turn["cause"].as_str().unwrap().contains(&format!("bad key {LABEL}")), "{turn}");
}

#[test]
fn a_model_is_sent_no_value_whether_from_a_tool_a_file_or_the_owner() {
    let home = with_secret(Home::new());
    put(&home, "work/AGENTS.md", &format!("The key is {VALUE}."));
    let model = Model::start([
        shell("echo $SHOP_KEY; echo $OWN_TOKEN; echo $PLAIN"),
        call("read", json!({"path": "AGENTS.md"})),
        call("grep", json!({"pattern": "key"})),
        shell(&format!("echo {VALUE} | wc -c")),
        call("goal_blocked", json!({"reason": format!("Is {VALUE} right?")})),
        say(format!("I tried {VALUE}.")),
    ]);
    let env = "env = { OWN_TOKEN = 'made-up-token', PLAIN = 'plain words' }";
    home.set(&format!("hidden_env = ['*_TOKEN']\n{}{env}", model.settings()));

    let shown = home.exits(3, &["goal", "start", &format!("Try {VALUE}"), "--secret", "SHOP_KEY"]);

    assert_eq!(model.last().results()[0], format!("{LABEL}\n[secret:OWN_TOKEN]\nplain words\n"));
    assert!(!model.last().text.contains(VALUE), "{}", model.last().text);
    assert!(!shown.contains(VALUE), "{shown}");
    // A checkpoint keeps the owner's file exactly.
    let mut holders = holders(&home, VALUE);
    holders.retain(|file| !file.ends_with("checkpoints.db"));
    assert_eq!(holders, ["home/secrets/SHOP_KEY", "work/AGENTS.md"].map(Path::new));
}

#[test]
fn a_providers_key_and_a_passed_token_are_masked_too() {
    let home = Home::new();
    put(&home, "key", "made-up-key-in-a-file\n");
    let model = |name, key| format!("[agents.{name}]\nkind = 'model'\napi = 'openai'\nmodel = 'm'\n{key}\n");
    let models = model("a", "key_env = 'MODEL'") + &model("b", "key_file = '~/key'");
    let agent = script("echo $MODEL $OWN_TOKEN $(cat ~/key)");
    home.set(&format!("default_agent = 'script'\nhidden_env = ['*_TOKEN']\n{models}{agent}pass_env = ['OWN_*']"));
    let (task, _) = home.add_task("Show", &["--full-access"]);

    let mut run = home.command(["task", "run", &task]);
    let said = printed(&run.env("MODEL", "made-up-key").env("OWN_TOKEN", "made-up-token").output().unwrap());
    assert!(said.contains("[secret:MODEL] [secret:OWN_TOKEN] [secret:key]"), "{said}");
}

#[test]
fn a_task_keeps_its_prompt_exactly_and_shows_it_masked() {
    let home = with_secret(Home::with_script("cat"));
    let (task, folder) = home.add_task("Shop", &[]);
    put(&home, &format!("home/tasks/{task}/prompt.md"), &format!("Use {VALUE}.\n"));
    home.text(&["task", "edit", &task, "--name", "Renamed"]);

    for command in [&["task", "show", &task][..], &["task", "diff", &task, "1", "3"], &["task", "run", &task]] {
        let shown = home.json(command).to_string();
        assert!(shown.contains(LABEL) && !shown.contains(VALUE), "{shown}");
    }
    home.text(&["task", "edit", &task, "--prompt", &format!("Use {LABEL}.")]);
    assert_eq!(fs::read_to_string(folder.join("prompt.md")).unwrap(), format!("Use {VALUE}.\n"));
}

#[test]
fn what_a_turn_wrote_is_kept_exactly_and_shown_masked() {
    let home = with_secret(super::git::repository());
    home.set(&script(
        "echo $SHOP_KEY > settings; touch $SHOP_KEY; git add -A; git commit -qm \"Use $SHOP_KEY\"; echo GOAL MET",
    ));
    let goal = home.json(&["goal", "start", "Set up", "--secret", "SHOP_KEY"]);
    let chat = goal["chat"].as_str().unwrap();

    let changes = home.json(&["chat", "changes", chat]);
    assert!(changes["diff"].as_str().unwrap().contains(&format!("+{LABEL}")), "{changes}");
    let others =
        [home.json(&["chat", "show", chat]), home.json(&["chat", "undo", chat]), home.json(&["chat", "redo", chat])];
    for shown in [goal.clone(), changes].iter().chain(&others) {
        assert!(!shown.to_string().contains(VALUE), "{shown}");
    }
    assert_eq!(fs::read_to_string(home.work.join("settings")).unwrap().trim(), VALUE);
    assert!(!holders(&home, VALUE).iter().any(|path| path.to_string_lossy().starts_with("home/rota.db")));
}

#[test]
fn a_value_is_taken_as_it_was_meant_or_refused_by_its_cause() {
    let home = Home::new();
    for (name, input, cause) in [
        ("SHOP-KEY", &b"long enough"[..], "named like a variable"),
        ("../x", b"long enough", "named like a variable"),
        ("ROTA_CHAT", b"long enough", "another name"),
        ("KEY", b"\n", "fewer than 4"),
        ("KEY", b"k\0e\0y\0s\0", "zero byte"),
        ("KEY", b"\xff\xfelong", "UTF-8"),
        ("KEY", &[b'k'; 70_000], "64 KiB"),
    ] {
        let refusal = printed(&try_to_store(&home, name, input));
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert!(try_to_store(&home, "KEY", "\u{feff}two words\r\n".as_bytes()).status.success());
    assert_eq!(reply(&round(&home, "", "printf %s \"$KEY\" | wc -c", &["--secret", "KEY"])).trim(), "9");
    assert_eq!(home.json(&["secret", "list"]), json!([{"name": "KEY"}]));
}

#[test]
fn a_secret_that_is_missing_is_refused_at_the_grant_and_fails_a_later_run() {
    let home = with_secret(Home::with_script("touch ran"));
    assert!(home.refused(&["chat", "new", "--secret", "SHOP"]).contains("rota secret set SHOP"));
    let (task, folder) = home.add_task("Shop", &["--secret", "SHOP_KEY"]);

    assert!(printed(&home.command(["secret", "remove", "SHOP_KEY"]).output().unwrap()).contains(&task));

    assert!(home.json_exits(1, &["task", "run", &task]).to_string().contains("rota secret set SHOP_KEY"));
    assert!(!folder.join("workspace/ran").exists() && holders(&home, VALUE).is_empty());
}

#[test]
fn the_variables_of_a_run_that_started_rota_do_not_pass_for_a_turns_own() {
    let home = Home::with_script("echo \"given: [$(env | grep =outer)]\"; env | grep ^ROTA_ > variables");
    let task = home.json(&["task", "add", "Outer", "--prompt", "Try", "--manual"]);
    home.json(&["task", "run", "outer"]);
    let of_run = fs::read_to_string(Path::new(task["path"].as_str().unwrap()).join("workspace/variables")).unwrap();
    let names = of_run.lines().map(|line| line.split_once('=').unwrap().0).filter(|name| *name != "ROTA_HOME");
    let outer: Vec<_> = names.map(|name| (name, "outer")).collect();
    assert!(outer.contains(&("ROTA_OUT", "outer")), "{of_run}");
    let shown = printed(&home.command(["goal", "start", "Try", "--rounds", "1"]).envs(outer).output().unwrap());
    assert!(shown.contains("given: []"), "{shown}");
}
