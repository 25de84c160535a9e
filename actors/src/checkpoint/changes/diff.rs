//! The diff of one file between two states.

use std::fmt::Write;
use std::time::Duration;

use similar::{DiffTag, TextDiff};

use super::fold::Measure;
use crate::base::error::{Error, ErrorKind, Result};
use crate::checkpoint::content;
use crate::checkpoint::state::State;
use crate::checkpoint::store::Store;

/// A file that is larger is not compared by lines.
const TEXT_BYTES: u64 = 16 << 20;
const MOST_LINES: usize = 500_000;
/// One file's diff is cut here.
const HUNKS_BYTES: usize = 1 << 20;
/// After this the diff is still right, but is not the shortest.
const PATIENCE: Duration = Duration::from_millis(500);

/// Counts the lines and, given `hunks`, writes the diff there. A line that begins with none of ` +-@` is a remark.
pub(super) fn compare(store: &Store, before: &State, after: &State, hunks: Option<&mut String>) -> Result<Measure> {
    let kept = store.is_kept(before)? && store.is_kept(after)?;
    let remark = |hunks: Option<&mut String>, what: &str| {
        if let Some(hunks) = hunks {
            let _ = writeln!(hunks, "{what}: {} before, {} after", size_in_words(before), size_in_words(after));
        }
        Ok(Measure { kept, lines: None })
    };
    if before.content().is_some() && before.content() == after.content() {
        return Ok(Measure { kept, lines: Some((0, 0)) });
    }
    if !kept {
        return remark(hunks, "Not kept, so there is no diff");
    }
    if before.size().max(after.size()) > TEXT_BYTES {
        return remark(hunks, "Too large for a diff");
    }
    let old = bytes(store, before)?;
    let new = bytes(store, after)?;
    if old.contains(&0) || new.contains(&0) {
        return remark(hunks, "Binary file");
    }
    if [&old, &new].iter().any(|text| memchr::memchr_iter(b'\n', text).count() > MOST_LINES) {
        return remark(hunks, "Too large for a diff");
    }
    // Before the diff, whose marks would break up a secret of several lines.
    let mask = store.mask();
    let old = mask.text(String::from_utf8_lossy(&old));
    let new = mask.text(String::from_utf8_lossy(&new));
    // As for git, only a line feed ends a line.
    let old_lines: Vec<_> = old.split_inclusive('\n').collect();
    let new_lines: Vec<_> = new.split_inclusive('\n').collect();
    let diff = TextDiff::configure().timeout(PATIENCE).newline_terminated(true).diff_slices(&old_lines, &new_lines);
    let edits = || diff.ops().iter().filter(|edit| edit.tag() != DiffTag::Equal);
    let added = edits().map(|edit| edit.new_range().len() as u64).sum();
    let removed = edits().map(|edit| edit.old_range().len() as u64).sum();
    if let Some(hunks) = hunks {
        let text = diff.unified_diff().to_string();
        hunks.push_str(&text[..text.floor_char_boundary(HUNKS_BYTES)]);
        if text.len() > HUNKS_BYTES {
            let _ = writeln!(hunks, "\nThe diff is cut here. {} more bytes of it follow.", text.len() - HUNKS_BYTES);
        }
    }
    Ok(Measure { kept, lines: Some((added, removed)) })
}

/// The lines that say how the file's mode or kind changed.
pub(super) fn modes(before: &State, after: &State) -> String {
    let mode = |state: &State| match state {
        State::File { mode, .. } => Some(0o100_000 | mode),
        State::Link { .. } => Some(0o120_000),
        State::Absent | State::Folder { .. } => None,
    };
    match (mode(before), mode(after)) {
        (None, Some(new)) => format!("new file mode {new:o}\n"),
        (Some(old), None) => format!("deleted file mode {old:o}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old:o}\nnew mode {new:o}\n"),
        _ => String::new(),
    }
}

fn size_in_words(state: &State) -> String {
    if state.is_file() { format!("{} bytes", state.size()) } else { "none".to_owned() }
}

fn bytes(store: &Store, state: &State) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match state {
        State::File { content, .. } => content::write(store, content, &mut bytes)
            .map_err(|cause| Error::new(ErrorKind::Storage, format!("A file cannot be compared: {cause}.")))?,
        State::Link { target } => bytes.extend(target),
        State::Absent | State::Folder { .. } => {}
    }
    Ok(bytes)
}
