//! From what was typed into a field to the value that the handle takes. A blank field is `None`.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use rota::{Error, ErrorKind, Result};

pub(super) fn line(typed: &str) -> Option<String> {
    Some(typed.trim().to_owned()).filter(|line| !line.is_empty())
}

/// The lines of a textarea that are not blank.
pub(super) fn lines(typed: &str) -> Vec<String> {
    typed.lines().filter_map(line).collect()
}

/// The text of a textarea, with Unix line ends.
pub(super) fn text(typed: &str) -> String {
    typed.replace("\r\n", "\n").replace('\r', "\n")
}

/// The text of a textarea that showed `before`. A browser does not hand back every byte that it was given,
/// so text that was left alone is `before` itself.
pub(super) fn edited(typed: &str, before: &str) -> String {
    let typed = text(typed);
    if typed == text(before).replace('\0', "\u{fffd}") { before.to_owned() } else { typed }
}

/// The same for a command that can be left out.
pub(super) fn command(typed: &str, before: Option<&str>) -> Option<String> {
    (!typed.trim().is_empty()).then(|| edited(typed, before.unwrap_or_default()))
}

pub(super) fn number<T: FromStr>(label: &str, typed: &str) -> Result<Option<T>> {
    let wrong = || invalid(label, format!("{:?} is not a whole number in range. Write one like 20.", typed.trim()));
    let groups: Vec<_> = typed.trim().split([',', '_', ' ']).collect();
    // 1,000 is a thousand, but 1,5 is not fifteen.
    if groups.iter().skip(1).any(|group| group.len() != 3) {
        return Err(wrong());
    }
    line(&groups.concat()).map(|digits| digits.parse().map_err(|_| wrong())).transpose()
}

pub(super) fn duration(label: &str, typed: &str) -> Result<Option<Duration>> {
    line(typed).map(|text| rota::duration::parse(&text).map_err(|cause| invalid(label, cause))).transpose()
}

pub(super) fn folder(typed: &str) -> Result<PathBuf> {
    path("Folder", typed)
}

/// A page has no current folder, so a path has to be whole or start with `~`.
pub(super) fn path(label: &str, typed: &str) -> Result<PathBuf> {
    let path = PathBuf::from(typed.trim());
    let path = match (path.strip_prefix("~"), dirs::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    };
    path.is_absolute().then_some(path).ok_or_else(|| invalid(label, "write its whole path, such as ~/projects/site."))
}

fn invalid(label: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Invalid, format!("{label}: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_was_left_alone_keeps_its_bytes() {
        for before in ["a\nb\n", "a\r\nb\r\n", "a\r\nb\nc\r", "\u{feff}\na\0"] {
            let from_browser = text(before).replace('\0', "\u{fffd}").replace('\n', "\r\n");
            assert_eq!(edited(&from_browser, before), before);
        }
    }

    #[test]
    fn an_edit_has_unix_line_ends() {
        assert_eq!(edited("a\r\nc", "a\nb"), "a\nc");
    }

    #[test]
    fn a_number_may_be_grouped_but_not_a_fraction() {
        assert_eq!(number::<u64>("Cap", " 1,000,000 "), Ok(Some(1_000_000)));
        assert_eq!(number::<u64>("Cap", " "), Ok(None));
        for typed in ["1,5", "1.5", "-3", "many"] {
            assert!(number::<u64>("Cap", typed).unwrap_err().to_string().starts_with("Cap: "), "{typed}");
        }
    }
}
