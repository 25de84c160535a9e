//! Either program, in a home with the release's starter settings and two scripted agents.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::fixture::home::{Home, Service, script};
use crate::fixture::model::{Model, call, say};

/// It does what a word in brackets asks for, anywhere in the chat.
const AGENT: &str = r#"case $(cat) in
    *\[hang\]*) exec sleep 600 ;;
    *\[fail\]*) echo "No luck." >&2; exit 1 ;;
    *\[block\]*) echo "GOAL BLOCKED: A key." ;;
    *\[wait\]*) echo "GOAL WAIT 50m: A build." ;;
    *\[idle\]*) echo "Round $ROTA_ROUND." ;;
    *) echo Done.; echo "GOAL MET" ;;
esac"#;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Program {
    Released,
    Today,
}

impl Program {
    fn path(self) -> PathBuf {
        match self {
            Self::Released => super::given("ROTA_RELEASED"),
            Self::Today => env!("CARGO_BIN_EXE_rota").into(),
        }
    }
}

pub(super) struct Workplace {
    pub(super) program: Program,
    service: Option<Service>,
    pub(super) home: Home,
    _model: Model,
}

impl Workplace {
    pub(super) fn new(program: Program) -> Self {
        let write = call("write", json!({"path": "out", "content": "42"}));
        let model = Model::start([write, call("goal_met", json!({"summary": "Written."})), say("Done.")]);
        let agents = script(AGENT) + &model.settings();
        let released = Self { program: Program::Released, service: None, home: Home::new(), _model: model };
        released.run("task list");
        let starter = fs::read_to_string(released.home.home.join("config.toml")).unwrap();
        released.home.set(&format!("default_agent = \"script\"\n{starter}\n{agents}"));
        fs::write(released.home.work.join("notes.md"), "From a file.\n").unwrap();
        // `true` stands in for the file manager.
        fs::create_dir(released.home.root.join("bin")).unwrap();
        symlink("/usr/bin/true", released.home.root.join("bin/xdg-open")).unwrap();
        Self { program, ..released }
    }

    /// The program with these arguments, which a shell splits into words.
    fn command(&self, arguments: &str) -> Command {
        let usual = self.home.command([""; 0]);
        let mut command = Command::new("sh");
        command
            .arg("-c")
            .arg(format!(r#"PATH=$HOME/bin:$PATH DISPLAY=none exec "$0" {arguments}"#))
            .arg(self.program.path());
        command.env_clear().envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.current_dir(&self.home.work);
        command
    }

    /// The exit status with `--json`, and the value printed, or else the text of both streams.
    pub(super) fn run(&self, arguments: &str) -> (i32, Value) {
        let output = self.command(&format!("{arguments} --json")).output().unwrap();
        let text = || crate::fixture::home::printed(&output).into();
        (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap_or_else(|_| text()))
    }

    pub(super) fn help(&self, command: &[String]) -> String {
        let output = self.command(&format!("{} --help", command.join(" "))).output().unwrap();
        assert!(output.status.success(), "rota {command:?} has no help");
        String::from_utf8(output.stdout).unwrap()
    }

    pub(super) fn serve(&mut self, arguments: &str) {
        self.service = Some(self.home.serve_by(self.command(arguments)));
    }

    pub(super) fn service(&self) -> &Service {
        self.service.as_ref().expect("a route comes after `rota serve`")
    }

    /// Kills the service, and starts today's in its place.
    pub(super) fn upgrade(&mut self) {
        self.service = None;
        self.program = Program::Today;
        self.serve("serve --port 0");
    }
}

pub(super) fn request(service: &Service, method: Method, path: &str) -> RequestBuilder {
    let client = crate::fixture::http().timeout(std::time::Duration::from_secs(120)).build().unwrap();
    client.request(method, format!("{}/api/v1{path}", service.url)).bearer_auth(&service.token)
}

/// The status of a route's answer, and its value.
pub(super) async fn ask(service: &Service, method: Method, path: &str, body: &str) -> (i32, Value) {
    let answer = request(service, method, path).body(body.to_owned()).send().await.unwrap();
    (answer.status().as_u16().into(), answer.json().await.unwrap())
}
