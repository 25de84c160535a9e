//! The `glob` tool.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use rota_actors::{Result, Tool, ToolCall, ToolOutput, ToolSpec, Turn, async_trait};
use serde::Deserialize;
use serde_json::json;

use super::{blocking, check_running, invalid};

const MOST_PATHS: usize = 500;

pub(crate) struct Glob;

#[derive(Deserialize)]
struct GlobArguments {
    pattern: String,
    path: Option<PathBuf>,
}

#[async_trait]
impl Tool for Glob {
    fn spec(&self) -> ToolSpec {
        let description = "List the files and folders whose paths match a pattern, by name. * stays within one \
                           folder, ** goes through any number, and {a,b} matches either, as in src/**/*.{js,ts}. \
                           It skips what .gitignore names.";
        let schema = json!({
            "type": "object",
            "properties": {
                "pattern": { "type": "string" },
                "path": { "type": "string", "description": "The folder to look in. The default is the working folder." }
            },
            "required": ["pattern"]
        });
        ToolSpec::new("glob", description, schema)
    }

    async fn call(&self, turn: &Turn, call: &ToolCall) -> Result<ToolOutput> {
        let arguments = call.parse()?;
        blocking(turn, move |turn| glob(turn, arguments)).await
    }
}

fn glob(turn: &Turn, GlobArguments { pattern, path }: GlobArguments) -> Result<String> {
    let only_folders = pattern.ends_with('/');
    let (fixed, open) = split(pattern.trim_end_matches('/'));
    let start = path.unwrap_or_default().join(fixed);
    let matcher = GlobBuilder::new(open).literal_separator(true).build();
    let matcher =
        matcher.map_err(|cause| invalid(format!("The pattern is wrong: {}.", cause.kind())))?.compile_matcher();
    let depth = if open.contains("**") { usize::MAX } else { open.split('/').count() };

    let mut rows = Vec::new();
    let mut unread = None;
    for found in turn.access().walk(&start, depth)? {
        check_running(turn)?;
        match found {
            Err(error) => unread = unread.or(Some(error)),
            Ok(found) if only_folders && !is_folder(&found) => {}
            Ok(found) if !matcher.is_match(found.components().as_path()) => {}
            Ok(_) if rows.len() == MOST_PATHS => {
                rows.push(format!("(These are the first {MOST_PATHS}. Narrow the pattern or the path for the rest.)"));
                break;
            }
            Ok(found) => rows.push(start.join(found).display().to_string()),
        }
    }
    if rows.is_empty() {
        let hint = if depth == 1 { format!(" To look in every folder, use {fixed}**/{open}.") } else { String::new() };
        rows.push(format!("No matches.{hint}"));
    }
    rows.extend(unread.map(|error| format!("(Some folders could not be listed. {error})")));
    Ok(rows.join("\n"))
}

/// The folders that a pattern begins with, where the walk can start, and the rest of it.
fn split(pattern: &str) -> (&str, &str) {
    let wildcard = pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len());
    pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1))
}

fn is_folder(found: &Path) -> bool {
    found.to_string_lossy().ends_with(std::path::is_separator)
}
