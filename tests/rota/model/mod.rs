//! The `model` agent, against a scripted model.

mod bad_replies;
mod context;
mod example;
mod failures;
mod fallback;
mod hosts;
mod instructions;
mod keys;
#[cfg(unix)]
mod mcp;
mod outages;
#[cfg(feature = "cli")]
mod program;
mod providers;
#[cfg(feature = "cli")]
mod real;
mod replies;
mod tool_loop;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use chrono::{DateTime, Utc};
use rota::agents::{Api, ModelAgent};
use rota::{
    Builder, ChatId, Clock, Entry, Event, Events, Goal, GoalDraft, GoalState, NewChat, Rota, SpillSettings, Tool,
    ToolCall, ToolOutput, ToolSpec, Turn, async_trait,
};
use rota_actors::testing::ManualClock;
use serde_json::json;
use tempfile::TempDir;

use crate::fixture::model::{Step, call, fail};

const APIS: [Api; 5] = [Api::OpenAi, Api::Anthropic, Api::Gemini, Api::Ollama, Api::OpenAiResponses];
const HOUR: Duration = Duration::from_secs(3600);
const SPILL_LIMIT: usize = 3000;

/// A runtime with one agent, and a folder to work in.
struct Desk {
    rota: Rota,
    folder: PathBuf,
    root: TempDir,
}

impl Desk {
    async fn new(agent: ModelAgent) -> Self {
        Self::open(new_root(), agent).await
    }

    /// With a patience of six hours, on `clock`.
    async fn patient(agent: ModelAgent, clock: &ManualClock) -> Self {
        Self::open_with(new_root(), agent, |builder| builder.clock(clock.clone()).patience(6 * HOUR)).await
    }

    async fn open(root: TempDir, agent: ModelAgent) -> Self {
        Self::open_with(root, agent, |builder| builder).await
    }

    async fn open_with(root: TempDir, agent: ModelAgent, set: impl FnOnce(Builder) -> Builder) -> Self {
        let spill = SpillSettings::default().limit(SPILL_LIMIT).dir(root.path().join("spill"));
        let builder = rota::builder(root.path().join("home")).spill(spill).agent("model", agent.tool(Fill::default()));
        Self { rota: set(builder).start().await.unwrap(), folder: root.path().join("work"), root }
    }

    /// The time that the chat's goal waits for, once it waits for one after `now`.
    async fn waits_until(&self, chat: &ChatId, clock: &ManualClock) -> DateTime<Utc> {
        let mut events = self.rota.events();
        loop {
            let goal = self.rota.goal(chat).await.unwrap();
            assert_eq!(goal.state, GoalState::Active, "{}", goal.status());
            if let Some(waiting) = goal.waiting.filter(|waiting| waiting.until > clock.now()) {
                return waiting.until;
            }
            events.next().await;
        }
    }

    async fn start(&self, draft: GoalDraft) -> ChatId {
        self.rota.start_goal(NewChat::new(&self.folder), draft).await.unwrap().chat
    }

    /// Works a goal until it stops.
    async fn work(&self, rounds: u32) -> Goal {
        let chat = self.start(GoalDraft::new("Paint the fence").rounds(rounds)).await;
        self.rota.goal_stopped(&chat).await.unwrap()
    }

    async fn chat(&self) -> ChatId {
        self.rota.new_chat(NewChat::new(&self.folder)).await.unwrap().id
    }

    async fn ask(&self, chat: &ChatId, text: &str) -> rota::TurnRecord {
        let sent = self.rota.send(chat, text).await.unwrap();
        self.rota.answer(chat, sent.message.unwrap()).await.unwrap()
    }

    async fn entries(&self, chat: &ChatId) -> Vec<Entry> {
        self.rota.turns(chat).await.unwrap().into_iter().flat_map(|turn| turn.entries).collect()
    }

    async fn notes(&self, chat: &ChatId) -> Vec<String> {
        let notes = self.entries(chat).await.into_iter().filter_map(|entry| match entry {
            Entry::Note { text, .. } => Some(text),
            _ => None,
        });
        notes.collect()
    }
}

fn new_root() -> TempDir {
    let root = tempfile::tempdir().unwrap();
    std::fs::create_dir(root.path().join("work")).unwrap();
    root
}

fn clock() -> ManualClock {
    ManualClock::new("2030-01-05T09:00:00Z".parse().unwrap())
}

/// A 429 that says to come back after `wait`.
fn limited(wait: Duration) -> Step {
    fail(429, "Rate limit reached").header("Retry-After", &wait.as_secs().to_string())
}

async fn next_note(events: &mut Events) -> String {
    loop {
        if let Event::TurnEntry { entry: Entry::Note { text, .. }, .. } = events.next().await.unwrap() {
            return text;
        }
    }
}

fn met() -> Step {
    call("goal_met", json!({"summary": "Painted."}))
}

/// Calls for a result of about this many bytes, unlike any before.
fn fill(bytes: usize) -> Step {
    call("fill", json!({"bytes": bytes}))
}

/// A tool of the host's own. It can also give an image, or never return.
#[derive(Default)]
struct Fill(AtomicUsize);

#[async_trait]
impl Tool for Fill {
    fn spec(&self) -> ToolSpec {
        ToolSpec::new("fill", "Gives text.", json!({"type": "object", "properties": {"bytes": {"type": "integer"}}}))
    }

    async fn call(&self, turn: &Turn, call: &ToolCall) -> rota::Result<ToolOutput> {
        if call.arguments["hang"] == true {
            turn.note("Hanging.");
            std::future::pending::<()>().await;
        }
        let bytes = call.arguments["bytes"].as_u64().unwrap_or_default() as usize;
        let output = ToolOutput::text(format!("#{}{}", self.0.fetch_add(1, Ordering::SeqCst), " é.".repeat(bytes / 4)));
        Ok(match call.arguments["image"].as_str() {
            Some(kind) => output.with_image(kind, "UElYRUxT"),
            None => output,
        })
    }
}
