//! One turn, in three steps. It is prepared and executed as a task on the host's runtime, which reports
//! to the chat's actor. That has the report judged, by pure rules.

mod check;
mod execute;
mod folder;
pub(in crate::goal) mod judge;
mod order;
mod prepare;
mod progress;
mod report;

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;

use futures_util::FutureExt;

pub(crate) use self::order::TurnWiring;
pub(super) use self::order::{Scope, TurnOrder};
pub(super) use self::report::TurnReport;
use crate::access::Presence;
use crate::agent::{Halt, Turn};
use crate::base::supervise::panic_text;
use crate::checkpoint::Findings;
use crate::value::TurnKind;

/// Starts a turn. `one_turn` outlives a panic of the actor, so the next turn waits for one that the panic orphaned.
pub(super) fn spawn(
    order: TurnOrder,
    one_turn: Arc<tokio::sync::Mutex<()>>,
    deliver: impl FnOnce(TurnReport, Findings) + Send + 'static,
) {
    let reporter = Reporter { deliver: Some(Box::new(deliver)), report: None };
    let executor = order.wiring.executor.clone();
    executor.spawn_on_host(async move {
        let mut reporter = reporter;
        let _only = one_turn.lock().await;
        let report = AssertUnwindSafe(work(&order)).catch_unwind().await;
        let (report, findings) = report.unwrap_or_else(|panic| (panicked(panic), Findings::default()));
        reporter.report = Some((report.masked(&order.wiring.places.secrets.mask()), findings));
    });
}

async fn work(order: &TurnOrder) -> (TurnReport, Findings) {
    // Pinned here, so that the turn holds this large future once, and not again in each wrapper.
    match order.stopper.unless_halted(pin!(prepare::prepare(order))).await {
        Ok(Ok(prepared)) => {
            let presence = prepared.turn.access().turns_presence();
            let mut report =
                AssertUnwindSafe(execute::execute(order, &prepared)).catch_unwind().await.unwrap_or_else(panicked);
            clear_up(order, &prepared.turn, presence).await;
            let findings = prepared.folder.close(report.has_started() && order.turn.kind != TurnKind::Check).await;
            if let TurnReport::Completed(completion) = &mut report {
                completion.progressed |= !order.guards_progress() || findings.progressed == Some(true);
                completion.unprotected.clone_from(&findings.unprotected);
            }
            (report, findings)
        }
        Ok(Err(refusal)) => (refusal, Findings::default()),
        Err(halt) => (TurnReport::HaltedBeforeStart(halt), Findings::default()),
    }
}

/// Undoes what the turn has left in git's hooks and settings, however it ended, and has the chat say so.
async fn clear_up(order: &TurnOrder, turn: &Turn, presence: Presence) {
    if turn.access().has_written() {
        let undo = move || {
            presence.leave_undoing();
            Ok(())
        };
        // If Rota is closing, the presence undoes as it is dropped.
        let _ = order.wiring.executor.blocking(undo).await;
    }
    turn.send_the_rest();
}

fn panicked(panic: Box<dyn Any + Send>) -> TurnReport {
    TurnReport::Halted(Halt::Failed(format!("The agent panicked: {}.", panic_text(&*panic))))
}

/// Reports even if the host's runtime drops the task.
struct Reporter {
    deliver: Option<Box<dyn FnOnce(TurnReport, Findings) + Send>>,
    report: Option<(TurnReport, Findings)>,
}

impl Drop for Reporter {
    fn drop(&mut self) {
        if let Some(deliver) = self.deliver.take() {
            let (report, findings) =
                self.report.take().unwrap_or((TurnReport::Halted(Halt::Closing), Findings::default()));
            deliver(report, findings);
        }
    }
}
