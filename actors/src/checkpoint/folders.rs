//! Who is at work in which folder.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, PoisonError};

use super::store::TurnKey;
use crate::base::by_folder::ByFolder;
use crate::base::ids::ChatId;
use crate::base::paths::overlap;
use crate::base::sync::lock;

#[derive(Default)]
pub(super) struct Folders {
    /// Those that are being looked at or restored.
    held: Mutex<Vec<PathBuf>>,
    released: Condvar,
    running: Mutex<ByFolder<TurnAtWork>>,
}

struct TurnAtWork {
    turn: TurnKey,
    /// The other chats that have worked there since it began.
    others: RefCell<Vec<ChatId>>,
}

/// Keeps other looks and restores out of a folder, and of those in and above it.
pub(super) struct Held<'a> {
    folders: &'a Folders,
    folder: PathBuf,
}

impl Folders {
    pub(super) fn hold(&self, folder: &Path) -> Held<'_> {
        let is_taken = |held: &mut Vec<PathBuf>| held.iter().any(|other| overlap(other, folder));
        let mut held = self.released.wait_while(lock(&self.held), is_taken).unwrap_or_else(PoisonError::into_inner);
        held.push(folder.to_owned());
        Held { folders: self, folder: folder.to_owned() }
    }

    pub(super) fn hold_all(&self) -> Held<'_> {
        self.hold(Path::new(""))
    }

    pub(super) fn enter(&self, turn: &TurnKey, folder: &Path) {
        let mut running = lock(&self.running);
        let mut others = Vec::new();
        for other in running.overlapping(folder).into_iter().filter(|other| other.turn.chat != turn.chat) {
            others.push(other.turn.chat.clone());
            let mut met = other.others.borrow_mut();
            if !met.contains(&turn.chat) {
                met.push(turn.chat.clone());
            }
        }
        running.add(folder, TurnAtWork { turn: turn.clone(), others: others.into() });
    }

    /// Gives the other chats that worked in the turn's folder meanwhile.
    pub(super) fn leave(&self, turn: &TurnKey, folder: &Path) -> Vec<ChatId> {
        let left = lock(&self.running).take(folder, |running| running.turn == *turn);
        left.map(|left| left.others.into_inner()).unwrap_or_default()
    }

    pub(super) fn is_running(&self, turn: &TurnKey, folder: &Path) -> bool {
        lock(&self.running).find(folder, |running| running.turn == *turn).is_some()
    }

    /// A chat whose turn runs in the folder, or in one that overlaps it.
    pub(super) fn chat_in(&self, folder: &Path) -> Option<ChatId> {
        lock(&self.running).overlapping(folder).first().map(|running| running.turn.chat.clone())
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        lock(&self.folders.held).retain(|folder| folder.as_os_str() != self.folder.as_os_str());
        self.folders.released.notify_all();
    }
}
