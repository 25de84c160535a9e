//! What a chat's owner is told of denials.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use crate::base::sync::lock;

/// A program that tries a thousand hosts should not fill the chat.
const MOST_REMARKS: usize = 20;

/// Where whatever confines a chat tells the owner what it has denied or ended.
///
/// The chat shows each remark as a note, after the next tool result or when the turn ends.
#[derive(Clone, Debug, Default)]
pub struct Remarks(Arc<Mutex<RemarkList>>);

#[derive(Debug, Default)]
struct RemarkList {
    of_this_turn: HashSet<String>,
    unshown: Vec<String>,
}

impl Remarks {
    /// Adds a remark, unless the turn has had the same.
    pub fn add(&self, remark: impl Into<String>) {
        let remark = remark.into();
        let mut list = lock(&self.0);
        if list.of_this_turn.len() > MOST_REMARKS || !list.of_this_turn.insert(remark.clone()) {
            return;
        }
        let is_one_too_many = list.of_this_turn.len() > MOST_REMARKS;
        list.unshown.push(if is_one_too_many { "Rota denied more in this turn than it lists.".into() } else { remark });
    }

    /// The same for one that the owner must see, however many came before.
    pub(super) fn insist(&self, remark: String) {
        lock(&self.0).unshown.push(remark);
    }

    pub(crate) fn take(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.0).unshown)
    }

    /// Gives the last of a turn's, and lets the next turn have the same again.
    pub(crate) fn end_turn(&self) -> Vec<String> {
        std::mem::take(&mut *lock(&self.0)).unshown
    }
}
