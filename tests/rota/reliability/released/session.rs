//! A release's session: its commands and requests, a line each. See docs/compatibility.md.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use reqwest::{Method, Response};
use serde_json::{Value, json};

use super::compare::{Likeness, differences};
use super::program::{Program, Workplace, ask, request};

/// Only a session that has already failed waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Session(Vec<Line>);

struct Line {
    /// The variable that takes the answer's id.
    name: Option<String>,
    is_refused: bool,
    likeness: Likeness,
    /// The line is repeated until its answer has a value at this JSON pointer.
    until: Option<String>,
    action: String,
}

/// What a program made of a session.
#[derive(Default)]
pub(super) struct Recording {
    /// For each line, the exit or HTTP status and the value.
    answers: Vec<(i32, Value)>,
    /// By their type.
    events: BTreeMap<String, Vec<Value>>,
}

impl Session {
    pub(super) fn of_release() -> Self {
        let text = std::fs::read_to_string(super::given("ROTA_RELEASED_SESSION")).unwrap();
        Self(text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(Line::parse).collect())
    }

    pub(super) fn uses(&self, command: &str, flag: Option<&str>) -> bool {
        let mut uses = self.0.iter().filter(|line| format!("{} ", line.action).starts_with(&format!("{command} ")));
        uses.any(|line| flag.is_none_or(|flag| line.action.split(' ').any(|word| word == flag)))
    }

    pub(super) async fn record(&self, workplace: &mut Workplace) -> Recording {
        let mut variables = BTreeMap::from([("$work".to_owned(), workplace.home.work.display().to_string())]);
        let mut recording = Recording::default();
        let mut events = None;
        for line in &self.0 {
            let action = variables.iter().fold(line.action.clone(), |action, (name, id)| action.replace(name, id));
            if action.starts_with("rota serve ") {
                workplace.serve(&action["rota ".len()..]);
                events = Some(request(workplace.service(), Method::GET, "/events").send().await.unwrap());
                recording.answers.push((0, Value::Null));
                continue;
            }
            let (status, value) = line.carry_out(&action, workplace).await;
            let is_refused = !matches!(status, 0 | 200 | 201);
            let program = if workplace.program == Program::Today { "Today's program" } else { "The release" };
            assert!(is_refused == line.is_refused, "{program} answers `{}` with {status}: {value}", line.action);
            if let Some(name) = &line.name {
                let id = value["id"].as_str().or(value["chat"].as_str());
                variables.insert(format!("${name}"), id.unwrap_or_else(|| panic!("no id in {value}")).to_owned());
            }
            recording.answers.push((status, value));
        }
        recording.events = read_events(events.expect("a session starts the service"), workplace).await;
        recording
    }

    pub(super) fn differences(&self, now: &Recording, then: &Recording) -> Vec<String> {
        let mut found = Vec::new();
        for (line, ((status, value), (old_status, old_value))) in
            self.0.iter().zip(now.answers.iter().zip(&then.answers))
        {
            if status != old_status {
                found.push(format!("`{}` gave the status {old_status}, and gives {status}", line.action));
            }
            found.extend(differences(value, old_value, line.likeness, &format!("`{}` ", line.action)));
        }
        found.extend(differences(&json!(now.events), &json!(then.events), Likeness::Fields, "events"));
        found
    }
}

impl Line {
    fn parse(text: &str) -> Self {
        let mut words = text.split(' ').peekable();
        let name = (text.split(' ').nth(1) == Some("=")).then(|| words.next().unwrap().to_owned());
        words.next_if_eq(&"=");
        let is_refused = words.next_if_eq(&"!").is_some();
        let likeness = words.next_if_eq(&"~").map_or(Likeness::Meaning, |_| Likeness::Fields);
        let until = words.next_if_eq(&"until").and_then(|_| words.next()).map(str::to_owned);
        Self { name, is_refused, likeness, until, action: words.collect::<Vec<_>>().join(" ") }
    }

    async fn carry_out(&self, action: &str, workplace: &Workplace) -> (i32, Value) {
        let began = Instant::now();
        loop {
            let (status, value) = match action.split_once(' ').unwrap() {
                ("rota", arguments) => workplace.run(arguments),
                (method, rest) => {
                    let (path, body) = rest.split_once(' ').unwrap_or((rest, ""));
                    ask(workplace.service(), method.parse().unwrap(), path, body).await
                }
            };
            if self.until.as_ref().is_none_or(|pointer| value.pointer(pointer).is_some_and(|found| !found.is_null())) {
                return (status, value);
            }
            assert!(began.elapsed() < PATIENCE, "gave up on `{action}`, which answers {value}");
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }
}

/// The events so far. A chat is made to mark their end.
async fn read_events(mut stream: Response, workplace: &Workplace) -> BTreeMap<String, Vec<Value>> {
    let (_, last_chat) = workplace.run("chat new");
    let mut bytes = Vec::new();
    while !String::from_utf8_lossy(&bytes).contains(last_chat["id"].as_str().unwrap()) {
        bytes.extend(stream.chunk().await.unwrap().unwrap());
    }
    let mut events = BTreeMap::<_, Vec<_>>::new();
    for data in String::from_utf8_lossy(&bytes).lines().filter_map(|line| line.strip_prefix("data:")) {
        let Ok(event) = serde_json::from_str::<Value>(data) else { continue };
        events.entry(event["type"].as_str().unwrap().to_owned()).or_default().push(event);
    }
    events
}
