//! Why a process was not started. Only where confinement is the cause is Full access a way out.

use std::fmt::Display;

use rota_actors::{Error, ErrorKind};

pub(super) fn could_not_start(what: impl Display, cause: impl Display) -> Error {
    Error::new(ErrorKind::Unavailable, format!("Could not start {what}: {cause}."))
}

/// The refusal to start a process that would not be confined.
pub(super) fn cannot_confine(cause: impl Display, way_out: &str) -> Error {
    let message = format!("The agent cannot be confined: {cause}. {way_out}, or grant Full access (--full-access).");
    Error::new(ErrorKind::Refused, message)
}

/// Whether the machine has run out of something for now, which says nothing of what it can confine.
#[cfg(target_os = "linux")]
pub(super) fn is_shortage(cause: &std::io::Error) -> bool {
    matches!(cause.raw_os_error(), Some(libc::EMFILE | libc::ENFILE | libc::ENOMEM | libc::EAGAIN))
}
