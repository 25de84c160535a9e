//! An opened chat's folder, and what its paths hold.

use std::io;
use std::path::Path;

use crate::access::{Folder, Kind};
use crate::base::error::{Doing, Result};
use crate::base::paths::os;
use crate::checkpoint::content::{Intake, Unread};
use crate::checkpoint::path::InnerPath;
use crate::checkpoint::state::State;
use crate::checkpoint::store::Store;

/// An opened chat's folder.
pub(in crate::checkpoint) struct Site<'a> {
    pub(super) store: &'a Store,
    pub(super) folder: &'a Path,
    pub(super) top: Folder,
    /// A file of up to this size is kept as it is read, so that writing over it can be taken back.
    keep_up_to: u64,
}

impl<'a> Site<'a> {
    pub(in crate::checkpoint) fn open(store: &'a Store, folder: &'a Path, keep_up_to: u64) -> Result<Self> {
        Ok(Self { store, folder, top: Folder::open(folder).doing("open", folder)?, keep_up_to })
    }

    /// `None` if there is no folder at the path, or a link is on the way.
    pub(super) fn folder_at(&self, path: &InnerPath) -> io::Result<Option<Folder>> {
        let mut folder = self.top.below(Path::new(""))?;
        for name in &path.to_path() {
            match folder.facts(name) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
                Ok(facts) if facts.kind != Kind::Folder => return Ok(None),
                facts => folder = facts.and_then(|_| folder.child(name))?,
            }
        }
        Ok(Some(folder))
    }

    pub(super) fn state_of(&self, path: &InnerPath) -> Result<State> {
        match self.read_state(path) {
            Ok(state) => Ok(state),
            Err(Unread::File(cause)) if cause.kind() == io::ErrorKind::NotFound => Ok(State::Absent),
            Err(Unread::File(cause)) => Err(cause).doing("read", &self.folder.join(path.to_path())),
            Err(Unread::Store(error)) => Err(error),
        }
    }

    fn read_state(&self, path: &InnerPath) -> Result<State, Unread> {
        let Some(parent) = self.folder_at(&path.parent()).map_err(Unread::File)? else { return Ok(State::Absent) };
        let name = os(path.name());
        let facts = parent.facts(&name).map_err(Unread::File)?;
        Ok(match facts.kind {
            Kind::Folder => State::Folder { mode: facts.mode },
            Kind::Link => {
                State::Link { target: parent.read_link(&name).map_err(Unread::File)?.into_encoded_bytes().into() }
            }
            Kind::Special => State::unread(&facts),
            Kind::File => match parent.open_file(&name) {
                Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => State::unread(&facts),
                file => {
                    let mut intake = Intake::new(self.store, 1);
                    let keep = facts.size <= self.keep_up_to;
                    let (size, content) = intake.take(file.map_err(Unread::File)?, keep)?;
                    intake.finish().map_err(Unread::Store)?;
                    State::File { mode: facts.mode, size, content }
                }
            },
        })
    }
}
