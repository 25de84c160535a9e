//! A one-time signal that something should end.

use tokio_util::sync::CancellationToken;

/// Tells an agent that something should end. Once given, it stays given.
#[derive(Clone, Debug)]
pub struct Signal(pub(crate) CancellationToken);

impl Signal {
    /// Waits until the signal is given.
    pub async fn wait(&self) {
        self.0.cancelled().await;
    }

    /// Whether it has been given.
    pub fn is_given(&self) -> bool {
        self.0.is_cancelled()
    }
}
