//! Which of Rota's tools a turn has, and running a call.

use std::sync::Arc;

use super::files::{GrepTool, ReadTool};
use super::goal::GoalTool;
use super::run::RunTool;
use super::task::TaskTool;
use crate::agent::tally::StaleCalls;
use crate::agent::{Halt, Tool, Turn};
use crate::base::limits::ARGUMENT_DEPTH;
use crate::base::sync::lock;
use crate::spill::locator_in;
use crate::value::{Entry, ToolCall, ToolOutput, TurnKind};

/// Only a round concludes its goal, and only a turn that the owner began can create work.
fn for_turn(kind: TurnKind) -> Vec<Arc<dyn Tool>> {
    fn shared(tool: impl Tool) -> Arc<dyn Tool> {
        Arc::new(tool)
    }
    let mut tools = vec![shared(ReadTool), shared(GrepTool)];
    match kind {
        TurnKind::Round => {
            tools.extend([GoalTool::Met, GoalTool::Blocked, GoalTool::Wait, GoalTool::Status].map(shared))
        }
        TurnKind::Run => tools.extend([RunTool::Failed, RunTool::NothingToReport].map(shared)),
        TurnKind::Message => {
            tools.extend([GoalTool::Status, GoalTool::Create].map(shared));
            tools.extend([TaskTool::List, TaskTool::Create, TaskTool::Edit, TaskTool::Pause].map(shared));
        }
        TurnKind::Notice | TurnKind::Check => {}
    }
    tools
}

/// Tools.
impl Turn {
    /// Rota's own tools for this turn: `read`, `grep`, and the goal, run and task tools that it may use.
    pub fn tools(&self) -> Vec<Arc<dyn Tool>> {
        for_turn(self.0.kind)
    }

    /// The same, with those of the later turns that may share this one's [`Turn::memory`]. It is for an
    /// agent that is told its tools only once. Run only those of [`Turn::tools`].
    pub fn all_tools(&self) -> Vec<Arc<dyn Tool>> {
        let mut tools = self.tools();
        let other = match self.0.kind {
            TurnKind::Round => TurnKind::Message,
            TurnKind::Message => TurnKind::Round,
            TurnKind::Run | TurnKind::Notice | TurnKind::Check => return tools,
        };
        tools.extend(for_turn(other));
        tools.sort_by_cached_key(|tool| tool.spec().name);
        tools.dedup_by_key(|tool| tool.spec().name);
        tools
    }

    /// Runs the one of `tools` that `call` names, spills a large result, and shows both in the chat.
    /// An unknown name and a tool's error come back as a failed result.
    pub async fn run_tool(&self, tools: &[Arc<dyn Tool>], call: ToolCall) -> ToolOutput {
        if self.0.stopper.signal().is_given() || lock(&self.0.tally).is_closed {
            return ToolOutput::failure("The turn has ended, so the call was not run.");
        }
        self.record_call(call.clone());
        let output = match tools.iter().find(|tool| tool.spec().name == call.name) {
            Some(_) if call.is_too_deep() => ToolOutput::failure(format!(
                "The arguments are nested deeper than the limit of {ARGUMENT_DEPTH} levels, so the call was not run."
            )),
            Some(tool) => tool.call(self, &call).await.unwrap_or_else(|error| ToolOutput::failure(error.to_string())),
            None => {
                let names: Vec<_> = tools.iter().map(|tool| tool.spec().name).collect();
                ToolOutput::failure(format!("There is no tool {:?}. The tools are: {}.", call.name, names.join(", ")))
            }
        };
        self.record_result(call.id, output).await
    }

    /// Shows a call of a tool that the agent runs itself.
    pub fn record_call(&self, call: ToolCall) {
        let call = call.within_limits();
        lock(&self.0.tally).call(&call);
        self.add(Entry::ToolCall(call));
    }

    /// Shows the result of such a call, spilled if it is large, and returns what the chat got.
    /// Calls that only repeat themselves get a remark in that, and in the end stop the turn.
    pub async fn record_result(&self, id: impl Into<String>, mut output: ToolOutput) -> ToolOutput {
        let id = id.into();
        self.0.access.mask().in_place(&mut output.text);
        let stored = match locator_in(&output.text) {
            Some(locator) => self.0.spill.fingerprint(locator.into()).await.ok(),
            None => None,
        };
        let stale = lock(&self.0.tally).result(&id, &output, stored, self.0.kind == TurnKind::Round);
        if !output.bounded && output.images.is_empty() {
            output.text = self.spill(output.text).await;
        }
        if let Some(StaleCalls::Tell(remark)) = &stale {
            // In front, since a stored result's notice has to stay last.
            output.text = format!("{remark}\n\n{}", output.text);
        }
        self.add(Entry::ToolResult { id, output: output.clone() });
        self.show_remarks();
        if let Some(StaleCalls::EndTurn(cause)) = stale {
            self.0.stopper.halt(Halt::Failed(cause));
        }
        output
    }
}
