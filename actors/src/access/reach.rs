//! One chat's access: the paths, variables and hosts within its reach.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::git::Presence;
use super::remarks::Remarks;
use super::run_places::RunPlaces;
use super::scope::AccessScope;
use super::secrets::Mask;
use super::variables::{NamePatterns, Variables};
use crate::base::error::Result;
use crate::value::Network;

/// What one chat's agent may touch. Every path in it has its links resolved, and may not exist yet.
///
/// Rota's own tools and the built-in agents keep to it. A host's own agent or tool has to do so itself,
/// which [`Access::open`], [`Access::write`] and [`Access::walk`] do for it.
#[derive(Clone, Debug)]
pub struct Access {
    pub(crate) full: bool,
    pub(crate) folder: PathBuf,
    pub(crate) scope: Arc<AccessScope>,
    pub(crate) writable: Vec<PathBuf>,
    pub(crate) hidden: Vec<PathBuf>,
    pub(crate) revealed: Vec<PathBuf>,
    pub(crate) secret_variables: Vec<String>,
    pub(crate) hidden_env: NamePatterns,
    pub(crate) passed_env: NamePatterns,
    pub(crate) agent_env: Variables,
    pub(crate) secrets: Variables,
    pub(crate) network: Network,
    /// Whether its agent would reach other hosts without the chat's own grant.
    pub(crate) is_closed_by_grant: bool,
    pub(crate) mask: Mask,
    /// Set in the chat and the gate of a task's run.
    pub(crate) run: Option<Arc<RunPlaces>>,
    #[cfg(feature = "workers")]
    pub(crate) site: super::site::Site,
}

impl Access {
    /// Whether the owner granted Full access, under which no path is off limits.
    pub fn is_full(&self) -> bool {
        self.full
    }

    /// The folder that the chat works in.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The chat's private folder for temporary files, made if need be.
    /// It is removed when the chat falls idle.
    pub fn temp_dir(&self) -> io::Result<&Path> {
        std::fs::create_dir_all(&self.scope.temp_dir).map(|()| self.scope.temp_dir.as_path())
    }

    /// All that may be written: the folder, the temporary folder and what the settings and grants add.
    pub fn writable(&self) -> impl Iterator<Item = &Path> {
        [&self.folder, &self.scope.temp_dir].into_iter().chain(&self.writable).map(PathBuf::as_path)
    }

    /// Files and folders that may not be read: Rota's home, the spill root, key files and what the settings hide.
    pub fn hidden(&self) -> impl Iterator<Item = &Path> {
        self.hidden.iter().map(PathBuf::as_path)
    }

    /// Folders inside the hidden ones that may be read all the same, such as the chat's stored results.
    pub fn revealed(&self) -> impl Iterator<Item = &Path> {
        self.revealed.iter().map(PathBuf::as_path)
    }

    /// Environment variables that hold providers' keys, and are kept from shell commands.
    pub fn secret_variables(&self) -> impl Iterator<Item = &str> {
        self.secret_variables.iter().map(String::as_str)
    }

    /// Whether `path`, whose links are already resolved, may be read.
    pub fn can_read(&self, path: &Path) -> bool {
        let deepest = |folders: &[PathBuf]| {
            folders.iter().filter(|folder| path.starts_with(folder)).map(|folder| folder.as_os_str().len()).max()
        };
        self.full || deepest(&self.hidden).is_none_or(|hidden| deepest(&self.revealed) > Some(hidden))
    }

    /// Whether `path`, whose links are already resolved, may be written.
    pub fn can_write(&self, path: &Path) -> bool {
        self.full || (self.writable().any(|folder| path.starts_with(folder)) && self.can_read(path))
    }
}

/// For whatever starts the chat's processes.
impl Access {
    /// What the agent gave to `Profile::workers`.
    #[cfg(feature = "workers")]
    #[doc(hidden)]
    pub fn workers<T: std::any::Any>(&self) -> Option<&T> {
        self.site.workers()
    }

    /// The hosts that they may reach.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// Whether they do not get this variable of Rota's environment: `hidden_env` matches it, and the
    /// agent's `pass_env` does not.
    pub fn withholds(&self, variable: &str) -> bool {
        !self.full && self.hidden_env.matches(variable) && !self.passed_env.matches(variable)
    }

    /// The variables that the agent's settings add. A check and a gate get none.
    pub fn agent_env(&self) -> impl Iterator<Item = (&str, &str)> {
        self.agent_env.iter()
    }

    /// The secrets that the chat was given, with their values. Each becomes a variable.
    pub fn secrets(&self) -> impl Iterator<Item = (&str, &str)> {
        self.secrets.iter()
    }

    /// Rota masks all that reaches it. Use this on output before you cut it, which could leave half a value.
    pub fn mask(&self) -> &Mask {
        &self.mask
    }

    /// Where to tell the owner of a denial.
    pub fn remarks(&self) -> Remarks {
        self.scope.remarks.clone()
    }

    /// A value that lasts as long as the temporary folder, and that the chat's checks share. There is one of each type.
    pub fn memory<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.scope.memory.get()
    }

    /// Call it before a process starts, so that what that leaves in git's hooks and settings can be undone. It blocks.
    pub fn presence(&self) -> Result<Presence> {
        self.make_run_places();
        if self.full {
            return Ok(Presence::unguarded());
        }
        // The home guards git for its workers.
        #[cfg(feature = "workers")]
        if matches!(self.site, super::site::Site::Worker) {
            return Ok(Presence::unguarded());
        }
        self.scope.git.begin(&self.folder, self.writable().map(Path::to_owned).collect())
    }

    pub(crate) fn make_run_places(&self) {
        self.run.iter().for_each(|run| run.make());
    }

    /// A presence for a whole turn, which may start nothing, and then costs nothing.
    pub(crate) fn turns_presence(&self) -> Presence {
        self.scope.git.presence()
    }

    /// Whether a [`Presence`] may have something to undo.
    pub(crate) fn has_written(&self) -> bool {
        self.scope.git.has_begun()
    }

    /// The access of a check or a gate, which gets nothing that is meant for the agent's own program.
    pub(crate) fn without_agent_env(&self) -> Self {
        Self { passed_env: NamePatterns::default(), agent_env: Variables::default(), ..self.clone() }
    }
}
