//! What an agent changed, as the owner meets it in the terminal.

mod branches;
mod reviewing;

use std::process::Command;

use crate::fixture::home::{Home, printed};

impl Home {
    /// Runs a script as the owner, in the working folder, and gives what it printed.
    #[track_caller]
    pub(crate) fn sh(&self, script: &str) -> String {
        let rota = self.command([""; 0]);
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(&self.work).env_clear().env("ROTA", rota.get_program());
        let output = shell.envs(rota.get_envs().filter_map(|(name, value)| Some((name, value?)))).output().unwrap();
        assert!(output.status.success(), "{script}\n{}", printed(&output));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    /// Makes the working folder a repository whose one commit holds the file `a`, and that ignores `cache`.
    pub(crate) fn make_repository(&self) {
        self.sh("git init -q -b main; git config user.name Owner; git config user.email owner@example.org");
        self.sh("echo 1 > a; echo cache > .gitignore; git add -A; git commit -qm First");
    }
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
