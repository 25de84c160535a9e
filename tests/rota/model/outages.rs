//! A provider that is unavailable for longer than the ordinary retries last, and how a run can end.

use rota::agents::{Api, ModelAgent};
use rota::{Clock, GoalDraft, GoalState, Run, RunStatus, Schedule, TaskDraft};
use serde_json::json;

use super::{APIS, Desk, HOUR, clock, fill, limited, met};
use crate::fixture::model::{Model, call, fail, raw, say};

#[tokio::test]
async fn a_limit_of_ninety_minutes_is_waited_out_in_the_same_round() {
    for api in APIS {
        let clock = clock();
        let model = Model::start([fill(0), limited(HOUR * 3 / 2), met()]);
        let desk = Desk::patient(model.agent(api), &clock).await;
        let chat = desk.start(GoalDraft::new("Paint")).await;

        let until = desk.waits_until(&chat, &clock).await;
        assert_eq!((until, model.requests().len()), (clock.now() + HOUR * 3 / 2, 2), "{api}");
        clock.set(until);

        let goal = desk.rota.goal_stopped(&chat).await.unwrap();
        assert_eq!((goal.state, goal.rounds), (GoalState::Met, 1));
        assert_eq!(model.last().results(), ["#0"]);
    }
}

#[tokio::test]
async fn a_plans_limit_is_waited_out_whatever_its_status_until_the_time_in_its_body() {
    let regain = "You have reached your specified API usage limits. You will regain access on 2030-01-05 at 14:00 UTC.";
    let reached = json!({"error": {"type": "usage_limit_reached", "resets_at": 1_893_852_000}});
    for step in [fail(400, regain), raw(429, reached.to_string())] {
        let clock = clock();
        let model = Model::start([step.header("Date", "Sat, 05 Jan 2030 09:00:00 GMT")]);
        let desk = Desk::patient(model.agent(Api::OpenAi), &clock).await;
        let chat = desk.start(GoalDraft::new("Paint")).await;

        assert_eq!(desk.waits_until(&chat, &clock).await, clock.now() + 5 * HOUR);
    }
}

#[tokio::test]
async fn an_outage_with_no_named_time_gets_its_retries_once_and_then_one_request_a_wait() {
    let clock = clock();
    let model = Model::start(std::iter::repeat_n(fail(503, "Down"), 5).chain([met()]));
    let desk = Desk::patient(model.agent(Api::OpenAi).retries(1), &clock).await;
    let chat = desk.start(GoalDraft::new("Paint")).await;

    for requests in 2..=5 {
        let until = desk.waits_until(&chat, &clock).await;
        assert_eq!(model.requests().len(), requests);
        clock.set(until);
    }

    assert_eq!(desk.rota.goal_stopped(&chat).await.unwrap().state, GoalState::Met);
}

#[tokio::test]
async fn no_connection_is_an_outage() {
    // Bound but not listening, so that nothing else can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let agent = ModelAgent::new(Api::OpenAi, "m").base_url(format!("http://{}", socket.local_addr().unwrap()));
    let clock = clock();
    let desk = Desk::patient(agent.retries(0), &clock).await;
    let chat = desk.start(GoalDraft::new("Paint")).await;

    assert!(desk.waits_until(&chat, &clock).await < clock.now() + HOUR);
}

#[tokio::test]
async fn patience_is_not_spent_on_what_no_wait_mends_or_on_a_time_beyond_it() {
    let broke = json!({"error": {"message": "You exceeded your quota", "type": "insufficient_quota"}});
    for step in [
        fail(401, "Invalid key"),
        fail(400, "Your credit balance is too low"),
        raw(429, broke.to_string()),
        raw(200, "<html>Welcome</html>"),
        limited(7 * HOUR),
    ] {
        let model = Model::start([step]);
        let goal = Desk::patient(model.agent(Api::OpenAi).retries(0), &clock()).await.work(5).await;

        assert_eq!((goal.state, model.requests().len()), (GoalState::CutShort, 1), "{}", goal.status());
    }
}

async fn run(model: &Model, api: Api) -> Run {
    let desk = Desk::new(model.agent(api)).await;
    let task =
        desk.rota.add_task(TaskDraft::new("Report", "Sum the sales.", Schedule::every(24 * HOUR))).await.unwrap();
    let mut events = desk.rota.events();
    desk.rota.run_task(&task.id).await.unwrap();
    loop {
        if let rota::Event::RunEnded { run, .. } = events.next().await.unwrap() {
            return Run::clone(&run);
        }
    }
}

#[tokio::test]
async fn a_run_with_no_text_and_no_call_has_failed() {
    for api in APIS {
        assert_eq!(run(&Model::start([say(" \n")]), api).await.status, RunStatus::Failed, "{api}");
    }
}

#[tokio::test]
async fn a_run_that_says_how_it_ended_makes_no_further_request() {
    let failed = Model::start([call("run_failed", json!({"reason": "The export is missing."}))]);
    let quiet = Model::start([call("nothing_to_report", json!({}))]);

    assert!(run(&failed, Api::OpenAi).await.cause.unwrap().contains("The export is missing."));
    assert!(run(&quiet, Api::OpenAi).await.quiet);
    assert_eq!([failed.requests().len(), quiet.requests().len()], [1, 1]);
}

#[tokio::test]
async fn a_model_that_repeats_a_working_call_is_pointed_to_waiting_and_then_stopped() {
    let model = Model::with(|_| call("glob", json!({"pattern": "*"})));

    let goal = Desk::new(model.agent(Api::OpenAi)).await.work(5).await;

    assert_eq!((goal.state, goal.rounds), (GoalState::CutShort, 1));
    let results = model.last().results();
    assert!(!results[5].contains("wait") && results[9..].iter().any(|result| result.contains("wait")), "{results:?}");
    assert!(model.requests().len() <= 31);
}
