//! What a host can take from the built-in agent, and give to it.

use rota::agents::Api;
use rota::{Agent, GoalDraft, NewChat, ToolCall, Turn, TurnError, Verdict, async_trait};
use serde_json::json;

use super::Desk;
use crate::fixture::model::{Model, call, fail};

const KEY: &str = "sk-test-0123456789";

#[tokio::test]
async fn a_key_from_memory_signs_requests_and_shows_nowhere() {
    let model = Model::start([call("shell", json!({"command": "env"})), fail(401, &format!("{KEY} has expired"))]);
    let agent = model.agent(Api::Anthropic).key(format!("{KEY}\n"));
    assert!(!format!("{agent:?}").contains(KEY));

    let status = Desk::new(agent).await.work(1).await.status();

    assert_eq!(model.last().headers["x-api-key"], KEY);
    assert!(!model.last().text.contains(KEY));
    assert!(status.ends_with("<key> has expired. Check the key in the app's settings."), "{status}");
}

struct Painter;

#[async_trait]
impl Agent for Painter {
    async fn run(&self, turn: Turn) -> Result<(), TurnError> {
        let tools = rota::tools::builtin();
        let mut failed = Vec::new();
        for (name, arguments) in [
            ("write", json!({"path": "fence", "content": "grey"})),
            ("edit", json!({"path": "fence", "old_string": "grey", "new_string": "white"})),
            ("shell", json!({"command": "cp fence gate"})),
            ("write", json!({"path": "../outside", "content": ""})),
            ("shell", json!({"command": "touch ../outside"})),
        ] {
            let call = ToolCall::new(failed.len().to_string(), name, arguments);
            failed.push(turn.run_tool(&tools, call).await.failed);
        }
        Ok(turn.conclude(Verdict::Met(format!("{failed:?}")))?)
    }
}

#[tokio::test]
async fn a_hosts_own_agent_runs_the_built_in_tools_confined() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("work");
    std::fs::create_dir(&folder).unwrap();
    let rota = rota::builder(root.path().join("home")).agent("painter", Painter).start().await.unwrap();

    let chat = rota.start_goal(NewChat::new(&folder), GoalDraft::new("Paint")).await.unwrap().chat;
    let goal = rota.goal_stopped(&chat).await.unwrap();

    assert_eq!(goal.summary.as_deref(), Some("[false, false, false, true, true]"));
    assert_eq!(std::fs::read_to_string(folder.join("gate")).unwrap(), "white");
    assert!(!root.path().join("outside").exists());
}
