//! Sending messages to an actor.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use actix::Recipient;
use tokio::sync::oneshot;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::sync::lock;

pub(super) enum Envelope<M> {
    Message(M),
    /// Load now, and not at the next message, so that what a panic cut off is put in order.
    Reload,
    #[cfg(feature = "testing")]
    Panic,
}

impl<M> actix::Message for Envelope<M> {
    type Result = ();
}

/// Where an actor's answer goes.
pub(crate) struct Reply<T>(oneshot::Sender<Result<T>>);

impl<T> Reply<T> {
    pub(crate) fn send(self, answer: Result<T>) {
        // An error only says that the asker stopped waiting.
        let _ = self.0.send(answer);
    }
}

/// The address of an actor whose messages are `M`. It outlives the actor's panics.
pub(crate) struct Mailbox<M: Send>(Arc<MailboxParts<M>>);

struct MailboxParts<M: Send> {
    recipient: Recipient<Envelope<M>>,
    unread: AtomicUsize,
    /// Why the actor last dropped a message unanswered.
    failure: Mutex<Option<Error>>,
}

impl<M: Send> Clone for Mailbox<M> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<M: Send> Mailbox<M> {
    pub(super) fn new(recipient: Recipient<Envelope<M>>) -> Self {
        Self(Arc::new(MailboxParts { recipient, unread: AtomicUsize::new(0), failure: Mutex::default() }))
    }

    /// Sends a message that needs no answer. One to an actor that has stopped is dropped.
    pub(crate) fn tell(&self, message: M) {
        self.post(Envelope::Message(message));
    }

    /// Sends a message at once. It is handled even if the answer is never awaited.
    pub(crate) fn ask<T, F>(&self, message: F) -> impl Future<Output = Result<T>> + use<M, T, F>
    where
        F: FnOnce(Reply<T>) -> M,
    {
        let (reply, answer) = oneshot::channel();
        self.tell(message(Reply(reply)));
        let parts = self.0.clone();
        async move {
            answer.await.unwrap_or_else(|_| {
                let unanswered = "Rota shut down, or a part of it failed, before it could answer. Try again.";
                Err(lock(&parts.failure).clone().unwrap_or_else(|| Error::new(ErrorKind::Unavailable, unanswered)))
            })
        }
    }

    #[cfg(feature = "testing")]
    pub(crate) fn inject_panic(&self) {
        self.post(Envelope::Panic);
    }

    pub(super) fn post(&self, envelope: Envelope<M>) {
        self.0.unread.fetch_add(1, Ordering::SeqCst);
        self.0.recipient.do_send(envelope);
    }

    pub(super) fn mark_read(&self) {
        self.0.unread.fetch_sub(1, Ordering::SeqCst);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.unread.load(Ordering::SeqCst) == 0
    }

    pub(super) fn set_failure(&self, failure: Error) {
        *lock(&self.0.failure) = Some(failure);
    }
}
