//! A chat's enclosure: the namespaces that all its confined processes share.
//!
//! In it they see only each other, and have shared memory and terminals of their own. If the chat's
//! network is closed, theirs is a loopback alone, on which Rota's proxy listens.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::{Arc, Mutex, PoisonError};

use libc::{CLONE_NEWIPC, CLONE_NEWNET, CLONE_NEWNS, CLONE_NEWPID, CLONE_NEWUSER, c_int};
use rota_actors::{Access, Error, Network, Result};
use rustix::thread::{CapabilitySet, capabilities};

use super::checked;
use super::init::Init;
use super::mounts::{Mounts, Private};
use crate::sandbox::network::{Proxy, Sockets};
use crate::sandbox::refusal::{cannot_confine, could_not_start, is_shortage};
use crate::sandbox::rules::Rules;

pub(in crate::sandbox) struct Enclosure {
    init: Arc<Init>,
    root: OwnedFd,
    private: Vec<Private>,
    network: Network,
    proxy: Option<Proxy>,
}

/// Where a chat keeps its enclosure from one command to the next.
#[derive(Default)]
struct ChatsEnclosure(Mutex<Option<Arc<Enclosure>>>);

impl Enclosure {
    /// The enclosure of the chat that has `access`, made at first need. Where the system gives Rota no
    /// namespaces there is none, and a closed network is refused.
    pub(super) fn of(access: &Access, rules: &Rules) -> Result<Option<Arc<Self>>> {
        let kept = access.memory::<ChatsEnclosure>();
        let mut kept = kept.0.lock().unwrap_or_else(PoisonError::into_inner);
        if kept.as_ref().is_some_and(|found| found.init.is_alive() && found.network == *access.network()) {
            return Ok(kept.clone());
        }
        *kept = match Self::make(access.network(), rules) {
            Ok(enclosure) => Some(Arc::new(enclosure.with_proxy(access)?)),
            Err(cause) if is_shortage(&cause) => return Err(could_not_start("a process", cause)),
            Err(cause) if !access.network().is_open() => return Err(cannot_close_network(&cause)),
            Err(cause) => {
                log::debug!("A confined process gets no namespaces: {cause}");
                None
            }
        };
        Ok(kept.clone())
    }

    fn make(network: &Network, rules: &Rules) -> io::Result<Self> {
        let mut namespaces = CLONE_NEWNS | CLONE_NEWIPC;
        if !network.is_open() {
            namespaces |= CLONE_NEWNET;
        }
        // Root needs no user namespace, and is better off without: in one, not all files show their owners.
        if !capabilities(None)?.effective.contains(CapabilitySet::SYS_ADMIN | CapabilitySet::NET_ADMIN) {
            namespaces |= CLONE_NEWUSER;
        }
        let mut mounts = Mounts::new(rules, !network.is_open());
        let (init, root) = match Init::start(namespaces | CLONE_NEWPID, &mounts) {
            // A container that covers parts of /proc allows no new one, which a PID namespace needs.
            Err(cause) if !is_shortage(&cause) => {
                mounts.private.retain(|mount| *mount != Private::Processes);
                Init::start(namespaces, &mounts)?
            }
            started => started?,
        };
        Ok(Self { init: Arc::new(init), root, private: mounts.private, network: network.clone(), proxy: None })
    }

    fn with_proxy(mut self, access: &Access) -> Result<Self> {
        if !self.network.is_open() {
            let proxy = Proxy::start(self.init.clone(), self.network.clone(), access.remarks());
            self.proxy = Some(proxy.map_err(|cause| could_not_start("the chat's proxy", cause))?);
        }
        Ok(self)
    }

    pub(in crate::sandbox) fn proxy_url(&self) -> Option<String> {
        self.proxy.as_ref().map(Proxy::url)
    }

    pub(super) fn root(&self) -> BorrowedFd<'_> {
        self.root.as_fd()
    }

    pub(super) fn private_mounts(&self) -> impl Iterator<Item = Private> {
        self.private.iter().copied()
    }

    pub(super) fn has_own_processes(&self) -> bool {
        self.init.namespaces & CLONE_NEWPID != 0
    }

    /// Moves the caller in, to the root folder. Async-signal-safe.
    pub(super) fn join(&self) -> io::Result<()> {
        // SAFETY: the call takes only numbers.
        checked(unsafe { libc::setns(self.init.descriptor(), self.init.namespaces) })?;
        // If Rota runs in a chroot, that call has just left it.
        rustix::process::fchdir(&self.root)?;
        Ok(rustix::process::chroot(c".")?)
    }
}

impl Sockets for Init {
    fn tcp(&self, family: c_int) -> io::Result<OwnedFd> {
        self.socket(family)
    }
}

fn cannot_close_network(cause: &io::Error) -> Error {
    cannot_confine(
        format!("closing the network needs user namespaces, and this system gives Rota none ({cause})"),
        "Allow them (the manual's page on access says how), open the network (--network all)",
    )
}
