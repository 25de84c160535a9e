//! Rota's tools and the host's, as an MCP server for one chat. A call acts as the turn in flight, never as the owner.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use agent_client_protocol::v1::schema::{self as acp, McpServerStdio};
use rmcp::model::{
    self as mcp, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use rota_actors::{Tool, ToolCall, ToolOutput, ToolSpec, Turn};
use serde_json::Value;
use tokio::io::AsyncReadExt;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::pipes::Listener;
use super::report::TurnFeed;

const NAME: &str = "rota";
/// The agent has its own.
const LEFT_OUT: [&str; 2] = ["read", "grep"];
/// What one agent may cost Rota: connections at a time, and bytes sent over each.
const MOST_CONNECTIONS: usize = 16;
const MOST_BYTES: u64 = 256 << 20;

/// Serves until `ended`, and returns what the agent has to connect to.
pub(super) fn serve(
    turn: &Turn,
    hosts: &[Arc<dyn Tool>],
    feed: TurnFeed,
    ended: &CancellationToken,
) -> io::Result<Vec<acp::McpServer>> {
    // Most agents list the tools only once, and rounds and the owner's messages share a process.
    let rotas = turn.all_tools().into_iter().map(|tool| tool.spec()).filter(|spec| !LEFT_OUT.contains(&&*spec.name));
    let mut names = HashSet::new();
    let specs = hosts.iter().map(|tool| tool.spec()).chain(rotas).filter(|spec| names.insert(spec.name.clone()));
    let server = ToolServer { feed, hosts: hosts.into(), listed: specs.map(listing).collect() };
    if server.listed.is_empty() {
        return Ok(Vec::new());
    }
    let mut listener = Listener::new(turn.access().temp_dir()?)?;
    let (program, arguments) = listener.command();
    tokio::spawn(ended.clone().run_until_cancelled_owned(async move {
        let mut connections = JoinSet::new();
        while let Some((input, output)) = listener.accept().await {
            let serving = server.clone().serve((input.take(MOST_BYTES), output));
            connections.spawn(async move { serving.await.ok()?.waiting().await.ok() });
            while connections.try_join_next().is_some() {}
            if connections.len() >= MOST_CONNECTIONS {
                connections.join_next().await;
            }
        }
        connections.join_all().await;
    }));
    Ok(vec![acp::McpServer::Stdio(McpServerStdio::new(NAME, program).args(arguments))])
}

fn listing(spec: ToolSpec) -> mcp::Tool {
    // Otherwise Claude Code shows its model only the names, and a round needs a search before it can end.
    let meta = mcp::MetaObject([("anthropic/alwaysLoad".to_owned(), true.into())].into_iter().collect());
    mcp::Tool::new(spec.name, spec.description, spec.schema.as_object().cloned().unwrap_or_default()).with_meta(meta)
}

#[derive(Clone)]
struct ToolServer {
    feed: TurnFeed,
    /// The host's own tools, which work in any turn.
    hosts: Arc<[Arc<dyn Tool>]>,
    listed: Arc<[mcp::Tool]>,
}

impl ToolServer {
    /// The agent reports the call itself, so nothing is added to the chat here.
    async fn call(&self, call: ToolCall) -> ToolOutput {
        let Some(turn) = self.feed.turn().await else {
            return ToolOutput::failure("No turn is in flight, so the call was not run.");
        };
        match self.hosts.iter().cloned().chain(turn.tools()).find(|tool| tool.spec().name == call.name) {
            Some(tool) => tool.call(&turn, &call).await.unwrap_or_else(|error| ToolOutput::failure(error.to_string())),
            None => ToolOutput::failure(format!(
                "{} cannot be used in this turn. Only a round can end a goal, and only a turn that the owner began \
                 can create one or work on tasks.",
                call.name
            )),
        }
    }
}

impl ServerHandler for ToolServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(NAME, env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.listed.to_vec()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !self.listed.iter().any(|tool| tool.name == request.name) {
            return Err(ErrorData::invalid_params(format!("There is no tool {:?}.", request.name), None));
        }
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let output = self.call(ToolCall::new(context.id.to_string(), request.name, arguments)).await;
        let images = output.images.into_iter().map(|image| ContentBlock::image(image.base64, image.media_type));
        let content = std::iter::once(ContentBlock::text(output.text)).chain(images).collect();
        Ok(if output.failed { CallToolResult::error(content) } else { CallToolResult::success(content) }.into())
    }
}
