//! Shares jobs that may bring forth more jobs among a few threads.

use std::sync::{Condvar, Mutex, PoisonError};

use crate::base::error::{Error, Result};
use crate::base::sync::lock;

const MOST_THREADS: usize = 4;

/// The jobs that wait. The latest goes first, so that a walk holds few folders open.
pub(super) struct Pool<J> {
    queue: Mutex<Queue<J>>,
    changed: Condvar,
}

struct Queue<J> {
    jobs: Vec<J>,
    at_work: usize,
    idle: usize,
    failure: Option<Error>,
}

impl<J: Send> Pool<J> {
    /// Calls `worker` on this thread and, if the work `is_large`, on some more. The first failure ends all.
    pub(super) fn run<T: Send>(
        jobs: Vec<J>,
        is_large: bool,
        worker: impl Fn(&Self) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let queue = Queue { jobs, at_work: 0, idle: 0, failure: None };
        let pool = Self { queue: Mutex::new(queue), changed: Condvar::new() };
        let threads = if is_large { std::thread::available_parallelism().map_or(1, usize::from) } else { 1 };
        let results = std::thread::scope(|scope| {
            let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, || worker(&pool)).ok();
            let helpers: Vec<_> = (1..threads.min(MOST_THREADS)).filter_map(spawn).collect();
            let own = worker(&pool);
            let others = helpers.into_iter().map(|helper| helper.join());
            others.map(|ended| ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).chain([own]).collect()
        });
        lock(&pool.queue).failure.take().map_or(results, Err)
    }

    /// Does jobs until none is left or can come. `work` puts the jobs that follow in its second argument.
    pub(super) fn drain(&self, mut work: impl FnMut(J, &mut Vec<J>) -> Result<()>) {
        while let Some(job) = self.next() {
            let mut done = HandBack { pool: self, more: Vec::new(), failure: None };
            done.failure = work(job, &mut done.more).err();
        }
    }

    fn next(&self) -> Option<J> {
        let mut queue = lock(&self.queue);
        queue.idle += 1;
        let waits = |queue: &mut Queue<J>| queue.jobs.is_empty() && queue.at_work > 0;
        let mut queue = self.changed.wait_while(queue, waits).unwrap_or_else(PoisonError::into_inner);
        queue.idle -= 1;
        let job = queue.jobs.pop()?;
        queue.at_work += 1;
        Some(job)
    }
}

/// Hands a job back, also after a panic, so that the other threads do not wait for it.
struct HandBack<'a, J> {
    pool: &'a Pool<J>,
    more: Vec<J>,
    failure: Option<Error>,
}

impl<J> Drop for HandBack<'_, J> {
    fn drop(&mut self) {
        let mut queue = lock(&self.pool.queue);
        queue.at_work -= 1;
        queue.jobs.append(&mut self.more);
        queue.failure = queue.failure.take().or(self.failure.take());
        if queue.failure.is_some() {
            queue.jobs.clear();
        }
        if queue.idle > 0 {
            self.pool.changed.notify_all();
        }
    }
}
