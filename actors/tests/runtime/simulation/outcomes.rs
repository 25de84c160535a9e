//! What the agent and the checks said, and the promises that rest on it: nothing succeeds or is met
//! unless they said so, and no round starts past a limit or a cap.

use std::collections::{BTreeMap, BTreeSet};

use rota_actors::{Chat, ChatId, GoalState, RunStatus, TaskGoal, TurnError, TurnKind, Usage, Verdict};

use super::model::Simulation;
use crate::world::Held;

const PASSING: &str = "exit 0 green";
/// None, and checks that pass, fail and cannot run.
pub(super) const CHECKS: [Option<&str>; 4] = [None, Some(PASSING), Some("exit 1 red"), Some("exit 127 not found")];
pub(super) const TOKENS_A_TURN: u64 = 400;
pub(super) const ROUND_COST: f64 = 0.25;
const ROUNDS_A_RUN: u32 = 3;

#[derive(Default)]
pub(super) struct Outcomes {
    /// The chats in which a plain run ended well, or the agent claimed the goal and the check would pass.
    earned: BTreeSet<ChatId>,
    /// The least that each chat's rounds are known to have spent.
    pub(super) spent: BTreeMap<ChatId, u64>,
    /// The last round of each run that is a goal.
    rounds_of_runs: BTreeMap<ChatId, u32>,
}

pub(super) fn task_goal(kind: usize) -> TaskGoal {
    let mut goal = TaskGoal::default();
    goal.rounds = Some(ROUNDS_A_RUN);
    goal.check = CHECKS[kind % CHECKS.len()].map(Into::into);
    goal
}

impl Simulation {
    /// Every turn is ended here, so that the model knows what its agent said. `may_be_lost` is for an end that
    /// races with a kill or a panic.
    pub(super) async fn end_turn(
        &mut self,
        held: Held,
        verdict: Option<Verdict>,
        ending: Result<(), TurnError>,
        may_be_lost: bool,
    ) {
        let chat = held.turn.chat();
        let verdict = verdict.filter(|verdict| held.turn.conclude(verdict.clone()).is_ok());
        let has_earned = match (held.turn.kind(), verdict) {
            (TurnKind::Round, Some(Verdict::Met(_))) => {
                let goal = self.world.rota.goal(chat).await;
                goal.is_ok_and(|goal| goal.check.is_none_or(|check| check == PASSING))
            }
            (TurnKind::Run, verdict) => !matches!(verdict, Some(Verdict::RunFailed(_))),
            _ => false,
        };
        self.outcomes.earned.extend((has_earned && ending.is_ok()).then(|| chat.clone()));
        held.turn.count(Usage::new(TOKENS_A_TURN, 0).with_cost(ROUND_COST));
        if held.turn.kind() == TurnKind::Round && !may_be_lost && !held.turn.stopped().is_given() {
            *self.outcomes.spent.entry(chat.clone()).or_default() += TOKENS_A_TURN;
        }
        let _ = held.end.send(ending);
    }

    /// Says whether it is the first of its run.
    pub(super) fn check_round_of_run(&mut self, held: &Held) -> bool {
        let round = held.turn.round().unwrap();
        let last = self.outcomes.rounds_of_runs.insert(held.turn.chat().clone(), round);
        assert_eq!(round, last.unwrap_or_default() + 1, "a run's round ran twice, or was passed over");
        assert!(round <= ROUNDS_A_RUN, "a run's goal passed its round limit");
        last.is_none()
    }

    pub(super) async fn check_outcomes(&self, chats: &[Chat]) {
        let rota = &self.world.rota;
        let Outcomes { earned, spent, .. } = &self.outcomes;
        for goal in chats.iter().filter_map(|chat| chat.goal.as_ref()) {
            assert!(goal.state != GoalState::Met || earned.contains(&goal.chat), "a goal was met unearned: {goal:?}");
            let spent = spent.get(&goal.chat).copied().unwrap_or_default();
            assert!(goal.tokens >= spent, "spending was forgotten: {goal:?}");
            let is_in_round =
                self.in_flight.iter().any(|held| *held.turn.chat() == goal.chat && held.turn.round().is_some());
            assert!(!is_in_round || goal.max_tokens.is_none_or(|cap| spent < cap), "a round began past its cap");
        }
        for task in rota.tasks().await.unwrap() {
            // It cannot be read while the tasks folder is away.
            for run in rota.runs(&task.id).await.unwrap_or_default() {
                let is_earned = run.chat.as_ref().is_some_and(|chat| earned.contains(chat));
                assert!(run.status != RunStatus::Succeeded || is_earned, "a run succeeded unearned: {run:?}");
            }
        }
    }
}
