//! The time at which a limit resets, from a message that was written for a person.

use std::sync::LazyLock;
use std::time::Duration;

use chrono::{
    DateTime, Datelike, FixedOffset, Local, Month, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, TimeZone, Utc,
    Weekday,
};
use chrono_tz::Tz;
use regex_lite::{Captures, Regex};

use super::pattern;

/// Programs leave out the seconds, so a limit can outlast the time that they show. A time that passed
/// this recently is not tomorrow's.
const JUST_PASSED: TimeDelta = TimeDelta::minutes(15);

/// The words that lead up to a time or a wait.
static LEAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(resets?|try again|retry|regain access|available again|back|until|wait)\b( (at|on|in|after|about))*:? ?",
    )
});
static EPOCH: LazyLock<Regex> = LazyLock::new(|| pattern(r"limit reached\|(\d{10})\b"));
static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:,? ?(?:and )?)(\d+(?:\.\d+)?) ?(ms|milliseconds?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)",
    )
});
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:(?<weekday>today|tomorrow|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*),? ?)?
        (?:(?<iso>\d{4}-\d\d-\d\d)T?|(?<month>[a-z]{3})[a-z]*\.? (?<day>\d\d?)(?:st|nd|rd|th)?(?:,? (?<year>\d{4}))?)?
        ,? ?(?:at )?
        (?:(?<hour>\d\d?)(?::(?<minute>\d\d)(?::(?<second>\d\d)(?:\.\d+)?)?)? ?(?<half>[ap]\.?m\b\.?)?)?
        (?: ?\(?(?:(?:utc|gmt)?(?<offset>[+-]\d\d?(?::?\d\d)?)\b|(?<zone>[a-z_]+(?:/[\w+-]+)*)))?",
    )
});

/// What `Intl` prints for American zones, and a few others that mean one thing. The rest are the writer's own zone.
const ABBREVIATIONS: [(&str, i32); 15] = [
    ("Z", 0),
    ("EST", -5),
    ("EDT", -4),
    ("CDT", -5),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
    ("AKST", -9),
    ("AKDT", -8),
    ("HST", -10),
    ("CET", 1),
    ("CEST", 2),
    ("JST", 9),
    ("KST", 9),
];

#[derive(Clone, Copy)]
pub(crate) enum Zone {
    /// This machine's.
    Local,
    Named(Tz),
    Fixed(FixedOffset),
}

impl Zone {
    pub(super) fn named(name: &str) -> Option<Self> {
        match ABBREVIATIONS.iter().find(|(short, _)| *short == name) {
            Some((_, hours)) => FixedOffset::east_opt(hours * 3600).map(Self::Fixed),
            None => Tz::from_str_insensitive(name.trim_start_matches(':')).ok().map(Self::Named),
        }
    }

    /// `+9`, `+0530` or `-03:30`.
    fn of_offset(offset: &str) -> Option<Self> {
        let number: i32 = offset[1..].replace(':', "").parse().ok()?;
        let minutes = if offset.len() > 3 { number / 100 * 60 + number % 100 } else { number * 60 };
        FixedOffset::east_opt(if offset.starts_with('-') { -minutes } else { minutes } * 60).map(Self::Fixed)
    }

    fn date_at(self, now: DateTime<Utc>) -> NaiveDate {
        match self {
            Self::Local => now.with_timezone(&Local).date_naive(),
            Self::Named(zone) => now.with_timezone(&zone).date_naive(),
            Self::Fixed(zone) => now.with_timezone(&zone).date_naive(),
        }
    }

    /// Of a time that comes twice, the later: to ask too early is the worse mistake.
    fn instant(self, time: NaiveDateTime) -> Option<DateTime<Utc>> {
        match self {
            Self::Local => Local.from_local_datetime(&time).latest().map(|time| time.to_utc()),
            Self::Named(zone) => zone.from_local_datetime(&time).latest().map(|time| time.to_utc()),
            Self::Fixed(zone) => zone.from_local_datetime(&time).latest().map(|time| time.to_utc()),
        }
    }
}

/// The last time that `message` names, if it is after `now`. `zone` is the writer's, for a time that has none.
pub(crate) fn reset_time(message: &str, now: DateTime<Utc>, zone: Zone) -> Option<DateTime<Utc>> {
    // JavaScript puts a narrow space before "PM".
    let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
    let epoch = EPOCH.captures(&message).and_then(|found| DateTime::from_timestamp(found[1].parse().ok()?, 0));
    let named = LEAD.find_iter(&message).map(|lead| &message[lead.end()..]).filter_map(|rest| match wait(rest) {
        Some(wait) => now.checked_add_signed(TimeDelta::from_std(wait).ok()?),
        None => time(&TIME.captures(rest)?, now, zone),
    });
    epoch.or(named.last()).filter(|time| *time > now)
}

/// `4h59m58s`, `1.5s` or `2 days 3 hours`.
fn wait(mut text: &str) -> Option<Duration> {
    let mut seconds = None;
    while let Some(amount) = AMOUNT.captures(text) {
        text = &text[amount[0].len()..];
        if text.starts_with(|c: char| c.is_ascii_alphabetic()) {
            return None;
        }
        let unit = match amount[2].to_ascii_lowercase().as_bytes() {
            [b'm', b's'] | [b'm', b'i', b'l', ..] => 0.001,
            [b'd', ..] => 86_400.0,
            [b'h', ..] => 3600.0,
            [b'm', ..] => 60.0,
            _ => 1.0,
        };
        *seconds.get_or_insert(0.0) += amount[1].parse::<f64>().ok()? * unit;
    }
    Duration::try_from_secs_f64(seconds?).ok()
}

/// The first instant that fits all that is given, and is not long past.
fn time(found: &Captures, now: DateTime<Utc>, writers: Zone) -> Option<DateTime<Utc>> {
    let part = |name: &str| found.name(name).map(|part| part.as_str());
    let zone = part("offset").and_then(Zone::of_offset).or(part("zone").and_then(Zone::named)).unwrap_or(writers);
    let today = zone.date_at(now);
    let days =
        |count: usize| today.pred_opt().into_iter().flat_map(move |yesterday| yesterday.iter_days().take(count + 1));
    let dates: Vec<NaiveDate> = if let Some(iso) = part("iso") {
        vec![iso.parse().ok()?]
    } else if let Some(month) = part("month") {
        let month = month.parse::<Month>().ok()?.number_from_month();
        let day = part("day")?.parse().ok()?;
        match part("year") {
            Some(year) => vec![NaiveDate::from_ymd_opt(year.parse().ok()?, month, day)?],
            // A date that is months ahead is one that has passed.
            None => days(62).filter(|date| date.month() == month && date.day() == day).collect(),
        }
    } else {
        match part("weekday").map(str::to_ascii_lowercase).as_deref() {
            Some("tomorrow") => vec![today.succ_opt()?],
            Some("today") => vec![today],
            Some(name) => days(8).filter(|date| name[..3].parse::<Weekday>() == Ok(date.weekday())).collect(),
            // A bare number is no time.
            None => part("minute").or(part("half")).map(|_| days(2).collect())?,
        }
    };
    let time = time_of_day(found)?;
    dates.into_iter().filter_map(|date| zone.instant(date.and_time(time))).find(|instant| *instant > now - JUST_PASSED)
}

fn time_of_day(found: &Captures) -> Option<NaiveTime> {
    let number = |name: &str| found.name(name).and_then(|part| part.as_str().parse::<u32>().ok()).unwrap_or_default();
    let hour = match found.name("half").map(|half| half.as_str().starts_with(['p', 'P'])) {
        Some(is_afternoon) => number("hour") % 12 + if is_afternoon { 12 } else { 0 },
        None => number("hour"),
    };
    NaiveTime::from_hms_opt(hour, number("minute"), number("second"))
}
