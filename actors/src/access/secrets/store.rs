//! A file for each secret in the home, and all the values that are masked.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::mask::{Mask, MaskSource};
use crate::base::error::{Doing, Error, ErrorKind, Result};
use crate::base::sync::lock;
use crate::base::{disk, limits};

/// Well within what one variable can hold.
const LARGEST: usize = 64 << 10;
/// A shorter value turns up in ordinary text, which masking would garble.
const SHORTEST: usize = 4;
/// The same for a key or a variable, which nobody chose to call a secret. A local server's key is often a word.
const SHORTEST_KEY: usize = 7;
const MOST: usize = 1_000;
const DRAFT: &str = ".draft-";
/// A process needs these as Rota sets them.
const TAKEN_NAMES: [&str; 4] = ["HOME", "PATH", "PWD", "TMPDIR"];

/// Only the process that holds the home changes the files, so they are read once. Its methods block.
pub(crate) struct Secrets {
    folder: PathBuf,
    known: Mutex<Known>,
    /// Apart from `known`, so that nobody who masks waits for the disk.
    masks: MaskSource,
}

#[derive(Default)]
struct Known {
    /// By name. One whose file could not be read fails only the turns that need it.
    stored: BTreeMap<String, Result<String>>,
    /// Names by value. A value stays once its secret is replaced or removed, since a process may still have it.
    masked: BTreeMap<String, String>,
}

impl Secrets {
    pub(crate) fn load(home: &Path) -> Result<Self> {
        let secrets = Self { folder: home.join("secrets"), known: Mutex::default(), masks: MaskSource::default() };
        let entries = match secrets.folder.read_dir() {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(secrets),
            entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>).doing("read", &secrets.folder)?,
        };
        for left in entries.iter().filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT)) {
            fs::remove_file(left.path()).doing("remove", &left.path())?;
        }
        let mut known = lock(&secrets.known);
        let names = entries.iter().filter_map(|entry| entry.file_name().into_string().ok());
        for name in names.filter(|name| check_name(name).is_ok()) {
            let value = read_value(&secrets.folder.join(&name)).and_then(|value| check_value(&value).map(|()| value));
            known.masked.extend(value.iter().map(|value| (value.clone(), name.clone())));
            known.stored.insert(name, value);
        }
        secrets.renew_mask(&known)?;
        drop(known);
        Ok(secrets)
    }

    pub(crate) fn mask(&self) -> Mask {
        self.masks.current()
    }

    pub(crate) fn masks(&self) -> MaskSource {
        self.masks.clone()
    }

    pub(crate) fn names(&self) -> Vec<String> {
        lock(&self.known).stored.keys().cloned().collect()
    }

    pub(crate) fn value(&self, name: &str) -> Result<String> {
        lock(&self.known).stored.get(name).cloned().unwrap_or_else(|| Err(no_such_secret(name)))
    }

    pub(crate) fn set(&self, name: &str, value: &str) -> Result<()> {
        let value = as_meant(value);
        check_name(name)?;
        check_value(value)?;
        let mut known = lock(&self.known);
        if let Some(other) = known.stored.keys().find(|other| *other != name && other.eq_ignore_ascii_case(name)) {
            return Err(Error::invalid(format!(
                "There is a secret {other} already. Use that name, or remove it first."
            )));
        }
        if known.stored.len() >= MOST && !known.stored.contains_key(name) {
            return Err(Error::new(ErrorKind::TooLarge, "The limit of 1,000 secrets is reached. Remove one first."));
        }
        known.masked.insert(value.to_owned(), name.to_owned());
        self.renew_mask(&known)?;
        disk::make_private(&self.folder)?;
        write_value(&self.folder, name, value).doing("write", &self.folder.join(name))?;
        known.stored.insert(name.to_owned(), Ok(value.to_owned()));
        disk::sync_folder(&self.folder)?;
        self.folder.parent().map_or(Ok(()), disk::sync_folder)
    }

    pub(crate) fn remove(&self, name: &str) -> Result<()> {
        let mut known = lock(&self.known);
        if !known.stored.contains_key(name) {
            return Err(Error::new(ErrorKind::NotFound, format!("There is no secret {name:.200}.")));
        }
        let file = self.folder.join(name);
        disk::absent_is_fine(fs::remove_file(&file)).doing("remove", &file)?;
        known.stored.remove(name);
        disk::sync_folder(&self.folder)
    }

    /// Masks values that are kept elsewhere, such as providers' keys. Each comes after its name.
    pub(crate) fn also_mask(&self, keys: impl IntoIterator<Item = (String, String)>) -> Result<()> {
        let mut known = lock(&self.known);
        let before = known.masked.len();
        for (name, value) in keys {
            let value = as_meant(&value).trim();
            if (SHORTEST_KEY..=LARGEST).contains(&value.len()) {
                known.masked.entry(value.to_owned()).or_insert(name);
            }
        }
        if known.masked.len() == before { Ok(()) } else { self.renew_mask(&known) }
    }

    fn renew_mask(&self, known: &Known) -> Result<()> {
        let mask = Mask::new(known.masked.iter().map(|(value, name)| (value.as_str(), name.as_str())));
        let too_large = |cause| Error::new(ErrorKind::TooLarge, format!("The secrets are too large to mask: {cause}."));
        self.masks.replace(mask.map_err(too_large)?);
        Ok(())
    }
}

/// The text of a file that holds a key or a secret.
pub(crate) fn read_value(file: &Path) -> Result<String> {
    let read = || io::read_to_string(disk::open_regular(file)?.0.take(LARGEST as u64 + 8));
    read().map(|text| as_meant(&text).to_owned()).doing("read", file)
}

/// The file is private from its first byte, and has its name only once it is whole.
fn write_value(folder: &Path, name: &str, value: &str) -> io::Result<()> {
    let mut draft = tempfile::Builder::new().prefix(DRAFT).tempfile_in(folder)?;
    draft.write_all(value.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(folder.join(name)).map(drop)?)
}

/// Without what an editor or `echo` adds.
fn as_meant(value: &str) -> &str {
    value.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n'])
}

/// A name that is wrong is not repeated, since it is often the value.
pub(crate) fn check_name(name: &str) -> Result<()> {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !is_word
        || name.len() > limits::NAME_CHARACTERS
        || name.bytes().next().is_none_or(|first| first.is_ascii_digit())
    {
        return Err(Error::invalid(
            "A secret is named like a variable, as in SHOP_KEY: up to 200 letters, digits and _, and no digit first.",
        ));
    }
    if TAKEN_NAMES.contains(&name) || name.starts_with("ROTA_") {
        return Err(Error::invalid(format!("Rota sets the variable {name} itself. Give the secret another name.")));
    }
    Ok(())
}

fn check_value(value: &str) -> Result<()> {
    if value.len() > LARGEST {
        return Err(Error::new(ErrorKind::TooLarge, "The secret is larger than the limit of 64 KiB."));
    }
    if value.trim().len() < SHORTEST {
        return Err(Error::invalid("The secret has fewer than 4 characters, too few to tell it from ordinary text."));
    }
    if value.contains('\0') {
        return Err(Error::invalid(
            "The secret has a zero byte, which no variable can hold. Store it as UTF-8 or base64.",
        ));
    }
    Ok(())
}

fn no_such_secret(name: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("There is no secret {name}. Store it with `rota secret set {name}`."))
}
