//! Putting chats away: at the owner's word, with age, and with their task.

use std::path::Path;
use std::time::Duration;

use futures_util::future::join_all;

use super::chats::Chats;
use super::message::{ChatCommand, GoalMessage};
use super::store;
use crate::base::db::Sql;
use crate::base::duration;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids::{ChatId, TaskId};
use crate::value::Chat;

/// They share a commit, which a run may have to wait for.
const AGED_AT_ONCE: u32 = 32;
const ARCHIVED_AT_ONCE: usize = 256;

impl Chats {
    /// Stops a chat that is at work, and deletes it from the database.
    pub(crate) async fn delete(&self, chat: &ChatId) -> Result<Chat> {
        let delete = || self.ask(chat, |reply| GoalMessage::Delete(None, reply));
        if let Some(deleted) = delete().await? {
            return Ok(deleted);
        }
        // Unlike a stop, this lets nothing start again before the delete.
        self.command(chat, ChatCommand::Archive).await?;
        let still_at_work = || Error::new(ErrorKind::Refused, "The chat is archived, but still ending. Try again.");
        delete().await?.ok_or_else(still_at_work)
    }

    /// Deletes the chats of ended runs, and the archived ones, that have not changed for `keep`.
    pub(crate) async fn delete_idle_for(&self, keep: Duration) -> Result<()> {
        let time = duration::before(self.wiring().executor.now(), keep);
        let mut outcome = Ok(());
        let mut after = Default::default();
        loop {
            self.wiring().executor.check_open()?;
            let mut aged = store::ended_before(&self.wiring().db, time, after, AGED_AT_ONCE).await?;
            let deletes = aged
                .iter()
                .map(|(_, chat)| self.ask(&chat.as_str().into(), move |reply| GoalMessage::Delete(Some(keep), reply)));
            // One that cannot be read keeps no other from going.
            outcome = join_all(deletes).await.into_iter().map(gone_is_fine).fold(outcome, Result::and);
            let Some(last) = aged.pop() else { return outcome };
            after = last;
        }
    }

    /// Archives the chats of a task's runs, and those that work in its folder. `newest` may not be stored yet.
    /// What fails is noted in the database, for [`Chats::archive_left_over`]. An error says that this failed too.
    pub(crate) async fn archive_of_task(&self, task: &TaskId, folder: &Path, newest: Option<ChatId>) -> Result<()> {
        let db = &self.wiring().db;
        let listed = store::of_task(db, task, folder).await;
        let mut chats = listed.clone().unwrap_or_default();
        chats.extend(newest.filter(|chat| !chats.contains(chat)));
        if let Err(error) = self.archive_all(&chats).await.and(listed) {
            log::warn!("Some chats of task {task} are archived later. {error}");
            store::archive_later(db, task, folder).await?;
        }
        Ok(())
    }

    pub(crate) async fn archive_left_over(&self) -> Result<()> {
        let db = &self.wiring().db;
        let chats: Vec<ChatId> = db.read(|db| db.texts("SELECT id FROM chats_to_archive", [])).await?;
        if chats.is_empty() {
            return Ok(());
        }
        let archived = self.archive_all(&chats).await;
        let sql = "DELETE FROM chats_to_archive \
                   WHERE NOT EXISTS (SELECT 1 FROM chats WHERE chats.id = chats_to_archive.id AND NOT archived)";
        archived.and(db.write(|db| db.run(sql, [])).await)
    }

    async fn archive_all(&self, chats: &[ChatId]) -> Result<()> {
        let mut outcome = Ok(());
        for some in chats.chunks(ARCHIVED_AT_ONCE) {
            let archived = join_all(some.iter().map(|chat| self.command(chat, ChatCommand::Archive))).await;
            outcome = archived.into_iter().map(gone_is_fine).fold(outcome, Result::and);
        }
        outcome
    }
}

fn gone_is_fine<T>(result: Result<T>) -> Result<()> {
    match result {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}
