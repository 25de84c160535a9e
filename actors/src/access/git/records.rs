//! What the guards keep in the home: their baselines, and copies of what they undid.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::baseline::Baseline;
use super::undo::{Undoing, Undone};
use crate::access::secrets::MaskSource;
use crate::base::disk;
use crate::base::error::{Doing, Result};
use crate::base::ids::{ChatId, random_hex};

/// How many files one remark names, and how many are copied.
const MOST_NAMED: usize = 20;
/// Copies are kept of this many undoings.
const MOST_KEPT: usize = 100;

pub(super) struct GitRecords {
    baselines: PathBuf,
    copies: PathBuf,
    masks: MaskSource,
}

#[derive(Serialize, Deserialize)]
struct BaselineRecord<B> {
    chat: Option<ChatId>,
    baseline: B,
}

impl GitRecords {
    pub(super) fn new(home: &Path, masks: MaskSource) -> Self {
        let folder = home.join("git");
        Self { baselines: folder.join("baselines"), copies: folder.join("undone"), masks }
    }

    /// Undoes by each baseline that is still there.
    pub(super) fn recover(&self) -> Vec<(ChatId, String)> {
        let mut remarks = Vec::new();
        for file in self.baselines.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
            match fs::read(&file).and_then(|bytes| Ok(serde_json::from_slice::<BaselineRecord<Baseline>>(&bytes)?)) {
                Ok(BaselineRecord { chat, baseline }) => {
                    let said = self.undo(&baseline).into_iter();
                    remarks.extend(said.filter_map(|remark| Some((chat.clone()?, remark))));
                }
                Err(cause) => log::warn!("Could not read {}, so git's hooks were not checked: {cause}", file.display()),
            }
            remove_record(&file);
        }
        remarks
    }

    /// Returns the file of the baseline's copy. Without that, only a crash goes unguarded, so the turn goes on.
    pub(super) fn write(&self, chat: Option<ChatId>, baseline: &Baseline) -> PathBuf {
        let file = self.baselines.join(format!("{}.json", random_hex(12)));
        let record = BaselineRecord { chat, baseline };
        let write =
            || fs::create_dir_all(&self.baselines).and_then(|()| fs::write(&file, serde_json::to_vec(&record)?));
        if let Err(error) = write().doing("write", &file) {
            log::warn!("{error}");
        }
        file
    }

    /// Returns what the owner should be told.
    pub(super) fn undo(&self, baseline: &Baseline) -> Vec<String> {
        let Undoing { undone, failed } = baseline.undo();
        let mut remarks = Vec::new();
        if !undone.is_empty() {
            let mut names: Vec<_> = undone.iter().take(MOST_NAMED).map(|one| one.name(&baseline.folder)).collect();
            names.extend((undone.len() > MOST_NAMED).then(|| format!("and {} more", undone.len() - MOST_NAMED)));
            let copies = match self.keep_copies(&undone) {
                Ok(Some(folder)) => format!(" If the change was yours, it is kept in {}.", folder.display()),
                Ok(None) => String::new(),
                Err(error) => format!(" No copy is kept. {error}"),
            };
            remarks.push(format!(
                "Rota undid a change to git's hooks or settings, since git would have run it unconfined: {}.{copies}",
                names.join(", ")
            ));
        }
        remarks.extend(failed.iter().take(MOST_NAMED).map(|(path, cause)| {
            format!(
                "Rota could not check or put back {}: {cause}. Look at it before you use git there.",
                path.display()
            )
        }));
        for remark in &mut remarks {
            self.masks.current().in_place(remark);
            log::info!("{remark}");
        }
        remarks
    }

    fn keep_copies(&self, undone: &[Undone]) -> Result<Option<PathBuf>> {
        let folder = self.copies.join(format!("{}-{}", chrono::Utc::now().format("%Y%m%d-%H%M%S"), random_hex(4)));
        let held = undone.iter().filter_map(|one| Some((one.path.file_name()?, one.held.as_ref()?)));
        for (number, (name, bytes)) in held.take(MOST_NAMED).enumerate() {
            disk::make_private(&folder)?;
            let mut masked = self.masks.current().stream();
            let bytes = [masked.push(bytes).into_owned(), masked.finish()].concat();
            disk::write_synced(&folder.join(format!("{}-{}", number + 1, name.display())), &bytes)?;
        }
        let mut kept: Vec<_> = self.copies.read_dir().into_iter().flatten().flatten().map(|one| one.path()).collect();
        kept.sort_unstable();
        kept.iter().rev().skip(MOST_KEPT).try_for_each(|old| disk::remove_tree(old))?;
        Ok(folder.exists().then_some(folder))
    }
}

impl Undone {
    fn name(&self, folder: &Path) -> String {
        let path = self.path.strip_prefix(folder).unwrap_or(&self.path).display();
        if self.keys.is_empty() { path.to_string() } else { format!("{path} ({:.300})", self.keys.join(", ")) }
    }
}

pub(super) fn remove_record(file: &Path) {
    if let Err(error) = disk::absent_is_fine(fs::remove_file(file)).doing("remove", file) {
        log::warn!("{error}");
    }
}
