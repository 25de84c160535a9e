//! One look at a folder, which serves both its checkpoint and the guard against rounds with no progress.
//!
//! It goes from one opened folder to the next and follows no link, so an agent that works meanwhile cannot
//! lead it outside. It measures the whole folder before it stores anything.

mod compare;
mod entry;
mod inner_repositories;
mod output;
mod pool;
mod read;
mod rules;
mod run;
mod under_way;
mod walk;

pub(super) use output::own_output;
pub(super) use run::{LookOrder, look};
