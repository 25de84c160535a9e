//! Queueing a task's runs, and taking in their ends.

use std::sync::Arc;

use super::TaskFolderActor;
use crate::agent::Halt;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids::{ChatId, RunId};
use crate::base::supervise::Reply;
use crate::events::Event;
use crate::goal::RunEnd;
use crate::task::rules::Aftermath;
use crate::task::rules::run::RunEvent;
use crate::task::stored::{Occasion, StoredRun};
use crate::value::{Run, RunStatus};

impl TaskFolderActor {
    pub(super) async fn take_due(&mut self) {
        if !self.exists() || self.state.temporary_problem.is_some() || self.wiring.executor.is_closing() {
            return;
        }
        self.end_orphaned_run().await;
        let now = self.now();
        let clock_went_back = self.state.is_ahead_of(now);
        let scheduled = self.state.scheduled().cloned();
        let record = &mut self.state.record;
        if let Some((settings, Some(timetable))) = scheduled.as_ref().map(|files| (&files.settings, &files.timetable)) {
            let left = if self.run.is_none() { record.take_left_queued() } else { None };
            record.take_due(settings, timetable, left, self.wiring.started, now);
        }
        // Nothing is lost with this: a start finds the same slots due again.
        self.state.uncommitted = true;
        if clock_went_back {
            // But it could not tell which slots came again while Rota was down. A failure is made up for later.
            let _ = self.persist().await;
        }
        self.drop_void_try().await;
        if self.state.scheduled().is_some() {
            self.state.record.take_due_try(now);
            self.take_due_event().await;
        } else {
            self.state.record.drop_queued("The task was paused.", now);
            self.release_if_dropped();
        }
        if self.run.is_none() && self.state.record.current.as_ref().is_some_and(|run| run.status == RunStatus::Queued) {
            self.launch().await;
        }
    }

    pub(super) async fn run_now(&mut self, input: Option<Vec<u8>>) -> Result<Run> {
        self.look().await?;
        self.wiring.executor.check_open()?;
        let now = self.now();
        let mut record = self.state.record.clone();
        if let Some(problem) = &record.problem {
            return Err(Error::new(ErrorKind::Refused, problem));
        }
        if self.run.is_none() {
            record.drop_queued("Run now took its place.", now);
        }
        if record.current.is_some() {
            let message = "The task is already running, and has one run at a time. Wait for the run, or stop it.";
            return Err(Error::new(ErrorKind::Refused, message));
        }
        let run = StoredRun::queued(Occasion::RunNow, record.version, now);
        self.commit_run_now(record, run.clone(), input).await?;
        self.drop_void_try().await;
        self.launch().await;
        Ok(run.into())
    }

    pub(super) async fn stop_run(&mut self, id: &RunId) -> Result<()> {
        if self.stop_left_run(id).await? {
            return Ok(());
        }
        // One that an earlier Rota left queued is stopped in the same way.
        if self.run.is_none() && self.state.record.current.as_ref().is_some_and(|run| run.id == *id) {
            self.launch().await;
        }
        self.step_run(id, RunEvent::Halted(Halt::Stopped)).await
    }

    pub(super) async fn close(&mut self, reply: Reply<()>) {
        if let Some(id) = self.run.as_ref().map(|run| run.state.entry.id.clone()) {
            let _ = self.step_run(&id, RunEvent::Halted(Halt::Closing)).await;
            self.publish();
        }
        match &mut self.run {
            Some(run) => run.closer = Some(reply),
            None => reply.send(Ok(())),
        }
    }

    pub(super) async fn end_run(&mut self, end: RunEnd) -> Result<()> {
        let Some(mut run) = self.run.take() else { return Ok(()) };
        let branch = run.plan.as_ref().and_then(|plan| plan.branch_work(&run.state.chat));
        if let Some(work) = branch.filter(|_| run.state.entry.chat.is_none()) {
            self.wiring.checkouts.abandon(&work).await;
        }
        if run.state.entry.started_at.is_some() {
            run.state.entry.files = self.put_away(&run.state.chat, run.state.entry.chat.is_some()).await;
        }
        let definition = self.state.shown_definition();
        let may_retry = self.state.scheduled().is_some();
        let Aftermath { run: entry, reply, paused } =
            self.state.record.end_run(run.state.entry.clone(), end, &definition.settings, may_retry);
        if entry.next_try.is_none() {
            self.pass_on(&entry, reply.as_deref()).await;
        }
        let mut events = vec![self.run_ended(entry, reply)];
        events.extend(paused.map(|problem| self.problem(problem)));
        let stored = self.persist_with_news_of(&events).await;
        self.publish();
        self.announce_all(events);
        run.closer.take().into_iter().for_each(|closer| closer.send(Ok(())));
        stored
    }

    /// Ends a run that the record has as started, and that nothing carries on: Rota died, or this actor failed.
    pub(super) async fn end_orphaned_run(&mut self) {
        self.release_if_dropped();
        if self.keep_for_service().await {
            return;
        }
        let record = &self.state.record;
        let is_orphaned = |run: &&StoredRun| run.status == RunStatus::Running || run.occasion.is_owners();
        let Some(run) = record.current.as_deref().filter(is_orphaned).filter(|_| self.run.is_none()) else { return };
        let mut chat = record.current_chat.clone().or_else(|| run.chat.clone());
        let mut files = Vec::new();
        if let Some(id) = &chat.clone() {
            self.wiring.chats.halt(id, Halt::Closing);
            // If the database cannot tell, a chat that may not be there is better than a lost one.
            if self.wiring.chats.is_stored(id).await == Ok(false) {
                chat = None;
            }
            files = self.put_away(id, chat.is_some()).await;
        }
        if let Some(run) = &mut self.state.record.current {
            if let Some(chat) = &chat {
                (run.changes, run.branch) = self.wiring.chats.work_of(chat).await.unwrap_or_default();
                run.usage = self.wiring.chats.read(chat).await.map_or(run.usage, |chat| chat.usage);
            }
            run.chat = chat;
            run.files = files;
        }
        let ended =
            self.state.record.cut_off(RunStatus::Interrupted, "Rota closed or died during the run.", self.now());
        if let Some(run) = &ended {
            self.pass_on(run, None).await;
        }
        let events = Vec::from_iter(ended.map(|run| self.run_ended(run, None)));
        let _ = self.persist_and_tell(events).await;
    }

    async fn drop_void_try(&mut self) {
        if !self.state.record.has_void_try(self.state.retry()) {
            return;
        }
        let definition = self.state.shown_definition();
        let Some(Aftermath { run, reply, paused }) = self.state.record.drop_try(&definition.settings) else { return };
        self.pass_on(&run, reply.as_deref()).await;
        let mut events = vec![Event::RetryDropped { task: self.state.id.clone(), run: Arc::new(run.into()), reply }];
        events.extend(paused.map(|problem| self.problem(problem)));
        let _ = self.persist_and_tell(events).await;
    }

    pub(super) async fn goal_met_later(&mut self, chat: &ChatId) -> Result<()> {
        self.check_exists()?;
        // With no service, the owner may have resumed the goal of a run that awaited one.
        self.end_orphaned_run().await;
        // The success counts even if the history cannot be read, or no longer has the run.
        let runs = self.journal().await.map(|journal| journal.runs).unwrap_or_default();
        let run = runs.into_iter().rfind(|run| run.chat.as_ref() == Some(chat) && run.status.has_ended());
        self.state.record.note_met_later(run, self.now());
        self.persist().await
    }
}
