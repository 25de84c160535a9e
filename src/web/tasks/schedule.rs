//! The schedule's part of the task form, with the next slots as they would be.

use axum::extract::{Query, State};
use axum::response::Html;
use chrono::{DateTime, Days, Local, Utc};
use chrono_tz::Tz;
use maud::{Markup, html};
use rota::{Rota, Schedule, Slot, Task, Timetable};
use serde::Deserialize;

use crate::web::parts::FormField;
use crate::web::{input, words};

const SLOTS: usize = 4;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TypedSchedule {
    kind: String,
    schedule: String,
    timezone: String,
}

pub(super) fn read(kind: &str, text: &str) -> Schedule {
    match kind {
        "every" => Schedule::Every(text.to_owned()),
        "at" => Schedule::at(text),
        _ => Schedule::cron(text),
    }
}

fn written(schedule: &Schedule) -> (&'static str, &str) {
    match schedule {
        Schedule::Cron(text) => ("cron", text),
        Schedule::Every(text) => ("every", text),
        Schedule::At(text) => ("at", text),
        _ => ("cron", ""),
    }
}

pub(super) async fn preview(State(rota): State<Rota>, Query(typed): Query<TypedSchedule>) -> Html<String> {
    let timetable = Timetable::new(&read(&typed.kind, &typed.schedule), input::line(&typed.timezone).as_deref());
    Html(slots(&timetable, &[], rota.now()).into_string())
}

pub(super) fn fields(task: Option<&Task>, now: DateTime<Utc>) -> Markup {
    let schedule = task.map_or_else(|| Schedule::cron("0 9 * * 1-5"), |task| task.settings.schedule.clone());
    let zone = task.and_then(|task| task.settings.timezone.as_deref());
    let timetable = Timetable::new(&schedule, zone);
    let (kind, text) = written(&schedule);
    let tomorrow = (now.with_timezone(&Local).date_naive() + Days::new(1)).format("%Y-%m-%d 09:00").to_string();
    let presets = [
        ("Every 15 minutes", "every", "15m"),
        ("Hourly", "cron", "0 * * * *"),
        ("Daily", "cron", "0 9 * * *"),
        ("Weekdays", "cron", "0 9 * * 1-5"),
        ("Weekly", "cron", "0 9 * * 1"),
        ("Monthly", "cron", "0 9 1 * *"),
        ("Once", "at", &tomorrow),
    ];
    html! {
        fieldset.stack data-schedule {
            legend { "Schedule" }
            div.chips {
                @for (label, kind, text) in presets { button type="button" data-kind=(kind) data-text=(text) { (label) } }
            }
            div.schedule {
                (FormField { name: "kind", label: "Kind", ..FormField::default() }.around(html! {
                    select #kind name="kind" {
                        @for (value, label) in [("cron", "Cron"), ("every", "Every"), ("at", "At")] {
                            option value=(value) selected[value == kind] { (label) }
                        }
                    }
                }))
                (FormField { name: "schedule", label: "When", ..FormField::default() }.line(Some(text)))
                (FormField { name: "timezone", label: "Time zone", ..FormField::default() }.around(html! {
                    input #timezone name="timezone" list="zones" autocomplete="off" spellcheck="false"
                        value=[zone.or(timetable.as_ref().ok().map(Timetable::timezone))];
                }))
            }
            div #slots aria-live="polite" { (slots(&timetable, task.map_or(&[], |task| &task.next), now)) }
        }
    }
}

/// The next slots, in the schedule's own zone. A saved task has `known` ones, since an interval keeps its beat.
fn slots(timetable: &rota::Result<Timetable>, known: &[Slot], now: DateTime<Utc>) -> Markup {
    let timetable = match timetable {
        Ok(timetable) => timetable,
        Err(error) => return html! { p.cause { (error) } },
    };
    let next = if known.is_empty() { timetable.slots_after(now).take(SLOTS).collect() } else { known.to_vec() };
    let zone: Tz = timetable.timezone().parse().unwrap_or(Tz::UTC);
    html! {
        strong { (timetable.in_words()) }
        @if next.is_empty() { p.muted { "That time has passed." } }
        ol {
            @for time in next.iter().take(SLOTS).map(|slot| slot.time()) {
                @let pattern = format!("%a %-d %b %Y, {} %Z", words::clock_pattern(time));
                li { span.number { (time.with_timezone(&zone).format(&pattern)) } span.muted { (words::relative(time, now)) } }
            }
        }
    }
}
