//! The tools by which an agent reads, concludes and creates its chat's goal.

use std::time::Duration;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;

use crate::agent::{Tool, Turn, Verdict};
use crate::base::error::{Error, Result};
use crate::value::{ToolCall, ToolOutput, ToolSpec};

#[derive(Clone, Copy)]
pub(super) enum GoalTool {
    Met,
    Blocked,
    Wait,
    Status,
    Create,
}

#[derive(Deserialize)]
struct MetArguments {
    #[serde(default)]
    summary: String,
}

#[derive(Deserialize)]
struct BlockedArguments {
    reason: String,
}

#[derive(Deserialize)]
struct WaitArguments {
    seconds: f64,
    #[serde(default)]
    reason: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CreateArguments {
    objective: String,
    rounds: Option<u32>,
}

impl GoalTool {
    fn name(self) -> &'static str {
        match self {
            Self::Met => "goal_met",
            Self::Blocked => "goal_blocked",
            Self::Wait => "goal_wait",
            Self::Status => "goal_status",
            Self::Create => "goal_create",
        }
    }
}

#[async_trait]
impl Tool for GoalTool {
    fn spec(&self) -> ToolSpec {
        let text = |description: &str| json!({"type": "string", "description": description});
        let (description, properties, required): (_, _, &[&str]) = match self {
            Self::Met => (
                "Finish the goal. Call it last, and only once you have seen evidence that the whole objective is met.",
                json!({"summary": text("What was done, and the evidence. The owner reads this.")}),
                &["summary"],
            ),
            Self::Blocked => (
                "Stop the goal until its owner returns, which may take hours. Only for what you cannot get \
                 yourself, such as a decision, a credential or access. Hard or long work is not a reason.",
                json!({"reason": text("Exactly what you need from the owner.")}),
                &["reason"],
            ),
            Self::Wait => (
                "End this round and start the next after a delay, at no cost. Use it in place of polling or \
                 sleeping. Processes that you started in the background keep running.",
                json!({"seconds": {"type": "integer", "minimum": 1}, "reason": text("What you wait for.")}),
                &["seconds", "reason"],
            ),
            Self::Status => ("Read this chat's goal: its objective, state, limits and check.", json!({}), &[]),
            Self::Create => (
                "Start a goal in this chat, to be worked in rounds without the owner once this turn ends. \
                 Only when the owner asks for work that goes on until it is done.",
                json!({
                    "objective": text("The end state, in words that can be checked. It has to stand alone."),
                    "rounds": {"type": "integer", "minimum": 1, "description": "A round limit below the default."},
                }),
                &["objective"],
            ),
        };
        ToolSpec::new(
            self.name(),
            description,
            json!({"type": "object", "properties": properties, "required": required}),
        )
    }

    async fn call(&self, turn: &Turn, call: &ToolCall) -> Result<ToolOutput> {
        let verdict = match self {
            Self::Met => Verdict::Met(call.parse::<MetArguments>()?.summary),
            Self::Blocked => Verdict::Blocked(call.parse::<BlockedArguments>()?.reason),
            Self::Wait => {
                let WaitArguments { seconds, reason } = call.parse()?;
                let time = Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero());
                Verdict::Wait(time.ok_or_else(|| Error::invalid("seconds must be 1 or more."))?, reason)
            }
            Self::Status => return status(turn).await,
            Self::Create => return create(turn, call.parse()?).await,
        };
        turn.conclude(verdict).map(|()| ToolOutput::text("Noted. It takes effect when the round ends, so end it now."))
    }
}

async fn status(turn: &Turn) -> Result<ToolOutput> {
    let Some(goal) = turn.0.link.goal().await? else {
        return Ok(ToolOutput::text("This chat has no goal."));
    };
    let check = goal.check.as_ref().map(|check| format!("\nCheck: {check}")).unwrap_or_default();
    let rounds = format!("Rounds: {} of {}", goal.rounds, goal.round_limit);
    Ok(ToolOutput::text(format!("{}\n{rounds}{check}\nObjective: {}", goal.status(), goal.objective)))
}

async fn create(turn: &Turn, CreateArguments { objective, rounds }: CreateArguments) -> Result<ToolOutput> {
    let rounds = turn.0.link.set_goal(objective, rounds).await?;
    Ok(ToolOutput::text(format!("The goal is set, with {rounds} rounds. The first starts when this turn ends.")))
}
