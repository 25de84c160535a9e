//! Large results, and the tools that read them back.

#[cfg(unix)]
mod confinement;
mod fixture;
mod keeping;
mod reading;
#[cfg(unix)]
mod root;
mod searching;
mod secrets;
mod storing;
mod streaming;
