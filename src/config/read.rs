//! Reads `config.toml`, and words what is wrong with it.
//!
//! An error names the line and the key. It does not quote the line, which could hold a secret.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use rota::{Error, ErrorKind, Result};

use super::channels::NOTIFY;
use super::{Config, ConfigFile, file, starter};

const MOST_BYTES: u64 = 1 << 20;
const TOP_KEYS: &[&str] = &[
    "writable",
    "network",
    "keep_chats",
    "hidden",
    "hidden_env",
    "daily_cost",
    "patience",
    "default_agent",
    "tasks_dir",
    "max_runs",
    "turn_timeout",
    "daily_tokens",
    "notify",
];

impl Config {
    /// Reads the settings of `home`. A first start makes the home, and writes the starter settings.
    pub(crate) fn load(home: &Path) -> Result<Self> {
        if file(home).symlink_metadata().is_err() {
            write_starter(home).map_err(|cause| failed("write", home, &cause, "Choose another home with --home."))?;
        }
        Self::read(home)
    }

    /// The same for a home that is open, in which a missing file is a fault.
    pub(crate) fn read(home: &Path) -> Result<Self> {
        let unreadable = |cause: io::Error| match cause.kind() {
            io::ErrorKind::NotFound => failed("read", home, &cause, "Put it back."),
            _ => failed("read", home, &cause, "Mend it, or move it away."),
        };
        Self::parse(home, &text_of(&file(home)).map_err(unreadable)?)
    }

    pub(super) fn parse(home: &Path, text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let wrong = |at: Option<usize>, key: &str, cause: &str| {
            let place = at.map(|at| place(text, at)).unwrap_or_default();
            let key = if key.is_empty() { String::new() } else { format!(" ({key})") };
            let cause = cause.trim_end().trim_end_matches('.');
            Error::new(ErrorKind::Invalid, format!("{}{place}{key}: {cause}.", file(home).display()))
        };
        let start = |error: &toml::de::Error| error.span().map(|span| span.start);

        let document = toml::Deserializer::parse(text)
            .map_err(|error| wrong(start(&error), "", &format!("This is not valid TOML: {}", error.message())))?;
        let settings: ConfigFile = serde_path_to_error::deserialize(document).map_err(|error| {
            // A `Spanned` adds a step of its own to the path.
            let steps = error.path().iter().map(ToString::to_string).filter(|step| !step.starts_with(['$', '[']));
            wrong(start(error.inner()), &steps.collect::<Vec<_>>().join("."), &in_words(error.inner().message()))
        })?;

        let agents = settings.agents.iter().map(|(name, table)| {
            let agent = table.get_ref().agent(name, &settings.agents, home);
            match agent.and_then(|agent| settings.workers.assign(agent, table.get_ref().workers.as_ref(), home)) {
                Ok(agent) => Ok((name.clone(), agent)),
                Err(cause) => Err(wrong(Some(table.span().start), &format!("agents.{name}"), &cause)),
            }
        });
        let agents = agents.collect::<Result<Vec<_>>>()?;
        if let Some(name) = settings.default_agent.as_ref().filter(|name| !settings.agents.contains_key(*name)) {
            return Err(wrong(None, "default_agent", &format!("There is no [agents.{name}]. Add it, or name another")));
        }
        if settings.notify.is_some() && settings.channels.contains_key(NOTIFY) {
            return Err(wrong(None, "channels.notify", "The notify command has that name. Give this one another"));
        }
        let written = text.parse().map_err(|error: toml::de::Error| wrong(start(&error), "", error.message()))?;
        Ok(Self { home: home.to_owned(), settings, written, agents })
    }
}

fn failed(verb: &str, home: &Path, cause: &io::Error, way_out: &str) -> Error {
    Error::new(ErrorKind::Storage, format!("Could not {verb} {}: {cause}. {way_out}", file(home).display()))
}

/// Another first start may be doing the same, and neither may see half a file.
fn write_starter(home: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(home)?;
    // A power cut must not take a new home with it. The folder that holds it may not allow this.
    let _ = home.parent().map(|parent| std::fs::File::open(parent)?.sync_all());
    let mut draft = tempfile::NamedTempFile::new_in(home)?;
    draft.write_all(starter::text().as_bytes())?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(file(home)) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}

fn text_of(path: &Path) -> io::Result<String> {
    match fs::metadata(path)? {
        found if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        found if found.len() > MOST_BYTES => Err(io::Error::other("it is larger than the limit of 1 MiB")),
        _ => io::read_to_string(File::open(path)?.take(MOST_BYTES)).map_err(|cause| match cause.kind() {
            io::ErrorKind::InvalidData => io::Error::other("it is not saved as UTF-8, which TOML has to be"),
            _ => cause,
        }),
    }
}

fn place(text: &str, at: usize) -> String {
    let before = &text[..text.floor_char_boundary(at)];
    let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
    format!(", line {}, column {column}", before.matches('\n').count() + 1)
}

/// Serde's messages, for someone who does not write Rust.
fn in_words(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    if let Some(key) = message.starts_with("unknown field").then(|| quoted.next()).flatten() {
        return unknown_key(key, quoted);
    }
    let Some((_, expected)) = message.rsplit_once(", expected ") else {
        return message.replace("missing field", "It needs");
    };
    let expected = match expected {
        "a sequence" => r#"a list, as in ["one", "two"]"#,
        "a string" => "text in quotes",
        "a map" => "a table",
        "u32" | "u64" | "usize" | "i64" => "a whole number that is not negative, with no quotes or unit",
        _ if expected.starts_with("a nonzero") => "a whole number above 0, with no quotes or unit",
        _ => expected,
    };
    format!("It must be {expected}")
}

fn unknown_key<'a>(key: &str, known: impl Iterator<Item = &'a str>) -> String {
    if TOP_KEYS.contains(&key) {
        return format!("The key {key:?} belongs at the top of the file, above the first [table]");
    }
    match rota::nearest_key(key, &known.collect::<Vec<_>>()) {
        Some(nearest) => format!("There is no key {key:?}. The nearest known one is {nearest:?}"),
        None => format!("There is no key {key:?}. Remove it. The manual's page on settings lists the keys"),
    }
}
