//! Shows a folder or a link on the owner's desktop.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

/// An opener that fails does so at once. One that lasts is the file manager or the browser itself.
const TIME_TO_FAIL: Duration = Duration::from_secs(2);

/// Opens an absolute path or a URL. It may block.
pub(crate) fn open(target: &OsStr) -> io::Result<()> {
    let mut command = Command::new(opener().ok_or_else(|| io::Error::other("there is no desktop"))?);
    command.arg(target).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    let mut child = command.spawn()?;
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(child.wait()))?;
    match receiver.recv_timeout(TIME_TO_FAIL).ok().transpose()? {
        Some(status) if !status.success() => Err(io::Error::other(format!("the opener ended with {status}"))),
        _ => Ok(()),
    }
}

fn opener() -> Option<&'static str> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(target_os = "macos") {
        return Some("open");
    }
    // With no display, xdg-open would start a text browser that nobody sees.
    ["DISPLAY", "WAYLAND_DISPLAY"].into_iter().any(is_set).then_some("xdg-open")
}
