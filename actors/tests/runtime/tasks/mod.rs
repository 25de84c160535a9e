//! Scheduled tasks.

mod deleting;
mod edits;
mod folders;
mod guards;
mod retries;
mod runs;
mod tools;
mod versions;
