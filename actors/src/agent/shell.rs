//! How the runtime has a goal's check and a task's gate run.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use crate::access::Access;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::signal::Signal;
use crate::spill::Capture;

/// Runs checks and gates. The runtime starts no process itself; `rota::builder` supplies a confined shell.
#[async_trait]
pub trait Shell: Send + Sync + 'static {
    /// Runs the job to its end. An error means that it could not start.
    ///
    /// Every process of the job must end when this returns or is dropped, or when the job is stopped.
    async fn run(&self, job: ShellJob) -> Result<ShellExit>;

    /// The same with all of the output, of any size, written to `output`. It returns the exit status.
    /// A check runs this way.
    async fn run_into(&self, job: ShellJob, output: &mut Capture) -> Result<Option<i32>> {
        let exit = self.run(job).await?;
        output.write(exit.output.as_bytes()).await;
        Ok(exit.status)
    }

    /// What the shell says if it cannot parse `command`. It runs nothing of it, and may block.
    fn syntax_error(&self, _command: &str) -> Option<String> {
        None
    }

    /// Ends the processes that outlived an earlier runtime of this home, whose chats had their temporary
    /// folders in `temp_root`. It is called at a start that follows a crash, and may block.
    fn end_strays(&self, _temp_root: &Path) {}
}

/// The shell that the host gave, if it gave one.
#[derive(Clone, Default)]
pub(crate) struct HostShell(pub(crate) Option<Arc<dyn Shell>>);

impl HostShell {
    pub(crate) fn get(&self) -> Result<&dyn Shell> {
        let message = "This host has given Rota no shell, so it cannot run a check or a gate.";
        self.0.as_deref().ok_or_else(|| Error::new(ErrorKind::Refused, message))
    }

    /// Refuses a check that the shell cannot parse. It blocks.
    pub(crate) fn vet_check(&self, command: &str) -> Result<()> {
        let Some(said) = self.0.as_ref().and_then(|shell| shell.syntax_error(command)) else { return Ok(()) };
        let way_out = "It runs through sh -c. Correct it, or put it in a script and name that.";
        Err(Error::invalid(format!(
            "The shell cannot parse the check: {}. {way_out}",
            said.trim().trim_end_matches('.')
        )))
    }
}

/// One command for a [`Shell`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ShellJob {
    /// The command, for `sh -c`.
    pub command: String,
    /// Where it runs, and what it may touch.
    pub access: Access,
    /// Variables to add to its environment.
    pub variables: Vec<(String, String)>,
    /// Given when the job should end early.
    pub stop: Signal,
}

impl ShellJob {
    /// A command of the host's own, under an access from [`Rota::access`](crate::Rota::access) or
    /// [`Turn::access`](crate::Turn::access). To end it early, drop the future that runs it.
    pub fn new(command: impl Into<String>, access: Access) -> Self {
        Self { command: command.into(), access, variables: Vec::new(), stop: Signal(CancellationToken::new()) }
    }
}

/// How a [`ShellJob`] ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ShellExit {
    /// The exit status, or `None` if a signal ended it.
    pub status: Option<i32>,
    /// What it printed, cut to a size that suits a prompt.
    pub output: String,
}

impl ShellExit {
    /// The end of a job.
    pub fn new(status: Option<i32>, output: impl Into<String>) -> Self {
        Self { status, output: output.into() }
    }
}

/// Whether this exit status is the shell's for a command that it could not find or run.
pub(crate) fn could_not_run(status: Option<i32>) -> bool {
    matches!(status, Some(126 | 127))
}

/// An exit status, as the rest of a sentence.
pub(crate) fn exit_in_words(status: Option<i32>) -> String {
    match status {
        Some(code) if could_not_run(status) => format!("exited with status {code}: a command in it could not start"),
        Some(code) => format!("exited with status {code}"),
        None => "was ended by a signal".to_owned(),
    }
}
