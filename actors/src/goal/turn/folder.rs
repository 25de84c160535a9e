//! A turn's folder: where it works, and its checkpoints.

use std::sync::{Arc, Mutex};

use tokio::sync::oneshot;

use super::TurnOrder;
use crate::access::{Access, AccessOrder};
use crate::agent::Turn;
use crate::base::error::Result;
use crate::base::supervise::Executor;
use crate::base::sync::lock;
use crate::checkpoint::{Findings, GoalTerms, Subject, Watch};
use crate::value::TurnKind;

/// The folder of a turn that has had its first checkpoint.
pub(super) struct TurnFolder {
    executor: Executor,
    /// Shared with the thread that looks, which goes on when the turn is halted.
    watch: Arc<Mutex<Option<Watch>>>,
}

pub(super) struct ReadyFolder {
    pub(super) folder: TurnFolder,
    pub(super) access: Access,
    /// What the agent is told of the folder, ahead of its prompt.
    pub(super) news: Vec<String>,
}

/// Without a branch, all of the disk work before a turn is one hand-off.
pub(super) async fn open(order: &TurnOrder, access_order: AccessOrder) -> Result<ReadyFolder> {
    let wiring = &order.wiring;
    let places = wiring.places.clone();
    let checkpoints = wiring.checkpoints.clone();
    let memory = order.scope.folder.clone();
    let subject = subject(order);
    let stop = order.stopper.signal();
    let begin = move |access: Access| Ok((Watch::begin(checkpoints, memory, subject, &access, &stop)?, access));

    let mut news = Vec::new();
    let (mut watch, access) = match &order.chat.branch {
        None => wiring.executor.blocking(move || begin(places.access(access_order)?)).await?,
        Some(branch) => {
            let owners = wiring.executor.blocking(move || places.access(access_order)).await?;
            let entered = wiring.checkouts.enter(&branch.work, &owners, &order.stopper.signal()).await?;
            news.push(entered.briefing);
            wiring.executor.blocking(move || begin(entered.access)).await?
        }
    };
    news.extend_from_slice(watch.start());
    let folder = TurnFolder { executor: wiring.executor.clone(), watch: Arc::new(Mutex::new(Some(watch))) };
    Ok(ReadyFolder { folder, access, news })
}

fn subject(order: &TurnOrder) -> Subject {
    let goal = order.chat.goal.as_ref().filter(|goal| goal.is_unfinished());
    let of_goal = goal.map(|goal| GoalTerms {
        first_turn: goal.first_turn,
        check: goal.check.clone(),
        protect: goal.protect.clone(),
    });
    Subject {
        chat: order.chat.id.clone(),
        number: order.turn.number,
        now: order.turn.started_at,
        on_branch: order.chat.branch.is_some(),
        is_judged: order.guards_progress(),
        goal: of_goal.or_else(|| (order.turn.kind == TurnKind::Run).then(GoalTerms::default)),
    }
}

impl TurnFolder {
    /// Puts back what is protected, ahead of the check. It says whether the check can be trusted.
    pub(super) async fn guard(&self, turn: &Turn) -> bool {
        let watch = self.watch.clone();
        let guard = move || Ok(lock(&watch).as_mut().map(|watch| (watch.guard(), watch.take_notes())));
        let (is_guarded, notes) = self.executor.blocking(guard).await.ok().flatten().unwrap_or_default();
        notes.into_iter().for_each(|note| turn.note(note));
        is_guarded
    }

    /// Takes the last checkpoint. `was_heard` says that the agent has had its news.
    pub(super) async fn close(&self, was_heard: bool) -> Findings {
        let watch = self.watch.clone();
        let (send, found) = oneshot::channel();
        let ended = self.executor.start_blocking(move || {
            if let Some(watch) = lock(&watch).take() {
                watch.end(was_heard, |findings| drop(send.send(findings)));
            }
            Ok(())
        });
        if let Ok(findings) = found.await {
            return findings;
        }
        // A panic must reach the turn, not pass for a turn that changed nothing.
        let _ = ended.await;
        Findings::default()
    }
}
