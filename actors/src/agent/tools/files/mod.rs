//! The tools that read files.

mod grep;
mod read;

pub(super) use grep::GrepTool;
pub(super) use read::ReadTool;
