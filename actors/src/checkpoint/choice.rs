//! The files and folders that the owner chose among a chat's changes. Pure.

use std::collections::HashSet;
use std::path::Path;

use super::store::TurnChange;
use crate::base::error::{Error, ErrorKind, Result};

/// Paths as they are shown. With none, all are chosen.
pub(super) struct Choice(Vec<String>);

impl Choice {
    /// A path may be absolute, or have `./` and a last `/`, as a shell completes it.
    pub(super) fn new(paths: &[String], folder: &Path) -> Self {
        let tidy = |path: &String| {
            let inside = Path::new(path).strip_prefix(folder).ok().and_then(Path::to_str).unwrap_or(path);
            inside.split('/').filter(|name| !matches!(*name, "" | ".")).collect::<Vec<_>>().join("/")
        };
        let paths: Vec<_> = paths.iter().map(tidy).collect();
        Self(if paths.contains(&String::new()) { Vec::new() } else { paths })
    }

    /// The chosen ones of `changes`, with the folders that came or went with them.
    pub(super) fn of(&self, mut changes: Vec<TurnChange>) -> Result<Vec<TurnChange>> {
        if self.0.is_empty() {
            return Ok(changes);
        }
        let chosen: HashSet<&str> = self.0.iter().map(String::as_str).collect();
        let above: HashSet<&str> = chosen.iter().flat_map(|path| folders_of(path)).collect();
        let mut unmatched = chosen.clone();
        changes.retain(|TurnChange { step, .. }| {
            let path = step.path.to_string();
            let mut is_chosen = false;
            for choice in folders_of(&path).chain([&*path]).filter(|choice| chosen.contains(choice)) {
                unmatched.remove(choice);
                is_chosen = true;
            }
            is_chosen
                || (above.contains(&*path)
                    && step.before.is_folder() != step.after.is_folder()
                    && !step.before.is_file())
        });
        match self.0.iter().find(|path| unmatched.contains(path.as_str())) {
            Some(path) => Err(Error::new(
                ErrorKind::NotFound,
                format!("{path} is not among the changes of these turns. Give a path as the list of changes has it."),
            )),
            None => Ok(changes),
        }
    }
}

fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}
