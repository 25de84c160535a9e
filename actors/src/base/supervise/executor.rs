//! The thread that the actors live on, and the ways to do work off it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use actix::{ArbiterHandle, System};
use chrono::{DateTime, Utc};
use tokio::runtime::{self, Handle};
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;

use super::panics::Panics;
use super::supervisor::supervise;
use super::{Activity, Actor, ActorFailure, Inbox, Mailbox};
use crate::base::clock::Clock;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::sync::lock;

/// Threads that may wait on the disk at once.
const DISK_THREADS: usize = 16;

/// A message that is yet to be sent. Dropping the timer cancels it.
pub(crate) type Timer = AbortOnDropHandle<()>;

#[derive(Clone)]
pub(crate) struct Executor(Arc<ExecutorParts>);

pub(crate) struct ExecutorParts {
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) activity: Activity,
    panics: Arc<Panics>,
    /// Set once what a crash left behind has been put in order.
    ready: AtomicBool,
    /// Set as the shutdown begins. No turn or run starts from then on.
    closing: AtomicBool,
    system: System,
    arbiter: ArbiterHandle,
    own: Handle,
    host: Handle,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl std::ops::Deref for Executor {
    type Target = ExecutorParts;

    fn deref(&self) -> &ExecutorParts {
        &self.0
    }
}

impl Executor {
    #[cfg(feature = "testing")]
    pub(crate) fn inject_panic_in_handler(&self, waits: u32) {
        self.panics.fuse.light(waits);
    }

    /// Starts the actors' thread. An actix `System` cannot start inside the host's runtime.
    pub(crate) async fn start(
        clock: Arc<dyn Clock>,
        report: impl Fn(ActorFailure) + Send + Sync + 'static,
    ) -> Result<Self> {
        let failed = |cause: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Unavailable, format!("Could not start Rota's thread: {cause}."))
        };
        let host = Handle::try_current().map_err(|cause| failed(&cause))?;
        let (send, started) = oneshot::channel();
        let run = move || {
            let own = runtime::Builder::new_current_thread()
                .enable_time()
                .max_blocking_threads(DISK_THREADS)
                .thread_name("rota-disk")
                .build();
            let own = match own {
                Ok(own) => std::cell::Cell::new(Some(own)),
                Err(cause) => return drop(send.send(Err(cause))),
            };
            let runner = System::with_tokio_rt(|| own.take().expect("actix asks for the runtime once"));
            let handle = runner.runtime().tokio_runtime().handle().clone();
            if send.send(Ok((System::current(), handle))).is_ok() {
                let _ = runner.run();
            }
        };
        let thread =
            std::thread::Builder::new().name("rota-actors".into()).spawn(run).map_err(|cause| failed(&cause))?;
        let (system, own) = started.await.map_err(|cause| failed(&cause))?.map_err(|cause| failed(&cause))?;
        let arbiter = system.arbiter().clone();
        Ok(Self(Arc::new(ExecutorParts {
            panics: Arc::new(Panics::new(clock.clone(), report)),
            clock,
            ready: AtomicBool::new(false),
            closing: AtomicBool::new(false),
            activity: Activity::default(),
            system,
            arbiter,
            own,
            host,
            thread: Mutex::new(Some(thread)),
        })))
    }

    /// Ends every actor and timer, with no last words. It blocks until the disk work in flight is over.
    pub(crate) fn stop(&self) {
        self.begin_closing();
        self.system.stop();
        if let Some(thread) = lock(&self.thread).take() {
            let _ = thread.join();
        }
    }

    pub(crate) fn mark_ready(&self) {
        self.ready.store(true, Ordering::SeqCst);
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.ready.load(Ordering::SeqCst)
    }

    pub(crate) fn begin_closing(&self) {
        self.closing.store(true, Ordering::SeqCst);
    }

    pub(crate) fn is_closing(&self) -> bool {
        self.closing.load(Ordering::SeqCst)
    }

    pub(crate) fn check_open(&self) -> Result<()> {
        if self.is_closing() { Err(Error::closed()) } else { Ok(()) }
    }

    pub(crate) fn now(&self) -> DateTime<Utc> {
        self.clock.now()
    }

    /// Starts an actor. It loads at its first message, unless `loaded` is given.
    pub(crate) fn start_actor<A: Actor>(&self, inbox: Inbox<A>, seed: A::Seed, loaded: Option<A>) {
        let activity = self.activity.clone();
        let panics = self.panics.clone();
        let loaded = loaded.map(Box::new);
        let busy = activity.busy();
        self.arbiter.spawn_fn(move || {
            actix::spawn(activity.track(supervise(activity.clone(), panics, inbox, seed, loaded)));
            drop(busy);
        });
    }

    /// Runs the host's code, such as an agent, on the host's runtime, where it cannot hold up an actor.
    pub(crate) fn spawn_on_host(&self, future: impl Future<Output = ()> + Send + 'static) {
        self.host.spawn(self.activity.track(future));
    }

    /// Runs the runtime's own long work beside the actors.
    pub(crate) fn spawn(&self, future: impl Future<Output = ()> + Send + 'static) {
        self.own.spawn(self.activity.track(future));
    }

    /// The same for a wait that ends when its handle is dropped.
    pub(crate) fn spawn_wait(&self, future: impl Future<Output = ()> + Send + 'static) -> Timer {
        AbortOnDropHandle::new(self.own.spawn(self.activity.track(future)))
    }

    /// Runs disk I/O on a thread that may block. A panic in it becomes the caller's.
    pub(crate) async fn blocking<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.start_blocking(job).await
    }

    /// As [`Self::blocking`], but the job starts at once, whether or not its end is waited for.
    pub(crate) fn start_blocking<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> impl Future<Output = Result<T>> {
        let (send, done) = oneshot::channel();
        let busy = self.activity.busy();
        self.own.spawn_blocking(move || {
            let _ = send.send(std::panic::catch_unwind(std::panic::AssertUnwindSafe(job)));
            drop(busy);
        });
        async { done.await.map_err(|_| Error::closed())?.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) }
    }

    /// Runs disk I/O that nothing waits for.
    pub(crate) fn in_background(&self, job: impl FnOnce() + Send + 'static) {
        let busy = self.activity.busy();
        self.own.spawn_blocking(move || {
            job();
            drop(busy);
        });
    }

    /// Sends `message` once `delay` has passed.
    pub(crate) fn after<M: Send + 'static>(&self, delay: Duration, to: &Mailbox<M>, message: M) -> Timer {
        let clock = self.clock.clone();
        self.timer(async move { clock.sleep(delay).await }, to, message)
    }

    /// Sends `message` once the wall clock reads `time`.
    pub(crate) fn at<M: Send + 'static>(&self, time: DateTime<Utc>, to: &Mailbox<M>, message: M) -> Timer {
        let clock = self.clock.clone();
        self.timer(async move { clock.sleep_until(time).await }, to, message)
    }

    fn timer<M: Send + 'static>(&self, wait: impl Future + Send + 'static, to: &Mailbox<M>, message: M) -> Timer {
        let to = to.clone();
        self.spawn_wait(async move {
            wait.await;
            to.tell(message);
        })
    }
}
