//! The agents of one runtime, by name.

use std::sync::{Arc, Mutex};

use super::profile::UsageReports;
use super::{Agent, Profile};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::sync::lock;
use crate::value::Budget;

pub(crate) struct Member {
    pub(crate) name: String,
    pub(crate) agent: Box<dyn Agent>,
    pub(crate) profile: Profile,
    /// The profile's word, until a turn shows better.
    usage_reports: Mutex<UsageReports>,
}

impl Member {
    pub(crate) fn new(name: String, agent: impl Agent) -> Arc<Self> {
        let profile = agent.profile();
        Arc::new(Self { name, usage_reports: Mutex::new(profile.usage_reports), profile, agent: Box::new(agent) })
    }

    pub(crate) fn reports_usage(&self) -> bool {
        *lock(&self.usage_reports) != UsageReports::Never
    }

    /// Learns from a turn that counted tokens, or that ended well without.
    pub(crate) fn note_usage(&self, was_reported: bool) {
        let mut known = lock(&self.usage_reports);
        if self.profile.usage_reports == UsageReports::Perhaps && *known != UsageReports::Always {
            *known = if was_reported { UsageReports::Always } else { UsageReports::Never };
        }
    }

    /// Whether a model does its work, from which silence is no answer. A program may have nothing to print.
    pub(crate) fn is_model(&self) -> bool {
        self.profile.usage_reports != UsageReports::Never && !self.profile.concludes_by_last_line
    }

    /// Refuses a cap that could not be held to.
    pub(crate) fn check_budget(&self, budget: &Budget) -> Result<()> {
        if !budget.has_cap() || self.reports_usage() {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "The agent {:?} does not report its token usage, so a token cap cannot hold it. \
             Remove the cap, and limit the rounds or the time.",
            self.name
        )))
    }
}

#[derive(Default)]
pub(crate) struct Roster {
    pub(crate) members: Vec<Arc<Member>>,
    pub(crate) default: Option<String>,
    pub(crate) fallback: Option<Arc<Member>>,
    pub(crate) help: Option<String>,
}

impl Roster {
    pub(crate) fn all(&self) -> impl Iterator<Item = &Arc<Member>> {
        self.members.iter().chain(&self.fallback)
    }

    /// The agent for a chat that names this agent and this model.
    pub(crate) fn pick(&self, name: Option<&str>, model: Option<&str>) -> Result<Arc<Member>> {
        let names = || self.members.iter().map(|member| member.name.as_str()).collect::<Vec<_>>().join(", ");
        match (name.or(self.default.as_deref()), self.members.as_slice()) {
            (None, [only]) => Ok(only.clone()),
            (_, []) => self.fallback.clone().filter(|_| name.is_none() && model.is_some()).ok_or_else(|| {
                let help = self.help.as_deref().unwrap_or("Give the builder one.");
                Error::new(ErrorKind::Refused, format!("No agent is set up. {help}"))
            }),
            (None, _) => Err(Error::invalid(format!(
                "There are several agents and no default. Choose one of {}, or set default_agent.",
                names()
            ))),
            (Some(name), members) => members.iter().find(|member| member.name == name).cloned().ok_or_else(|| {
                Error::invalid(format!("There is no agent named {name:?}. The agents are: {}.", names()))
            }),
        }
    }
}
