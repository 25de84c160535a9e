//! Scheduled tasks.

mod deleting;
mod edits;
mod guards;
mod retries;
mod runs;
mod tools;
mod versions;
