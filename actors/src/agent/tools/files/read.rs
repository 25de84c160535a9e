//! The `read` tool.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use memchr::{memchr_iter, memrchr};
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::agent::{Tool, Turn};
use crate::base::error::{Doing, Error, Result};
use crate::spill::USUAL_LIMIT;
use crate::spill::scan::{self, FilePart};
use crate::value::{ToolCall, ToolOutput, ToolSpec};

/// A part keeps to the spill limit, unless that is below this.
const SMALLEST_PART: usize = 1000;
/// Left free in a part for the note that ends it.
const NOTE_ROOM: usize = 240;

pub(crate) struct ReadTool;

#[derive(Deserialize)]
struct ReadArguments {
    path: PathBuf,
    offset: Option<u64>,
    limit: Option<usize>,
    byte_offset: Option<u64>,
}

#[async_trait::async_trait]
impl Tool for ReadTool {
    fn spec(&self) -> ToolSpec {
        let description = "Read a text file or a stored result, exactly as it is, with no line numbers added. A long \
                           one comes in parts, each ending in a note that says how to get the next. To find \
                           something in a large file, grep first and read from the line or byte offset that it gives.";
        let schema = json!({
            "type": "object",
            "properties": {
                "path": { "type": "string", "description": "Absolute, or relative to the working folder." },
                "offset": { "type": "integer", "description": "The first line to read, counted from 1." },
                "limit": { "type": "integer", "description": "The most lines to read." },
                "byte_offset": {
                    "type": "integer",
                    "description": "In place of offset: the byte to start at, counted from 0 at the file's start. \
                                    It reaches any part of a long line."
                }
            },
            "required": ["path"]
        });
        ToolSpec::new("read", description, schema)
    }

    async fn call(&self, turn: &Turn, call: &ToolCall) -> Result<ToolOutput> {
        let arguments = call.parse()?;
        let reading = turn.clone();
        let spill = &turn.0.spill;
        let part = spill.searching(turn.stopped().0, move |stop| read(&reading, &arguments, stop)).await?;
        Ok(ToolOutput::text(part).already_bounded())
    }
}

fn read(turn: &Turn, arguments: &ReadArguments, stop: &CancellationToken) -> Result<String> {
    let spill = &turn.0.spill;
    let path = turn.access().locate(&arguments.path)?;
    let mut file = turn.access().open(&path).map_err(|error| spill.explain(&path, error))?;
    let size = file.metadata().doing("read", &path)?.len();

    let (start, first_line) = starting_point(&file, &path, size, arguments, stop)?;
    let room = spill.limit().unwrap_or(USUAL_LIMIT).clamp(SMALLEST_PART, USUAL_LIMIT) - NOTE_ROOM;
    let mut part = scan::part_at(&mut file, start, room).doing("read", &path)?;
    end_at_a_line(&mut part, arguments.limit);
    if part.bytes.contains(&0) && arguments.byte_offset.is_none() && !spill.is_locator(&path) {
        return Err(Error::invalid(format!(
            "{} is binary, or text in UTF-16 ({size} bytes). Convert it first, or give byte_offset to see it as it is.",
            path.display()
        )));
    }
    Ok(render(&part, first_line, size))
}

/// The byte to start at, and its line if that is known.
fn starting_point(
    file: &File,
    path: &Path,
    size: u64,
    arguments: &ReadArguments,
    stop: &CancellationToken,
) -> Result<(u64, Option<u64>)> {
    let past_the_end = |what: String| Error::invalid(format!("{what} is past the end of {}.", path.display()));
    // Some models fill in every argument, so a byte offset of 0 does not overrule a line.
    match (arguments.byte_offset.unwrap_or(0), arguments.offset.unwrap_or(1)) {
        (0, 0 | 1) => Ok((0, Some(1))),
        (0, line) => match find_line(file, line, stop).doing("read", path)? {
            Ok(start) => Ok((start, Some(line))),
            Err(lines) => Err(past_the_end(format!("The file has {lines} lines, so offset {line}"))),
        },
        // A file that the kernel makes up as it is read claims to be empty.
        (byte, _) if byte > size && size > 0 => {
            Err(past_the_end(format!("The file has {size} bytes, so byte_offset {byte}")))
        }
        (byte, _) => Ok((byte, None)),
    }
}

/// Where a line after the first starts, or else how many lines there are.
fn find_line(file: &File, wanted: u64, stop: &CancellationToken) -> io::Result<Result<u64, u64>> {
    let mut reader = BufReader::with_capacity(256 << 10, file);
    let mut passed = 0;
    let mut line = 1;
    let mut line_start = 0;
    loop {
        scan::check(stop)?;
        let block = reader.fill_buf()?;
        if block.is_empty() {
            return Ok(Err(if line_start == passed { line - 1 } else { line }));
        }
        for newline in memchr_iter(b'\n', block).take(usize::try_from(wanted - line).unwrap_or(usize::MAX)) {
            line += 1;
            line_start = passed + newline as u64 + 1;
        }
        let length = block.len();
        passed += length as u64;
        if line == wanted && line_start < passed {
            return Ok(Ok(line_start));
        }
        reader.consume(length);
    }
}

/// Cuts the part after `limit` lines, or else after its last whole line, if it has one.
fn end_at_a_line(part: &mut FilePart, limit: Option<usize>) {
    let at_the_limit = limit.and_then(|limit| memchr_iter(b'\n', &part.bytes).nth(limit.checked_sub(1)?));
    let last_newline = at_the_limit.or_else(|| memrchr(b'\n', &part.bytes).filter(|_| !part.is_last));
    if let Some(newline) = last_newline.filter(|newline| newline + 1 < part.bytes.len()) {
        part.bytes.truncate(newline + 1);
        part.is_last = false;
    }
}

/// The text, then a blank line and a note, unless the text is the whole file as it is.
fn render(part: &FilePart, first_line: Option<u64>, size: u64) -> String {
    let text = String::from_utf8_lossy(&part.bytes);
    let is_exact = text.as_bytes() == part.bytes;
    if part.start == 0 && part.is_last && is_exact {
        return if text.is_empty() { "(The file is empty.)".to_owned() } else { text.into_owned() };
    }
    let start = part.start;
    let end = part.end();
    let ends_a_line = part.bytes.ends_with(b"\n");
    let last_line = first_line.map(|first| first + text.lines().count().saturating_sub(1) as u64);
    let lines = first_line.zip(last_line).map(|(first, last)| format!(", lines {first} to {last}")).unwrap_or_default();
    let flaws = if is_exact { "" } else { " Bytes that are not UTF-8 show as \u{fffd}." };
    let next = match last_line {
        _ if part.is_last => "This is the end of the file.".to_owned(),
        Some(last) if ends_a_line => format!("For the next part, read with offset={} or byte_offset={end}.", last + 1),
        _ => format!("For the next part, read with byte_offset={end}."),
    };
    format!("{text}\n\n(Bytes {start} to {end} of {}{lines}.{flaws} {next})", size.max(end))
}
