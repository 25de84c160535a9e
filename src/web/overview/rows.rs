//! The rows of the overview's lists.

use chrono::{DateTime, Utc};
use maud::{Markup, html};
use rota::{Chat, GoalState, Rota, Run, RunStatus, Task};

use crate::web::chats::{self, goal};
use crate::web::icons::Icon;
use crate::web::parts::{self, Tone};
use crate::web::tasks::runs;
use crate::web::{links, markdown, words};

struct OverviewRow<'a> {
    mark: Markup,
    title: &'a str,
    address: String,
    badges: Markup,
    when: Markup,
    said: Markup,
    button: Markup,
}

impl OverviewRow<'_> {
    fn render(self) -> Markup {
        html! {
            li.row data-key=(self.address) {
                (self.mark)
                div.grow {
                    div.line { a.cover href=(self.address) { (self.title) } (self.badges) span.muted { (self.when) } }
                    div.said.clamp { (self.said) }
                }
                (self.button)
            }
        }
    }
}

pub(super) fn chat(chat: &Chat, now: DateTime<Utc>) -> Markup {
    let address = links::chat(&chat.id);
    let answering = OverviewRow {
        mark: parts::mark(Tone::Busy, Icon::Spinner),
        title: chats::title(chat),
        badges: html! {},
        when: html! {},
        said: html! { "The agent is answering your message." },
        button: parts::action(&format!("{address}/stop"), Icon::Stop, "Stop", false),
        address,
    };
    let Some(goal) = chat.goal.as_ref().filter(|goal| !chat.running || goal.state != GoalState::Met) else {
        return answering.render();
    };
    let (icon, said, button) = match goal.state {
        GoalState::Active if goal.waiting.is_some() => (Icon::Clock, goal::reason(goal, now), goal::pause_button(goal)),
        GoalState::Active => {
            let progress = html! { progress value=(goal.rounds) max=(goal.round_limit) aria-label="Rounds run" {} };
            (
                Icon::Spinner,
                html! { (progress) span.number { (goal::rounds(goal)) " rounds" } },
                goal::pause_button(goal),
            )
        }
        GoalState::Met => {
            let summary = markdown::plain(goal.summary.as_deref().unwrap_or_default());
            (Icon::Check, html! { (goal.status()) " " (summary) }, html! {})
        }
        _ if goal.is_used_up() => {
            let edit = html! { a.button href={ (answering.address) "#edit-goal" } { (Icon::Edit) "Edit" } };
            (Icon::Target, goal::reason(goal, now), edit)
        }
        _ => (Icon::Target, goal::reason(goal, now), goal::resume_button(goal, false)),
    };
    let when = html! { @if goal.state != GoalState::Active { (words::relative(goal.state_since, now)) } };
    OverviewRow {
        mark: parts::mark(goal::tone(goal), icon),
        badges: goal::badge(goal),
        when,
        said,
        button,
        ..answering
    }
    .render()
}

fn of_task(task: &Task) -> OverviewRow<'_> {
    OverviewRow {
        mark: parts::mark(Tone::Bad, Icon::Alert),
        title: &task.settings.name,
        address: links::task(&task.id),
        badges: html! {},
        when: html! {},
        said: html! {},
        button: html! {},
    }
}

fn chat_link(run: &Run) -> Markup {
    html! { @if let Some(chat) = &run.chat { a.button.ghost href=(links::chat(chat)) { (Icon::Chat) "Chat" } } }
}

pub(super) async fn troubled(rota: &Rota, task: &Task) -> Markup {
    match (&task.problem, &task.pause_reason) {
        (Some(problem), _) => {
            OverviewRow { badges: parts::badge(Tone::Bad, "Problem"), said: html! { (problem) }, ..of_task(task) }
                .render()
        }
        (None, Some(reason)) => {
            let button = parts::action(&format!("{}/resume", links::task(&task.id)), Icon::Play, "Resume", false);
            let mark = parts::mark(Tone::Warn, Icon::Pause);
            let badges = parts::badge(Tone::Warn, "Paused");
            OverviewRow { mark, badges, said: html! { (reason) }, button, ..of_task(task) }.render()
        }
        (None, None) => latest_run(rota, task).await,
    }
}

pub(super) async fn latest_run(rota: &Rota, task: &Task) -> Markup {
    let run = match rota.runs(&task.id).await {
        Ok(runs) => runs.into_iter().find(|run| runs::took_place(run.status)),
        Err(error) => return OverviewRow { said: html! { (error) }, ..of_task(task) }.render(),
    };
    let Some(run) = run else { return html! {} };
    OverviewRow {
        mark: runs::mark(run.status),
        badges: html! { @if run.status != RunStatus::Succeeded { (runs::badge(run.status)) } },
        when: words::relative(run.ended_at.unwrap_or(run.recorded_at), rota.now()),
        said: html! { (runs::gist(&run)) },
        button: chat_link(&run),
        ..of_task(task)
    }
    .render()
}

pub(super) fn in_flight(task: &Task, run: &Run, now: DateTime<Utc>) -> Markup {
    let said = html! {
        @match (&run.waiting, run.started_at) {
            (Some(wait), _) => (goal::waiting(wait, now)),
            (None, Some(start)) => { "Running for " (words::took(start, None, now)) },
            (None, None) => (run.cause.as_deref().unwrap_or("Queued behind the runs in flight.")),
        }
    };
    OverviewRow { mark: runs::mark(run.status), said, button: chat_link(run), ..of_task(task) }.render()
}
