//! Slots, and the runs that they start.

use std::fs;
use std::time::Duration;

use rota_actors::RunStatus::{Failed, Interrupted, Missed, Queued, Running, Skipped, Succeeded, TimedOut};
use rota_actors::{Builder, ErrorKind, Event, Mode, Schedule, TaskDraft, Trigger};

use crate::world::{HOUR, MINUTE, SECOND, World, read, replace, time, write};

fn daily() -> Schedule {
    Schedule::cron("0 9 * * *")
}

#[tokio::test]
async fn a_slot_starts_a_run_in_its_own_chat_which_is_told_the_slot_and_the_last_success() {
    let world = World::new().await;
    let task = world.add(Schedule::every(HOUR)).await;
    world.pass(HOUR).await;
    let first = world.turn().await;
    let chat = first.turn.chat().clone();
    assert_eq!(first.turn.folder(), task.path.join("workspace"));
    assert!(first.turn.prompt().contains("Write the report.") && first.turn.prompt().contains("2030-01-01T09:00:00Z"));
    world.end(first, "All is well.").await;
    let run = &world.rota.runs(&task.id).await.unwrap()[0];
    assert_eq!((run.status, run.trigger, run.version), (Succeeded, Trigger::Schedule, 1));
    assert_eq!((run.reply.as_deref(), run.chat.as_ref()), (Some("All is well."), Some(&chat)));

    world.pass(HOUR).await;
    let second = world.turn().await;
    assert_ne!(*second.turn.chat(), chat);
    assert_eq!(second.variable("ROTA_LAST_SUCCESS").unwrap(), "2030-01-01T09:00:00Z");
    assert!(read(task.path.join("runs.json")).contains("All is well."));
}

#[tokio::test]
async fn three_closed_days_give_each_task_one_late_run_within_max_runs() {
    let mut world = World::with(|builder| builder.max_runs(2)).await;
    let tasks = [world.add(daily()).await, world.add(daily()).await, world.add(daily()).await];
    world.close().await;
    world.clock.advance(72 * HOUR);
    world.open().await;
    let turns = world.turns().await;
    assert_eq!(turns.len(), 2);
    for held in turns {
        assert_eq!(held.variable("ROTA_SLOT").unwrap(), "2030-01-03T09:00:00Z");
        world.end(held, "Done.").await;
    }
    world.reply("Done.").await;
    for task in tasks {
        let runs = world.rota.runs(&task.id).await.unwrap();
        let seen: Vec<_> = runs.iter().map(|run| (run.status, run.slots)).collect();
        assert_eq!((seen, runs[0].trigger), (vec![(Succeeded, 1), (Missed, 2)], Trigger::CatchUp));
    }
}

#[tokio::test]
async fn a_machine_that_wakes_too_late_records_the_slot_as_missed() {
    let world = World::new().await;
    let task = world.add(Schedule::cron("0 16 * * FRI")).await;
    world.settle().await;
    world.clock.set(time("2030-01-06T10:00:00Z"));
    world.pass(5 * SECOND).await;
    world.assert_no_turn().await;
    let runs = world.rota.runs(&task.id).await.unwrap();
    assert_eq!((runs.len(), runs[0].status), (1, Missed));
    assert!(runs[0].cause.as_ref().unwrap().contains("asleep"));
}

#[tokio::test]
async fn a_catch_up_of_zero_makes_nothing_up_and_still_runs_on_time() {
    let mut world = World::new().await;
    let task = world.add_with(Schedule::every(HOUR), |draft| draft.catch_up(Duration::ZERO)).await;
    world.close().await;
    world.clock.advance(HOUR + SECOND);
    world.open().await;
    world.pass(HOUR).await;
    assert_eq!(world.statuses(&task).await, [Missed, Running]);
}

#[tokio::test]
async fn a_second_process_is_told_who_has_the_home_or_the_tasks_folder() {
    let world = World::new().await;
    let same_home = Builder::new(world.path("home"));
    for builder in [same_home, Builder::new(world.path("other")).tasks_dir(world.rota.tasks_dir())] {
        let error = builder.start().await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InUse);
        assert!(error.to_string().contains(&format!("process {}", std::process::id())), "{error}");
    }
}

#[tokio::test]
async fn the_preview_and_the_run_agree_on_the_time_zone() {
    let world = World::new().await;
    let task = world.add_with(Schedule::cron("30 8 * * *"), |draft| draft.timezone("asia/shanghai")).await;
    assert_eq!(task.next[0].time(), time("2030-01-02T00:30:00Z"));
    world.pass(16 * HOUR + 29 * MINUTE).await;
    world.assert_no_turn().await;
    world.pass(MINUTE).await;
    assert_eq!(world.turn().await.variable("ROTA_SLOT").unwrap(), "2030-01-02T00:30:00Z");
}

#[tokio::test]
async fn a_fixed_time_runs_once_on_the_days_that_the_clocks_change() {
    for (midnight, cron) in [("2030-03-10T05:00:00Z", "30 2 * * *"), ("2030-11-03T04:00:00Z", "30 1 * * *")] {
        let world = World::new().await;
        world.clock.set(time(midnight));
        let task = world.add_with(Schedule::cron(cron), |draft| draft.timezone("America/New_York")).await;
        for _ in 0..12 {
            world.pass(30 * MINUTE).await;
            for held in world.turns().await {
                world.end(held, "Done.").await;
            }
        }
        assert_eq!(world.statuses(&task).await, [Succeeded], "{cron}");
    }
}

#[tokio::test]
async fn a_one_off_in_the_past_is_refused_and_one_that_has_fired_is_done() {
    let world = World::new().await;
    let past = TaskDraft::new("Once", "Go.", Schedule::at("2030-01-01 07:59")).timezone("UTC");
    assert!(world.rota.add_task(past).await.unwrap_err().to_string().contains("in the past"));
    assert!(world.rota.tasks().await.unwrap().is_empty());

    let task = world.add(Schedule::at("2030-01-01 09:00")).await;
    world.pass(HOUR).await;
    world.reply("Done.").await;
    let renamed = world.rota.edit_task(&task.id, TaskDraft::default().name("Renamed")).await.unwrap();
    assert!(renamed.done && renamed.next.is_empty());
    world.assert_no_turn().await;
}

#[tokio::test]
async fn a_one_off_whose_time_passed_with_no_run_is_not_done() {
    let world = World::new().await;
    let task = world.add_with(Schedule::at("2030-01-01 09:00"), |draft| draft.paused(true)).await;
    world.pass(2 * HOUR).await;
    assert!(!world.rota.resume_task(&task.id).await.unwrap().done);
}

#[tokio::test]
async fn a_hand_edit_moves_the_slot_also_across_a_restart() {
    for restart in [false, true] {
        let mut world = World::new().await;
        let task = world.add(daily()).await;
        replace(task.path.join("task.json"), "0 9", "5 8");
        if restart {
            world.restart().await
        } else {
            world.rescan().await
        }
        world.pass(5 * MINUTE).await;
        world.reply("Done.").await;
        world.restart().await;
        world.pass(HOUR).await;
        assert_eq!(world.statuses(&task).await, [Succeeded]);
    }
}

#[tokio::test]
async fn a_killed_run_is_interrupted_and_never_run_again_whatever_state_json_says() {
    let mut world = World::new().await;
    let task = world.add(Schedule::every(HOUR)).await;
    world.pass(HOUR).await;
    let _killed = world.turn().await;
    world.crash().await;
    write(task.path.join("state.json"), "{ broken");
    world.open().await;
    assert_eq!(world.statuses(&task).await, [Interrupted]);
    assert!(world.task(&task).await.note.unwrap().contains("state.json was damaged"));
    world.pass(HOUR).await;
    assert_eq!(world.statuses(&task).await, [Interrupted, Running]);
}

#[tokio::test]
async fn a_run_that_hangs_times_out_and_the_next_slot_runs() {
    let world = World::new().await;
    let task = world.add_with(Schedule::every(HOUR), |draft| draft.timeout(MINUTE)).await;
    for time in [HOUR, MINUTE, 59 * MINUTE] {
        world.pass(time).await;
    }
    assert_eq!(world.statuses(&task).await, [TimedOut, Running]);
}

#[tokio::test]
async fn a_failed_run_has_its_cause_and_one_event() {
    let mut world = World::new().await;
    let task = world.add(daily()).await;
    world.rota.run_task(&task.id).await.unwrap();
    world.fail(world.turn().await, "The provider answered 500.").await;
    let ended =
        |event| if let Event::RunEnded { run, .. } = event { Some((run.status, run.cause.clone())) } else { None };
    let ended: Vec<_> = world.events().await.into_iter().filter_map(ended).collect();
    assert_eq!(ended, [(Failed, Some("The provider answered 500.".into()))]);
}

#[tokio::test]
async fn slots_during_a_run_share_a_skipped_entry_and_run_now_is_refused() {
    let world = World::new().await;
    let task = world.add(Schedule::every(MINUTE)).await;
    for _ in 0..4 {
        world.pass(MINUTE).await;
    }
    assert_eq!(world.rota.run_task(&task.id).await.unwrap_err().kind(), ErrorKind::Refused);
    world.reply("Done.").await;
    let runs = world.rota.runs(&task.id).await.unwrap();
    assert_eq!(runs.iter().map(|run| (run.status, run.slots)).collect::<Vec<_>>(), [(Skipped, 3), (Succeeded, 1)]);
}

#[tokio::test]
async fn queued_runs_start_in_slot_order_and_a_pause_skips_one() {
    let world = World::with(|builder| builder.max_runs(1)).await;
    let mut tasks = Vec::new();
    for minute in [4, 3, 2, 1] {
        tasks.push(world.add(Schedule::cron(format!("{minute} 8 * * *"))).await);
    }
    for _ in 0..4 {
        world.pass(MINUTE).await;
    }
    assert_eq!(world.statuses(&tasks[1]).await, [Queued]);
    world.rota.pause_task(&tasks[1].id).await.unwrap();
    for expected in [3, 2, 0] {
        let held = world.turn().await;
        assert_eq!(held.variable("ROTA_TASK").unwrap(), tasks[expected].id.as_str());
        world.end(held, "Done.").await;
    }
    assert_eq!(world.statuses(&tasks[1]).await, [Skipped]);
}

#[tokio::test]
async fn a_run_left_queued_becomes_a_late_run_after_a_restart() {
    let mut world = World::with(|builder| builder.max_runs(1)).await;
    let (first, second) = (world.add(Schedule::cron("1 8 * * *")).await, world.add(Schedule::cron("2 8 * * *")).await);
    world.pass(MINUTE).await;
    world.pass(MINUTE).await;
    world.close().await;
    world.clock.advance(HOUR);
    world.open().await;
    assert_eq!(world.statuses(&first).await, [Interrupted]);
    assert_eq!(world.statuses(&second).await, [Running]);
    assert_eq!(world.rota.runs(&second.id).await.unwrap()[0].trigger, Trigger::CatchUp);
}

#[tokio::test]
async fn a_run_left_queued_before_the_clock_went_back_shares_no_entry_with_earlier_slots() {
    let mut world = World::with(|builder| builder.max_runs(1)).await;
    world.add(Schedule::cron("1 8 1 1 *")).await;
    let task = world.add(Schedule::cron("2 * * * *")).await;
    world.pass(MINUTE).await;
    world.pass(MINUTE).await;
    world.clock.set(time("2030-01-01T03:30:00Z"));
    world.pass(5 * SECOND).await;
    world.close().await;
    world.clock.set(time("2030-01-01T05:30:00Z"));
    world.open().await;

    let runs = world.rota.runs(&task.id).await.unwrap();
    let missed = runs.iter().filter(|run| run.status == Missed).map(|run| (run.slot.unwrap().time(), run.slots));
    assert_eq!(missed.collect::<Vec<_>>(), [(time("2030-01-01T04:02:00Z"), 1), (time("2030-01-01T08:02:00Z"), 1)]);
}

#[tokio::test]
async fn a_clock_set_back_repeats_no_slot_and_a_bogus_future_silences_none() {
    let world = World::new().await;
    let task = world.add(Schedule::cron("0 * * * *")).await;
    world.pass(HOUR).await;
    world.reply("At nine.").await;
    world.clock.set(time("2040-01-01T00:30:00Z"));
    world.pass(5 * SECOND).await;
    world.reply("In a bogus future.").await;
    world.clock.set(time("2030-01-01T08:30:00Z"));
    world.pass(5 * SECOND).await;
    world.pass(30 * MINUTE).await;
    world.assert_no_turn().await;
    world.pass(HOUR).await;
    assert_eq!(world.turn().await.variable("ROTA_SLOT").unwrap(), "2030-01-01T10:00:00Z");
    assert_eq!(world.statuses(&task).await, [Succeeded, Missed, Succeeded, Running]);
}

#[tokio::test]
async fn every_keeps_its_beat_across_a_restart_and_starts_over_at_a_resume() {
    let mut world = World::new().await;
    let task = world.add(Schedule::every(HOUR)).await;
    world.pass(20 * MINUTE).await;
    world.restart().await;
    assert_eq!(world.task(&task).await.next[0].time(), time("2030-01-01T09:00:00Z"));
    world.rota.pause_task(&task.id).await.unwrap();
    world.pass(3 * HOUR).await;
    let resumed = world.rota.resume_task(&task.id).await.unwrap();
    assert_eq!(resumed.next[0].time(), time("2030-01-01T12:20:00Z"));
    assert_eq!(world.statuses(&task).await, []);
}

#[tokio::test]
async fn run_now_works_on_a_paused_task_and_fails_on_a_missing_run_folder() {
    let world = World::new().await;
    let task = world.add_with(daily(), |draft| draft.paused(true).run_folder(world.path("work"))).await;
    world.rota.run_task(&task.id).await.unwrap();
    world.reply("Done.").await;
    fs::remove_dir(world.path("work")).unwrap();
    let run = world.rota.run_task(&task.id).await.unwrap();
    let run = world.rota.run_ended(&task.id, &run.id).await.unwrap();
    assert_eq!((run.status, run.chat), (Failed, None));
    assert!(run.cause.unwrap().contains("does not exist"));
}

#[tokio::test]
async fn only_the_service_runs_schedules() {
    let world = World::with(|builder| builder.mode(Mode::Foreground)).await;
    let task = world.add(daily()).await;
    world.pass(2 * HOUR).await;
    assert_eq!(world.statuses(&task).await, []);
}

#[tokio::test]
async fn a_run_can_be_stopped_in_the_queue_in_its_gate_and_in_its_chat() {
    let world = World::with(|builder| builder.max_runs(2)).await;
    let gated = world.add_with(daily(), |draft| draft.when("hang".to_owned())).await;
    let mut runs = Vec::new();
    for task in [gated, world.add(daily()).await, world.add(daily()).await] {
        runs.push((world.rota.run_task(&task.id).await.unwrap().id, task.id));
        world.settle().await;
    }
    let held = world.turn().await;
    for (run, task) in runs.iter().rev() {
        assert_eq!(world.rota.stop_run(task, run).await.unwrap().status, rota_actors::RunStatus::Stopped);
    }
    assert!(held.turn.stopped().is_given());
    world.assert_no_turn().await;
}

#[tokio::test]
async fn a_crash_just_after_the_clock_was_set_back_loses_no_slot() {
    let mut world = World::new().await;
    let task = world.add(Schedule::cron("*/10 * * * *")).await;
    world.settle().await;
    world.clock.set(world.rota.now() - HOUR);
    world.pass(5 * SECOND).await;
    world.crash().await;
    world.clock.advance(600 * SECOND);
    world.open().await;
    world.settle().await;
    assert_eq!(world.statuses(&task).await, [Running]);
}

#[tokio::test]
async fn idle_tasks_fire_after_the_clock_is_set_back_and_another_tasks_run_ends() {
    let world = World::new().await;
    let idle = world.add(Schedule::cron("*/10 * * * *")).await;
    let busy = world.add(Schedule::every(SECOND)).await;
    world.pass(SECOND).await;
    let held = world.turn().await;
    world.clock.set(world.rota.now() - HOUR);
    world.end(held, "Done.").await;
    world.rota.pause_task(&busy.id).await.unwrap();
    world.pass(600 * SECOND).await;
    assert_eq!(world.statuses(&idle).await, [Running]);
}
