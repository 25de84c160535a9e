//! `rota workspaces` and `rota usage`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use comfy_table::{Cell, CellAlignment};
use rota::{DayUsage, Result, Usage};

use super::report::{Invocation, Printout};
use super::terminal::{self, TextStyle, plain};
use crate::api::HostStatus;
use crate::words;

pub(super) async fn workspaces(invocation: &Invocation) -> Result<Printout> {
    let folders: Vec<PathBuf> = invocation.briefly(async |client| client.get("/workspaces").await).await?;
    invocation.report(&folders, || folders.iter().map(|folder| plain(folder.display()) + "\n").collect())
}

pub(super) async fn usage(days: u32, invocation: &Invocation) -> Result<Printout> {
    let (usage, status): (Vec<DayUsage>, HostStatus) = invocation
        .briefly(async |client| Ok((client.get(&format!("/usage?days={days}")).await?, client.get("/status").await?)))
        .await?;
    invocation.report(&usage, || {
        let mut parts = match usage.is_empty() {
            true => vec![format!("No agent has worked in the last {}.\n", words::count(days.into(), "day"))],
            false => vec![by_day(&usage)],
        };
        parts.extend(by_task(&usage));
        parts.extend(status.daily_tokens.map(|cap| format!("The cap is {} a day.\n", words::count(cap, "token"))));
        parts.join("\n")
    })
}

fn row(name: impl std::fmt::Display, usage: Usage) -> Vec<Cell> {
    let counts = [usage.input, usage.output, usage.total()];
    let counts = counts.map(|count| TextStyle::Plain.cell(words::number(count)).set_alignment(CellAlignment::Right));
    std::iter::once(TextStyle::Strong.cell(name)).chain(counts).collect()
}

fn by_day(days: &[DayUsage]) -> String {
    let rows = days.iter().map(|day| {
        let mut cells = row(day.day.format("%a %e %b %Y"), day.usage);
        if !day.left_out.is_empty() {
            cells.push(TextStyle::Warning.cell(format!("leaves out {} (no usage reported)", day.left_out.join(", "))));
        }
        cells
    });
    terminal::table(&["DAY", "INPUT", "OUTPUT", "TOTAL"], 4, rows)
}

fn by_task(days: &[DayUsage]) -> Option<String> {
    let mut totals = BTreeMap::<_, Usage>::new();
    for part in days.iter().flat_map(|day| &day.tasks).filter(|part| part.usage.total() > 0) {
        *totals.entry(&part.task).or_default() += part.usage;
    }
    let mut totals = Vec::from_iter(totals);
    totals.sort_by_key(|(_, usage)| std::cmp::Reverse(usage.total()));
    let rows = totals.iter().map(|(task, usage)| row(task, *usage));
    (!totals.is_empty()).then(|| terminal::table(&["TASK", "INPUT", "OUTPUT", "TOTAL"], 4, rows))
}
