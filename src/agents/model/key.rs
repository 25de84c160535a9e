//! A provider's key: where it is kept, and how it is kept out of messages.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::api::variable;

const LONGEST_FILE: u64 = 64 << 10;

#[derive(Clone)]
pub(super) enum KeySource {
    Variable(String),
    File(PathBuf),
    /// The key itself, from the host.
    Given(String),
}

/// It has no `Debug` or `Display`, so that it cannot slip into a log.
pub(super) struct Key {
    secret: String,
    /// Where it came from, for messages.
    pub(super) source: String,
}

impl KeySource {
    pub(super) async fn read(&self) -> Result<Key, String> {
        let (text, source) = match self {
            Self::Variable(name) => (variable(name).ok_or_else(|| unset(name))?, name.clone()),
            Self::Given(key) => (key.clone(), "the app's settings".to_owned()),
            Self::File(path) => {
                let owned = path.clone();
                let read = tokio::task::spawn_blocking(move || read_file(&owned)).await.map_err(io::Error::other);
                let source = path.display().to_string();
                let text = read.flatten().map_err(|cause| {
                    format!("Could not read the key file {source}: {cause}. Put the key there, or correct key_file.")
                })?;
                (text, source)
            }
        };
        let secret = text.trim_start_matches('\u{feff}').trim();
        if secret.is_empty() || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(match self {
                Self::Given(_) => {
                    format!("The key in {source} is blank, or has spaces or other characters that no key has.")
                }
                _ => format!("{source} does not hold a key. Put the key there, and nothing else."),
            });
        }
        Ok(Key { secret: secret.to_owned(), source })
    }
}

impl Key {
    pub(super) fn secret(&self) -> &str {
        &self.secret
    }

    /// Servers quote a key that they refuse. One too short to be a secret would only garble the text.
    pub(super) fn hide_in(&self, text: &str) -> String {
        if self.secret.len() < 6 { text.to_owned() } else { text.replace(&self.secret, "<key>") }
    }
}

fn unset(name: &str) -> String {
    // People paste the key itself into key_env.
    if name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_') {
        format!("There is no key in {name}. Set that variable where Rota starts, or name a key_file in its settings.")
    } else {
        "The variable that key_env names is not set. key_env takes the name of a variable, not the key.".to_owned()
    }
}

fn read_file(path: &Path) -> io::Result<String> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    io::read_to_string(std::fs::File::open(path)?.take(LONGEST_FILE))
}
