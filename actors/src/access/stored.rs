//! Grants, as the records of chats and tasks keep them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::value::{Grants, Network};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StoredGrants {
    secrets: Vec<String>,
    /// With their links resolved when they were given.
    writable: Vec<PathBuf>,
    network: Option<Network>,
}

impl StoredGrants {
    /// Most records have none, and so pay for none.
    pub(crate) fn of(grants: Grants) -> Option<Box<Self>> {
        let is_any = !grants.is_empty();
        let Grants { secrets, writable, network } = grants;
        is_any.then(|| Box::new(Self { secrets, writable, network }))
    }

    pub(crate) fn read(stored: Option<&Self>) -> Grants {
        let Self { secrets, writable, network } = stored.cloned().unwrap_or_default();
        Grants { secrets, writable, network }
    }
}
