//! The flags that give grants, and the lines that show them.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use rota::{Grants, Network, Result};

use super::flags::absolute;
use super::terminal::Card;
use crate::words;

const GRANTS: &str = "Grants";

#[derive(Args)]
pub(super) struct GrantFlags {
    /// Give it a secret of `rota secret list`, as a variable. Repeat it for more
    #[arg(long = "secret", value_name = "NAME", value_delimiter = ',', help_heading = GRANTS)]
    secrets: Vec<String>,
    /// The hosts that it may reach, in place of those of the settings
    #[arg(long, value_name = "all|none|HOST,…", help_heading = GRANTS)]
    network: Option<Network>,
    /// One more place that it may write to. Repeat it for more
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath, help_heading = GRANTS)]
    writable: Vec<PathBuf>,
}

impl GrantFlags {
    pub(super) fn grants(self) -> Result<Grants> {
        let mut grants = Grants::default();
        grants.secrets = self.secrets;
        grants.network = self.network;
        grants.writable = self.writable.iter().map(|path| absolute(path)).collect::<Result<_>>()?;
        Ok(grants)
    }
}

impl Card {
    /// A line for each kind of grant that is given.
    pub(super) fn grants(self, grants: &Grants) -> Self {
        words::grants(grants).into_iter().fold(self, |card, (label, granted)| card.field(label, granted))
    }
}
