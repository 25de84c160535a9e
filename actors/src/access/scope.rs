//! What the accesses of one chat share from turn to turn, until its goal stops or, with no goal, its turn ends.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::git::{GitGuard, GitGuards};
use super::remarks::Remarks;
use crate::base::disk;
use crate::base::ids::ChatId;
use crate::base::sync::lock;

pub(crate) struct AccessScope {
    pub(crate) temp_dir: PathBuf,
    pub(crate) remarks: Remarks,
    pub(crate) git: Arc<GitGuard>,
    memory: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl AccessScope {
    pub(crate) fn new(temp_dir: PathBuf, guards: Arc<GitGuards>, chat: Option<ChatId>) -> Arc<Self> {
        let remarks = Remarks::default();
        let git = GitGuard::new(guards, chat, remarks.clone());
        Arc::new(Self { temp_dir, remarks, git, memory: Mutex::default() })
    }

    pub(crate) fn memory<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let kept = lock(&self.memory).entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default())).clone();
        kept.downcast().unwrap_or_default()
    }

    /// Clears up once its processes, which have been told to end, have. Returns the last remarks. It blocks.
    pub(crate) fn end(&self) -> Vec<String> {
        self.git.end_soon();
        let kept = std::mem::take(&mut *lock(&self.memory));
        drop(kept);
        // What a process that cannot be ended still writes there goes at the next start.
        let _ = disk::remove_tree(&self.temp_dir);
        self.remarks.end_turn()
    }
}

impl fmt::Debug for AccessScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AccessScope").field("temp_dir", &self.temp_dir).finish_non_exhaustive()
    }
}
