//! The wall times that a cron expression matches. It knows nothing of time zones.

use chrono::{Datelike, Months, NaiveDate};

use super::seconds::DAY;

/// Numbers below 64, as bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Set(pub(super) u64);

impl Set {
    pub(super) const DAYS: Self = Self::range(1, 31);
    pub(super) const MONTHS: Self = Self::range(1, 12);
    pub(super) const WEEKDAYS: Self = Self::range(0, 6);

    pub(super) const fn range(first: u32, last: u32) -> Self {
        Self((2 << last) - (1 << first))
    }

    pub(super) fn has(self, number: u32) -> bool {
        self.0 >> number & 1 == 1
    }

    pub(super) fn len(self) -> u32 {
        self.0.count_ones()
    }

    pub(super) fn iter(self) -> impl Iterator<Item = u32> {
        std::iter::successors(self.nth(0), move |number| self.first_from(number + 1))
    }

    fn nth(self, n: u32) -> Option<u32> {
        Self((0..n).fold(self.0, |bits, _| bits & bits.wrapping_sub(1))).first_from(0)
    }

    fn first_from(self, number: u32) -> Option<u32> {
        let rest = self.0 >> number;
        (rest != 0).then(|| number + rest.trailing_zeros())
    }

    fn count_below(self, number: u32) -> u32 {
        (self.0 & ((1 << number) - 1)).count_ones()
    }
}

/// A cron expression's meaning. No set in it is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Pattern {
    pub(super) seconds: Set,
    pub(super) minutes: Set,
    pub(super) hours: Set,
    pub(super) days: Set,
    pub(super) months: Set,
    /// Sunday is 0.
    pub(super) weekdays: Set,
    /// Whether a date matches by its day or its weekday alone.
    pub(super) either_day: bool,
    /// Whether the job keeps to the wall clock when that changes, rather than to real time.
    pub(super) fixed_time: bool,
}

impl Pattern {
    /// Whether any date matches. Every date of a leap year falls on each weekday sooner or later.
    pub(super) fn can_fire(&self) -> bool {
        let exists = |month| self.days.iter().any(|day| NaiveDate::from_ymd_opt(2000, month, day).is_some());
        self.either_day || self.months.iter().any(exists)
    }

    /// The first match at `wall` or later.
    pub(super) fn first_from(&self, wall: i64) -> Option<i64> {
        let (today, time) = split(wall)?;
        let passed = self.times_before(time);
        let (date, time) = if passed < self.times_a_day() && self.days_of(today).has(today.day()) {
            (today, self.nth_time(passed)?)
        } else {
            (self.first_date_from(today.succ_opt()?)?, self.nth_time(0)?)
        };
        Some(i64::from(date.to_epoch_days()) * DAY + i64::from(time))
    }

    /// The number of matches from `start` up to, but not at, `end`. It takes a step for each month.
    pub(super) fn count(&self, start: i64, end: i64) -> i64 {
        let Some((start, end)) = split(start).zip(split(end)).filter(|(start, end)| start < end) else { return 0 };
        let earlier =
            months_from(start.0).take_while(|month| (month.year(), month.month()) < (end.0.year(), end.0.month()));
        let days: i64 = earlier.map(|month| i64::from(self.days_of(month).len())).sum();
        days * i64::from(self.times_a_day()) + self.earlier_in_month(end) - self.earlier_in_month(start)
    }

    pub(super) fn times_a_day(&self) -> u32 {
        self.hours.len() * self.minutes.len() * self.seconds.len()
    }

    /// A day's nth match, counted from 0, in seconds since midnight.
    pub(super) fn nth_time(&self, n: u32) -> Option<u32> {
        let minutes = self.minutes.len();
        let seconds = self.seconds.len();
        let hour = self.hours.nth(n / seconds / minutes)?;
        let minute = self.minutes.nth(n / seconds % minutes)?;
        Some(hour * 3600 + minute * 60 + self.seconds.nth(n % seconds)?)
    }

    /// The number of a day's matches that are earlier than `time`.
    fn times_before(&self, time: u32) -> u32 {
        let (hour, minute, second) = (time / 3600, time / 60 % 60, time % 60);
        let this_minute = if self.minutes.has(minute) { self.seconds.count_below(second) } else { 0 };
        let this_hour = self.minutes.count_below(minute) * self.seconds.len() + this_minute;
        let earlier_hours = self.hours.count_below(hour) * self.minutes.len() * self.seconds.len();
        earlier_hours + if self.hours.has(hour) { this_hour } else { 0 }
    }

    fn earlier_in_month(&self, (date, time): (NaiveDate, u32)) -> i64 {
        let days = self.days_of(date);
        let today = if days.has(date.day()) { self.times_before(time) } else { 0 };
        i64::from(days.count_below(date.day()) * self.times_a_day() + today)
    }

    fn first_date_from(&self, date: NaiveDate) -> Option<NaiveDate> {
        months_from(date).find_map(|start| start.with_day(self.days_of(start).first_from(start.day())?))
    }

    /// The days that match in the month of `date`.
    fn days_of(&self, date: NaiveDate) -> Set {
        if !self.months.has(date.month()) {
            return Set(0);
        }
        let weekday_of_first = (date.weekday().num_days_from_sunday() + 35 - date.day0()) % 7;
        let six_weeks = (0..6).fold(0, |bits, _| bits << 7 | self.weekdays.0);
        let by_weekday = six_weeks >> weekday_of_first << 1;
        let days = if self.either_day { self.days.0 | by_weekday } else { self.days.0 & by_weekday };
        Set(days & Set::range(1, date.num_days_in_month().into()).0)
    }
}

/// The date, and the seconds since its midnight.
fn split(wall: i64) -> Option<(NaiveDate, u32)> {
    let date = NaiveDate::from_epoch_days(wall.div_euclid(DAY).try_into().ok()?)?;
    Some((date, wall.rem_euclid(DAY).try_into().ok()?))
}

/// `date`, then the first of each later month.
fn months_from(date: NaiveDate) -> impl Iterator<Item = NaiveDate> {
    std::iter::successors(Some(date), |date| date.with_day(1)?.checked_add_months(Months::new(1)))
}
