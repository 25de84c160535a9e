//! macOS: `sandbox-exec` confines. There is no subreaper, so the keeper reaches one process group.

use std::ffi::OsString;
use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;

use rota_actors::{Access, Result};
use rustix::fs::OFlags;

use super::refusal::cannot_confine;
use super::rules::Rules;
use super::seatbelt;

/// How to open a folder only to reach what is in it.
pub(super) const PASS_THROUGH: OFlags = OFlags::RDONLY;

/// Whether the keeper becomes the parent of a process whose own parent has ended.
pub(super) const ADOPTS_ORPHANS: bool = false;

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// The arguments of `sandbox-exec`.
pub(super) struct Confinement(Vec<OsString>);

impl Confinement {
    pub(super) fn new(access: &Access) -> Result<Self> {
        if !Path::new(SANDBOX_EXEC).exists() {
            return Err(cannot_confine(format!("{SANDBOX_EXEC} is missing"), "Run Rota on a system that has it"));
        }
        if !access.network().is_open() {
            return Err(cannot_confine("Rota can close the network only on Linux", "Open it (--network all)"));
        }
        Ok(Self(seatbelt::arguments(&Rules::prepare(access)?)))
    }

    /// What goes before the command.
    pub(super) fn wrapper(&self) -> Vec<OsString> {
        std::iter::once(SANDBOX_EXEC.into()).chain(self.0.iter().cloned()).collect()
    }

    pub(super) fn enclosure(&self) -> Option<Arc<Enclosure>> {
        None
    }

    pub(super) fn join_enclosure(&self) -> io::Result<bool> {
        Ok(false)
    }

    /// The wrapper does it all.
    pub(super) fn enter(&self) -> io::Result<()> {
        Ok(())
    }
}

/// macOS has no namespaces.
pub(super) enum Enclosure {}

impl Enclosure {
    pub(super) fn proxy_url(&self) -> Option<String> {
        match *self {}
    }
}

/// Nor has it a mark that every descendant keeps.
#[derive(Clone, Copy)]
pub(super) struct Mark;

impl Mark {
    pub(super) fn of(_temp_root: &Path) -> Self {
        Self
    }

    pub(super) fn take(self) {}
}

pub(super) fn end_strays(_temp_root: &Path) -> io::Result<usize> {
    Ok(0)
}

pub(super) fn widen_pipe(_pipe: impl AsFd, _bytes: usize) {}

pub(super) fn become_keeper() -> io::Result<()> {
    Ok(())
}

pub(super) fn become_kept() -> io::Result<()> {
    Ok(())
}

pub(super) fn close_from(_first: libc::c_int) -> bool {
    false
}

pub(super) fn for_each_child(_visit: impl FnMut(libc::pid_t)) {}
