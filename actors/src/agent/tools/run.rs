//! The tools by which an agent says how a plain run ended.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;

use crate::agent::{Tool, Turn, Verdict};
use crate::base::error::Result;
use crate::value::{ToolCall, ToolOutput, ToolSpec};

#[derive(Clone, Copy)]
pub(super) enum RunTool {
    Failed,
    NothingToReport,
}

#[derive(Deserialize)]
struct FailedArguments {
    /// A failure must count even if the model names the field wrongly.
    #[serde(default)]
    reason: String,
}

#[async_trait]
impl Tool for RunTool {
    fn spec(&self) -> ToolSpec {
        match self {
            Self::Failed => ToolSpec::new(
                "run_failed",
                "End this run as failed, when you could not do what the task asks. The owner is told.",
                json!({
                    "type": "object",
                    "properties": {"reason": {"type": "string", "description": "What went wrong, and what would mend it."}},
                    "required": ["reason"],
                }),
            ),
            Self::NothingToReport => ToolSpec::new(
                "nothing_to_report",
                "End this run quietly, when you did the whole job and found nothing that the owner needs to hear.",
                json!({"type": "object", "properties": {}, "required": []}),
            ),
        }
    }

    async fn call(&self, turn: &Turn, call: &ToolCall) -> Result<ToolOutput> {
        let verdict = match self {
            Self::Failed => Verdict::RunFailed(call.parse::<FailedArguments>()?.reason),
            Self::NothingToReport => Verdict::NothingToReport,
        };
        turn.conclude(verdict).map(|()| ToolOutput::text("Noted. It takes effect when the run ends, so end it now."))
    }
}
