//! Reads a time as people write it. Where there are two readings, it names both and takes neither.

mod parts;

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, TimeZone, Utc};
use chrono_tz::{OffsetName, Tz};

use self::parts::{DateParts, Piece};
use super::changes;
use super::seconds::LAST_INSTANT;
use super::text::{Cause, like, quoted};
use crate::base::error::{Error, Result};

pub(super) fn parse(text: &str, zone: Tz) -> Result<DateTime<Utc>> {
    read(text, zone).map_err(|cause| Error::invalid(format!("The time {} {cause}.", quoted(text))))
}

fn read(text: &str, zone: Tz) -> Result<DateTime<Utc>, Cause> {
    let parts = DateParts::read(text)?;
    let wall = date(&parts)?.and_time(NaiveTime::MIN) + since_midnight(&parts)?;
    let zone = parts.zone.unwrap_or(zone);
    let time = match (parts.offset, &parts.abbreviation) {
        (Some(offset), _) => Some((wall - TimeDelta::seconds(offset)).and_utc()),
        (None, Some(abbreviation)) => Some(by_abbreviation(wall, zone, abbreviation)?),
        (None, None) => changes::reaching(wall, zone).map(|time| time.to_utc()),
    };
    let time = time.filter(|time| (0..=LAST_INSTANT).contains(&time.timestamp()));
    time.ok_or_else(|| "is not in the years 1970 to 9999".to_owned())
}

fn date(parts: &DateParts) -> Result<NaiveDate, Cause> {
    use Piece::{Month, Number, Year};
    let (year, month, day) = match parts.date[..] {
        [Year(year), Number(month) | Month(month), Number(day)]
        | [Year(year), Number(day), Month(month)]
        | [Month(month), Number(day), Year(year)]
        | [Number(day), Month(month), Year(year)] => (year, month, day),
        [Number(a @ 1..=12), Number(b @ 1..=12), Year(year)] if a != b => {
            return Err(format!(
                "is ambiguous, since the day or the month could come first. \
                 Write {year}-{b:02}-{a:02} or {year}-{a:02}-{b:02}"
            ));
        }
        [Number(a), Number(b), Year(year)] => (year, a.min(b), a.max(b)),
        _ => return Err(like("needs a day, a month and a year of four digits")),
    };
    let date = NaiveDate::from_ymd_opt(year, month, day).ok_or_else(|| like("has a date that does not exist"))?;
    if parts.weekday.is_some_and(|weekday| weekday != date.weekday()) {
        return Err(format!("has the wrong weekday: {}. Correct one of them", date.format("%-d %B %Y is a %A")));
    }
    Ok(date)
}

fn since_midnight(parts: &DateParts) -> Result<TimeDelta, Cause> {
    let [hour, minute, second] = match (parts.time.unwrap_or_default(), parts.afternoon) {
        (time @ ([0..24, 0..60, 0..60] | [24, 0, 0]), None) => time,
        ([hour @ 1..=12, minute @ 0..60, second @ 0..60], Some(afternoon)) => {
            [hour % 12 + if afternoon { 12 } else { 0 }, minute, second]
        }
        _ => return Err("has a time of day that does not exist. Write it like 21:30 or 9:30 pm".to_owned()),
    };
    Ok(TimeDelta::seconds((hour * 3600 + minute * 60 + second).into()))
}

/// Abbreviations are not unique (CST is in Chicago, Havana and Shanghai), so only the zone's own counts.
fn by_abbreviation(wall: NaiveDateTime, zone: Tz, abbreviation: &str) -> Result<DateTime<Utc>, Cause> {
    let readings = zone.from_local_datetime(&wall);
    let is_named =
        |time: &DateTime<Tz>| time.offset().abbreviation().is_some_and(|a| a.eq_ignore_ascii_case(abbreviation));
    let time = [readings.earliest(), readings.latest()].into_iter().flatten().find(is_named);
    time.map(|time| time.to_utc()).ok_or_else(|| {
        format!(
            "is ambiguous, since {} is not what {zone} calls its time on that date. \
             Leave it out, or write an offset like -05:00 or a zone like America/New_York",
            abbreviation.to_uppercase()
        )
    })
}
