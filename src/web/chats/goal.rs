//! A goal on the page: its pill, its card, and the forms that change it.

use axum::Form;
use axum::extract::{Path, State};
use chrono::{DateTime, Utc};
use maud::{Markup, html};
use rota::{Chat, ChatId, Goal, GoalDraft, GoalState, Result, Rota, Waiting};
use serde::Deserialize;

use crate::web::icons::Icon;
use crate::web::parts::{self, FormField, Tone};
use crate::web::reply::{Done, FormResult};
use crate::web::{changes, input, links, markdown, words};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TypedGoal {
    objective: String,
    rounds: String,
    time: String,
    check: String,
    /// A checkbox is sent only when it is ticked.
    check_first: Option<String>,
    max_tokens: String,
    protect: String,
    /// A checkbox is sent only when it is ticked.
    branch: Option<String>,
}

impl TypedGoal {
    pub(super) fn draft(&self, before: Option<&Goal>) -> Result<GoalDraft> {
        let check = input::command(&self.check, before.and_then(|goal| goal.check.as_deref()));
        let draft = GoalDraft::new(input::edited(&self.objective, before.map_or("", |goal| &goal.objective)))
            .check(check.unwrap_or_default())
            .protect(input::lines(&self.protect))
            .max_tokens(input::number::<u64>("Token cap", &self.max_tokens)?);
        let draft = self.check_first.iter().fold(draft, |draft, _| draft.check_first(true));
        let draft = if self.branch.is_some() { draft.branch(true) } else { draft };
        let draft = input::number("Round limit", &self.rounds)?.into_iter().fold(draft, GoalDraft::rounds);
        Ok(input::duration("Time window", &self.time)?.into_iter().fold(draft, GoalDraft::time))
    }
}

pub(super) async fn pause(State(rota): State<Rota>, Path(id): Path<ChatId>) -> FormResult {
    rota.pause_goal(&id).await?;
    Ok(Done::default())
}

pub(super) async fn resume(State(rota): State<Rota>, Path(id): Path<ChatId>) -> FormResult {
    rota.resume_goal(&id).await?;
    Ok(Done::default())
}

pub(super) async fn clear(State(rota): State<Rota>, Path(id): Path<ChatId>) -> FormResult {
    rota.clear_goal(&id).await?;
    Ok(Done::say("Goal cleared."))
}

pub(super) async fn edit(State(rota): State<Rota>, Path(id): Path<ChatId>, Form(typed): Form<TypedGoal>) -> FormResult {
    let goal = rota.edit_goal(&id, typed.draft(Some(&rota.goal(&id).await?))?).await?;
    Ok(Done::say(if is_stopped(&goal) { "Goal saved. It goes on when you resume it." } else { "Goal saved." }))
}

pub(super) fn is_stopped(goal: &Goal) -> bool {
    !matches!(goal.state, GoalState::Active | GoalState::Met)
}

pub(in crate::web) fn tone(goal: &Goal) -> Tone {
    match goal.state {
        GoalState::Active => Tone::Busy,
        GoalState::Met => Tone::Good,
        GoalState::CutShort => Tone::Bad,
        GoalState::Paused => Tone::Quiet,
        _ => Tone::Warn,
    }
}

fn label(goal: &Goal) -> String {
    match (&goal.blocker, &goal.waiting) {
        (Some(blocker), _) => blocker.code.to_string(),
        (None, Some(_)) if goal.state == GoalState::Active => "Waiting".to_owned(),
        (None, _) => goal.state.to_string(),
    }
}

pub(in crate::web) fn badge(goal: &Goal) -> Markup {
    parts::badge(tone(goal), label(goal))
}

/// `3 / 20`: the rounds run, against the limit.
pub(in crate::web) fn rounds(goal: &Goal) -> String {
    format!("{} / {}", words::number(goal.rounds.into()), words::number(goal.round_limit.into()))
}

/// Why the goal stands where it does, without what its badge says.
pub(in crate::web) fn reason(goal: &Goal, now: DateTime<Utc>) -> Markup {
    html! {
        @match (&goal.blocker, &goal.waiting, &goal.cause) {
            (Some(blocker), ..) => (blocker.message),
            (_, Some(wait), _) => (waiting(wait, now)),
            (_, _, Some(cause)) => (cause),
            _ => (goal.status()),
        }
    }
}

pub(in crate::web) fn waiting(wait: &Waiting, now: DateTime<Utc>) -> Markup {
    html! { "Waits until " (words::moment(wait.until, now)) ": " (wait.reason) }
}

pub(in crate::web) fn pause_button(goal: &Goal) -> Markup {
    parts::action(&format!("{}/goal/pause", links::chat(&goal.chat)), Icon::Pause, "Pause", false)
}

pub(in crate::web) fn resume_button(goal: &Goal, primary: bool) -> Markup {
    parts::action(&format!("{}/goal/resume", links::chat(&goal.chat)), Icon::Play, "Resume", primary)
}

/// The way on from a stop: Resume, or Edit in its place when a limit is used up.
pub(super) fn way_on(goal: &Goal) -> Markup {
    if goal.is_used_up() { parts::opener("edit-goal", Icon::Edit, "Edit", true) } else { resume_button(goal, true) }
}

pub(super) fn pill(goal: &Goal) -> Markup {
    html! {
        div.pill.(tone(goal)) #pill role="group" aria-label="Goal pill" {
            a href="#goal" { (Icon::Target) (label(goal)) span.number { (rounds(goal)) } }
            @if goal.state == GoalState::Active { (pause_button(goal)) }
        }
    }
}

pub(super) fn card(chat: &Chat, goal: &Goal, now: DateTime<Utc>) -> Markup {
    let tokens = goal.max_tokens.map_or("No cap".to_owned(), |cap| format!("of {}", words::compact(cap)));
    html! {
        section.card.goal.stack #goal aria-label="Goal" {
            div.line { h2 { "Goal" } span.push { (badge(goal)) } }
            p.objective.lines tabindex="0" { (words::start(&goal.objective, 4000)) }
            div.tiles {
                (parts::tile("Rounds", rounds(goal), html! { progress value=(goal.rounds) max=(goal.round_limit) aria-label="Rounds run" {} }))
                (parts::tile("Tokens", words::compact(goal.tokens), tokens))
            }
            @if goal.state != GoalState::Active || goal.waiting.is_some() { p.reason.lines.(tone(goal)) #reason { (reason(goal, now)) } }
            @if let Some(summary) = goal.summary.as_deref().filter(|summary| !summary.is_empty()) { (markdown::render(summary)) }
            @if let Some(warning) = &goal.folder_warning { p.reason.lines.warn #folder-warning { (warning) } }
            @if let Some(files) = goal.changes.as_ref().map(|changes| &changes.check_files).filter(|files| !files.is_empty()) {
                p.reason.warn #check-files { "The agent changed files that the check may rest on: " (words::start(&files.join(", "), 500)) }
            }
            dl.facts #goal-facts {
                @if goal.changes.as_ref().is_some_and(|changes| !changes.is_empty()) {
                    dt { "Changes" } dd { (changes::brief(goal.changes.as_deref(), &links::changes_from(&goal.chat, goal.first_turn))) }
                }
                @if let Some(branch) = &goal.branch { dt { "Branch" } dd { code { (branch) } } }
                @if !goal.protect.is_empty() { dt { "Protected" } dd { code { (goal.protect.join(", ")) } } }
                dt { "Started" } dd { (words::moment(goal.created_at, now)) }
                dt { "Time window" } dd { (rota::duration::format(goal.time)) }
                @if let Some(check) = &goal.check {
                    dt { "Check" } dd { code { (check) } @if goal.failed_check.is_some() { " " (parts::badge(Tone::Bad, "Failed")) } }
                }
                @if let Some(cost) = goal.cost { dt { "Cost" } dd { (format!("{cost:.4}")) } }
                @if goal.idle_rounds > 0 { dt { "No progress for" } dd { (words::count(goal.idle_rounds.into(), "round")) } }
            }
            @if !chat.archived && goal.state != GoalState::Met {
                div.actions #goal-actions {
                    @if is_stopped(goal) { (way_on(goal)) } @else { (pause_button(goal)) }
                    @if !(is_stopped(goal) && goal.is_used_up()) { (parts::opener("edit-goal", Icon::Edit, "Edit", false)) }
                    (parts::opener("clear-goal", Icon::Trash, "Clear", false))
                }
            }
        }
    }
}

pub(super) fn dialogs(goal: &Goal) -> Markup {
    let here = format!("{}/goal", links::chat(&goal.chat));
    let form = html! {
        form.stack.wide method="post" action={ (here) "/edit" } {
            div.stack data-fields { (fields(Some(goal))) }
            (parts::refusal())
            div.actions.end { button type="reset" data-closes { "Cancel" } button.primary { "Save goal" } }
        }
    };
    let effect = "A round in flight ends, and the goal is removed. The chat and its turns stay.";
    html! {
        (parts::dialog("edit-goal", "Edit the goal", form))
        (parts::confirm("clear-goal", "Clear the goal?", effect, &format!("{here}/clear"), "Clear goal"))
    }
}

/// The fields of a new goal, or of an edit, which proposes twice as much of what is used up.
pub(super) fn fields(goal: Option<&Goal>) -> Markup {
    const MOST_ROUNDS: u32 = 100_000;
    let no_rounds = goal.filter(|goal| goal.rounds >= goal.round_limit);
    let no_tokens = goal.filter(|goal| goal.max_tokens.is_some_and(|cap| goal.tokens >= cap));
    let limit = no_rounds.map(|goal| (goal.rounds * 2).min(MOST_ROUNDS)).or(goal.map(|goal| goal.round_limit));
    let cap = no_tokens.map(|goal| goal.tokens.saturating_mul(2)).or(goal.and_then(|goal| goal.max_tokens));
    let rounds_hint = no_rounds.map(|goal| format!("Raised from {}.", goal.round_limit));
    let tokens_hint = no_tokens.map(|goal| format!("{} are used.", words::number(goal.tokens)));
    let field = |name, label, example, hint| FormField { name, label, example, hint };
    html! {
        (field("objective", "Objective", "What should be true when the agent is done?", "").text("long", goal.map_or("", |goal| &goal.objective)))
        div.trio {
            (field("rounds", "Round limit", "Default", rounds_hint.as_deref().unwrap_or_default()).line(limit))
            (field("time", "Time window", "Default", "").duration(goal.map(|goal| goal.time)))
            (field("max_tokens", "Token cap", "None", tokens_hint.as_deref().unwrap_or_default()).line(cap))
        }
        (field("check", "Check", "cargo test", "Optional. The goal is met only if this command exits 0.")
            .text("command", goal.and_then(|goal| goal.check.as_deref()).unwrap_or_default()))
        @if goal.is_none() {
            (field("check_first", "Run the check first", "", "If it passes already, the goal is met with no round.").checkbox(false))
        }
        (changes::protect_field(goal.map_or(&[], |goal| &goal.protect)))
        @if goal.is_none() { (changes::branch_field(false)) }
    }
}
