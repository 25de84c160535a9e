//! The `write` tool.

use rota_actors::{Result, Tool, ToolCall, ToolOutput, ToolSpec, Turn, async_trait};
use serde::Deserialize;
use serde_json::json;

use super::{blocking, invalid};

pub(crate) struct Write;

#[derive(Deserialize)]
struct WriteArguments {
    path: String,
    content: String,
}

#[async_trait]
impl Tool for Write {
    fn spec(&self) -> ToolSpec {
        let description = "Create a file, or replace all of its content. Missing folders are made. To change a part \
                           of a file, use edit.";
        let schema = json!({
            "type": "object",
            "properties": {
                "path": { "type": "string", "description": "Absolute, or relative to the working folder." },
                "content": { "type": "string", "description": "The whole file, exactly as it should be." }
            },
            "required": ["path", "content"]
        });
        ToolSpec::new("write", description, schema)
    }

    async fn call(&self, turn: &Turn, call: &ToolCall) -> Result<ToolOutput> {
        let WriteArguments { path, content } = call.parse()?;
        if path.is_empty() || path.ends_with(std::path::is_separator) {
            return Err(invalid(format!("The path {path:?} names a folder. Add the file's name.")));
        }
        let write = move |turn: &Turn| {
            turn.access().write(&path, &content)?;
            Ok(format!("Wrote {} bytes to {path}.", content.len()))
        };
        blocking(turn, write).await
    }
}
