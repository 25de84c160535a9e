//! The slots that have started a run.

use serde::{Deserialize, Serialize};

use crate::base::ids::Slot;

const MOST_STRETCHES: usize = 32;

/// A set of slots, kept as stretches from a first to a last one, in order.
///
/// It is no high-water mark, so a claim in a bogus future does not silence the present. It forgets
/// nothing either: when it is full, the two stretches with the least time between them become one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<(Slot, Slot)>")]
pub(super) struct Claims(Vec<(Slot, Slot)>);

impl From<Vec<(Slot, Slot)>> for Claims {
    fn from(stretches: Vec<(Slot, Slot)>) -> Self {
        let mut claims = Self::default();
        stretches.into_iter().filter(|(first, last)| first <= last).for_each(|stretch| claims.insert(stretch));
        claims
    }
}

impl Claims {
    pub(super) fn contains(&self, slot: Slot) -> bool {
        self.end_of_stretch(slot).is_some()
    }

    /// The last slot of the stretch that holds `slot`.
    pub(super) fn end_of_stretch(&self, slot: Slot) -> Option<Slot> {
        self.0.iter().find(|(first, last)| (*first..=*last).contains(&slot)).map(|(_, last)| *last)
    }

    /// Claims `slot`. `next` gives the slot that follows another, so that a stretch grows only without a gap.
    pub(super) fn claim(&mut self, slot: Slot, next: impl FnOnce(Slot) -> Option<Slot>) {
        let before = self.0.iter().map(|(_, last)| *last).rfind(|last| *last < slot);
        self.insert((before.filter(|last| next(*last) == Some(slot)).unwrap_or(slot), slot));
    }

    pub(super) fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|stretch| self.insert(*stretch));
    }

    fn insert(&mut self, stretch: (Slot, Slot)) {
        self.0.insert(self.0.partition_point(|held| *held < stretch), stretch);
        self.0.dedup_by(|later, earlier| {
            let overlap = later.0 <= earlier.1;
            if overlap {
                earlier.1 = earlier.1.max(later.1);
            }
            overlap
        });
        if self.0.len() > MOST_STRETCHES
            && let Some(at) = (1..self.0.len()).min_by_key(|at| self.0[*at].0.time() - self.0[at - 1].1.time())
        {
            self.0[at - 1].1 = self.0.remove(at).1;
        }
    }
}

#[cfg(test)]
mod tests {
    use chrono::DateTime;

    use super::*;

    fn slot(second: i64) -> Slot {
        Slot(DateTime::from_timestamp(second, 0).unwrap())
    }

    fn claim_all(seconds: impl IntoIterator<Item = i64>) -> Claims {
        let mut claims = Claims::default();
        for second in seconds {
            claims.claim(slot(second), |last| Some(slot(last.time().timestamp() + 10)));
        }
        claims
    }

    #[test]
    fn slots_in_a_row_take_one_stretch() {
        assert_eq!(claim_all((0..1000).map(|n| n * 10)).0, [(slot(0), slot(9990))]);
    }

    #[test]
    fn a_full_set_forgets_nothing_and_leaves_the_time_before_a_bogus_claim_free() {
        let seconds = || [1_000_000_000].into_iter().chain((0..500).map(|n| n * 30));
        let claims = claim_all(seconds());
        assert_eq!(claims.0.len(), MOST_STRETCHES);
        assert!(seconds().all(|second| claims.contains(slot(second))));
        assert!(!claims.contains(slot(500 * 30)));
    }
}
