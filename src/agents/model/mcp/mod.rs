//! Tools from MCP servers, which run confined like the chat and end with its background work.

mod link;
mod tool;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use globset::Glob;
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};
use rota_actors::{Access, Tool, Turn, duration};
use tokio::sync::Mutex;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use self::link::{LastWords, ServerLink};
use self::tool::McpTool;
use super::toolbox::listed;
use crate::sandbox::{Piped, Process};

const START_TIMEOUT: Duration = Duration::from_secs(30);
const CALL_TIMEOUT: Duration = Duration::from_secs(300);

/// A program that offers tools through the Model Context Protocol, on its standard streams.
///
/// It starts in the chat's folder, confined like the chat, and without the providers' keys.
#[derive(Clone)]
#[must_use]
pub struct McpServer {
    command: Vec<String>,
    pub(super) env: Vec<(String, String)>,
    timeout: Option<Duration>,
    /// `None` is all of them.
    tools: Option<Vec<String>>,
}

impl McpServer {
    /// The program and its arguments.
    pub fn new(command: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { command: command.into_iter().map(Into::into).collect(), env: Vec::new(), timeout: None, tools: None }
    }

    /// Adds a variable to its environment.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// How long it may take to start, and to answer a call. The defaults are 30 seconds and 5 minutes.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// Gives the model only these of its tools: by the server's own names, in which `*` stands for any text.
    pub fn tools(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.tools = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Starts the server only to see what it offers.
    pub(super) async fn probe(&self, name: &str, access: &Access) -> Result<Offer, String> {
        Ok(self.start(name, access).await?.offer)
    }

    async fn start(&self, name: &str, access: &Access) -> Result<Started, String> {
        let failed = |cause: String| format!("The MCP server {name} did not start: {cause}");
        let spawned = Piped::spawn(&self.command, &self.env, false, access).await;
        let Piped { stdin, stdout, stderr, process } = spawned.map_err(|cause| failed(cause.to_string()))?;
        let mut last_words = LastWords::of(stderr);
        let greeting = async {
            let service = ().serve((stdout, stdin)).await.ok()?;
            let tools = service.list_all_tools().await;
            Some((service, tools))
        };
        let limit = self.timeout.unwrap_or(START_TIMEOUT);
        let cause = match timeout(limit, greeting).await {
            Ok(Some((service, Ok(tools)))) => {
                let link = Arc::new(ServerLink {
                    name: name.to_owned(),
                    peer: service.peer().clone(),
                    timeout: self.timeout.unwrap_or(CALL_TIMEOUT),
                    last_words,
                    ended: CancellationToken::new(),
                });
                let instructions = service.peer_info().and_then(|info| info.instructions.clone());
                return Ok(Started { offer: self.offer(link, tools, instructions), service, process });
            }
            Ok(Some((_, Err(cause)))) => format!("it did not list its tools ({cause})."),
            Ok(None) => "it ended, or does not speak MCP.".to_owned(),
            Err(_) => format!("it gave no answer in {}.", duration::format(limit)),
        };
        drop(process);
        Err(failed(cause + &last_words.sentence().await))
    }

    fn offer(&self, link: Arc<ServerLink>, mut tools: Vec<rmcp::model::Tool>, instructions: Option<String>) -> Offer {
        let mut unknown = Vec::new();
        if let Some(chosen) = &self.tools {
            let matchers: Vec<_> = chosen.iter().map(|pattern| matcher(pattern)).collect();
            for (pattern, matches) in chosen.iter().zip(&matchers) {
                if !tools.iter().any(|tool| matches(&tool.name)) {
                    unknown.push(pattern.clone());
                }
            }
            tools.retain(|tool| matchers.iter().any(|matches| matches(&tool.name)));
        }
        let remark = format!("The MCP server {} has no tool {}. Correct its `tools`.", link.name, listed(&unknown));
        Offer {
            tools: tools.into_iter().map(|tool| Arc::new(McpTool { link: link.clone(), tool }) as _).collect(),
            instructions: instructions.filter(|text| !text.trim().is_empty()),
            remark: (!unknown.is_empty()).then_some(remark),
            link,
        }
    }
}

/// The values of its environment may be secrets.
impl std::fmt::Debug for McpServer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("McpServer").field("program", &self.command.first()).finish_non_exhaustive()
    }
}

fn matcher(pattern: &str) -> impl Fn(&str) -> bool {
    let glob = Glob::new(pattern).map(|glob| glob.compile_matcher());
    move |name| name == pattern || glob.as_ref().is_ok_and(|glob| glob.is_match(name))
}

/// What a server that has started gives the model.
pub(super) struct Offer {
    link: Arc<ServerLink>,
    pub(super) tools: Vec<Arc<dyn Tool>>,
    /// The server's own words on how to use them.
    pub(super) instructions: Option<String>,
    /// For the owner, on a choice of tools that is partly wrong.
    pub(super) remark: Option<String>,
}

impl Offer {
    pub(super) fn server(&self) -> &str {
        &self.link.name
    }
}

struct Started {
    offer: Offer,
    service: RunningService<RoleClient, ()>,
    process: Process,
}

/// A chat's servers, by their place in the settings. `None` did not start, and is not waited for again.
#[derive(Default)]
struct Servers(Mutex<HashMap<usize, Option<Arc<Offer>>>>);

/// The offers of all the servers that run. One that has ended since the last turn is started again.
pub(super) async fn offers(settings: &[(String, McpServer)], turn: &Turn) -> Vec<Arc<Offer>> {
    let servers = turn.memory::<Servers>();
    let mut servers = servers.0.lock().await;
    servers.retain(|_, offer| offer.as_ref().is_none_or(|offer| offer.link.is_open()));
    let missing = settings.iter().enumerate().filter(|(index, _)| !servers.contains_key(index));
    let starts = missing.map(|(index, (name, server))| async move { (index, serve(name, server, turn).await) });
    let started = join_all(starts.collect::<Vec<_>>()).await;
    servers.extend(started);
    (0..settings.len()).filter_map(|index| servers.get(&index)?.clone()).collect()
}

async fn serve(name: &str, server: &McpServer, turn: &Turn) -> Option<Arc<Offer>> {
    let started = server.start(name, turn.access()).await;
    let Started { offer, service, process } =
        started.inspect_err(|cause| turn.note(format!("{cause} Going on without its tools."))).ok()?;
    let background = turn.background();
    let ended = offer.link.ended.clone();
    tokio::spawn(async move {
        ended.run_until_cancelled(background.wait()).await;
        drop(service);
        drop(process);
    });
    Some(Arc::new(offer))
}
