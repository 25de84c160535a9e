//! What a goal, a run or a day has spent, and what it may spend.

use serde::{Deserialize, Serialize};

use super::{Cost, Usage};

/// It is passed whole, so a new cap is a field here and a case in [`Budget::reached_cap`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Budget {
    pub(crate) tokens: u64,
    pub(crate) max_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cost: Option<Cost>,
}

/// Whose budget it is.
#[derive(Clone, Copy)]
pub(crate) enum Spender {
    Goal,
    Run,
    Day,
}

impl Budget {
    pub(crate) fn spend(&mut self, usage: Usage) {
        self.tokens = self.tokens.saturating_add(usage.total());
        self.cost = Cost::sum(self.cost, usage.cost);
    }

    pub(crate) fn has_cap(&self) -> bool {
        self.max_tokens.is_some()
    }

    /// Says which cap is reached, and the way on.
    pub(crate) fn reached_cap(&self, spender: Spender) -> Option<String> {
        let cap = self.max_tokens.filter(|cap| self.tokens >= *cap)?;
        Some(match spender {
            Spender::Goal => format!("Goal reached its cap of {cap} tokens. Edit it to raise the cap, then resume."),
            Spender::Run => format!("The run reached its cap of {cap} tokens. Raise the task's max_tokens."),
            Spender::Day => format!("The daily cap of {cap} tokens is reached. Go on tomorrow, or raise daily_tokens."),
        })
    }
}
