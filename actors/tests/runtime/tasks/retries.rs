//! Trying a failed run again.

use rota_actors::RunStatus::{Failed, Interrupted, Running, Stopped, Succeeded};
use rota_actors::{Event, Schedule, Task, TaskRetry, Trigger};

use crate::world::{HOUR, MINUTE, World};

async fn with_retries(world: &World, schedule: Schedule, minutes: u32) -> Task {
    world.add_with(schedule, |draft| draft.retry(TaskRetry::new(2).after(minutes * MINUTE)).pause_after(2_u32)).await
}

#[tokio::test]
async fn a_one_off_is_tried_again_for_its_slot_also_after_a_crash() {
    let mut world = World::new().await;
    let task = with_retries(&world, Schedule::at("2030-01-01 09:00"), 10).await;
    world.pass(HOUR).await;
    world.fail(world.turn().await, "No network.").await;
    world.crash().await;
    world.open().await;
    world.pass(9 * MINUTE).await;
    world.assert_no_turn().await;
    world.pass(MINUTE).await;
    let held = world.turn().await;
    assert_eq!(held.variable("ROTA_SLOT").as_deref(), Some("2030-01-01T09:00:00Z"));
    world.end(held, "Done.").await;
    let runs = world.rota.runs(&task.id).await.unwrap();
    assert_eq!((runs[0].status, runs[0].trigger, runs[0].slot), (Succeeded, Trigger::Retry, runs[1].slot));
    assert_eq!(world.task(&task).await.next_try, None);
}

#[tokio::test]
async fn three_failed_tries_are_one_failure_and_only_the_last_has_no_next() {
    let world = World::new().await;
    let task = with_retries(&world, Schedule::cron("0 9 * * *"), 10).await;
    for time in [HOUR, 10 * MINUTE, 10 * MINUTE] {
        world.pass(time).await;
        world.fail(world.turn().await, "No network.").await;
    }
    world.pass(HOUR).await;
    world.assert_no_turn().await;
    let runs = world.rota.runs(&task.id).await.unwrap();
    assert_eq!(
        runs.iter().map(|run| (run.retry, run.next_try.is_some())).collect::<Vec<_>>(),
        [(2, false), (1, true), (0, true)]
    );
    assert!(!world.task(&task).await.settings.paused);
}

#[tokio::test]
async fn a_try_gives_way_to_a_newer_slot_or_a_pause_which_makes_the_one_before_the_last() {
    let mut world = World::new().await;
    let task = with_retries(&world, Schedule::every(HOUR), 90).await;
    let dropped =
        |events: Vec<Event>| events.iter().filter(|event| matches!(event, Event::RetryDropped { .. })).count();
    world.pass(HOUR).await;
    world.fail(world.turn().await, "No network.").await;
    world.pass(HOUR).await;
    assert_eq!(dropped(world.events().await), 1);
    assert_eq!(world.statuses(&task).await, [Failed, Running]);
    assert!(world.rota.runs(&task.id).await.unwrap().iter().all(|run| run.next_try.is_none() && run.retry == 0));

    world.fail(world.turn().await, "No network.").await;
    world.rota.pause_task(&task.id).await.unwrap();
    assert_eq!(dropped(world.events().await), 1);
    world.pass(2 * HOUR).await;
    world.assert_no_turn().await;
}

#[tokio::test]
async fn a_stopped_or_interrupted_run_is_not_tried_again() {
    let mut world = World::new().await;
    let task = with_retries(&world, Schedule::cron("0 0 1 1 *"), 1).await;
    let run = world.rota.run_task(&task.id).await.unwrap();
    world.turn().await;
    world.rota.stop_run(&task.id, &run.id).await.unwrap();
    world.rota.run_task(&task.id).await.unwrap();
    world.fail(world.turn().await, "No network.").await;
    world.pass(MINUTE).await;
    let _retry = world.turn().await;
    world.crash().await;
    world.open().await;
    world.pass(HOUR).await;
    assert_eq!(world.statuses(&task).await, [Stopped, Failed, Interrupted]);
}
