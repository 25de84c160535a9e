//! Tools that an agent can call.

use async_trait::async_trait;

use super::Turn;
use crate::base::error::Result;
use crate::value::{ToolCall, ToolOutput, ToolSpec};

/// Something that a model can ask for by name. Run it with [`Turn::run_tool`].
#[async_trait]
pub trait Tool: Send + Sync + 'static {
    /// What the model is told about the tool.
    fn spec(&self) -> ToolSpec;

    /// Does the work. An error goes back to the model as a failed result, and the turn goes on.
    async fn call(&self, turn: &Turn, call: &ToolCall) -> Result<ToolOutput>;
}
