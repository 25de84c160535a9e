//! The overview: what needs the owner, what is running, what ran and what comes next.

mod charts;
mod rows;
pub(super) mod welcome;

use std::cmp::Reverse;

use axum::extract::State;
use chrono::{DateTime, Local, Utc};
use maud::{Markup, html};
use rota::{Chat, ChatFilter, GoalState, Result, Rota, Task};

use super::icons::Icon;
use super::layout::{Page, Section};
use super::parts::{self, Tone};
use super::reply::PageResult;
use super::tasks::{self, runs};
use super::words;

/// How many tasks a section lists.
const ROWS: usize = 6;
/// How many chats are looked through, newest first.
const CHATS: u32 = 100;

pub(super) async fn page(State(rota): State<Rota>) -> PageResult {
    let tasks = rota.tasks().await?;
    let now = rota.now();
    let own = rota.chats(ChatFilter::default().of_task(false).archived(false).page(0, CHATS)).await?;
    let page = |title: String| Page::new(title, Section::Overview).watch("tasks").watch("chats");
    let trouble = html! { @if let Some(problem) = rota.tasks_problem() { (parts::banner("folder-problem", Tone::Bad, problem)) } };
    if tasks.is_empty() && own.is_empty() {
        return Ok(page("Overview".into()).render(html! { (trouble) (welcome::steps(&rota)) }));
    }
    let chats = in_play(&rota, &tasks).await?;
    let (needing, needs) = needs_you(&rota, &tasks, &chats).await;
    let (running, in_flight) = running(&tasks, &chats, now);
    let body = html! {
        header.title {
            div { h1 { (headline(needing)) } p.meta { span { (now.with_timezone(&Local).format("%A %-d %B, %H:%M")) } span { (words::count(tasks.len() as u64, "task")) } span { (running) " running" } } }
            div.actions {
                a.button href="/new-goal" { (Icon::Target) "New goal" }
                a.button href="/new-task" { (Icon::Plus) "New task" }
            }
        }
        (trouble)
        (welcome::no_agent(&rota))
        (needs)
        div.split.wide-first #columns {
            div.stack.wide { (in_flight) (finished(&rota, &tasks, &own).await) }
            div.stack.wide { (charts::timeline(&rota, &tasks).await) (charts::tokens(&rota).await?) }
        }
    };
    Ok(page(if needing > 0 { format!("({needing}) Overview") } else { "Overview".into() }).render(body))
}

fn headline(needing: usize) -> String {
    match needing {
        0 => "Nothing needs you".to_owned(),
        1 => "1 thing needs you".to_owned(),
        n => format!("{} things need you", words::number(n as u64)),
    }
}

/// The chats with a turn or an unfinished goal. A run's chat is among them only once the owner has taken it
/// up, since until then its task's row stands for it.
async fn in_play(rota: &Rota, tasks: &[Task]) -> Result<Vec<Chat>> {
    let filter = |of_task| ChatFilter::default().in_play().of_task(of_task).page(0, CHATS);
    let taken_up = |chat: &Chat| {
        let task = tasks.binary_search_by(|task| Some(&task.id).cmp(&chat.task.as_ref())).map(|place| &tasks[place]);
        task.is_ok_and(|task| {
            let is_the_run = task.current_run.as_ref().is_some_and(|run| run.chat.as_ref() == Some(&chat.id));
            let since = |goal: &rota::Goal| goal.state == GoalState::Active || task.last_run < Some(goal.window_start);
            !is_the_run && (chat.running || chat.goal.as_ref().is_some_and(since))
        })
    };
    let mut chats = rota.chats(filter(false)).await?;
    chats.extend(rota.chats(filter(true)).await?.into_iter().filter(taken_up));
    Ok(chats)
}

async fn needs_you(rota: &Rota, tasks: &[Task], chats: &[Chat]) -> (usize, Markup) {
    let waits = |state| !matches!(state, GoalState::Active | GoalState::Met | GoalState::Paused);
    let goals: Vec<_> = chats.iter().filter(|chat| chat.goal.as_ref().is_some_and(|goal| waits(goal.state))).collect();
    let mut tasks: Vec<_> = tasks.iter().filter(|task| tasks::needs_owner(task)).collect();
    tasks.sort_by_key(|task| (task.problem.is_none(), Reverse(task.last_run)));
    let count = goals.len() + tasks.len();
    let list = html! {
        ul.card.rows {
            @for chat in &goals { (rows::chat(chat, rota.now())) }
            @for task in tasks.iter().take(ROWS) { (rows::troubled(rota, task).await) }
        }
    };
    (
        count,
        html! { @if count > 0 { (parts::section("needs-you", "Needs you", more(tasks.len(), "needs-you"), list)) } },
    )
}

fn running(tasks: &[Task], chats: &[Chat], now: DateTime<Utc>) -> (usize, Markup) {
    let state = |chat: &Chat| chat.goal.as_ref().map(|goal| goal.state);
    let busy: Vec<_> = chats.iter().filter(|chat| chat.running || state(chat) == Some(GoalState::Active)).collect();
    let paused: Vec<_> = chats.iter().filter(|chat| !chat.running && state(chat) == Some(GoalState::Paused)).collect();
    let mut runs: Vec<_> = tasks.iter().filter_map(|task| Some((task, task.current_run.as_ref()?))).collect();
    runs.sort_by_key(|(_, run)| (run.started_at.is_none(), run.recorded_at));
    let count = busy.len() + runs.len();
    let list = html! {
        ul.card.rows {
            @for chat in &busy { (rows::chat(chat, now)) }
            @for (task, run) in runs.iter().take(ROWS) { (rows::in_flight(task, run, now)) }
        }
    };
    let paused_list = html! { ul.card.rows { @for chat in paused.iter().take(ROWS) { (rows::chat(chat, now)) } } };
    let sections = html! {
        @if count > 0 { (parts::section("running", "Running", more(runs.len(), "running"), list)) }
        @if !paused.is_empty() { (parts::section("paused", "Paused goals", html! {}, paused_list)) }
    };
    (count, sections)
}

/// The latest run of each task that ran lately, and the goals that were met.
async fn finished(rota: &Rota, tasks: &[Task], own: &[Chat]) -> Markup {
    let ran = |task: &&Task| !tasks::needs_owner(task) && task.recent.iter().any(|status| runs::took_place(*status));
    let mut tasks: Vec<_> = tasks.iter().filter(ran).collect();
    tasks.sort_unstable_by_key(|task| Reverse(task.last_run));
    let mut found = Vec::new();
    for task in tasks.iter().take(ROWS) {
        found.push((task.last_run, rows::latest_run(rota, task).await));
    }
    let met =
        own.iter().filter_map(|chat| Some((chat, chat.goal.as_ref().filter(|goal| goal.state == GoalState::Met)?)));
    found.extend(met.map(|(chat, goal)| (Some(goal.state_since), rows::chat(chat, rota.now()))));
    found.sort_by_key(|(time, _)| Reverse(*time));
    let list = html! {
        @if found.is_empty() {
            p.card.nothing { "What runs and goals have to say appears here as they finish." }
        } @else {
            ul.card.rows { @for (_, row) in found.iter().take(ROWS) { (row) } }
        }
    };
    parts::section("finished", "Finished lately", html! { a href="/chats?show=runs" { "All runs" } }, list)
}

fn more(tasks: usize, show: &str) -> Markup {
    html! { @if tasks > ROWS { a href={ "/tasks?show=" (show) } { "All " (words::count(tasks as u64, "task")) } } }
}
