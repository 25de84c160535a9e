//! What only the runtime asks of a timetable. What an owner sees is tested in `tests/runtime/schedules`.

use chrono::{TimeDelta, TimeZone};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use std::time::Duration;

use super::seconds::DAY;
use super::*;

fn time(text: &str) -> DateTime<Utc> {
    text.parse().unwrap()
}

fn cron(expression: &str, zone: &str) -> Timetable {
    Timetable::new(&Schedule::cron(expression), Some(zone)).unwrap()
}

fn count(timetable: &Timetable, after: &str, until: &str) -> u64 {
    timetable.between(time(after), time(until), time(after)).map_or(0, |span| span.count)
}

#[test]
fn every_second_of_ten_years_is_counted() {
    let timetable = cron("* * * * * *", "America/New_York");
    let after = time("2026-01-01T00:00:00Z");
    let until = time("2036-01-01T00:00:00Z");
    let span = Span { first: Slot(after + TimeDelta::seconds(1)), last: Slot(until), count: 3652 * 86_400 };
    assert_eq!(timetable.between(after, until, after), Some(span));
}

#[test]
fn a_daily_job_counts_once_a_day_through_a_century_of_clock_changes() {
    for expression in ["30 1 * * *", "30 2 * * *"] {
        let timetable = cron(expression, "America/New_York");
        assert_eq!(count(&timetable, "2000-01-01T00:00:00Z", "2100-01-01T00:00:00Z"), 36_525, "{expression}");
    }
}

#[test]
fn a_clock_gone_wild_gets_slots_that_can_be_stored() {
    let earliest = DateTime::<Utc>::MIN_UTC;
    let latest = DateTime::<Utc>::MAX_UTC;
    for schedule in [Schedule::cron("* * * * * *"), Schedule::every(Duration::from_secs(1))] {
        let timetable = Timetable::new(&schedule, Some("Pacific/Kiritimati")).unwrap();
        let span = timetable.between(earliest, latest, latest).unwrap();
        assert_eq!([span.first, span.last].map(|s| s.to_string()), ["1970-01-01T00:00:00Z", "9999-12-31T23:59:59Z"]);
        assert_eq!(span.count, LAST_INSTANT.unsigned_abs() + 1);
        assert_eq!(timetable.slots(latest, earliest).next(), None);
    }
}

#[test]
fn an_interval_keeps_its_grid_whenever_it_is_asked() {
    let timetable = Timetable::new(&Schedule::Every("15m".into()), Some("UTC")).unwrap();
    let next = |after| timetable.slots(time(after), time("2030-01-05T09:07:30.900Z")).next().unwrap().to_string();
    assert_eq!(next("2030-01-05T09:07:30.900Z"), "2030-01-05T09:22:30Z");
    assert_eq!(next("2030-03-01T00:00:00Z"), "2030-03-01T00:07:30Z");
    assert_eq!(next("2029-01-01T00:10:00Z"), "2029-01-01T00:22:30Z", "the clock was set back");
}

#[test]
fn a_one_off_lies_in_the_stretch_that_ends_with_it() {
    let timetable = Timetable::new(&Schedule::at("2030-01-05 09:00"), Some("UTC")).unwrap();
    assert_eq!(timetable.one_off(), Some(Slot(time("2030-01-05T09:00:00Z"))));
    assert_eq!(count(&timetable, "2030-01-05T08:59:59Z", "2030-01-05T09:00:00Z"), 1);
    assert_eq!(count(&timetable, "2030-01-05T09:00:00Z", "2031-01-01T00:00:00Z"), 0);
}

#[test]
fn no_zone_changes_its_clocks_where_the_search_for_changes_has_ended() {
    for zone in chrono_tz::TZ_VARIANTS {
        let offset = |year, month| zone.offset_from_utc_date(&chrono::NaiveDate::from_ymd_opt(year, month, 1).unwrap());
        assert!((1..=12).all(|month| offset(2100, month) == offset(2500, 1)), "{zone}");
    }
}

const CHANGES: &[(&str, &str)] = &[
    ("America/New_York", "2025-03-09T07:00:00Z"),
    ("America/New_York", "2025-11-02T06:00:00Z"),
    ("America/Sao_Paulo", "2018-02-18T02:00:00Z"),
    ("America/Sao_Paulo", "2018-11-04T03:00:00Z"),
    ("Australia/Lord_Howe", "2025-04-05T15:00:00Z"),
    ("Australia/Lord_Howe", "2025-10-04T15:30:00Z"),
    ("Pacific/Apia", "2011-12-30T10:00:00Z"),
    ("UTC", "2028-03-01T00:00:00Z"),
];

fn schedules() -> impl Strategy<Value = Schedule> {
    let times = "(0|0|7,59) (\\*/5|0|30|0,15,30,45|10-20|59) (\\*|\\*/2|0-23|0|1|2|2,3|1-3|23)";
    let days = "(\\*|\\*|\\*|1-9|\\*/2|29-31) (\\*|\\*|2-11) (\\*|\\*|\\*|0|1-5|5-6)";
    prop_oneof![
        9 => (times, days).prop_map(|(times, days)| Schedule::cron(format!("{times} {days}"))),
        1 => (600..100_000_u64).prop_map(|seconds| Schedule::every(Duration::from_secs(seconds))),
    ]
}

/// Seconds from a change of the clock: often just beside it, or on a slot.
fn distances() -> impl Strategy<Value = TimeDelta> {
    let quarters = (-8..=8_i64, -1..=1_i64).prop_map(|(quarters, seconds)| quarters * 900 + seconds);
    prop_oneof![-1..=1_i64, quarters, -2 * DAY..2 * DAY].prop_map(TimeDelta::seconds)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_stretch_holds_the_slots_that_are_met_one_by_one(
        schedule in schedules(), (zone, change) in select(CHANGES), a in distances(), b in distances(),
    ) {
        let timetable = Timetable::new(&schedule, Some(zone)).unwrap();
        let since = time(change);
        let after = time(change) + a.min(b);
        let until = time(change) + a.max(b);
        let slots: Vec<_> = timetable.slots(after, since).take_while(|slot| slot.time() <= until).collect();
        let span = slots.first().zip(slots.last()).map(|(&first, &last)| Span { first, last, count: slots.len() as u64 });
        prop_assert_eq!(timetable.between(after, until, since), span);
    }
}
