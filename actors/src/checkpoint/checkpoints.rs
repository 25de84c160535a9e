//! The checkpoints of one home: reading them, and putting them in order.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use super::changes::{Fold, HowMuch};
use super::choice::Choice;
use super::folders::{Folders, Held};
use super::look::{LookOrder, own_output};
use super::protect::Protect;
use super::settings::CheckpointSettings;
use super::store::Store;
use chrono::{DateTime, Utc};

use crate::access::MaskSource;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids::ChatId;
use crate::base::live::Live;
use crate::value::{ChangeFilter, Changes};

/// The checkpoints of one home.
pub(crate) struct Checkpoints {
    pub(crate) settings: Live<CheckpointSettings>,
    pub(super) store: Store,
    pub(super) folders: Folders,
}

impl Checkpoints {
    pub(crate) fn new(home: &Path, masks: MaskSource, settings: CheckpointSettings) -> Self {
        let store = Store::at(home.join("checkpoints.db"), masks);
        Self { settings: Live::new(settings), store, folders: Folders::default() }
    }

    /// Puts in order what a crash left: undos that were cut off, and turns with no last checkpoint.
    pub(crate) fn recover(&self) -> Result<()> {
        if self.store.is_unused() {
            return Ok(());
        }
        let restores = self.store.unfinished_restores()?.into_iter().map(|(restore, _)| restore.record.folder);
        for folder in restores.collect::<BTreeSet<_>>() {
            let _held = self.folders.hold(&folder);
            if let Err(error) = self.resume_restores(&folder) {
                log::warn!("An undo in {} is not finished. {error}", folder.display());
            }
        }
        for mut turn in self.store.open_turns()? {
            let _held = self.folders.hold(&turn.folder);
            let coverage = &turn.notes.coverage;
            let protect = Protect::new(&coverage.protect)?;
            let request =
                LookOrder { folder: &turn.folder, coverage, protect: &protect, own_output: &own_output, stop: None };
            let taken = self.check_enabled().and_then(|()| self.take(&self.store, &self.settings.get(), &request));
            if let Some(error) = taken.err().filter(|_| protect.is_empty()) {
                turn.open = false;
                turn.notes.problem = Some(error.to_string());
                self.store.write_turn(&turn)?;
            }
        }
        Ok(())
    }

    /// Does now what the first turn would else wait for.
    pub(crate) fn get_ready(&self) {
        if self.settings.get().enabled
            && !self.store.is_unused()
            && let Err(error) = self.store.begin_log()
        {
            log::warn!("{error}");
        }
    }

    /// What a chat's turns changed. `check` is the command of its goal.
    pub(crate) fn changes(
        &self,
        chat: &ChatId,
        folder: &Path,
        filter: &ChangeFilter,
        check: Option<&str>,
    ) -> Result<Changes> {
        let range = filter.turn.or(filter.from).unwrap_or(0)..=filter.turn.unwrap_or(u64::MAX);
        let mut fold = Fold::default();
        let turns = if self.store.is_unused() { Vec::new() } else { self.store.turns(chat, &range)? };
        if !turns.is_empty() {
            let choice = Choice::new(filter.path.as_slice(), folder);
            fold.extend(&turns, choice.of(self.store.changes(chat, &range)?)?);
        }
        let mut changes =
            fold.describe(&self.store, if filter.no_diff { HowMuch::Files } else { HowMuch::Diff }, check)?;
        if turns.is_empty() {
            changes.notes.push(self.why_none().to_owned());
            return Ok(changes);
        }
        changes.can_redo = self.store.latest_undo(chat)?.is_some();
        if turns.iter().any(|turn| self.folders.is_running(&turn.key, &turn.folder)) {
            changes.notes.push("A turn is still running. Its changes show once it has ended.".to_owned());
        }
        Ok(changes)
    }

    /// The same as a record holds it, or `None` if the turns have no checkpoint.
    pub(crate) fn summary(
        &self,
        chat: &ChatId,
        turns: RangeInclusive<u64>,
        check: Option<&str>,
    ) -> Result<Option<Arc<Changes>>> {
        if self.store.is_unused() {
            Ok(None)
        } else {
            Fold::read(&self.store, chat, turns)?.summary(&self.store, check)
        }
    }

    pub(super) fn why_none(&self) -> &'static str {
        match self.settings.get().enabled {
            true => "There are no checkpoints: there are no such turns, or theirs have aged out or were lost.",
            false => "There are no checkpoints, since they are turned off in the settings.",
        }
    }

    /// Refuses globs that are wrong, or that cannot be had.
    pub(crate) fn protect(&self, globs: &[String]) -> Result<Protect> {
        if globs.is_empty() {
            return Ok(Protect::default());
        }
        let protect = Protect::new(globs)?;
        let off = |error| Error::new(ErrorKind::Refused, format!("{error} Turn them on, or protect no paths."));
        self.check_enabled().map(|()| protect).map_err(off)
    }

    fn check_enabled(&self) -> Result<()> {
        self.settings
            .get()
            .enabled
            .then_some(())
            .ok_or_else(|| Error::invalid("Checkpoints are turned off in the settings."))
    }

    /// Holds a folder in which no turn runs.
    pub(super) fn hold_idle(&self, folder: &Path) -> Result<Held<'_>> {
        let held = self.folders.hold(folder);
        if let Some(chat) = self.folders.chat_in(folder) {
            let message = format!("A turn of chat {chat} runs in {}. Wait for it, or stop it.", folder.display());
            return Err(Error::new(ErrorKind::Refused, message));
        }
        self.resume_restores(folder).map(|()| held)
    }

    /// Gives a fork the changes of its history.
    pub(crate) fn fork(&self, from: &ChatId, to: &ChatId) -> Result<()> {
        if self.store.is_unused() { Ok(()) } else { self.store.copy_turns(from, to) }
    }

    /// Removes the checkpoints that are older than `keep`.
    pub(crate) fn age_out(&self, now: DateTime<Utc>) -> Result<()> {
        let Some(keep) = self.settings.get().keep.filter(|_| !self.store.is_unused()) else { return Ok(()) };
        if self.store.forget_before(now.timestamp().saturating_sub_unsigned(keep.as_secs()))? {
            let _held = self.folders.hold_all();
            self.store.collect_garbage()?;
        }
        Ok(())
    }

    pub(crate) fn close(&self) {
        self.store.close();
    }
}
