use rota_actors::{ChangeFilter, CheckpointSettings, Schedule, Undo};

use super::{assert_says, listed};
use crate::world::{HOUR, World};

#[tokio::test]
async fn a_turn_shows_its_files_lines_and_diff() {
    let world = World::new().await;
    world.sh("seq 3 > kept; echo old > gone; seq 9 > moved; printf 'a\\0' > image; touch script");
    let chat = world.chat().await;
    world
        .ask(
            &chat,
            "seq 2 5 > kept; rm gone; mkdir d; mv moved d/; printf 'b\\0' > image; chmod 755 script; ln -s /etc link",
        )
        .await;

    let changes = world.changes(&chat).await;
    let files = [
        "added d/moved",
        "removed gone",
        "changed image",
        "changed kept",
        "added link",
        "removed moved",
        "changed script",
    ];
    assert_eq!(listed(&changes), files);
    assert_eq!(changes.to_string(), "7 files changed (+3 -2)");
    let diff = changes.diff.unwrap();
    for part in
        ["-1\n 2\n 3\n+4\n+5\n", "rename from moved\nrename to d/moved", "Binary file", "new mode 100755", "+/etc"]
    {
        assert_says(&diff, part);
    }
    let turn = world.rota.turns(&chat).await.unwrap().remove(0);
    assert_eq!(listed(&turn.changes.unwrap()), files);
}

#[tokio::test]
async fn what_the_owner_changed_between_turns_is_not_the_agents() {
    let world = World::new().await;
    let chat = world.chat().await;
    world.ask(&chat, "echo first > shared").await;
    world.sh("echo owner >> shared; touch mine");
    world.ask(&chat, "echo second >> shared").await;

    let changes = world.changes(&chat).await;
    assert_eq!(listed(&changes), ["added shared"]);
    assert!(!changes.diff.unwrap().contains("+owner"));
    let second = world.rota.changes(&chat, ChangeFilter::default().turn(2)).await.unwrap();
    assert_eq!(listed(&second), ["changed shared"]);
    assert_says(&world.refusal_of_undo(&chat).await, "shared has changed since");
}

#[tokio::test]
async fn ignore_files_hold_however_they_are_saved() {
    let world = World::new().await;
    world.sh(r"printf '\357\273\277build/\r\n*.log\r\n' > .gitignore; mkdir a b; echo '!kept.log' > a/.gitignore; mkfifo b/.gitignore");
    let chat = world.chat().await;
    world.ask(&chat, "mkdir build; touch build/out x.log a/kept.log b/y.log b/file").await;
    assert_eq!(listed(&world.changes(&chat).await), ["added a/kept.log", "added b/file"]);
}

#[tokio::test]
async fn changing_the_ignore_file_neither_hides_a_change_nor_makes_one() {
    let world = World::new().await;
    world.sh("printf '.env\\ncache\\n' > .gitignore; mkdir cache src; echo key > .env; touch cache/a src/main");
    let before = world.tree();
    let chat = world.chat().await;
    world.ask(&chat, "echo src > .gitignore; echo hidden > src/main").await;
    assert_eq!(listed(&world.changes(&chat).await), ["changed .gitignore", "changed src/main"]);
    world.rota.undo(&chat, Undo::default()).await.unwrap();
    assert_eq!(world.tree(), before);
}

#[tokio::test]
async fn commits_are_listed_in_nested_repositories_too_and_nothing_of_theirs_runs() {
    let world = World::new().await;
    world.sh("git init -q; git commit -q --allow-empty -m First; git rev-parse HEAD > ../start; git pack-refs --all");
    world.sh("git init -q inner; git config core.fsmonitor 'touch ../ran'");
    let chat = world.chat().await;
    let commit = "git -c core.fsmonitor=false commit -q --allow-empty";
    world
        .ask(&chat, &format!("{commit} -m Tpyo; {commit} --amend -m Second; cd inner; touch a; {commit} -m Inside"))
        .await;

    let changes = world.changes(&chat).await;
    let commits: Vec<_> =
        changes.commits.iter().map(|commit| (&*commit.subject, commit.repository.as_deref())).collect();
    assert_eq!(commits, [("Second", None), ("Inside", Some("inner"))]);
    assert_eq!(listed(&changes), ["added inner/a"]);
    let undone = world.rota.undo(&chat, Undo::default()).await.unwrap();
    assert_says(&undone.notes.join(" "), world.text("../start").trim());
    assert!(world.path("work/inner/.git").exists() && !world.path("ran").exists());
}

#[tokio::test]
async fn a_file_over_the_limit_is_listed_but_not_kept() {
    let world = World::with_checkpoints(CheckpointSettings::default().max_file(100)).await;
    world.sh("seq 100 > large; seq 100 > touched");
    let chat = world.chat().await;
    world.ask(&chat, "seq 200 > large; touch touched small").await;
    let changes = world.changes(&chat).await;
    assert_eq!(listed(&changes), ["changed large", "added small"]);
    assert!(!changes.files[0].kept);

    assert_says(&world.refusal_of_undo(&chat).await, "large was not kept");
    let forced = world.rota.undo(&chat, Undo::default().force(true)).await.unwrap();
    assert_eq!(listed(&forced), ["removed small"]);
    assert_eq!(world.text("large").lines().count(), 200);
}

#[tokio::test]
async fn a_turn_in_too_large_a_folder_goes_on_and_says_that_it_has_no_checkpoint() {
    let world = World::with_checkpoints(CheckpointSettings::default().max_folder(1000)).await;
    world.sh("seq 1000 > large");
    let chat = world.chat().await;
    world.ask(&chat, "touch new").await;
    assert_says(&world.notes(&chat).await, "This turn has no checkpoint. The folder is too large");
    assert_eq!(world.rota.turns(&chat).await.unwrap()[0].changes, None);
    assert_says(&world.refusal_of_undo(&chat).await, "checkpoints.max_folder");
}

#[tokio::test]
async fn a_damaged_store_costs_one_turn_its_checkpoint() {
    let world = World::new().await;
    world.sh("seq 5000 > ../home/checkpoints.db");
    let chat = world.chat().await;
    world.ask(&chat, "touch first").await;
    world.ask(&chat, "touch second").await;
    assert_says(&world.notes(&chat).await, "This turn has no checkpoint.");
    assert_eq!(listed(&world.changes(&chat).await), ["added second"]);
}

#[tokio::test]
async fn with_checkpoints_off_nothing_is_stored() {
    let world = World::with_checkpoints(CheckpointSettings::default().enabled(false)).await;
    let chat = world.start_goal(|goal| goal).await;
    world.work("touch new", "GOAL MET").await;
    assert_eq!(world.goal(&chat).await.changes, None);
    assert_says(&world.refusal_of_undo(&chat).await, "nothing to undo");
    assert_eq!(world.notes(&chat).await, "");
    assert!(!world.path("home/checkpoints.db").exists());
}

#[tokio::test]
async fn changes_say_that_another_chat_worked_in_the_folder() {
    let world = World::new().await;
    let first = world.chat().await;
    world.rota.send(&first, "Work.").await.unwrap();
    let held = world.turn().await;
    let second = world.chat().await;
    world.ask(&second, "touch theirs").await;
    assert_says(&world.refusal_of_undo(&second).await, &format!("A turn of chat {first} runs in"));
    world.end(held, "Done.").await;
    assert_eq!(world.changes(&first).await.other_chats, std::slice::from_ref(&second));
    assert_eq!(world.changes(&second).await.other_chats, [first]);
}

#[tokio::test]
async fn a_turn_that_a_crash_cut_off_has_its_changes() {
    let mut world = World::new().await;
    world.sh("echo old > file");
    let chat = world.start_goal(|goal| goal).await;
    let _held = world.turn().await;
    world.sh("echo new > file");
    world.crash().await;
    world.open().await;
    assert_eq!(listed(&world.goal(&chat).await.changes.unwrap()), ["changed file"]);
    world.rota.undo(&chat, Undo::default()).await.unwrap();
    assert_eq!(world.text("file"), "old\n");
}

#[tokio::test]
async fn a_goal_and_a_run_hold_the_sum_of_their_turns() {
    let world = World::new().await;
    world.sh("mkdir tests; touch tests/sum.py verify.sh main.py");
    let chat = world.chat().await;
    world.ask(&chat, "touch before-the-goal").await;
    world.rota.set_goal(&chat, rota_actors::GoalDraft::new("Fix it.").check("exists verify.sh")).await.unwrap();
    world.work("touch scratch; echo 1 | tee main.py verify.sh", "On it.").await;
    world.work("rm scratch tests/sum.py", "GOAL MET").await;
    let goal = world.goal(&chat).await;
    assert_says(&goal.changes_in_words().unwrap(), "tests/sum.py, verify.sh");
    assert_eq!(listed(&goal.changes.unwrap()), ["changed main.py", "removed tests/sum.py", "changed verify.sh"]);

    let task = world.add_with(Schedule::every(HOUR), |draft| draft.run_folder(Some(world.path("work")))).await;
    world.pass(HOUR).await;
    world.work("seq 150 | xargs touch", "Done.").await;
    let changes = world.rota.runs(&task.id).await.unwrap().remove(0).changes.unwrap();
    assert_eq!((changes.file_count, changes.files.len()), (150, 100));
}

#[tokio::test]
async fn old_checkpoints_go_and_their_space_returns() {
    let mut world = World::with_checkpoints(CheckpointSettings::default().keep(48 * HOUR)).await;
    world.sh("head -c 3000000 /dev/urandom > large; head -c 1500000 /dev/urandom > lasting");
    let before = world.tree();
    let old = world.chat().await;
    world.ask(&old, "mv large ..").await;
    world.pass(40 * HOUR).await;
    let recent = world.chat().await;
    world.ask(&recent, "rm lasting").await;
    world.pass(25 * HOUR).await;

    assert_says(&world.refusal_of_undo(&old).await, "aged out");
    world.restart().await;
    assert!(world.path("home/checkpoints.db").metadata().unwrap().len() < 2_000_000);
    world.rota.undo(&recent, Undo::default()).await.unwrap();
    world.sh("mv ../large .");
    assert!(world.tree() == before);
}
