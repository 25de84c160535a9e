//! `rota schedule`. It needs no home.

use chrono::{Local, Offset, Utc};
use chrono_tz::Tz;
use clap::Args;
use rota::{Result, Slot, Timetable};

use super::flags::ScheduleFlags;
use super::report::{Invocation, Printout};
use super::terminal::{TextStyle, local};
use crate::api::Preview;
use crate::words;

#[derive(Args)]
#[command(mut_group("schedule", |group| group.required(true)))]
pub(super) struct PreviewFlags {
    #[command(flatten)]
    schedule: ScheduleFlags,
    /// The schedule's time zone, as in Europe/Berlin [default: this machine's]
    #[arg(long, value_name = "TZ")]
    timezone: Option<String>,
    /// Show the slots after this time [default: now]
    #[arg(long, value_name = "TIME")]
    after: Option<String>,
    /// How many slots to show [default: 5]
    #[arg(long, value_name = "N")]
    count: Option<usize>,
}

pub(super) fn run(flags: PreviewFlags, invocation: &Invocation) -> Result<Printout> {
    let PreviewFlags { schedule: ScheduleFlags { cron, every, at }, timezone, after, count } = flags;
    let (timetable, slots) = Preview { cron, every, at, timezone, after, count }.slots(Utc::now())?;
    invocation.report(&slots, || {
        let head = TextStyle::Strong.paint(format!("{}, {}", timetable.in_words(), timetable.timezone()));
        let lines: String = slots.iter().map(|slot| line(&timetable, *slot)).collect();
        format!("{head}\n{}", if slots.is_empty() && count != Some(0) { "That time has passed.\n" } else { &lines })
    })
}

/// A slot in the schedule's own zone, and in the machine's where that differs.
fn line(timetable: &Timetable, slot: Slot) -> String {
    let time = slot.time().with_timezone(&timetable.timezone().parse().unwrap_or(Tz::UTC));
    let there = time.format(&format!("%a %e %b %Y {} %Z", words::clock_pattern(slot.time()))).to_string();
    match time.offset().fix() == *slot.time().with_timezone(&Local).offset() {
        true => format!("  {there}\n"),
        false => format!("  {there}  {}\n", TextStyle::Faint.paint(format!("{} here", local(slot.time())))),
    }
}
