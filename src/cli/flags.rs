//! Flags that several commands share.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use rota::{Error, ErrorKind, NewChat, Result, Schedule};

use super::grants::GrantFlags;
use crate::config::With;

/// What a new chat is given.
#[derive(Args)]
pub(super) struct ChatFlags {
    /// The folder to work in
    #[arg(long, value_name = "DIR", default_value = ".", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
    /// Let the agent read and write all that you can
    #[arg(long)]
    full_access: bool,
    /// An agent of the settings [default: default_agent]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// A model in place of the agent's own. With no agent set up, this and the provider's key are enough
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    #[command(flatten)]
    grants: GrantFlags,
}

impl ChatFlags {
    pub(super) fn chat(self) -> Result<NewChat> {
        let chat = NewChat::new(absolute(&self.folder)?).full_access(self.full_access);
        let chat = chat.grants(self.grants.grants()?);
        Ok(chat.with(self.agent, NewChat::agent).with(self.model, NewChat::model))
    }
}

#[derive(Args)]
#[group(id = "schedule", multiple = false)]
pub(super) struct ScheduleFlags {
    /// Five crontab fields, as in "0 9 * * 1-5", or @daily and its kin
    #[arg(long, value_name = "EXPR")]
    pub(super) cron: Option<String>,
    /// An interval, as in 15m
    #[arg(long, value_name = "DURATION")]
    pub(super) every: Option<String>,
    /// One time, as in "2030-01-05 09:00"
    #[arg(long, value_name = "TIME")]
    pub(super) at: Option<String>,
}

impl ScheduleFlags {
    pub(super) fn schedule(self) -> Option<Schedule> {
        self.cron.map(Schedule::Cron).or(self.every.map(Schedule::Every)).or(self.at.map(Schedule::At))
    }
}

/// A cap on tokens, which may be written with `_` or `,` between its thousands.
pub(super) fn tokens(text: &str) -> Result<u64, &'static str> {
    let is_grouped = text.split([',', '_']).skip(1).all(|group| group.len() == 3);
    let cap = text.trim().replace([',', '_'], "").parse().ok();
    cap.filter(|cap| is_grouped && *cap > 0).ok_or("write a whole number above 0, as in 500000")
}

/// The service may have been started anywhere, so it is given whole paths.
pub(super) fn absolute(path: &Path) -> Result<PathBuf> {
    // A shell leaves the ~ of `--folder=~/project` as it is.
    let from_home = path.strip_prefix("~").ok().and_then(|rest| Some(dirs::home_dir()?.join(rest)));
    std::path::absolute(from_home.as_deref().unwrap_or(path)).map_err(|cause| {
        Error::new(ErrorKind::Invalid, format!("Could not find {}: {cause}. Give its whole path.", path.display()))
    })
}
