//! The tools that the `model` agent has beside the runtime's own, for an agent of your own to use too.

mod files;
mod shell;

use std::sync::Arc;

use rota_actors::Tool;

/// `shell`, `glob`, `write` and `edit`. Each keeps to the [`Access`](crate::Access) of the turn that runs it.
///
/// ```
/// # async fn work(turn: rota::Turn, call: rota::ToolCall) {
/// let tools = [rota::tools::builtin(), turn.tools()].concat();
/// let output = turn.run_tool(&tools, call).await;
/// # }
/// ```
pub fn builtin() -> Vec<Arc<dyn Tool>> {
    vec![Arc::new(shell::ShellTool), Arc::new(files::Glob), Arc::new(files::Write), Arc::new(files::Edit)]
}
