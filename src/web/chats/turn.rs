//! One turn: what began it, what the agent said and did, and how it ended.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use maud::{Markup, html};
use rota::{ChatId, Ending, Entry, Goal, ToolCall, ToolOutput, TurnKind, TurnRecord, locator_in};
use serde_json::Value;

use super::goal;
use crate::web::icons::Icon;
use crate::web::parts::{self, Tone};
use crate::web::{changes, links, markdown, words};

/// How much of a tool's text, and of a message or reply, a chat's page shows.
const FOLDED_BYTES: usize = 6 << 10;
const OPEN_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    /// Long texts lose their middle, for a link to the whole turn.
    Bounded,
    Whole,
}

/// `offer` is the stopped goal, if this is the notice of its stop.
pub(super) fn render(
    chat: &ChatId,
    turn: &TurnRecord,
    detail: Detail,
    offer: Option<&Goal>,
    now: DateTime<Utc>,
) -> Markup {
    let texts =
        TextDisplay { chat: chat.clone(), detail, whole: format!("{}/turns/{}", links::chat(chat), turn.number) };
    html! {
        article.turn id={ "turn-" (turn.number) } {
            @if turn.kind == TurnKind::Notice {
                div.notice.(offer.map_or(Tone::Quiet, goal::tone)) {
                    (Icon::Target)
                    p.lines { (turn.notice.as_deref().unwrap_or_default()) }
                    @if let Some(goal) = offer { (goal::way_on(goal)) }
                }
            } @else {
                (opening(turn, &texts))
                div.entries { (entries(turn, &texts)) }
                (changes::outline(turn.changes.as_deref(), &links::changes_of(chat, turn.number)))
                (closing(turn, now))
            }
        }
    }
}

fn opening(turn: &TurnRecord, texts: &TextDisplay) -> Markup {
    html! {
        @if turn.kind == TurnKind::Message {
            div.mine.lines { (texts.bounded(&turn.prompt, OPEN_BYTES)) }
        } @else {
            details.woke {
                summary {
                    (if turn.kind == TurnKind::Round { Icon::Repeat } else { Icon::Clock })
                    strong { (turn.notice.as_deref().unwrap_or_default()) }
                    @if let Some((round, limit)) = turn.round.zip(turn.round_limit) { span { "round " (round) " of " (limit) } }
                }
                @if !turn.prompt.is_empty() { div.card { (texts.verbatim(&turn.prompt)) } }
            }
        }
    }
}

fn closing(turn: &TurnRecord, now: DateTime<Utc>) -> Markup {
    let early = match turn.ending {
        None | Some(Ending::Completed) => None,
        Some(Ending::Stopped) => Some((Tone::Quiet, "Stopped")),
        Some(Ending::Interrupted) => Some((Tone::Warn, "Interrupted")),
        Some(Ending::TimedOut) => Some((Tone::Bad, "Timed out")),
        Some(_) => Some((Tone::Bad, "Failed")),
    };
    html! {
        @if let Some((tone, label)) = early {
            div.ended.lines { (parts::badge(tone, label)) " " (turn.cause.as_deref().unwrap_or_default()) }
        }
        p.meta {
            @if turn.ending.is_none() { span.working { (Icon::Spinner) "Working" } }
            (words::moment(turn.started_at, now))
            @if turn.ending.is_none() || turn.ended_at.is_some() { (words::took(turn.started_at, turn.ended_at, now)) }
            @if turn.usage.total() > 0 { span { (words::compact(turn.usage.total())) " tokens" } }
            @if let Some(model) = &turn.model { span { (model) } }
        }
    }
}

fn entries(turn: &TurnRecord, texts: &TextDisplay) -> Markup {
    let results = results_by_call(&turn.entries);
    html! {
        @for (place, entry) in turn.entries.iter().enumerate() {
            @match entry {
                Entry::Text { text, .. } => (texts.reply(text)),
                Entry::ToolCall(call) => (tool(call, results.get(&place).copied(), turn.ending.is_none(), texts)),
                Entry::Note { text, .. } => div.note.lines { (Icon::Alert) span { (text) } },
                Entry::Check { command, passed, output, .. } => {
                    @let (tone, icon, name) = if *passed { (Tone::Good, Icon::Check, "Check passed") } else { (Tone::Bad, Icon::Cross, "Check failed") };
                    (fold((tone, icon), name, command, texts.output(output), texts.stored_link(output)))
                }
                _ => {}
            }
        }
    }
}

/// Each call's result, by the call's place. Some providers use one id again and again.
fn results_by_call(entries: &[Entry]) -> HashMap<usize, &ToolOutput> {
    let mut waiting = HashMap::new();
    let mut results = HashMap::new();
    for (place, entry) in entries.iter().enumerate() {
        match entry {
            Entry::ToolCall(call) => drop(waiting.insert(&call.id, place)),
            Entry::ToolResult { id, output, .. } => results.extend(waiting.remove(id).map(|call| (call, output))),
            _ => {}
        }
    }
    results
}

fn tool(call: &ToolCall, result: Option<&ToolOutput>, in_flight: bool, texts: &TextDisplay) -> Markup {
    let look = match result {
        Some(output) if output.failed => (Tone::Bad, Icon::Cross),
        Some(_) => (Tone::Good, Icon::Check),
        None if in_flight => (Tone::Busy, Icon::Spinner),
        None => (Tone::Quiet, Icon::Dash),
    };
    let arguments: Vec<_> = match &call.arguments {
        Value::Object(fields) => fields.iter().map(|(name, value)| (name.as_str(), as_text(value))).collect(),
        other => vec![("arguments", as_text(other))],
    };
    let telling =
        arguments.iter().find(|(name, _)| ["command", "pattern", "path"].contains(name)).or(arguments.first());
    let inside = html! {
        dl { @for (name, value) in &arguments { dt { (name) } dd { (texts.verbatim(value)) } } }
        @if let Some(output) = result {
            (texts.output(&output.text))
            @if !output.images.is_empty() { p.nothing { "The agent also got " (words::count(output.images.len() as u64, "image")) "." } }
        }
    };
    fold(
        look,
        &call.name,
        telling.map_or("", |(_, value)| value),
        inside,
        texts.stored_link(result.map_or("", |output| &output.text)),
    )
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned)
}

fn fold((tone, icon): (Tone, Icon), name: &str, gist: &str, inside: Markup, below: Markup) -> Markup {
    html! {
        div.tool {
            details {
                summary { span.tinted.(tone) { (icon) } strong { (name) } code { (words::start(gist, 200)) } }
                (inside)
            }
            (below)
        }
    }
}

/// How a turn's texts are shown.
struct TextDisplay {
    chat: ChatId,
    detail: Detail,
    whole: String,
}

impl TextDisplay {
    fn fits(&self, text: &str, bytes: usize) -> bool {
        self.detail == Detail::Whole || text.len() <= bytes
    }

    fn bounded(&self, text: &str, bytes: usize) -> Markup {
        if self.fits(text, bytes) {
            return html! { (text) };
        }
        let head = text.floor_char_boundary(bytes / 2);
        let tail = text.ceil_char_boundary(text.len() - bytes / 2);
        let left_out = words::bytes((tail - head) as u64);
        html! { (text[..head]) a.left-out href=(self.whole) { "Show the " (left_out) " between" } (text[tail..]) }
    }

    fn verbatim(&self, text: &str) -> Markup {
        parts::verbatim(self.bounded(&words::uncolored(text), FOLDED_BYTES))
    }

    fn output(&self, text: &str) -> Markup {
        if text.is_empty() {
            html! { p.nothing { "No output." } }
        } else {
            self.verbatim(text)
        }
    }

    fn stored_link(&self, text: &str) -> Markup {
        html! {
            @if let Some(locator) = locator_in(text) {
                a.stored-link href=(links::stored(locator, self.chat.as_str())) { (Icon::File) "Open the stored result" }
            }
        }
    }

    /// A reply that was cut is no longer Markdown.
    fn reply(&self, text: &str) -> Markup {
        if text.len() <= OPEN_BYTES && locator_in(text).is_none() {
            return markdown::render(text);
        }
        html! { div.tool { (self.verbatim(text)) (self.stored_link(text)) } }
    }
}
