//! What a chat's turns do to its folder: their changes, the owner's undo, and the way back of a branch.

use std::sync::Arc;

use super::GoalActor;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids::ChatId;
use crate::base::limits::few;
use crate::base::paths::overlap;
use crate::checkpoint::{Findings, SourceRepository, Undoer};
use crate::goal::store;
use crate::goal::stored::StoredTurn;
use crate::value::{Changes, Chat, Entry, GoalState, Redo, TurnKind, Undo};

impl GoalActor {
    /// Notes what the turn in flight did to the folder, as it ends.
    pub(super) fn take_in(&mut self, findings: Findings) {
        let mask = self.wiring.turns.places.secrets.mask();
        findings.notes.into_iter().for_each(|note| self.add_entry(Entry::Note { text: mask.text(note) }));
        let Some(in_flight) = &mut self.in_flight else { return };
        in_flight.turn.changes = findings.changes;
        let turn = &in_flight.turn;
        if let Some(goal) = self.state.stored.head.goal.as_mut().filter(|goal| goal.first_turn <= turn.number) {
            goal.changes = findings.goal_changes.clone().or(goal.changes.take());
            if turn.kind == TurnKind::Round {
                goal.is_unjudged = findings.progressed.is_none();
            }
        }
        if let Some(run) = &mut self.run {
            run.changes = findings.goal_changes.or(run.changes.take());
        }
    }

    /// The same for a turn that a crash cut off, whose last checkpoint was taken at the start.
    pub(super) async fn recover_changes(&mut self, turn: &mut StoredTurn) {
        turn.changes = self.summary(turn.number..=turn.number, None).await;
        let Some(goal) = self.chat().goal.as_ref().filter(|goal| goal.is_unfinished()) else { return };
        let changes = self.summary(goal.first_turn..=turn.number, goal.check.clone()).await;
        self.state.stored.head.goal.iter_mut().for_each(|goal| goal.changes = changes.clone().or(goal.changes.take()));
    }

    async fn summary(&self, turns: std::ops::RangeInclusive<u64>, check: Option<String>) -> Option<Arc<Changes>> {
        let checkpoints = self.wiring.turns.checkpoints.clone();
        let chat = self.chat().id.clone();
        let summary = self.wiring.executor.blocking(move || checkpoints.summary(&chat, turns, check.as_deref())).await;
        summary.inspect_err(|error| log::warn!("{error}")).ok().flatten()
    }

    pub(super) async fn share_changes_with(&self, fork: ChatId) {
        let checkpoints = self.wiring.turns.checkpoints.clone();
        let chat = self.chat().id.clone();
        if let Err(error) = self.wiring.executor.blocking(move || checkpoints.fork(&chat, &fork)).await {
            log::warn!("A fork lacks the changes of its history. {error}");
        }
    }

    /// Refuses a folder in which no branch can be made, and warns of one in which another chat is at work.
    pub(super) async fn vet_folder(&self, on_branch: bool) -> Result<Option<String>> {
        let folder = self.chat().folder.clone();
        if on_branch || self.chat().branch.is_some() {
            return self.wiring.executor.blocking(move || SourceRepository::of(&folder)).await.map(|_| None);
        }
        let is_at_work =
            |chat: &Chat| chat.running || chat.goal.as_ref().is_some_and(|goal| goal.state == GoalState::Active);
        let mut others = match store::busy_chats(&self.wiring.db).await {
            Ok(busy) => busy,
            Err(error) => return Ok(Some(format!("Could not tell whether another chat works in the folder. {error}"))),
        };
        others.retain(|other| other.id != self.chat().id && is_at_work(other) && !other.on_branch);
        others.retain(|other| overlap(&other.folder, &folder));
        Ok((!others.is_empty()).then(|| {
            format!(
                "The folder {} is in use by chat {}, so their changes will mix. Work on a branch to keep them apart.",
                folder.display(),
                few(others.iter().map(|other| &other.id))
            )
        }))
    }

    /// Brings the work of a checkout to its branch, once the goal has stopped or the run or the turn has ended.
    pub(super) async fn deliver_if_done(&mut self) {
        let chat = self.chat();
        let is_done = self.in_flight.is_none() && chat.active_goal().is_none() && chat.run_wait.is_none();
        let Some(work) =
            chat.branch.as_ref().filter(|branch| branch.is_out && is_done).map(|branch| branch.work.clone())
        else {
            return;
        };
        self.end_scope();
        let turns = self.wiring.turns.clone();
        let order = turns.access_order(self.chat(), self.agent().ok().as_deref(), turns.places.new_scope(None));
        let places = turns.places.clone();
        let access = self.wiring.executor.blocking(move || places.access(order)).await;
        let delivered = turns.checkouts.deliver(&work, access).await;

        let now = self.now();
        let failure = delivered.as_ref().err().map(Error::to_string);
        let head = &mut self.state.change(now).head;
        if let Some(branch) = &mut head.branch {
            branch.is_out = false;
            branch.name = delivered.unwrap_or(branch.name.take());
            if let Some(goal) = &mut head.goal {
                goal.branch.clone_from(&branch.name);
                goal.folder_warning.clone_from(&failure);
            }
        }
        self.state.chat_changed();
        self.run.iter_mut().for_each(|run| run.undelivered.clone_from(&failure));
        failure.into_iter().for_each(|failure| self.state.leave_notice(failure, now));
    }

    pub(super) async fn undo(&mut self, undo: Undo) -> Result<Changes> {
        let verb = (!undo.preview).then_some("Undone");
        self.restore(verb, move |undoer| undoer.undo(&undo)).await
    }

    pub(super) async fn redo(&mut self, redo: Redo) -> Result<Changes> {
        let verb = (!redo.preview).then_some("Redone");
        self.restore(verb, move |undoer| undoer.redo(&redo)).await
    }

    /// The mailbox waits meanwhile, so no turn of this chat starts. A preview has no `verb`, and leaves no notice.
    async fn restore(
        &mut self,
        verb: Option<&str>,
        work: impl FnOnce(&Undoer) -> Result<Changes> + Send + 'static,
    ) -> Result<Changes> {
        if self.chat().active_goal().is_some() {
            return Err(Error::new(ErrorKind::Refused, "The chat's goal is active. Pause it first."));
        }
        if self.in_flight.is_some() || self.chat().run_wait.is_some() {
            return Err(Error::new(ErrorKind::Refused, "A turn runs in this chat. Wait for it, or stop it."));
        }
        let checkpoints = self.wiring.turns.checkpoints.clone();
        let chat = self.chat().id.clone();
        let folder = self.chat().folder.clone();
        let now = self.now();
        let restore = move || work(&Undoer { checkpoints: &checkpoints, chat: &chat, folder: &folder, now });
        let done = self.wiring.executor.blocking(restore).await?;
        if let Some(verb) = verb {
            let files = if done.files.is_empty() {
                "only folders".to_owned()
            } else {
                few(done.files.iter().map(|file| &file.path))
            };
            self.state.leave_notice(format!("{verb} by the owner: {files}."), now);
            let _ = self.save_and_announce().await;
        }
        Ok(done)
    }
}
