//! When a server says to come back.

use std::time::Duration;

use chrono::{DateTime, Utc};
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::agents::outage::{Zone, reset_time};

/// A number of seconds that is larger counts from 1970.
const YEARS_OF_SECONDS: f64 = 1e9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NamedTime {
    After(Duration),
    At(DateTime<Utc>),
}

impl NamedTime {
    pub(crate) fn wait_from(self, now: DateTime<Utc>) -> Duration {
        match self {
            Self::After(wait) => wait,
            Self::At(time) => (time - now).to_std().unwrap_or_default(),
        }
    }

    /// Reads a refusal: its headers, its `error` object and its message.
    pub(super) fn of(status: u16, headers: &HeaderMap, error: &Value, message: &str) -> Option<Self> {
        let headers = Headers(headers);
        let servers_now = headers.text("date").and_then(date);
        let now = servers_now.unwrap_or_else(Utc::now);
        let named = headers
            .retry_after()
            .or_else(|| in_fields(error))
            .or_else(|| in_message(message, now))
            // These come with every answer, so they count only when a limit is what refused it.
            .or_else(|| headers.latest_reset(now).filter(|_| status == 429))?;
        // By the server's own clock, where it shows it, since this machine's may be off.
        Some(servers_now.map_or(named, |now| Self::After(named.wait_from(now))))
    }

    /// Seconds to wait, seconds or milliseconds since 1970, a date, or a duration such as `6m0s`.
    fn parse(text: &str) -> Option<Self> {
        match text.parse::<f64>() {
            Ok(number) if number > 1000.0 * YEARS_OF_SECONDS => {
                DateTime::from_timestamp_millis(number as i64).map(Self::At)
            }
            Ok(number) if number > YEARS_OF_SECONDS => DateTime::from_timestamp(number.ceil() as i64, 0).map(Self::At),
            Ok(number) => Duration::try_from_secs_f64(number).ok().map(Self::After),
            Err(_) => date(text).map(Self::At).or_else(|| humantime::parse_duration(text).ok().map(Self::After)),
        }
    }
}

struct Headers<'a>(&'a HeaderMap);

impl Headers<'_> {
    fn text(&self, name: &str) -> Option<&str> {
        Some(self.0.get(name)?.to_str().ok()?.trim())
    }

    /// The standard header, or OpenAI's finer one.
    fn retry_after(&self) -> Option<NamedTime> {
        let milliseconds = self.text("retry-after-ms").and_then(|text| text.parse::<f64>().ok());
        let wait = milliseconds.and_then(|milliseconds| Duration::try_from_secs_f64(milliseconds / 1000.0).ok());
        wait.map(NamedTime::After).or_else(|| NamedTime::parse(self.text("retry-after")?))
    }

    /// Of the limits that headers such as `x-ratelimit-reset-tokens` describe, and that have nothing left.
    fn latest_reset(&self, now: DateTime<Utc>) -> Option<NamedTime> {
        let resets = self.0.keys().map(|name| name.as_str()).filter(|name| name.contains("ratelimit"));
        let is_used_up = |reset: &&str| match self.text(&reset.replace("reset", "remaining")) {
            Some(remaining) => remaining == "0",
            None => reset.ends_with("ratelimit-reset") || reset.ends_with("unified-reset"),
        };
        let used_up = resets.filter(|name| name.contains("reset")).filter(is_used_up);
        used_up.filter_map(|name| NamedTime::parse(self.text(name)?)).max_by_key(|named| named.wait_from(now))
    }
}

/// Gemini has `"retryDelay": "34s"` among the details, and OpenAI's usage limits `resets_at`.
fn in_fields(error: &Value) -> Option<NamedTime> {
    let delays = error["details"].as_array().into_iter().flatten().map(|detail| &detail["retryDelay"]);
    let fields = ["resets_in_seconds", "resets_at", "retry_after"].map(|name| &error[name]);
    delays.chain(fields).chain([&error["metadata"]["headers"]["X-RateLimit-Reset"]]).find_map(|field| match field {
        Value::Number(number) => NamedTime::parse(&number.to_string()),
        field => NamedTime::parse(field.as_str()?),
    })
}

fn in_message(message: &str, now: DateTime<Utc>) -> Option<NamedTime> {
    let time = reset_time(message, now, Zone::Named(chrono_tz::UTC))?;
    Some(NamedTime::After(NamedTime::At(time).wait_from(now)))
}

fn date(text: &str) -> Option<DateTime<Utc>> {
    DateTime::parse_from_rfc2822(text).or_else(|_| DateTime::parse_from_rfc3339(text)).ok().map(|date| date.to_utc())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const NOW: &str = "Sat, 05 Jan 2030 09:00:00 GMT";

    fn seconds(status: u16, headers: &[(&'static str, &str)], error: Value) -> Option<u64> {
        let all = headers.iter().chain(&[("date", NOW)]);
        let headers = all.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        let named = NamedTime::of(status, &headers, &error, error["message"].as_str().unwrap_or_default())?;
        Some(named.wait_from(Utc::now()).as_secs())
    }

    #[test]
    fn the_time_is_read_from_any_providers_headers() {
        let cases: [&[_]; 8] = [
            &[("retry-after", "5400")],
            &[("retry-after", "Sat, 05 Jan 2030 10:30:00 GMT")],
            &[("retry-after", "1"), ("retry-after-ms", "5400000")],
            &[("x-ratelimit-reset", "1893839400000")],
            &[
                ("anthropic-ratelimit-unified-reset", "1893839400"),
                ("anthropic-ratelimit-unified-7d-reset", "1899999999"),
            ],
            &[
                ("anthropic-ratelimit-tokens-reset", "2030-01-05T10:30:00Z"),
                ("anthropic-ratelimit-tokens-remaining", "0"),
            ],
            &[("ratelimit-reset", "5400")],
            &[
                ("x-ratelimit-reset-tokens", "1h30m0s"),
                ("x-ratelimit-remaining-tokens", "0"),
                ("x-ratelimit-reset-requests", "20h"),
                ("x-ratelimit-remaining-requests", "7"),
            ],
        ];
        for headers in cases {
            assert_eq!(seconds(429, headers, Value::Null), Some(5400), "{headers:?}");
        }
    }

    #[test]
    fn the_time_is_read_from_any_providers_body() {
        for error in [
            json!({"details": [{"@type": "QuotaFailure"}, {"retryDelay": "5400.5s"}]}),
            json!({"type": "usage_limit_reached", "resets_at": 1_893_839_400}),
            json!({"resets_in_seconds": 5400}),
            json!({"metadata": {"headers": {"X-RateLimit-Reset": "1893839400000"}}}),
            json!({"message": "Limit 100000, Used 99000. Please try again in 1h30m0.2s. Need more?"}),
            json!({"message": "You will regain access on 2030-01-05 at 10:30 UTC."}),
        ] {
            assert_eq!(seconds(429, &[], error.clone()), Some(5400), "{error}");
        }
    }

    #[test]
    fn what_names_no_time_gives_none() {
        assert_eq!(seconds(503, &[("x-ratelimit-reset", "5400")], Value::Null), None);
        for nonsense in ["soon", "-5", "NaN", "1e300", ""] {
            assert_eq!(seconds(429, &[("retry-after", nonsense)], Value::Null), None, "{nonsense}");
        }
    }
}
