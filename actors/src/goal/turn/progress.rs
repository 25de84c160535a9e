//! Tells a round that got somewhere from one that did not.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A look ends here. A folder that is larger is taken to have changed, so no working goal is stopped.
const FILES: usize = 100_000;
/// File times are coarse, so the files that changed last are also told apart by their first bytes.
const NEWEST_FILES: usize = 8;
const NEWEST_BYTES: u64 = 64 << 10;

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What a goal has seen since it was last started or resumed.
#[derive(Default)]
pub(super) struct Progress {
    seen: HashSet<u64>,
    /// The folder at the last look, if there has been one.
    folder: Option<Option<u64>>,
}

impl Progress {
    pub(super) fn has_looked(&self) -> bool {
        self.folder.is_some()
    }

    /// Says whether the folder has changed since the last look. It blocks.
    pub(super) fn look(&mut self, folder: &Path) -> bool {
        let now = fingerprint(folder);
        self.folder.replace(now) != Some(now) || now.is_none()
    }

    /// Says whether any of `results` is new.
    pub(super) fn learn(&mut self, results: HashSet<u64>) -> bool {
        let before = self.seen.len();
        self.seen.extend(results);
        self.seen.len() > before
    }
}

/// `None` if the folder is too large to tell.
fn fingerprint(folder: &Path) -> Option<u64> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.hidden(false).parents(false).git_global(false).git_exclude(false).require_git(false);
    walk.filter_entry(|entry| entry.file_name() != ".git" && !has_unreadable_rules(entry.path(), entry.file_type()));
    if has_unreadable_rules(folder, folder.metadata().ok().map(|folder| folder.file_type())) {
        walk.standard_filters(false);
    }
    // A commit changes no file outside .git, but is work all the same.
    let mut sum = hash(folder.join(".git/logs/HEAD").metadata().ok().map(|log| log.len()));
    let mut files: Vec<(Option<SystemTime>, PathBuf)> = Vec::new();
    for (seen, entry) in walk.build().flatten().enumerate() {
        if seen == FILES {
            return None;
        }
        // A folder's time also changes with files that are ignored or already gone.
        let file = entry.metadata().ok().filter(|file| !file.is_dir());
        let stamp = file.as_ref().map(|file| (file.len(), file.modified().ok()));
        sum = sum.wrapping_add(hash((entry.path(), stamp)));
        if let Some(file) = file.filter(std::fs::Metadata::is_file) {
            files.push((file.modified().ok(), entry.into_path()));
            files.sort_unstable_by(|a, b| b.cmp(a));
            files.truncate(NEWEST_FILES);
        }
    }
    Some(hash((sum, files.iter().map(|(_, path)| first_bytes(path).ok()).collect::<Vec<_>>())))
}

/// An ignore file that is a pipe or a device would hang the walk.
fn has_unreadable_rules(path: &Path, kind: Option<std::fs::FileType>) -> bool {
    let odd = |name: &&str| path.join(name).metadata().is_ok_and(|rules| !rules.is_file() && !rules.is_dir());
    kind.is_some_and(|kind| kind.is_dir()) && [".gitignore", ".ignore"].iter().any(odd)
}

fn first_bytes(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    crate::base::disk::open_regular(path)?.0.take(NEWEST_BYTES).read_to_end(&mut bytes).map(|_| bytes)
}
