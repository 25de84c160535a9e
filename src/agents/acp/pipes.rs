//! Lets a confined program connect to Rota by starting a command, which is how every agent reaches an MCP server.
//!
//! The command is a few lines of `sh`, so a host needs no helper program. It joins its standard streams to
//! two named pipes in the chat's private temporary folder, which no other confined chat can open. There
//! is no port and no token.

use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use futures_util::StreamExt;
use rustix::fs::{Mode, OFlags};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio_util::codec::{FramedRead, LinesCodec};

/// Makes a pair of pipes, and writes their number to the listener's. It holds the first open beforehand,
/// since a pipe with no writer reads as ended.
const CONNECT: &str = r#"p="$0.$$"
mkfifo -m 600 "$p.in" "$p.out" || exit
exec 3<>"$p.in"
cat "$p.out" 3>&- &
echo $$ >>"$0" && exec cat >&3"#;

/// The named pipe at which connections are announced.
pub(super) struct Listener {
    path: PathBuf,
    announcements: FramedRead<Receiver, LinesCodec>,
}

impl Listener {
    /// `folder` is writable for the agent, and its parent is not.
    pub(super) fn new(folder: &Path) -> io::Result<Self> {
        let path = folder.join(format!(".rota-{}", uuid::Uuid::new_v4().simple()));
        let name = CString::new(path.as_os_str().as_bytes())?;
        // SAFETY: `name` is a C string that outlives the call.
        if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
            return Err(io::Error::last_os_error());
        }
        let announcements = Receiver::from_owned_fd(open(&path, OFlags::RDWR)?)?;
        Ok(Self { path, announcements: FramedRead::new(announcements, LinesCodec::new_with_max_length(16)) })
    }

    /// The program that connects, and its arguments.
    pub(super) fn command(&self) -> (&'static str, Vec<String>) {
        ("/bin/sh", vec!["-c".into(), CONNECT.into(), self.path.to_string_lossy().into_owned()])
    }

    /// Waits for a connection. `None` once something else than the command has written to the pipe.
    pub(super) async fn accept(&mut self) -> Option<(Receiver, Sender)> {
        loop {
            let number = self.announcements.next().await?.ok()?.parse().ok()?;
            match self.pair(number) {
                Ok(pair) => return Some(pair),
                Err(cause) => log::warn!("An agent could not connect to Rota's tools: {cause}"),
            }
        }
    }

    /// Both conversions refuse a file that is not a pipe.
    fn pair(&self, number: u32) -> io::Result<(Receiver, Sender)> {
        let end = |name, flags| open(&self.path.with_extension(format!("{number}.{name}")), flags);
        Ok((Receiver::from_owned_fd(end("in", OFlags::RDONLY)?)?, Sender::from_owned_fd(end("out", OFlags::RDWR)?)?))
    }
}

/// Rota is not confined, so it follows no link that the agent may have put here.
fn open(path: &Path, flags: OFlags) -> io::Result<std::os::fd::OwnedFd> {
    Ok(rustix::fs::open(path, flags | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?)
}
