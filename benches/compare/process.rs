//! Child processes, and what Linux says that they use.

use std::fs;
use std::process::{Child, Command};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::Result;

/// A child that does not outlive its measurement, however that ends.
pub(crate) struct ChildGuard(pub(crate) Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            let _ = kill_process(Pid::from_child(&self.0), Signal::TERM);
            let _ = self.0.wait();
        }
    }
}

pub(crate) fn run(command: &mut Command) -> Result {
    let status = command.status()?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} ended with {status}").into()) }
}

pub(crate) fn memory_mib(pid: u32) -> Result<f64> {
    Ok(field(&format!("/proc/{pid}/status"), "VmRSS")?.trim_end_matches(" kB").parse::<f64>()? / 1024.0)
}

pub(crate) fn peak_memory_mib(pid: u32) -> Result<f64> {
    Ok(field(&format!("/proc/{pid}/status"), "VmHWM")?.trim_end_matches(" kB").parse::<f64>()? / 1024.0)
}

/// User and system time, of threads that have ended too.
pub(crate) fn processor_time(pid: u32) -> Result<Duration> {
    const TICK: Duration = Duration::from_millis(10);
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ');
    Ok(TICK * fields.skip(11).take(2).map(str::parse::<u32>).sum::<std::result::Result<u32, _>>()?)
}

pub(crate) fn machine() -> Result<String> {
    let processor = field("/proc/cpuinfo", "model name").unwrap_or_else(|_| std::env::consts::ARCH.to_owned());
    let cores = std::thread::available_parallelism()?;
    let kernel = fs::read_to_string("/proc/sys/kernel/osrelease")?;
    let build = if cfg!(debug_assertions) { "debug" } else { "release" };
    Ok(format!("{cores} cores of {processor}, Linux {}, {build} build", kernel.trim()))
}

fn field(file: &str, name: &str) -> Result<String> {
    let text = fs::read_to_string(file)?;
    let found = text.lines().filter_map(|line| line.split_once(':')).find(|(key, _)| key.trim() == name);
    Ok(found.ok_or_else(|| format!("{file} has no {name}"))?.1.trim().to_owned())
}
