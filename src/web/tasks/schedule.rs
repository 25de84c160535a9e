//! The schedule's part of the task form, with the next slots as they would be.

use axum::extract::{Query, State};
use axum::response::Html;
use chrono::{DateTime, Days, Local, Utc};
use chrono_tz::Tz;
use maud::{Markup, html};
use rota::{Rota, Schedule, Slot, Task, TaskDraft, Timetable};
use serde::Deserialize;

use super::settings::TaskField;
use crate::web::form::Field;
use crate::web::words;

const SLOTS: usize = 3;
const FIRST_SCHEDULE: &str = "0 9 * * 1-5";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TypedSchedule {
    kind: String,
    schedule: String,
    timezone: String,
}

fn read(kind: &str, text: &str) -> Schedule {
    match kind {
        "every" => Schedule::Every(text.to_owned()),
        "at" => Schedule::at(text),
        "never" => Schedule::Never,
        _ => Schedule::cron(text),
    }
}

fn written(schedule: &Schedule) -> (&'static str, &str) {
    match schedule {
        Schedule::Cron(text) => ("cron", text),
        Schedule::Every(text) => ("every", text),
        Schedule::At(text) => ("at", text),
        _ => ("never", ""),
    }
}

pub(super) async fn preview(State(rota): State<Rota>, Query(typed): Query<TypedSchedule>) -> Html<String> {
    let zone = Some(typed.timezone.trim()).filter(|zone| !zone.is_empty());
    Html(slots(&read(&typed.kind, &typed.schedule), zone, &[], rota.now()).into_string())
}

/// The task's time zone, or else the machine's.
fn zone(task: Option<&Task>) -> Option<String> {
    let own = task.and_then(|task| task.settings.timezone.clone());
    own.or_else(machine_zone)
}

fn machine_zone() -> Option<String> {
    Timetable::new(&Schedule::cron(FIRST_SCHEDULE), None).ok().map(|timetable| timetable.timezone().to_owned())
}

pub(super) fn fields(task: Option<&Task>, now: DateTime<Utc>) -> TaskField {
    let schedule = task.map_or_else(|| Schedule::cron(FIRST_SCHEDULE), |task| task.settings.schedule.clone());
    let zone = zone(task);
    let preview = slots(&schedule, zone.as_deref(), task.map_or(&[], |task| &task.next), now);
    let (kind, text) = written(&schedule);
    let when = [
        Field::choice("kind", "Kind", kind, [("cron", "Cron"), ("every", "Every"), ("at", "At"), ("never", "None")]),
        Field::line("schedule", "When", Some(text)),
    ];
    let when = TaskField::column(when)
        .sets(|draft, typed| Ok(draft.schedule(read(&typed.of("kind").text(), &typed.of("schedule").text()))));
    let zone = TaskField::line("timezone", "Time zone", zone)
        .suggests("zones")
        .sets(|draft, typed| Ok(typed.line().or_else(machine_zone).into_iter().fold(draft, TaskDraft::timezone)));
    let inside = [
        Field::aside(presets(now)),
        Field::row([when, zone]),
        Field::aside(html! { div #slots aria-live="polite" data-previews="kind schedule timezone" { (preview) } }),
    ];
    Field::group("Schedule", inside)
}

fn presets(now: DateTime<Utc>) -> Markup {
    let tomorrow = (now.with_timezone(&Local).date_naive() + Days::new(1)).format("%Y-%m-%d 09:00").to_string();
    let presets = [
        ("Every 15 minutes", "every", "15m"),
        ("Hourly", "cron", "0 * * * *"),
        ("Daily", "cron", "0 9 * * *"),
        ("Weekdays", "cron", "0 9 * * 1-5"),
        ("Weekly", "cron", "0 9 * * 1"),
        ("Monthly", "cron", "0 9 1 * *"),
        ("Once", "at", &tomorrow),
        ("No schedule", "never", ""),
    ];
    html! {
        div.chips {
            @for (label, kind, text) in presets { button type="button" data-kind=(kind) data-text=(text) { (label) } }
        }
    }
}

/// The next slots, in the schedule's own zone. A saved task has `known` ones, since an interval keeps its beat.
fn slots(schedule: &Schedule, zone: Option<&str>, known: &[Slot], now: DateTime<Utc>) -> Markup {
    let timetable = match Timetable::new(schedule, zone) {
        Ok(timetable) => timetable,
        Err(error) => return html! { p.cause { (error) } },
    };
    let next = if known.is_empty() { timetable.slots_after(now).take(SLOTS).collect() } else { known.to_vec() };
    let zone: Tz = timetable.timezone().parse().unwrap_or(Tz::UTC);
    html! {
        strong { (timetable.in_words()) }
        @if *schedule == Schedule::Never { p.muted { "It runs on its events, or when you ask." } }
        @else if next.is_empty() { p.muted { "That time has passed." } }
        ol {
            @for time in next.iter().take(SLOTS).map(|slot| slot.time()) {
                @let pattern = format!("%a %-d %b %Y, {} %Z", words::clock_pattern(time));
                li { span.number { (time.with_timezone(&zone).format(&pattern)) } span.muted { (words::relative(time, now)) } }
            }
        }
    }
}
