//! A chat's turns as text, the same whether they are happening or stored.

use std::collections::HashMap;

use rota::{Changes, ChatId, Ending, Entry, Event, ToolCall, ToolOutput, TurnKind, TurnRecord, Waiting};
use serde_json::Value;

use super::terminal::{TextStyle, glimpse, local, plain};
use crate::words;

const LINE_BYTES: usize = 100;
/// A check has its verdict at the end.
const CHECK_LINES: usize = 8;

/// Takes a chat's events in order, and gives the text for each.
#[derive(Default)]
pub(super) struct Transcript {
    /// Whether the agent's words have left a line unfinished.
    mid_line: bool,
    /// The tools of the calls that have no result yet.
    calls: HashMap<String, String>,
}

impl Transcript {
    /// Nothing, if the event is not about a turn of `of`.
    pub(super) fn event(&mut self, of: &ChatId, event: &Event) -> String {
        match event {
            Event::TurnStarted { chat, turn, .. } if chat == of => self.start(turn),
            Event::TurnEntry { chat, entry, .. } if chat == of => self.entry(entry),
            Event::TurnEnded { chat, turn, .. } if chat == of && turn.kind != TurnKind::Notice => self.end(turn),
            Event::Lagged { .. } => {
                self.line(TextStyle::Faint, "Some output was passed over. `rota chat show` has it all.")
            }
            _ => String::new(),
        }
    }

    pub(super) fn turn(&mut self, turn: &TurnRecord) -> String {
        if turn.kind == TurnKind::Notice {
            return self.line(TextStyle::Warning, turn.notice.as_deref().unwrap_or_default()) + "\n";
        }
        let mut text = self.start(turn);
        text.extend(turn.entries.iter().map(|entry| self.entry(entry)));
        text + &self.end(turn)
    }

    /// Ends the agent's line, if it has not.
    pub(super) fn fresh_line(&mut self) -> &'static str {
        if std::mem::take(&mut self.mid_line) { "\n" } else { "" }
    }

    fn line(&mut self, tone: TextStyle, text: &str) -> String {
        format!("{}{}\n", self.fresh_line(), tone.paint(text.trim_end()))
    }

    fn start(&mut self, turn: &TurnRecord) -> String {
        let notice = turn.notice.as_deref().unwrap_or_default();
        match (turn.kind, turn.round.zip(turn.round_limit)) {
            (TurnKind::Message, _) => {
                self.line(TextStyle::Strong, &format!("> {}", turn.prompt.trim().replace('\n', "\n> ")))
            }
            (_, Some((round, limit))) => self.line(TextStyle::Strong, &format!("{notice} · round {round} of {limit}")),
            _ => self.line(TextStyle::Strong, notice),
        }
    }

    fn entry(&mut self, entry: &Entry) -> String {
        match entry {
            Entry::Text { text, .. } if !text.is_empty() => {
                self.mid_line = !text.ends_with('\n');
                plain(text)
            }
            Entry::ToolCall(call) => {
                self.calls.insert(call.id.clone(), call.name.clone());
                self.line(TextStyle::Busy, &format!("  → {} {}", glimpse(&call.name, LINE_BYTES), subject(call)))
            }
            Entry::ToolResult { id, output, .. } => {
                // With several calls open, a result has to say whose it is.
                let tool = self.calls.remove(id).filter(|_| !self.calls.is_empty());
                let tool = tool.map(|name| format!("{}: ", glimpse(&name, LINE_BYTES))).unwrap_or_default();
                self.line(
                    if output.failed { TextStyle::Bad } else { TextStyle::Faint },
                    &format!("    {tool}{}", gist(output)),
                )
            }
            Entry::Note { text, .. } => {
                self.line(TextStyle::Warning, &format!("  ! {}", text.trim().replace('\n', "\n    ")))
            }
            Entry::Check { command, passed: true, .. } => {
                self.line(TextStyle::Good, &format!("  ✓ Check passed: {command}"))
            }
            Entry::Check { command, output, .. } => {
                let mut text = self.line(TextStyle::Bad, &format!("  ✗ Check failed: {command}"));
                let lines: Vec<_> = output.trim().lines().collect();
                for line in &lines[lines.len().saturating_sub(CHECK_LINES)..] {
                    text += &self.line(TextStyle::Faint, &format!("    {}", words::start(line, 2 * LINE_BYTES)));
                }
                text
            }
            _ => String::new(),
        }
    }

    fn end(&mut self, turn: &TurnRecord) -> String {
        self.calls.clear();
        let Some(end) = turn.ended_at else { return self.line(TextStyle::Busy, "  still working") };
        let mut facts = vec![words::span((end - turn.started_at).to_std().unwrap_or_default())];
        facts.extend((turn.usage.total() > 0).then(|| words::count(turn.usage.total(), "token")));
        facts.extend(turn.usage.cost().map(|cost| format!("cost {}", words::money(cost))));
        facts.extend(turn.model.clone());
        facts.extend(changes_of_turn(turn.number, turn.changes.as_deref()));
        facts.extend(ending(turn).map(str::to_owned));
        self.line(TextStyle::Faint, &format!("  {}", facts.join(" · "))) + "\n"
    }
}

/// With the number that `rota chat changes` and `undo` know the turn by, which need not be its round's.
pub(super) fn changes_of_turn(number: u64, changes: Option<&Changes>) -> Option<String> {
    changes.filter(|changes| !changes.is_empty()).map(|changes| format!("turn {number}: {changes}"))
}

pub(super) fn waiting(wait: &Waiting) -> String {
    format!("Waiting until {}: {}", local(wait.until), wait.reason)
}

/// How a turn ended, unless it was completed.
pub(super) fn ending(turn: &TurnRecord) -> Option<&'static str> {
    match turn.ending? {
        Ending::Completed => None,
        Ending::Stopped => Some("stopped"),
        Ending::TimedOut => Some("timed out"),
        Ending::Interrupted => Some("interrupted"),
        Ending::NotStarted => Some("not started"),
        _ => Some("failed"),
    }
}

/// The argument that says most about a call.
fn subject(call: &ToolCall) -> String {
    let telling = ["command", "pattern", "path", "summary", "reason"];
    match (telling.iter().find_map(|name| call.arguments[name].as_str()), &call.arguments) {
        (Some(text), _) => glimpse(text, LINE_BYTES),
        (None, Value::Object(fields)) if !fields.is_empty() => glimpse(&call.arguments.to_string(), LINE_BYTES),
        (None, _) => String::new(),
    }
}

fn gist(output: &ToolOutput) -> String {
    if let Some(locator) = rota::locator_in(&output.text) {
        return format!("A large result, stored at {}", std::path::Path::new(&locator).display());
    }
    let mut lines = output.text.trim().lines();
    match (lines.next(), lines.count()) {
        (None, _) if output.images.is_empty() => "No output".to_owned(),
        (None, _) => words::count(output.images.len() as u64, "image"),
        (Some(only), 0) => glimpse(only, LINE_BYTES),
        (Some(first), more) => format!("{} (+{})", glimpse(first, LINE_BYTES), words::count(more as u64, "line")),
    }
}
