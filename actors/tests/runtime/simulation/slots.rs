//! The promise that the next slot which a task shows does come, whatever the clock and other tasks do meanwhile.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use rota_actors::{Run, Task, TaskId};

use super::model::Simulation;
use super::steps::GARBAGE;
use crate::world::read;

/// How long Rota may take to notice that the clock was set.
const TIME_TO_NOTICE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct ShownSlots {
    /// The next slot of each task that had nothing in its way at the last look, with its version then.
    next: BTreeMap<TaskId, (u32, DateTime<Utc>)>,
    unnoticed_for: Duration,
}

impl ShownSlots {
    pub(super) fn time_passed(&mut self, time: Duration) {
        self.unnoticed_for = self.unnoticed_for.saturating_sub(time);
    }

    pub(super) fn clock_was_set(&mut self) {
        self.unnoticed_for = TIME_TO_NOTICE;
    }
}

fn covers(run: &Run, slot: DateTime<Utc>) -> bool {
    run.slot.is_some_and(|first| (first.time()..=run.last_slot.unwrap_or(first).time()).contains(&slot))
}

impl Simulation {
    fn has_nothing_in_its_way(&self, task: &Task) -> bool {
        let is_in_place = self.model.tasks.iter().any(|known| known.id == task.id && !known.may_be_forgotten);
        // Rota may not have seen the hand edit yet.
        let is_spoilt = || {
            let text = read(task.path.join("task.json"));
            text.ends_with(GARBAGE) || text.contains("\"full_access\": true") != task.settings.full_access
        };
        is_in_place && !self.model.unmounted && task.problem.is_none() && !task.settings.paused && !is_spoilt()
    }

    pub(super) async fn check_shown_slots(&mut self) {
        let shown = std::mem::take(&mut self.shown_slots.next);
        if !self.shown_slots.unnoticed_for.is_zero() {
            return;
        }
        let rota = &self.world.rota;
        for task in rota.tasks().await.unwrap() {
            if !self.has_nothing_in_its_way(&task) {
                continue;
            }
            if let Some(&(version, slot)) = shown.get(&task.id)
                && version == task.version
                && slot <= rota.now()
            {
                let runs = rota.runs(&task.id).await.unwrap();
                assert!(runs.iter().any(|run| covers(run, slot)), "the slot {slot} never came: {task:?}\n{runs:?}");
            }
            self.shown_slots.next.extend(task.next.first().map(|slot| (task.id.clone(), (task.version, slot.time()))));
        }
    }
}
