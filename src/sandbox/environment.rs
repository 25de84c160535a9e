//! The variables of an agent's process.

use rota_actors::Access;
use tokio::process::Command;

/// Rota may itself have been started by a turn, whose variables would pass for this turn's.
const OF_A_TURN: [&str; 9] = [
    "ROTA_CHAT",
    "ROTA_ROUND",
    "ROTA_TASK",
    "ROTA_SLOT",
    "ROTA_LAST_SUCCESS",
    "ROTA_INPUT",
    "ROTA_NOTES",
    "ROTA_OUT",
    "ROTA_MODEL",
];

/// Nobody is there to type, so whatever would wait for that ends at once. Git's editor succeeds, which
/// keeps the message that a rebase or a merge proposes, and still fails a commit that has none.
const UNATTENDED: [(&str, &str); 14] = [
    ("EDITOR", "false"),
    ("VISUAL", "false"),
    ("GIT_EDITOR", "true"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", "false"),
    ("GCM_INTERACTIVE", "never"),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("SUDO_ASKPASS", "/usr/bin/false"),
    ("PIP_NO_INPUT", "1"),
];

/// Each is read in upper case by some programs, and in lower case by others.
const PROXY_VARIABLES: [&str; 3] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];

/// Gives `command` what it may have of Rota's own environment.
pub(super) fn inherit(command: &mut Command, access: &Access, keep_keys: bool) {
    for (name, _) in std::env::vars_os().filter(|(name, _)| access.withholds(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    // With GPG_TTY, gpg's agent would ask for a passphrase on the owner's terminal.
    for name in access.secret_variables().filter(|_| !keep_keys).chain(OF_A_TURN).chain(["GPG_TTY"]) {
        command.env_remove(name);
    }
    command.envs(UNATTENDED);
}

/// No host is exempt: the proxy also finds the chat's own servers, and names the host of each denial.
pub(super) fn use_proxy(command: &mut Command, url: &str) {
    for name in PROXY_VARIABLES {
        command.env(name, url).env(name.to_ascii_lowercase(), url);
    }
    command.env_remove("NO_PROXY").env_remove("no_proxy").env("NODE_USE_ENV_PROXY", "1");
}
