//! `rota serve`, `rota open` and `rota service`.

mod install;
mod launchd;
mod unit;

use std::time::{Duration, Instant};

use clap::{Args, Subcommand};
use rota::{Error, ErrorKind, Event, Events, Mode, Result, RunStatus};
use serde_json::json;

use super::client::Client;
use super::report::{Invocation, Printout};
use super::signals::Signals;
use super::terminal::glimpse;
use crate::host::{Address, Holder, Host, HttpServer, LINKS, PageLink, Role, desktop, listen};

/// Long enough for a short command to end, or a service that is stopping.
const PATIENCE: Duration = Duration::from_secs(5);
const TIME_TO_DIE: Duration = Duration::from_secs(1);

#[derive(Args)]
pub(super) struct Port {
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = crate::api::DEFAULT_PORT)]
    port: u16,
}

#[derive(Subcommand)]
pub(super) enum ServiceCommand {
    /// Install and start a systemd or launchd user unit, with today's PATH, proxy and certificates
    Install {
        #[command(flatten)]
        port: Port,
        /// Only print the unit
        #[arg(long)]
        print: bool,
    },
    /// Stop the service and remove its unit. The home stays
    Uninstall,
}

pub(super) fn run(command: ServiceCommand, invocation: &Invocation) -> Result<Printout> {
    match command {
        ServiceCommand::Install { port, print } => install::install(invocation, port.port, print),
        ServiceCommand::Uninstall => install::uninstall(invocation),
    }
}

pub(super) async fn serve(Port { port }: Port, invocation: &Invocation) -> Result<Printout> {
    // Who has the home says more than that its port is taken. And a taken port must not cut a run short.
    wait_until_unserved(invocation).await?;
    let listener = listen(port).await?;
    let mut signals = Signals::catch()?;
    let host = match Host::find_or_open(&invocation.home, Mode::Service, PATIENCE).await? {
        Holder::This(host) => host,
        Holder::Other(other) => return Err(taken(invocation, &other)),
    };
    tokio::spawn(log_events(host.rota.events()));
    let server = match HttpServer::start(&host, Role::Service, listener) {
        Ok(server) => server,
        Err(error) => return host.close().await.and(Err(error)),
    };
    let url = server.address.url.clone();
    let tasks = host.rota.tasks_dir().display();
    log::info!(
        "Rota {} serves {url}, with the tasks in {tasks}. `rota open` shows the page.",
        env!("CARGO_PKG_VERSION")
    );
    if host.rota.agents().is_empty() {
        log::warn!("No agent is set up, so no task can run. `rota doctor` says how to add one.");
    }
    tokio::spawn(give_back_free_memory());

    signals.next().await;
    log::info!("Stopping. Active goals go on hold.");
    tokio::select! {
        closed = server.close(host) => closed?,
        _ = signals.next() => return Err(Error::new(ErrorKind::Unavailable, "Stopped at once. The next start tidies up.")),
    }
    invocation.report(&json!({ "url": url }), String::new)
}

/// A service that was just killed seems to be there until it is gone, and with it each child that it had just forked.
async fn wait_until_unserved(invocation: &Invocation) -> Result<()> {
    let start = Instant::now();
    while let Some(other) = Address::find(&invocation.home)? {
        if start.elapsed() > TIME_TO_DIE {
            return Err(taken(invocation, &other));
        }
        log::debug!("Waiting for process {} to go.", other.pid);
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
    Ok(())
}

/// A start reads every task's record, and a run's end its history. glibc would keep the room for those for good.
async fn give_back_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    loop {
        // SAFETY: it touches only memory that is free, under the allocator's own locks.
        unsafe { libc::malloc_trim(0) };
        tokio::time::sleep(Duration::from_secs(600)).await;
    }
}

fn taken(invocation: &Invocation, other: &Address) -> Error {
    let home = invocation.home.display();
    let pid = other.pid;
    let message = match other.role {
        Role::Service => format!("Process {pid} already serves {home}, at {}. Use it, or stop it first.", other.url),
        Role::Command => format!("A rota command, process {pid}, has {home} open. Wait for it, or stop it first."),
    };
    Error::new(ErrorKind::InUse, message)
}

async fn log_events(mut events: Events) {
    while let Some(event) = events.next().await {
        match event {
            Event::RunEnded { task, run, .. } => {
                let level = if run.status == RunStatus::Skipped { log::Level::Debug } else { log::Level::Info };
                let cause = run.cause.as_ref().map(|cause| format!(" {}", glimpse(cause, 300))).unwrap_or_default();
                log::log!(level, "Run of {task}: {}.{cause}", run.status);
            }
            Event::GoalStopped { goal, .. } => log::info!("Chat {}: {}", goal.chat, glimpse(&goal.status(), 300)),
            Event::TaskDeleted { task, .. } => log::info!("Task {task} was deleted."),
            _ => {}
        }
    }
}

pub(super) async fn open(invocation: &Invocation) -> Result<Printout> {
    let link: PageLink = Client::to_service(&invocation.home, "The web page").await?.post(LINKS).await?;
    invocation.report(&link, || {
        let lead = if desktop::open(link.url.as_ref()).is_ok() { "If no browser has come up, open" } else { "Open" };
        format!("{lead} this link. It works once, within 10 minutes:\n{}\n", link.url)
    })
}
