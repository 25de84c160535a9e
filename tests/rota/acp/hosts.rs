//! A host's own tools, for an ACP agent.

use rota::agents::AcpAgent;
use rota::{GoalDraft, GoalState, NewChat, Tool, ToolCall, ToolOutput, ToolSpec, Turn, async_trait};
use serde_json::json;

use super::{Peer, peer};
use crate::fixture::home::Home;

struct Swatch;

#[async_trait]
impl Tool for Swatch {
    fn spec(&self) -> ToolSpec {
        ToolSpec::new("swatch", "Shows a colour.", json!({"type": "object"}))
    }

    async fn call(&self, turn: &Turn, call: &ToolCall) -> rota::Result<ToolOutput> {
        let text = format!("{} in round {}", call.arguments["colour"], turn.round().unwrap());
        Ok(ToolOutput::text(text).with_image("image/png", "UElYRUxT"))
    }
}

#[test]
fn a_hosts_tool_is_served_beside_rotas_and_acts_as_the_turn() {
    let home = Home::new();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let agent = AcpAgent::new(peer::command()).tool(Swatch);
    let rota = runtime.block_on(rota::builder(home.root.join("embedded")).agent("peer", agent).start()).unwrap();
    let chat = runtime.block_on(rota.start_goal(NewChat::new(&home.work), GoalDraft::new("Paint"))).unwrap().chat;
    let mut peer = Peer::new(&home);
    peer.prompted();
    let mut tools = peer.tools();

    let listed = tools.wire.ask("tools/list", json!({}));
    let called = tools.wire.ask("tools/call", json!({"name": "swatch", "arguments": {"colour": 7}}));
    tools.call("goal_met", json!({"summary": "Painted."})).unwrap();
    peer.stop("end_turn");

    assert_eq!(listed["result"]["tools"][0]["description"], "Shows a colour.");
    let content = &called["result"]["content"];
    assert_eq!((&content[0]["text"], &content[1]["data"]), (&json!("7 in round 1"), &json!("UElYRUxT")));
    assert_eq!(runtime.block_on(rota.goal_stopped(&chat)).unwrap().state, GoalState::Met);
}
