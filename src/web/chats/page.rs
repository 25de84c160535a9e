//! A chat, with its latest turns.
//!
//! A turn that has ended never changes, so a live update asks only for what follows the last such turn.

use axum::extract::{Path, Query, State};
use chrono::{DateTime, Utc};
use maud::{Markup, html};
use rota::{Chat, ChatId, Error, ErrorKind, Result, Rota, TurnKind, TurnRecord};
use serde::Deserialize;

use super::turn::{self, Detail};
use super::{goal, title};
use crate::web::icons::Icon;
use crate::web::layout::{Page, Section};
use crate::web::parts::{self, Tone};
use crate::web::reply::PageResult;
use crate::web::{links, live, words};

const PAGE: u32 = 20;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ChatQuery {
    /// Show the turns below this number, in place of the latest.
    before: Option<u64>,
    /// The browser has the turns up to this number.
    after: Option<u64>,
}

/// The turns to send, and how they join those that the browser has.
struct Window {
    turns: Vec<TurnRecord>,
    after: Option<u64>,
    has_earlier: bool,
}

async fn window(rota: &Rota, id: &ChatId, query: &ChatQuery) -> Result<Window> {
    if let Some(after) = query.after {
        for limit in [3, 100] {
            let mut turns = rota.latest_turns(id, None, limit).await?;
            if turns.first().is_some_and(|first| first.number <= after) {
                turns.retain(|turn| turn.number > after);
                return Ok(Window { turns, after: Some(after), has_earlier: false });
            }
        }
    }
    let mut turns = rota.latest_turns(id, query.before, PAGE + 1).await?;
    let has_earlier = turns.drain(..turns.len().saturating_sub(PAGE as usize)).count() > 0;
    Ok(Window { turns, after: None, has_earlier })
}

pub(super) async fn page(
    State(rota): State<Rota>,
    Path(id): Path<ChatId>,
    Query(query): Query<ChatQuery>,
) -> PageResult {
    let Window { turns, after, has_earlier } = window(&rota, &id, &query).await?;
    let chat = rota.chat(&id).await?;
    let now = rota.now();
    let here = links::chat(&id);
    let latest = query.before.is_none();
    // Only the notice of the stop that still holds offers the way on.
    let stopped = chat.goal.as_ref().filter(|goal| latest && !chat.archived && goal::is_stopped(goal));
    let offer = stopped.zip(turns.iter().rfind(|turn| turn.kind == TurnKind::Notice).map(|turn| turn.number));
    let offer_in = |turn: &TurnRecord| offer.filter(|(_, number)| *number == turn.number).map(|(goal, _)| goal);
    let settled = turns.iter().take_while(|turn| turn.ending.is_some() && offer_in(turn).is_none()).last();
    let settled = settled.map(|turn| turn.number).or(after).filter(|_| latest);
    let body = html! {
        div.chat.with-goal[chat.goal.is_some()] data-follows[latest] {
            (head(&chat, &here))
            @if let Some(goal) = &chat.goal { aside #side aria-label="The chat's goal" { (goal::card(&chat, goal, now)) } }
            div.turns #turns data-keep-through=[after.map(|number| format!("turn-{number}"))] {
                @if let Some(note) = chat.note.as_ref().filter(|_| after.is_none()) { (parts::banner("note", Tone::Busy, note)) }
                @if let Some(first) = turns.first().filter(|_| has_earlier) {
                    a.button #earlier href={ (here) "?before=" (first.number) "#end" } { "Earlier turns" }
                }
                @for turn in &turns { (turn::render(&id, turn, Detail::Bounded, offer_in(turn), now)) }
                @if turns.is_empty() && after.is_none() { (invitation()) }
            }
            div.foot #end { @if latest { (composer(&chat, &here, now)) } @else { a.button href=(here) { "Go to the latest turns" } } }
        }
        @if let Some(goal) = &chat.goal { (goal::dialogs(goal)) }
        (parts::confirm("archive", "Archive this chat?", "Its turn stops and its goal pauses. It can still be read and forked.", &format!("{here}/archive"), "Archive chat"))
    };
    let page = Page::new(title(&chat), Section::Chats).watch(live::chat_topic(&id));
    Ok(page.refresh_from(settled.map(|number| format!("{here}?after={number}"))).render(body))
}

/// One turn, with nothing left out.
pub(super) async fn whole_turn(State(rota): State<Rota>, Path((id, number)): Path<(ChatId, u64)>) -> PageResult {
    let chat = rota.chat(&id).await?;
    let found =
        rota.latest_turns(&id, Some(number.saturating_add(1)), 1).await?.pop().filter(|turn| turn.number == number);
    let found = found.ok_or_else(|| Error::new(ErrorKind::NotFound, format!("This chat has no turn {number}.")))?;
    let body = html! {
        header.title { h1 { (title(&chat)) } a.button href=(links::chat(&id)) { "Back to the chat" } }
        div.turns data-still { (turn::render(&id, &found, Detail::Whole, None, rota.now())) }
    };
    Ok(Page::new(title(&chat), Section::Chats).render(body))
}

fn head(chat: &Chat, here: &str) -> Markup {
    html! {
        header.title #chat-head {
            div {
                div.line {
                    h1 { (title(chat)) }
                    @if chat.archived { (parts::badge(Tone::Quiet, "Archived")) }
                    @if chat.full_access { (parts::badge(Tone::Quiet, "Full access")) }
                }
                p.meta {
                    span { (Icon::Folder) code { (words::path(&chat.folder)) } }
                    @for (label, granted) in crate::words::grants(&chat.grants) { span { (label) ":\u{a0}" code { (granted) } } }
                    @if chat.on_branch { span { (Icon::Fork) code { (chat.branch.as_deref().unwrap_or("on a branch")) } } }
                    @if let Some(agent) = chat.model.as_ref().or(chat.agent.as_ref()) { span { (agent) } }
                    @if let Some(task) = &chat.task { a href=(links::task(task)) { "Open task" } }
                    @if let Some(origin) = chat.forked_from.first() { a href=(links::chat(origin)) { "Forked from another chat" } }
                }
            }
            div.actions {
                a.button href=(links::changes_from(&chat.id, 1)) { (Icon::Diff) span { "Changes" } }
                (parts::action(&format!("{here}/fork"), Icon::Fork, "Fork", false))
                @if !chat.archived { (parts::opener("archive", Icon::Archive, "Archive", false)) }
            }
        }
    }
}

fn invitation() -> Markup {
    let how = html! { "Write a message. Or type " code { "/goal" } " and an objective, and the agent works on it in rounds." };
    parts::empty("Nothing here yet", how, html! {})
}

fn composer(chat: &Chat, here: &str, now: DateTime<Utc>) -> Markup {
    html! {
        div.actions #status {
            @if let Some(goal) = &chat.goal { (goal::pill(goal)) }
            @if chat.waiting_messages > 0 { (parts::badge(Tone::Busy, words::count(chat.waiting_messages as u64, "message") + " queued")) }
            @if let Some(wait) = chat.waiting.as_ref().filter(|_| chat.goal.is_none()) { p.muted #waiting { (goal::waiting(wait, now)) } }
            @if chat.running || (chat.waiting.is_some() && chat.goal.is_none()) { div.push #stop { (parts::action(&format!("{here}/stop"), Icon::Stop, "Stop", false)) } }
        }
        @if chat.archived {
            p.card.nothing { "This chat is archived. Fork it to go on." }
        } @else {
            form #composer method="post" action={ (here) "/send" } data-composer {
                (parts::refusal())
                div.composer data-fields {
                    textarea name="text" rows="1" required aria-label="Message" autofocus[chat.title.is_empty()] data-slash
                        placeholder="Write a message, or /goal" {}
                    button.primary aria-label="Send" { (Icon::Send) }
                }
            }
        }
    }
}
