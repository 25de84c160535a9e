//! The live actors of one kind, by id.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::Mailbox;
use crate::base::sync::lock;

pub(crate) struct Registry<K, M: Send>(Mutex<BTreeMap<K, Mailbox<M>>>);

impl<K, M: Send> Default for Registry<K, M> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Ord + Clone, M: Send> Registry<K, M> {
    /// Sends to the actor, starting it if need be. The lock is held while `send` runs, so the
    /// actor cannot retire between being found and getting its message.
    pub(crate) fn with<T>(&self, id: &K, start: impl FnOnce() -> Mailbox<M>, send: impl FnOnce(&Mailbox<M>) -> T) -> T {
        send(lock(&self.0).entry(id.clone()).or_insert_with(start))
    }

    /// Sends to the actor if it is live.
    pub(crate) fn with_live<T>(&self, id: &K, send: impl FnOnce(&Mailbox<M>) -> T) -> Option<T> {
        lock(&self.0).get(id).map(send)
    }

    /// Sends to each live actor, in the order of their ids.
    pub(crate) fn with_each<T>(&self, send: impl FnMut(&Mailbox<M>) -> T) -> Vec<T> {
        lock(&self.0).values().map(send).collect()
    }

    /// Removes the actor, unless a message waits for it.
    pub(crate) fn retire(&self, id: &K) -> bool {
        let mut live = lock(&self.0);
        live.get(id).is_some_and(Mailbox::is_empty) && live.remove(id).is_some()
    }

    pub(crate) fn clear(&self) {
        lock(&self.0).clear();
    }
}
