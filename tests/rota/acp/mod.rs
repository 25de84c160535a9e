//! The `acp` agent, against an agent that the test plays, and against the real opencode.

mod failures;
mod hosts;
mod opencode;
mod outages;
mod peer;
mod permissions;
mod sessions;
mod tools;
mod turns;
mod usage;

use std::ops::Deref;

use serde_json::Value;

use self::peer::Peer;
use crate::fixture::home::{Home, Running, Service, until};

/// A running service whose only agent is a [`Peer`].
struct Desk {
    service: Service,
    home: Home,
}

impl Deref for Desk {
    type Target = Home;

    fn deref(&self) -> &Home {
        &self.home
    }
}

impl Desk {
    fn new() -> Self {
        Self::with(&peer::settings(""))
    }

    fn with(settings: &str) -> Self {
        let home = Home::with_settings(settings);
        Self { service: home.serve(), home }
    }

    /// Starts a goal, and returns its chat.
    fn start(&self, flags: &[&str]) -> String {
        let goal = self.json(&[&["goal", "start", "Paint the fence", "--detach"], flags].concat());
        goal["chat"].as_str().unwrap().to_owned()
    }

    /// Starts a goal of one round, and waits until the agent is in it.
    fn in_a_round(&self, flags: &[&str]) -> (String, Peer) {
        let chat = self.start(&[&["--rounds", "1"], flags].concat());
        let mut peer = Peer::new(self);
        peer.prompted();
        (chat, peer)
    }

    fn new_chat(&self) -> String {
        self.json(&["chat", "new"])["id"].as_str().unwrap().to_owned()
    }

    fn send(&self, chat: &str, text: &str) -> Running {
        self.spawn(&["chat", "send", chat, text])
    }

    #[track_caller]
    fn stopped(&self, chat: &str) -> Value {
        until("the goal stops", || Some(self.json(&["goal", "show", chat])).filter(|goal| goal["state"] != "active"))
    }

    /// The entries of all the chat's turns.
    fn entries(&self, chat: &str) -> Vec<Value> {
        let chat = self.json(&["chat", "show", chat]);
        chat["turns"].as_array().unwrap().iter().flat_map(|turn| turn["entries"].as_array().unwrap().clone()).collect()
    }

    /// The text of the entries of one type.
    fn texts(&self, chat: &str, kind: &str) -> Vec<String> {
        let entries = self.entries(chat).into_iter().filter(|entry| entry["type"] == kind);
        entries.map(|entry| entry["text"].as_str().unwrap().to_owned()).collect()
    }

    /// Kills the service, and starts it again.
    fn crash(&mut self) {
        self.service.process.signal(rustix::process::Signal::KILL);
        self.service.process.wait();
        self.service = self.home.serve();
    }
}

#[track_caller]
fn assert_says(text: &Value, part: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(part)), "{text} does not say {part:?}");
}
