//! The promises, as checks of the runtime against the model.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use rota_actors::{ChatFilter, Event, GoalState, RunStatus, TaskId, TurnKind};

use super::model::{Model, Simulation, WITNESS_MINUTES};
use crate::world::{Held, read, time};

impl Simulation {
    /// `before` is the model before the step. What raced with the step may have gone by either.
    pub(super) async fn check(&mut self, before: &Model) {
        self.world.settle().await;
        self.check_new_turns(before);
        self.check_archived().await;
        // A list with no limit would open a connection of its own, at each step.
        let chats = self.world.rota.chats(ChatFilter::default().page(0, u32::MAX)).await.unwrap();
        self.check_outcomes(&chats).await;
        self.check_one_at_a_time();
        self.check_tasks().await;
        self.check_chats(&chats);
        let restarted = std::mem::take(&mut self.model.restarted);
        for chat in &mut self.model.chats {
            chat.may_run &= !restarted || chat.keeps_going;
            chat.restarts += u32::from(restarted && chat.may_run);
            let goal = self.world.rota.goal(&chat.id).await.unwrap();
            assert!(chat.may_run || goal.state != GoalState::Active, "a stopped goal is active again");
            assert!(goal.state != GoalState::Active || chat.restarts <= 3, "a goal went on over too many restarts");
            assert!(!goal.awaits_service, "the service did not go on with a goal");
            assert!(goal.cost.unwrap_or_default() >= chat.cost, "money that was spent was not counted");
            assert!(goal.rounds >= chat.last_round, "a round was not counted");
            assert_eq!(goal.round_limit, chat.round_limit, "an edit of a goal was lost");
            chat.may_run = goal.state == GoalState::Active;
        }
        self.phone.note_time(self.world.rota.now());
        self.check_shown_slots().await;
        for event in self.world.events().await {
            self.phone.note(&event);
            if let Event::ActorFailed { actor, cause, .. } = event {
                assert!(cause.contains("injected"), "{actor} panicked: {cause}");
            }
        }
    }

    fn check_new_turns(&mut self, before: &Model) {
        for held in self.world.take_turns() {
            match held.turn.kind() {
                TurnKind::Run if held.turn.number() == 1 => self.check_run(&held, before),
                TurnKind::Round if held.variable("ROTA_TASK").is_some() => {
                    if self.check_round_of_run(&held) {
                        self.check_run(&held, before);
                    }
                }
                // It raced with the archiving, which has stopped it.
                _ if self.archived.contains(held.turn.chat()) && held.turn.stopped().is_given() => {}
                // It goes on after a wait.
                TurnKind::Run => assert!(self.limited_until.contains_key(held.turn.chat()), "a run had a second turn"),
                // It raced with the delete, which has stopped it.
                _ if self.deleted_chats.contains(held.turn.chat()) => {}
                _ => self.check_turn(&held, before),
            }
            if held.turn.kind() != TurnKind::Message
                && let Some(named) = self.limited_until.remove(held.turn.chat())
            {
                assert!(self.world.rota.now() >= named || self.model.clock_went_back, "a provider was asked too soon");
            }
            self.in_flight.push(held);
        }
        let stopped = self.in_flight.extract_if(.., |held| held.turn.stopped().is_given());
        self.just_stopped = stopped.map(|held| held.turn.chat().clone()).collect();
    }

    fn check_run(&mut self, held: &Held, before: &Model) {
        let id = TaskId::from(&*held.variable("ROTA_TASK").unwrap());
        let known =
            || [before, &self.model].into_iter().filter_map(|model| model.tasks.iter().find(|task| task.id == id));
        assert!(known().any(|task| !task.deleted), "a deleted task ran");
        assert!(known().any(|task| held.turn.prompt().contains(&task.prompt)), "a run has an outdated prompt");
        assert!(
            !held.turn.access().is_full() || known().any(|task| task.granted),
            "a run has a grant that was not given"
        );
        if held.turn.prompt().contains("for the slot") {
            assert!(known().any(|task| !task.paused), "a paused task ran");
            let slot = time(&held.variable("ROTA_SLOT").unwrap());
            let earlier = self.started_slots.insert((id.clone(), slot), held.turn.chat().clone());
            assert!(earlier.is_none(), "the slot {slot} of {id} started a second run");
        } else if held.turn.prompt().contains("It is for an event") {
            assert!(known().any(|task| !task.paused), "a paused task ran for an event");
            self.check_run_of_event(&id, held);
        } else if held.turn.prompt().contains("It is retry") {
            assert!(known().any(|task| !task.paused), "a paused task was tried again");
            assert!(!held.turn.prompt().contains("It is retry 3"), "a run was tried too often");
        }
    }

    fn check_turn(&mut self, held: &Held, before: &Model) {
        let could_run = before.chats.iter().any(|chat| chat.id == *held.turn.chat() && chat.may_run);
        let chat = self.model.chats.iter_mut().find(|chat| chat.id == *held.turn.chat()).unwrap();
        assert!(!held.turn.access().is_full(), "a chat has a grant that was not given");
        if let Some(round) = held.turn.round() {
            assert!(could_run || chat.may_run, "a stopped goal started a round");
            assert!(round > chat.last_round, "round {round} ran twice");
            assert!(round <= chat.round_limit, "a goal passed its round limit");
            assert!(chat.max_cost.is_none_or(|cap| chat.cost < cap), "a round started past the cap on cost");
            chat.last_round = round;
        } else {
            let at = chat.accepted.iter().position(|text| held.turn.prompt().ends_with(text)).unwrap();
            assert!(
                !chat.accepted[at..].iter().any(|later| chat.handled.contains(later)),
                "a message came twice or out of order"
            );
            chat.handled.push(chat.accepted[at].clone());
        }
    }

    fn check_one_at_a_time(&self) {
        let chats: BTreeSet<_> = self.in_flight.iter().map(|held| held.turn.chat()).collect();
        assert_eq!(chats.len(), self.in_flight.len(), "a chat has two turns at once");
        let runs: Vec<_> = self.in_flight.iter().filter_map(|held| held.variable("ROTA_TASK")).collect();
        assert_eq!(runs.iter().collect::<BTreeSet<_>>().len(), runs.len(), "a task has two runs at once");
        assert!(runs.len() <= self.max_runs, "there are more runs than max_runs");
        let of_runs = self.in_flight.iter().filter(|held| held.variable("ROTA_TASK").is_some());
        let folders: BTreeSet<_> = of_runs.map(|held| held.turn.folder()).collect();
        assert_eq!(folders.len(), runs.len(), "two runs work in one folder");
    }

    async fn check_tasks(&mut self) {
        let listed = self.world.rota.tasks().await.unwrap();
        for task in &mut self.model.tasks {
            let shown = listed.iter().find(|shown| shown.id == task.id);
            if task.deleted {
                assert!(shown.is_none() && !task.path.exists(), "a deleted task came back");
                continue;
            }
            if !task.away && !self.model.unmounted {
                assert_eq!(read(task.path.join("prompt.md")), task.prompt, "a save or a hand edit was lost");
            }
            match shown {
                Some(shown) if !task.may_be_forgotten => {
                    assert_eq!(shown.settings.full_access, task.granted, "a grant changed by itself");
                    assert!(shown.settings.paused || !task.paused, "a pause was lost");
                }
                Some(shown) => {
                    assert!(task.granted || !shown.settings.full_access, "a grant came from a file");
                    (task.granted, task.paused) = (shown.settings.full_access, task.paused && shown.settings.paused);
                    task.may_be_forgotten = task.away || shown.problem.is_some();
                }
                None => {
                    assert!(task.may_be_forgotten, "a task was deleted whose folder was never removed");
                    (task.granted, task.paused) = (false, false);
                }
            }
        }
    }

    pub(super) async fn check_settled(&self) {
        let rota = &self.world.rota;
        assert_eq!(rota.tasks_problem(), None);
        for task in self.model.tasks.iter().filter(|task| !task.deleted) {
            let shown = rota.task(&task.id).await.unwrap();
            assert_eq!((&shown.problem, &shown.current_run), (&None, &None), "a task did not settle");
            assert!(shown.settings.paused || !shown.next.is_empty(), "a task fell silent");
            assert!(rota.runs(&task.id).await.unwrap().iter().all(|run| run.status.has_ended()), "a run never ended");
            assert!(rota.versions(&task.id).await.unwrap().iter().all(|version| !version.damaged));
        }
        for chat in &self.model.chats {
            let turns = rota.turns(&chat.id).await.unwrap();
            let messages: Vec<_> =
                turns.iter().filter(|turn| turn.kind == TurnKind::Message).map(|turn| &turn.prompt).collect();
            assert_eq!(messages, chat.accepted.iter().collect::<Vec<_>>(), "an accepted message was lost");
            assert!(turns.iter().all(|turn| turn.ending.is_some()), "a turn never ended");
        }
        self.check_witness().await;
        self.phone.check_all_were_sent(rota).await;
    }

    async fn check_witness(&self) {
        let (witness, now) = (&self.model.tasks[0], self.world.rota.now());
        let runs = self.world.rota.runs(&witness.id).await.unwrap();
        let next = |slot: &_| Some(*slot + TimeDelta::minutes(WITNESS_MINUTES));
        let due: Vec<_> = std::iter::successors(next(&self.began), next).take_while(|slot| *slot <= now).collect();
        let stretches = runs.iter().filter_map(|run| Some(run.slot?.time()..=run.last_slot.or(run.slot)?.time()));
        let stretches: Vec<_> = stretches.collect();
        for slot in &due {
            assert!(
                stretches.iter().any(|stretch| stretch.contains(slot)),
                "the slot {slot} is not accounted for: {runs:#?}"
            );
        }
        if !self.model.clock_went_back {
            assert_eq!(
                runs.iter().map(|run| run.slots).sum::<u64>(),
                due.len() as u64,
                "slots are miscounted: {runs:#?}"
            );
        }
        let started = |slot| self.started_slots.contains_key(&(witness.id.clone(), slot));
        let succeeded = runs.iter().filter(|run| run.status == RunStatus::Succeeded).filter_map(|run| run.slot);
        assert!(succeeded.into_iter().all(|slot| started(slot.time())), "a run succeeded that never started");
    }
}
