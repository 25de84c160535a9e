//! A look from its start to what it found.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock};
use std::time::{SystemTime, UNIX_EPOCH};

use super::pool::Pool;
use super::under_way::{Changed, FindOutput, Look, Totals};
use super::walk::{Visit, Walked};

use crate::access::Folder;
use crate::base::error::{Doing, Result};
use crate::base::signal::Signal;
use crate::checkpoint::coverage::Coverage;
use crate::checkpoint::path::InnerPath;
use crate::checkpoint::protect::Protect;
use crate::checkpoint::settings::CheckpointSettings;
use crate::checkpoint::store::{Listings, Store};

/// With fewer folders than this, a second thread costs more than it saves.
const MANY_FOLDERS: usize = 100;

/// What a look is given.
pub(in crate::checkpoint) struct LookOrder<'a> {
    pub(in crate::checkpoint) folder: &'a Path,
    pub(in crate::checkpoint) coverage: &'a Coverage,
    pub(in crate::checkpoint) protect: &'a Protect,
    /// Asked at the first file, so an empty folder does not wait for it.
    pub(in crate::checkpoint) own_output: FindOutput<'a>,
    pub(in crate::checkpoint) stop: Option<&'a Signal>,
}

/// What a look found.
pub(in crate::checkpoint) struct Seen {
    pub(in crate::checkpoint) changed: Vec<Changed>,
    /// The folders that are no longer there, or no longer followed.
    pub(in crate::checkpoint) gone: Vec<InnerPath>,
    /// The same for the same content. `None` if its ignored repositories are too large to tell.
    pub(in crate::checkpoint) fingerprint: Option<u64>,
    /// The folders that hold a `.git`.
    pub(in crate::checkpoint) repositories: Vec<InnerPath>,
}

/// Looks at a folder of which `known` was seen last, and stores the contents that are new.
/// `in_turn` says that a turn has been at work there since.
pub(in crate::checkpoint) fn look(
    request: &LookOrder,
    settings: &CheckpointSettings,
    store: &Store,
    known: &Listings,
    in_turn: bool,
) -> Result<Seen> {
    let &LookOrder { folder, coverage, protect, own_output, stop } = request;
    let began = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos().cast_signed();
    let own_output = LazyLock::new(own_output);
    let totals = Totals::default();
    Look { folder, coverage, protect, own_output, stop, settings, store, known, in_turn, began, totals }.run()
}

impl Look<'_> {
    fn run(&self) -> Result<Seen> {
        let top = Arc::new(Folder::open(self.folder).doing("open", self.folder)?);
        let first = Visit {
            from: top.clone(),
            way: InnerPath::default(),
            path: InnerPath::default(),
            rules: Default::default(),
            standing: Default::default(),
            stamp: 0,
        };
        let parts = Pool::run(vec![first], self.known.len() > MANY_FOLDERS, |pool| {
            let mut walked = Walked::default();
            pool.drain(|visit, more| self.visit(visit, more, &mut walked));
            Ok(walked)
        })?;

        let mut fingerprint = 0_u64;
        let mut changed = Vec::new();
        let mut visited = HashSet::new();
        let mut repositories = Vec::new();
        for part in parts {
            fingerprint = fingerprint.wrapping_add(part.fingerprint);
            changed.extend(part.changed);
            visited.extend(part.visited);
            repositories.extend(part.repositories);
        }
        repositories.sort();
        let can_judge = self.totals.watched_bytes.load(Ordering::Relaxed) <= self.settings.max_folder;
        if !can_judge {
            changed.retain(|folder: &Changed| !folder.listing.only_watched);
        }
        self.read(&top, &mut changed)?;
        for folder in &changed {
            fingerprint = fingerprint.wrapping_add(folder.listing.fingerprint(&folder.path));
        }
        let gone = self.known.keys().filter(|path| !visited.contains(*path)).cloned().collect();
        Ok(Seen { changed, gone, fingerprint: can_judge.then_some(fingerprint), repositories })
    }
}
