//! Turns what is stored of some turns into the changes that the owner sees.

mod diff;
mod fold;

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(super) use fold::Fold;
use fold::{Measure, Trail};

use super::check_files::bears_on;
use super::path::InnerPath;
use super::state::State;
use super::store::Store;
use crate::base::error::Result;
use crate::base::ids::ChatId;
use crate::base::limits::{few, start_of};
use crate::value::{Changes, Commit, FileChange, FileStatus};

/// The files and commits that a summary lists.
const LISTED: usize = 100;
const SUBJECT_BYTES: usize = 200;
/// A whole diff is cut at the first file past this.
const DIFF_BYTES: usize = 16 << 20;

/// How much to say of the changes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum HowMuch {
    /// What the record of a turn, a goal or a run holds. The next round waits for it.
    Summary,
    Files,
    Diff,
}

impl Fold {
    pub(super) fn read(store: &Store, chat: &ChatId, turns: RangeInclusive<u64>) -> Result<Self> {
        let mut fold = Self::default();
        fold.extend(&store.turns(chat, &turns)?, store.changes(chat, &turns)?);
        Ok(fold)
    }

    /// The changes as a record holds them, or `None` if none of the turns has a checkpoint.
    pub(super) fn summary(&mut self, store: &Store, check: Option<&str>) -> Result<Option<Arc<Changes>>> {
        self.has_checkpoint().then(|| self.describe(store, HowMuch::Summary, check).map(Arc::new)).transpose()
    }

    /// `check` is the command of the goal that the turns worked for.
    pub(super) fn describe(&mut self, store: &Store, detail: HowMuch, check: Option<&str>) -> Result<Changes> {
        let deadline = Instant::now() + Duration::from_secs(if detail == HowMuch::Summary { 2 } else { 20 });
        let mask = store.mask();
        let renames = self.renames();
        let mut changes = Changes { diff: (detail == HowMuch::Diff).then(String::new), ..Changes::default() };
        let mut left_out_of_diff = 0;
        for (path, trail) in &mut self.paths {
            let Some(mut file) = file_change(mask.text(path.to_string()), trail) else { continue };
            let is_in_time = Instant::now() < deadline;
            let diff = changes.diff.as_mut().filter(|diff| is_in_time && diff.len() < DIFF_BYTES);
            left_out_of_diff += usize::from(detail == HowMuch::Diff && diff.is_none());
            match renames.get(path) {
                Some(other) => note_rename(&mut file, &mask.text(other.to_string()), trail, store, diff)?,
                None => measure(&mut file, trail, store, is_in_time, diff)?,
            }
            changes.file_count += 1;
            changes.lines_added += file.lines_added.unwrap_or(0);
            changes.lines_removed += file.lines_removed.unwrap_or(0);
            if file.status != FileStatus::Added
                && !file.undone
                && check.is_some_and(|check| bears_on(check, &file.path))
            {
                changes.check_files.push(file.path.clone());
            }
            if detail != HowMuch::Summary || changes.files.len() < LISTED {
                changes.files.push(file);
            }
        }
        let listed = if detail == HowMuch::Summary { LISTED } else { usize::MAX };
        changes.check_files.truncate(listed);
        changes.commit_count = self.commits.len();
        changes.commits.extend(self.commits.iter().take(listed).map(|made| Commit {
            id: made.id.clone(),
            subject: start_of(&mask.text(&made.subject), SUBJECT_BYTES),
            repository: Some(mask.text(&made.repository)).filter(|path| !path.is_empty()),
        }));
        changes.started_from = self.started_from.clone();
        changes.other_chats = self.others.clone();
        changes.notes = self.notes().iter().map(|note| mask.text(note)).collect();
        if left_out_of_diff > 0 {
            let note = format!("The diff is too long, and leaves out {left_out_of_diff} files. Ask for those by path.");
            changes.notes.push(note);
        }
        Ok(changes)
    }

    /// Pairs each removed file with an added one of the same content, and gives each the other's path.
    fn renames(&self) -> HashMap<InnerPath, InnerPath> {
        let content = |state: &State| match state {
            State::File { content, size: 1.., .. } => Some(*content),
            _ => None,
        };
        let unbroken = self.paths.iter().filter(|(_, trail)| trail.stretches.len() == 1);
        let ends = unbroken.filter_map(|(path, trail)| Some((path, trail.ends()?)));
        let mut removed = HashMap::<_, Vec<_>>::new();
        for (path, (before, _)) in ends.clone().rev().filter(|(_, (_, after))| !after.is_file()) {
            removed.entry(content(before)).or_default().push(path);
        }
        removed.remove(&None);
        let mut renames = HashMap::new();
        for (path, (_, after)) in ends.filter(|(_, (before, _))| !before.is_file()) {
            if let Some(from) = removed.get_mut(&content(after)).and_then(Vec::pop) {
                renames.insert(path.clone(), from.clone());
                renames.insert(from.clone(), path.clone());
            }
        }
        renames
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if !self.others.is_empty() {
            let chats = few(self.others.iter());
            notes
                .push(format!("Another chat worked in the folder meanwhile, so some changes may be its own: {chats}."));
        }
        if let Some(problem) = &self.problem {
            notes.push(format!("There is no checkpoint of turn {}. {problem}", few(self.unseen.iter())));
        }
        if !self.closed_late.is_empty() {
            let turns = few(self.closed_late.iter());
            notes.push(format!("The last checkpoint of turn {turns} was taken late, so it may hold later changes."));
        }
        notes
    }
}

/// `None` for a folder, and for a file that is as it was.
fn file_change(path: String, trail: &Trail) -> Option<FileChange> {
    let (before, after) = trail.ends()?;
    let status = match (before.is_file(), after.is_file()) {
        (false, true) => FileStatus::Added,
        (true, true) => FileStatus::Changed,
        (true, false) => FileStatus::Removed,
        (false, false) if trail.stretches.iter().any(|stretch| stretch.before.is_file()) => FileStatus::Removed,
        (false, false) => return None,
    };
    Some(FileChange {
        path,
        status,
        lines_added: Some(0),
        lines_removed: Some(0),
        renamed_from: None,
        renamed_to: None,
        kept: true,
        undone: trail.undone,
        conflict: trail.conflict.map(str::to_owned),
        hunks: None,
    })
}

fn note_rename(
    file: &mut FileChange,
    other: &str,
    trail: &Trail,
    store: &Store,
    diff: Option<&mut String>,
) -> Result<()> {
    if let Some((before, after)) = trail.ends() {
        file.kept = store.is_kept(before)? && store.is_kept(after)?;
    }
    if file.status == FileStatus::Removed {
        file.renamed_to = Some(other.to_owned());
        return Ok(());
    }
    file.renamed_from = Some(other.to_owned());
    if let Some(diff) = diff {
        let path = &file.path;
        let _ = writeln!(
            diff,
            "diff --git a/{other} b/{path}\nsimilarity index 100%\nrename from {other}\nrename to {path}"
        );
    }
    Ok(())
}

/// Counts the file's lines, and adds its part to `diff`.
fn measure(
    file: &mut FileChange,
    trail: &mut Trail,
    store: &Store,
    is_in_time: bool,
    mut diff: Option<&mut String>,
) -> Result<()> {
    for stretch in &mut trail.stretches {
        let before = &stretch.before;
        let after = &stretch.after;
        if let Some(diff) = &mut diff {
            let mut hunks = String::new();
            stretch.measure = Some(diff::compare(store, before, after, Some(&mut hunks))?);
            let modes = diff::modes(before, after);
            let path = &file.path;
            let _ = write!(diff, "diff --git a/{path} b/{path}\n{modes}");
            if hunks.starts_with('@') {
                let side = |prefix, state: &State| {
                    if state.is_file() { format!("{prefix}/{path}") } else { "/dev/null".into() }
                };
                let _ = writeln!(diff, "--- {}\n+++ {}", side("a", before), side("b", after));
            }
            diff.push_str(&hunks);
            file.hunks.get_or_insert_default().extend([modes, hunks]);
        } else if stretch.measure.is_none() && is_in_time {
            stretch.measure = Some(diff::compare(store, before, after, None)?);
        }
        let Measure { kept, lines } = match stretch.measure {
            Some(measure) => measure,
            None => Measure { kept: store.is_kept(before)? && store.is_kept(after)?, lines: None },
        };
        file.kept &= kept;
        file.lines_added = file.lines_added.zip(lines).map(|(sum, (added, _))| sum + added);
        file.lines_removed = file.lines_removed.zip(lines).map(|(sum, (_, removed))| sum + removed);
    }
    Ok(())
}
