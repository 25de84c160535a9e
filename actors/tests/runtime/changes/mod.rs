//! Checkpoints: what turns changed, undo, protected paths, and progress.

mod progress;
mod protect;
mod random_trees;
mod seeing;
mod undoing;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rota_actors::{ChangeFilter, Changes, ChatId, CheckpointSettings, Undo};

use crate::world::World;

/// All that a folder holds: each path's mode, and its content or target.
type Tree = BTreeMap<PathBuf, (u32, Vec<u8>)>;

fn tree(folder: &Path) -> Tree {
    let all = ignore::WalkBuilder::new(folder).standard_filters(false).build().skip(1);
    let entry = |entry: Result<ignore::DirEntry, _>| {
        let path = entry.unwrap().into_path();
        let found = path.symlink_metadata().unwrap();
        let content = match found.file_type() {
            kind if kind.is_symlink() => path.read_link().unwrap().into_os_string().into_encoded_bytes(),
            kind if kind.is_file() => fs::read(&path).unwrap(),
            _ => Vec::new(),
        };
        (path.strip_prefix(folder).unwrap().to_owned(), (found.permissions().mode(), content))
    };
    all.map(entry).collect()
}

fn listed(changes: &Changes) -> Vec<String> {
    changes.files.iter().map(|file| format!("{} {}", file.status, file.path)).collect()
}

impl World {
    async fn with_checkpoints(settings: CheckpointSettings) -> Self {
        Self::with(move |builder| builder.checkpoints(settings.clone())).await
    }

    /// Runs a script in the working folder.
    fn sh(&self, script: &str) {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-ec", script]).current_dir(self.path("work"));
        shell.env("GIT_CONFIG_GLOBAL", "/dev/null");
        for role in ["AUTHOR", "COMMITTER"] {
            shell.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.org");
        }
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn text(&self, path: &str) -> String {
        crate::world::read(self.path("work").join(path))
    }

    fn tree(&self) -> Tree {
        tree(&self.path("work"))
    }

    /// The turn that has started runs a script and replies. It gives the turn's prompt.
    async fn work(&self, script: &str, reply: &str) -> String {
        let held = self.turn().await;
        let prompt = held.turn.prompt().to_owned();
        self.sh(script);
        self.end(held, reply).await;
        prompt
    }

    /// A message, whose turn runs a script.
    async fn ask(&self, chat: &ChatId, script: &str) -> String {
        self.rota.send(chat, "Go on.").await.unwrap();
        self.work(script, "Done.").await
    }

    async fn changes(&self, chat: &ChatId) -> Changes {
        self.rota.changes(chat, ChangeFilter::default()).await.unwrap()
    }

    async fn refusal_of_undo(&self, chat: &ChatId) -> String {
        let before = self.tree();
        let refusal = self.rota.undo(chat, Undo::default()).await.unwrap_err().to_string();
        assert_eq!(self.tree(), before);
        refusal
    }

    /// The remarks of all the chat's turns.
    async fn notes(&self, chat: &ChatId) -> String {
        let entries = self.rota.turns(chat).await.unwrap().into_iter().flat_map(|turn| turn.entries);
        let notes = entries.filter_map(|entry| match entry {
            rota_actors::Entry::Note { text, .. } => Some(text),
            _ => None,
        });
        notes.collect::<Vec<_>>().join("\n")
    }
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
