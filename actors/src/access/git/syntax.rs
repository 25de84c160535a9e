//! Reads a file of git settings as git does, keeping the place of each setting.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// The section and the name are in lower case, as git compares them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Setting {
    pub(super) section: String,
    pub(super) subsection: Option<Vec<u8>>,
    pub(super) name: String,
    /// `None` for a name that stands alone.
    pub(super) value: Option<Vec<u8>>,
}

impl Setting {
    /// As `git config` names it.
    pub(super) fn key(&self) -> String {
        let subsection = self.subsection.as_deref().map(|name| format!("{}.", String::from_utf8_lossy(name)));
        format!("{}.{}{}", self.section, subsection.unwrap_or_default(), self.name)
    }

    pub(super) fn value_text(&self) -> String {
        String::from_utf8_lossy(self.value.as_deref().unwrap_or_default()).into_owned()
    }

    /// The setting under a heading of its own, to stand at the end of any file.
    pub(super) fn lines(&self) -> Vec<u8> {
        let subsection = self.subsection.as_deref().map(|name| [&b" "[..], &quoted(name)].concat());
        let value = self.value.as_deref().map(|value| [&b" = "[..], &quoted(value)].concat());
        let heading = [b"[", self.section.as_bytes(), &subsection.unwrap_or_default(), b"]\n"].concat();
        [&heading[..], b"\t", self.name.as_bytes(), &value.unwrap_or_default(), b"\n"].concat()
    }
}

fn quoted(text: &[u8]) -> Vec<u8> {
    let escaped = text.iter().flat_map(|byte| match byte {
        b'"' | b'\\' => vec![b'\\', *byte],
        b'\n' => b"\\n".to_vec(),
        _ => vec![*byte],
    });
    [b'"'].into_iter().chain(escaped).chain([b'"']).collect()
}

pub(super) struct Parsed {
    /// Each with the bytes from its name to the end of its line.
    pub(super) settings: Vec<(Setting, Range<usize>)>,
    /// Where the text begins that could not be read, or else its length.
    pub(super) understood: usize,
}

pub(super) fn parse(text: &[u8]) -> Parsed {
    let start = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let mut reader = SettingsReader { text, at: start };
    let mut settings = Vec::new();
    let mut heading = (String::new(), None);
    loop {
        let start = reader.at;
        let read = match reader.peek() {
            None => None,
            Some(b' ' | b'\t' | b'\r' | b'\n') => reader.next().map(drop),
            Some(b'#' | b';') => reader.skip_line(),
            Some(b'[') => reader.heading().map(|found| heading = found),
            Some(_) => reader.setting(&heading).map(|found| settings.push((found, start..reader.at))),
        };
        if read.is_none() {
            return Parsed { settings, understood: start };
        }
    }
}

/// A section and its subsection.
type Heading = (String, Option<Vec<u8>>);

/// A method that gives `None` has met what git would refuse.
struct SettingsReader<'a> {
    text: &'a [u8],
    at: usize,
}

impl SettingsReader<'_> {
    fn peek(&self) -> Option<u8> {
        match self.text.get(self.at..)? {
            [b'\r', b'\n', ..] => Some(b'\n'),
            rest => rest.first().copied(),
        }
    }

    fn next(&mut self) -> Option<u8> {
        let byte = self.peek()?;
        self.at += if self.text[self.at..].starts_with(b"\r\n") { 2 } else { 1 };
        // To git, a name or a value ends at a zero byte.
        Some(byte).filter(|byte| *byte != 0)
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> String {
        let mut taken = String::new();
        while let Some(byte) = self.peek().filter(|byte| wanted(*byte)) {
            taken.push(byte.to_ascii_lowercase().into());
            self.next();
        }
        taken
    }

    fn skip_line(&mut self) -> Option<()> {
        while self.peek().is_some_and(|byte| byte != b'\n') {
            self.next()?;
        }
        Some(())
    }

    fn heading(&mut self) -> Option<Heading> {
        self.next();
        let name = self.take_while(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte));
        let mut whole = name.into_bytes();
        if !self.take_while(|byte| b" \t".contains(&byte)).is_empty() {
            whole.push(b'.');
            whole.extend(self.subsection()?);
        }
        self.next().filter(|byte| *byte == b']')?;
        let mut parts = whole.splitn(2, |byte| *byte == b'.');
        let section = String::from_utf8_lossy(parts.next()?).into_owned();
        Some((section, parts.next().map(<[u8]>::to_vec)))
    }

    fn subsection(&mut self) -> Option<Vec<u8>> {
        self.next().filter(|byte| *byte == b'"')?;
        let mut name = Vec::new();
        loop {
            let byte = match self.next()? {
                b'"' => return Some(name),
                b'\\' => self.next()?,
                byte => byte,
            };
            name.push(Some(byte).filter(|byte| *byte != b'\n')?);
        }
    }

    fn setting(&mut self, (section, subsection): &Heading) -> Option<Setting> {
        self.peek().filter(u8::is_ascii_alphabetic)?;
        let name = self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        self.take_while(|byte| b" \t".contains(&byte));
        let value = match self.peek() {
            None | Some(b'\n') => None,
            Some(b'=') => Some(self.value()?),
            Some(_) => return None,
        };
        Some(Setting { section: section.clone(), subsection: subsection.clone(), name, value })
    }

    fn value(&mut self) -> Option<Vec<u8>> {
        self.next();
        let mut value = Vec::new();
        let mut without_trailing_space = 0;
        let mut in_quotes = false;
        while self.peek().is_some_and(|byte| byte != b'\n') {
            match self.next()? {
                byte @ (b' ' | b'\t' | b'\r') if !in_quotes => {
                    value.extend((!value.is_empty()).then_some(byte));
                    continue;
                }
                b'#' | b';' if !in_quotes => {
                    self.skip_line()?;
                    continue;
                }
                b'"' => in_quotes = !in_quotes,
                b'\\' => match self.next()? {
                    b'\n' => {}
                    b't' => value.push(b'\t'),
                    b'b' => value.push(8),
                    b'n' => value.push(b'\n'),
                    byte @ (b'\\' | b'"') => value.push(byte),
                    _ => return None,
                },
                byte => value.push(byte),
            }
            without_trailing_space = value.len();
        }
        value.truncate(without_trailing_space);
        (!in_quotes).then_some(value)
    }
}
