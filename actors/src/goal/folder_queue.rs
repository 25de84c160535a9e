//! Runs that would write in the same folder take turns, in the order in which they ask.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::base::ids::TaskId;
use crate::base::sync::lock;

/// Who works in which folder, and who waits to. Two folders are the same if one lies in the other.
#[derive(Default)]
pub(crate) struct FolderQueue(Mutex<Tickets>);

#[derive(Default)]
struct Tickets {
    issued: u64,
    by_folder: BTreeMap<(PathBuf, u64), IssuedTicket>,
}

struct IssuedTicket {
    task: TaskId,
    /// The number and the task of the ticket just ahead of this one.
    behind: Option<(u64, TaskId)>,
    tell: Box<dyn Fn(Option<TaskId>) + Send>,
}

/// A place in the queue for a folder, and then the folder itself. Dropping it lets the next one in.
pub(crate) struct FolderTicket {
    queue: Arc<FolderQueue>,
    key: (PathBuf, u64),
}

impl FolderQueue {
    /// `tell` is called whenever [`FolderTicket::behind`] changes, with what it is now. It must not use the queue.
    pub(crate) fn join(
        self: &Arc<Self>,
        folder: PathBuf,
        task: TaskId,
        tell: impl Fn(Option<TaskId>) + Send + 'static,
    ) -> FolderTicket {
        let mut tickets = lock(&self.0);
        tickets.issued += 1;
        let key = (folder, tickets.issued);
        let behind = tickets.just_ahead_of(&key);
        tickets.by_folder.insert(key.clone(), IssuedTicket { task, behind, tell: Box::new(tell) });
        FolderTicket { queue: self.clone(), key }
    }
}

impl FolderTicket {
    pub(crate) fn folder(&self) -> &Path {
        &self.key.0
    }

    /// The task whose run this waits for, or `None` once the folder is its own.
    pub(crate) fn behind(&self) -> Option<TaskId> {
        lock(&self.queue.0).by_folder.get(&self.key)?.behind.clone().map(|(_, task)| task)
    }
}

impl Drop for FolderTicket {
    fn drop(&mut self) {
        let mut tickets = lock(&self.queue.0);
        tickets.by_folder.remove(&self.key);
        let is_next = |issued: &IssuedTicket| issued.behind.as_ref().is_some_and(|(number, _)| *number == self.key.1);
        let next = tickets.sharing(self.folder()).filter(|(_, issued)| is_next(issued));
        for key in next.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            let behind = tickets.just_ahead_of(&key);
            if let Some(issued) = tickets.by_folder.get_mut(&key) {
                (issued.tell)(behind.clone().map(|(_, task)| task));
                issued.behind = behind;
            }
        }
    }
}

impl Tickets {
    /// The tickets for `folder`, for those that hold it, and for those in it.
    fn sharing<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = (&'a (PathBuf, u64), &'a IssuedTicket)> {
        let of = |folder: &Path| self.by_folder.range((folder.to_owned(), 0)..=(folder.to_owned(), u64::MAX));
        let inside =
            self.by_folder.range((folder.to_owned(), 0)..).take_while(move |((path, _), _)| path.starts_with(folder));
        folder.ancestors().skip(1).flat_map(of).chain(inside)
    }

    fn just_ahead_of(&self, (folder, number): &(PathBuf, u64)) -> Option<(u64, TaskId)> {
        let earlier = self.sharing(folder).filter(|((_, other), _)| other < number);
        earlier.max_by_key(|((_, other), _)| *other).map(|((_, other), issued)| (*other, issued.task.clone()))
    }
}

/// What the owner is told of a run or a goal that waits its turn.
pub(crate) fn queued_behind(task: &TaskId) -> String {
    format!("It waits for a run of the task {task}, which works in the same folder.")
}
