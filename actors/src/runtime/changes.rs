//! The handle's methods for what a chat's turns changed.

use super::Rota;
use crate::base::error::Result;
use crate::base::ids::ChatId;
use crate::value::{ChangeFilter, Changes, Redo, Undo};

/// Changes and undo.
impl Rota {
    /// The files that a chat's turns changed, with their diff, and the commits that they made.
    pub async fn changes(&self, chat: &ChatId, filter: ChangeFilter) -> Result<Changes> {
        self.open()?.chats.changes(chat, filter).await
    }

    /// Puts back what a chat's turns changed, and returns what that did to the folder. Commits stay.
    ///
    /// It is refused while a turn runs in the folder or the chat's goal is active and, unless it is forced,
    /// if one of the files has changed since or was not kept.
    pub async fn undo(&self, chat: &ChatId, undo: Undo) -> Result<Changes> {
        self.open()?.chats.undo(chat, undo).await
    }

    /// Takes back the chat's latest undo, on the same terms.
    pub async fn redo(&self, chat: &ChatId, redo: Redo) -> Result<Changes> {
        self.open()?.chats.redo(chat, redo).await
    }
}
