//! Runs one actor in an actix context, and brings it back after a panic.
//!
//! `actix::Supervisor` restarts an actor that stops, but not one that panics. So the context's
//! future is polled under `catch_unwind` and restarted here, which keeps the mailbox.

use std::cell::Cell;
use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::sync::Arc;

use actix::dev::channel::{AddressReceiver, channel};
use actix::{ActorContext, ActorFutureExt, Addr, AsyncContext, Context, WrapFuture};
use futures_util::FutureExt;

use super::mailbox::Envelope;
use super::panics::Panics;
use super::{Activity, Actor, ActorFailure, Mailbox, panic_text};
use crate::base::error::{Error, ErrorKind};

/// An actor that panics this many times in a row while it loads is given up.
const FAILED_LOADS: u32 = 5;

/// The receiving end of a [`Mailbox`], until an actor is started on it.
pub(crate) struct Inbox<A: Actor> {
    receiver: AddressReceiver<Supervised<A>>,
    mailbox: Mailbox<A::Message>,
}

impl<A: Actor> Inbox<A> {
    pub(crate) fn new() -> Self {
        // A capacity of 0 means no bound. What users can queue is bounded by the rules.
        let (sender, receiver) = channel(0);
        Self { receiver, mailbox: Mailbox::new(Addr::<Supervised<A>>::new(sender).recipient()) }
    }

    pub(crate) fn mailbox(&self) -> Mailbox<A::Message> {
        self.mailbox.clone()
    }
}

struct Supervised<A: Actor> {
    /// Taken out while a message is handled, so that a panic drops it with all that it owns.
    actor: Option<Box<A>>,
    seed: A::Seed,
    mailbox: Mailbox<A::Message>,
    panics_since_load: Rc<Cell<u32>>,
    #[cfg(feature = "testing")]
    panics: Arc<Panics>,
}

impl<A: Actor> actix::Actor for Supervised<A> {
    type Context = Context<Self>;
}

impl<A: Actor> actix::Supervised for Supervised<A> {}

impl<A: Actor> actix::Handler<Envelope<A::Message>> for Supervised<A> {
    type Result = ();

    fn handle(&mut self, envelope: Envelope<A::Message>, context: &mut Context<Self>) {
        self.mailbox.mark_read();
        if self.panics_since_load.get() > FAILED_LOADS {
            return;
        }
        let actor = self.actor.take();
        let seed = self.seed.clone();
        let mailbox = self.mailbox.clone();
        let panics_since_load = self.panics_since_load.clone();
        #[cfg(feature = "testing")]
        let panics = self.panics.clone();
        let work = async move {
            let mut actor = match actor {
                Some(actor) => actor,
                None => {
                    Box::new(A::load(seed, mailbox.clone()).await.map_err(|error| mailbox.set_failure(error)).ok()?)
                }
            };
            panics_since_load.set(0);
            match envelope {
                #[cfg(not(feature = "testing"))]
                Envelope::Message(message) => actor.handle(message).await,
                #[cfg(feature = "testing")]
                Envelope::Message(message) => panics.fuse.burn_in(std::pin::pin!(actor.handle(message))).await,
                Envelope::Reload => {}
                #[cfg(feature = "testing")]
                Envelope::Panic => std::panic::resume_unwind(Box::new("injected panic")),
            }
            Some(actor).filter(|actor| !actor.is_gone())
        };
        // Boxed at once, since it is large and each wrapper would copy it.
        context.wait(Box::pin(work).into_actor(self).map(|actor, this, context| {
            this.actor = actor;
            if A::retire(&this.seed, this.actor.as_deref()) {
                context.terminate();
            }
        }));
    }
}

pub(super) async fn supervise<A: Actor>(
    activity: Activity,
    panics: Arc<Panics>,
    inbox: Inbox<A>,
    seed: A::Seed,
    actor: Option<Box<A>>,
) {
    let Inbox { receiver, mailbox } = inbox;
    let panics_since_load = Rc::new(Cell::new(0));
    let supervised = Supervised {
        actor,
        seed: seed.clone(),
        mailbox: mailbox.clone(),
        panics_since_load: panics_since_load.clone(),
        #[cfg(feature = "testing")]
        panics: panics.clone(),
    };
    let mut future = Context::with_receiver(receiver).into_future(supervised);
    while let Err(panic) = AssertUnwindSafe(&mut future).catch_unwind().await {
        panics_since_load.set(panics_since_load.get() + 1);
        let given_up = panics_since_load.get() > FAILED_LOADS;
        let failure = ActorFailure { actor: A::name(&seed), cause: panic_text(&*panic), given_up };
        let way_out = if given_up { "It keeps failing, so restart Rota" } else { "It was started again, so try again" };
        let message = format!("{} failed: {}. {way_out}.", failure.actor, failure.cause);
        log::error!("{message}");
        mailbox.set_failure(Error::new(ErrorKind::Unavailable, message));
        let back_off = panics.note(failure);
        if !back_off.is_zero() {
            let _busy = activity.busy();
            // Real time, so that a test on a manual clock is not held up for ever.
            Box::pin(tokio::time::sleep(back_off)).await;
        }
        mailbox.post(Envelope::Reload);
        if !future.restart() {
            return;
        }
    }
}
