//! A call of one of the agent's tools, pieced together from its updates.

use agent_client_protocol::v1::schema::{
    self as acp, ContentBlock, EmbeddedResourceResource, ToolCallContent, ToolCallId, ToolCallStatus, ToolCallUpdate,
};
use rota_actors::{Capture, ToolCall, ToolOutput, Turn};
use serde_json::{Value, json};

/// Where Codex streams a command's output, in `_meta`. It reports it nowhere else.
const STREAMS: [&str; 2] = ["terminal_output", "terminal_output_delta"];

/// A call that has no result yet.
pub(super) struct ReportedCall {
    pub(super) state: acp::ToolCall,
    name: Option<String>,
    streamed: Option<Capture>,
    is_shown: bool,
}

impl ReportedCall {
    pub(super) fn new(id: ToolCallId) -> Self {
        Self { state: acp::ToolCall::new(id, ""), name: None, streamed: None, is_shown: false }
    }

    pub(super) async fn update(&mut self, update: ToolCallUpdate, turn: &Turn) {
        self.state.update(update.fields);
        self.name = self.state.name.clone().or(self.name.take()).or_else(|| name_in(&self.state.title));
        let meta = update.meta.unwrap_or_default();
        for text in STREAMS.iter().filter_map(|stream| meta.get(*stream)?["data"].as_str()) {
            self.streamed.get_or_insert_with(|| turn.capture()).write(text.as_bytes()).await;
        }
    }

    pub(super) fn has_ended(&self) -> bool {
        matches!(self.state.status, ToolCallStatus::Completed | ToolCallStatus::Failed)
    }

    /// Adds the call to the chat, and says whether it was not there yet.
    pub(super) fn show(&mut self, turn: &Turn) -> bool {
        if std::mem::replace(&mut self.is_shown, true) {
            return false;
        }
        let name = self.name.clone().unwrap_or_else(|| json!(self.state.kind).as_str().unwrap_or("tool").to_owned());
        let arguments = self.state.raw_input.clone().filter(|input| *input != json!({}));
        let arguments = arguments.unwrap_or_else(|| json!({"title": self.state.title}));
        turn.record_call(ToolCall::new(self.state.tool_call_id.to_string(), name, arguments));
        true
    }

    /// Adds the result to the chat, and returns it.
    pub(super) async fn close(mut self, turn: &Turn) -> ToolOutput {
        self.show(turn);
        let id = self.state.tool_call_id.to_string();
        let status = self.state.status;
        let mut output = match (self.has_ended(), self.streamed) {
            (_, Some(streamed)) => ToolOutput::text(streamed.finish("").await).already_bounded(),
            (true, None) => output_of(self.state),
            (false, None) => ToolOutput::text("The turn ended before this call did."),
        };
        output.failed = status != ToolCallStatus::Completed;
        turn.record_result(id, output).await
    }
}

/// An agent that gives no name often has it in the first title: `bash`, `rota: goal_met` or `goal_met(…)`.
fn name_in(title: &str) -> Option<String> {
    let name = title.split('(').next()?.replacen(": ", "_", 1);
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    (is_plain && (1..=64).contains(&name.len())).then_some(name)
}

fn output_of(call: acp::ToolCall) -> ToolOutput {
    let mut output = ToolOutput::text("");
    let mut texts = Vec::new();
    for content in call.content {
        match content {
            ToolCallContent::Content(acp::Content { content: ContentBlock::Image(image), .. }) => {
                output = output.with_image(image.mime_type, image.data);
            }
            ToolCallContent::Content(block) => texts.push(text_of(block.content)),
            ToolCallContent::Diff(diff) => texts.push(diff.path.display().to_string()),
            _ => {}
        }
    }
    output.text = match call.raw_output {
        // The content may be the same text, dressed up as Markdown.
        Some(Value::String(text)) if !text.is_empty() => text,
        Some(raw) if texts.is_empty() && output.images.is_empty() && !raw.is_string() => raw.to_string(),
        _ => texts.join("\n"),
    };
    output
}

pub(super) fn text_of(block: ContentBlock) -> String {
    match block {
        ContentBlock::Text(text) => text.text,
        ContentBlock::ResourceLink(link) => link.uri,
        ContentBlock::Resource(acp::EmbeddedResource {
            resource: EmbeddedResourceResource::TextResourceContents(resource),
            ..
        }) => resource.text,
        _ => "[Content that is not text is left out.]".to_owned(),
    }
}
