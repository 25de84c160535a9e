//! `runs.json` and `state.json`: the run history and the claims, as they travel with the folder.
//!
//! The database has both first, so these files are written a moment later, and a lost or old one
//! never lets a slot run again.

use std::io::{self, Read};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::claims::Claims;
use super::stored::{StoredRun, upsert};
use crate::base::disk;
use crate::base::error::{Doing, Error, ErrorKind, Result};
use crate::base::ids::RunId;

const RUNS: &str = "runs.json";
const STATE: &str = "state.json";
const FORMAT: u32 = 1;
const LARGEST: u64 = 32 << 20;

#[derive(Serialize, Deserialize)]
struct RunsFile {
    format: u32,
    /// Oldest first.
    runs: Vec<StoredRun>,
}

#[derive(Serialize, Deserialize)]
struct StateFile {
    format: u32,
    claimed: Claims,
}

#[derive(Deserialize)]
struct Format {
    format: u32,
}

#[derive(Default)]
pub(super) struct Journal {
    /// Oldest first.
    pub(super) runs: Vec<StoredRun>,
    pub(super) claims: Claims,
    /// Says which damaged files were set aside.
    pub(super) damage: Option<String>,
}

impl Journal {
    /// Reads both files, and lays the entries that they do not have yet over them.
    pub(super) fn read(folder: &Path, unwritten: Vec<StoredRun>, withdrawn: &[RunId]) -> Result<Self> {
        let mut journal = Self::default();
        journal.runs = journal.load::<RunsFile>(folder, RUNS)?.map(|file| file.runs).unwrap_or_default();
        journal.claims = journal.load::<StateFile>(folder, STATE)?.map(|file| file.claimed).unwrap_or_default();
        journal.runs.retain(|run| !withdrawn.contains(&run.id));
        unwritten.into_iter().for_each(|run| upsert(&mut journal.runs, run));
        Ok(journal)
    }

    pub(super) fn write(self, folder: &Path) -> Result<()> {
        disk::replace(&folder.join(RUNS), &disk::json(&RunsFile { format: FORMAT, runs: self.runs })?)?;
        disk::replace(&folder.join(STATE), &disk::json(&StateFile { format: FORMAT, claimed: self.claims })?)?;
        disk::sync_folder(folder)
    }

    fn load<T: DeserializeOwned>(&mut self, folder: &Path, name: &str) -> Result<Option<T>> {
        let path = folder.join(name);
        let mut bytes = Vec::new();
        let cause = match disk::open_regular(&path).and_then(|(file, _)| file.take(LARGEST).read_to_end(&mut bytes)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(cause) if cause.kind() == io::ErrorKind::InvalidInput => cause.to_string(),
            Err(cause) => return Err(cause).doing("read", &path),
            Ok(_) => {
                let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
                if serde_json::from_slice(bytes).is_ok_and(|Format { format }| format > FORMAT) {
                    let message = format!("{} was written by a newer Rota. Upgrade this one.", path.display());
                    return Err(Error::new(ErrorKind::Storage, message));
                }
                match serde_json::from_slice(bytes) {
                    Ok(file) => return Ok(Some(file)),
                    Err(cause) => cause.to_string(),
                }
            }
        };
        let aside = disk::set_aside(&path)?;
        let told = format!("{name} was damaged ({cause}). It is kept as {}, and a new one was begun.", aside.display());
        log::warn!("{told}");
        self.damage = Some(self.damage.take().map_or_else(|| told.clone(), |earlier| format!("{earlier} {told}")));
        Ok(None)
    }
}
