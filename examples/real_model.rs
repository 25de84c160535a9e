//! Drives a goal on a real model, with one tool of the host's own.
//!
//! ```text
//! cargo run --example real_model -- anthropic MODEL
//! cargo run --example real_model -- openai qwen3 http://127.0.0.1:8080/v1
//! ```
//!
//! With no address, the key comes from the provider's usual variable.

mod common;

use rota::{Error, ErrorKind, GoalDraft, NewChat, Tool, ToolCall, ToolOutput, ToolSpec, Turn, async_trait};
use serde::Deserialize;
use serde_json::json;

const SHELVES: [(&str, u32); 3] = [("bolts", 3), ("nuts", 140), ("washers", 8)];

/// Something that only the host knows.
struct Stock;

#[derive(Deserialize)]
struct Question {
    item: String,
}

#[async_trait]
impl Tool for Stock {
    fn spec(&self) -> ToolSpec {
        let schema = json!({"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]});
        ToolSpec::new("stock", "Says how many of an item the warehouse has.", schema)
    }

    async fn call(&self, _turn: &Turn, call: &ToolCall) -> rota::Result<ToolOutput> {
        let Question { item } = call.parse()?;
        match SHELVES.iter().find(|(name, _)| name.eq_ignore_ascii_case(&item)) {
            Some((_, count)) => Ok(ToolOutput::text(format!("{count} in stock"))),
            None => Err(Error::new(ErrorKind::NotFound, format!("The warehouse does not carry {item}."))),
        }
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let agent = common::agent_from_arguments().tool(Stock);
    let home = tempfile::tempdir()?;
    let folder = tempfile::tempdir()?;
    let rota = rota::builder(home.path()).agent("model", agent).start().await?;

    let objective = "Of bolts, nuts and washers, list in order.txt each item that we have fewer than 10 of.";
    let draft = GoalDraft::new(objective).rounds(5).max_tokens(200_000);
    let outcome = common::follow(&rota, NewChat::new(folder.path()), draft).await;
    rota.shutdown().await?;
    outcome?;

    println!("\norder.txt:\n{}", std::fs::read_to_string(folder.path().join("order.txt"))?);
    Ok(())
}
