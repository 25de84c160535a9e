//! A stored result, a part at a time.

use std::path::PathBuf;

use axum::extract::{Query, State};
use maud::{Markup, html};
use rota::{Rota, StoredMatch, StoredPart};
use serde::Deserialize;

use super::icons::Icon;
use super::layout::{Page, Section};
use super::reply::PageResult;
use super::{links, parts, words};

const PART: u64 = 64 << 10;
const MATCHES: usize = 100;
/// How much is shown ahead of a match that is opened.
const LEAD: u64 = 1 << 10;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct StoredResultQuery {
    at: PathBuf,
    chat: String,
    offset: u64,
    q: String,
    /// The byte at which the match to scroll to starts.
    found: Option<u64>,
}

pub(super) async fn page(State(rota): State<Rota>, Query(query): Query<StoredResultQuery>) -> PageResult {
    let part = rota.stored_result(&query.at, query.offset, PART as usize).await?;
    let matches = match query.q.as_str() {
        "" => None,
        text => Some(rota.search_stored_result(&query.at, text, MATCHES + 1).await?),
    };
    let here = format!("{}&q={}", links::stored(&query.at, &query.chat), links::escape(&query.q));
    let body = html! {
        header.title {
            div { h1 { "Stored result" } p.meta { span { (words::bytes(part.size)) } code { (query.at.display()) } } }
            (search_box(&query))
            @if !query.chat.is_empty() { a.button href=(links::chat(&query.chat.as_str().into())) { "Back to the chat" } }
        }
        @if let Some(matches) = matches { (match_list(&matches, &here)) }
        (pager(&part, &here))
        div.stored #part { (parts::verbatim(marked(&part, &query))) }
    };
    Ok(Page::new("Stored result", Section::Chats).render(html! { div.stack.wide data-still { (body) } }))
}

fn search_box(query: &StoredResultQuery) -> Markup {
    html! {
        form.search role="search" action="/stored" {
            (Icon::Search)
            input type="hidden" name="at" value=(query.at.display());
            input type="hidden" name="chat" value=(query.chat);
            input type="search" name="q" value=(query.q) placeholder="Search the whole result" aria-label="Search the whole result"
                autocomplete="off" data-slash;
        }
    }
}

fn match_list(matches: &[StoredMatch], here: &str) -> Markup {
    let title = match matches.len() {
        0 => "No match".to_owned(),
        1 => "1 match".to_owned(),
        n @ 2..=MATCHES => format!("{n} matches"),
        _ => format!("The first {MATCHES} matches"),
    };
    let list = html! {
        @if !matches.is_empty() {
            ol.card.matches {
                @for found in matches.iter().take(MATCHES) {
                    li {
                        a href={ (here) "&offset=" (found.byte_offset.saturating_sub(LEAD)) "&found=" (found.byte_offset) "#found" } {
                            span.muted { "Line " (words::number(found.line)) } code { (words::uncolored(&found.window)) }
                        }
                    }
                }
            }
        }
    };
    parts::section("matches", &title, html! {}, list)
}

fn pager(part: &StoredPart, here: &str) -> Markup {
    let at = |offset: u64| format!("{here}&offset={offset}");
    let back = |offset| (part.byte_offset > 0).then(|| at(offset));
    let end = part.next_offset.unwrap_or(part.size);
    let link = |label: &str, address: Option<String>| {
        html! { a.button href=[&address] aria-disabled=[address.is_none().then_some("true")] { (label) } }
    };
    html! {
        nav.pager aria-label="Parts" {
            div.actions { (link("Start", back(0))) (link("Previous", back(part.byte_offset.saturating_sub(PART)))) }
            span.muted { "Bytes " (words::number(part.byte_offset)) "–" (words::number(end)) " of " (words::number(part.size)) }
            div.actions {
                (link("Next", part.next_offset.map(at)))
                (link("End", part.next_offset.map(|_| at(part.size.saturating_sub(PART)))))
            }
        }
    }
}

/// The part's text, with the match that was opened marked.
fn marked(part: &StoredPart, query: &StoredResultQuery) -> Markup {
    let start = query.found.and_then(|found| usize::try_from(found.checked_sub(part.byte_offset)?).ok());
    let Some((before, rest)) = start.and_then(|start| part.text.split_at_checked(start)) else {
        return html! { (words::uncolored(&part.text)) };
    };
    let (found, after) = rest.split_at(rest.chars().take(query.q.chars().count()).map(char::len_utf8).sum());
    html! { (words::uncolored(before)) mark #found { (found) } (words::uncolored(after)) }
}
