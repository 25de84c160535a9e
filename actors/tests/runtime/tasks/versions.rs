//! Listing, comparing and restoring versions.

use std::fs;

use rota_actors::{ErrorKind, Schedule, Source, TaskDraft};

use crate::world::{HOUR, World, read, replace, write};

#[tokio::test]
async fn a_restore_brings_back_both_files_byte_for_byte_as_a_new_version() {
    let world = World::new().await;
    let task = world.add(Schedule::every(HOUR)).await;
    let mine = "\u{feff}{ \"name\": \"Mine\",\r\n\"schedule\": {\"every\": \"2h\"}, \"timezone\": \"utc\" }";
    write(task.path.join("task.json"), mine);
    world.rota.edit_task(&task.id, TaskDraft::default().prompt("Third.")).await.unwrap();
    assert_eq!(read(task.path.join("task.json")), mine, "a save of the prompt does not reformat the settings");
    world.rota.edit_task(&task.id, TaskDraft::default().name("Fourth")).await.unwrap();

    let restored = world.rota.restore_task(&task.id, 2).await.unwrap();
    assert_eq!((restored.version, restored.note), (5, None));
    assert_eq!((read(task.path.join("task.json")), read(task.path.join("prompt.md"))), (mine.into(), task.prompt));
    assert_eq!(world.rota.versions(&task.id).await.unwrap()[0].source, Some(Source::Restore));
    assert_eq!(world.rota.compare(&task.id, 2, 5).await.unwrap(), "");
    assert!(world.rota.compare(&task.id, 2, 3).await.unwrap().contains("+Third."));
}

#[tokio::test]
async fn a_restore_keeps_the_grants_and_the_paused_state_and_says_so() {
    let world = World::new().await;
    let task = world.add_with(Schedule::every(HOUR), |draft| draft.full_access(true)).await;
    let change = TaskDraft::default().full_access(false).paused(true).prompt("Second.");
    world.rota.edit_task(&task.id, change).await.unwrap();
    let restored = world.rota.restore_task(&task.id, 1).await.unwrap();
    assert_eq!((restored.settings.full_access, restored.settings.paused, restored.prompt), (false, true, task.prompt));
    assert!(restored.note.unwrap().contains("Full access and the paused state"));
}

#[tokio::test]
async fn a_save_that_changes_nothing_saves_no_version_and_a_stale_one_is_a_conflict() {
    let world = World::new().await;
    let task = world.add(Schedule::every(HOUR)).await;
    let same = TaskDraft::new("Report", "Write the report.", Schedule::every(HOUR)).based_on(1);
    assert_eq!(world.rota.edit_task(&task.id, same.clone()).await.unwrap().version, 1);
    write(task.path.join("prompt.md"), "By hand.");
    assert_eq!(world.rota.edit_task(&task.id, same).await.unwrap_err().kind(), ErrorKind::Conflict);
    assert_eq!(read(task.path.join("prompt.md")), "By hand.");
}

#[tokio::test]
async fn a_gone_or_damaged_version_is_refused_and_its_number_is_not_used_again() {
    let world = World::new().await;
    let task = world.add(Schedule::every(HOUR)).await;
    world.rota.edit_task(&task.id, TaskDraft::default().prompt("Second.")).await.unwrap();
    replace(task.path.join("history/000001.json"), "Write the", "Burn the");
    fs::remove_file(task.path.join("history/000002.json")).unwrap();
    let refusal = async |version| world.rota.restore_task(&task.id, version).await.unwrap_err().to_string();
    assert_eq!(refusal(1).await, "That saved version is damaged and cannot be used.");
    assert_eq!(refusal(2).await, "That saved version no longer exists.");
    write(task.path.join("prompt.md"), "Third.");
    let versions = world.rota.versions(&task.id).await.unwrap();
    assert_eq!(
        versions.iter().map(|saved| (saved.version, saved.damaged)).collect::<Vec<_>>(),
        [(3, false), (1, true)]
    );
}

#[tokio::test]
async fn a_versions_file_counts_only_under_its_own_number() {
    let world = World::new().await;
    let task = world.add(Schedule::every(HOUR)).await;
    world.rota.edit_task(&task.id, TaskDraft::default().prompt("Second.")).await.unwrap();
    fs::copy(task.path.join("history/000001.json"), task.path.join("history/000002.json")).unwrap();

    let damaged: Vec<_> = world.rota.versions(&task.id).await.unwrap().iter().map(|version| version.damaged).collect();
    assert_eq!(damaged, [true, false]);
    let refusal = world.rota.restore_task(&task.id, 2).await.unwrap_err();
    assert_eq!(refusal.to_string(), "That saved version is damaged and cannot be used.");
}
