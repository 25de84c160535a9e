//! Large results: a tool result past the limit moves to a private file, and leaves a preview.
//!
//! A locator is handed out only once its file is complete, and a result that is held in memory is
//! never lost to a failed save.

mod actor;
mod capture;
mod handle;
mod records;
mod rules;
pub(crate) mod scan;
mod settings;
mod store;
mod text;
mod view;

pub use capture::Capture;
pub(crate) use handle::{Spill, USUAL_LIMIT};
pub use rules::locator_in;
pub use settings::SpillSettings;
pub use view::{StoredMatch, StoredPart};
