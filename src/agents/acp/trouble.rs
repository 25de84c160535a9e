//! The ways in which an agent says that a turn failed.

use agent_client_protocol::{Error, ErrorCode};
use serde_json::Value;

use crate::agents::outage::is_outage;

/// How much of an agent's words is quoted.
const LONGEST_QUOTE: usize = 1000;

/// Claude Code's and Codex's names for errors that pass.
const PASSING_KINDS: [&str; 9] = [
    "rate_limit",
    "overloaded",
    "server_error",
    "rateLimitExceeded",
    "serverOverloaded",
    "internalServerError",
    "httpConnectionFailed",
    "responseStreamConnectionFailed",
    "responseStreamDisconnected",
];

/// Why a request to the agent failed.
pub(super) struct Trouble {
    pub(super) cause: String,
    /// Whether its provider is unavailable for now.
    pub(super) is_outage: bool,
}

impl Trouble {
    pub(super) fn new(cause: String) -> Self {
        Self { cause, is_outage: false }
    }

    /// The agent answered with an error.
    pub(super) fn of_error(agent: &str, error: &Error) -> Self {
        let data = error.data.as_ref().unwrap_or(&Value::Null);
        let message = error.message.trim_end_matches('.');
        let details = match [&data["details"], &data["message"], data].into_iter().find_map(Value::as_str) {
            Some(details) => format!(" ({:.LONGEST_QUOTE$})", details.trim_end_matches('.')),
            None if data.is_null() || data.get("errorKind").is_some() => String::new(),
            None => format!(" ({:.LONGEST_QUOTE$})", data.to_string()),
        };
        let words = format!("{message:.LONGEST_QUOTE$}{details}");
        if error.code == ErrorCode::AUTH_REQUIRED {
            let way_out = "Log in with the agent's own command, as the user that runs Rota.";
            return Self::new(format!("{agent} answered: {words}. {way_out}"));
        }
        // Gemini CLI uses the HTTP status as the code, but 500 for any error that has none.
        let has_passing_status = matches!(i32::from(error.code), 429 | 502..=529);
        let has_passing_kind = [&data["errorKind"], &data["codexErrorInfo"]].into_iter().any(is_passing);
        let is_outage = has_passing_status || has_passing_kind || is_outage(&words);
        Self { cause: format!("{agent} answered: {words}."), is_outage }
    }
}

/// `kind` is a name, or an object that has the name as its key and may give a status.
fn is_passing(kind: &Value) -> bool {
    match kind.as_object().and_then(|fields| fields.iter().next()) {
        Some((name, details)) => match details["httpStatusCode"].as_u64() {
            Some(status) => matches!(status, 408 | 429 | 500..),
            None => PASSING_KINDS.contains(&name.as_str()),
        },
        None => kind.as_str().is_some_and(|name| PASSING_KINDS.contains(&name)),
    }
}

/// What an agent has hinted at in `_meta` during a turn. codex-acp ends a failed turn as if all were well.
#[derive(Default)]
pub(super) struct Signs {
    has_system_error: bool,
    /// The latest error that was not going to be retried, or the failure of the session.
    failure: Option<Trouble>,
    /// The latest piece of the reply, which is where the words of a system error go.
    last_words: String,
}

impl Signs {
    pub(super) fn hear(&mut self, text: &str) {
        self.last_words = format!("{:.LONGEST_QUOTE$}", text.trim());
    }

    pub(super) fn read(&mut self, meta: &Value) {
        match meta["codex"]["threadStatus"]["type"].as_str() {
            Some("systemError") => self.has_system_error = true,
            Some("active") => self.has_system_error = false,
            _ => {}
        }
        let quote = |parts: [&Value; 2]| {
            format!("{:.LONGEST_QUOTE$}", parts.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "))
        };
        let error = &meta["codex"]["error"];
        if error["willRetry"] == false {
            let cause = quote([&error["message"], &error["additionalDetails"]]);
            self.failure =
                Some(Trouble { is_outage: is_passing(&error["codexErrorInfo"]) || is_outage(&cause), cause });
        }
        let failure = &meta["jetbrains"]["air"]["sessionFailure"];
        if failure.is_object() && failure["severity"] != "warning" {
            let cause = quote([&failure["title"], &failure["details"]]);
            let says_retry = failure["actions"].as_array().is_some_and(|actions| actions.contains(&"retry".into()));
            let passes = failure["category"] == "connection" || (failure["category"] == "limit" && says_retry);
            self.failure = Some(Trouble { is_outage: passes || is_outage(&cause), cause });
        }
    }

    pub(super) fn last_words(&self) -> &str {
        &self.last_words
    }

    /// The failure of a turn that the agent called finished, if it was one.
    pub(super) fn trouble(&mut self, agent: &str) -> Option<Trouble> {
        let system_error = || Trouble { is_outage: is_outage(&self.last_words), cause: self.last_words.clone() };
        let trouble = self.failure.take().or_else(|| self.has_system_error.then(system_error))?;
        let cause = match trouble.cause.as_str() {
            "" => format!("{agent} reported a failure, and gave no reason."),
            words => format!("{agent} reported a failure: {words}"),
        };
        Some(Trouble { cause, ..trouble })
    }
}
