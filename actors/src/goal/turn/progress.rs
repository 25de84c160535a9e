//! Tells a tool result that the goal has seen from one that is new.

use std::collections::HashSet;

/// What a goal has seen since it was last started or resumed.
#[derive(Default)]
pub(super) struct Progress {
    seen: HashSet<u64>,
}

impl Progress {
    /// Says whether any of `results` is new.
    pub(super) fn learn(&mut self, results: HashSet<u64>) -> bool {
        let before = self.seen.len();
        self.seen.extend(results);
        self.seen.len() > before
    }
}
