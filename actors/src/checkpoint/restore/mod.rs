//! Puts paths back to kept states, all or none, and through no link.
//!
//! The intent is stored first, then the files are staged beside their places, then the intent is marked,
//! and only then does the folder change. So a crash before the mark is cleared away, and one after it is finished.

mod apply;
mod journal;
mod plan;
mod site;

pub(super) use plan::{CHANGED, NOT_KEPT, RestorePlan, Wish};
pub(super) use site::Site;
