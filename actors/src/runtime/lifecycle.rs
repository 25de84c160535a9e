//! Starting a runtime on a home, and ending it.

use std::mem::take;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

use super::settings::{Opener, Settings};
use crate::access::Places;
use crate::agent::{Agents, HostShell};
use crate::base::db::{DATABASE, Db};
use crate::base::disk::{self, HOME_LOCK, Lock};
use crate::base::error::{Doing, Result};
use crate::base::ids::ChatId;
use crate::base::live::Live;
use crate::base::mode::Mode;
use crate::base::supervise::{ActorFailure, Executor, Inbox, Mailbox, Timer};
use crate::base::sync::lock;
use crate::checkpoint::{self, Checkouts, Checkpoints};
use crate::events::{Announcer, Event};
use crate::goal::{Chats, GoalWiring, Ledger, Searcher, TurnWiring, WorkSettings};
use crate::outbox::{Outbox, OutboxSeed};
use crate::schedule::{Scheduler, SchedulerActor, SchedulerSeed};
use crate::spill::Spill;
use crate::status::{StatusBoard, StatusSeed};
use crate::task::{Catalog, TaskWiring, Tasks, TasksFolder};
use crate::upkeep::{self, CleanUp};
use crate::watch::{WatcherActor, WatcherMessage, WatcherSeed};

/// The parts of a runtime that its handle uses.
pub(crate) struct Running {
    pub(crate) executor: Executor,
    pub(crate) events: Announcer,
    pub(crate) places: Arc<Places>,
    pub(crate) agents: Arc<Agents>,
    pub(crate) spill: Spill,
    pub(crate) chats: Chats,
    pub(crate) tasks: Arc<Tasks>,
    pub(crate) outbox: Outbox,
    pub(crate) status: StatusBoard,
    pub(crate) scheduler: Scheduler,
    #[cfg_attr(not(feature = "testing"), expect(dead_code))]
    pub(crate) watcher: Mailbox<WatcherMessage>,
    pub(super) db: Arc<Db>,
    pub(super) checkpoints: Arc<Checkpoints>,
    pub(super) ledger: Arc<Ledger>,
    pub(super) work: Arc<Live<WorkSettings>>,
    /// Keeps two changes of the settings from mixing.
    pub(super) reconfiguring: tokio::sync::Mutex<()>,
    pub(super) opener: Option<Opener>,
    pub(super) clean_up: Arc<CleanUp>,
    _cleaning: Option<Timer>,
    _ageing: Option<Timer>,
    resources: Arc<Resources>,
    /// Makes a second shutdown wait for the first.
    ending: tokio::sync::Mutex<()>,
}

/// What a runtime must let go of, however it ends, a start that fails included.
struct Resources {
    executor: Executor,
    events: Announcer,
    home: Mutex<Option<Lock>>,
    db: Mutex<Option<Arc<Db>>>,
    checkpoints: Mutex<Option<Arc<Checkpoints>>>,
    actors: Mutex<Option<(Chats, Arc<Tasks>)>>,
}

impl Resources {
    /// Takes the home and opens its database. Returns the home with its links resolved.
    async fn open(&self, home: PathBuf) -> Result<(PathBuf, Arc<Db>)> {
        let activity = self.executor.activity.clone();
        let open = move || {
            let is_new = !home.exists();
            disk::make_private(&home)?;
            if is_new {
                disk::sync_name(&home);
            }
            let home = home.canonicalize().doing("resolve", &home)?;
            let hold = Lock::take(&home.join(HOME_LOCK), "The home")?;
            upkeep::refuse_unfinished_restore(&home)?;
            Ok((hold, Arc::new(Db::open(home.join(DATABASE), activity)?), home))
        };
        let (hold, db, home) = self.executor.blocking(open).await?;
        *lock(&self.home) = Some(hold);
        *lock(&self.db) = Some(db.clone());
        Ok((home, db))
    }

    /// Ends all with no last words. It blocks until nothing writes any more.
    fn release(&self) {
        let actors = lock(&self.actors).take();
        self.executor.stop();
        lock(&self.db).take().iter().for_each(|db| db.close());
        lock(&self.checkpoints).take().iter().for_each(|checkpoints| checkpoints.close());
        if let Some((chats, tasks)) = actors {
            chats.release();
            tasks.release();
        }
        lock(&self.home).take();
        self.events.close();
    }
}

impl Drop for Resources {
    fn drop(&mut self) {
        self.release();
    }
}

impl Running {
    pub(super) async fn start(home: PathBuf, mut settings: Settings, events: Announcer) -> Result<Self> {
        let announcer = events.clone();
        let report = move |ActorFailure { actor, cause, given_up }| {
            announcer.announce(Event::ActorFailed { actor, cause, given_up })
        };
        let executor = Executor::start(settings.clock.clone(), report).await?;
        let resources = Arc::new(Resources {
            executor: executor.clone(),
            events: events.clone(),
            home: Mutex::default(),
            db: Mutex::default(),
            checkpoints: Mutex::default(),
            actors: Mutex::default(),
        });
        let (home, db) = resources.open(home).await?;
        let spill = Spill::start(&executor, settings.spill.clone(), &db).await?;
        let places = lay_out(&executor, home, &spill, &mut settings).await?;
        let agents = Arc::new(Agents::new(take(&mut settings.agents)));
        let work = Arc::new(Live::new(settings.work));
        let undone = clear_up_after_crash(&executor, places.clone(), settings.shell.clone()).await?;
        let checkpoints =
            Arc::new(Checkpoints::new(&places.home, places.secrets.masks(), take(&mut settings.checkpoints)));
        *lock(&resources.checkpoints) = Some(checkpoints.clone());
        upkeep::follow_move(&executor, &db, &places, checkpoints.clone()).await?;
        let checkouts = Arc::new(Checkouts::new(places.clone(), executor.clone(), settings.shell.0.clone()));
        let ledger = Arc::new(Ledger::load(&db, settings.day, executor.now()).await?);
        let catalog = Arc::new(Catalog::default());
        let tasks_folder =
            Arc::new(TasksFolder::new(executor.clone(), events.clone(), places.clone(), catalog.clone()));
        let scheduler_inbox = Inbox::<SchedulerActor>::new();
        let scheduler = Scheduler::new(scheduler_inbox.mailbox(), settings.max_runs);
        let mode = settings.mode;
        let outbox = Outbox::start(OutboxSeed {
            executor: executor.clone(),
            events: events.clone(),
            db: db.clone(),
            masks: places.secrets.masks(),
            mode,
            channels: Mutex::new(take(&mut settings.channels)),
            unstored: Mutex::default(),
        });

        // A run is carried out in a chat, and a chat's tools reach the tasks.
        let tasks = Arc::new_cyclic(|tasks: &Weak<Tasks>| {
            let turns = TurnWiring {
                executor: executor.clone(),
                places: places.clone(),
                spill: spill.clone(),
                shell: settings.shell.clone(),
                checkpoints: checkpoints.clone(),
                checkouts: checkouts.clone(),
                admission: settings.admission,
                tasks: tasks.clone(),
            };
            let chats = Chats::new(GoalWiring {
                executor: executor.clone(),
                events: events.clone(),
                outbox: outbox.clone(),
                db: db.clone(),
                ledger: ledger.clone(),
                agents: agents.clone(),
                turns: Arc::new(turns),
                mode,
                settings: work.clone(),
            });
            Tasks::new(TaskWiring {
                spill: spill.clone(),
                executor: executor.clone(),
                events: events.clone(),
                outbox: outbox.clone(),
                db: db.clone(),
                places: places.clone(),
                agents: agents.clone(),
                shell: settings.shell,
                checkouts: checkouts.clone(),
                chats,
                scheduler: scheduler.clone(),
                catalog,
                tasks_folder: tasks_folder.clone(),
                mode,
                settings: work.clone(),
                started: executor.now(),
            })
        });
        let chats = tasks.chats().clone();
        *lock(&resources.actors) = Some((chats.clone(), tasks.clone()));

        checkpoint::recover(&executor, checkpoints.clone()).await;
        tasks.start().await?;
        let awaiting_service = chats.recover().await?;
        undone.into_iter().for_each(|(chat, notice)| chats.tell(&chat, notice));
        if let Err(error) = chats.archive_left_over().await {
            log::warn!("Some chats of a deleted task are not archived yet. {error}");
        }
        executor.mark_ready();
        let clean_up = Arc::new(CleanUp {
            executor: executor.clone(),
            db: db.clone(),
            places: places.clone(),
            spill: spill.clone(),
            chats: chats.clone(),
            searcher: Searcher::new(executor.clone(), db.clone(), &places.home),
            checkpoints: checkpoints.clone(),
            checkouts: checkouts.clone(),
            settings: work.clone(),
            sooner: Default::default(),
            owed: Default::default(),
        });
        let status = StatusBoard::start(StatusSeed {
            executor: executor.clone(),
            events: events.clone(),
            db: db.clone(),
            tasks: tasks.clone(),
            outbox: outbox.clone(),
            settings_problem: Mutex::default(),
        });
        if mode == Mode::Foreground {
            // Someone waits for the first turn, so the databases' first syncs are made while the rest starts.
            db.begin_log();
            let checkpoints = checkpoints.clone();
            executor.in_background(move || checkpoints.get_ready());
        }
        if mode != Mode::Brief {
            spill.sweep(db.clone());
        }
        let ageing =
            (mode != Mode::Brief).then(|| checkpoint::age_out_daily(&executor, checkpoints.clone(), checkouts));
        if mode == Mode::Service {
            // Runs come first, so that the goal of one does not go on without it.
            tasks.go_on_with_runs().await;
            awaiting_service.iter().for_each(|chat| chats.go_on(chat, None));
        }
        SchedulerActor::start(SchedulerSeed::new(executor.clone(), tasks.clone(), mode, &scheduler), scheduler_inbox);
        let watcher = WatcherActor::start(WatcherSeed {
            executor: executor.clone(),
            places: places.clone(),
            tasks: tasks.clone(),
            tasks_folder,
            mode,
            uses_file_events: settings.file_events,
        });
        Ok(Self {
            executor,
            events,
            places,
            agents,
            spill,
            chats,
            tasks,
            outbox,
            status,
            scheduler,
            watcher,
            db,
            checkpoints,
            ledger,
            work,
            reconfiguring: tokio::sync::Mutex::default(),
            opener: settings.opener,
            _cleaning: (mode != Mode::Brief).then(|| clean_up.clone().repeat()),
            clean_up,
            _ageing: ageing,
            resources,
            ending: tokio::sync::Mutex::default(),
        })
    }

    pub(super) async fn shutdown(&self) -> Result<()> {
        let _alone = self.ending.lock().await;
        if lock(&self.resources.actors).is_none() {
            return Ok(());
        }
        self.executor.begin_closing();
        let (chats, tasks) = tokio::join!(self.chats.shutdown(), self.tasks.shutdown());
        self.status.shutdown().await;
        self.outbox.shutdown().await;
        self.spill.shutdown().await;
        let git = self.places.git.clone();
        let _ = tokio::task::spawn_blocking(move || git.end_all()).await;
        self.crash().await;
        chats.and(tasks)
    }

    /// Ends the runtime with nothing more written.
    pub(crate) async fn crash(&self) {
        let resources = self.resources.clone();
        let _ = tokio::task::spawn_blocking(move || resources.release()).await;
    }
}

/// Resolves Rota's folders.
async fn lay_out(executor: &Executor, home: PathBuf, spill: &Spill, settings: &mut Settings) -> Result<Arc<Places>> {
    let tasks = settings.tasks_dir.take();
    let confinement = settings.take_confinement();
    let root = spill.root().to_owned();
    let earlier_roots = spill.earlier_roots().map(Into::into).collect();
    executor.blocking(move || Places::new(home, tasks, root, earlier_roots, confinement).map(Arc::new)).await
}

/// Ends the processes that an earlier runtime left, and undoes what they left in git. Returns what to tell each chat.
async fn clear_up_after_crash(
    executor: &Executor,
    places: Arc<Places>,
    shell: HostShell,
) -> Result<Vec<(ChatId, String)>> {
    let clear_up = move || {
        // No turn is in flight, so all that is there is left over.
        let temp = places.temp();
        if let Some(shell) = shell.0.filter(|_| temp.read_dir().is_ok_and(|mut left| left.next().is_some())) {
            shell.end_strays(&temp);
        }
        if let Err(error) = disk::remove_tree(&temp) {
            log::warn!("{error}");
        }
        Ok(places.git.recover())
    };
    executor.blocking(clear_up).await
}
