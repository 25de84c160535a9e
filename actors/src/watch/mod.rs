//! Noticing hand edits.

mod actor;
mod watches;

pub(crate) use actor::{WatcherActor, WatcherMessage, WatcherSeed};
