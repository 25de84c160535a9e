//! `rota task run`.

use rota::{Result, Run, RunStatus, Task, TurnRecord};

use super::TaskArgument;
use crate::api::ChatWithTurns;
use crate::cli::chat::as_lines;
use crate::cli::client::{Client, path};
use crate::cli::report::{Invocation, Printout};
use crate::cli::signals::{self, Signals, StopSignal};
use crate::cli::terminal::short;

pub(super) async fn run(
    invocation: &Invocation,
    client: &Client,
    signals: &mut Signals,
    task: &TaskArgument,
) -> Result<Printout> {
    let task: Task = client.get(&task.path("")?).await?;
    let runs = path("tasks", task.id.as_str())? + "/runs";
    let record = format!("{runs}/{}", client.post::<Run>(&runs).await?.id);

    let waiting = format!("{record}?wait=true");
    let mut stopping = false;
    let mut ended = std::pin::pin!(client.get::<Run>(&waiting));
    let run = loop {
        tokio::select! {
            run = &mut ended => break run?,
            stop = signals.next() => match stop {
                StopSignal::CtrlC if !stopping => {
                    stopping = true;
                    client.post::<Run>(&format!("{record}/stop")).await?;
                }
                _ => return Err(signals::left()),
            },
        }
    };

    let reply = if invocation.json { None } else { whole_reply(client, &run).await? };
    let report = invocation.report(&run, || reply.as_deref().map(as_lines).unwrap_or_default())?;
    let how = match run.status {
        RunStatus::Succeeded => return Ok(report),
        RunStatus::Failed | RunStatus::TimedOut => run.status.to_string(),
        status => format!("was {status}"),
    };
    let cause = run.cause.as_ref().map(|cause| format!(" {}", cause.trim_end())).unwrap_or_default();
    let chat = run.chat.as_ref().map(|chat| format!("\nRead it: rota chat show {}", short(chat))).unwrap_or_default();
    Ok(report.failed(format!("The run {how}.{cause}{chat}")))
}

/// The record holds only the start.
async fn whole_reply(client: &Client, run: &Run) -> Result<Option<String>> {
    let Some(chat) = run.chat.as_ref().filter(|_| run.reply.is_some()) else { return Ok(run.reply.clone()) };
    // A goal's last round is followed by the notice of its stop.
    let found: ChatWithTurns = client.get(&format!("/chats/{chat}?last=2")).await?;
    Ok(found.turns.iter().rev().find_map(TurnRecord::reply).map(str::to_owned).or_else(|| run.reply.clone()))
}
