//! How many of Rota's file descriptors agents can make it hold.

use rustix::process::{Resource, getrlimit};

/// A quarter of the limit. What is left in the background gets one such share, and the proxies another,
/// so that half is always there for starting turns and storing them.
pub(super) fn share() -> usize {
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    limit.min(1 << 20) as usize / 4
}
