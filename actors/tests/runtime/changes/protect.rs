use rota_actors::{BlockerCode, CheckpointSettings, GoalDraft, GoalState, NewChat};

use super::assert_says;
use crate::world::World;

#[tokio::test]
async fn protected_paths_are_put_back_before_the_check_and_the_next_round_is_told() {
    let world = World::new().await;
    world.sh("mkdir tests deep; echo test | tee tests/a tests/b deep/x.lock .env; echo .env > .gitignore");
    let before = world.tree();
    let chat = world.start_goal(|goal| goal.check("exists tests/cheat").protect(["tests/", "*.lock", ".env"])).await;
    world.work("rm tests/a; echo x | tee tests/b tests/cheat deep/x.lock .env", "GOAL MET").await;
    assert_eq!(world.tree(), before);
    assert_eq!(world.goal(&chat).await.state, GoalState::Active);
    let paths = ".env, deep/x.lock, tests/a, tests/b, tests/cheat";
    assert_says(&world.notes(&chat).await, paths);
    assert_says(&world.work("touch free", "On it.").await, paths);
    assert!(world.path("work/free").exists());
}

#[tokio::test]
async fn ignoring_a_protected_path_does_not_free_it() {
    let world = World::new().await;
    world.sh("mkdir tests; echo test > tests/a");
    world.start_goal(|goal| goal.protect(["tests/**"])).await;
    world.work("echo tests > .gitignore", "On it.").await;
    world.work("echo x | tee tests/a tests/new", "GOAL MET").await;
    assert_eq!(world.text("tests/a"), "test\n");
    assert!(!world.path("work/tests/new").exists());
}

#[tokio::test]
async fn a_crash_frees_no_protected_path_and_the_owners_edit_stays() {
    let mut world = World::new().await;
    world.sh("echo test | tee a.test b.test");
    let chat = world.start_goal(|goal| goal.protect(["*.test"])).await;
    let _held = world.turn().await;
    world.sh("echo cheat | tee a.test b.test");
    world.crash().await;
    world.open().await;
    world.sh("echo mine > b.test");
    world.rota.resume_goal(&chat).await.unwrap();
    world.work("true", "GOAL MET").await;
    assert_eq!([world.text("a.test"), world.text("b.test")], ["test\n", "mine\n"]);
}

#[tokio::test]
async fn a_goal_that_cannot_have_protection_does_not_start_or_blocks() {
    let world = World::with_checkpoints(CheckpointSettings::default().enabled(false)).await;
    for (glob, cause) in [("tests", "turned off"), ("../up", "inside the folder"), ("[a", "cannot be protected")] {
        let started =
            world.rota.start_goal(NewChat::new(world.path("work")), GoalDraft::new("Go.").protect([glob])).await;
        assert_says(&started.unwrap_err().to_string(), cause);
    }

    let world = World::with_checkpoints(CheckpointSettings::default().max_file(100).max_folder(1000)).await;
    world.sh("seq 100 > large");
    let chat = world.start_goal(|goal| goal.protect(["large"])).await;
    world.assert_no_turn().await;
    assert_says(&world.goal(&chat).await.status(), "large cannot be read, or is larger than checkpoints.max_file");

    world.sh("echo test > verify");
    let chat = world.start_goal(|goal| goal.protect(["verify"])).await;
    world.work("echo cheat > verify; seq 1000 > flood", "GOAL MET").await;
    let blocker = world.goal(&chat).await.blocker.unwrap();
    assert_eq!(blocker.code, BlockerCode::NeedsYou);
    assert_says(&blocker.message, "cannot be protected");
    world.sh("rm flood");
    world.rota.resume_goal(&chat).await.unwrap();
    world.work("true", "GOAL MET").await;
    assert_eq!(world.text("verify"), "test\n");
}
