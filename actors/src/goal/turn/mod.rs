//! One turn, in three steps. It is prepared and executed as a task on the host's runtime, which reports
//! to the chat's actor. That has the report judged, by pure rules.

mod check;
mod execute;
pub(in crate::goal) mod judge;
mod order;
mod prepare;
mod progress;
mod report;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;

pub(crate) use self::order::TurnWiring;
pub(super) use self::order::{Scope, TurnOrder};
pub(super) use self::report::TurnReport;
use crate::agent::Halt;
use crate::base::supervise::panic_text;

/// Starts a turn. `one_turn` outlives a panic of the actor, so the next turn waits for one that the panic orphaned.
pub(super) fn spawn(
    order: TurnOrder,
    one_turn: Arc<tokio::sync::Mutex<()>>,
    deliver: impl FnOnce(TurnReport) + Send + 'static,
) {
    let reporter = Reporter { deliver: Some(Box::new(deliver)), report: None };
    let executor = order.wiring.executor.clone();
    executor.spawn_on_host(async move {
        let mut reporter = reporter;
        let _only = one_turn.lock().await;
        let report = AssertUnwindSafe(work(&order)).catch_unwind().await;
        let panicked = |cause| TurnReport::Halted(Halt::Failed(format!("The agent panicked: {cause}.")));
        reporter.report = Some(report.unwrap_or_else(|panic| panicked(panic_text(&*panic))));
    });
}

async fn work(order: &TurnOrder) -> TurnReport {
    match order.stopper.unless_halted(prepare::prepare(order)).await {
        Ok(Ok(prepared)) => execute::execute(order, &prepared).await,
        Ok(Err(refusal)) => refusal,
        Err(halt) => TurnReport::HaltedBeforeStart(halt),
    }
}

/// Reports even if the host's runtime drops the task.
struct Reporter {
    deliver: Option<Box<dyn FnOnce(TurnReport) + Send>>,
    report: Option<TurnReport>,
}

impl Drop for Reporter {
    fn drop(&mut self) {
        if let Some(deliver) = self.deliver.take() {
            deliver(self.report.take().unwrap_or(TurnReport::Halted(Halt::Closing)));
        }
    }
}
