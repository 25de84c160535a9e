//! A confined `sh -c true`, with the network open and closed, and under bubblewrap.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use rota::{Access, ConfinedShell, Grants, Network, NewChat, Rota, Shell, ShellJob};

use crate::home::Home;
use crate::report::{median, ms};
use crate::{Bench, Result, peer_sources, process};

/// The commands of each kind in one run. The kinds take turns.
const COMMANDS: usize = 100;

/// The times of one network's commands.
#[derive(Default)]
struct Times {
    /// The first command of a chat also makes its namespaces.
    first: Vec<f64>,
    later: Vec<f64>,
}

pub(crate) async fn measure(bench: &mut Bench) -> Result {
    let prefix = dirs::cache_dir().ok_or("This account has no cache folder.")?.join("rota-ci/peers/bubblewrap");
    process::run(Command::new(peer_sources().join("install-bubblewrap")).arg(&prefix))?;
    let bubblewrap = prefix.join("bin/bwrap");
    let home = Home::new(bench, "confinement")?;
    process::run(home.command("git").args(["init", "--quiet"]))?;
    let rota = home.builder().start().await?;
    let mut open = Times::default();
    let mut closed = Times::default();
    let mut wrapped = Vec::new();
    for _ in 0..bench.runs * COMMANDS {
        open.add(&rota, &home.work, Network::all()).await?;
        closed.add(&rota, &home.work, Network::hosts(["example.org"])?).await?;
        let started = Instant::now();
        process::run(&mut under_bubblewrap(&bubblewrap, &home.work))?;
        wrapped.push(ms(started.elapsed()));
    }
    rota.shutdown().await?;

    let wrapped = median(wrapped);
    for (work, closed, open) in [
        ("A confined `true`, network closed", median(closed.later), median(open.later)),
        ("The same as a chat's first command", median(closed.first), median(open.first)),
    ] {
        bench.report.beside(work, "ms", closed, ("network open", open), 2.0);
        bench.report.beside(work, "ms", closed, ("bubblewrap", wrapped), 1.0);
    }
    Ok(())
}

impl Times {
    async fn add(&mut self, rota: &Rota, folder: &Path, network: Network) -> Result {
        let access = rota.access(NewChat::new(folder).grants(Grants::default().network(network))).await?;
        // As a turn does, this keeps git's baseline from one command to the next.
        let started = Instant::now();
        let _turn = access.presence()?;
        run_true(&access).await?;
        self.first.push(ms(started.elapsed()));

        let started = Instant::now();
        run_true(&access).await?;
        self.later.push(ms(started.elapsed()));
        Ok(())
    }
}

async fn run_true(access: &Access) -> Result {
    let exit = ConfinedShell::default().run(ShellJob::new("true", access.clone())).await?;
    if exit.status == Some(0) { Ok(()) } else { Err(format!("`true` failed: {}", exit.output).into()) }
}

/// With the namespaces and mounts that Rota makes, and no proxy.
fn under_bubblewrap(bubblewrap: &Path, folder: &Path) -> Command {
    let mut command = Command::new(bubblewrap);
    command.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind"]).args([folder, folder]);
    command.args(["--unshare-net", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "/bin/sh", "-c", "true"]);
    command
}
