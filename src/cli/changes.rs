//! `rota chat changes`, `undo` and `redo`.

use axum::http::Method;
use clap::Subcommand;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rota::{Changes, FileChange, FileStatus, Redo, Result, Undo};

use super::client::path;
use super::report::{Invocation, Printout};
use super::terminal::{TextStyle, plain};
use crate::words;

#[derive(Subcommand)]
pub(super) enum ChangesCommand {
    /// Show the files that a chat's turns changed, with the diff
    Changes {
        /// The chat's id, or the start of it
        chat: String,
        /// Only those of turn N
        #[arg(long, value_name = "N", conflicts_with = "from")]
        turn: Option<u64>,
        /// Only those of turn N and the later ones
        #[arg(long, value_name = "N")]
        from: Option<u64>,
        /// Only this file, or what is in this folder
        #[arg(long)]
        path: Option<String>,
        /// Only list the files and commits
        #[arg(long)]
        no_diff: bool,
    },
    /// Put back the files that a chat's turns changed
    Undo {
        /// The chat's id, or the start of it
        chat: String,
        /// Only what turn N and the later ones changed
        #[arg(long, value_name = "N")]
        from: Option<u64>,
        /// Only this file or folder, as `rota chat changes` lists it. Can be repeated
        #[arg(long)]
        path: Vec<String>,
        /// Also put back files that have changed since, and pass over those that were not kept
        #[arg(long)]
        force: bool,
        /// Change nothing, and show what it would touch
        #[arg(long, alias = "dry-run")]
        preview: bool,
    },
    /// Take back the latest undo
    Redo {
        /// The chat's id, or the start of it
        chat: String,
        /// Also write over files that have changed since the undo
        #[arg(long)]
        force: bool,
        /// Change nothing, and show what it would touch
        #[arg(long, alias = "dry-run")]
        preview: bool,
    },
}

pub(super) async fn run(command: ChangesCommand, invocation: &Invocation) -> Result<Printout> {
    match command {
        ChangesCommand::Changes { chat, turn, from, path: only, no_diff } => {
            let mut route = format!("{}/changes?no_diff={no_diff}", path("chats", &chat)?);
            route.extend(turn.map(|turn| format!("&turn={turn}")));
            route.extend(from.map(|from| format!("&from={from}")));
            route.extend(only.map(|only| format!("&path={}", utf8_percent_encode(&only, NON_ALPHANUMERIC))));
            let changes: Changes = invocation.briefly(async |client| client.get(&route).await).await?;
            invocation.report(&changes, || whole(&changes))
        }
        ChangesCommand::Undo { chat, from, path: paths, force, preview } => {
            let undo = from.into_iter().fold(Undo::default(), Undo::from);
            let undo = paths.into_iter().fold(undo, Undo::path).force(force).preview(preview);
            let route = path("chats", &chat)? + "/undo";
            let done: Changes =
                invocation.briefly(async |client| client.send(Method::POST, &route, &undo).await).await?;
            let hint = format!("{} rota chat redo {}\n", TextStyle::Faint.paint("Take it back:"), plain(&chat));
            invocation.report(&done, || touched("Undone", &done, preview) + if preview { "" } else { &hint })
        }
        ChangesCommand::Redo { chat, force, preview } => {
            let redo = Redo::default().force(force).preview(preview);
            let route = path("chats", &chat)? + "/redo";
            let done: Changes =
                invocation.briefly(async |client| client.send(Method::POST, &route, &redo).await).await?;
            invocation.report(&done, || touched("Redone", &done, preview))
        }
    }
}

fn whole(changes: &Changes) -> String {
    let mut text = format!("{}\n", TextStyle::Strong.paint(changes));
    text.extend(changes.files.iter().filter(|file| file.renamed_to.is_none()).map(file_line));
    for commit in &changes.commits {
        let id = TextStyle::Faint.paint(commit.id.get(..8).unwrap_or(&commit.id));
        let repository = commit.repository.as_ref().map(|path| format!(" (in {path})")).unwrap_or_default();
        text += &format!("  commit   {id} {}{}\n", plain(&commit.subject), plain(repository));
    }
    text += &notes(changes);
    match changes.diff.as_deref() {
        None | Some("") => text,
        Some(patch) => text + "\n" + &diff(patch),
    }
}

fn touched(verb: &str, done: &Changes, is_preview: bool) -> String {
    let files = words::count(done.file_count as u64, "file");
    let heading = if is_preview { format!("It would touch {files}.") } else { format!("{verb}: {files}.") };
    let lines = done.files.iter().map(|file| {
        let fate = if file.status == FileStatus::Removed { "remove " } else { "restore" };
        let conflict = file.conflict.as_ref().map(|why| TextStyle::Warning.paint(format!("  ({why})")));
        format!("  {fate}  {}{}\n", plain(&file.path), conflict.unwrap_or_default())
    });
    format!("{}\n{}{}", TextStyle::Strong.paint(heading), lines.collect::<String>(), notes(done))
}

fn file_line(file: &FileChange) -> String {
    let status = match file.status {
        _ if file.renamed_from.is_some() => TextStyle::Busy.paint("renamed"),
        FileStatus::Added => TextStyle::Good.paint("added  "),
        FileStatus::Removed => TextStyle::Bad.paint(file.status),
        _ => TextStyle::Warning.paint(file.status),
    };
    let from = file.renamed_from.as_ref().map(|from| format!("{from} -> ")).unwrap_or_default();
    let mut remarks = String::new();
    remarks.extend(file.lines_added.filter(|lines| *lines > 0).map(|lines| format!(" +{lines}")));
    remarks.extend(file.lines_removed.filter(|lines| *lines > 0).map(|lines| format!(" -{lines}")));
    remarks.extend((!file.kept).then_some(" (not kept)"));
    remarks.extend(file.undone.then_some(" (undone)"));
    format!("  {status}  {}{}\n", plain(from + &file.path), TextStyle::Faint.paint(remarks))
}

fn notes(changes: &Changes) -> String {
    changes.notes.iter().map(|note| TextStyle::Warning.paint(note) + "\n").collect()
}

/// A unified diff, in colour.
pub(super) fn diff(diff: &str) -> String {
    let lines = diff.lines().map(|line| {
        let tone = match line.as_bytes() {
            [b'-', b'-', b'-', b' ', ..] | [b'+', b'+', b'+', b' ', ..] | [b'd', b'i', b'f', b'f', ..] => {
                TextStyle::Strong
            }
            [b'@', ..] => TextStyle::Busy,
            [b'+', ..] => TextStyle::Good,
            [b'-', ..] => TextStyle::Bad,
            _ => TextStyle::Plain,
        };
        tone.paint(line) + "\n"
    });
    lines.collect()
}
