//! From wall times to instants, across changes of the clock.
//!
//! A job at a fixed time is due when the wall clock first reaches or passes that time. Any other
//! job is due whenever the wall clock reads a time that matches.

use chrono::{DateTime, NaiveDateTime, Offset, TimeZone};
use chrono_tz::{GapInfo, Tz};

use super::pattern::Pattern;
use super::seconds::{DAY, first_where};

/// The start of 2100. chrono-tz knows no later change.
const END_OF_CHANGES: i64 = 4_102_444_800;

/// The instant at which the wall clock first reaches or passes `wall`.
pub(super) fn reaching(wall: NaiveDateTime, zone: Tz) -> Option<DateTime<Tz>> {
    zone.from_local_datetime(&wall).earliest().or_else(|| GapInfo::new(&wall, &zone)?.end)
}

/// The first slot that is later than `after`.
pub(super) fn next(pattern: &Pattern, zone: Tz, after: i64) -> Option<i64> {
    if pattern.fixed_time { next_by_wall(pattern, zone, after) } else { next_by_real_time(pattern, zone, after) }
}

fn next_by_wall(pattern: &Pattern, zone: Tz, after: i64) -> Option<i64> {
    let mut wall = after + offset(zone, after);
    loop {
        wall = pattern.first_from(wall + 1)?;
        let due = reaching(DateTime::from_timestamp(wall, 0)?.naive_utc(), zone)?.timestamp();
        // In an hour that comes twice, the first time may be over.
        if due > after {
            return Some(due);
        }
    }
}

fn next_by_real_time(pattern: &Pattern, zone: Tz, after: i64) -> Option<i64> {
    let mut from = after + 1;
    loop {
        let offset = offset(zone, from);
        let due = pattern.first_from(from + offset)? - offset;
        match next_change(zone, from, due) {
            Some(change) => from = change,
            None => return Some(due),
        }
    }
}

/// The number of slots from the instant `start` up to, but not at, `end`.
pub(super) fn count(pattern: &Pattern, zone: Tz, start: i64, end: i64) -> i64 {
    // Begin early, to learn how far the wall clock had come before a change just behind `start`.
    let mut from = start - 2 * DAY;
    let mut reached = from + offset(zone, from);
    let mut count = 0;
    while from < end {
        let offset = offset(zone, from);
        let to = next_change(zone, from, end).unwrap_or(end);
        let mut wall = from.max(start) + offset;
        if pattern.fixed_time {
            if from >= start && reached < wall {
                // The times that were skipped, and the one at the change, are all one slot.
                wall += 1;
                count += pattern.count(reached, wall).min(1);
            }
            wall = wall.max(reached);
        }
        count += pattern.count(wall, to + offset);
        from = to;
        reached = reached.max(to + offset);
    }
    count
}

/// The first change of the clock that is later than `after` and no later than `until`.
///
/// chrono-tz does not list its changes, so this looks once a day: no zone has changed twice in one.
fn next_change(zone: Tz, after: i64, until: i64) -> Option<i64> {
    let before = offset(zone, after);
    let until = until.min(END_OF_CHANGES);
    let changed = |time| offset(zone, time) != before;
    let mut days = (after..until).step_by(DAY as usize).map(|time| (time, until.min(time + DAY)));
    days.find(|(_, end)| changed(*end)).map(|(start, end)| first_where(start, end, changed))
}

/// How many seconds the wall clock is ahead of UTC at an instant.
fn offset(zone: Tz, instant: i64) -> i64 {
    let time = DateTime::from_timestamp(instant, 0).unwrap_or_default();
    zone.offset_from_utc_datetime(&time.naive_utc()).fix().local_minus_utc().into()
}
