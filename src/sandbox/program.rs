//! The settings of an agent that is another program.

use std::path::PathBuf;

use rota_actors::{Access, Profile, Result};

use super::{Exit, Launch};

#[derive(Clone)]
pub(crate) struct Program {
    command: Vec<String>,
    pub(crate) env: Vec<(String, String)>,
    /// Where it may write, what it may inherit and whom it may reach.
    pub(crate) allowed: Profile,
}

impl Program {
    pub(crate) fn new(command: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { command: command.into_iter().map(Into::into).collect(), env: Vec::new(), allowed: Profile::default() }
    }

    pub(crate) fn name(&self) -> &str {
        self.command.first().map_or("", String::as_str)
    }

    pub(crate) fn profile(&self) -> Profile {
        self.env.iter().fold(self.allowed.clone(), |profile, (name, value)| profile.sets_env(name, value))
    }

    pub(crate) fn launch(&self, access: &Access) -> Launch {
        Launch::new(&self.command, access).env(self.env.iter().cloned()).keep_keys(true)
    }

    /// The cause of a turn in which the program failed.
    pub(crate) fn failure(&self, exit: Exit, errors: &str, hint: Option<&str>) -> String {
        let ending = format!("{} ended with {exit}.", self.name());
        let lines = [ending.as_str(), errors.trim(), hint.unwrap_or_default()];
        lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    }

    /// The program's file, once a process has been seen to start under `access`.
    pub(crate) async fn locate(&self, access: &Access) -> Result<PathBuf> {
        let file = self.launch(access).program()?;
        Launch::new(["/bin/sh", "-c", ":"], access).piped().await?.process.exit().await;
        Ok(file)
    }
}

/// Leaves out the variables' values, which are often keys.
impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Program")
            .field("command", &self.command)
            .field("allowed", &self.allowed)
            .finish_non_exhaustive()
    }
}
