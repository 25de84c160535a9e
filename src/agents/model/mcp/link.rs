//! The connection to a server, and what it said as it ended.

use std::time::Duration;

use rmcp::{Peer, RoleClient};
use rota_actors::{ToolOutput, Turn};
use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

/// The way to a server that has started.
pub(super) struct ServerLink {
    pub(super) name: String,
    pub(super) peer: Peer<RoleClient>,
    pub(super) timeout: Duration,
    pub(super) last_words: LastWords,
    /// Cancelling it ends the server.
    pub(super) ended: CancellationToken,
}

impl ServerLink {
    pub(super) fn is_open(&self) -> bool {
        !self.ended.is_cancelled() && !self.peer.is_transport_closed()
    }

    /// Ends a server that hangs or has broken, so that later calls fail at once.
    pub(super) async fn give_up(&self, turn: &Turn, what: &str) -> ToolOutput {
        let is_news = !self.ended.is_cancelled();
        self.ended.cancel();
        let words = self.last_words.clone().sentence().await;
        let text = format!("The MCP server {} {what}.{words} It is started again for the next turn.", self.name);
        if is_news {
            turn.note(&text);
        }
        ToolOutput::failure(text)
    }
}

/// The end of a server's standard error, which is read all the time so that the server never blocks on it.
#[derive(Clone)]
pub(super) struct LastWords(watch::Receiver<Vec<u8>>);

impl LastWords {
    const BYTES: usize = 400;

    pub(super) fn of(mut stderr: ChildStderr) -> Self {
        let (sender, receiver) = watch::channel(Vec::new());
        tokio::spawn(async move {
            let mut buffer = [0; 4096];
            while let Ok(read @ 1..) = stderr.read(&mut buffer).await {
                sender.send_modify(|tail| {
                    tail.extend_from_slice(&buffer[..read]);
                    tail.drain(..tail.len().saturating_sub(Self::BYTES));
                });
            }
        });
        Self(receiver)
    }

    /// For a server that is ending: waits a moment for the rest.
    pub(super) async fn sentence(&mut self) -> String {
        let _ = timeout(Duration::from_secs(1), self.0.wait_for(|_| false)).await;
        let words = String::from_utf8_lossy(&self.0.borrow()).split_whitespace().collect::<Vec<_>>().join(" ");
        if words.is_empty() { words } else { format!(" It said: {}.", words.trim_end_matches('.')) }
    }
}
