//! Today's program beside a released one. `.ci/released` builds that, and runs these.

mod compare;
mod program;
mod session;

use std::collections::BTreeMap;
use std::fs;

use reqwest::Method;
use serde_json::Value;

use self::compare::{Likeness, differences};
use self::program::{Program, Workplace, ask};
use self::session::Session;
use crate::fixture::home::Service;

#[track_caller]
fn assert_none(what: &str, found: &[String]) {
    assert!(found.is_empty(), "{what}:\n{}", found.join("\n"));
}

#[tokio::test]
#[ignore = "run by .ci/released"]
async fn commands_and_routes_answer_as_they_did() {
    let session = Session::of_release();
    let then = session.record(&mut Workplace::new(Program::Released)).await;
    let now = session.record(&mut Workplace::new(Program::Today)).await;
    assert_none("These answer otherwise than in the release", &session.differences(&now, &then));
}

#[test]
#[ignore = "run by .ci/released"]
fn the_session_uses_every_released_command_and_flag() {
    let session = Session::of_release();
    let workplace = Workplace::new(Program::Released);
    let mut commands = vec![Vec::new()];
    let mut unused = Vec::new();
    while let Some(command) = commands.pop() {
        let help = workplace.help(&command);
        let subcommands: Vec<_> = listed_under(&help, "Commands:").filter(|name| *name != "help").collect();
        if subcommands.is_empty() {
            let name = format!("rota {}", command.join(" "));
            let flags = listed_under(&help, "Options:").filter(|flag| *flag != "--help");
            let missed = [None].into_iter().chain(flags.map(Some)).filter(|flag| !session.uses(&name, *flag));
            unused.extend(missed.map(|flag| format!("{name} {}", flag.unwrap_or_default())));
        }
        commands.extend(subcommands.into_iter().map(|name| [&command[..], &[name.to_owned()]].concat()));
    }
    assert_none("The session leaves these out", &unused);
}

/// The commands or the long flags in one part of a help text.
fn listed_under<'a>(help: &'a str, heading: &'a str) -> impl Iterator<Item = &'a str> {
    let part = help.lines().skip_while(move |line| *line != heading).skip(1);
    let part = part.take_while(|line| line.is_empty() || line.starts_with(' '));
    // A description that wraps is indented further than any entry.
    let entries = part.filter(|line| !line.starts_with("       "));
    entries.filter_map(|entry| entry.split_whitespace().find(|word| !word.ends_with(',')))
}

#[tokio::test]
#[ignore = "run by .ci/released"]
async fn a_home_that_the_release_wrote_opens_whole_and_work_goes_on() {
    let mut workplace = Workplace::new(Program::Released);
    Session::of_release().record(&mut workplace).await;
    let then = read_all(workplace.service()).await;
    assert!(then.len() > 20, "the session left little behind: {:?}", then.keys());

    workplace.upgrade();
    let now = read_all(workplace.service()).await;
    let changed = then.iter().flat_map(|(path, then)| {
        differences(now.get(path).unwrap_or(&Value::Null), then, Likeness::Values, &format!("GET {path} "))
    });
    assert_none("These read otherwise than in the release", &changed.collect::<Vec<_>>());

    let (_, run) = workplace.run("task run Report");
    assert_eq!(run["status"], "succeeded", "{run}");
    let mut chats = then["/chats"].as_array().unwrap().iter();
    let blocked = chats.find(|chat| chat["goal"]["blocker"]["code"] == "needs_you").unwrap();
    let (_, goal) = workplace.run(&format!("goal resume {}", blocked["id"]));
    assert_eq!(goal["rounds"], blocked["goal"]["rounds"].as_u64().unwrap() + 1, "{goal}");
}

/// All that the API tells of a home, by its path.
async fn read_all(service: &Service) -> BTreeMap<String, Value> {
    let mut all = BTreeMap::new();
    let mut paths = ["/chats", "/tasks", "/usage", "/workspaces"].map(str::to_owned).to_vec();
    while let Some(path) = paths.pop() {
        let (status, answer) = ask(service, Method::GET, &path, "").await;
        assert_eq!(status, 200, "GET {path}: {answer}");
        for item in answer.as_array().into_iter().flatten() {
            let id = item["id"].as_str().unwrap_or_default();
            match path.strip_suffix("/versions") {
                Some(task) => paths.push(format!("{task}/diff?from=1&to={}", item["version"])),
                None if path == "/tasks" => {
                    paths.extend(["runs", "versions"].map(|part| format!("/tasks/{id}/{part}")))
                }
                None if path == "/chats" => paths.push(format!("/chats/{id}")),
                None => {}
            }
        }
        all.insert(path, answer);
    }
    all
}

/// The file that a variable of `.ci/released` names.
fn given(variable: &str) -> std::path::PathBuf {
    let path = std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set. Run .ci/released."));
    fs::canonicalize(path).unwrap()
}
