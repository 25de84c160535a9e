//! What to add to the output of a confined command that seems to have been denied something.

use rota_actors::Access;

const DENIED: [&str; 6] =
    ["permission denied", "permissiondenied", "eacces", "operation not permitted", "eperm", "read-only"];
const OF_SHARED_MEMORY_OR_TERMINALS: [&str; 5] = ["/dev/shm", "semlock", "/dev/pts", "openpty", "out of pty"];
const UNREACHED: [&str; 9] = [
    "could not resolve",
    "name resolution",
    "enotfound",
    "eai_again",
    "network is unreachable",
    "connect tunnel failed",
    "proxyerror",
    "that rota allows",
    "empty reply from server",
];

const FILES: &str = "Rota may have denied this: without Full access, an agent can write only in its folder, in \
    $TMPDIR and in the paths that the owner lists under `writable` in the settings or grants with --writable. It \
    cannot read what they list under `hidden`.";
const HOOKS: &str = "Rota kept git's hooks from being changed, since git would run them unconfined. Only the owner, \
    or an agent with Full access, can change them.";
const NO_NAMESPACES: &str = "Rota may have denied this: where user namespaces are off, an agent has no shared memory \
    or terminals of its own. The owner can allow those namespaces, or list /dev/shm and /dev/pts under `writable`.";
const NETWORK: &str = "Rota may have denied this: the chat reaches only the hosts that the owner lists under \
    `network` in the settings or grants with --network, and those only through the proxy in $HTTPS_PROXY.";

pub(crate) fn denial_hint(access: &Access, output: &str) -> Option<&'static str> {
    let output = output.to_ascii_lowercase();
    let shows = |signs: &[&str]| signs.iter().any(|sign| output.contains(sign));
    if access.is_full() {
        None
    } else if shows(&["read-only", "resource busy"]) && shows(&[".git/hooks"]) {
        Some(HOOKS)
    } else if shows(&OF_SHARED_MEMORY_OR_TERMINALS) && (shows(&DENIED) || shows(&["out of pty"])) {
        Some(NO_NAMESPACES)
    } else if shows(&UNREACHED) && !access.network().is_open() {
        Some(NETWORK)
    } else {
        shows(&DENIED).then_some(FILES)
    }
}
