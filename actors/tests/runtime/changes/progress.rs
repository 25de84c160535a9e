use rota_actors::CheckpointSettings;

use super::assert_says;
use crate::world::World;

/// Whether a round that runs `script`, in a folder made by `setup`, is progress.
async fn is_progress(settings: CheckpointSettings, setup: &str, script: &str) -> bool {
    let world = World::with_checkpoints(settings).await;
    world.sh(setup);
    let chat = world.start_goal(|goal| goal).await;
    world.work(script, "On it.").await;
    world.goal(&chat).await.idle_rounds == 0
}

#[tokio::test]
async fn only_a_real_change_is_progress_with_checkpoints_or_without() {
    let ignored = "echo repos > .gitignore; git init -q repos/inner";
    for (setup, script, wanted) in [
        ("echo a > file", "echo b > file", true),
        ("echo a > file", "touch file", false),
        ("echo a > file", "rm file; echo a > file", false),
        ("echo build > .gitignore", "mkdir build; touch build/out", false),
        ("git init -q", "git commit -q --allow-empty -m Work", true),
        (ignored, "git -C repos/inner commit -q --allow-empty -m Work", true),
        (ignored, "touch repos/inner/new", true),
        (ignored, "touch repos/beside", false),
    ] {
        for enabled in [true, false] {
            let found = is_progress(CheckpointSettings::default().enabled(enabled), setup, script).await;
            assert_eq!(found, wanted, "{script}, with checkpoints: {enabled}");
        }
    }
}

#[tokio::test]
async fn in_a_folder_too_large_to_judge_only_tool_results_count_and_the_goal_says_so() {
    let world = World::with_checkpoints(CheckpointSettings::default().max_folder(10)).await;
    world.sh("seq 100 > large");
    let chat = world.start_goal(|goal| goal).await;
    for round in 0..5 {
        world.work(&format!("touch {round}"), "On it.").await;
    }
    assert_says(&world.notes(&chat).await, "only tool results count");
    assert_says(&world.goal(&chat).await.status(), "too large");
}
