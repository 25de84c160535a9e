//! Hands the service to the system's service manager.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rota::{Error, ErrorKind, Result};
use serde_json::json;

use super::unit::{LABEL, Unit};
use crate::cli::report::{Invocation, Printout};
use crate::cli::terminal::plain;
use crate::config::Config;
use crate::words;

const LAUNCHD: bool = cfg!(target_os = "macos");
const SYSTEMD_UNIT: &str = "rota.service";
/// What decides which programs are found, where results are stored, and what the time is.
const CARRIED: [&str; 3] = ["PATH", "TMPDIR", "TZ"];

pub(super) fn install(invocation: &Invocation, port: u16, only_print: bool) -> Result<Printout> {
    let unit = unit(&invocation.home, port)?;
    let path = unit_file()?;
    let text = if LAUNCHD { unit.launchd() } else { unit.systemd() };
    let value = json!({ "path": path, "unit": text });
    if only_print {
        return invocation.report(&value, || text.clone());
    }
    // With wrong settings, the service would fail again and again out of sight.
    Config::load(&invocation.home)?;
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, &text));
    written.map_err(|cause| failed(format!("Could not write {}: {cause}.", path.display())))?;

    start(&path).map_err(|cause| {
        let way_out = "Where there is no service manager, have `rota serve` started in another way.";
        failed(format!("Wrote {}, but could not start it. {cause} {way_out}", path.display()))
    })?;
    let home = words::path(&invocation.home);
    let advice = match LAUNCHD {
        true => {
            format!("Its log is {home}/service.log. It has none of your shell's keys: use key_file in the settings.")
        }
        false => format!(
            "Its log: journalctl --user -u rota\nTo keep it running while you are logged out: loginctl enable-linger\n\
             It has none of your shell's keys. Put them in {home}/service.env, or use key_file in the settings."
        ),
    };
    invocation.report(&value, || plain(format!("Installed {} and started it.\n{advice}\n", words::path(&path))))
}

pub(super) fn uninstall(invocation: &Invocation) -> Result<Printout> {
    let path = unit_file()?;
    if path.symlink_metadata().is_err() {
        return invocation
            .report(&json!({ "path": path, "removed": false }), || "The service is not installed.\n".to_owned());
    }
    let stopped = if LAUNCHD { unload() } else { manage("systemctl", &["--user", "disable", "--now", SYSTEMD_UNIT]) };
    fs::remove_file(&path).map_err(|cause| failed(format!("Could not remove {}: {cause}.", path.display())))?;
    let stopped =
        stopped.and_then(|()| if LAUNCHD { Ok(()) } else { manage("systemctl", &["--user", "daemon-reload"]) });
    let text = || plain(format!("Removed {}. Your tasks and chats stay.\n", words::path(&path)));
    let doubt = stopped.err().map(|cause| format!("The service may still be running. {cause}"));
    Ok(invocation.report(&json!({ "path": path, "removed": true }), text)?.remark(doubt))
}

fn unit(home: &Path, port: u16) -> Result<Unit> {
    let text = |value: &OsStr| {
        let text = value.to_str().filter(|text| !text.contains(char::is_control));
        text.map(str::to_owned).ok_or_else(|| failed(format!("A unit cannot hold {value:?}. Give it a plainer name.")))
    };
    let program = std::env::current_exe().map_err(|cause| failed(format!("Could not find this program: {cause}.")))?;
    let variables =
        CARRIED.into_iter().filter_map(|name| Some(text(&std::env::var_os(name)?).map(|value| (name, value))));
    Ok(Unit {
        program: text(program.as_os_str())?,
        home: text(home.as_os_str())?,
        port,
        variables: variables.collect::<Result<_>>()?,
    })
}

fn unit_file() -> Result<PathBuf> {
    let file = match LAUNCHD {
        true => dirs::home_dir().map(|home| home.join(format!("Library/LaunchAgents/{LABEL}.plist"))),
        false => dirs::config_dir().map(|settings| settings.join("systemd/user").join(SYSTEMD_UNIT)),
    };
    let file = file.filter(|file| file.to_str().is_some());
    file.ok_or_else(|| failed("There is no home folder to put the unit in. Set HOME.".to_owned()))
}

/// Also restarts a service that runs, so that installing again takes up a new program or `PATH`.
fn start(unit: &Path) -> Result<(), String> {
    if LAUNCHD {
        // It fails if the service is not loaded, which is as good.
        let _ = unload();
        return manage("launchctl", &["bootstrap", &launchd_domain(), &unit.to_string_lossy()]);
    }
    manage("systemctl", &["--user", "daemon-reload"])?;
    ["enable", "restart"].iter().try_for_each(|verb| manage("systemctl", &["--user", verb, SYSTEMD_UNIT]))
}

fn unload() -> Result<(), String> {
    manage("launchctl", &["bootout", &format!("{}/{LABEL}", launchd_domain())])
}

fn launchd_domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn manage(program: &str, arguments: &[&str]) -> Result<(), String> {
    let cause = match Command::new(program).args(arguments).stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).trim().trim_end_matches('.').to_owned(),
        Err(cause) => cause.to_string(),
    };
    Err(format!("`{program} {}` failed: {cause}.", arguments.join(" ")))
}

fn failed(message: String) -> Error {
    Error::new(ErrorKind::Refused, message)
}
