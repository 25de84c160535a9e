//! The rules for a task's slots and runs. They do no I/O, and the time is an argument.

mod endings;
mod retries;
pub(super) mod run;
mod slots;
#[cfg(test)]
mod tests;

pub(super) use endings::Aftermath;
