//! Words in what a user wrote, and in what is said of it.

use std::str::FromStr;

use crate::base::limits::start_of;

/// What is wrong with a time, as the rest of a sentence that begins with it.
pub(super) type Cause = String;

/// A month or a weekday by its English name, whole or short, in any letter case.
pub(super) fn name<T: FromStr>(word: &str) -> Option<T> {
    let is_longer_short = ["sept", "tues", "thur", "thurs"].iter().any(|short| short.eq_ignore_ascii_case(word));
    if is_longer_short { &word[..3] } else { word }.parse().ok()
}

/// What a user wrote, fit to stand in a message.
pub(super) fn quoted(text: &str) -> String {
    format!("{:?}", start_of(text.trim(), 80))
}

pub(super) fn like(cause: &str) -> Cause {
    format!("{cause}. Write it like 2030-01-05 09:00")
}
