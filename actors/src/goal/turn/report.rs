//! What happened in a turn, with no word on what follows.

use crate::agent::{Halt, Outage, Verdict};

#[derive(Clone, Debug)]
pub(crate) enum TurnReport {
    /// The host's admission hook said no.
    Rejected,
    CouldNotStart(String),
    HaltedBeforeStart(Halt),
    Halted(Halt),
    TokenLimit(String),
    Unavailable(Outage),
    Completed(Completion),
}

/// A turn whose agent returned with no error.
#[derive(Clone, Debug, Default)]
pub(crate) struct Completion {
    pub(super) verdict: Option<Verdict>,
    /// Set if the check ran.
    pub(super) check: Option<CheckResult>,
    pub(super) progressed: bool,
    /// Whether a model gave neither a reply nor a tool call.
    pub(super) was_silent: bool,
    /// Says so if there is a cap, and the agent has turned out to report no usage.
    pub(super) uncounted: Option<String>,
}

#[derive(Clone, Debug)]
pub(super) enum CheckResult {
    Passed,
    Failed(String),
    /// Its command could not be found or run.
    Broken(String),
}
