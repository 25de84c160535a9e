//! A provider's bad hour does not cost the night.

use std::time::Duration;

use rota_actors::RunStatus::{Failed, Interrupted, Running, Stopped, Succeeded, TimedOut};
use rota_actors::{BlockerCode, GoalState, Outage, Schedule, TaskGoal, TurnError, TurnKind, Usage};
use tokio::task::JoinHandle;

use crate::world::{HOUR, Held, MINUTE, SECOND, World};

async fn patient() -> World {
    World::with(|builder| builder.patience(6 * HOUR).turn_timeout(HOUR).max_runs(1)).await
}

fn limit(world: &World, resets_in: Duration) -> Outage {
    Outage::new("The usage limit is reached.").until(world.rota.now() + resets_in)
}

/// Ends the turn as an agent program does at a limit.
async fn hit(world: &World, held: Held, outage: Outage) {
    held.end.send(Err(TurnError::Unavailable(outage))).unwrap();
    world.settle().await;
}

/// Waits inside the turn, as a model agent does.
async fn wait_out(world: &World, held: &Held, outage: Outage) -> JoinHandle<Result<(), TurnError>> {
    let turn = held.turn.clone();
    let waiting = tokio::spawn(async move { turn.wait_out(outage).await });
    tokio::task::yield_now().await;
    world.settle().await;
    waiting
}

#[tokio::test]
async fn a_goal_lives_through_a_five_hour_limit_and_a_restart() {
    for is_in_turn in [false, true] {
        let mut world = patient().await;
        let chat = world.start_goal(|goal| goal).await;
        let outage = limit(&world, 5 * HOUR);
        let named = world.rota.now() + 5 * HOUR;
        let held = world.turn().await;
        if is_in_turn {
            drop(wait_out(&world, &held, outage).await);
        } else {
            hit(&world, held, outage).await;
        }
        world.pass(2 * HOUR).await;
        assert_eq!(world.goal(&chat).await.waiting.unwrap().until, named);

        world.crash().await;
        world.open().await;
        assert_eq!(world.goal(&chat).await.state, GoalState::OnHold);
        assert_eq!(world.rota.resume_goal(&chat).await.unwrap().waiting.unwrap().until, named);
        world.pass(3 * HOUR - SECOND).await;
        world.assert_no_turn().await;
        world.pass(SECOND).await;
        world.reply("GOAL MET").await;
        let goal = world.goal(&chat).await;
        assert_eq!((goal.state, goal.rounds), (GoalState::Met, 2));
    }
}

#[tokio::test]
async fn a_nightly_task_lives_through_a_five_hour_limit_and_a_restart() {
    let mut world = patient().await;
    let task = world.add_with(Schedule::cron("0 9 * * *"), |draft| draft.pause_after(1_u32)).await;
    world.pass(HOUR).await;
    let first = world.turn().await;
    let chat = first.turn.chat().clone();
    hit(&world, first, limit(&world, 5 * HOUR)).await;
    world.pass(5 * HOUR - SECOND).await;
    world.assert_no_turn().await;
    assert!(world.rota.runs(&task.id).await.unwrap()[0].waiting.is_some());
    assert!(world.rota.chat(&chat).await.unwrap().waiting.is_some());
    world.pass(SECOND).await;
    let second = world.turn().await;
    assert!(*second.turn.chat() == chat && second.turn.prompt().starts_with("Write the report."));
    world.end(second, "Done.").await;

    world.pass(19 * HOUR).await;
    hit(&world, world.turn().await, limit(&world, 5 * HOUR)).await;
    world.pass(2 * HOUR).await;
    world.restart().await;
    world.pass(21 * HOUR).await;
    world.assert_no_turn().await;
    world.pass(HOUR).await;
    assert_eq!(world.statuses(&task).await, [Succeeded, Interrupted, Running]);
}

#[tokio::test]
async fn a_wait_inside_a_turn_uses_no_round_no_timeout_and_no_place() {
    let world = patient().await;
    let task = world.add_with(Schedule::cron("0 9 * * *"), |draft| draft.goal(TaskGoal::default())).await;
    let other = world.add(Schedule::cron("0 10 * * *")).await;
    world.pass(HOUR).await;
    let held = world.turn().await;
    world.pass(30 * MINUTE).await;
    let waiting = wait_out(&world, &held, limit(&world, HOUR)).await;

    world.pass(45 * MINUTE).await;
    let of_other = world.turn().await;
    world.pass(15 * MINUTE).await;
    assert!(!waiting.is_finished(), "the only place is taken");
    world.end(of_other, "Done.").await;
    assert_eq!(waiting.await.unwrap(), Ok(()));
    assert_eq!(world.statuses(&other).await, [Succeeded]);
    assert_eq!(world.task(&task).await.current_run.unwrap().waiting, None);

    world.pass(29 * MINUTE).await;
    assert!(!held.turn.stopped().is_given() && world.goal(held.turn.chat()).await.rounds == 1);
    world.pass(MINUTE).await;
    assert_eq!(world.statuses(&task).await, [TimedOut]);
}

#[tokio::test]
async fn a_wait_that_is_over_does_not_come_again_with_a_clock_that_is_set_back() {
    let world = patient().await;
    let task = world.add(Schedule::cron("0 9 * * *")).await;
    let other = world.add(Schedule::cron("30 9 * * *")).await;
    world.pass(HOUR).await;
    hit(&world, world.turn().await, limit(&world, HOUR)).await;
    world.pass(30 * MINUTE).await;
    let of_other = world.turn().await;
    world.pass(31 * MINUTE).await;

    world.clock.set(world.rota.now() - 20 * MINUTE);
    world.end(of_other, "Done.").await;
    assert_eq!(world.statuses(&other).await, [Succeeded]);
    world.reply("Done.").await;
    assert_eq!(world.statuses(&task).await, [Succeeded]);
}

#[tokio::test]
async fn a_scheduled_goal_that_asks_to_wait_lets_other_tasks_run() {
    let world = patient().await;
    let task = world.add_with(Schedule::cron("0 9 * * *"), |draft| draft.goal(TaskGoal::default())).await;
    let other = world.add(Schedule::cron("1 9 * * *")).await;
    world.pass(HOUR).await;
    world.reply("GOAL WAIT 1h: the build").await;
    world.pass(MINUTE).await;
    world.reply("Done.").await;
    world.pass(HOUR).await;
    world.reply("GOAL MET").await;
    assert_eq!([world.statuses(&task).await, world.statuses(&other).await], [[Succeeded], [Succeeded]]);
}

#[tokio::test]
async fn a_message_is_answered_during_a_wait_which_then_goes_on() {
    let world = patient().await;
    let chat = world.start_goal(|goal| goal).await;
    let held = world.turn().await;
    let waiting = wait_out(&world, &held, limit(&world, HOUR)).await;
    world.rota.send(&chat, "How is it going?").await.unwrap();
    held.end.send(waiting.await.unwrap()).unwrap();
    let answering = world.turn().await;
    assert_eq!((answering.turn.kind(), answering.turn.patience()), (TurnKind::Message, None));
    world.end(answering, "Waiting.").await;
    world.assert_no_turn().await;
    world.pass(HOUR).await;
    assert_eq!(world.turn().await.turn.round(), Some(2));
}

#[tokio::test]
async fn the_window_a_timeout_and_a_stop_each_end_a_wait() {
    let world = patient().await;
    let chat = world.start_goal(|goal| goal.time(HOUR)).await;
    let held = world.turn().await;
    let waiting = wait_out(&world, &held, limit(&world, 5 * HOUR)).await;
    world.pass(HOUR).await;
    held.end.send(waiting.await.unwrap()).unwrap();
    assert_eq!(world.goal(&chat).await.blocker.unwrap().code, BlockerCode::TimeLimit);

    let task = world.add_with(Schedule::cron("0 0 1 1 *"), |draft| draft.timeout(HOUR).pause_after(1_u32)).await;
    for stops in [true, false] {
        let run = world.rota.run_task(&task.id).await.unwrap();
        hit(&world, world.turn().await, limit(&world, 5 * HOUR)).await;
        if stops {
            world.rota.stop_run(&task.id, &run.id).await.unwrap();
        }
        world.pass(HOUR).await;
    }
    assert_eq!(world.statuses(&task).await, [Stopped, TimedOut]);
    assert!(!world.task(&task).await.settings.paused, "the outage is what used up its time");
}

#[tokio::test]
async fn a_time_beyond_the_patience_ends_the_round_at_once_and_says_when() {
    let world = patient().await;
    let chat = world.start_goal(|goal| goal).await;
    let held = world.turn().await;
    let refused = wait_out(&world, &held, limit(&world, 7 * HOUR)).await;
    held.end.send(refused.await.unwrap()).unwrap();
    let goal = world.goal(&chat).await;
    assert!(goal.state == GoalState::CutShort && goal.cause.unwrap().contains("2030-01-01T15:00:00Z"));
}

#[tokio::test]
async fn neither_an_outage_nor_the_days_cap_pauses_a_task() {
    let world = World::with(|builder| builder.daily_tokens(100)).await;
    let task = world.add_with(Schedule::every(MINUTE), |draft| draft.pause_after(2_u32)).await;
    for _ in 0..3 {
        world.pass(MINUTE).await;
        hit(&world, world.turn().await, Outage::new("Overloaded.")).await;
    }
    world.pass(MINUTE).await;
    let held = world.turn().await;
    held.turn.count(Usage::new(100, 0));
    world.end(held, "Done.").await;
    for _ in 0..3 {
        world.pass(MINUTE).await;
    }
    assert_eq!(world.statuses(&task).await, [Failed, Failed, Failed, Succeeded, Failed, Failed, Failed]);
    world.pass(24 * HOUR).await;
    world.turn().await;
}

#[tokio::test]
async fn a_run_that_is_stopped_just_after_its_agent_met_a_limit_does_not_go_on() {
    let world = patient().await;
    let task = world.add(Schedule::every(1000 * HOUR)).await;
    let run = world.rota.run_task(&task.id).await.unwrap();
    let held = world.turn().await;
    // They give the turn's last checkpoint work to do, while the stop comes.
    (0..2000).for_each(|file| std::fs::write(held.turn.folder().join(file.to_string()), "Text.").unwrap());
    held.end.send(Err(TurnError::Unavailable(limit(&world, HOUR)))).unwrap();
    tokio::task::yield_now().await;
    let (rota, id) = (world.rota.clone(), task.id.clone());
    let stopping = tokio::spawn(async move { rota.stop_run(&id, &run.id).await });
    tokio::task::yield_now().await;

    world.pass(2 * HOUR).await;
    world.assert_no_turn().await;
    stopping.await.unwrap().unwrap();
    assert_eq!(world.statuses(&task).await, [Stopped]);
}
