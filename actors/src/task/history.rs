//! A task's saved versions: one file each, under `history/`.

use std::fs;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use similar::TextDiff;

use super::files::{PROMPT, SETTINGS, TaskTexts};
use crate::base::disk;
use crate::base::error::{Doing, Error, ErrorKind, Result};
use crate::base::ids::random_hex;
use crate::value::{Source, Version};

pub(super) const FOLDER: &str = "history";
const FORMAT: u32 = 1;
/// Both texts at their limits, with every byte escaped.
const LARGEST: u64 = 8 << 20;
/// A number in a file's name beyond this is not one that Rota gave.
const HIGHEST: u32 = 1_000_000_000;

#[derive(Serialize, Deserialize)]
struct StoredVersion {
    format: u32,
    version: u32,
    source: Source,
    saved_at: DateTime<Utc>,
    sha256: String,
    #[serde(rename = "task.json")]
    settings: String,
    #[serde(rename = "prompt.md")]
    prompt: String,
}

impl StoredVersion {
    /// `None` if it is damaged, or is another version's file under this number.
    fn texts(self, number: u32) -> Option<TaskTexts> {
        let texts = TaskTexts { settings: self.settings, prompt: self.prompt };
        (self.version == number && texts.digest() == self.sha256).then_some(texts)
    }
}

pub(super) fn path(folder: &Path, version: u32) -> PathBuf {
    folder.join(FOLDER).join(format!("{version:06}.json"))
}

/// The content of a version's file.
pub(super) fn render(version: u32, source: Source, saved_at: DateTime<Utc>, texts: &TaskTexts) -> Result<Vec<u8>> {
    let TaskTexts { settings, prompt } = texts.clone();
    disk::json(&StoredVersion { format: FORMAT, version, source, saved_at, sha256: texts.digest(), settings, prompt })
}

/// Makes `history/` again if it is gone. It never makes the task's folder.
pub(super) fn prepare(folder: &Path) -> Result<PathBuf> {
    let history = folder.join(FOLDER);
    disk::make_inside(&history).map(|()| history)
}

/// The first number after `used` that has no file.
pub(super) fn next_number(folder: &Path, used: u32) -> u32 {
    (used + 1..HIGHEST).find(|version| fs::symlink_metadata(path(folder, *version)).is_err()).unwrap_or(HIGHEST)
}

/// Saves a hand edit as a version, and returns its number. `used` is the highest number that the
/// database knows of, or `None` for a folder that is new to it.
pub(super) fn save_hand_edit(
    folder: &Path,
    used: Option<u32>,
    at_least: u32,
    now: DateTime<Utc>,
    texts: &TaskTexts,
) -> Result<u32> {
    let latest = match used {
        Some(used) => used,
        None => highest(folder)?.max(at_least),
    };
    let version = next_number(folder, latest);
    // A copied folder arrives with its version, and so does an edit whose commit a crash cut off.
    if used != Some(version - 1) && read(folder, version - 1).is_ok_and(|latest| latest == *texts) {
        return Ok(version - 1);
    }
    let history = prepare(folder)?;
    disk::replace(&path(folder, version), &render(version, Source::HandEdit, now, texts)?)?;
    disk::sync_folder(&history).map(|()| version)
}

/// Keeps a copy of a refused or invalid hand edit that a save is about to replace, and returns its name.
pub(super) fn keep_copy(folder: &Path, name: &str, now: DateTime<Utc>) -> Result<Option<String>> {
    let file = folder.join(name);
    let history = prepare(folder)?;
    let name = format!("unsaved-{}-{}-{name}", now.format("%Y%m%d-%H%M%S"), random_hex(4));
    let copy = history.join(&name);
    match fs::symlink_metadata(&file) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        Ok(found) if found.is_file() => fs::copy(&file, &copy).and_then(|_| fs::File::open(&copy)?.sync_all()),
        _ => fs::rename(&file, &copy),
    }
    .doing("keep a copy of", &file)?;
    disk::sync_folder(&history).map(|()| Some(format!("{FOLDER}/{name}")))
}

pub(super) fn read(folder: &Path, version: u32) -> Result<TaskTexts> {
    let damaged = || Error::new(ErrorKind::Storage, "That saved version is damaged and cannot be used.");
    let stored = load(folder, version)?.ok_or_else(damaged)?;
    if stored.format > FORMAT {
        return Err(Error::new(ErrorKind::Storage, "That version was saved by a newer Rota. Upgrade this one."));
    }
    stored.texts(version).ok_or_else(damaged)
}

/// `None` if the file is not a version's.
fn load(folder: &Path, version: u32) -> Result<Option<StoredVersion>> {
    let path = path(folder, version);
    match disk::open_regular(&path) {
        Ok((file, _)) => match serde_json::from_reader(BufReader::new(file.take(LARGEST))) {
            Err(cause) if cause.is_io() => Err(io::Error::from(cause)).doing("read", &path),
            parsed => Ok(parsed.ok()),
        },
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
            Err(Error::new(ErrorKind::NotFound, "That saved version no longer exists."))
        }
        Err(cause) if cause.kind() == io::ErrorKind::InvalidInput => Ok(None),
        Err(cause) => Err(cause).doing("read", &path),
    }
}

/// The highest number that has a file, or 0.
pub(super) fn highest(folder: &Path) -> Result<u32> {
    Ok(numbers(folder)?.first().map_or(0, |highest| *highest))
}

/// The numbers of the files in `history/`, highest first.
fn numbers(folder: &Path) -> Result<Vec<u32>> {
    let history = folder.join(FOLDER);
    let entries = match fs::read_dir(&history) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>).doing("read", &history)?,
    };
    let number = |entry: &fs::DirEntry| {
        let number = entry.file_name().to_str()?.strip_suffix(".json")?.parse().ok()?;
        (number < HIGHEST && entry.path() == path(folder, number)).then_some(number)
    };
    let mut numbers: Vec<u32> = entries.iter().filter_map(number).collect();
    numbers.sort_unstable_by(|a, b| b.cmp(a));
    Ok(numbers)
}

pub(super) fn list(folder: &Path, before: Option<u32>, limit: u32) -> Result<Vec<Version>> {
    let wanted = numbers(folder)?.into_iter().filter(|version| before.is_none_or(|before| *version < before));
    let describe = |version| {
        let stored = load(folder, version)?.filter(|stored| stored.version == version);
        let (source, saved_at) = stored.as_ref().map(|stored| (stored.source, stored.saved_at)).unzip();
        Ok(Version { version, source, saved_at, damaged: stored.and_then(|stored| stored.texts(version)).is_none() })
    };
    wanted.take(limit as usize).map(describe).collect()
}

pub(super) fn compare(folder: &Path, from: u32, to: u32) -> Result<String> {
    let old = read(folder, from)?;
    let new = read(folder, to)?;
    let diff = |name: &str, old: &str, new: &str| {
        // Past the time, the diff is still right, only longer than it need be.
        let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old, new);
        diff.unified_diff().header(&format!("{name} (version {from})"), &format!("{name} (version {to})")).to_string()
    };
    Ok(diff(SETTINGS, &old.settings, &new.settings) + &diff(PROMPT, &old.prompt, &new.prompt))
}
