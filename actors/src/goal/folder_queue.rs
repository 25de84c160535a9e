//! Runs that would write in the same folder take turns, in the order in which they ask.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::base::by_folder::ByFolder;
use crate::base::ids::TaskId;
use crate::base::sync::lock;

/// Who works in which folder, and who waits to. Two folders are the same if one lies in the other.
#[derive(Default)]
pub(crate) struct FolderQueue(Mutex<Tickets>);

#[derive(Default)]
struct Tickets {
    issued: u64,
    by_folder: ByFolder<IssuedTicket>,
}

struct IssuedTicket {
    number: u64,
    folder: PathBuf,
    task: TaskId,
    /// The number and the task of the ticket just ahead of this one.
    behind: RefCell<Option<(u64, TaskId)>>,
    tell: Box<dyn Fn(Option<TaskId>) + Send>,
}

/// A place in the queue for a folder, and then the folder itself. Dropping it lets the next one in.
pub(crate) struct FolderTicket {
    queue: Arc<FolderQueue>,
    number: u64,
    folder: PathBuf,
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
        let number = tickets.issued;
        let behind = tickets.just_ahead_of(&folder, number).into();
        let issued = IssuedTicket { number, folder: folder.clone(), task, behind, tell: Box::new(tell) };
        tickets.by_folder.add(&folder, issued);
        FolderTicket { queue: self.clone(), number, folder }
    }
}

impl FolderTicket {
    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// The task whose run this waits for, or `None` once the folder is its own.
    pub(crate) fn behind(&self) -> Option<TaskId> {
        let tickets = lock(&self.queue.0);
        let own = tickets.by_folder.find(&self.folder, |issued| issued.number == self.number)?;
        own.behind.borrow().clone().map(|(_, task)| task)
    }
}

impl Drop for FolderTicket {
    fn drop(&mut self) {
        let mut tickets = lock(&self.queue.0);
        tickets.by_folder.take(&self.folder, |issued| issued.number == self.number);
        let is_next =
            |issued: &&IssuedTicket| issued.behind.borrow().as_ref().is_some_and(|(number, _)| *number == self.number);
        for next in tickets.by_folder.overlapping(&self.folder).into_iter().filter(is_next) {
            let behind = tickets.just_ahead_of(&next.folder, next.number);
            (next.tell)(behind.clone().map(|(_, task)| task));
            next.behind.replace(behind);
        }
    }
}

impl Tickets {
    fn just_ahead_of(&self, folder: &Path, number: u64) -> Option<(u64, TaskId)> {
        let earlier = self.by_folder.overlapping(folder).into_iter().filter(|other| other.number < number);
        earlier.max_by_key(|other| other.number).map(|other| (other.number, other.task.clone()))
    }
}

/// What the owner is told of a run or a goal that waits its turn.
pub(crate) fn queued_behind(task: &TaskId) -> String {
    format!("It waits for a run of the task {task}, which works in the same folder.")
}
