//! The test plays the agent, in plain JSON. Rota starts a confined script that relays its streams to the test.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::fixture::home::{Home, until};

/// Its pipes are not named by its id, which another chat's process may have too.
const RELAY: &str =
    "p=$(mktemp relay.XXXXXX); mkfifo $p.in $p.out; exec 3<&0; cat <&3 > $p.in & echo $$ $p > started; cat $p.out";

pub(super) fn command() -> [&'static str; 3] {
    ["sh", "-c", RELAY]
}

/// The settings of an agent that first runs `before`.
pub(super) fn settings(before: &str) -> String {
    format!("[agents.peer]\nkind = \"acp\"\ncommand = {}\n", json!(["sh", "-c", format!("{before}\n{RELAY}")]))
}

/// One side of a JSON-RPC connection.
pub(super) struct Wire {
    incoming: Receiver<Value>,
    outgoing: Box<dyn Write>,
    last_id: u64,
}

impl Wire {
    fn new(input: impl Read + Send + 'static, output: impl Write + 'static) -> Self {
        let (sender, incoming) = mpsc::channel();
        let mut lines = BufReader::new(input).lines().map_while(Result::ok);
        std::thread::spawn(move || lines.try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap())));
        Self { incoming, outgoing: Box::new(output), last_id: 0 }
    }

    #[track_caller]
    fn next(&self) -> Value {
        self.incoming.recv_timeout(Duration::from_secs(60)).expect("Rota sends a message")
    }

    #[track_caller]
    pub(super) fn expect(&self, method: &str) -> Value {
        let message = self.next();
        assert_eq!(message["method"], method, "{message}");
        message
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> std::io::Result<()> {
        self.outgoing.write_all(bytes)
    }

    pub(super) fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        // Rota may have ended the agent by now, which the test sees in the chat.
        let _ = self.write(format!("{message}\n").as_bytes());
    }

    pub(super) fn answer(&mut self, request: &Value, result: Value) {
        self.send(json!({"id": request["id"], "result": result}));
    }

    pub(super) fn refuse(&mut self, request: &Value, code: i32, message: &str) {
        self.send(json!({"id": request["id"], "error": {"code": code, "message": message}}));
    }

    /// Returns the whole response.
    #[track_caller]
    pub(super) fn ask(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        let response = self.next();
        assert_eq!(response["id"], self.last_id, "{response}");
        response
    }
}

/// One process of the agent. Its session is `s1`.
pub(super) struct Peer {
    pub(super) wire: Wire,
    /// As the agent itself knows it.
    pub(super) pid: String,
    /// The parameters with which the session was opened.
    pub(super) opened: Value,
    prompt: Value,
}

impl Peer {
    /// Waits for Rota to start the agent.
    pub(super) fn started(home: &Home) -> Self {
        let marker = home.work.join("started");
        let line = until("the agent starts", || Some(fs::read_to_string(&marker).ok()?.strip_suffix('\n')?.to_owned()));
        fs::remove_file(marker).unwrap();
        let (pid, pipes) = line.split_once(' ').unwrap();
        let input = File::open(home.work.join(format!("{pipes}.in"))).unwrap();
        let output = File::create(home.work.join(format!("{pipes}.out"))).unwrap();
        Self { wire: Wire::new(input, output), pid: pid.to_owned(), opened: Value::Null, prompt: Value::Null }
    }

    pub(super) fn greeted(home: &Home, capabilities: Value) -> Self {
        let mut peer = Self::started(home);
        let greeting = peer.wire.expect("initialize");
        peer.wire.answer(&greeting, json!({"protocolVersion": 1, "agentCapabilities": capabilities}));
        peer
    }

    /// An agent with no optional capability, in a new session.
    pub(super) fn new(home: &Home) -> Self {
        Self::greeted(home, json!({})).open("session/new")
    }

    #[track_caller]
    pub(super) fn open(mut self, method: &str) -> Self {
        let request = self.wire.expect(method);
        self.wire.answer(&request, json!({"sessionId": "s1"}));
        Self { opened: request["params"].clone(), ..self }
    }

    /// Waits for a turn, and returns its prompt.
    #[track_caller]
    pub(super) fn prompted(&mut self) -> String {
        self.prompt = self.wire.expect("session/prompt");
        assert_eq!(self.prompt["params"]["sessionId"], "s1");
        self.prompt["params"]["prompt"][0]["text"].as_str().unwrap().to_owned()
    }

    pub(super) fn update(&mut self, kind: &str, mut update: Value) {
        update["sessionUpdate"] = kind.into();
        self.wire.send(json!({"method": "session/update", "params": {"sessionId": "s1", "update": update}}));
    }

    pub(super) fn say(&mut self, text: &str) {
        self.update("agent_message_chunk", json!({"content": {"type": "text", "text": text}}));
    }

    pub(super) fn stop(&mut self, reason: &str) {
        self.wire.answer(&self.prompt, json!({"stopReason": reason}));
    }

    /// Answers the prompt with these fields: a `result` or an `error`.
    pub(super) fn end(&mut self, mut answer: Value) {
        answer["id"] = self.prompt["id"].clone();
        self.wire.send(answer);
    }

    pub(super) fn fail(&mut self, message: &str) {
        self.wire.refuse(&self.prompt, -32603, message);
    }

    /// The command of the session's MCP server.
    pub(super) fn server(&self) -> Vec<&str> {
        let server = &self.opened["mcpServers"][0];
        [&server["command"]].into_iter().chain(server["args"].as_array().unwrap()).flat_map(Value::as_str).collect()
    }

    /// Connects to that server, as an agent does.
    pub(super) fn tools(&self) -> Tools {
        let command = self.server();
        let mut child =
            Command::new(command[0]).args(&command[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut wire = Wire::new(child.stdout.take().unwrap(), child.stdin.take().unwrap());
        let client = json!({"name": "peer", "version": "1"});
        wire.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
        wire.send(json!({"method": "notifications/initialized"}));
        Tools { wire, child }
    }
}

pub(super) struct Tools {
    pub(super) wire: Wire,
    child: Child,
}

impl Tools {
    /// The text of the result, or of the failure.
    pub(super) fn call(&mut self, name: &str, arguments: Value) -> Result<String, String> {
        let response = self.wire.ask("tools/call", json!({"name": name, "arguments": arguments}));
        let text = response["result"]["content"][0]["text"].as_str().ok_or(response["error"].to_string())?.to_owned();
        if response["result"]["isError"] == true { Err(text) } else { Ok(text) }
    }
}

impl Drop for Tools {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
