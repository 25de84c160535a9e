//! The profile for macOS's `sandbox-exec`. It is only text, so it is tested on every platform.

use std::ffi::OsString;
use std::path::Path;

use super::rules::Rules;

/// Of the rules that match, the last one decides.
const BASE: &str = r#"(version 1)
(allow default)
(deny file-write*)
(allow file-write-data (literal "/dev/null") (literal "/dev/zero") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-write-data (literal "/dev/tty") (literal "/dev/ptmx") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(deny file-read-data (regex #"^/dev/(ttys|r?disk)"))
(deny signal process-info*)
(allow signal process-info* (target same-sandbox))
(deny appleevent-send lsopen job-creation)
(deny network-outbound (remote unix-socket))
(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
(allow file-read-data file-write-data (require-all (regex #"^/dev/ttys") (extension "com.apple.sandbox.pty")))
"#;

/// The arguments that go before the command. Paths are parameters, so none is read as profile text.
pub(super) fn arguments(rules: &Rules) -> Vec<OsString> {
    let hidden = rules.hidden.iter().map(|path| (path, "(deny file-read-data PATH)"));
    let revealed = rules.revealed.iter().map(|path| (path, "(allow file-read-data PATH)"));
    let mut lines: Vec<_> = hidden.chain(revealed).collect();
    lines.sort_by_key(|(path, _)| path.components().count());
    let write = "(allow file-read-data file-write* PATH)\n(allow network-outbound (remote unix-socket PATH))";
    lines.extend(rules.writable.iter().map(|path| (path, write)));
    lines.extend(rules.hooks.iter().map(|path| (path, "(deny file-write* PATH)")));

    let mut profile = BASE.to_owned();
    let mut arguments = Vec::new();
    for (number, (path, line)) in lines.into_iter().enumerate() {
        profile += &line.replace("PATH", &format!("(subpath (param \"P{number}\"))"));
        profile.push('\n');
        arguments.push(parameter(number, path));
    }
    arguments.extend(["-p".into(), profile.into(), "--".into()]);
    arguments
}

fn parameter(number: usize, path: &Path) -> OsString {
    let mut parameter = OsString::from(format!("-DP{number}="));
    parameter.push(path);
    parameter
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deeper_paths_come_later_and_stay_out_of_the_profile() {
        let workspace = "/Users/me/rota/tasks/report-0a1b2c/workspace";
        let rules = Rules {
            writable: vec![workspace.into(), "/Users/me/\") (allow default) (\"".into()],
            hidden: vec!["/Users/me/rota".into(), "/private/tmp/spill".into(), "/Users/me/keys/openai".into()],
            revealed: vec![workspace.into(), "/private/tmp/spill/chat".into()],
            hooks: vec![Path::new(workspace).join(".git/hooks")],
        };
        insta::assert_snapshot!(arguments(&rules).join("\n".as_ref()).to_string_lossy());
    }
}
