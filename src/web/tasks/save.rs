//! From the task form to a draft.

use axum::Form;
use axum::extract::{Path, State};
use rota::{Result, Rota, Task, TaskDraft, TaskGoal, TaskId, TaskRetry};
use serde::Deserialize;

use super::schedule;
use crate::web::grants::TypedGrants;
use crate::web::reply::{Done, FormResult};
use crate::web::{input, links};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TypedTask {
    /// No sound task is at version 0, so a save that names none is a conflict.
    based_on: u32,
    name: String,
    prompt: String,
    kind: String,
    schedule: String,
    timezone: String,
    folder: String,
    run_folder: String,
    full_access: bool,
    secrets: String,
    network: String,
    writable: String,
    as_goal: bool,
    rounds: String,
    time: String,
    check: String,
    check_first: bool,
    protect: String,
    branch: bool,
    agent: String,
    timeout: String,
    catch_up: String,
    pause_after: String,
    max_tokens: String,
    when: String,
    retry: String,
    retry_after: String,
}

pub(super) async fn create(State(rota): State<Rota>, Form(typed): Form<TypedTask>) -> FormResult {
    let task = rota.add_task(typed.draft(None)?).await?;
    Ok(Done::go(links::task(&task.id)).saying("Task created."))
}

pub(super) async fn edit(State(rota): State<Rota>, Path(id): Path<TaskId>, Form(typed): Form<TypedTask>) -> FormResult {
    let before = rota.task(&id).await?;
    let task = rota.edit_task(&id, typed.draft(Some(&before))?.based_on(typed.based_on)).await?;
    Ok(Done::say(match (task.version == before.version, before.problem) {
        (true, None) if task.grants == before.grants => "Nothing changed.".to_owned(),
        (true, _) => "Saved.".to_owned(),
        (false, _) => format!("Saved as version {}.", task.version),
    }))
}

impl TypedTask {
    fn draft(&self, before: Option<&Task>) -> Result<TaskDraft> {
        let settings = before.map(|task| &task.settings);
        let prompt = input::edited(&self.prompt, before.map_or("", |task| &task.prompt));
        let schedule = schedule::read(&self.kind, &self.schedule);
        let zone = match input::line(&self.timezone) {
            Some(zone) => zone,
            None => rota::Timetable::new(&schedule, None)?.timezone().to_owned(),
        };
        let grants = TypedGrants { secrets: &self.secrets, network: &self.network, writable: &self.writable }.read()?;
        let goal = self.as_goal.then(|| self.goal(settings.and_then(|settings| settings.goal.as_ref())));
        Ok(TaskDraft::new(&self.name, prompt, schedule)
            .timezone(zone)
            .run_folder((self.folder == "chosen").then(|| input::folder(&self.run_folder)).transpose()?)
            .full_access(self.full_access)
            .grants(grants)
            .branch(self.branch)
            .goal(goal.transpose()?)
            .agent(input::line(&self.agent))
            .timeout(input::duration("Timeout", &self.timeout)?)
            .catch_up(input::duration("Catch up", &self.catch_up)?)
            .pause_after(input::number::<u32>("Pause after", &self.pause_after)?)
            .max_tokens(input::number::<u64>("Token cap", &self.max_tokens)?)
            .retry(self.retry()?)
            .when(input::command(&self.when, settings.and_then(|settings| settings.when.as_deref()))))
    }

    fn goal(&self, before: Option<&TaskGoal>) -> Result<TaskGoal> {
        let mut goal = TaskGoal::default();
        goal.rounds = input::number("Round limit", &self.rounds)?;
        goal.time = input::duration("Time window", &self.time)?;
        goal.check = input::command(&self.check, before.and_then(|goal| goal.check.as_deref()));
        goal.check_first = self.check_first;
        goal.protect = input::lines(&self.protect);
        Ok(goal)
    }

    fn retry(&self) -> Result<Option<TaskRetry>> {
        let after = input::duration("Time between tries", &self.retry_after)?;
        let times = input::number("Retries", &self.retry)?.filter(|times| *times > 0);
        Ok(times.map(|times| after.into_iter().fold(TaskRetry::new(times), TaskRetry::after)))
    }
}
