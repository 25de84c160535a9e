//! What `rota doctor` finds about the reach of confined agents.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rota::agents::CommandAgent;
use rota::{Access, Grants, Network, NewChat, Result, Rota};

use super::{Finding, Health, path_folders};
use crate::config::UsualSecrets;
use crate::words;

/// Folders that hold hooks, plugins or settings which run when the owner starts that agent, each with
/// the variable that gives it another.
const AGENT_FOLDERS: [(&str, &str); 4] = [
    (".claude", "CLAUDE_CONFIG_DIR"),
    (".codex", "CODEX_HOME"),
    (".gemini", "GEMINI_CLI_HOME"),
    (".cache/opencode", "XDG_CACHE_HOME"),
];

/// Starts a confined process, and then one whose network is closed.
pub(super) async fn sandbox(rota: &Rota, folder: &Path) -> Result<Finding> {
    let shell = CommandAgent::new(["/bin/sh"]);
    if let Err(error) = shell.probe(&rota.access(NewChat::new(folder)).await?).await {
        return Ok(Finding::new("Sandbox", Health::Failed, error));
    }
    let closed = NewChat::new(folder).grants(Grants::default().network(Network::none()));
    Ok(match shell.probe(&rota.access(closed).await?).await {
        Ok(_) => Finding::new("Sandbox", Health::Ok, "A confined process starts, and its network can be closed."),
        Err(error) => {
            let message = format!("A confined process starts, but not with its network closed. {error}");
            Finding::new("Sandbox", Health::Warning, message)
        }
    })
}

/// `reach` has the access of no agent in particular, and then that of each.
pub(super) fn findings(reach: &[Access]) -> Vec<Finding> {
    let usual = UsualSecrets::of_starter();
    let mut findings = Vec::from_iter(writable_on_path(reach));
    findings.extend(writable_but_missing(reach));
    findings.extend(writable_agent_folders(reach));
    if let Some(access) = reach.first() {
        findings.extend(readable_secrets(access, &usual));
        findings.extend(inherited_secrets(access, &usual));
    }
    findings
}

fn readable_secrets(access: &Access, usual: &UsualSecrets) -> Option<Finding> {
    let is_readable = |path: &&PathBuf| path.canonicalize().is_ok_and(|found| access.can_read(&found));
    let readable: Vec<_> = usual.paths.iter().filter(is_readable).map(|path| words::path(path)).collect();
    let message =
        format!("A confined agent can read keys or logins. Add to the top of the settings:\nhidden = {readable:?}");
    (!readable.is_empty()).then(|| Finding::new("Hidden", Health::Warning, message))
}

fn inherited_secrets(access: &Access, usual: &UsualSecrets) -> Option<Finding> {
    let mut names = BTreeSet::new();
    let mut patterns = BTreeSet::new();
    for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if let Some(pattern) = usual.pattern_for(&name).filter(|_| !access.withholds(&name)) {
            patterns.insert(pattern);
            names.insert(name);
        }
    }
    let message = format!(
        "A confined agent may get {}. Add to the top of the settings, and give an agent its own by pass_env:\n\
         hidden_env = {:?}",
        Vec::from_iter(names).join(", "),
        Vec::from_iter(&patterns)
    );
    (!patterns.is_empty()).then(|| Finding::new("Hidden", Health::Warning, message))
}

fn writable_agent_folders(reach: &[Access]) -> impl Iterator<Item = Finding> {
    AGENT_FOLDERS.into_iter().filter_map(|(folder, variable)| {
        let path = Path::new("~").join(folder);
        reach.iter().find(|access| access.locate(&path).is_ok_and(|found| access.can_write(&found)))?;
        let message = format!(
            "An agent can leave a hook in ~/{folder} that runs when you next start that program. Take it off \
             writable, and give the agent a folder of its own, in which you log in once:\n\
             own_folders = {{ {variable} = \"~/.local/state/rota/{}\" }}",
            folder.trim_start_matches('.')
        );
        Some(Finding::new("Writable", Health::Warning, message))
    })
}

fn writable_on_path(reach: &[Access]) -> Option<Finding> {
    let mut folders = path_folders().into_iter().map(|folder| folder.canonicalize().unwrap_or(folder));
    let folder = folders.find(|folder| reach.iter().any(|access| access.can_write(folder)))?;
    let message = format!(
        "{} is on PATH and under writable, so an agent could leave a program there for you to run. Narrow the entry.",
        words::path(&folder)
    );
    Some(Finding::new("Writable", Health::Failed, message))
}

/// Rota makes a missing entry as a folder, but not one that is named like a file.
fn writable_but_missing(reach: &[Access]) -> impl Iterator<Item = Finding> {
    let entries = reach.iter().flat_map(Access::writable);
    let missing: BTreeSet<_> = entries.filter(|path| path.extension().is_some() && !path.exists()).collect();
    missing.into_iter().map(|path| {
        let message =
            format!("{} does not exist, and no agent can write there until you create it.", words::path(path));
        Finding::new("Writable", Health::Warning, message)
    })
}
