//! The database, on a thread of its own. Writes that arrive together share one commit.

mod failure;
mod presence;
mod reader;
mod schema;
mod space;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, Params, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;

use self::failure::explain;
use self::presence::OpenFiles;
pub(crate) use self::reader::Reader;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::supervise::{Activity, Busy, Executor};
use crate::base::sync::lock;

pub(crate) const DATABASE: &str = "rota.db";

/// Jobs in one commit, at most, so that a flood does not keep the first of them waiting.
const BATCH: usize = 512;
/// How long writes that nothing waits for may wait for another job, whose commit they then share.
const LINGER: Duration = Duration::from_millis(1);

/// It may be run again after a rollback, when another write of its batch failed.
type Apply = Box<dyn Fn(&Connection) -> rusqlite::Result<()> + Send>;
type DbRead = Box<dyn FnOnce(&Connection, &Path) + Send>;

struct DbWrite {
    apply: Apply,
    durable: bool,
    done: Box<dyn FnOnce(Result<()>) + Send>,
}

enum DbJob {
    Write(DbWrite),
    Read(DbRead),
    Close,
}

/// Changes a database that nobody has open. It blocks.
pub(crate) fn amend(path: &Path, sql: &str) -> Result<()> {
    Connection::open(path).and_then(|db| db.execute_batch(sql)).map_err(|cause| explain(path, cause))
}

/// A connection's first write also makes its log, which takes two syncs. This is such a write, and changes nothing.
pub(crate) fn begin_log(db: &Connection) -> rusqlite::Result<()> {
    db.pragma_update(None, "user_version", schema::format_of(db)?)
}

pub(crate) struct Db {
    path: PathBuf,
    jobs: mpsc::Sender<(DbJob, Busy)>,
    activity: Activity,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Db {
    /// Opens or creates the database. It blocks.
    pub(crate) fn open(path: PathBuf, activity: Activity) -> Result<Self> {
        let connection = schema::open(&path)?;
        let worker = DbThread { connection, files: OpenFiles::at(&path), path: path.clone(), durable: true };
        let (jobs, queue) = mpsc::channel();
        let thread = std::thread::Builder::new().name("rota-db".into()).spawn(move || worker.serve(&queue));
        let thread = thread
            .map_err(|cause| Error::new(ErrorKind::Unavailable, format!("Could not start a thread: {cause}.")))?;
        Ok(Self { path, jobs, activity, thread: Mutex::new(Some(thread)) })
    }

    /// Runs `query` after every write that was sent before it.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let (send, found) = oneshot::channel();
        self.send(DbJob::Read(Box::new(move |connection, path| {
            let _ = send.send(query(connection).map_err(|cause| explain(path, cause)));
        })));
        found.await.map_err(|_| Error::closed())?
    }

    /// The same for a long read, which gets a thread and a connection of its own.
    pub(crate) async fn read_aside<T: Send + 'static>(
        &self,
        executor: &Executor,
        query: impl FnOnce(&Reader) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        // It changes nothing, but waits for the earlier writes, and sees to it that the file is in place.
        self.write(|_| Ok(())).await?;
        let path = self.path.clone();
        executor.blocking(move || query(&Reader::open(path)?)).await
    }

    /// Gives the space of deleted rows back to the disk, a little in each commit.
    pub(crate) async fn give_back_space(&self) -> Result<()> {
        for _ in 0..self.read(space::steps_needed).await? {
            self.write(space::step).await?;
        }
        self.read(space::empty_log).await
    }

    /// Applies all of a change or none of it, and returns once it is on the disk.
    pub(crate) async fn write(
        &self,
        apply: impl Fn(&Connection) -> rusqlite::Result<()> + Send + 'static,
    ) -> Result<()> {
        let (send, written) = oneshot::channel();
        let done = Box::new(move |result| drop(send.send(result)));
        self.send(DbJob::Write(DbWrite { apply: Box::new(apply), durable: true, done }));
        written.await.map_err(|_| Error::closed())?
    }

    /// The same with no wait and no sync: it survives a kill, and a power cut once a later write has.
    pub(crate) fn post(
        &self,
        apply: impl Fn(&Connection) -> rusqlite::Result<()> + Send + 'static,
        failed: impl FnOnce(Error) + Send + 'static,
    ) {
        let done = Box::new(move |result: Result<()>| result.unwrap_or_else(failed));
        self.send(DbJob::Write(DbWrite { apply: Box::new(apply), durable: false, done }));
    }

    /// Has [`begin_log`] done now, with no wait. Whatever fails there fails again for a write that matters.
    pub(crate) fn begin_log(&self) {
        self.post(begin_log, drop);
    }

    /// Finishes the jobs that were sent, and closes the file. It blocks.
    pub(crate) fn close(&self) {
        self.send(DbJob::Close);
        if let Some(thread) = lock(&self.thread).take() {
            let _ = thread.join();
        }
    }

    fn send(&self, job: DbJob) {
        // A job that is dropped tells its sender that Rota has closed.
        let _ = self.jobs.send((job, self.activity.busy()));
    }
}

struct DbThread {
    connection: Connection,
    files: OpenFiles,
    path: PathBuf,
    /// Whether commits are synced at present.
    durable: bool,
}

impl DbThread {
    fn serve(mut self, queue: &mpsc::Receiver<(DbJob, Busy)>) {
        let mut open = true;
        while open && let Ok(first) = queue.recv() {
            let mut writes = Vec::new();
            let mut reads = Vec::new();
            let mut busy = Vec::new();
            let mut next = Some(first);
            let mut until = Some(Instant::now() + LINGER);
            while let Some((job, held)) = next {
                busy.push(held);
                until.take_if(|_| !matches!(job, DbJob::Write(DbWrite { durable: false, .. })));
                match job {
                    DbJob::Write(write) => writes.push(write),
                    DbJob::Read(query) => reads.push(query),
                    DbJob::Close => open = false,
                }
                next = match until {
                    _ if busy.len() == BATCH => None,
                    Some(until) => queue.recv_timeout(until.saturating_duration_since(Instant::now())).ok(),
                    None => queue.try_recv().ok(),
                };
            }
            self.write(writes);
            reads.into_iter().for_each(|query| query(&self.connection, &self.path));
        }
        if let Err(error) = self.keep_in_place() {
            log::warn!("{error}");
        }
    }

    fn keep_in_place(&mut self) -> Result<()> {
        if let Some(connection) = self.files.keep_in_place(&self.connection, &self.path)? {
            self.connection = connection;
            self.durable = true;
        }
        Ok(())
    }

    fn write(&mut self, writes: Vec<DbWrite>) {
        if writes.is_empty() {
            return;
        }
        if writes.iter().any(|write| write.durable)
            && let Err(error) = self.keep_in_place()
        {
            return writes.into_iter().for_each(|write| (write.done)(Err(error.clone())));
        }
        match self.commit(&writes) {
            Err(_) if writes.len() > 1 => writes.into_iter().for_each(|alone| self.write(vec![alone])),
            result => {
                let result = result.map_err(|cause| explain(&self.path, cause));
                writes.into_iter().for_each(|write| (write.done)(result.clone()));
            }
        }
    }

    fn commit(&mut self, writes: &[DbWrite]) -> rusqlite::Result<()> {
        let durable = writes.iter().any(|write| write.durable);
        if durable != self.durable {
            self.connection.pragma_update(None, "synchronous", if durable { "FULL" } else { "NORMAL" })?;
            self.durable = durable;
        }
        let transaction = self.connection.transaction()?;
        writes.iter().try_for_each(|write| (write.apply)(&transaction))?;
        transaction.commit()
    }
}

/// A value in a column of JSON.
pub(crate) struct Json<T>(pub(crate) T);

/// The text for such a column. It is no `ToSql`, since that trait differs between the versions of rusqlite that fit.
pub(crate) fn json(value: &impl Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Json).map_err(|cause| FromSqlError::Other(cause.into()))
    }
}

/// Statements through the connection's cache.
pub(crate) trait Sql {
    fn run(&self, sql: &str, values: impl Params) -> rusqlite::Result<()>;

    fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>>;

    /// The JSON in the first column of each row.
    fn records<T: DeserializeOwned>(&self, sql: &str, values: impl Params) -> rusqlite::Result<Vec<T>> {
        self.rows(sql, values, |row| row.get(0).map(|Json(record)| record))
    }

    /// The text in the first column of each row.
    fn texts<T: for<'a> From<&'a str>>(&self, sql: &str, values: impl Params) -> rusqlite::Result<Vec<T>> {
        self.rows(sql, values, |row| Ok(row.get::<_, String>(0)?.as_str().into()))
    }
}

impl Sql for Connection {
    fn run(&self, sql: &str, values: impl Params) -> rusqlite::Result<()> {
        self.prepare_cached(sql)?.execute(values).map(drop)
    }

    fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>> {
        self.prepare_cached(sql)?.query_map(values, read)?.collect()
    }
}

/// SQLite's integers are signed.
pub(crate) fn int(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}
