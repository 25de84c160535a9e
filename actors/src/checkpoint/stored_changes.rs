//! The changes in the record of a turn, a goal or a run, for `#[serde(with)]`. These types are the stored
//! format, so a field is never renamed, and a new one has a default. [`Changes`] says what each means.

use std::ops::Not;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::ids::ChatId;
use crate::value::{Changes, Commit, FileChange, FileStatus};

/// Most turns change nothing, and then this is `{}`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredChanges {
    #[serde(skip_serializing_if = "is_default")]
    files: Vec<StoredFile>,
    #[serde(skip_serializing_if = "is_default")]
    file_count: usize,
    #[serde(skip_serializing_if = "is_default")]
    lines_added: u64,
    #[serde(skip_serializing_if = "is_default")]
    lines_removed: u64,
    #[serde(skip_serializing_if = "is_default")]
    commits: Vec<StoredCommit>,
    #[serde(skip_serializing_if = "is_default")]
    commit_count: usize,
    #[serde(skip_serializing_if = "is_default")]
    started_from: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    check_files: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    other_chats: Vec<ChatId>,
    #[serde(skip_serializing_if = "is_default")]
    notes: Vec<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct StoredFile {
    path: String,
    status: FileStatus,
    lines_added: Option<u64>,
    lines_removed: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    renamed_from: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    renamed_to: Option<String>,
    kept: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    undone: bool,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct StoredCommit {
    id: String,
    subject: String,
    repository: Option<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub(crate) fn serialize<S: Serializer>(changes: &Option<Arc<Changes>>, to: S) -> Result<S::Ok, S::Error> {
    changes.as_deref().cloned().map(StoredChanges::from).serialize(to)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Arc<Changes>>, D::Error> {
    Ok(Option::<StoredChanges>::deserialize(from)?.map(|stored| Arc::new(stored.into())))
}

impl From<Changes> for StoredChanges {
    fn from(changes: Changes) -> Self {
        let file = |file: FileChange| StoredFile {
            path: file.path,
            status: file.status,
            lines_added: file.lines_added,
            lines_removed: file.lines_removed,
            renamed_from: file.renamed_from,
            renamed_to: file.renamed_to,
            kept: file.kept,
            undone: file.undone,
        };
        let commit = |Commit { id, subject, repository }| StoredCommit { id, subject, repository };
        Self {
            files: changes.files.into_iter().map(file).collect(),
            file_count: changes.file_count,
            lines_added: changes.lines_added,
            lines_removed: changes.lines_removed,
            commits: changes.commits.into_iter().map(commit).collect(),
            commit_count: changes.commit_count,
            started_from: changes.started_from,
            check_files: changes.check_files,
            other_chats: changes.other_chats,
            notes: changes.notes,
        }
    }
}

impl From<StoredChanges> for Changes {
    fn from(stored: StoredChanges) -> Self {
        let file = |file: StoredFile| FileChange {
            path: file.path,
            status: file.status,
            lines_added: file.lines_added,
            lines_removed: file.lines_removed,
            renamed_from: file.renamed_from,
            renamed_to: file.renamed_to,
            kept: file.kept,
            undone: file.undone,
            conflict: None,
            hunks: None,
        };
        let commit = |StoredCommit { id, subject, repository }| Commit { id, subject, repository };
        Self {
            files: stored.files.into_iter().map(file).collect(),
            file_count: stored.file_count,
            lines_added: stored.lines_added,
            lines_removed: stored.lines_removed,
            commits: stored.commits.into_iter().map(commit).collect(),
            commit_count: stored.commit_count,
            started_from: stored.started_from,
            check_files: stored.check_files,
            other_chats: stored.other_chats,
            notes: stored.notes,
            ..Self::default()
        }
    }
}
