//! The `SpillActor`. Only it makes and removes things in the root, so a sweep cannot race a save.

use std::ffi::OsString;
use std::io;
use std::sync::Arc;
use std::time::SystemTime;

use tokio_util::sync::DropGuard;

use super::store::{ResultFile, SpillRoot};
use crate::access::Draft;
use crate::base::error::Result;
use crate::base::supervise::{Actor, Executor, Mailbox, Reply};

/// How many chats' folders are swept before a waiting save gets its turn.
const SWEPT_AT_ONCE: usize = 32;

pub(super) enum SpillMessage {
    /// Shared, so that the sender still has the result if the save fails.
    Save(ResultFile, Arc<Vec<u8>>, Reply<()>),
    /// Make the file for an output that its sender streams.
    Begin(ResultFile, Reply<Draft>),
    Probe(Reply<()>),
    Sweep(Sweep),
}

/// What is left of the start-up sweep. It travels in the mailbox, so a restarted actor goes on with it,
/// and never begins another.
pub(super) struct Sweep {
    pub(super) cutoff: SystemTime,
    pub(super) root: SpillRoot,
    pub(super) chats: Vec<OsString>,
    pub(super) _under_way: Arc<DropGuard>,
}

pub(super) struct SpillActor {
    executor: Executor,
    root: SpillRoot,
    mailbox: Mailbox<SpillMessage>,
}

impl Actor for SpillActor {
    type Message = SpillMessage;
    type Seed = (Executor, SpillRoot);

    fn name(_: &Self::Seed) -> String {
        "The store of large results".to_owned()
    }

    async fn load((executor, root): Self::Seed, mailbox: Mailbox<SpillMessage>) -> Result<Self> {
        Ok(Self { executor, root, mailbox })
    }

    async fn handle(&mut self, message: SpillMessage) {
        let root = self.root.clone();
        let now = self.executor.now().into();
        match message {
            SpillMessage::Save(place, result, reply) => {
                reply.send(self.executor.blocking(move || root.save(&place, &result, now)).await);
            }
            SpillMessage::Begin(place, reply) => reply.send(self.executor.blocking(move || root.begin(&place)).await),
            SpillMessage::Probe(reply) => reply.send(self.executor.blocking(move || root.probe()).await),
            SpillMessage::Sweep(sweep) => {
                if let Ok(Some(rest)) = self.executor.blocking(move || Ok(sweep.step())).await {
                    self.mailbox.tell(SpillMessage::Sweep(rest));
                }
            }
        }
    }
}

impl Sweep {
    /// Does a little of the work, and returns the rest.
    fn step(mut self) -> Option<Self> {
        let Self { root, chats, cutoff, .. } = &mut self;
        for chat in chats.split_off(chats.len().saturating_sub(SWEPT_AT_ONCE)) {
            match root.sweep(&chat, *cutoff) {
                Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                    log::warn!("Could not clear the old results in {}: {cause}.", root.path.join(chat).display());
                }
                _ => {}
            }
        }
        (!chats.is_empty()).then_some(self)
    }
}
