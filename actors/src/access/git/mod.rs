//! Undoes what a confined agent leaves in a repository's hooks or git settings, which would run as the owner.
//!
//! A chat's [`GitGuard`] takes a baseline before its first process or write. It puts things back when a turn
//! ends, and again when the last process has. Meanwhile the baseline lies in the home, for the next start.

mod baseline;
mod content;
mod find;
mod guard;
mod records;
mod settings;
mod syntax;
mod undo;

pub(super) use find::git_data_outside;
pub use guard::Presence;
pub(crate) use guard::{GitGuard, GitGuards};
