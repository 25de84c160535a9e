//! A schedule in words. They say what it does, which is not always what it seems to say: a step of
//! 7 minutes starts over each hour, so it is not "every 7 minutes".

use std::time::Duration;

use chrono::{NaiveDateTime, Timelike};

use super::pattern::{Pattern, Set};
use crate::base::duration;

const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const MONDAY_TO_FRIDAY: Set = Set::range(1, 5);

pub(super) fn at(wall: NaiveDateTime) -> String {
    format!("Once, on {} at {}", wall.format("%-d %B %Y"), clock(wall.num_seconds_from_midnight()))
}

pub(super) fn every(seconds: i64) -> String {
    // One day of real time is not the same time each day, so it stays 24 hours.
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute"), (1, "second")];
    let unit = units.into_iter().find(|&(size, unit)| seconds % size == 0 && (seconds, unit) != (86_400, "day"));
    match unit.map(|(size, unit)| (seconds / size, unit)) {
        Some((1, unit)) => format!("Every {unit}"),
        Some((count, unit)) if count < 100 || unit == "day" => format!("Every {count} {unit}s"),
        _ => format!("Every {}", duration::format(Duration::from_secs(seconds.unsigned_abs()))),
    }
}

pub(super) fn cron(pattern: &Pattern) -> String {
    let count = pattern.times_a_day();
    let time = |n| pattern.nth_time(n).unwrap_or_default();
    let times = match even_step(pattern) {
        Some(step) if step * count == 86_400 && time(0) == 0 && count > 2 => every(step.into()),
        _ if pattern.hours.len() == 24 && pattern.seconds == Set::range(0, 0) => {
            format!("Every hour at {}", numbers(pattern.minutes, "minute", 60))
        }
        Some(step) if count > 4 => {
            format!("{} from {} to {}", every(step.into()), clock(time(0)), clock(time(count - 1)))
        }
        _ if count <= 6 => {
            let days = dates(pattern).unwrap_or_else(|| "every day".to_owned());
            let comma = if pattern.days != Set::DAYS && pattern.weekdays != Set::WEEKDAYS { "," } else { "" };
            let times = list((0..count).map(|n| clock(time(n))).collect(), "and");
            return format!("{}{}{comma} at {times}", days[..1].to_uppercase(), &days[1..]);
        }
        _ => field_by_field(pattern),
    };
    dates(pattern).map_or(times.clone(), |days| format!("{times}, {days}"))
}

/// The seconds from each of a day's times to the next, if that is always the same.
fn even_step(pattern: &Pattern) -> Option<u32> {
    let mut step = None;
    let mut times = 1;
    for (set, unit) in [(pattern.seconds, 1), (pattern.minutes, 60), (pattern.hours, 3600)] {
        for (earlier, later) in set.iter().zip(set.iter().skip(1)) {
            let gap = (later - earlier) * unit;
            if *step.get_or_insert(gap) * times != gap {
                return None;
            }
        }
        times *= set.len();
    }
    step
}

fn field_by_field(pattern: &Pattern) -> String {
    let seconds = (pattern.seconds != Set::range(0, 0)).then(|| numbers(pattern.seconds, "second", 60) + " of ");
    let minutes = numbers(pattern.minutes, "minute", 60);
    let hours = numbers(pattern.hours, "hour", 24);
    format!("At {}{minutes} of {hours}", seconds.unwrap_or_default())
}

fn numbers(set: Set, unit: &str, all: u32) -> String {
    match set.len() {
        count if count == all => format!("every {unit}"),
        count => format!("{unit}{} {}", if count == 1 { "" } else { "s" }, runs(set, "and", |n| n.to_string())),
    }
}

/// The dates, or `None` for all.
fn dates(pattern: &Pattern) -> Option<String> {
    let months = (pattern.months != Set::MONTHS).then(|| runs(pattern.months, "and", month));
    let in_months = months.as_ref().map(|months| format!(" in {months}")).unwrap_or_default();
    let by_weekday = || format!("every {}{in_months}", weekdays(pattern.weekdays, "and"));
    let by_day = || format!("on {} of {}", days(pattern.days), months.as_deref().unwrap_or("every month"));
    Some(match (pattern.days == Set::DAYS, pattern.weekdays == Set::WEEKDAYS) {
        (true, true) => format!("every day in {}", months?),
        (true, false) => by_weekday(),
        (false, true) => by_day(),
        (false, false) if pattern.either_day => format!("{} and {}", by_day(), by_weekday()),
        (false, false) => format!("{}, if that is a {}", by_day(), weekdays(pattern.weekdays, "or")),
    })
}

fn days(set: Set) -> String {
    const ODD: Set = Set(0xAAAA_AAAA);
    let ordinal = |day: u32| match day {
        1 | 21 | 31 => format!("{day}st"),
        2 | 22 => format!("{day}nd"),
        3 | 23 => format!("{day}rd"),
        _ => format!("{day}th"),
    };
    if set == ODD { "the odd days".to_owned() } else { format!("the {}", runs(set, "and", ordinal)) }
}

fn weekdays(set: Set, conjunction: &str) -> String {
    if set == MONDAY_TO_FRIDAY {
        return "weekday".to_owned();
    }
    let sunday_last = Set((set.0 | set.0 << 7) & Set::range(1, 7).0);
    runs(sunday_last, conjunction, |day| WEEKDAYS[day as usize % 7].to_owned())
}

fn month(number: u32) -> String {
    chrono::Month::try_from(number as u8).map_or("", |month| month.name()).to_owned()
}

/// Lists a set, with four or more in a row as one item: "1, 2 and 5 to 9".
fn runs(set: Set, conjunction: &str, name: impl Fn(u32) -> String) -> String {
    let numbers: Vec<_> = set.iter().collect();
    let items = numbers.chunk_by(|a, b| a + 1 == *b).flat_map(|run| match *run {
        [first, _, _, .., last] => vec![format!("{} to {}", name(first), name(last))],
        _ => run.iter().copied().map(&name).collect(),
    });
    list(items.collect(), conjunction)
}

fn list(items: Vec<String>, conjunction: &str) -> String {
    match &items[..] {
        [others @ .., last] if !others.is_empty() => format!("{} {conjunction} {last}", others.join(", ")),
        _ => items.concat(),
    }
}

fn clock(time: u32) -> String {
    match (time / 3600, time / 60 % 60, time % 60) {
        (hour, minute, 0) => format!("{hour:02}:{minute:02}"),
        (hour, minute, second) => format!("{hour:02}:{minute:02}:{second:02}"),
    }
}
