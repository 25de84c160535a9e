use rota_actors::{Redo, Undo};

use super::{assert_says, listed};
use crate::world::World;

#[tokio::test]
async fn an_undo_takes_chosen_files_from_a_given_turn_on() {
    let world = World::new().await;
    let chat = world.chat().await;
    world.ask(&chat, "echo 1 | tee a b").await;
    world.ask(&chat, "echo 2 | tee a b; mkdir -p new/deep; touch new/deep/c").await;
    let undo = Undo::default().from(2).path("./a").path(world.path("work/new/deep/c").to_str().unwrap());
    assert_eq!(listed(&world.rota.undo(&chat, undo).await.unwrap()), ["changed a", "removed new/deep/c"]);
    assert_eq!([world.text("a"), world.text("b")], ["1\n", "2\n"]);
    assert!(!world.path("work/new").exists());

    let unknown = world.rota.undo(&chat, Undo::default().path("../outside")).await.unwrap_err();
    assert_says(&unknown.to_string(), "../outside is not among the changes");
    world.rota.undo(&chat, Undo::default()).await.unwrap();
    assert!(world.tree().is_empty());
    assert_says(&world.refusal_of_undo(&chat).await, "nothing to undo");
}

#[tokio::test]
async fn a_preview_changes_nothing_and_names_the_conflicts() {
    let world = World::new().await;
    let chat = world.chat().await;
    world.ask(&chat, "touch a b").await;
    world.sh("echo mine > a");
    let before = world.tree();
    let preview = world.rota.undo(&chat, Undo::default().preview(true)).await.unwrap();
    let conflicts: Vec<_> = preview.files.iter().map(|file| file.conflict.as_deref()).collect();
    assert_eq!(conflicts, [Some("has changed since"), None]);
    assert_says(&preview.diff.unwrap(), "-mine");
    assert_eq!(world.tree(), before);
}

#[tokio::test]
async fn a_redo_brings_back_the_edit_that_a_forced_undo_wrote_over() {
    let mut world = World::new().await;
    world.sh("echo first > notes");
    let chat = world.chat().await;
    world.ask(&chat, "echo agent > notes").await;
    world.sh("echo mine > notes");
    world.rota.undo(&chat, Undo::default().force(true)).await.unwrap();
    assert_eq!(world.text("notes"), "first\n");
    assert!(world.changes(&chat).await.files[0].undone);

    world.restart().await;
    world.sh("echo later > notes");
    assert_says(&world.rota.redo(&chat, Redo::default()).await.unwrap_err().to_string(), "notes has changed since");
    world.sh("echo first > notes");
    world.rota.redo(&chat, Redo::default()).await.unwrap();
    assert_eq!(world.text("notes"), "mine\n");
    assert_says(&world.rota.redo(&chat, Redo::default()).await.unwrap_err().to_string(), "no undo");
}

#[tokio::test]
async fn an_undo_writes_through_no_link() {
    let world = World::new().await;
    world.sh("mkdir d ../outside; echo old | tee d/file linked hard; echo safe > ../outside/file");
    let chat = world.chat().await;
    world.ask(&chat, "echo new | tee d/file linked hard").await;
    world.sh("rm -r d linked hard; ln -s ../outside d; ln -s ../outside/file linked; ln ../outside/file hard");
    assert_says(&world.refusal_of_undo(&chat).await, "d is in the way of a folder");
    world.rota.undo(&chat, Undo::default().force(true)).await.unwrap();
    assert_eq!(
        ["d/file", "linked", "hard", "../outside/file"].map(|path| world.text(path)),
        ["old\n", "old\n", "old\n", "safe\n"]
    );
}

#[tokio::test]
async fn a_folder_that_holds_other_files_is_never_removed() {
    let world = World::new().await;
    world.sh("echo '*.log' > .gitignore; echo text > was-a-file");
    let chat = world.chat().await;
    world.ask(&chat, "rm was-a-file; mkdir new was-a-file; touch new/a new/kept.log was-a-file/kept.log").await;
    assert_says(&world.refusal_of_undo(&chat).await, "was-a-file is a folder that holds other files");
    world.rota.undo(&chat, Undo::default().force(true)).await.unwrap();
    assert_eq!(world.text("was-a-file"), "text\n");
    assert_eq!(world.tree().keys().filter(|path| path.ends_with("kept.log")).count(), 2);
    assert!(!world.path("work/new/a").exists());
}

#[tokio::test]
async fn an_active_goal_cannot_be_undone_and_its_next_round_is_told_of_an_undo() {
    let world = World::new().await;
    let chat = world.start_goal(|goal| goal).await;
    world.work("touch wrong", "GOAL WAIT 1h: for the build").await;
    assert_says(&world.refusal_of_undo(&chat).await, "Pause");
    world.rota.pause_goal(&chat).await.unwrap();
    world.rota.undo(&chat, Undo::default()).await.unwrap();
    world.rota.resume_goal(&chat).await.unwrap();
    assert_says(&world.work("true", "On it.").await, "back as they were before them: wrong.");
    assert!(!world.work("true", "GOAL MET").await.contains("undone"));
}

#[tokio::test]
async fn a_fork_can_undo_its_history() {
    let world = World::new().await;
    let chat = world.chat().await;
    world.ask(&chat, "touch made").await;
    let fork = world.rota.fork(&chat).await.unwrap().id;
    world.rota.undo(&fork, Undo::default()).await.unwrap();
    assert!(world.tree().is_empty());
}
