//! Changed files and commits, as lists.

use maud::{Markup, html};
use rota::{Changes, FileChange, FileStatus};

use crate::web::icons::Icon;
use crate::web::parts::{self, Tone};
use crate::web::{links, words};

const FILES_IN_OUTLINE: usize = 8;
const COMMITS_IN_OUTLINE: usize = 5;

/// One line, which leads to the diff at `address`.
pub(in crate::web) fn brief(changes: Option<&Changes>, address: &str) -> Markup {
    html! {
        @if let Some(changes) = changes.filter(|changes| !changes.is_empty()) { a href=(address) { (changes) } }
    }
}

/// The first few files and commits. Each leads to its diff, among those at `address`, which ends in a query.
pub(in crate::web) fn outline(changes: Option<&Changes>, address: &str) -> Markup {
    let Some(changes) = changes.filter(|changes| !changes.is_empty()) else { return html! {} };
    let shown: Vec<_> = listed(changes).take(FILES_IN_OUTLINE).collect();
    let renames = shown.iter().filter(|file| file.renamed_from.is_some()).count();
    let more = changes.file_count.saturating_sub(shown.len() + renames);
    html! {
        div.outline {
            a.change.all href=(address) { (Icon::Diff) strong { (changes) } span.push { "Review" } }
            @for file in shown {
                // By itself, a renamed file would look new.
                a.change href={ (address) @if file.renamed_from.is_none() { "&path=" (links::escape(&file.path)) } } { (name(file)) (lines(file)) }
            }
            @if more > 0 { a.change.muted href=(address) { "and " (words::count(more as u64, "more file")) } }
            (commits(changes, COMMITS_IN_OUTLINE))
        }
    }
}

/// The files to show. A rename is shown once, under its new name.
pub(super) fn listed(changes: &Changes) -> impl Iterator<Item = &FileChange> {
    changes.files.iter().filter(|file| file.renamed_to.is_none())
}

pub(super) fn name(file: &FileChange) -> Markup {
    let (tone, letter, word) = match file.status {
        _ if file.renamed_from.is_some() => (Tone::Busy, "R", "Renamed"),
        FileStatus::Added => (Tone::Good, "A", "Added"),
        FileStatus::Removed => (Tone::Bad, "D", "Removed"),
        _ => (Tone::Warn, "M", "Changed"),
    };
    html! {
        span.letter.(tone) role="img" aria-label=(word) title=(word) { (letter) }
        code { @if let Some(from) = &file.renamed_from { bdi { (from) } " → " } bdi { (file.path) } }
        @if file.undone { (parts::badge(Tone::Quiet, "Undone")) }
    }
}

pub(super) fn lines(file: &FileChange) -> Markup {
    html! {
        span.counts {
            @if !file.kept { span.muted { "not kept" } }
            @if let Some(added @ 1..) = file.lines_added { span.good { "+" (words::number(added)) } }
            @if let Some(removed @ 1..) = file.lines_removed { span.bad { "−" (words::number(removed)) } }
        }
    }
}

pub(super) fn commits(changes: &Changes, most: usize) -> Markup {
    let more = changes.commit_count.saturating_sub(most);
    html! {
        @for commit in changes.commits.iter().take(most) {
            div.change {
                (Icon::Commit)
                code.muted { (commit.id.get(..8).unwrap_or(&commit.id)) }
                span.subject { (commit.subject) }
                @if let Some(repository) = &commit.repository { code.muted.push { (repository) } }
            }
        }
        @if more > 0 { div.change.muted { "and " (words::count(more as u64, "more commit")) } }
    }
}

pub(super) fn notes(changes: &Changes) -> Markup {
    html! {
        @for (place, note) in changes.notes.iter().enumerate() { (parts::banner(&format!("note-{place}"), Tone::Warn, note)) }
    }
}
