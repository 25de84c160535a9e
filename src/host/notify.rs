//! Runs the `notify` command when a goal stops, a run ends or a task gets a problem.

use std::io::{self, Seek, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use rota::{Event, Events, Rota, RunStatus, TaskId};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use tokio::process::Command;
use tokio::sync::Semaphore;
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::timeout;

use crate::config::CommandLine;
use crate::words;

const AT_ONCE: usize = 8;
const MOST_WAITING: usize = 1_000;
const TIMEOUT: Duration = Duration::from_secs(60);
/// How long an exit waits to hear how the last ones went. They go on without Rota.
const AT_EXIT: Duration = Duration::from_secs(2);

pub(super) struct Notifier(JoinHandle<()>);

struct Hook {
    command: CommandLine,
    home: PathBuf,
    places: Semaphore,
}

struct Notice {
    title: String,
    text: String,
    event: Value,
}

impl Notifier {
    pub(super) fn start(command: CommandLine, mut events: Events, rota: &Rota) -> Self {
        let hook = Arc::new(Hook { command, home: rota.home().to_owned(), places: Semaphore::new(AT_ONCE) });
        let rota = rota.clone();
        Self(tokio::spawn(async move {
            let mut pending = JoinSet::new();
            while let Some(event) = events.next().await {
                while pending.try_join_next().is_some() {}
                if let Event::Lagged { missed, .. } = event {
                    log::warn!("Notifications fell behind by {missed} events, so some may be missing.");
                } else if is_news(&event) && pending.len() >= MOST_WAITING {
                    log::warn!("A notification was dropped, since 1,000 wait for the notify command. Make it quicker.");
                } else if is_news(&event) {
                    pending.spawn(hook.clone().tell(rota.clone(), event));
                }
            }
            while pending.join_next().await.is_some() {}
        }))
    }

    /// Call it after the shutdown, which ends the events.
    pub(super) async fn finish(self) {
        if timeout(AT_EXIT, self.0).await.is_err() {
            log::warn!("The notify command is slow. Rota leaves it running, and starts no more.");
        }
    }
}

fn is_news(event: &Event) -> bool {
    match event {
        // The end of its run follows, and one notification is enough.
        Event::GoalStopped { run_of, .. } => run_of.is_none(),
        // A gate that says no every minute is not news, and of several tries only the last is.
        Event::RunEnded { run, .. } => run.status != RunStatus::Skipped && !run.quiet && run.next_try.is_none(),
        Event::RetryDropped { .. } => true,
        Event::TasksFolder { problem, .. } => problem.is_some(),
        Event::TaskProblem { .. } => true,
        _ => false,
    }
}

impl Notice {
    async fn of(rota: &Rota, event: &Event) -> Option<Self> {
        // The task may be gone, or the runtime closed.
        let name =
            async |task: &TaskId| rota.task(task).await.map_or_else(|_| task.to_string(), |task| task.settings.name);
        let (title, text) = match event {
            Event::GoalStopped { goal, .. } => {
                let objective = words::start(goal.objective.trim().lines().next().unwrap_or_default(), 80);
                (format!("{}: {objective}", goal.state), with_changes(&goal.status(), goal.changes_in_words()))
            }
            Event::RunEnded { task, run, .. } | Event::RetryDropped { task, run, .. } => {
                let text = run.cause.clone().or_else(|| run.reply.clone()).unwrap_or_default();
                (format!("{}: {}", name(task).await, run.status), with_changes(&text, run.changes_in_words()))
            }
            Event::TaskProblem { task, problem, .. } => {
                (format!("{} has a problem", name(task).await), problem.clone())
            }
            Event::TasksFolder { problem, .. } => ("The tasks folder cannot be read".to_owned(), problem.clone()?),
            _ => return None,
        };
        // A variable can hold neither a NUL nor much text.
        let [title, text] = [title, text].map(|words| words::start(words.trim(), 1000).replace('\0', ""));
        let is_last_try = matches!(event, Event::RetryDropped { .. });
        let mut event = serde_json::to_value(event).ok()?;
        if is_last_try {
            // To the owner it is the end of that run, told late.
            event["type"] = json!("run_ended");
        }
        event.as_object_mut()?.extend([("title".to_owned(), json!(title)), ("text".to_owned(), json!(text))]);
        Some(Self { title, text, event })
    }
}

/// The line of changes comes last, and the text is cut so that it fits.
fn with_changes(text: &str, changes: Option<String>) -> String {
    changes.map_or_else(|| text.to_owned(), |changes| format!("{}\n{changes}", words::start(text.trim(), 600)))
}

impl Hook {
    async fn tell(self: Arc<Self>, rota: Rota, event: Event) {
        let Some(notice) = Notice::of(&rota, &event).await else { return };
        let _place = self.places.acquire().await;
        if let Err(cause) = self.run(&notice).await {
            let program = &self.command.program;
            let title = &notice.title;
            log::warn!("The notify command {program} failed for {title:?}: {cause}. Check notify in config.toml.");
        }
    }

    /// Its streams are files, so that it can outlive Rota, and need not read its input.
    async fn run(&self, notice: &Notice) -> io::Result<()> {
        let mut input = tempfile::tempfile_in(&self.home)?;
        let mut errors = tempfile::tempfile_in(&self.home)?;
        input.write_all(format!("{}\n", notice.event).as_bytes())?;
        input.rewind()?;

        let mut command = Command::new(&self.command.program);
        command.args(&self.command.arguments).current_dir(&self.home).process_group(0);
        command.env("ROTA_EVENT", notice.event["type"].as_str().unwrap_or_default());
        command.env("ROTA_TITLE", &notice.title).env("ROTA_TEXT", &notice.text);
        let mut child = command.stdin(input).stdout(Stdio::null()).stderr(errors.try_clone()?).spawn()?;

        let Ok(status) = timeout(TIMEOUT, child.wait()).await else {
            if let Some(group) = child.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
                kill_process_group(group, Signal::KILL)?;
            }
            return Err(io::Error::other(format!("it was ended after {}", rota::duration::format(TIMEOUT))));
        };
        let status = status?;
        if status.success() {
            return Ok(());
        }
        let mut said = Vec::new();
        errors.rewind()?;
        io::copy(&mut io::Read::take(errors, 500), &mut said)?;
        Err(io::Error::other(match String::from_utf8_lossy(&said).trim() {
            "" => status.to_string(),
            said => format!("{status}, {said:?}"),
        }))
    }
}
