//! A runtime on a manual clock, whose agent does nothing until the test ends its turn.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use chrono::{DateTime, Utc};
use futures_util::FutureExt;
use rota_actors::testing::{self, ManualClock, ScriptedAgent};
use rota_actors::{
    Builder, ChatId, Event, Events, Goal, GoalDraft, Mode, NewChat, Profile, Rota, RunStatus, Schedule, Shell,
    ShellExit, ShellJob, SpillSettings, Task, TaskDraft, ToolCall, ToolOutput, Turn, TurnError, Verdict, async_trait,
};
use serde_json::Value;
use tempfile::TempDir;
use tokio::sync::oneshot;

pub(crate) const SECOND: Duration = Duration::from_secs(1);
pub(crate) const MINUTE: Duration = Duration::from_secs(60);
pub(crate) const HOUR: Duration = Duration::from_secs(3600);
/// A Tuesday.
const START: &str = "2030-01-01T08:00:00Z";

pub(crate) fn time(text: &str) -> DateTime<Utc> {
    text.parse().unwrap()
}

/// Writes a file as if a while ago, so that Rota does not wait for the editor to finish.
pub(crate) fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    fs::write(&path, content).unwrap();
    backdate(path.as_ref());
}

pub(crate) fn backdate(path: &Path) {
    for path in [path, path.parent().unwrap()] {
        if let Ok(file) = fs::File::open(path) {
            file.set_modified(SystemTime::now() - MINUTE).unwrap();
        }
    }
}

pub(crate) fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

/// Replaces text in a file, as an editor would.
pub(crate) fn replace(path: impl AsRef<Path>, old: &str, new: &str) {
    let text = read(&path);
    assert!(text.contains(old), "no {old} in {text}");
    write(path, text.replace(old, new));
}

/// A turn in flight.
pub(crate) struct Held {
    pub(crate) turn: Turn,
    pub(crate) end: oneshot::Sender<Result<(), TurnError>>,
}

impl Held {
    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        self.turn.variables().find(|(key, _)| *key == name).map(|(_, value)| value.to_owned())
    }

    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> ToolOutput {
        self.turn.run_tool(&self.turn.tools(), ToolCall::new("call", tool, arguments)).await
    }
}

/// Knows `exists FILE`, `exit STATUS OUTPUT` and `hang`.
struct TinyShell;

#[async_trait]
impl Shell for TinyShell {
    async fn run(&self, job: ShellJob) -> rota_actors::Result<ShellExit> {
        Ok(match job.command.splitn(3, ' ').collect::<Vec<_>>()[..] {
            ["exists", file] if job.access.folder().join(file).exists() => ShellExit::new(Some(0), ""),
            ["exists", file] => ShellExit::new(Some(1), format!("{file} is missing")),
            ["exit", status, output] => ShellExit::new(status.parse().ok(), output),
            _ => job.stop.wait().map(|()| ShellExit::new(None, "")).await,
        })
    }
}

type Setup = Box<dyn Fn(Builder) -> Builder>;

pub(crate) struct World {
    pub(crate) rota: Rota,
    pub(crate) clock: ManualClock,
    turns: Arc<Mutex<VecDeque<Held>>>,
    events: Events,
    setup: Setup,
    place: TempDir,
}

impl World {
    pub(crate) async fn new() -> Self {
        Self::with(|builder| builder).await
    }

    pub(crate) async fn with(setup: impl Fn(Builder) -> Builder + 'static) -> Self {
        // Nothing here tests the disk, and in memory a sync costs nothing.
        let place =
            TempDir::new_in("/dev/shm").or_else(|_| TempDir::new_in(std::env::temp_dir().canonicalize()?)).unwrap();
        fs::create_dir(place.path().join("work")).unwrap();
        let (clock, turns, setup) = (ManualClock::new(time(START)), Arc::default(), Box::new(setup) as Setup);
        let (rota, events) = start(place.path(), &clock, &turns, &setup).await;
        Self { rota, clock, turns, events, setup, place }
    }

    /// A path beside the home.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.place.path().join(name)
    }

    pub(crate) async fn close(&self) {
        self.rota.shutdown().await.unwrap();
    }

    pub(crate) async fn crash(&self) {
        testing::crash(self.rota.clone()).await;
    }

    /// Starts again, after `close` or `crash`.
    pub(crate) async fn open(&mut self) {
        (self.rota, self.events) = start(self.place.path(), &self.clock, &self.turns, &self.setup).await;
    }

    /// The same with no service, as a command opens the home.
    pub(crate) async fn open_briefly(&mut self) {
        let builder = (self.setup)(builder(self.place.path(), &self.clock, &self.turns));
        self.rota = builder.mode(Mode::Brief).start().await.unwrap();
    }

    pub(crate) async fn restart(&mut self) {
        self.close().await;
        self.open().await;
    }

    /// Takes up the settings of the start, with a change. The agent is the same, unless the change replaces it.
    pub(crate) async fn reconfigure(
        &self,
        change: impl FnOnce(Builder) -> Builder,
    ) -> rota_actors::Result<Vec<String>> {
        let builder = builder(self.place.path(), &self.clock, &self.turns).unchanged_agent("script");
        self.rota.reconfigure(change((self.setup)(builder))).await
    }

    pub(crate) async fn settle(&self) {
        testing::settle(&self.rota).await;
    }

    pub(crate) async fn rescan(&self) {
        testing::rescan(&self.rota).await;
    }

    pub(crate) async fn pass(&self, time: Duration) {
        self.settle().await;
        self.clock.advance(time);
        self.settle().await;
    }

    /// The turns that have started and that the test has not taken yet.
    pub(crate) async fn turns(&self) -> Vec<Held> {
        self.settle().await;
        self.take_turns()
    }

    /// The same, without waiting for the runtime.
    pub(crate) fn take_turns(&self) -> Vec<Held> {
        self.turns.lock().unwrap().drain(..).collect()
    }

    /// The one turn that has started.
    pub(crate) async fn turn(&self) -> Held {
        let mut turns = self.turns().await;
        assert_eq!(turns.len(), 1, "one turn should have started");
        turns.remove(0)
    }

    pub(crate) async fn assert_no_turn(&self) {
        let turns = self.turns().await;
        assert!(turns.is_empty(), "a turn started: {}", turns[0].turn.prompt());
    }

    pub(crate) async fn end(&self, held: Held, reply: &str) {
        held.turn.say(reply);
        if let Some(verdict) = Verdict::from_last_line(reply) {
            held.turn.conclude(verdict).unwrap();
        }
        held.end.send(Ok(())).unwrap();
        self.settle().await;
    }

    pub(crate) async fn fail(&self, held: Held, cause: &str) {
        held.end.send(Err(TurnError::Failed(cause.into()))).unwrap();
        self.settle().await;
    }

    /// Ends the one turn that has started.
    pub(crate) async fn reply(&self, reply: &str) {
        self.end(self.turn().await, reply).await;
    }

    /// The events since this was last asked.
    pub(crate) async fn events(&mut self) -> Vec<Event> {
        self.settle().await;
        std::iter::from_fn(|| tokio::task::unconstrained(self.events.next()).now_or_never().flatten()).collect()
    }

    pub(crate) async fn add(&self, schedule: Schedule) -> Task {
        self.add_with(schedule, |draft| draft).await
    }

    pub(crate) async fn add_with(&self, schedule: Schedule, change: impl FnOnce(TaskDraft) -> TaskDraft) -> Task {
        let draft = change(TaskDraft::new("Report", "Write the report.", schedule).timezone("UTC"));
        let task = self.rota.add_task(draft).await.unwrap();
        // Its first listing of files would else race with what the test writes.
        self.settle().await;
        task
    }

    pub(crate) async fn task(&self, task: &Task) -> Task {
        self.rota.task(&task.id).await.unwrap()
    }

    /// The run history, oldest first.
    pub(crate) async fn statuses(&self, task: &Task) -> Vec<RunStatus> {
        self.settle().await;
        self.rota.runs(&task.id).await.unwrap().iter().rev().map(|run| run.status).collect()
    }

    pub(crate) async fn chat(&self) -> ChatId {
        self.rota.new_chat(NewChat::new(self.path("work"))).await.unwrap().id
    }

    pub(crate) async fn start_goal(&self, change: impl FnOnce(GoalDraft) -> GoalDraft) -> ChatId {
        self.rota.start_goal(NewChat::new(self.path("work")), change(GoalDraft::new("Tidy up."))).await.unwrap().chat
    }

    pub(crate) async fn goal(&self, chat: &ChatId) -> Goal {
        self.settle().await;
        self.rota.goal(chat).await.unwrap()
    }
}

fn builder(place: &Path, clock: &ManualClock, turns: &Arc<Mutex<VecDeque<Held>>>) -> Builder {
    let turns = turns.clone();
    let agent = ScriptedAgent::new(move |turn| {
        let (end, ended) = oneshot::channel();
        turns.lock().unwrap().push_back(Held { turn: turn.clone(), end });
        async move {
            let stopped = turn.stopped();
            tokio::select! {
                biased;
                Ok(ending) = ended => ending,
                () = stopped.wait() => Ok(()),
            }
        }
    });
    Builder::new(place.join("home"))
        .clock(clock.clone())
        .file_events(false)
        .turn_timeout(1000 * HOUR)
        .spill(SpillSettings::default().limit(2000).dir(place.join("results")))
        .shell(TinyShell)
        .agent("script", agent.with_profile(Profile::default().reports_usage().reports_cost().concludes_by_last_line()))
}

async fn start(place: &Path, clock: &ManualClock, turns: &Arc<Mutex<VecDeque<Held>>>, setup: &Setup) -> (Rota, Events) {
    let builder = setup(builder(place, clock, turns));
    let events = builder.events();
    let rota = builder.start().await.unwrap();
    testing::settle(&rota).await;
    (rota, events)
}
