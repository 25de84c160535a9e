//! What Rota knows about an agent.

use std::path::PathBuf;

/// What an [`Agent`](crate::Agent) can do and needs.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Profile {
    pub(crate) usage_reports: UsageReports,
    pub(crate) concludes_by_last_line: bool,
    pub(crate) writable: Vec<PathBuf>,
    pub(crate) secret_files: Vec<PathBuf>,
    pub(crate) secret_variables: Vec<String>,
}

impl Profile {
    /// The agent calls [`Turn::may_request`](crate::Turn::may_request) and [`Turn::count`](crate::Turn::count), so token caps can hold it.
    pub fn reports_usage(mut self) -> Self {
        self.usage_reports = UsageReports::Always;
        self
    }

    /// The same for an agent of which that is not known in advance. Caps are accepted until it ends a turn
    /// without ever having reported. That turn says so, and its goal blocks.
    pub fn may_report_usage(mut self) -> Self {
        self.usage_reports = UsageReports::Perhaps;
        self
    }

    /// The agent has no tools, so the prompt of a round or a run asks for a last line, which
    /// [`Turn::conclude_by_last_line`](crate::Turn::conclude_by_last_line) reads.
    pub fn concludes_by_last_line(mut self) -> Self {
        self.concludes_by_last_line = true;
        self
    }

    /// A file or folder that this agent may write to when confined, such as its own settings.
    pub fn writable(mut self, path: impl Into<PathBuf>) -> Self {
        self.writable.push(path.into());
        self
    }

    /// A file that holds this agent's key, which no confined agent may read.
    pub fn secret_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.secret_files.push(path.into());
        self
    }

    /// An environment variable that holds this agent's key, which shell commands do not get.
    pub fn secret_variable(mut self, name: impl Into<String>) -> Self {
        self.secret_variables.push(name.into());
        self
    }
}

/// Whether an agent tells its tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum UsageReports {
    #[default]
    Never,
    /// It shows only once the agent has worked.
    Perhaps,
    Always,
}
