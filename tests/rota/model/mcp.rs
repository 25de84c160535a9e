//! Tools from MCP servers.

use std::time::{Duration, Instant};

use rota::agents::{Api, McpServer};
use rota::{GoalState, NewChat, locator_in};
use serde_json::{Value, json};

use super::{Desk, SPILL_LIMIT, fill, met};
use crate::fixture::model::{Model, Step, call, say};

fn server() -> McpServer {
    McpServer::new(["sh", "-c", include_str!("server.sh")]).env("GREETING", "Good day.")
}

fn server_with(more: impl IntoIterator<Item = (String, Value)>) -> McpServer {
    let tools = more.into_iter().map(|(name, schema)| format!(",{}", json!({"name": name, "inputSchema": schema})));
    server().env("MORE_TOOLS", tools.collect::<String>())
}

fn ask(tool: &str) -> Step {
    call(&format!("shop__{tool}"), json!({}))
}

async fn desk(model: &Model, server: McpServer) -> Desk {
    Desk::new(model.agent(Api::OpenAi).mcp_server("shop", server)).await
}

fn starts(desk: &Desk) -> Vec<String> {
    std::fs::read_to_string(desk.folder.join("starts")).unwrap().lines().map(str::to_owned).collect()
}

#[tokio::test]
async fn a_servers_text_is_spilled_and_a_result_with_an_image_is_left_as_it_is() {
    let model = Model::start([ask("greet"), ask("long"), ask("look_up"), met()]);
    desk(&model, server()).await.work(1).await;

    let results = model.last().results();
    assert_eq!(results[0], "Good day.");
    assert!(results[1].len() <= SPILL_LIMIT && locator_in(&results[1]).is_some());
    assert!(results[2].len() > SPILL_LIMIT && model.last().text.contains("UElYRUxT"));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_server_is_confined_serves_every_round_and_ends_with_the_goal() {
    let model = Model::start([ask("escape"), say("Later."), ask("greet"), met()]);
    let desk = desk(&model, server()).await;

    desk.work(2).await;

    assert_eq!(model.last().results(), ["denied", "Good day."]);
    let [pid] = starts(&desk).try_into().unwrap();
    let deadline = Instant::now() + Duration::from_secs(30);
    while crate::access::processes::outer_id(&desk.folder, &pid).is_some() {
        assert!(Instant::now() < deadline, "the server outlived its goal");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

#[tokio::test]
async fn a_server_that_does_not_start_gives_one_note_and_the_goal_goes_on() {
    for (server, told) in [
        (McpServer::new(["no-such-mcp-server"]), "no-such-mcp-server"),
        (McpServer::new(["sh", "-c", "echo No token is set >&2"]), "It said: No token is set."),
        (McpServer::new(["sleep", "600"]).timeout(Duration::from_millis(100)), "no answer in 100ms"),
    ] {
        let model = Model::start([fill(0), say("Later."), met()]);
        let desk = desk(&model, server).await;

        let goal = desk.work(2).await;

        assert_eq!(goal.state, GoalState::Met);
        let [note] = desk.notes(&goal.chat).await.try_into().unwrap();
        assert!(note.starts_with("The MCP server shop did not start") && note.contains(told), "{note}");
    }
}

#[tokio::test]
async fn a_server_that_dies_or_hangs_fails_the_call_and_is_started_again() {
    for (tool, told) in [("die", "has ended. It said: out of cheese."), ("hang", "gave no answer in 2s.")] {
        let model = Model::start([ask(tool), say("Later."), ask("greet"), met()]);
        let desk = desk(&model, server().timeout(Duration::from_secs(2))).await;

        let goal = desk.work(2).await;

        let results = model.last().results();
        assert!(results[0].contains(told), "{}", results[0]);
        assert_eq!(desk.notes(&goal.chat).await, results[..1]);
        assert_eq!((results[1].as_str(), starts(&desk).len()), ("Good day.", 2));
    }
}

#[tokio::test]
async fn a_probe_starts_each_server() {
    let model = Model::start([]);
    let desk = desk(&model, server()).await;
    let access = desk.rota.access(NewChat::new(&desk.folder)).await.unwrap();
    let agent = model.agent(Api::OpenAi).mcp_server("shop", server());

    assert!(agent.probe(&access).await.unwrap().ends_with("; MCP server shop has 6 tools"));
    assert!(agent.mcp_server("broken", McpServer::new(["false"])).probe(&access).await.is_err());
}

#[tokio::test]
async fn instructions_and_structured_results_reach_the_model_and_two_tools_never_share_a_name() {
    let model = Model::start([ask("look_up_2"), ask("twice"), ask("look_up"), met()]);
    let desk = desk(&model, server_with(["look_up", "twice"].map(|name| (name.to_owned(), json!({}))))).await;

    let goal = desk.work(1).await;

    let request = model.last();
    assert!(request.messages()[0]["content"].as_str().unwrap().contains("Greet before you look up."));
    assert_eq!(request.results()[..2], ["Found one.\n{\"id\":7}", "{ \"id\": 7 }"]);
    assert!(request.results()[2].starts_with("1 2 3"));
    assert!(desk.notes(&goal.chat).await[0].ends_with("shop__look_up as shop__look_up_2."));
}

#[tokio::test]
async fn a_schema_that_providers_refuse_is_merged_or_its_tool_left_out_and_the_chat_says_so_once() {
    let by = |name: &str| json!({"type": "object", "properties": {name: {"type": "string"}}, "required": [name]});
    let composed = ["anyOf", "oneOf", "allOf"].map(|key| (key.to_owned(), json!({key: [by("id"), by("name")]})));
    let server = server_with(composed.into_iter().chain([("odd".to_owned(), json!({"type": "string"}))]));
    for api in [Api::OpenAi, Api::Anthropic, Api::OpenAiResponses] {
        let model = Model::start([say("Later."), met()]);
        let desk = Desk::new(model.agent(api).mcp_server("shop", server.clone())).await;

        let goal = desk.work(2).await;

        assert_eq!(goal.state, GoalState::Met, "{}", goal.status());
        assert!(model.last().tools().ends_with(&["shop__anyOf", "shop__oneOf", "shop__allOf"]));
        let [merged, left_out] = desk.notes(&goal.chat).await.try_into().unwrap();
        assert!(
            merged.ends_with("shop__anyOf, shop__oneOf, shop__allOf.") && left_out.ends_with("left out: shop__odd.")
        );
    }
}

#[tokio::test]
async fn tools_past_128_are_left_out_until_the_settings_choose() {
    let server = server_with((0..200).map(|number| (format!("t{number}"), json!({}))));
    let model = Model::with(|_| met());

    let all = desk(&model, server.clone()).await;
    let goal = all.work(1).await;
    assert_eq!((goal.state, model.last().tools().len()), (GoalState::Met, 128));
    assert!(all.notes(&goal.chat).await[0].contains("at most 128 tools. Choose them with `tools`"));

    let chosen = desk(&model, server.tools(["greet", "t19*", "gret"])).await;
    let goal = chosen.work(1).await;
    assert_eq!(model.last().tools().iter().filter(|name| name.starts_with("shop__")).count(), 12);
    assert_eq!(chosen.notes(&goal.chat).await, ["The MCP server shop has no tool gret. Correct its `tools`."]);
}
