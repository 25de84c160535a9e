//! The second step of a turn: the agent works, and then the check runs.

use std::mem::take;
use std::pin::pin;
use std::time::Duration;

use super::prepare::Prepared;
use super::report::Completion;
use super::{TurnOrder, TurnReport, check};
use crate::agent::{Halt, Turn, TurnError, Verdict};
use crate::base::duration;
use crate::base::sync::lock;
use crate::value::{ReachedCap, TurnKind};

/// How long an agent has to return once it has been told to stop.
const GRACE: Duration = Duration::from_secs(2);

pub(super) async fn execute(order: &TurnOrder, prepared: &Prepared) -> TurnReport {
    let result = if order.turn.kind == TurnKind::Check { Ok(()) } else { run_agent(order, prepared).await };
    close_tally(prepared);
    match (order.stopper.reason(), result) {
        (Some(halt), Err(TurnError::CouldNotStart(_))) => TurnReport::HaltedBeforeStart(halt),
        (Some(halt), _) => TurnReport::Halted(halt),
        (None, Err(TurnError::CouldNotStart(cause))) => TurnReport::CouldNotStart(cause),
        (None, Err(TurnError::TokenLimit(cap))) => TurnReport::CapReached(ReachedCap::Tokens(cap)),
        (None, Err(TurnError::CostLimit(cap))) => TurnReport::CapReached(ReachedCap::Cost(cap)),
        (None, Err(TurnError::Unavailable(outage))) => TurnReport::Unavailable(outage),
        (None, Err(error)) => TurnReport::Halted(Halt::Failed(error.to_string())),
        (None, Ok(())) => match order.stopper.unless_halted(pin!(complete(order, prepared))).await.flatten() {
            Ok(completion) => TurnReport::Completed(completion),
            Err(halt) => TurnReport::Halted(halt),
        },
    }
}

fn close_tally(Prepared { agent, turn, .. }: &Prepared) {
    let mut tally = lock(&turn.0.tally);
    tally.is_closed = true;
    if tally.has_reported_usage {
        agent.note_usage(true);
    }
    if tally.has_reported_cost {
        agent.note_cost(true);
    }
}

async fn run_agent(order: &TurnOrder, Prepared { agent, turn, .. }: &Prepared) -> Result<(), TurnError> {
    let overdue = async {
        let Some(timeout) = order.timeout else { return std::future::pending().await };
        sleep_but_for_waits(turn, timeout).await;
        let timeout = duration::format(timeout);
        let cause = format!("The turn did not end within {timeout}. Raise turn_timeout if it needs longer.");
        order.stopper.halt(Halt::TimedOut(cause));
    };
    let given_up = async {
        let _ = order.stopper.unless_halted(overdue).await;
        // Real time, so that a shutdown on a manual clock ends.
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        biased;
        () = pin!(given_up) => Err(TurnError::Stopped),
        result = agent.agent.run(turn.clone()) => result,
    }
}

/// Lets `left` pass, not counting the time for which the turn waits for its provider.
async fn sleep_but_for_waits(turn: &Turn, mut left: Duration) {
    let clock = &turn.0.clock;
    let mut waits = turn.0.waits.subscribe();
    loop {
        let began = clock.now();
        tokio::select! {
            biased;
            _ = waits.wait_for(|count| *count > 0) => {}
            () = clock.sleep(left) => return,
        }
        left = left.saturating_sub(duration::between(began, clock.now()));
        let _ = waits.wait_for(|count| *count == 0).await;
    }
}

/// Gathers the facts of a turn that ended well, and runs the check if one is due.
async fn complete(order: &TurnOrder, Prepared { agent, turn, folder }: &Prepared) -> Result<Completion, Halt> {
    let is_first_check = order.turn.kind == TurnKind::Check;
    let mut completion = Completion { verdict: turn.concluded(), ..Completion::default() };
    let results = {
        let mut tally = lock(&turn.0.tally);
        completion.was_silent = agent.is_model() && !tally.has_answered && tally.verdict.is_none();
        if !is_first_check && tally.has_answered {
            agent.note_usage(tally.has_reported_usage);
            agent.note_cost(tally.has_reported_cost);
        }
        take(&mut tally.results)
    };
    completion.uncounted = agent.uncounted_cap(&order.budget);
    completion.uncounted.iter().for_each(|refusal| turn.note(refusal.to_string()));

    completion.progressed = lock(&order.scope.progress).learn(results);
    let command = order.goal().and_then(|goal| goal.check.as_deref());
    if let Some(command) = command.filter(|_| is_first_check || matches!(completion.verdict, Some(Verdict::Met(_))))
        && folder.guard(turn).await
    {
        let result = check::run(order, turn, command).await;
        completion.check = Some(result.map_err(|error| Halt::Failed(format!("The check could not start: {error}")))?);
    }
    Ok(completion)
}
