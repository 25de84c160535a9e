//! Knows whether the runtime has work to do, so that a test can wait for it without a sleep.

use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Wake, Waker};

use futures_util::task::AtomicWaker;
use tokio::sync::Notify;

use crate::base::sync::lock;

#[derive(Clone, Default)]
pub(crate) struct Activity(Arc<Count>);

#[derive(Default)]
struct Count {
    busy: AtomicUsize,
    idle: Notify,
}

/// The runtime counts as busy while one of these exists.
pub(crate) struct Busy(Arc<Count>);

impl Drop for Busy {
    fn drop(&mut self) {
        if self.0.busy.fetch_sub(1, Ordering::SeqCst) == 1 {
            self.0.idle.notify_waiters();
        }
    }
}

impl Activity {
    pub(crate) fn busy(&self) -> Busy {
        self.0.busy.fetch_add(1, Ordering::SeqCst);
        Busy(self.0.clone())
    }

    /// Counts `future` as busy from each wake until the end of the poll that follows.
    pub(crate) fn track<F: Future>(&self, future: F) -> impl Future<Output = F::Output> + use<F> {
        let woken = Arc::new(Mutex::new(Some(self.busy())));
        let tracker =
            Arc::new(Tracker { activity: self.clone(), woken: Arc::downgrade(&woken), task: AtomicWaker::new() });
        let mut future = Box::pin(future);
        std::future::poll_fn(move |context| {
            tracker.task.register(context.waker());
            let _busy = lock(&woken).take();
            future.as_mut().poll(&mut Context::from_waker(&Waker::from(tracker.clone())))
        })
    }

    #[cfg_attr(not(feature = "testing"), expect(dead_code))]
    pub(crate) async fn idle(&self) {
        loop {
            let mut idle = pin!(self.0.idle.notified());
            idle.as_mut().enable();
            if self.0.busy.load(Ordering::SeqCst) == 0 {
                return;
            }
            idle.await;
        }
    }
}

struct Tracker {
    activity: Activity,
    /// Weak, because a waker may outlive its future, and no poll would then follow the wake.
    woken: Weak<Mutex<Option<Busy>>>,
    task: AtomicWaker,
}

impl Wake for Tracker {
    fn wake(self: Arc<Self>) {
        if let Some(woken) = self.woken.upgrade() {
            lock(&woken).get_or_insert_with(|| self.activity.busy());
        }
        self.task.wake();
    }
}
