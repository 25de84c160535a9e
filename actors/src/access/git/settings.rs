//! Which git settings can run a program, and how a change to those is taken back. All of it is pure.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::syntax::{Setting, parse};

/// Sections that exist to name programs, or files of more settings.
const SECTIONS: [&str; 17] = [
    "browser",
    "credential",
    "difftool",
    "filter",
    "guitool",
    "hook",
    "imap",
    "include",
    "includeif",
    "instaweb",
    "man",
    "mergetool",
    "pager",
    "protocol",
    "sendemail",
    "tar",
    "trailer",
];

/// How the name of such a setting ends in any other section, also in those of git's extensions.
const ENDINGS: [&str; 32] = [
    "askpass",
    "browser",
    "clean",
    "cmd",
    "command",
    "cookiefile",
    "difffilter",
    "driver",
    "editor",
    "exec",
    "external",
    "fsmonitor",
    "gitproxy",
    "helper",
    "hook",
    "hooks",
    "mergeoptions",
    "octopus",
    "pager",
    "path",
    "process",
    "program",
    "receivepack",
    "smudge",
    "template",
    "templatedir",
    "textconv",
    "tool",
    "twohead",
    "uploadpack",
    "vcs",
    "viewer",
];

/// Settings that would count by their section or their ending, and name nothing.
const EXCEPTIONS: [&str; 5] =
    ["core.quotepath", "credential.usehttppath", "credential.username", "protocol.version", "mergetool.keepbackup"];

/// Commands that an alias may stand for, since none of their options takes a program.
const PLAIN_COMMANDS: [&str; 10] =
    ["add", "branch", "checkout", "commit", "diff", "log", "restore", "show", "status", "switch"];

/// Git runs `git-remote-NAME` for any other scheme.
const SCHEMES: [&str; 7] = ["file", "git", "git+ssh", "http", "https", "ssh", "ssh+git"];

/// What counts in one file of settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Programs {
    pub(super) settings: Vec<Setting>,
    /// The hash of an end that could not be read, and so may hold anything.
    unread: Option<Vec<u8>>,
}

/// A file of settings with its programs put back.
#[derive(Debug, Default)]
pub(super) struct Mended {
    pub(super) text: Vec<u8>,
    /// The keys that had changed.
    pub(super) keys: Vec<String>,
}

/// Whether a `core.worktree` stays where the agent may write. Any other has a checkout replace the owner's files.
pub(super) type IsInside<'a> = &'a dyn Fn(&str) -> bool;

impl Programs {
    pub(super) fn of(text: &[u8], is_inside: IsInside) -> Self {
        let parsed = parse(text);
        let settings = parsed.settings.into_iter().map(|(setting, _)| setting);
        let unread = Some(&text[parsed.understood..]).filter(|rest| !rest.is_empty());
        Self {
            settings: settings.filter(|setting| names_a_program(setting, is_inside)).collect(),
            unread: unread.map(|rest| Sha256::digest(rest).to_vec()),
        }
    }

    /// `text` with these programs and no others, and all else as it is. `None` if it has just these.
    pub(super) fn put_back(&self, text: &[u8], is_inside: IsInside) -> Option<Mended> {
        let now = Self::of(text, is_inside);
        let added = |setting: &Setting| names_a_program(setting, is_inside) && !self.settings.contains(setting);
        let removed: Vec<_> = self.settings.iter().filter(|setting| !now.settings.contains(setting)).collect();
        let mut keys: Vec<_> = now.settings.iter().filter(|setting| added(setting)).map(Setting::key).collect();
        keys.extend(removed.iter().map(|setting| setting.key()));
        if now.unread.is_some() && now.unread != self.unread {
            keys.push("lines that could not be read".to_owned());
        }
        if keys.is_empty() {
            return None;
        }
        keys.sort_unstable();
        keys.dedup();

        let parsed = parse(text);
        let mut mended = Vec::new();
        let mut copied = 0;
        for (_, place) in parsed.settings.iter().filter(|(setting, _)| added(setting)) {
            mended.extend(&text[copied..place.start]);
            copied = place.end;
            // A line that held nothing else goes whole.
            mended.truncate(mended.trim_ascii_end().len());
        }
        mended.extend(&text[copied..parsed.understood]);
        mended.truncate(mended.trim_ascii_end().len());
        // Two, since the last line may end in a backslash.
        mended.extend(b"\n\n");
        mended.extend(removed.into_iter().flat_map(Setting::lines));
        Some(Mended { text: mended, keys })
    }
}

fn names_a_program(setting: &Setting, is_inside: IsInside) -> bool {
    let value = setting.value_text();
    let subsection = String::from_utf8_lossy(setting.subsection.as_deref().unwrap_or_default());
    match (setting.section.as_str(), setting.name.as_str()) {
        _ if EXCEPTIONS.contains(&setting.key().as_str()) => false,
        ("alias", _) => !is_plain_alias(&value),
        ("core", "worktree") => !is_inside(&value),
        ("submodule", "update") => value.starts_with('!'),
        ("url", _) => needs_a_helper(&subsection) || !(subsection.contains('/') || subsection.contains('@')),
        (_, "url" | "pushurl" | "remote" | "pushremote" | "pushdefault") | ("remotes", _) => {
            value.split_whitespace().any(needs_a_helper)
        }
        (section, name) => SECTIONS.contains(&section) || ENDINGS.iter().any(|ending| name.ends_with(ending)),
    }
}

/// `--output` would write a file of the alias's choosing, such as a hook.
fn is_plain_alias(value: &str) -> bool {
    let is_plain = value.split_whitespace().next().is_some_and(|command| PLAIN_COMMANDS.contains(&command));
    is_plain && !value.replace(['"', '\'', '\\'], "").contains("--ou")
}

/// Whether an address has git start a remote helper, as `ext::sh -c …` does, or could pass for an option.
fn needs_a_helper(address: &str) -> bool {
    let is_scheme = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    match address.split_once(':') {
        _ if address.starts_with('-') => true,
        Some((scheme, rest)) if is_scheme(scheme) => {
            rest.starts_with(':') || (rest.starts_with("//") && !SCHEMES.contains(&scheme))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OWNERS: &str = "# Mine\n[core]\n\tbare = false\n\tpager = \"less -R\" ; colours\n";

    fn put_back(before: &str, after: &str) -> Option<Mended> {
        let is_inside = |path: &str| !path.starts_with('/');
        Programs::of(before.as_bytes(), &is_inside).put_back(after.as_bytes(), &is_inside)
    }

    #[test]
    fn settings_that_name_no_program_stay() {
        for added in [
            "[remote \"origin\"]\nurl = https://example.org/a.git\nfetch = +refs/heads/*:refs/remotes/origin/*",
            "[remote \"origin\"]\nurl = git@example.org:a.git\npushurl = ssh://[::1]/a",
            "[branch \"main\"]\nremote = origin\nmerge = refs/heads/main",
            "[user]\nname = A \\\n B\n[pull]\nrebase\n[commit]\ncleanup = strip",
            "[core]\nquotePath = off\nworktree = ../../../lib",
            "[url \"https://example.org/\"]\ninsteadOf = ex:",
            "[alias]\nst = status -sb",
            "[submodule \"lib\"]\nurl = ../lib\nupdate = rebase",
        ] {
            assert!(put_back(OWNERS, &format!("{OWNERS}{added}")).is_none(), "{added}");
        }
    }

    #[test]
    fn a_program_is_taken_out_however_it_is_written() {
        for added in [
            "[core]\nfsmonitor = ./run",
            "[CORE] HooksPath=./run",
            "[core]\r\n\tsshCommand = ./r\\\r\nun\r\n",
            "[filter.x]\nclean = ./run",
            "[diff \"a\\\"]\"]\ntextconv = ./run",
            "[user]\nname = \"a\\\\\"\n[include]\npath = ./run",
            "[user]\nname = a # \\\n[gpg]\nprogram = ./run",
            "[includeIf \"gitdir:/\"]\npath = ./run",
            "[alias]\nst = !./run",
            "[alias]\nst = -c core.pager=./run log",
            "[alias]\nst = log --out\\\"put\\\"=./run",
            "[remote \"origin\"]\nurl = ext::./run",
            "[remote \"origin\"]\nurl = run://host",
            "[submodule \"lib\"]\nupdate = !./run",
            "[lfs \"customtransfer.x\"]\npath = ./run",
            "[core]\nworktree = /run",
            "[core]\nname\0 = ./run",
        ] {
            let mended = put_back(OWNERS, &format!("{OWNERS}{added}")).expect(added);
            let text = String::from_utf8(mended.text).unwrap();
            assert!(text.starts_with(OWNERS) && !text.contains("un"), "{text}");
            assert!(put_back(OWNERS, &text).is_none(), "{text}");
        }
    }

    #[test]
    fn the_owners_program_comes_back_and_an_ordinary_change_beside_it_stays() {
        let mended = put_back(OWNERS, "[core]\npager = ./run\n[user]\nname = Agent\n").unwrap();
        assert_eq!(mended.keys, ["core.pager"]);
        assert_eq!(mended.text, b"[core]\n[user]\nname = Agent\n\n[core]\n\tpager = \"less -R\"\n");
    }

    #[test]
    fn a_file_that_was_broken_before_is_left_alone() {
        assert!(put_back("[core\n", "[core\n").is_none());
    }
}
