//! The `TaskFolderActor`: the one writer of a task's record and of Rota's files in its folder.
//!
//! It lives while it has messages or a run. Between those, its state rests in the catalog.

mod delete;
mod drive;
mod events;
mod file_events;
mod following;
mod going_on;
mod grants;
mod journal;
mod live_run;
mod look;
mod run_places;
mod runs;
mod save;
mod telling;
mod trust;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chrono::{DateTime, Utc};

use self::live_run::LiveRun;
use super::catalog::{TaskState, not_found};
use super::message::TaskMessage;
use super::store;
use super::stored::{Life, StoredTask};
use super::wiring::TaskWiring;
use crate::base::error::Result;
use crate::base::ids::TaskId;
use crate::base::mode::Mode;
use crate::base::supervise::{Actor, Inbox, Mailbox, Registry, Reply};
use crate::base::sync::lock;
use crate::events::Event;
use crate::value::Task;

/// The actors of all tasks. One is started when it gets a message.
#[derive(Clone)]
pub(super) struct TaskActors {
    pub(super) wiring: Arc<TaskWiring>,
    pub(super) live: Arc<Registry<TaskId, TaskMessage>>,
}

impl TaskActors {
    pub(super) fn with<T>(&self, task: &TaskId, send: impl FnOnce(&Mailbox<TaskMessage>) -> T) -> T {
        let start = || {
            let inbox = Inbox::<TaskFolderActor>::new();
            let mailbox = inbox.mailbox();
            let seed = TaskSeed {
                actors: self.clone(),
                id: task.clone(),
                loaded_before: Arc::default(),
                has_stored_since_listing: Arc::default(),
                rescued_run: Arc::default(),
            };
            self.wiring.executor.start_actor(inbox, seed, None);
            mailbox
        };
        self.live.with(task, start, send)
    }

    pub(super) fn tell(&self, task: &TaskId, message: TaskMessage) {
        self.with(task, |actor| actor.tell(message));
    }
}

#[derive(Clone)]
struct TaskSeed {
    actors: TaskActors,
    id: TaskId,
    loaded_before: Arc<AtomicBool>,
    /// Whether the database may be ahead of the catalog, if a panic comes now.
    has_stored_since_listing: Arc<AtomicBool>,
    /// Carries a run across a panic of the actor.
    rescued_run: Arc<Mutex<Option<Box<LiveRun>>>>,
}

struct TaskFolderActor {
    wiring: Arc<TaskWiring>,
    seed: TaskSeed,
    mailbox: Mailbox<TaskMessage>,
    state: TaskState,
    run: Option<Box<LiveRun>>,
}

impl Drop for TaskFolderActor {
    fn drop(&mut self) {
        // A run that the panic caught half way through a step cannot be trusted to go on.
        *lock(&self.seed.rescued_run) = self.run.take().filter(|run| !run.is_in_step);
    }
}

impl Actor for TaskFolderActor {
    type Message = TaskMessage;
    type Seed = TaskSeed;

    fn name(seed: &TaskSeed) -> String {
        format!("The actor of task {}", seed.id)
    }

    async fn load(seed: TaskSeed, mailbox: Mailbox<TaskMessage>) -> Result<Self> {
        let wiring = seed.actors.wiring.clone();
        let after_panic = seed.loaded_before.swap(true, Ordering::SeqCst);
        let state = match wiring.catalog.get(&seed.id) {
            Some(listed) if !after_panic => TaskState::clone(&listed),
            listed => reload(&seed, listed.as_deref()).await?,
        };
        let run = lock(&seed.rescued_run).take();
        let mut actor = Self { wiring, seed, mailbox, state, run };
        if after_panic {
            actor.end_orphaned_run().await;
            // The panic may have come between the commit of a run's end and the word to those that follow it.
            for follower in actor.wiring.catalog.followers(&actor.state.id, None) {
                actor.seed.actors.tell(&follower, TaskMessage::HandedOver);
            }
            let _ = actor.look().await;
            actor.publish();
            actor.plan();
        }
        Ok(actor)
    }

    async fn handle(&mut self, message: TaskMessage) {
        macro_rules! answer {
            ($reply:expr, $answer:expr) => {{
                let answer = $answer;
                // Whoever gets the answer must find the same in the catalog.
                self.publish();
                Option::<Reply<_>>::from($reply).into_iter().next().map(|reply| reply.send(answer));
            }};
        }
        match message {
            // Each message takes the room of the largest arm, so the large and rare ones are boxed.
            TaskMessage::Create(draft, source, reply) => answer!(reply, Box::pin(self.create(*draft, source)).await),
            TaskMessage::Show(reply) => answer!(reply, self.show().await),
            TaskMessage::GrantRequest(reply) => answer!(reply, self.grant_request().await),
            TaskMessage::Change(change, reply) => answer!(reply, Box::pin(self.change(change)).await),
            TaskMessage::Delete(reply) => answer!(reply, self.delete().await),
            TaskMessage::RunNow(input, reply) => answer!(reply, self.run_now(input).await),
            TaskMessage::Post(event, reply) => self.post(event, reply).await,
            TaskMessage::SkipWaiting(reply) => answer!(reply, self.skip_waiting().await),
            TaskMessage::HandedOver => answer!(None, self.take_in().await),
            TaskMessage::FilesMayHaveChanged => {
                self.files_may_have_changed();
                self.publish();
                self.plan();
            }
            TaskMessage::RotateWebhookKey(reply) => answer!(reply, self.rotate_webhook_key().await),
            TaskMessage::Notes(reply) => answer!(reply, self.notes().await),
            TaskMessage::EditNotes { text, based_on, reply } => answer!(reply, self.edit_notes(text, based_on).await),
            TaskMessage::StopRun(run, reply) => answer!(reply, self.stop_run(&run).await),
            TaskMessage::FindRun(run, reply) => answer!(reply, self.find_run(&run).await),
            TaskMessage::Runs(reply) => answer!(reply, self.runs().await),
            TaskMessage::Look(reply) => answer!(reply, self.look().await.map(drop)),
            TaskMessage::Recover(reply) => answer!(reply, self.recover().await),
            TaskMessage::GoOn(reply) => answer!(reply, self.go_on().await),
            TaskMessage::StayedAway(absence) => answer!(None, self.stayed_away(absence).await),
            TaskMessage::Due => {
                self.take_due().await;
                self.publish();
                self.plan();
            }
            TaskMessage::Placed(run, place) => answer!(None, self.placed(&run, place).await),
            TaskMessage::OfRun(run, event) => answer!(None, self.step_run(&run, *event).await),
            TaskMessage::GoalMetLater(chat) => answer!(None, self.goal_met_later(&chat).await),
            TaskMessage::Tidy(reply) => answer!(reply, self.tidy().await),
            TaskMessage::Close(reply) => self.close(reply).await,
        }
    }

    fn retire(seed: &TaskSeed, actor: Option<&Self>) -> bool {
        let has_run = actor.is_some_and(|actor| actor.run.is_some()) || lock(&seed.rescued_run).is_some();
        !has_run && seed.actors.live.retire(&seed.id)
    }
}

/// A task's state from the database. After a panic, what the catalog lists may be newer.
async fn reload(seed: &TaskSeed, listed: Option<&TaskState>) -> Result<TaskState> {
    let record = match (store::load(&seed.actors.wiring.db, &seed.id).await, listed) {
        (Err(_), Some(listed)) => return Ok(listed.clone()),
        (loaded, _) => loaded?.unwrap_or_else(|| StoredTask::default().remains()),
    };
    let mut state = TaskState::new(seed.id.clone(), record);
    if let Some(listed) = listed {
        state.definition.clone_from(&listed.definition);
        if listed.uncommitted && !seed.has_stored_since_listing.load(Ordering::SeqCst) {
            state.record = listed.record.clone();
            state.event_writes.clone_from(&listed.event_writes);
            state.uncommitted = true;
        }
    }
    Ok(state)
}

impl TaskFolderActor {
    fn now(&self) -> DateTime<Utc> {
        self.wiring.executor.now()
    }

    fn folder(&self) -> PathBuf {
        self.wiring.places.task(&self.state.id)
    }

    fn exists(&self) -> bool {
        self.state.record.life != Life::Deleted
    }

    fn check_exists(&self) -> Result<()> {
        if self.exists() { Ok(()) } else { Err(not_found(self.state.id.as_str())) }
    }

    fn shown(&self) -> Task {
        self.state.show(&self.wiring.places, self.now())
    }

    /// Runs disk work on the task's folder.
    async fn on_disk<T: Send + 'static>(&self, job: impl FnOnce(&Path) -> Result<T> + Send + 'static) -> Result<T> {
        let folder = self.folder();
        self.wiring.executor.blocking(move || job(&folder)).await
    }

    /// The same for work that takes a missing file at its word, which needs the tasks folder throughout.
    async fn on_sound_disk<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Path) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let folder = self.folder();
        self.wiring.tasks_folder.on_disk(move |tasks_folder| tasks_folder.while_sound(|| job(&folder))).await
    }

    /// Stores a record, and only then takes it into force.
    async fn commit(&mut self, record: StoredTask) -> Result<()> {
        self.commit_and_tell(record, Vec::new()).await
    }

    /// Stores what is already so. If that fails, it is tried again later.
    async fn persist(&mut self) -> Result<()> {
        self.persist_with_news_of(&[]).await
    }

    /// Puts a copy of the state in the catalog, and tells whoever must know of a change.
    fn publish(&mut self) {
        let id = self.state.id.clone();
        let old = self.wiring.catalog.get(&id);
        if !self.exists() {
            if old.is_some() {
                self.wiring.catalog.remove(&id);
                self.wiring.scheduler.plan(id.clone(), None);
                self.tell_followers();
                self.wiring.events.announce(Event::TaskDeleted { task: id });
            }
            return;
        }
        self.state.has_live_run = self.run.is_some();
        self.tidy_soon();
        self.wiring.catalog.put(self.state.clone());
        self.seed.has_stored_since_listing.store(false, Ordering::SeqCst);
        if old.is_none() {
            self.tell_followers();
        }
        let new = &self.state;
        let is_same = |old: Arc<TaskState>| {
            old.definition.is_some()
                && old.record == new.record
                && old.temporary_problem == new.temporary_problem
                && old.has_live_run == new.has_live_run
        };
        if !old.is_some_and(is_same) {
            self.plan();
            self.wiring.events.announce(Event::TaskChanged { task: id });
        }
    }

    fn plan(&self) {
        // A closing runtime takes nothing that is due, so the scheduler would wake the task without pause.
        if self.wiring.mode == Mode::Service && self.exists() && !self.wiring.executor.is_closing() {
            self.wiring.scheduler.plan(self.state.id.clone(), self.state.due(self.now()));
        }
    }

    /// Sends this task's actor a message once `delay` has passed, whether or not it has retired by then.
    fn send_after(&self, delay: Duration, message: TaskMessage) {
        let actors = self.seed.actors.clone();
        let id = self.state.id.clone();
        self.wiring.executor.spawn(async move {
            actors.wiring.executor.clock.sleep(delay).await;
            actors.tell(&id, message);
        });
    }
}
