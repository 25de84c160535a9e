//! Notifications, through a host's own channels.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use chrono::{DateTime, Utc};
use rota_actors::testing::{ManualClock, Part, inject_panic};
use rota_actors::{
    Channels, Clock, ErrorKind, NeedKind, NotificationKind, Schedule, SendError, Task, TaskDraft, async_trait,
};

use crate::postbox::{Fault, Postbox};
use crate::status::{NEVER, end_run, needs, run};
use crate::world::{HOUR, MINUTE, SECOND, World};

async fn with_phone() -> (World, Postbox, Task) {
    let phone = Postbox::default();
    let world = World::with(phone.setup()).await;
    let task = world.add(Schedule::cron(NEVER)).await;
    (world, phone, task)
}

async fn with_phone_and_desk() -> (World, Postbox, Postbox) {
    let phone = Postbox::default();
    let desk = Postbox::default();
    let channels = Channels::default().channel("phone", phone.clone()).channel("desk", desk.clone());
    (World::with(move |builder| builder.channels(channels.clone())).await, phone, desk)
}

fn texts(postbox: &Postbox) -> Vec<String> {
    postbox.taken().into_iter().map(|notification| notification.text).collect()
}

#[tokio::test]
async fn a_runs_end_is_sent_once_with_its_whole_reply() {
    let (mut world, phone, task) = with_phone().await;
    let reply = "A long report. ".repeat(100) + "The end.";
    run(&world, &task, &reply).await;
    world.restart().await;
    world.pass(HOUR).await;

    let [sent] = &phone.tries()[..] else { panic!("{:?}", phone.tries()) };
    assert_eq!((sent.kind, &*sent.title, sent.needs_you), (NotificationKind::RunEnded, "Report: succeeded", false));
    assert_eq!((&sent.task, &sent.details["reply"]), (&Some(task.id), &reply.into()));
}

#[tokio::test]
async fn a_watcher_that_finds_nothing_all_day_sends_nothing() {
    let (world, phone, _) = with_phone().await;
    world.add(Schedule::every(15 * MINUTE)).await;
    for _ in 0..96 {
        world.pass(15 * MINUTE).await;
        end_run(&world, world.turn().await, "NOTHING TO REPORT").await;
    }
    assert_eq!(phone.tries(), []);
    let status = world.rota.status(None).await.unwrap();
    assert_eq!((status.ended_count, status.quiet[0].runs), (0, 96));
}

#[tokio::test]
async fn a_channel_that_fails_all_night_shows_and_gets_everything_in_order_once_it_works() {
    let (mut world, phone, task) = with_phone().await;
    phone.set(Fault::down());
    for reply in ["One.", "Two.", "Three."] {
        run(&world, &task, reply).await;
        for _ in 0..180 {
            world.pass(MINUTE).await;
        }
    }
    assert!((20..150).contains(&phone.tries().len()), "{} tries are no backoff", phone.tries().len());
    world.crash().await;
    world.open().await;
    let [need] = &needs(&world).await[..] else { panic!("the channel is the one need") };
    assert_eq!(need.cause, "The line is down. 3 notifications wait, and are tried again.");

    phone.set(None);
    world.pass(15 * MINUTE).await;

    assert_eq!(texts(&phone), ["One.", "Two.", "Three."]);
    assert_eq!(phone.tries()[0].id, phone.taken()[0].id);
    assert_eq!(needs(&world).await, []);
}

#[tokio::test]
async fn a_wait_that_the_server_asks_for_is_kept_also_over_a_restart() {
    let (mut world, phone, task) = with_phone().await;
    phone.set(Fault::Refuses(SendError::new("Too many.").retry_after(HOUR)));
    run(&world, &task, "One.").await;
    phone.set(None);
    run(&world, &task, "Two.").await;
    world.restart().await;

    world.pass(HOUR - SECOND).await;
    assert_eq!(phone.tries().len(), 1);
    world.pass(SECOND).await;
    assert_eq!(texts(&phone), ["One.", "Two."]);
}

#[tokio::test]
async fn a_clock_that_is_set_back_does_not_lengthen_a_wait_that_the_server_asks_for() {
    let (world, phone, task) = with_phone().await;
    phone.set(Fault::Refuses(SendError::new("Too many.").retry_after(MINUTE)));
    run(&world, &task, "One.").await;
    phone.set(None);
    world.clock.set(world.rota.now() - HOUR);

    world.pass(MINUTE).await;
    assert_eq!(texts(&phone), ["One."]);
}

#[tokio::test]
async fn a_notification_is_given_up_after_a_day_and_the_owner_sees_that() {
    let (world, phone, task) = with_phone().await;
    phone.set(Fault::down());
    run(&world, &task, "Old.").await;
    for _ in 0..24 {
        world.pass(HOUR).await;
    }
    assert!(needs(&world).await[0].cause.contains("1 notification waits"));
    world.pass(HOUR).await;
    assert_eq!(needs(&world).await[0].cause, "The line is down. Given up after a day: 1.");

    phone.set(None);
    world.pass(HOUR).await;
    run(&world, &task, "New.").await;
    assert_eq!(texts(&phone), ["New."]);
}

#[tokio::test]
async fn a_machine_that_was_off_for_days_still_sends_what_waited() {
    let (mut world, phone, task) = with_phone().await;
    phone.set(Fault::down());
    run(&world, &task, "Old.").await;
    world.close().await;
    world.clock.advance(72 * HOUR);
    world.open().await;
    phone.set(None);
    world.pass(MINUTE).await;
    assert_eq!(texts(&phone), ["Old."]);
}

#[tokio::test]
async fn one_that_the_channel_never_takes_holds_up_no_other() {
    let (world, phone, task) = with_phone().await;
    phone.set(Fault::RefusesText("Bad"));
    run(&world, &task, "Bad.").await;
    run(&world, &task, "Good.").await;
    for _ in 0..18 {
        world.pass(10 * SECOND).await;
    }
    assert_eq!(texts(&phone), ["Good."]);
}

#[tokio::test]
async fn a_channel_that_hangs_or_panics_holds_up_no_other_and_is_tried_again() {
    for fault in [Fault::Hangs, Fault::Panics] {
        let (world, phone, desk) = with_phone_and_desk().await;
        let task = world.add(Schedule::cron(NEVER)).await;
        phone.set(fault);
        run(&world, &task, "Done.").await;
        assert_eq!((texts(&desk), texts(&phone)), (vec!["Done.".to_owned()], vec![]));

        phone.set(None);
        world.pass(2 * MINUTE).await;
        world.pass(MINUTE).await;
        assert_eq!(texts(&phone), ["Done."]);
    }
}

#[tokio::test]
async fn a_panic_of_the_outbox_loses_nothing() {
    let (world, phone, task) = with_phone().await;
    phone.set(Fault::down());
    run(&world, &task, "Done.").await;
    phone.set(None);
    inject_panic(&world.rota, Part::Outbox);
    world.pass(MINUTE).await;
    assert_eq!(texts(&phone), ["Done."]);
}

#[tokio::test]
async fn the_other_channels_hear_once_of_one_that_keeps_failing() {
    let (world, phone, desk) = with_phone_and_desk().await;
    phone.set(Fault::down());
    run(&world, &world.add(Schedule::cron(NEVER)).await, "Done.").await;
    world.pass(4 * MINUTE).await;
    assert_eq!(desk.titles(), ["Report: succeeded"]);
    for _ in 0..3 {
        world.pass(10 * MINUTE).await;
    }
    assert_eq!(desk.titles(), ["Report: succeeded", "Channel phone: failing"]);
}

#[tokio::test]
async fn a_task_chooses_among_the_channels_and_an_unknown_one_needs_the_owner() {
    let (world, phone, desk) = with_phone_and_desk().await;
    let choosing = async |names: &[&str]| {
        let names: Vec<_> = names.iter().map(|name| name.to_string()).collect();
        world.add_with(Schedule::cron(NEVER), |draft| draft.notify(names)).await
    };
    run(&world, &choosing(&["desk"]).await, "For the desk.").await;
    run(&world, &choosing(&[]).await, "For nobody.").await;
    assert_eq!((texts(&desk), texts(&phone)), (vec!["For the desk.".to_owned()], vec![]));

    choosing(&["phone"]).await;
    world.rota.set_channels(Channels::default().channel("desk", desk.clone()));
    assert_eq!(needs(&world).await[0].kind, NeedKind::UnknownName);
    world.settle().await;
    assert_eq!(desk.titles().last().unwrap(), "Report: no channel");
}

#[tokio::test]
async fn what_newly_needs_the_owner_is_marked_so() {
    let (world, phone, task) = with_phone().await;
    run(&world, &task, "RUN FAILED: no data").await;
    world.start_goal(|goal| goal).await;
    world.reply("GOAL BLOCKED: which account?").await;
    let paused = world.start_goal(|goal| goal).await;
    let _round = world.turn().await;
    world.rota.pause_goal(&paused).await.unwrap();
    world.rota.send(&world.chat().await, "Hello?").await.unwrap();
    world.fail(world.turn().await, "No key.").await;
    world.pass(MINUTE).await;

    let told: Vec<_> = phone.taken().iter().map(|sent| (sent.kind, sent.needs_you)).collect();
    let expected = [
        (NotificationKind::RunEnded, true),
        (NotificationKind::GoalStopped, true),
        (NotificationKind::GoalStopped, false),
        (NotificationKind::NeedsYou, true),
    ];
    assert_eq!(told, expected);
}

#[tokio::test]
async fn a_task_gone_silent_notifies_once_and_needs_the_owner_until_it_succeeds() {
    let (mut world, phone, _) = with_phone().await;
    let task = world.add_with(Schedule::Never, |draft| draft.name("Backup").alert_after(2 * HOUR)).await;
    world.pass(2 * HOUR - MINUTE).await;
    world.rota.edit_task(&task.id, TaskDraft::default().prompt("An edit is no success.")).await.unwrap();
    assert_eq!((needs(&world).await, phone.tries()), (vec![], vec![]));

    world.pass(MINUTE).await;
    assert_eq!(phone.titles(), ["Backup: no success"]);
    world.restart().await;
    world.pass(5 * HOUR).await;
    assert_eq!((phone.taken().len(), needs(&world).await[0].kind), (1, NeedKind::NoSuccess));

    run(&world, &task, "NOTHING TO REPORT").await;
    assert_eq!(needs(&world).await, []);
    world.pass(2 * HOUR).await;
    assert_eq!(phone.titles(), ["Backup: no success"; 2]);
}

#[tokio::test]
async fn a_task_that_its_owner_paused_is_not_silent() {
    let (world, phone, _) = with_phone().await;
    let task = world.add_with(Schedule::cron(NEVER), |draft| draft.alert_after(HOUR)).await;
    world.rota.pause_task(&task.id).await.unwrap();
    world.pass(5 * HOUR).await;
    world.rota.resume_task(&task.id).await.unwrap();
    world.pass(HOUR - MINUTE).await;
    assert_eq!((needs(&world).await, phone.tries()), (vec![], vec![]));
}

#[tokio::test]
async fn no_secret_is_in_a_notification_or_in_a_channels_failure() {
    let (world, phone, _) = with_phone().await;
    world.rota.set_secret("KEY", "hunter2+Hunter2").await.unwrap();
    let task = world.add_with(Schedule::cron(NEVER), |draft| draft.name("Use hunter2+Hunter2")).await;
    phone.set(Fault::Refuses(SendError::new("Wrong key hunter2+Hunter2.")));
    run(&world, &task, "It is hunter2+Hunter2.").await;

    let shown = format!("{:?} {:?}", phone.tries(), world.rota.status(None).await.unwrap());
    assert!(shown.contains("Wrong key") && shown.contains("It is") && !shown.contains("hunter2+"), "{shown}");
}

#[tokio::test]
async fn a_test_that_arrives_mends_the_channel_and_sends_what_waits() {
    let (world, phone, task) = with_phone().await;
    phone.set(Fault::down());
    run(&world, &task, "Done.").await;
    assert_eq!(world.rota.test_channels(None).await.unwrap()[0].error.as_deref(), Some("The line is down."));
    assert_eq!(world.rota.test_channels(Some("desk")).await.unwrap_err().kind(), ErrorKind::NotFound);

    phone.set(None);
    assert_eq!(world.rota.test_channels(Some("phone")).await.unwrap()[0].error, None);
    assert_eq!(needs(&world).await, []);
    assert_eq!(phone.titles(), ["A test from Rota", "Report: succeeded"]);
}

/// A clock that counts how often it is read, as a measure of work.
struct CountingClock(ManualClock, Arc<AtomicUsize>);

#[async_trait]
impl Clock for CountingClock {
    fn now(&self) -> DateTime<Utc> {
        self.1.fetch_add(1, Ordering::SeqCst);
        self.0.now()
    }

    async fn sleep(&self, duration: Duration) {
        self.0.sleep(duration).await;
    }
}

#[tokio::test]
async fn a_task_that_falls_due_while_a_shutdown_waits_for_a_channel_keeps_no_core_busy() {
    let phone = Postbox::default();
    let clock = ManualClock::new(DateTime::UNIX_EPOCH + 500_000 * HOUR);
    let reads = Arc::new(AtomicUsize::new(0));
    let world = World::with({
        let (with_phone, clock, reads) = (phone.setup(), clock.clone(), reads.clone());
        move |builder| with_phone(builder).clock(CountingClock(clock.clone(), reads.clone()))
    })
    .await;
    let task = world.add(Schedule::every(MINUTE)).await;
    clock.advance(59 * SECOND);
    phone.set(Fault::Hangs);
    run(&world, &task, "Done.").await;

    reads.store(0, Ordering::SeqCst);
    tokio::join!(biased; world.close(), async { clock.advance(2 * SECOND) });
    assert!(reads.load(Ordering::SeqCst) < 100, "the clock was read {reads:?} times");
}
