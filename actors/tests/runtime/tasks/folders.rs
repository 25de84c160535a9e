//! Runs that would write in the same folder take turns.

use rota_actors::RunStatus::{Queued, Running, Succeeded};
use rota_actors::{Schedule, Task, TaskDraft, TaskGoal};

use crate::world::{HOUR, MINUTE, World};

async fn task_in(world: &World, folder: &str, minute: u32, change: impl FnOnce(TaskDraft) -> TaskDraft) -> Task {
    std::fs::create_dir_all(world.path(folder)).unwrap();
    world
        .add_with(Schedule::cron(format!("{minute} 9 * * *")), |draft| change(draft.run_folder(world.path(folder))))
        .await
}

#[tokio::test]
async fn the_later_run_is_queued_and_says_for_which_while_other_folders_go_on() {
    let world = World::with(|builder| builder.max_runs(2)).await;
    let first = task_in(&world, "work", 0, |draft| draft).await;
    let inside = task_in(&world, "work/docs", 1, |draft| draft).await;
    let apart = task_in(&world, "work-2", 2, |draft| draft).await;
    world.pass(HOUR).await;
    let held = world.turn().await;
    world.pass(MINUTE).await;
    world.pass(MINUTE).await;
    world.reply("Done.").await;
    assert_eq!(world.statuses(&apart).await, [Succeeded]);
    let queued = world.task(&inside).await.current_run.unwrap();
    assert!(queued.status == Queued && queued.cause.unwrap().contains(first.id.as_str()));

    world.end(held, "Done.").await;
    let started = world.task(&inside).await.current_run.unwrap();
    assert_eq!((started.status, started.cause), (Running, None));
}

#[tokio::test]
async fn a_run_keeps_its_folder_while_it_waits_and_its_resumed_goal_takes_its_turn() {
    let world = World::new().await;
    let as_goal = task_in(&world, "work", 0, |draft| draft.goal(TaskGoal::default())).await;
    let plain = task_in(&world, "work", 1, |draft| draft).await;
    world.pass(HOUR).await;
    world.reply("GOAL WAIT 10m: the build").await;
    world.pass(MINUTE).await;
    assert_eq!(world.statuses(&plain).await, [Queued]);
    world.pass(9 * MINUTE).await;
    world.reply("GOAL BLOCKED: a password").await;

    let of_plain = world.turn().await;
    let chat = world.rota.runs(&as_goal.id).await.unwrap().remove(0).chat.unwrap();
    world.rota.resume_goal(&chat).await.unwrap();
    world.assert_no_turn().await;
    let notice = world.rota.turns(&chat).await.unwrap().pop().unwrap().notice.unwrap();
    assert!(notice.contains(plain.id.as_str()), "{notice}");
    world.end(of_plain, "Done.").await;

    let round = world.turn().await;
    world.rota.run_task(&plain.id).await.unwrap();
    world.assert_no_turn().await;
    world.end(round, "GOAL MET").await;
    assert_eq!(world.statuses(&plain).await, [Succeeded, Running]);
}

#[tokio::test]
async fn a_queued_run_whose_folder_is_changed_queues_for_the_new_one() {
    let world = World::new().await;
    task_in(&world, "work", 0, |draft| draft).await;
    task_in(&world, "other", 1, |draft| draft).await;
    let moved = task_in(&world, "work", 2, |draft| draft).await;
    world.pass(HOUR).await;
    let in_work = world.turn().await;
    world.pass(2 * MINUTE).await;
    let in_other = world.turn().await;
    world.rota.edit_task(&moved.id, TaskDraft::default().run_folder(world.path("other"))).await.unwrap();
    world.end(in_work, "Done.").await;
    world.assert_no_turn().await;
    world.end(in_other, "Done.").await;
    assert_eq!(world.turn().await.turn.folder(), world.path("other"));
}
