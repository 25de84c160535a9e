//! What the owner was told, which is all that the runtime is held to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use rota_actors::{ChatId, Schedule, Task, TaskId};

use super::events::Posted;
use super::notifications::Phone;
use super::outcomes::Outcomes;
use super::slots::ShownSlots;
use super::upkeep::KEEP_CHATS;
use crate::world::{HOUR, Held, World};

#[derive(Clone)]
pub(super) struct KnownTask {
    pub(super) id: TaskId,
    pub(super) path: PathBuf,
    pub(super) prompt: String,
    pub(super) granted: bool,
    pub(super) paused: bool,
    /// The owner deleted it.
    pub(super) deleted: bool,
    /// Its folder is out of the tasks folder.
    pub(super) away: bool,
    /// Its folder was away while Rota could see that, so Rota may have deleted it.
    pub(super) may_be_forgotten: bool,
    /// Its folder has been away at some time.
    pub(super) was_moved: bool,
}

impl From<Task> for KnownTask {
    fn from(Task { id, path, prompt, settings, .. }: Task) -> Self {
        let granted = settings.full_access;
        Self {
            id,
            path,
            prompt,
            granted,
            paused: false,
            deleted: false,
            away: false,
            may_be_forgotten: false,
            was_moved: false,
        }
    }
}

#[derive(Clone)]
pub(super) struct KnownChat {
    pub(super) id: ChatId,
    pub(super) round_limit: u32,
    pub(super) last_round: u32,
    /// Whether the owner started or resumed the goal, and it has not stopped since.
    pub(super) may_run: bool,
    pub(super) keeps_going: bool,
    /// How often it has gone on after a restart since a round was let finish, or the owner resumed it.
    pub(super) restarts: u32,
    pub(super) max_cost: Option<f64>,
    /// What its rounds have spent, as far as Rota has answered for it and no kill can have lost it.
    pub(super) cost: f64,
    pub(super) accepted: Vec<String>,
    pub(super) handled: Vec<String>,
}

impl KnownChat {
    pub(super) fn started(id: ChatId, round_limit: u32) -> Self {
        Self {
            id,
            round_limit,
            last_round: 0,
            may_run: true,
            keeps_going: false,
            restarts: 0,
            max_cost: None,
            cost: 0.0,
            accepted: Vec::new(),
            handled: Vec::new(),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Model {
    /// The first is the witness: nobody edits or pauses it, so each of its slots must be accounted for.
    pub(super) tasks: Vec<KnownTask>,
    pub(super) chats: Vec<KnownChat>,
    pub(super) unmounted: bool,
    pub(super) clock_went_back: bool,
    /// Whether Rota was restarted in this step, which stops every goal but one that keeps going.
    pub(super) restarted: bool,
}

pub(super) struct Simulation {
    pub(super) world: World,
    pub(super) random: fastrand::Rng,
    pub(super) model: Model,
    pub(super) began: DateTime<Utc>,
    pub(super) outcomes: Outcomes,
    pub(super) shown_slots: ShownSlots,
    pub(super) archived: BTreeSet<ChatId>,
    pub(super) in_flight: Vec<Held>,
    /// The chats whose turns Rota has stopped in the latest step.
    pub(super) just_stopped: Vec<ChatId>,
    /// Whether the clock may have gone on since by enough to age such a chat out.
    pub(super) clock_leapt: bool,
    /// With the chat of the run that each started.
    pub(super) started_slots: BTreeMap<(TaskId, DateTime<Utc>), ChatId>,
    /// The time before which a chat's provider said that it must not be asked.
    pub(super) limited_until: BTreeMap<ChatId, DateTime<Utc>>,
    pub(super) deleted_chats: BTreeSet<ChatId>,
    pub(super) posted: Vec<Posted>,
    pub(super) max_runs: usize,
    pub(super) phone: Phone,
}

pub(super) const WITNESS_MINUTES: i64 = 5;

impl Simulation {
    pub(super) async fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let max_runs = random.usize(1..5);
        let phone = Phone::default();
        let with_phone = phone.postbox.setup();
        let world =
            World::with(move |builder| with_phone(builder).max_runs(max_runs).patience(HOUR).keep_chats(KEEP_CHATS))
                .await;
        let schedule = Schedule::cron(format!("*/{WITNESS_MINUTES} * * * *"));
        let witness = world.add_with(schedule, |draft| draft.pause_after(0_u32)).await;
        let model = Model { tasks: vec![witness.into()], ..Model::default() };
        let began = world.rota.now();
        world.settle().await;
        let mut simulation = Self {
            world,
            random,
            model,
            began,
            outcomes: Outcomes::default(),
            shown_slots: ShownSlots::default(),
            archived: BTreeSet::new(),
            in_flight: Vec::new(),
            just_stopped: Vec::new(),
            clock_leapt: false,
            started_slots: BTreeMap::new(),
            limited_until: BTreeMap::new(),
            deleted_chats: BTreeSet::new(),
            posted: Vec::new(),
            phone,
            max_runs,
        };
        if simulation.random.bool() {
            simulation.add_follower().await;
        }
        simulation
    }
}
