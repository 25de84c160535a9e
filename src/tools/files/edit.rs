//! The `edit` tool.

use std::io::Read;

use rota_actors::{Access, Error, ErrorKind, Result, Tool, ToolCall, ToolOutput, ToolSpec, Turn, async_trait};
use serde::Deserialize;
use serde_json::json;

use super::{blocking, invalid};

const LARGEST_FILE: usize = 16 << 20;
const BOM: char = '\u{feff}';

pub(crate) struct Edit;

#[derive(Deserialize)]
struct EditArguments {
    path: String,
    old_string: String,
    new_string: String,
    replace_all: Option<bool>,
}

#[async_trait]
impl Tool for Edit {
    fn spec(&self) -> ToolSpec {
        let description = "Replace exact text in a file. old_string must occur once, so include enough of the lines \
                           around it, with their indentation. The file keeps its own line endings.";
        let schema = json!({
            "type": "object",
            "properties": {
                "path": { "type": "string", "description": "Absolute, or relative to the working folder." },
                "old_string": { "type": "string", "description": "The text that is there now." },
                "new_string": { "type": "string", "description": "The text to put in its place." },
                "replace_all": { "type": "boolean", "description": "Replace every occurrence." }
            },
            "required": ["path", "old_string", "new_string"]
        });
        ToolSpec::new("edit", description, schema)
    }

    async fn call(&self, turn: &Turn, call: &ToolCall) -> Result<ToolOutput> {
        let EditArguments { path, old_string, new_string, replace_all } = call.parse()?;
        let edit = move |turn: &Turn| {
            let text = read_text(turn.access(), &path)?;
            let Edited { text, count, line } = replace(&text, &old_string, &new_string, replace_all.unwrap_or(false))?;
            turn.access().write(&path, text)?;
            Ok(match count {
                1 => format!("Edited {path} at line {line}."),
                _ => format!("Edited {path} in {count} places, the first at line {line}."),
            })
        };
        blocking(turn, edit).await
    }
}

fn read_text(access: &Access, path: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let read = access.open(path)?.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|cause| Error::new(ErrorKind::Storage, format!("Could not read {path}: {cause}.")))?;
    if bytes.len() > LARGEST_FILE {
        return Err(too_large());
    }
    String::from_utf8(bytes).map_err(|_| invalid(format!("{path} is not UTF-8 text. Change it with a shell command.")))
}

fn too_large() -> Error {
    Error::new(ErrorKind::TooLarge, "edit works on files of up to 16 MiB. Change this one with a shell command.")
}

#[derive(Debug)]
struct Edited {
    text: String,
    count: usize,
    /// Of the first change.
    line: usize,
}

/// Matches as if the file had no BOM and every line ended in LF. Nothing outside the matches changes.
fn replace(file: &str, old: &str, new: &str, all: bool) -> Result<Edited> {
    let body = file.strip_prefix(BOM).unwrap_or(file);
    let plain = |text: &str| text.strip_prefix(BOM).unwrap_or(text).replace("\r\n", "\n");
    let plain_body = body.replace("\r\n", "\n");
    let old = plain(old);
    let new = plain(new);
    let Occurrences { first, count } = find(&plain_body, &old, &new, all)?;
    if count.saturating_mul(new.len().saturating_sub(old.len())) > LARGEST_FILE {
        return Err(too_large());
    }

    let crlf_new = new.replace('\n', "\r\n");
    let mut text = file[..file.len() - body.len()].to_owned();
    let mut rest = body;
    let mut passed = 0;
    let mut is_crlf = ends_in_crlf(body);
    for (start, _) in plain_body.match_indices(&old) {
        let (kept, from_match) = split_plain(rest, start - passed);
        let (matched, after) = split_plain(from_match, old.len());
        // New lines end as the replaced ones do, or else as the line before does.
        is_crlf = kept.rfind('\n').map_or(is_crlf, |newline| kept[..newline].ends_with('\r'));
        is_crlf = if matched.contains('\n') { ends_in_crlf(matched) } else { is_crlf };
        text.extend([kept, if is_crlf { &crlf_new } else { &new }]);
        rest = after;
        passed = start + old.len();
    }
    Ok(Edited { text: text + rest, count, line: plain_body[..first].matches('\n').count() + 1 })
}

struct Occurrences {
    /// Where the first begins.
    first: usize,
    count: usize,
}

fn find(text: &str, old: &str, new: &str, all: bool) -> Result<Occurrences> {
    if old.is_empty() {
        return Err(invalid("old_string is empty. To make a file, use write."));
    }
    if old == new {
        return Err(invalid("old_string and new_string are the same, so nothing would change."));
    }
    let Some(first) = text.find(old) else {
        return Err(invalid("old_string is not in the file. Read it again, and copy the text with its exact spaces."));
    };
    let count = text.matches(old).count();
    // Occurrences that overlap count as one, but are no less ambiguous.
    if !all && text.rfind(old) != Some(first) {
        let count = count.max(2);
        return Err(invalid(format!("old_string occurs {count} times. Add the lines around it, or set replace_all.")));
    }
    Ok(Occurrences { first, count })
}

/// Whether the first line does.
fn ends_in_crlf(text: &str) -> bool {
    text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'))
}

/// Splits `text` after `length` bytes, where a CRLF counts as one.
fn split_plain(text: &str, length: usize) -> (&str, &str) {
    let step = |at: usize, _| at + if text.as_bytes()[at..].starts_with(b"\r\n") { 2 } else { 1 };
    text.split_at((0..length).fold(0, step))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(file: &str, old: &str, new: &str) -> String {
        replace(file, old, new, false).unwrap().text
    }

    #[test]
    fn crlf_file_keeps_its_bom_and_its_endings() {
        assert_eq!(edited("\u{feff}é\r\nb\r\nc\r\n", "é\nb", "x\ny\nz"), "\u{feff}x\r\ny\r\nz\r\nc\r\n");
        assert_eq!(edited("\u{feff}a\r\nb", "\u{feff}a\r\n", "\u{feff}x\r\n"), "\u{feff}x\r\nb");
        assert_eq!(edited("a\r\nb", "a", "x\ny"), "x\r\ny\r\nb");
        assert_eq!(edited("a\r\nb", "\nb", ""), "a");
    }

    #[test]
    fn lf_file_gets_no_crlf() {
        assert_eq!(edited("a\nb\n", "a\r\nb", "x\r\ny"), "x\ny\n");
    }

    #[test]
    fn mixed_endings_outside_the_match_stay() {
        assert_eq!(edited("a\r\nb\nc\nd\r\n", "b\nc", "x\ny"), "a\r\nx\ny\nd\r\n");
    }

    #[test]
    fn text_that_occurs_twice_is_replaced_only_on_request() {
        assert!(replace("a\r\nb\r\na", "a", "x", false).unwrap_err().to_string().contains("occurs 2 times"));
        assert!(replace("aaa", "aa", "x", false).is_err());
        let all = replace("b\r\na\r\na", "a", "x\ny", true).unwrap();
        assert_eq!((all.text.as_str(), all.count, all.line), ("b\r\nx\r\ny\r\nx\r\ny", 2, 2));
    }

    #[test]
    fn edit_that_would_blow_the_file_up_is_refused() {
        let error = replace(&"a".repeat(10_000), "a", &"x".repeat(10_000), true).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TooLarge);
    }
}
