//! The form with every setting of a task. `save` reads it back.

use axum::extract::State;
use maud::{Markup, html};
use rota::{Rota, Task, TaskGoal, TaskSettings};

use super::{folder_problem, schedule};
use crate::web::grants;
use crate::web::icons::Icon;
use crate::web::layout::{Page, Section};
use crate::web::parts::{self, FormField};
use crate::web::reply::PageResult;
use crate::web::{changes, links};

pub(super) async fn new_task(State(rota): State<Rota>) -> PageResult {
    let body = html! {
        div.narrow.stack.wide { header.title { h1 { "New task" } } (folder_problem(&rota)) (form(&rota, None)) }
    };
    Ok(Page::new("New task", Section::Tasks).render(body))
}

pub(super) fn form(rota: &Rota, task: Option<&Task>) -> Markup {
    let settings = task.map(|task| &task.settings);
    let name = FormField { name: "name", label: "Name", example: "Daily sales report", hint: "" };
    let prompt =
        FormField { name: "prompt", label: "Prompt", example: "What should the agent do each time?", hint: "" };
    html! {
        form.card.form #task-form method="post" action=(task.map_or("/tasks".to_owned(), |task| links::task(&task.id)))
            data-version=[task.map(|task| task.version)] data-precious {
            div.stack.wide data-fields {
                @if let Some(task) = task { input type="hidden" name="based_on" value=(task.version); }
                (name.line(settings.map(|settings| &settings.name)))
                (prompt.text("long", task.map_or("", |task| &task.prompt)))
                (schedule::fields(task, rota.now()))
                (access(settings))
                (goal(settings.and_then(|settings| settings.goal.as_ref())))
                (grants::fields(rota, task.map(|task| &task.grants)))
                (more(&rota.agents(), settings))
            }
            footer.stack {
                @if let Some(task) = task { (changed_meanwhile(task)) }
                (parts::refusal())
                div.actions {
                    @if task.is_some() {
                        button.primary { "Save" }
                        button.if-edited type="reset" { "Discard changes" }
                        span.muted.if-edited { "Not saved yet" }
                    } @else {
                        button.primary { "Create task" }
                        a.button href="/tasks" { "Cancel" }
                    }
                }
            }
        }
    }
}

/// Shown by the script while the form is based on a version that is no longer the task's.
fn changed_meanwhile(task: &Task) -> Markup {
    html! {
        div.banner.warn.if-stale {
            (Icon::Alert)
            div.stack {
                p { "The task is now at version " (task.version) ", which was saved after you began to edit." }
                div.actions {
                    a.button href={ (links::task(&task.id)) "/versions" } target="_blank" data-compares { "See what changed" }
                    button type="button" data-rebases { "Replace it with mine" }
                }
            }
        }
    }
}

fn access(settings: Option<&TaskSettings>) -> Markup {
    let folder = settings.and_then(|settings| settings.run_folder.as_ref());
    html! {
        fieldset.stack {
            legend { "Folder" }
            label.choice { input type="radio" name="folder" value="own" checked[folder.is_none()]; "The task's own folder" }
            div.stack.unfolds {
                label.choice { input type="radio" name="folder" value="chosen" checked[folder.is_some()]; "Another folder" }
                input.unfolded name="run_folder" aria-label="Path of the folder" placeholder="~/projects/site"
                    value=[folder.map(|folder| folder.display())] autocomplete="off" spellcheck="false";
            }
            (changes::branch_field(settings.is_some_and(|settings| settings.branch)))
            (parts::full_access_field(settings.is_some_and(|settings| settings.full_access)))
        }
    }
}

fn goal(goal: Option<&TaskGoal>) -> Markup {
    let hint = "The agent works in rounds, and the run succeeds only if the goal is met.";
    let rounds = FormField { name: "rounds", label: "Round limit", example: "Default", hint: "" };
    let time = FormField { name: "time", label: "Time window", example: "Default", hint: "" };
    let check = FormField {
        name: "check",
        label: "Check",
        example: "cargo test",
        hint: "The goal is met only if this exits 0.",
    };
    let check_first = FormField {
        name: "check_first",
        label: "Run the check first",
        example: "",
        hint: "If it passes already, the run is quiet and costs nothing.",
    };
    html! {
        fieldset.stack.unfolds {
            legend { "Goal" }
            (FormField { name: "as_goal", label: "Run the prompt as a goal", hint, example: "" }.checkbox(goal.is_some()))
            div.stack.unfolded {
                div.pair { (rounds.line(goal.and_then(|goal| goal.rounds))) (time.duration(goal.and_then(|goal| goal.time))) }
                (check.text("command", goal.and_then(|goal| goal.check.as_deref()).unwrap_or_default()))
                (check_first.checkbox(goal.is_some_and(|goal| goal.check_first)))
                (changes::protect_field(goal.map_or(&[], |goal| &goal.protect)))
            }
        }
    }
}

fn more(agents: &[String], settings: Option<&TaskSettings>) -> Markup {
    let field = |name, label, example, hint| FormField { name, label, example, hint };
    let timeout = field("timeout", "Timeout", "Default", "For the whole run, such as 30m.");
    let catch_up = field("catch_up", "Catch up", "24h", "A missed slot this recent runs late.");
    let pause_after = field("pause_after", "Pause after", "5", "Failed runs in a row. 0 is never.");
    let cap = field("max_tokens", "Token cap", "None", "For one run.");
    let retry = settings.and_then(|s| s.retry);
    let retry_times = field("retry", "Retries", "None", "More tries after a run fails.");
    let retry_after = field("retry_after", "Time between tries", "5m", "");
    let gate = field(
        "when",
        "Gate",
        "test -s inbox.csv",
        "Runs first. Exit 1 skips the slot; exit 0 hands its output to the prompt.",
    );
    let in_use = settings.is_some_and(|s| {
        s.agent.is_some()
            || s.when.is_some()
            || s.timeout.or(s.catch_up).is_some()
            || s.pause_after.is_some()
            || s.max_tokens.is_some()
            || s.retry.is_some()
    });
    html! {
        details.more open[in_use] {
            summary { "Agent, limits and gate" }
            div.stack {
                (parts::agent_field(agents, settings.and_then(|s| s.agent.as_ref())))
                div.pair {
                    (timeout.duration(settings.and_then(|s| s.timeout)))
                    (catch_up.duration(settings.and_then(|s| s.catch_up)))
                    (pause_after.line(settings.and_then(|s| s.pause_after)))
                    (cap.line(settings.and_then(|s| s.max_tokens)))
                    (retry_times.line(retry.map(|retry| retry.times)))
                    (retry_after.duration(retry.and_then(|retry| retry.after)))
                }
                (gate.text("command", settings.and_then(|s| s.when.as_deref()).unwrap_or_default()))
            }
        }
    }
}
