//! Long chats: what the model is sent of them, also after a restart.

use std::collections::HashSet;

use rota::agents::Api;
use rota::{BlockerCode, ChatId, Entry, GoalDraft, GoalState, locator_in};
use serde_json::json;

use super::{APIS, Desk, SPILL_LIMIT, fill, met, next_note};
use crate::fixture::model::{Model, Request, Step, call, events, fail, raw, say};

/// A stern count: real tokenizers give fewer.
fn tokens(request: &Request) -> usize {
    request.text.len() / 3
}

/// Two requests a round: a call, whose result is stored in every `stored`th round, and a reply.
fn two_a_round(request: &Request, stored: usize) -> Step {
    match (request.number % 2, request.number.div_ceil(2)) {
        (1, round) => fill(if round % stored == 0 { 2 * SPILL_LIMIT } else { 1200 }),
        (_, round) => say(format!("Plank {round} is painted.")),
    }
}

async fn locators(desk: &Desk, chat: &ChatId) -> Vec<std::path::PathBuf> {
    let locators = desk.entries(chat).await.into_iter().filter_map(|entry| match entry {
        Entry::ToolResult { output, .. } => locator_in(&output.text).map(Into::into),
        _ => None,
    });
    locators.collect()
}

fn assert_calls_have_their_results(request: &Request) {
    let mut open = Vec::new();
    let mut seen = HashSet::new();
    for message in request.messages() {
        if message["role"] == "tool" {
            assert_eq!(open.remove(0), &message["tool_call_id"]);
        } else {
            assert!(open.is_empty(), "a call has no result");
            open.extend(message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["id"]));
            assert!(open.iter().all(|id| seen.insert(id.to_string())), "an id is used twice");
        }
    }
    assert!(open.is_empty(), "a call has no result");
}

#[tokio::test]
async fn a_small_context_holds_256_rounds_with_the_objective_the_owners_words_and_every_locator() {
    let model = Model::with(|request| two_a_round(request, 4));
    let desk = Desk::new(model.agent(Api::OpenAi).context_tokens(16_000)).await;
    let chat = desk.chat().await;
    desk.ask(&chat, "Never use red.").await;

    desk.rota.set_goal(&chat, GoalDraft::new("Paint the fence")).await.unwrap();
    let goal = desk.rota.goal_stopped(&chat).await.unwrap();

    assert_eq!((goal.rounds, goal.blocker.unwrap().code), (256, BlockerCode::RoundLimit));
    let requests = model.requests();
    for request in &requests[2..] {
        assert!(tokens(request) < 14_000, "request {} has {} tokens", request.number, tokens(request));
        assert!(request.text.contains("Paint the fence") && request.text.contains("Never use red."));
        assert!(request.text.contains(&format!("Plank {} is painted.", (request.number - 1) / 2)));
        assert_calls_have_their_results(request);
    }
    let locators = locators(&desk, &chat).await;
    assert_eq!(locators.len(), 64);
    assert!(locators.iter().all(|locator| model.last().text.contains(locator.to_str().unwrap())));
    let misses = requests.windows(2).filter(|pair| !pair[1].messages().starts_with(pair[0].messages())).count();
    assert!(misses < requests.len() / 6, "the cache would miss {misses} times");
}

#[tokio::test]
async fn locators_too_many_to_spell_out_are_listed_under_their_folder() {
    let model = Model::with(|request| two_a_round(request, 1));
    let desk = Desk::new(model.agent(Api::Anthropic).context_tokens(10_000)).await;

    let goal = desk.work(150).await;

    assert!(model.requests().iter().all(|request| tokens(request) < 9000));
    let last = model.last();
    let locators = locators(&desk, &goal.chat).await;
    assert!(last.text.contains(&format!("In {}: ", locators[0].parent().unwrap().display())));
    assert!(locators.iter().all(|locator| last.text.contains(locator.file_name().unwrap().to_str().unwrap())));
}

#[tokio::test]
async fn one_long_round_keeps_its_objective_and_its_latest_result() {
    for api in APIS {
        let model = Model::start((0..80).map(|_| fill(2000).thinking("c2lnbmVk")).chain([met()]));
        let goal = Desk::new(model.agent(api).context_tokens(10_000)).await.work(1).await;

        assert_eq!(goal.state, GoalState::Met);
        for request in &model.requests()[1..] {
            assert!(tokens(request) < 9000 && request.text.contains("Paint the fence"), "{api}");
            assert!(request.results().last().unwrap().len() > 2000, "{api}");
        }
    }
}

#[tokio::test]
async fn a_result_larger_than_the_context_is_cut_for_the_model_and_whole_in_the_chat() {
    let model = Model::start([call("fill", json!({"bytes": 400_000, "image": "image/png"})), met()]);
    let desk = Desk::new(model.agent(Api::OpenAi).context_tokens(16_000)).await;

    let goal = desk.work(1).await;

    assert!(tokens(&model.last()) < 14_000 && model.last().results()[0].contains("left out here"));
    let is_whole = |entry: &Entry| matches!(entry, Entry::ToolResult { output, .. } if output.text.len() > 400_000);
    assert!(desk.entries(&goal.chat).await.iter().any(is_whole));
}

#[tokio::test]
async fn an_overflow_in_any_providers_words_shortens_the_history_from_then_on() {
    let llama = json!({"error": {"type": "exceed_context_size_error", "message": "request exceeds what is available"}});
    let filled = json!({"type": "message_delta", "delta": {"stop_reason": "model_context_window_exceeded"}});
    let relayed = json!({"error": {"message": "Provider error", "metadata": {"raw": "Prompt exceeds max length"}}});
    let failed = json!({"type": "response.failed", "response": {"error": {"code": "context_length_exceeded"}}});
    for (api, overflow) in [
        (Api::Anthropic, events([filled, json!({"type": "message_stop"})])),
        (Api::OpenAi, fail(400, "This model's maximum context length is 8192 tokens.")),
        (Api::OpenAi, raw(400, llama.to_string())),
        (Api::Anthropic, fail(400, "prompt is too long: 9001 tokens > 8192 maximum")),
        (Api::OpenAi, fail(422, "The input is larger than this route allows.")),
        (Api::OpenAi, raw(400, relayed.to_string())),
        (Api::OpenAiResponses, events([failed])),
        (Api::Anthropic, raw(413, "<html>Too large</html>")),
        (Api::Gemini, fail(400, "The input token count (9001) exceeds the maximum number of tokens allowed (8192).")),
        (Api::Ollama, raw(400, r#"{"error": "the input length exceeds the context length"}"#)),
    ] {
        let model = Model::with(move |request| match request.number {
            _ if tokens(request) > 8192 => overflow.clone(),
            ..40 => fill(2000),
            _ => met(),
        });
        let desk = Desk::new(model.agent(api)).await;

        let goal = desk.work(1).await;

        assert_eq!(goal.state, GoalState::Met, "{}", goal.status());
        let notes = desk.notes(&goal.chat).await;
        assert!(notes.len() == 1 && notes[0].contains("shorter history"), "{notes:?}");
    }
}

#[tokio::test]
async fn a_prompt_that_can_never_fit_ends_the_round_with_the_way_out() {
    let model = Model::with(|_| fail(400, "prompt is too long"));
    let goal = Desk::new(model.agent(Api::Anthropic)).await.work(5).await;

    assert_eq!((goal.state, model.requests().len()), (GoalState::CutShort, 1));
    assert!(goal.status().contains("context_tokens"));
}

#[tokio::test]
async fn rounds_that_say_little_do_not_pile_up() {
    let model = Model::with(|request| if request.number % 2 == 1 { fill(0) } else { say("More to do.") });
    let desk = Desk::new(model.agent(Api::OpenAi)).await;
    let chat = desk.chat().await;
    desk.ask(&chat, "Never use red.").await;

    desk.rota.set_goal(&chat, GoalDraft::new("Paint the fence").rounds(128)).await.unwrap();
    desk.rota.goal_stopped(&chat).await.unwrap();

    let last = model.last();
    assert!((1..32).contains(&last.text.matches("Paint the fence").count()) && last.text.contains("Never use red."));
    assert!((32..64).contains(&last.results().len()));
}

#[tokio::test]
async fn a_failed_checks_output_reaches_the_model_once() {
    let model = Model::start([met()]);
    let desk = Desk::new(model.agent(Api::OpenAi)).await;

    let chat = desk.start(GoalDraft::new("Paint").rounds(2).check("seq 5000; exit 1")).await;
    desk.rota.goal_stopped(&chat).await.unwrap();

    assert_eq!(model.last().text.matches(r"\n4999\n").count(), 1);
}

#[tokio::test]
async fn after_a_crash_the_model_gets_the_history_with_the_open_call_closed_and_no_notes() {
    let rounds = (0..40).flat_map(|round| [fill(if round == 0 { 9000 } else { 1200 }), say("Dry.")]);
    let model = Model::start(rounds.chain([call("fill", json!({"hang": true})), met()]));
    let agent = model.agent(Api::OpenAi).context_tokens(12_000);
    let desk = Desk::new(agent.clone()).await;
    let mut events = desk.rota.events();
    let chat = desk.start(GoalDraft::new("Paint the fence")).await;
    next_note(&mut events).await;
    desk.rota.turns(&chat).await.unwrap();

    rota::testing::crash(desk.rota).await;
    let desk = Desk::open(desk.root, agent).await;
    desk.rota.resume_goal(&chat).await.unwrap();

    assert_eq!(desk.rota.goal_stopped(&chat).await.unwrap().state, GoalState::Met);
    let request = model.last();
    assert_calls_have_their_results(&request);
    assert!(tokens(&request) < 11_000 && request.text.contains("Dry."));
    assert!(request.results().last().unwrap().contains("before this call gave a result"));
    assert!(request.text.contains(locators(&desk, &chat).await[0].to_str().unwrap()));
    assert!(!request.text.contains("Hanging.") && !request.text.contains("on hold"));
}

#[tokio::test]
async fn a_fork_goes_on_from_the_same_messages() {
    let model = Model::start([say("Looking.").and_call("fill", json!({"bytes": 8})), say("It is white.")]);
    let desk = Desk::new(model.agent(Api::OpenAi)).await;
    let chat = desk.chat().await;
    desk.ask(&chat, "What colour is it?").await;

    let fork = desk.rota.fork(&chat).await.unwrap();
    desk.ask(&fork.id, "And the gate?").await;

    let (before, after) = (&model.requests()[1], model.last());
    assert!(after.messages().starts_with(before.messages()));
    assert_eq!(after.messages()[before.messages().len()]["content"], "It is white.");
}

#[tokio::test]
async fn a_long_talk_keeps_the_objective_and_the_owners_first_and_latest_messages() {
    let model = Model::start([]);
    let desk = Desk::new(model.agent(Api::OpenAi).context_tokens(12_000)).await;
    let chat = desk.work(1).await.chat;

    for number in 0..40 {
        desk.ask(&chat, &format!("Wish {number}: {}", "please ".repeat(150))).await;
    }

    let request = model.last();
    assert!(tokens(&request) < 11_000 && request.text.contains("more are left out"));
    assert!(["Paint the fence", "Wish 0:", "Wish 37:", "Wish 38:"].iter().all(|kept| request.text.contains(kept)));
}
