//! Deleting a chat.

use std::time::Duration;

use super::GoalActor;
use crate::base::duration;
use crate::base::error::Result;
use crate::events::Event;
use crate::goal::store;
use crate::value::Chat;

impl GoalActor {
    /// Gives the chat as it was, or `None` if it stays: it is at work, or has changed within `idle_for`.
    pub(super) async fn delete(&mut self, idle_for: Option<Duration>) -> Result<Option<Chat>> {
        let chat = self.chat();
        let is_at_work = self.in_flight.is_some() || self.run.is_some() || chat.active_goal().is_some();
        // The clock is read anew, since it may have been set back after the clean-up began.
        let age = duration::between(chat.updated_at, self.wiring.executor.now());
        let is_in_use = idle_for.is_some_and(|idle_for| age < idle_for || chat.waiting_messages > 0);
        if is_at_work || is_in_use {
            return Ok(None);
        }
        let id = chat.id.clone();
        self.wiring.db.write(move |db| store::delete(db, &id)).await?;
        self.is_deleted = true;
        self.wiring.events.announce(Event::ChatDeleted { chat: self.chat().id.clone() });
        Ok(Some(self.shown()))
    }
}
