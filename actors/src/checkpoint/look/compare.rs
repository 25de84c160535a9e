//! Tells how a folder differs from the last look at it. Pure.

use super::run::Seen;
use super::under_way::Changed;
use crate::base::error::Result;
use crate::checkpoint::path::InnerPath;
use crate::checkpoint::state::{Listing, State, Step};
use crate::checkpoint::store::Listings;

impl Seen {
    /// Each path that differs from what was `known`.
    pub(in crate::checkpoint) fn steps(&self, known: &Listings) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for folder in self.changed.iter().filter(|folder| !folder.listing.only_watched) {
            compare(folder, known, &mut steps)?;
        }
        Ok(steps)
    }
}

fn compare(
    Changed { path, listing: new, newly_followed, .. }: &Changed,
    known: &Listings,
    steps: &mut Vec<Step>,
) -> Result<()> {
    if *newly_followed {
        return Ok(());
    }
    let old = kept_listing(known, path)?;
    for entry in &new.entries {
        let Some(after) = &entry.state else { continue };
        let before = match old.get(&entry.name) {
            Some(known) if known.state.is_none() && known.is_folder == entry.is_folder => continue,
            known => known.and_then(|known| known.state.clone()).unwrap_or_default(),
        };
        if before != *after {
            add(Step { path: path.join(&entry.name), before, after: after.clone() }, known, steps)?;
        }
    }
    for entry in old.entries.into_iter().filter(|entry| new.get(&entry.name).is_none()) {
        if let Some(before) = entry.state {
            add(Step { path: path.join(&entry.name), before, after: State::Absent }, known, steps)?;
        }
    }
    Ok(())
}

/// Adds a step and, if it does away with a folder, the removal of all that was in it.
fn add(step: Step, known: &Listings, steps: &mut Vec<Step>) -> Result<()> {
    let mut waiting = vec![step];
    while let Some(step) = waiting.pop() {
        if step.before.is_folder() && !step.after.is_folder() {
            for entry in kept_listing(known, &step.path)?.entries {
                let path = step.path.join(&entry.name);
                waiting.extend(entry.state.map(|before| Step { path, before, after: State::Absent }));
            }
        }
        steps.push(step);
    }
    Ok(())
}

fn kept_listing(known: &Listings, path: &InnerPath) -> Result<Listing> {
    let listing = known.get(path).map(|stored| stored.listing()).transpose()?;
    Ok(listing.filter(|listing| !listing.only_watched).unwrap_or_default())
}
