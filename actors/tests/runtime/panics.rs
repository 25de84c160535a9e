//! An actor that panics comes back from the store, and the others never notice.

use rota_actors::RunStatus::{Running, Succeeded};
use rota_actors::testing::{Part, inject_panic};
use rota_actors::{Event, GoalState, Schedule, locator_in};

use crate::world::{HOUR, SECOND, World, write};

#[tokio::test]
async fn a_chat_comes_back_with_its_goal_on_hold() {
    let world = World::new().await;
    let (struck, other) = (world.start_goal(|goal| goal).await, world.start_goal(|goal| goal).await);
    let turns = world.turns().await;
    inject_panic(&world.rota, Part::Chat(struck.clone()));
    let goal = world.goal(&struck).await;
    assert_eq!((goal.state, goal.rounds), (GoalState::OnHold, 1));
    assert!(turns.iter().all(|held| held.turn.stopped().is_given() == (*held.turn.chat() == struck)));
    assert_eq!(world.goal(&other).await.state, GoalState::Active);
    world.rota.resume_goal(&struck).await.unwrap();
    assert_eq!(world.turn().await.turn.round(), Some(2));
}

#[tokio::test]
async fn runs_edits_and_results_go_on_through_a_panic_in_each_other_actor() {
    for which in 0..4 {
        let setup = |builder: rota_actors::Builder| builder.max_runs(1);
        let mut world = World::with(setup).await;
        let (task, queued) = (world.add(Schedule::every(HOUR)).await, world.add(Schedule::cron("0 9 1 1 *")).await);
        world.pass(HOUR).await;
        let held = world.turn().await;
        let parts = [Part::Task(task.id.clone()), Part::Scheduler, Part::Watcher, Part::Spill];
        inject_panic(&world.rota, parts[which].clone());
        let failed = world.events().await.iter().filter(|event| matches!(event, Event::ActorFailed { .. })).count();
        assert_eq!(failed, 1);

        assert!(locator_in(&held.turn.spill("large ".repeat(100_000)).await).is_some());
        world.assert_no_turn().await;
        world.end(held, "Done.").await;
        world.reply("Done.").await;
        write(queued.path.join("prompt.md"), "Edited.");
        world.pass(2 * SECOND).await;
        world.pass(2 * SECOND).await;
        assert!(world.rota.tasks().await.unwrap().iter().any(|task| task.prompt == "Edited."));
        world.pass(HOUR).await;
        assert_eq!(world.statuses(&task).await, [Succeeded, Running]);
        assert_eq!(world.statuses(&queued).await, [Succeeded]);
    }
}

#[tokio::test]
async fn an_actor_that_panics_on_every_second_message_backs_off() {
    let world = World::new().await;
    let task = world.add(Schedule::every(HOUR)).await;
    let began = std::time::Instant::now();
    for _ in 0..6 {
        inject_panic(&world.rota, Part::Task(task.id.clone()));
        world.task(&task).await;
    }
    // Only a lower bound, which a slow machine cannot break: 20, 40, 60, 80 and 100 ms.
    assert!(began.elapsed().as_millis() >= 300);
}
