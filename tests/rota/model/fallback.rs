//! Another model, for when the first is unavailable.

use rota::agents::{Api, ModelAgent};
use rota::{Clock, GoalDraft, GoalState, NewChat};
use serde_json::json;

use super::{APIS, Desk, HOUR, clock, fill, limited, met};
use crate::fixture::model::{Model, call, fail, say};

fn spare(model: &Model, api: Api) -> ModelAgent {
    ModelAgent::new(api, "spare").base_url(model.url()).retries(0)
}

#[tokio::test]
async fn it_works_the_rest_of_the_turn_in_any_api_and_the_next_turn_tries_the_first_again() {
    for (api, other) in APIS.into_iter().zip(APIS.into_iter().cycle().skip(1)) {
        let first = Model::start([fill(0).thinking("Zmlyc3Q"), fail(503, "Down"), fail(503, "Down"), met()]);
        let second = Model::start([fill(0).thinking("c2Vjb25k"), say("Later.")]);
        let desk = Desk::new(first.agent(api).retries(1).fallback(spare(&second, other))).await;

        let chat = NewChat::new(&desk.folder).model("chosen");
        let chat = desk.rota.start_goal(chat, GoalDraft::new("Paint")).await.unwrap().chat;
        let goal = desk.rota.goal_stopped(&chat).await.unwrap();

        assert_eq!((goal.state, goal.rounds), (GoalState::Met, 2), "{api}: {}", goal.status());
        let turns = desk.rota.turns(&chat).await.unwrap();
        assert_eq!([turns[0].model.as_deref(), turns[1].model.as_deref()], [Some("spare"), Some("chosen")]);
        assert!(desk.notes(&chat).await[1].ends_with("Gave up after 2 tries. Asking spare instead."));
        assert_eq!(first.last().results(), ["#0", "#1"]);
        assert!(first.last().text.contains("Zmlyc3Q") && !first.last().text.contains("c2Vjb25k"), "{api}");
        assert!(second.last().text.contains("c2Vjb25k") && !second.last().text.contains("Zmlyc3Q"), "{other}");
    }
}

#[tokio::test]
async fn when_all_are_unavailable_the_wait_is_for_the_first_to_return_and_none_is_asked_early() {
    let clock = clock();
    let first = Model::start([limited(5 * HOUR)]);
    let second = Model::start([limited(HOUR), met()]);
    let desk = Desk::patient(first.agent(Api::OpenAi).fallback(spare(&second, Api::OpenAi)), &clock).await;
    let chat = desk.start(GoalDraft::new("Paint")).await;

    assert_eq!(desk.waits_until(&chat, &clock).await, clock.now() + HOUR);
    clock.advance(HOUR);

    assert_eq!(desk.rota.goal_stopped(&chat).await.unwrap().state, GoalState::Met);
    assert_eq!([first.requests().len(), second.requests().len()], [1, 2]);
}

#[tokio::test]
async fn a_fallback_that_does_not_work_leaves_the_wait_for_the_first() {
    let second = Model::with(|_| fail(401, "Invalid key"));
    for fallback in [spare(&second, Api::OpenAi), spare(&second, Api::OpenAi).key_env("ROTA_TEST_UNSET_KEY")] {
        let clock = clock();
        let first = Model::start([limited(HOUR), met()]);
        let desk = Desk::patient(first.agent(Api::OpenAi).fallback(fallback), &clock).await;
        let chat = desk.start(GoalDraft::new("Paint")).await;

        clock.set(desk.waits_until(&chat, &clock).await);

        assert_eq!(desk.rota.goal_stopped(&chat).await.unwrap().state, GoalState::Met);
        assert!(desk.notes(&chat).await.iter().any(|note| note.contains("key")));
    }
}

#[tokio::test]
async fn a_wrong_key_is_not_covered_up_and_the_fallbacks_key_is_hidden() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("key");
    std::fs::write(&path, "sk-spare-0123").unwrap();
    let first = Model::start([call("read", json!({"path": path})), fail(401, "Invalid key")]);
    let second = Model::start([]);

    let goal =
        Desk::new(first.agent(Api::OpenAi).fallback(spare(&second, Api::OpenAi).key_file(&path))).await.work(1).await;

    assert_eq!((goal.state, second.requests().len()), (GoalState::CutShort, 0));
    assert!(!first.last().text.contains("sk-spare"));
}
