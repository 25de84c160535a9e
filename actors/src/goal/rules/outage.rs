//! How long an unavailable provider is waited for.

use std::time::Duration;

use chrono::{DateTime, Utc};

use crate::agent::Outage;
use crate::base::duration;
use crate::base::ids::rfc3339;
use crate::base::limits::ends_of;
use crate::goal::stored::{Outlasting, StoredWait};

const FIRST_BACKOFF: Duration = Duration::from_secs(5);
const LONGEST_BACKOFF: Duration = Duration::from_secs(300);
const REASON_BYTES: usize = 1_000;

/// The next wait, and the count that includes it. An error is the cause with which the turn ends.
pub(in crate::goal) fn wait_for_provider(
    outage: &Outage,
    so_far: Option<Outlasting>,
    patience: Option<Duration>,
    now: DateTime<Utc>,
) -> Result<(StoredWait, Outlasting), String> {
    let cause = outage.cause.trim();
    let named = outage.until.filter(|time| *time > now);
    let comes_back = named.map(|time| format!(" It says to try again at {}.", rfc3339(time))).unwrap_or_default();
    let Some(patience) = patience else {
        return Err(format!("{cause}{comes_back} With `patience` in the settings, a goal or a run waits for that."));
    };
    let Outlasting { since, waits } = so_far.unwrap_or(Outlasting { since: now, waits: 0 });
    let end_of_patience = duration::after(since, patience);
    let backoff = FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(waits)).min(LONGEST_BACKOFF);
    let after_backoff = duration::after(now, backoff).min(end_of_patience);
    let patience = duration::format(patience);
    let until = match named {
        Some(time) if time > end_of_patience => {
            return Err(format!("{cause}{comes_back} That is beyond the patience of {patience}."));
        }
        Some(time) if waits == 0 => time,
        // A provider that keeps naming a moment from now must not be asked in a tight loop.
        Some(time) => time.max(after_backoff),
        None if now >= end_of_patience => {
            return Err(format!("{cause} The provider was still unavailable after the patience of {patience}."));
        }
        None => after_backoff,
    };
    let on_one_line = ends_of(cause, REASON_BYTES).split_whitespace().collect::<Vec<_>>().join(" ");
    let wait = StoredWait { until, reason: on_one_line, is_outage: true };
    Ok((wait, Outlasting { since, waits: waits.saturating_add(1) }))
}
