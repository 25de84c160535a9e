//! One of a server's tools, and its results.

use std::sync::Arc;

use rmcp::model::{CallToolRequestParams, CallToolResult, ContentBlock, ResourceContents};
use rmcp::service::ServiceError;
use rota_actors::{Result, Tool, ToolCall, ToolOutput, ToolSpec, Turn, async_trait, duration};
use serde_json::Value;
use tokio::time::timeout;

use super::link::ServerLink;

pub(super) struct McpTool {
    pub(super) link: Arc<ServerLink>,
    pub(super) tool: rmcp::model::Tool,
}

#[async_trait]
impl Tool for McpTool {
    fn spec(&self) -> ToolSpec {
        let name = format!("{}__{}", self.link.name, self.tool.name);
        // Gemini takes no name that begins with a digit.
        let name = if name.starts_with(|c: char| c.is_ascii_digit() || c == '-') { format!("_{name}") } else { name };
        let schema = Value::Object((*self.tool.input_schema).clone());
        ToolSpec::new(name, self.tool.description.as_deref().unwrap_or_default(), schema)
    }

    async fn call(&self, turn: &Turn, call: &ToolCall) -> Result<ToolOutput> {
        let link = &self.link;
        let stopped = turn.stopped();
        let request = CallToolRequestParams::new(self.tool.name.clone()).with_arguments(call.parse()?);
        let answer = tokio::select! {
            answer = timeout(link.timeout, link.peer.call_tool(request)) => answer,
            () = stopped.wait() => {
                link.ended.cancel();
                return Ok(ToolOutput::failure("The turn was stopped."));
            }
        };
        Ok(match answer {
            Ok(Ok(result)) => output(result),
            Ok(Err(ServiceError::McpError(error))) => ToolOutput::failure(error.message),
            Ok(Err(ServiceError::TransportClosed | ServiceError::TransportSend(_))) => {
                link.give_up(turn, "has ended").await
            }
            Ok(Err(cause)) => ToolOutput::failure(format!("The MCP server {} failed: {cause}.", link.name)),
            Err(_) => link.give_up(turn, &format!("gave no answer in {}", duration::format(link.timeout))).await,
        })
    }
}

fn output(result: CallToolResult) -> ToolOutput {
    let mut output = ToolOutput::text("");
    let mut texts = Vec::new();
    for block in result.content {
        match block {
            ContentBlock::Text(text) => texts.push(text.text),
            ContentBlock::Image(image) => output = output.with_image(image.mime_type, image.data),
            ContentBlock::Resource(embedded) => match embedded.resource {
                ResourceContents::TextResourceContents { text, .. } => texts.push(text),
                ResourceContents::BlobResourceContents { mime_type: Some(kind), blob, .. }
                    if kind.starts_with("image/") =>
                {
                    output = output.with_image(kind, blob);
                }
                _ => texts.push("[A binary resource is left out.]".to_owned()),
            },
            ContentBlock::ResourceLink(link) => texts.push(format!("{}: {}", link.name, link.uri)),
            _ => texts.push("[Content that is neither text nor an image is left out.]".to_owned()),
        }
    }
    // Most servers send the same data as text too.
    if let Some(data) = result.structured_content.filter(|data| !texts.iter().any(|text| says_the_same(text, data))) {
        texts.push(data.to_string());
    }
    output.text = texts.join("\n");
    output.failed = result.is_error == Some(true);
    output
}

/// Python's servers wrap a value that is no object as `{"result": …}`.
fn says_the_same(text: &str, data: &Value) -> bool {
    let wrapped = data.get("result").filter(|_| data.as_object().is_some_and(|fields| fields.len() == 1));
    let parsed = serde_json::from_str::<Value>(text).ok();
    [Some(data), wrapped].into_iter().flatten().any(|data| data == text || Some(data) == parsed.as_ref())
}
