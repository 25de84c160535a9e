//! When tasks are due, and how many run at once.

mod actor;
mod handle;
mod message;
mod timetable;

pub(crate) use actor::{Agenda, SchedulerActor, SchedulerSeed};
pub(crate) use handle::Scheduler;
pub(crate) use message::Place;
pub(crate) use timetable::Span;
pub use timetable::Timetable;
