//! A goal's rounds, and the list of goals, as tables.

use rota::{AccountLine, Ending, Goal};
use serde::Serialize;

use crate::cli::live::changes_of_turn;
use crate::cli::terminal::{self, TextStyle, glimpse, local, short};
use crate::states::Standing;
use crate::words;

/// What `goal show` prints.
#[derive(Serialize)]
pub(super) struct GoalWithAccount {
    #[serde(flatten)]
    pub(super) goal: Goal,
    pub(super) account: Vec<AccountLine>,
}

/// Nothing, for a goal that has had no round.
pub(super) fn rounds(account: &[AccountLine]) -> String {
    if account.is_empty() {
        return String::new();
    }
    let rows = account.iter().map(|line| {
        let took = line.ended_at.map(|end| words::span((end - line.started_at).to_std().unwrap_or_default()));
        let check = match line.check_passed {
            Some(true) => TextStyle::Good.cell("passed"),
            Some(false) => TextStyle::Bad.cell("failed"),
            None => TextStyle::Faint.cell("-"),
        };
        let changes = changes_of_turn(line.turn, line.changes.as_deref());
        let said = match (line.ending, &line.cause) {
            (None, _) => TextStyle::Busy.cell("still working"),
            (Some(Ending::Stopped), None) => TextStyle::Warning.cell("stopped"),
            (_, Some(cause)) => TextStyle::Bad.cell(glimpse(cause, 80)),
            (_, None) => TextStyle::Plain.cell(glimpse(line.reply.as_deref().unwrap_or_default(), 80)),
        };
        let or_dash = |text: Option<String>| TextStyle::Plain.cell(text.as_deref().unwrap_or("-"));
        vec![
            TextStyle::Strong.cell(line.round),
            TextStyle::Plain.cell(local(line.started_at)),
            or_dash(took),
            check,
            or_dash(words::spent(line.usage.total(), line.cost)),
            said,
            or_dash(changes),
        ]
    });
    terminal::table(&["ROUND", "STARTED", "TOOK", "CHECK", "SPENT", "REPLY", "CHANGES"], 5, rows) + "\n"
}

pub(super) fn goals(goals: &[Goal]) -> String {
    if goals.is_empty() {
        return "There are no goals. Start one with `rota goal start`.\n".to_owned();
    }
    let rows = goals.iter().map(|goal| {
        let standing = Standing::of_goal(goal);
        vec![
            TextStyle::Strong.cell(short(&goal.chat)),
            TextStyle::from(standing.tone).cell(standing.word),
            TextStyle::Plain.cell(format!("{}/{}", goal.rounds, goal.round_limit)),
            TextStyle::Plain.cell(local(goal.state_since)),
            TextStyle::Plain.cell(glimpse(&goal.objective, 80)),
        ]
    });
    terminal::table(&["CHAT", "STATE", "ROUNDS", "SINCE", "OBJECTIVE"], 4, rows)
}
