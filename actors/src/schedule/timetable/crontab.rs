//! Reads a cron expression as Debian's crontab does.

use chrono::{Month, Weekday};

use super::pattern::{Pattern, Set};
use super::text::{self, quoted};
use crate::base::error::{Error, Result};

const NICKNAMES: [(&str, &str); 7] = [
    ("@hourly", "0 * * * *"),
    ("@daily", "0 0 * * *"),
    ("@midnight", "0 0 * * *"),
    ("@weekly", "0 0 * * 0"),
    ("@monthly", "0 0 1 * *"),
    ("@yearly", "0 0 1 1 *"),
    ("@annually", "0 0 1 1 *"),
];

pub(super) fn parse(expression: &str) -> Result<Pattern> {
    let nickname = NICKNAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(expression.trim()));
    read(nickname.map_or(expression, |(_, fields)| fields))
        .map_err(|cause| Error::invalid(format!("The cron expression {} {cause}.", quoted(expression))))
}

fn read(expression: &str) -> Result<Pattern, String> {
    // A space beside a comma does not end a field.
    let expression = expression.split(',').map(str::trim).collect::<Vec<_>>().join(",");
    let fields: Vec<_> = expression.split_whitespace().collect();
    let (second, [minute, hour, day, month, weekday]) = match fields[..] {
        [first, ..] if first.split_once('=').is_some_and(|(name, _)| name.to_uppercase().ends_with("TZ")) => {
            return Err(
                "names a time zone. Take that out, and give it as the task's \"timezone\" (--timezone)".to_owned()
            );
        }
        [name, ..] if name.starts_with('@') => {
            return Err(format!("is not known. Use one of {}", NICKNAMES.map(|(name, _)| name).join(", ")));
        }
        [minute, hour, day, month, weekday] => ("0", [minute, hour, day, month, weekday]),
        [second, minute, hour, day, month, weekday] => (second, [minute, hour, day, month, weekday]),
        _ => {
            return Err(format!(
                "needs 5 fields, not {}: minute, hour, day, month and weekday, as in \"0 9 * * 1-5\". \
                 A sixth in front gives seconds",
                fields.len()
            ));
        }
    };
    let mut pattern = Pattern {
        seconds: Field::Second.read(second)?,
        minutes: Field::Minute.read(minute)?,
        hours: Field::Hour.read(hour)?,
        days: Field::Day.read(day)?,
        months: Field::Month.read(month)?,
        weekdays: Field::Weekday.read(weekday)?,
        either_day: !day.starts_with('*') && !weekday.starts_with('*'),
        fixed_time: !minute.starts_with('*') && !hour.starts_with('*'),
    };
    if pattern.either_day && (pattern.days == Set::DAYS || pattern.weekdays == Set::WEEKDAYS) {
        pattern = Pattern { days: Set::DAYS, weekdays: Set::WEEKDAYS, either_day: false, ..pattern };
    }
    if !pattern.can_fire() {
        return Err("can never fire, since none of its months has such a day. Change the day or the month".into());
    }
    Ok(pattern)
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Second,
    Minute,
    Hour,
    Day,
    Month,
    Weekday,
}

impl Field {
    /// Its name, and its lowest and highest value.
    fn facts(self) -> (&'static str, u32, u32) {
        match self {
            Self::Second => ("second", 0, 59),
            Self::Minute => ("minute", 0, 59),
            Self::Hour => ("hour", 0, 23),
            Self::Day => ("day", 1, 31),
            Self::Month => ("month", 1, 12),
            Self::Weekday => ("weekday", 0, 7),
        }
    }

    fn read(self, text: &str) -> Result<Set, String> {
        let item = |item| self.item(item).ok_or_else(|| self.fault(item));
        let bits = text.split(',').try_fold(0, |bits, text| item(text).map(|more| bits | more))?;
        // Sunday is both 0 and 7.
        Ok(Set(if self == Self::Weekday { (bits | bits >> 7) & Set::WEEKDAYS.0 } else { bits }))
    }

    /// The values of one item of a list.
    fn item(self, item: &str) -> Option<u64> {
        let (_, lowest, highest) = self.facts();
        let (range, step) = item.split_once('/').map_or((item, None), |(range, step)| (range, Some(step)));
        let (first, last) = match range.split_once('-') {
            None if range == "*" => (lowest, highest),
            None if step.is_none() => return self.number(range).map(|number| 1 << number),
            None => (self.number(range)?, if self == Self::Weekday { 6 } else { highest }),
            Some((first, last)) => match (self.number(first)?, self.number(last)?) {
                (first @ 1.., 0) if self == Self::Weekday => (first, 7),
                ends => ends,
            },
        };
        let step = step.map_or(Some(1), digits).filter(|step| *step > 0 && first <= last)?;
        Some((first..=last).step_by(step as usize).fold(0, |bits, number| bits | 1 << number))
    }

    fn number(self, word: &str) -> Option<u32> {
        let (_, lowest, highest) = self.facts();
        let named = || match self {
            Self::Month => Some(text::name::<Month>(word)?.number_from_month()),
            Self::Weekday => Some(text::name::<Weekday>(word)?.num_days_from_sunday()),
            _ => None,
        };
        digits(word).or_else(named).filter(|number| (lowest..=highest).contains(number))
    }

    fn fault(self, item: &str) -> String {
        let (name, lowest, highest) = self.facts();
        let (range, step) = item.split_once('/').unwrap_or((item, "1"));
        let ends = range.split_once('-').and_then(|(first, last)| self.number(first).zip(self.number(last)));
        let advice = match ends {
            _ if digits(step) == Some(0) => "A step is at least 1".to_owned(),
            _ if item == "?" => "Write * for any value".to_owned(),
            Some((first, last)) if first > last => {
                format!("A range cannot run backwards: write {first}-{highest},{lowest}-{last}")
            }
            _ => {
                let names = match self {
                    Self::Month => " or jan to dec",
                    Self::Weekday => " or sun to sat",
                    _ => "",
                };
                format!("Use {lowest} to {highest}{names}, or *, a list (1,3), a range (1-5) or a step (*/2)")
            }
        };
        format!("has {} in its {name} field. {advice}", quoted(item))
    }
}

fn digits(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}
