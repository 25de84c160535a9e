//! Runs that files start.

use std::fs;

use rota_actors::RunStatus::Succeeded;
use rota_actors::{ErrorKind, On, Schedule, Task, TaskDraft};

use super::events::input_of;
use crate::world::{Held, MINUTE, SECOND, World, replace};

async fn watching(world: &World, glob: &str) -> Task {
    let task =
        world.add_with(Schedule::Never, |draft| draft.on(vec![On::files(glob)]).run_folder(world.path("work"))).await;
    // Its folders are watched only once it has listed them.
    world.settle().await;
    task
}

/// Adds to a file, so that each call is a change, however coarse the file's time.
fn put(world: &World, name: &str) {
    let path = world.path("work").join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, [fs::read(&path).unwrap_or_default(), vec![b'x']].concat()).unwrap();
}

/// Lets Rota see the files, and then see that they are still.
async fn let_rest(world: &World) {
    world.rescan().await;
    world.pass(2 * SECOND).await;
}

async fn fired(world: &World) -> Held {
    let_rest(world).await;
    world.turn().await
}

#[tokio::test]
async fn new_and_changed_files_share_a_run_once_they_are_still() {
    let world = World::new().await;
    put(&world, "inbox/old.pdf");
    put(&world, "inbox/edited.pdf");
    watching(&world, "inbox/*.pdf").await;
    let_rest(&world).await;
    world.assert_no_turn().await;

    for name in ["inbox/SCAN.PDF", "inbox/photo.png", "inbox/.partial.pdf", "inbox/deeper/new.pdf", "beside.pdf"] {
        put(&world, name);
    }
    world.rescan().await;
    world.pass(SECOND).await;
    put(&world, "inbox/edited.pdf");
    world.rescan().await;
    world.pass(SECOND).await;
    world.assert_no_turn().await;
    world.pass(SECOND).await;
    let held = world.turn().await;
    assert_eq!(input_of(&held), "inbox/SCAN.PDF\ninbox/edited.pdf\n");
    world.end(held, "Done.").await;

    fs::remove_file(world.path("work/inbox/old.pdf")).unwrap();
    let_rest(&world).await;
    world.assert_no_turn().await;
}

#[tokio::test]
async fn files_that_came_while_the_task_could_not_run_fire_it_afterwards() {
    let mut world = World::new().await;
    let task = watching(&world, "**/*.txt").await;
    world.close().await;
    put(&world, "not/there/before.txt");
    world.open().await;
    let held = fired(&world).await;
    assert_eq!(input_of(&held), "not/there/before.txt\n");
    world.end(held, "Done.").await;

    world.rota.pause_task(&task.id).await.unwrap();
    put(&world, "paused.txt");
    let_rest(&world).await;
    world.assert_no_turn().await;
    world.rota.resume_task(&task.id).await.unwrap();
    let held = fired(&world).await;
    assert_eq!(input_of(&held), "paused.txt\n");
    world.end(held, "Done.").await;

    world.restart().await;
    let_rest(&world).await;
    assert_eq!(world.statuses(&task).await, [Succeeded; 2]);
}

#[tokio::test]
async fn files_that_arrive_during_a_run_share_the_next() {
    let world = World::new().await;
    watching(&world, "*.txt").await;
    put(&world, "a.txt");
    let first = fired(&world).await;
    for name in ["b.txt", "line\nbreak.txt"] {
        put(&world, name);
        let_rest(&world).await;
    }
    world.end(first, "Done.").await;
    assert_eq!(input_of(&fired(&world).await), "b.txt\n\"line\\nbreak.txt\"\n");
}

#[tokio::test]
async fn a_file_that_never_rests_does_not_hold_the_others_up_for_good() {
    let world = World::new().await;
    watching(&world, "*.log").await;
    put(&world, "whole.log");
    for _ in 0..32 {
        put(&world, "growing.log");
        world.rescan().await;
        world.pass(SECOND).await;
    }
    assert_eq!(input_of(&world.turn().await), "whole.log\n");
}

#[tokio::test]
async fn a_task_that_feeds_itself_is_held_until_something_else_starts_a_run() {
    let mut world = World::new().await;
    let task = watching(&world, "*.txt").await;
    put(&world, "first.txt");
    for _ in 0..4 {
        let held = fired(&world).await;
        put(&world, "output.txt");
        world.end(held, "Done.").await;
    }
    world.restart().await;
    let_rest(&world).await;
    world.assert_no_turn().await;
    assert!(world.task(&task).await.files_trouble.unwrap().contains("matches the task's own output"));

    put(&world, "second.txt");
    let held = fired(&world).await;
    assert_eq!(input_of(&held), "output.txt\nsecond.txt\n");
    assert_eq!(world.task(&task).await.files_trouble, None);
}

#[tokio::test]
async fn a_new_glob_fires_for_no_file_that_was_there() {
    let world = World::new().await;
    let task = watching(&world, "*.txt").await;
    put(&world, "old.csv");
    replace(task.path.join("task.json"), "*.txt", "*.csv");
    let_rest(&world).await;
    world.assert_no_turn().await;
    put(&world, "new.csv");
    put(&world, "new.txt");
    assert_eq!(input_of(&fired(&world).await), "new.csv\n");
}

#[tokio::test]
async fn a_folder_that_is_away_is_told_and_its_old_files_fire_nothing_when_it_is_back() {
    let world = World::new().await;
    put(&world, "old.txt");
    let task = watching(&world, "*.txt").await;
    let_rest(&world).await;
    fs::rename(world.path("work"), world.path("away")).unwrap();
    let_rest(&world).await;
    assert!(world.task(&task).await.files_trouble.unwrap().contains("Could not watch the run folder"));
    fs::rename(world.path("away"), world.path("work")).unwrap();
    world.pass(MINUTE).await;
    let_rest(&world).await;
    world.assert_no_turn().await;
    assert_eq!(world.task(&task).await.files_trouble, None);
}

#[tokio::test]
async fn a_glob_that_leaves_the_folder_or_makes_no_sense_is_refused() {
    let world = World::new().await;
    for glob in ["", "/tmp/*", "../*.txt", "~/inbox/*", "inbox/[a", "inbox\\*.pdf"] {
        let draft = TaskDraft::new("Inbox", "Sort.", Schedule::Never).on(vec![On::files(glob)]);
        let refused = world.rota.add_task(draft).await.unwrap_err();
        assert!(refused.kind() == ErrorKind::Invalid && refused.to_string().contains("cannot be watched"), "{refused}");
    }
}
