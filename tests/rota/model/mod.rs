//! The `model` agent, against a scripted model.

mod bad_replies;
mod context;
mod example;
mod failures;
mod hosts;
mod instructions;
mod keys;
#[cfg(unix)]
mod mcp;
#[cfg(feature = "cli")]
mod program;
mod providers;
#[cfg(feature = "cli")]
mod real;
mod replies;
mod tool_loop;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use rota::agents::{Api, ModelAgent};
use rota::{
    ChatId, Entry, Event, Events, Goal, GoalDraft, NewChat, Rota, SpillSettings, Tool, ToolCall, ToolOutput, ToolSpec,
    Turn, async_trait,
};
use serde_json::json;
use tempfile::TempDir;

use crate::fixture::model::{Step, call};

const APIS: [Api; 5] = [Api::OpenAi, Api::Anthropic, Api::Gemini, Api::Ollama, Api::OpenAiResponses];
const SPILL_LIMIT: usize = 3000;

/// A runtime with one agent, and a folder to work in.
struct Desk {
    rota: Rota,
    folder: PathBuf,
    root: TempDir,
}

impl Desk {
    async fn new(agent: ModelAgent) -> Self {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("work")).unwrap();
        Self::open(root, agent).await
    }

    async fn open(root: TempDir, agent: ModelAgent) -> Self {
        let spill = SpillSettings::default().limit(SPILL_LIMIT).dir(root.path().join("spill"));
        let builder = rota::builder(root.path().join("home")).spill(spill).agent("model", agent.tool(Fill::default()));
        Self { rota: builder.start().await.unwrap(), folder: root.path().join("work"), root }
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
