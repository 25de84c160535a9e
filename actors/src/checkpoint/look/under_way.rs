//! A look that is under way: what its threads share.

use std::io;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::signal::Signal;
use crate::checkpoint::coverage::Coverage;
use crate::checkpoint::path::InnerPath;
use crate::checkpoint::protect::Protect;
use crate::checkpoint::settings::CheckpointSettings;
use crate::checkpoint::state::Listing;
use crate::checkpoint::store::{Listings, Store};

/// Gives the device and inode of each file that Rota's own output goes to.
pub(in crate::checkpoint) type FindOutput<'a> = &'a (dyn Fn() -> Vec<(u64, u64)> + Sync);

/// A folder whose listing is not the stored one.
pub(in crate::checkpoint) struct Changed {
    pub(in crate::checkpoint) path: InnerPath,
    pub(in crate::checkpoint) listing: Listing,
    /// Which entries have to be read.
    pub(super) unread: Vec<usize>,
    pub(super) newly_followed: bool,
}

pub(super) struct Look<'a> {
    pub(super) folder: &'a Path,
    pub(super) coverage: &'a Coverage,
    pub(super) protect: &'a Protect,
    pub(super) own_output: LazyLock<Vec<(u64, u64)>, FindOutput<'a>>,
    pub(super) stop: Option<&'a Signal>,
    pub(super) settings: &'a CheckpointSettings,
    pub(super) store: &'a Store,
    pub(super) known: &'a Listings,
    pub(super) in_turn: bool,
    /// Nanoseconds since 1970, by the clock that stamps files.
    pub(super) began: i128,
    pub(super) totals: Totals,
}

#[derive(Default)]
pub(super) struct Totals {
    pub(super) names: AtomicU64,
    pub(super) bytes: AtomicU64,
    pub(super) watched_bytes: AtomicU64,
}

impl Look<'_> {
    pub(super) fn keeps(&self, size: u64, only_watched: bool) -> bool {
        self.settings.enabled && !only_watched && size <= self.settings.max_file
    }

    pub(super) fn check_not_stopped(&self) -> Result<()> {
        match self.stop.is_some_and(Signal::is_given) {
            true => Err(Error::new(ErrorKind::Unavailable, "The turn was stopped first.")),
            false => Ok(()),
        }
    }

    pub(super) fn unreadable(&self, path: &InnerPath, cause: &io::Error) -> Error {
        Error::new(
            ErrorKind::Storage,
            format!("Could not read {}: {cause}.", self.folder.join(path.to_path()).display()),
        )
    }
}
