//! The routes of tasks and schedules.

use std::path::PathBuf;

use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use chrono::{DateTime, Utc};
use rota::{Error, ErrorKind, Result, Rota, Run, RunId, Schedule, Slot, Timetable};
use serde::{Deserialize, Serialize};

use super::input::{ApiQuery, Body, OfTask, PathItem, WaitQuery};
use super::{Answer, answer, created};

const MOST_SLOTS: usize = 10_000;

pub(super) fn routes() -> Router<Rota> {
    let list = async |State(rota): State<Rota>| answer(rota.tasks().await);
    let add = async |State(rota): State<Rota>, Body(draft)| created(rota.add_task(draft).await);
    let show = async |OfTask(rota, task)| answer(rota.task(&task).await);
    let edit = async |OfTask(rota, task), Body(changes)| answer(rota.edit_task(&task, changes).await);
    let delete = async |OfTask(rota, task)| answer(rota.delete_task(&task).await);
    let open = async |OfTask(rota, task)| answer(rota.open_task_folder(&task).await.map(|path| OpenedFolder { path }));
    let runs = async |OfTask(rota, task)| answer(rota.runs(&task).await);
    let run_now = async |OfTask(rota, task)| created(rota.run_task(&task).await);
    let stop_run = async |OfTask(rota, task), PathItem(id): PathItem<String>| {
        answer(rota.stop_run(&task, &id.as_str().into()).await)
    };
    let restore = async |OfTask(rota, task), PathItem(version)| answer(rota.restore_task(&task, version).await);
    let diff = async |OfTask(rota, task), ApiQuery(DiffQuery { from, to })| {
        answer(rota.compare(&task, from, to).await.map(|diff| Diff { diff }))
    };
    let schedule = async |State(rota): State<Rota>, ApiQuery(preview): ApiQuery<Preview>| {
        answer(preview.slots(rota.now()).map(|(_, slots)| slots))
    };

    Router::new()
        .route("/tasks", get(list).post(add))
        .route("/tasks/{task}", get(show).patch(edit).delete(delete))
        .route("/tasks/{task}/pause", post(async |OfTask(rota, task)| answer(rota.pause_task(&task).await)))
        .route("/tasks/{task}/resume", post(async |OfTask(rota, task)| answer(rota.resume_task(&task).await)))
        .route("/tasks/{task}/open", post(open))
        .route("/tasks/{task}/runs", get(runs).post(run_now))
        .route("/tasks/{task}/runs/{item}", get(run))
        .route("/tasks/{task}/runs/{item}/stop", post(stop_run))
        .route("/tasks/{task}/versions", get(async |OfTask(rota, task)| answer(rota.versions(&task).await)))
        .route("/tasks/{task}/versions/{item}/restore", post(restore))
        .route("/tasks/{task}/diff", get(diff))
        .route("/schedule", get(schedule))
}

#[derive(Serialize, Deserialize)]
pub(crate) struct OpenedFolder {
    pub(crate) path: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Diff {
    pub(crate) diff: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DiffQuery {
    from: u32,
    to: u32,
}

async fn run(
    OfTask(rota, task): OfTask,
    PathItem(id): PathItem<String>,
    ApiQuery(WaitQuery { wait }): ApiQuery<WaitQuery>,
) -> Answer<Run> {
    let id = RunId::from(id.as_str());
    if wait {
        return answer(rota.run_ended(&task, &id).await);
    }
    let found = rota.runs(&task).await?.into_iter().find(|run| run.id == id);
    answer(found.ok_or_else(|| Error::new(ErrorKind::NotFound, format!("The task has no run {:?}.", id.as_str()))))
}

/// A question about a schedule that belongs to no task.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Preview {
    pub(crate) cron: Option<String>,
    pub(crate) every: Option<String>,
    pub(crate) at: Option<String>,
    pub(crate) timezone: Option<String>,
    pub(crate) after: Option<String>,
    pub(crate) count: Option<usize>,
}

impl Preview {
    pub(crate) fn slots(self, now: DateTime<Utc>) -> Result<(Timetable, Vec<Slot>)> {
        let schedule = match (self.cron, self.every, self.at) {
            (Some(cron), None, None) => Schedule::Cron(cron),
            (None, Some(every), None) => Schedule::Every(every),
            (None, None, Some(at)) => Schedule::At(at),
            _ => return Err(Error::new(ErrorKind::Invalid, "Give one of cron, every and at.")),
        };
        let count = self.count.unwrap_or(5);
        if count > MOST_SLOTS {
            return Err(Error::new(ErrorKind::Invalid, "The count is past the limit of 10,000. Ask for fewer."));
        }
        let timetable = Timetable::new(&schedule, self.timezone.as_deref())?;
        let after = self.after.map_or(Ok(now), |time| timetable.parse_time(&time))?;
        let slots = timetable.slots_after(after).take(count).collect();
        Ok((timetable, slots))
    }
}
