//! The `grep` tool.

use std::fmt::Write;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use ignore::overrides::{Override, OverrideBuilder};
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::access::{Access, Kind, Walk};
use crate::agent::{Tool, Turn};
use crate::base::error::{Doing, Error, Result};
use crate::spill::scan::{self, Hit, SearchPattern};
use crate::value::{ToolCall, ToolOutput, ToolSpec};

const MOST_ROWS: usize = 100;

pub(crate) struct GrepTool;

#[derive(Deserialize)]
struct GrepArguments {
    pattern: String,
    path: Option<PathBuf>,
    glob: Option<String>,
    ignore_case: Option<bool>,
}

#[async_trait::async_trait]
impl Tool for GrepTool {
    fn spec(&self) -> ToolSpec {
        let description = "Search a file, a stored result or a folder for a regular expression, within lines. Each \
                           row is [file:]line:byte_offset: and a short window around the match; pass the line or \
                           the byte offset to read for more. In a folder it skips binary files, links and what \
                           .gitignore names.";
        let schema = json!({
            "type": "object",
            "properties": {
                "pattern": { "type": "string", "description": "In ripgrep's syntax." },
                "path": { "type": "string", "description": "A file or a folder. The default is the working folder." },
                "glob": { "type": "string", "description": "In a folder, search only such files, as in *.rs." },
                "ignore_case": { "type": "boolean" }
            },
            "required": ["pattern"]
        });
        ToolSpec::new("grep", description, schema)
    }

    async fn call(&self, turn: &Turn, call: &ToolCall) -> Result<ToolOutput> {
        let arguments = call.parse()?;
        let searching = turn.clone();
        let spill = &turn.0.spill;
        spill.searching(turn.stopped().0, move |stop| grep(&searching, arguments, stop)).await.map(ToolOutput::text)
    }
}

fn grep(turn: &Turn, arguments: GrepArguments, stop: &CancellationToken) -> Result<String> {
    let pattern = SearchPattern::regex(&arguments.pattern, arguments.ignore_case.unwrap_or(false))?;
    let mut search = Search { pattern, stop, rows: String::new(), found: 0, unread: 0, first_error: None };
    let path = turn.access().locate(&arguments.path.unwrap_or_default())?;
    if path.is_dir() {
        search.folder(turn.access(), &path, &only(arguments.glob.as_deref().unwrap_or(""), &path)?)?;
    } else {
        let file = turn.access().open(&path).map_err(|error| turn.0.spill.explain(&path, error))?;
        search.file(file, "").doing("search", &path)?;
    }
    Ok(search.report())
}

fn only(glob: &str, folder: &Path) -> Result<Override> {
    let built = OverrideBuilder::new(folder).add(glob).and_then(|builder| builder.build());
    built.map_err(|cause| Error::invalid(format!("The glob is wrong: {cause}.")))
}

struct Search<'a> {
    pattern: SearchPattern,
    stop: &'a CancellationToken,
    rows: String,
    /// One more than there are rows, if some are left out.
    found: usize,
    unread: usize,
    first_error: Option<Error>,
}

impl Search<'_> {
    fn folder(&mut self, access: &Access, folder: &Path, only: &Override) -> Result<()> {
        let mut walk = Walk::new(access, folder, usize::MAX)?;
        while self.found <= MOST_ROWS
            && let Some(found) = walk.next()
        {
            let searched = found.and_then(|found| {
                if found.kind != Kind::File || only.matched(&found.path, false).is_ignore() {
                    return Ok(());
                }
                let name = found.path.strip_prefix(access.folder()).unwrap_or(&found.path);
                self.text_file(walk.open(&found)?, name).doing("search", &found.path)
            });
            scan::check(self.stop).doing("search", folder)?;
            if let Err(error) = searched {
                self.unread += 1;
                self.first_error.get_or_insert(error);
            }
        }
        Ok(())
    }

    fn text_file(&mut self, file: File, name: &Path) -> io::Result<()> {
        let mut file = BufReader::new(file);
        if file.fill_buf()?.contains(&0) { Ok(()) } else { self.file(file, &format!("{}:", name.display())) }
    }

    fn file(&mut self, file: impl io::Read, label: &str) -> io::Result<()> {
        let mut shown_to = None;
        self.pattern.scan(file, self.stop, |hit: Hit<'_>| {
            let follows_a_row = |(line, end)| line == hit.line && hit.bytes.end <= end;
            if shown_to.is_some_and(follows_a_row) {
                return ControlFlow::Continue(());
            }
            self.found += 1;
            if self.found > MOST_ROWS {
                return ControlFlow::Break(());
            }
            shown_to = Some((hit.line, hit.window_end().max(hit.bytes.end)));
            let _ = writeln!(self.rows, "{label}{}:{}: {}", hit.line, hit.bytes.start, hit.window());
            ControlFlow::Continue(())
        })
    }

    fn report(self) -> String {
        let mut report = if self.found == 0 { "No matches.\n".to_owned() } else { self.rows };
        if self.found > MOST_ROWS {
            let _ = writeln!(report, "(These are the first {MOST_ROWS}. Narrow the pattern or the path for the rest.)");
        }
        if let Some(error) = self.first_error {
            let _ = writeln!(report, "({} of the files and folders could not be searched. {error})", self.unread);
        }
        report.pop();
        report
    }
}
