//! What an agent has learned from a server's refusals, so that each costs one request and not one a turn.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::agents::Api;

#[derive(Clone, Copy, Default)]
pub(crate) struct Quirks {
    /// The one of OpenAI's two APIs that serves the model, if it is not the one that was tried first.
    pub(crate) api: Option<Api>,
    pub(crate) reasoning: ReasoningRule,
}

/// What a server wants of the reasoning in its earlier replies.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum ReasoningRule {
    /// It takes back what it gave.
    #[default]
    AsGiven,
    /// Every reply must have some, even one whose reasoning is lost. DeepSeek and Kimi ask this.
    Required,
    Refused,
}

#[derive(Default)]
pub(crate) struct QuirksByModel(Mutex<HashMap<(Api, String), Quirks>>);

impl QuirksByModel {
    pub(super) fn get(&self, api: Api, model: &str) -> Quirks {
        self.lock().get(&(api, model.to_owned())).copied().unwrap_or_default()
    }

    pub(super) fn set(&self, api: Api, model: &str, quirks: Quirks) {
        self.lock().insert((api, model.to_owned()), quirks);
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<(Api, String), Quirks>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
