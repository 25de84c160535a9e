//! Time zones by name, and the machine's own.

use std::sync::LazyLock;

use chrono::{Local, TimeDelta, Utc};
use chrono_tz::{TZ_VARIANTS, Tz};

use super::text::quoted;
use crate::base::error::{Error, Result};
use crate::base::limits::start_of;

pub(super) fn find(name: &str) -> Option<Tz> {
    Tz::from_str_insensitive(&name.trim().replace(' ', "_")).ok()
}

pub(super) fn named(name: &str) -> Result<Tz> {
    find(name).ok_or_else(|| {
        let advice = match nearest(name) {
            Some(zone) => format!("Did you mean {zone}?"),
            None => "Use a name like Europe/Berlin, America/New_York or UTC.".to_owned(),
        };
        Error::invalid(format!("The time zone {} is not known. {advice}", quoted(name)))
    })
}

/// The zone whose name, or whose city, is most like `name`.
fn nearest(name: &str) -> Option<Tz> {
    // The name nearest to GMT+2 is Etc/GMT+2, which lies two hours *behind* UTC.
    if name.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let name = start_of(name.trim(), 64).to_lowercase().replace(' ', "_");
    let likeness = |zone: Tz| {
        let zone = zone.name().to_lowercase();
        let like = strsim::normalized_damerau_levenshtein;
        (like(city(&name), city(&zone)), like(&name, &zone))
    };
    let close = TZ_VARIANTS.into_iter().map(|zone| (zone, likeness(zone))).filter(|(_, (city, _))| *city >= 0.7);
    close.max_by(|(_, a), (_, b)| (a.0 + a.1).total_cmp(&(b.0 + b.1))).map(|(zone, _)| zone)
}

fn city(zone: &str) -> &str {
    zone.rsplit_once('/').map_or(zone, |(_, city)| city)
}

pub(super) fn of_machine() -> Result<Tz> {
    static ZONE: LazyLock<Result<Tz>> = LazyLock::new(|| from_variable(std::env::var("TZ").ok().as_deref()));
    ZONE.clone()
}

/// The zone that a value of `TZ` stands for. It can be a name, or the path of a zone's file.
fn from_variable(value: Option<&str>) -> Result<Tz> {
    match value.map(|value| value.trim_start_matches(':')) {
        None | Some("/etc/localtime") => of_system(),
        Some("" | "UTC0") => Ok(Tz::UTC),
        Some(value) => find(value.rsplit_once("zoneinfo/").map_or(value, |(_, name)| name))
            .ok_or_else(|| unknown(&format!("TZ is {}, which is not a zone's name", quoted(value)))),
    }
}

fn of_system() -> Result<Tz> {
    let named = iana_time_zone::get_timezone().ok().and_then(|name| find(&name));
    // A bare container names no zone, and keeps UTC all year.
    let keeps_utc = |days| (Utc::now() + TimeDelta::days(days)).with_timezone(&Local).offset().local_minus_utc() == 0;
    let zone = named.or_else(|| [0, 120, 240].into_iter().all(keeps_utc).then_some(Tz::UTC));
    zone.ok_or_else(|| unknown("the system does not name it"))
}

fn unknown(cause: &str) -> Error {
    Error::invalid(format!(
        "This machine's time zone is not known: {cause}. Give the schedule a time zone, such as Europe/Berlin."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tz_variable_is_read_as_a_name_or_a_path() {
        for value in ["Asia/Tokyo", ":Asia/Tokyo", ":/usr/share/zoneinfo/Asia/Tokyo"] {
            assert_eq!(from_variable(Some(value)), Ok(Tz::Asia__Tokyo), "{value}");
        }
        assert_eq!(from_variable(Some("")), Ok(Tz::UTC));
    }

    #[test]
    fn a_tz_variable_that_names_no_zone_is_not_taken_for_utc() {
        let error = from_variable(Some("CET-1CEST,M3.5.0,M10.5.0/3")).unwrap_err();
        assert!(error.to_string().contains("TZ is \"CET-1CEST"), "{error}");
    }
}
