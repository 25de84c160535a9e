//! The second half of a look: reads the files that are new or whose times have changed.

use std::io::{self, Read};

use super::pool::Pool;
use super::under_way::{Changed, Look};
use crate::access::Folder;
use crate::base::error::Result;
use crate::base::paths::os;
use crate::checkpoint::content::{Intake, Unread};
use crate::checkpoint::path::InnerPath;
use crate::checkpoint::state::{NotedName, State};

/// A job reads up to this many files of one folder, and fewer than this in all are not worth a thread.
const FILES_A_JOB: usize = 64;

struct FilesToRead<'a> {
    folder: &'a InnerPath,
    only_watched: bool,
    files: Vec<&'a mut NotedName>,
}

impl Look<'_> {
    pub(super) fn read(&self, top: &Folder, changed: &mut [Changed]) -> Result<()> {
        let unread: usize = changed.iter().map(|folder| folder.unread.len()).sum();
        let mut jobs = Vec::new();
        for Changed { path, listing, unread, .. } in &mut *changed {
            let entries = listing.entries.iter_mut().enumerate();
            let mut files = entries.filter(|(at, _)| unread.binary_search(at).is_ok()).map(|(_, file)| file).peekable();
            while files.peek().is_some() {
                let files = files.by_ref().take(FILES_A_JOB).collect();
                jobs.push(FilesToRead { folder: path, only_watched: listing.only_watched, files });
            }
        }
        self.store.with_room_for(unread, || {
            Pool::run(jobs, unread > FILES_A_JOB, |pool| {
                let mut intake = Intake::new(self.store, unread);
                pool.drain(|job, _| self.read_files(top, job, &mut intake));
                intake.finish()
            })
        })?;
        for folder in changed {
            folder.listing.entries.retain(|entry| entry.state != Some(State::Absent));
        }
        Ok(())
    }

    fn read_files(&self, top: &Folder, job: FilesToRead, intake: &mut Intake) -> Result<()> {
        let folder = top.below(&job.folder.to_path());
        for entry in job.files {
            self.check_not_stopped()?;
            let Some(State::File { mode, size, .. }) = entry.state else { continue };
            let file = match &folder {
                Ok(folder) => folder.open_file(&os(&entry.name)),
                Err(cause) => Err(io::Error::new(cause.kind(), cause.to_string())),
            };
            // A file that grows meanwhile has other times at the next look, and is read again then.
            let keep = self.keeps(size, job.only_watched);
            match file.map_err(Unread::File).and_then(|file| intake.take(file.take(size), keep)) {
                Ok((size, content)) => entry.state = Some(State::File { mode, size, content }),
                Err(Unread::Store(error)) => return Err(error),
                Err(Unread::File(cause)) => match cause.kind() {
                    io::ErrorKind::NotFound => entry.state = Some(State::Absent),
                    io::ErrorKind::PermissionDenied => {}
                    _ => return Err(self.unreadable(&job.folder.join(&entry.name), &cause)),
                },
            }
        }
        Ok(())
    }
}
