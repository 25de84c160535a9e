//! Takes one checkpoint: a look, stored together with what it means for the turns that are open.

use std::path::Path;

use super::checkpoints::Checkpoints;
use super::commits::Repository;
use super::look::{self, LookOrder};
use super::restore::Site;
use super::settings::CheckpointSettings;
use super::store::{CheckedTurn, Store, TurnKey};
use crate::base::error::Result;

/// What a checkpoint found.
pub(super) struct Taken {
    pub(super) fingerprint: Option<u64>,
    pub(super) repositories: Vec<Repository>,
    /// Whether the folder holds anything else than at the last look.
    pub(super) is_new: bool,
}

impl Checkpoints {
    /// The folder has to be held. It also closes the turns there that a crash left open.
    pub(super) fn take(&self, store: &Store, settings: &CheckpointSettings, request: &LookOrder) -> Result<Taken> {
        let folder = request.folder;
        let open = store.open_turns_in(folder)?;
        let known = store.listings(folder)?;
        let in_turn = !open.is_empty();
        let found = look::look(request, settings, store, &known, in_turn)?;
        let is_new = found.fingerprint != Some(known.values().fold(0, |sum, it| sum.wrapping_add(it.fingerprint)));
        if !found.changed.is_empty() || !found.gone.is_empty() {
            let steps = if in_turn { found.steps(&known)? } else { Vec::new() };
            let changed = found.changed.iter().map(|changed| (&changed.path, &changed.listing));
            store.add_look(folder, changed, &found.gone, &steps, &open)?;
        }

        let outer = request.coverage.outer_repository.iter().map(|top| Repository::at(top, String::new()));
        let inner =
            found.repositories.iter().map(|path| Repository::at(&folder.join(path.to_path()), path.to_string()));
        let repositories: Vec<_> = outer.chain(inner).collect();
        for TurnKey { chat, number } in open.iter().filter(|turn| !self.folders.is_running(turn, folder)) {
            for mut turn in store.turns(chat, &(*number..=*number))? {
                turn.notes.closed_late = true;
                turn.notes.problem = None;
                turn.close(&repositories);
                store.write_turn(&turn)?;
            }
        }
        Ok(Taken { fingerprint: found.fingerprint, repositories, is_new })
    }

    /// Finishes or clears away the restores in `folder` that were cut off. It has to be held.
    pub(super) fn resume_restores(&self, folder: &Path) -> Result<()> {
        for (restore, phase) in self.store.unfinished_restores()? {
            if restore.record.folder == folder {
                Site::open(&self.store, folder, 0)?.resume(&restore, phase)?;
            }
        }
        Ok(())
    }
}

impl CheckedTurn {
    /// Notes the commits that it made, given the repositories as they stand now.
    pub(super) fn close(&mut self, repositories: &[Repository]) {
        let commits = repositories.iter().flat_map(|repository| {
            let mut before = self.notes.repositories.iter();
            repository.commits_since(before.find(|before| before.repository == repository.position.repository))
        });
        self.notes.commits = commits.collect();
        self.notes.repositories.retain(|position| position.repository.is_empty());
        self.notes.coverage = Default::default();
        self.open = false;
    }
}
