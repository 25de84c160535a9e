//! Reads from an error's words whether a provider is unavailable, and until when.
//!
//! An agent program tells no more than that. The tests hold what the real ones print.

mod reset;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use regex_lite::Regex;
use rota_actors::{Outage, Turn, TurnError};

pub(super) use reset::{Zone, reset_time};

use crate::sandbox::Program;

/// No wait ends these, though some come with a 429.
const OUT_OF_CREDIT: [&str; 13] = [
    "insufficient_quota",
    "insufficient balance",
    "insufficient credit",
    "insufficient funds",
    "credit balance",
    "credit_balance",
    "out of credits",
    "credits are depleted",
    "spend_limit",
    "spend limit",
    "spend cap",
    "billing_hard_limit",
    NOT_IN_THE_PLAN,
];
const NOT_IN_THE_PLAN: &str = "limit: 0,";

/// The same, in the words that are left when a program has dropped the error's code.
const UNPAID: [&str; 2] = ["your plan and billing details", "out of usage credits"];

/// How many of a program's last lines can hold its reason for ending.
const LAST_LINES: usize = 3;

static USAGE_LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(hit|reached) your .{0,40}limit|usage.?limit|(hour|session|daily|weekly|opus|sonnet) limit|limit reached.{0,6}resets
        |out of extra usage|quota exceeded for|exhausted your|quota will reset",
    )
});

static UNAVAILABLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"rate.?limit|too many requests|overloaded|high demand|at capacity|no capacity|resource.{0,10}exhausted
        |(api error|status|statuscode|http|code)\W{0,4}(408|429|5\d\d)\b|\(429\)|service unavailable|bad gateway
        |internal server error|gateway time-?out|(unable to|cannot) connect to api|api error\W+(connection|request timed out)
        |^request timed out|stream disconnected|error sending request|connection failed|fetch failed"#,
    )
});

/// A wrong key or a bad request, which some programs report with words of the other kind around it.
static REFUSED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(api error|status|statuscode|code)\W{0,4}(40[0-5]|413|422)\b|content_filter|request too large")
});

/// How the agent programs begin a line that says why they stop, also when they are asked for JSON.
static ANNOUNCED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^\{.*"(is_error":true|error":)|^\W{0,4}(\[?\d{4}-\S+ )?(error\b|api error|\w+(quota|api)error|an unexpected critical error|you.{1,3}(ve|re|have) 
        |claude|request timed out|unable to connect to api|repeated 529|[\w -]{0,20}limit (reached|exceeded)|quota exceeded for)"#,
    )
});

static COLOURS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*m"));

/// Compiles a pattern of this module: in any letter case, and with its lines joined.
fn pattern(lines: &str) -> Regex {
    let joined: String = lines.lines().map(str::trim_start).collect();
    Regex::new(&format!("(?i){joined}")).expect("the pattern is a constant, and its tests compile it")
}

/// `lower` is in lower case.
pub(super) fn is_out_of_credit(lower: &str) -> bool {
    OUT_OF_CREDIT.iter().any(|phrase| lower.contains(phrase))
}

/// Whether it speaks of a plan's allowance, which comes back at a set time.
pub(super) fn is_usage_limit(text: &str) -> bool {
    USAGE_LIMIT.is_match(text)
}

/// Whether an error says that its provider is unavailable for now.
pub(super) fn is_outage(error: &str) -> bool {
    let lower = error.to_lowercase();
    let passes =
        ["reset", "retry in", "try again at", "try again in", "regain"].iter().any(|word| lower.contains(word));
    let is_unpaid = UNPAID.iter().any(|phrase| lower.contains(phrase)) && !passes;
    // Gemini names a wait even for a model that the plan does not include.
    if is_usage_limit(error) && passes && !lower.contains(NOT_IN_THE_PLAN) {
        return true;
    }
    (is_usage_limit(error) || UNAVAILABLE.is_match(error) || lower.contains("retry in"))
        && !(is_out_of_credit(&lower) || is_unpaid || REFUSED.is_match(error))
}

/// The line at the end of a program's output that says so. The rest may be a reply, which can say anything.
pub(super) fn outage_in(output: &str) -> Option<String> {
    let output = without_colours(output);
    let is_trace = |line: &&str| line.starts_with([' ', '\t', '}', ']']) || line.trim().is_empty();
    let lines: Vec<_> = output.lines().rev().filter(|line| !is_trace(line)).take(LAST_LINES).collect();
    let announced = lines.iter().position(|line| ANNOUNCED.is_match(line))?;
    // A provider's message can have several lines.
    let message = lines[..=announced].iter().rev().copied().collect::<Vec<_>>().join(" ");
    is_outage(&message).then_some(message)
}

pub(super) fn without_colours(text: &str) -> String {
    COLOURS.replace_all(text, "").into_owned()
}

/// The error of a turn whose program met an outage, with the time that `said` names.
pub(super) fn program_is_unavailable(program: &Program, turn: &Turn, cause: String, said: &str) -> TurnError {
    let own = program.env.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let zone = own.chain(turn.variables()).filter(|(name, _)| *name == "TZ").last();
    let zone = zone.and_then(|(_, name)| Zone::named(name)).unwrap_or(Zone::Local);
    TurnError::Unavailable(Outage::new(cause).until(reset_time(said, turn.now(), zone)))
}
