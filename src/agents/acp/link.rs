//! The agent's process, and the connection over its standard streams.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    Implementation, InitializeRequest, InitializeResponse, RequestPermissionRequest, RequestPermissionResponse,
    SessionNotification,
};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{
    Agent, Client, Error, JsonRpcNotification, JsonRpcRequest, Lines, is_connection_terminated,
    is_incoming_transport_closed, on_receive_notification, on_receive_request,
};
use futures_util::{StreamExt, sink};
use rota_actors::{Access, Signal, duration};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{Mutex, oneshot, watch};
use tokio::time::timeout;
use tokio_util::codec::{AnyDelimiterCodec, FramedRead};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::report::TurnFeed;
use super::trouble::Trouble;
use crate::agents::outage::outage_in;
use crate::sandbox::{Excerpt, Launch, Piped, Program, denial_hint};

/// For each step before the first prompt. `npx` may have to download the agent.
const START_TIMEOUT: Duration = Duration::from_secs(120);
/// How long the exit and the end of the output wait for each other.
const LAST_MOMENT: Duration = Duration::from_millis(500);
const LONGEST_MESSAGE: usize = 64 << 20;

/// What the process printed that was not a message.
type StrayOutput = Arc<Mutex<Excerpt>>;

/// A running agent. Dropping it ends the process and all beneath it.
pub(super) struct AgentLink {
    name: String,
    connection: ConnectionTo<Agent>,
    /// Why the process is gone, once it is.
    exit_cause: watch::Receiver<Option<String>>,
    ending: DropGuard,
}

impl AgentLink {
    /// Starts the process. What it reports and asks goes to `feed`.
    pub(super) async fn start(
        program: &Program,
        launch: Launch,
        access: &Access,
        feed: TurnFeed,
    ) -> Result<Self, String> {
        let piped = launch.piped().await.map_err(|error| error.to_string())?;
        let ended = CancellationToken::new();
        let (connected, connection) = oneshot::channel();
        let (tell, mut exit_cause) = watch::channel(None);
        let process = ProcessWatch { program: program.clone(), access: access.clone(), ended: ended.clone() };
        tokio::spawn(async move { tell.send_replace(Some(process.until_gone(piped, feed, connected).await)) });
        let ending = ended.drop_guard();
        match connection.await {
            Ok(connection) => Ok(Self { name: program.name().to_owned(), connection, exit_cause, ending }),
            Err(_) => Err(wait_for_exit(&mut exit_cause).await),
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn is_open(&self) -> bool {
        !self.ending().is_cancelled() && !self.connection.is_incoming_closed()
    }

    /// Cancelled when the process is being ended, for any reason.
    pub(super) fn ending(&self) -> &CancellationToken {
        self.ending.token()
    }

    pub(super) fn end_on(&self, signal: Signal) {
        let ended = self.ending().clone();
        tokio::spawn(async move {
            ended.run_until_cancelled(signal.wait()).await;
            ended.cancel();
        });
    }

    /// Ends the process and all beneath it, and waits for that.
    pub(super) async fn end(mut self) {
        self.ending().cancel();
        wait_for_exit(&mut self.exit_cause).await;
    }

    /// Offers no files and no terminals, so that all the agent's work happens inside its confinement.
    pub(super) async fn greet(&self) -> Result<InitializeResponse, String> {
        let rota = Implementation::new("rota", env!("CARGO_PKG_VERSION"));
        let greeting = self.set_up(InitializeRequest::new(ProtocolVersion::V1).client_info(rota)).await?;
        match greeting.protocol_version {
            ProtocolVersion::V1 => Ok(greeting),
            other => Err(format!("{} speaks version {other} of ACP, and Rota version 1.", self.name)),
        }
    }

    /// Asks something that takes no model call.
    pub(super) async fn set_up<R: JsonRpcRequest>(&self, request: R) -> Result<R::Response, String> {
        let method = request.method().to_owned();
        if let Ok(answer) = timeout(START_TIMEOUT, self.ask(request)).await {
            return answer.map_err(|trouble| trouble.cause);
        }
        self.ending().cancel();
        let time = duration::format(START_TIMEOUT);
        let exit_cause = wait_for_exit(&mut self.exit_cause.clone()).await;
        Err(format!(
            "{} did not answer {method} in {time}. Check that its command starts it for ACP.\n{exit_cause}",
            self.name
        ))
    }

    pub(super) async fn ask<R: JsonRpcRequest>(&self, request: R) -> Result<R::Response, Trouble> {
        match self.connection.send_request(request).block_task().await {
            Ok(answer) => Ok(answer),
            Err(error) if is_incoming_transport_closed(&error) || is_connection_terminated(&error) => {
                let cause = wait_for_exit(&mut self.exit_cause.clone()).await;
                Err(Trouble { is_outage: outage_in(&cause).is_some(), cause })
            }
            Err(error) => Err(Trouble::of_error(&self.name, &error)),
        }
    }

    pub(super) fn tell(&self, notification: impl JsonRpcNotification) {
        // If the connection is closed, the request in flight says so.
        let _ = self.connection.send_notification(notification);
    }
}

async fn wait_for_exit(exit_cause: &mut watch::Receiver<Option<String>>) -> String {
    let exit_cause = exit_cause.wait_for(Option::is_some).await.ok().and_then(|exit_cause| exit_cause.clone());
    exit_cause.unwrap_or_else(|| "The connection to the agent broke.".to_owned())
}

/// Stays with the process until it is gone.
struct ProcessWatch {
    program: Program,
    access: Access,
    ended: CancellationToken,
}

impl ProcessWatch {
    /// Returns why the process is gone.
    async fn until_gone(self, piped: Piped, feed: TurnFeed, connected: oneshot::Sender<ConnectionTo<Agent>>) -> String {
        let Piped { stdin, stdout, stderr, mut process } = piped;
        let stray = Arc::new(Mutex::new(Excerpt::last_words().masked_by(self.access.mask())));
        let errors = tokio::spawn(collect(stderr, stray.clone()));
        let mut talk = Box::pin(talk(stdin, stdout, stray.clone(), feed, connected));
        let exit = tokio::select! {
            exit = process.exit() => {
                // A process that it left behind may hold its output open.
                let _ = timeout(LAST_MOMENT, &mut talk).await;
                Some(exit)
            }
            talked = &mut talk => {
                log::debug!("The connection to {} has ended: {talked:?}", self.program.name());
                timeout(LAST_MOMENT, process.exit()).await.ok()
            }
            () = self.ended.cancelled() => None,
        };
        self.ended.cancel();
        drop(talk);
        process.end().await;
        let _ = timeout(LAST_MOMENT, errors).await;

        let stray = stray.lock().await.text();
        match exit {
            Some(exit) => self.program.failure(exit, &stray, denial_hint(&self.access, &stray)),
            None => format!("{} stopped answering.\n{stray}", self.program.name()).trim_end().to_owned(),
        }
    }
}

async fn collect(mut stderr: ChildStderr, stray: StrayOutput) {
    let mut buffer = [0; 4096];
    while let Ok(length @ 1..) = stderr.read(&mut buffer).await {
        stray.lock().await.push(&buffer[..length]);
    }
}

/// Runs the connection until the agent's output ends. Any other request of the agent is refused as unknown.
async fn talk(
    stdin: ChildStdin,
    stdout: ChildStdout,
    stray: StrayOutput,
    feed: TurnFeed,
    connected: oneshot::Sender<ConnectionTo<Agent>>,
) -> Result<(), Error> {
    let outgoing = sink::unfold(stdin, async |mut stdin, line: String| {
        // An agent that has exited cannot be written to, but what it printed has yet to be read.
        let _ = stdin.write_all((line + "\n").as_bytes()).await;
        io::Result::Ok(stdin)
    });
    let lines =
        FramedRead::new(stdout, AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), LONGEST_MESSAGE));
    let incoming = lines.filter_map(move |line| {
        let stray = stray.clone();
        async move {
            let Ok(line) = line else {
                let cause = format!("Rota stopped reading it: a message is over {} MiB.", LONGEST_MESSAGE >> 20);
                stray.lock().await.push(cause.as_bytes());
                return Some(Err(io::Error::other(cause)));
            };
            // The protocol forbids banners and logs here, but a wrong command prints its usage.
            if line.trim_ascii_start().starts_with(b"{") {
                return Some(Ok(String::from_utf8_lossy(&line).into_owned()));
            }
            stray.lock().await.push(&[&line[..], b"\n"].concat());
            None
        }
    });
    let asked = feed.clone();
    Client
        .v1()
        .on_receive_notification(
            async move |notification: SessionNotification, _: ConnectionTo<Agent>| {
                feed.update(notification).await;
                Ok(())
            },
            on_receive_notification!(),
        )
        .on_receive_request(
            async move |request: RequestPermissionRequest, responder: Responder<_>, _: ConnectionTo<Agent>| {
                responder.respond(RequestPermissionResponse::new(asked.permit(request).await))
            },
            on_receive_request!(),
        )
        .connect_with(Lines::new(outgoing, incoming), async |connection: ConnectionTo<Agent>| {
            let _ = connected.send(connection.clone());
            connection.incoming_closed().await;
            Ok(())
        })
        .await
}
