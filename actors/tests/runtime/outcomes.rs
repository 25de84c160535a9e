//! What a run or a goal says of its end is true.

use rota_actors::RunStatus::{Failed, Skipped, Succeeded, TimedOut};
use rota_actors::testing::ScriptedAgent;
use rota_actors::{
    BlockerCode, Ending, Entry, GoalDraft, GoalState, NewChat, Profile, Schedule, TaskDraft, TaskGoal, ToolCall,
    ToolOutput, TurnKind, Usage, locator_in,
};
use serde_json::json;

use crate::world::{HOUR, MINUTE, SECOND, World, read, replace, write};

fn checked_by(check: &str) -> TaskGoal {
    let mut goal = TaskGoal::default();
    goal.check = Some(check.into());
    goal
}

#[tokio::test]
async fn a_run_says_by_tool_or_last_line_that_it_failed_or_is_quiet() {
    let world = World::new().await;
    let task = world.add(Schedule::every(HOUR)).await;
    for (tool, line) in
        [("run_failed", ""), ("nothing_to_report", ""), ("", "**Run failed:** no export"), ("", "Nothing to report.")]
    {
        world.pass(HOUR).await;
        let held = world.turn().await;
        held.turn.conclude_by_last_line(held.turn.prompt());
        assert!(!held.turn.has_concluded(), "a prompt that is echoed says nothing");
        held.turn.conclude_by_last_line(line);
        assert_eq!(held.call(tool, json!({"reason": "no export"})).await.failed, tool.is_empty());
        world.end(held, "Done.").await;
    }
    let runs = world.rota.runs(&task.id).await.unwrap();
    let told: Vec<_> = runs.iter().rev().map(|run| (run.status, run.quiet, run.cause.as_deref())).collect();
    assert_eq!(told, [(Failed, false, Some("no export")), (Succeeded, true, None)].repeat(2));
}

#[tokio::test]
async fn silence_fails_a_models_run_but_not_a_programs() {
    for (profile, status) in [(Profile::default().reports_usage(), Failed), (Profile::default(), Succeeded)] {
        let silent = ScriptedAgent::new(|turn| async move {
            turn.say(" \n");
            Ok(())
        })
        .with_profile(profile);
        let world = World::with(move |builder| builder.agent("script", silent.clone())).await;
        let task = world.add(Schedule::every(HOUR)).await;
        world.pass(HOUR).await;
        assert_eq!(world.statuses(&task).await, [status]);
    }
}

#[tokio::test]
async fn a_check_that_cannot_run_blocks_at_the_second_claim() {
    let world = World::new().await;
    let chat = world.start_goal(|goal| goal.check("exit 127 sh: source: not found")).await;
    world.reply("GOAL MET").await;
    world.reply("GOAL MET").await;
    let blocker = world.goal(&chat).await.blocker.unwrap();
    assert!(blocker.code == BlockerCode::CheckBroken && blocker.message.contains("source: not found"));
}

#[tokio::test]
async fn a_large_output_of_a_check_is_stored_whole_for_the_next_round() {
    let world = World::new().await;
    let output = format!("{0}MIDDLE{0}", "x".repeat(25_000));
    world.start_goal(|goal| goal.check(format!("exit 1 {output}"))).await;
    let held = world.turn().await;
    let chat = held.turn.chat().clone();
    world.end(held, "GOAL MET").await;
    let preview = world.goal(&chat).await.failed_check.unwrap();
    assert!(read(locator_in(&preview).unwrap()).starts_with(&output));
    assert!(world.turn().await.turn.prompt().contains(&preview));
}

#[tokio::test]
async fn a_check_that_runs_first_spares_the_rounds_or_informs_the_first() {
    let world = World::new().await;
    let mut goal = checked_by("exists done");
    goal.check_first = true;
    let task = world.add_with(Schedule::every(HOUR), |draft| draft.goal(goal)).await;
    world.pass(HOUR).await;
    let held = world.turn().await;
    assert!(held.turn.round() == Some(1) && held.turn.prompt().contains("done is missing"));
    write(task.path.join("workspace/done"), "");
    world.end(held, "GOAL MET").await;

    world.pass(HOUR).await;
    world.assert_no_turn().await;
    let runs = world.rota.runs(&task.id).await.unwrap();
    assert_eq!(
        [(runs[1].status, runs[1].quiet), (runs[0].status, runs[0].quiet)],
        [(Succeeded, false), (Succeeded, true)]
    );
    let turns = world.rota.turns(runs[0].chat.as_ref().unwrap()).await.unwrap();
    assert!(turns.iter().any(|turn| turn.kind == TurnKind::Check && matches!(turn.entries[..], [Entry::Check { passed: true, .. }])));
}

#[tokio::test]
async fn stale_calls_that_work_are_pointed_out_and_then_end_the_turn() {
    let world = World::new().await;
    let chat = world.start_goal(|goal| goal).await;
    let held = world.turn().await;
    let mut told = Vec::new();
    for number in 0..32 {
        assert!(!held.turn.stopped().is_given());
        held.turn.record_call(ToolCall::new("call", "shell", json!({"command": number % 2})));
        let output = held.turn.record_result("call", ToolOutput::text("clean")).await;
        told.extend(output.text.contains("goal_wait").then_some(number));
    }
    assert_eq!(told, [11, 21]);
    assert_eq!(world.goal(&chat).await.state, GoalState::CutShort);
}

#[tokio::test]
async fn arguments_past_the_depth_limit_are_refused_and_the_chat_stays_readable() {
    let world = World::new().await;
    let chat = world.start_goal(|goal| goal).await;
    let held = world.turn().await;
    let nested = |levels| (0..levels).fold(json!(0), |inner, _| json!({"a": inner}));
    assert!(!held.call("goal_status", nested(64)).await.failed);
    for levels in [65, 125] {
        assert!(held.call("goal_status", nested(levels)).await.text.contains("limit of 64 levels"));
    }
    assert_eq!(world.rota.turns(&chat).await.unwrap()[0].entries.len(), 6);
}

#[tokio::test]
async fn a_chat_that_holds_too_deep_a_call_opens() {
    let mut world = World::new().await;
    let chat = world.start_goal(|goal| goal).await;
    assert!(!world.turn().await.call("goal_status", json!({"deep": 0})).await.failed);
    world.close().await;
    let deep = format!("{}{}", "[".repeat(126), "]".repeat(126));
    let db = rusqlite::Connection::open(world.path("home/rota.db")).unwrap();
    db.execute("UPDATE entries SET record = replace(record, '{\"deep\":0}', '{\"deep\":' || ? || '}')", [deep])
        .unwrap();
    drop(db);
    world.open().await;
    let turns = world.rota.turns(&chat).await.unwrap();
    assert!(matches!(&turns[0].entries[0], Entry::ToolCall(call) if call.arguments.to_string().contains("64 levels")));
}

#[tokio::test]
async fn a_run_is_told_its_local_day_and_has_its_zone() {
    let world = World::new().await;
    world.add_with(Schedule::cron("0 7 * * *"), |draft| draft.timezone("asia/tokyo")).await;
    world.pass(14 * HOUR).await;
    let held = world.turn().await;
    assert!(held.turn.prompt().contains("Wednesday 2030-01-02 07:00"), "{}", held.turn.prompt());
    assert_eq!(held.variable("TZ").as_deref(), Some("Asia/Tokyo"));
}

#[tokio::test]
async fn skips_in_a_row_share_an_entry_also_in_the_folder_and_hide_no_failure() {
    let mut world = World::new().await;
    let task = world.add(Schedule::every(MINUTE)).await;
    world.pass(MINUTE).await;
    world.fail(world.turn().await, "No key.").await;
    replace(task.path.join("task.json"), "\"paused\"", "\"when\": \"exit 1 nothing new\", \"paused\"");
    world.rescan().await;
    for _ in 0..15 {
        world.pass(MINUTE).await;
        world.pass(2 * SECOND).await;
    }
    world.restart().await;
    let runs = world.rota.runs(&task.id).await.unwrap();
    assert_eq!(runs.iter().map(|run| (run.status, run.slots)).collect::<Vec<_>>(), [(Skipped, 15), (Failed, 1)]);
    assert_eq!(read(task.path.join("runs.json")).matches("\"skipped\"").count(), 1);
    assert_eq!(world.task(&task).await.last_result, Some(Failed));
}

#[tokio::test]
async fn a_goal_that_is_met_after_its_run_is_the_tasks_last_success() {
    let mut world = World::new().await;
    let task = world.add_with(Schedule::every(HOUR), |draft| draft.goal(TaskGoal::default())).await;
    world.pass(HOUR).await;
    world.reply("GOAL BLOCKED: a password").await;
    world.pass(MINUTE).await;
    let chat = world.rota.runs(&task.id).await.unwrap().remove(0).chat.unwrap();
    world.rota.resume_goal(&chat).await.unwrap();
    world.reply("GOAL MET").await;
    world.restart().await;
    let now = Some(world.rota.now());
    let run = world.rota.runs(&task.id).await.unwrap().remove(0);
    assert_eq!((run.status, run.met_later, world.task(&task).await.last_success), (Failed, now, now));
}

#[tokio::test]
async fn a_tasks_timeout_replaces_the_turn_timeout_only_in_a_plain_run() {
    let world = World::with(|builder| builder.turn_timeout(MINUTE)).await;
    let limited = |draft: TaskDraft| draft.timeout(10 * MINUTE);
    let plain = world.add_with(Schedule::cron("0 9 * * *"), limited).await;
    let as_goal = world.add_with(Schedule::cron("0 9 * * *"), |draft| limited(draft).goal(TaskGoal::default())).await;
    world.pass(HOUR).await;
    world.pass(MINUTE).await;
    assert_eq!(world.statuses(&as_goal).await, [TimedOut]);
    assert!(world.task(&plain).await.current_run.is_some());
    world.pass(9 * MINUTE).await;
    assert_eq!(world.statuses(&plain).await, [TimedOut]);
}

#[tokio::test]
async fn a_cap_is_not_ignored_for_an_agent_that_turns_out_to_report_nothing() {
    for reports in [true, false] {
        let agent = ScriptedAgent::new(move |turn| async move {
            turn.say("Working.");
            if reports {
                turn.count(Usage::new(60, 0));
                turn.count_cost(0.25);
            }
            Ok(())
        });
        let agent = agent.with_profile(Profile::default().may_report_usage());
        let world = World::with(move |builder| builder.agent("script", agent.clone())).await;
        let chat = world.start_goal(|goal| goal.max_tokens(100)).await;
        let goal = world.goal(&chat).await;
        assert_eq!(goal.blocker.unwrap().code, BlockerCode::TokenLimit);
        assert_eq!((goal.rounds, goal.cost), if reports { (2, Some(0.5)) } else { (1, None) });
        assert_eq!(world.rota.turns(&chat).await.unwrap()[0].ending, Some(Ending::Completed));
        let another = world.rota.start_goal(NewChat::new(world.path("work")), GoalDraft::new("More.").max_tokens(100));
        assert_eq!(another.await.is_ok(), reports);
    }
}
