//! Ages chats out, clears away what deleted chats leave outside the database, and keeps the search index near.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::access::Places;
use crate::base::db::{Db, Sql, json};
use crate::base::error::Result;
use crate::base::ids::{ChatId, TaskId};
use crate::base::live::Live;
use crate::base::supervise::{Executor, Timer};
use crate::checkpoint::{Checkouts, Checkpoints};
use crate::goal::{Chats, Searcher, WorkSettings};
use crate::spill::Spill;
use crate::value::Chat;

/// The time between two clean-ups. It is shorter only with a `keep_chats` that is.
const PAUSE: Duration = Duration::from_secs(10 * 60);
const SHORTEST_PAUSE: Duration = Duration::from_secs(10);
const CLEARED_AT_ONCE: u32 = 256;

pub(crate) struct CleanUp {
    pub(crate) executor: Executor,
    pub(crate) db: Arc<Db>,
    pub(crate) places: Arc<Places>,
    pub(crate) spill: Spill,
    pub(crate) chats: Chats,
    pub(crate) searcher: Searcher,
    pub(crate) checkpoints: Arc<Checkpoints>,
    pub(crate) checkouts: Arc<Checkouts>,
    pub(crate) settings: Arc<Live<WorkSettings>>,
    /// Ends the pause between two clean-ups.
    pub(crate) sooner: tokio::sync::Notify,
    pub(crate) owed: SpaceOwed,
}

/// Which stores hold space that was a deleted chat's. To give it back takes a pass over the whole store.
#[derive(Default)]
pub(crate) struct SpaceOwed {
    index: AtomicBool,
    checkpoints: AtomicBool,
}

impl CleanUp {
    /// Once the chat has left the database, a failure is only logged: the next clean-up finishes the rest.
    pub(crate) async fn delete_chat(&self, chat: &ChatId) -> Result<Chat> {
        let deleted = self.chats.delete(chat).await?;
        self.warn_of(self.clear_deleted().await);
        self.warn_of(self.pay_space_owed().await);
        Ok(deleted)
    }

    /// Cleans up now and from time to time, until the timer is dropped.
    pub(crate) fn repeat(self: Arc<Self>) -> Timer {
        self.executor.clone().spawn_wait(async move {
            let mut paid_on = None;
            loop {
                self.warn_of(self.age_out().await);
                self.warn_of(self.clear_deleted().await);
                let today = Some(self.executor.now().date_naive());
                if std::mem::replace(&mut paid_on, today) != today {
                    self.warn_of(self.pay_space_owed().await);
                    self.warn_of(self.forget_those_without_results().await);
                }
                let pause = self.settings.get().keep_chats.map_or(PAUSE, |keep| keep.clamp(SHORTEST_PAUSE, PAUSE));
                tokio::select! {
                    () = self.executor.clock.sleep(pause) => {}
                    () = self.sooner.notified() => {}
                }
                self.warn_of(self.chats.archive_left_over().await);
                // What fails here fails for the next search too, which says so to someone who wants to know.
                let _ = self.searcher.catch_up().await;
            }
        })
    }

    async fn age_out(&self) -> Result<()> {
        match self.settings.get().keep_chats {
            Some(keep) => self.chats.delete_idle_for(keep).await,
            None => Ok(()),
        }
    }

    /// Each step can be repeated.
    async fn clear_deleted(&self) -> Result<()> {
        let mut has_cleared = false;
        loop {
            self.executor.check_open()?;
            let sql = "SELECT id, task FROM deleted_chats WHERE NOT is_cleared LIMIT ?";
            let read = |row: &rusqlite::Row<'_>| {
                let (chat, task) = <(String, Option<String>)>::try_from(row)?;
                Ok((ChatId::from(&*chat), task.as_deref().map(TaskId::from)))
            };
            let deleted = self.db.read(move |db| db.rows(sql, [CLEARED_AT_ONCE], read)).await?;
            if deleted.is_empty() {
                return if has_cleared { self.db.give_back_space().await } else { Ok(()) };
            }
            self.clear(deleted).await?;
            has_cleared = true;
        }
    }

    async fn clear(&self, deleted: Vec<(ChatId, Option<TaskId>)>) -> Result<()> {
        let chats: Vec<_> = deleted.iter().map(|(chat, _)| chat.clone()).collect();
        let forgotten = chats.clone();
        let checkpoints = self.checkpoints.clone();
        let checkouts = self.checkouts.clone();
        let places = self.places.clone();
        let clear = move || {
            for (chat, task) in &deleted {
                // A folder that cannot be removed must not hold up those of all later chats.
                let of_run = task.as_ref().map_or(Ok(()), |task| places.of_run(task, chat).remove());
                let removed = of_run.and(checkouts.forget(chat, task.as_ref()));
                removed.unwrap_or_else(|error| log::warn!("Chat {chat} is deleted, but has left files. {error}"));
            }
            checkpoints.forget(&forgotten)
        };
        let had_checkpoints = self.executor.blocking(clear).await?;
        self.owed.checkpoints.fetch_or(had_checkpoints, Ordering::SeqCst);
        self.owed.index.store(true, Ordering::SeqCst);
        self.mark_cleared(chats).await
    }

    async fn forget_those_without_results(&self) -> Result<()> {
        let chats: Vec<ChatId> =
            self.db.read(|db| db.texts("SELECT id FROM deleted_chats WHERE is_cleared", [])).await?;
        if chats.is_empty() { Ok(()) } else { self.mark_cleared(chats).await }
    }

    /// Those that have stored results stay listed, since only the results of this home's chats age out.
    async fn mark_cleared(&self, chats: Vec<ChatId>) -> Result<()> {
        let spill = self.spill.clone();
        let has_results =
            move |chat: &ChatId| spill.folders_of(chat).iter().any(|folder| folder.try_exists().unwrap_or(true));
        let sort = move || Ok(chats.into_iter().partition::<Vec<_>, _>(has_results));
        let (listed, done) = self.executor.blocking(sort).await?;
        self.db
            .write(move |db| {
                let among = "WHERE id IN (SELECT value FROM json_each(?))";
                db.run(&format!("UPDATE deleted_chats SET is_cleared = TRUE {among}"), [json(&listed)?])?;
                db.run(&format!("DELETE FROM deleted_chats {among}"), [json(&done)?])
            })
            .await
    }

    async fn pay_space_owed(&self) -> Result<()> {
        if self.owed.checkpoints.swap(false, Ordering::SeqCst) {
            let checkpoints = self.checkpoints.clone();
            self.executor.blocking(move || checkpoints.give_back_space()).await?;
        }
        if self.owed.index.swap(false, Ordering::SeqCst) { self.searcher.prune().await } else { Ok(()) }
    }

    fn warn_of(&self, outcome: Result<()>) {
        if let Some(error) = outcome.err().filter(|_| !self.executor.is_closing()) {
            log::warn!("A clean-up is not finished, and is tried again later. {error}");
        }
    }
}
