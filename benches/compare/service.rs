//! A service with 10,000 tasks: its start, its idle cost, and a hand edit.

use std::fs;
use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rota::{Event, Rota, Task};
use sha2::{Digest, Sha256};
use tokio::time::{sleep, timeout};

use crate::home::Home;
use crate::process::{self, ChildGuard};
use crate::report::{median, ms, percentile};
use crate::scheduling::{self, Peer};
use crate::{Bench, Result};

const TASKS: usize = 10_000;
/// Long enough that each window holds one of the slow rescans.
pub(crate) const IDLE: Duration = Duration::from_secs(65);
const EDITS: usize = 20;

pub(crate) async fn measure(bench: &mut Bench) -> Result {
    let home = Home::new(bench, "tasks")?;
    let peer = Peer::seed(bench, TASKS)?;
    let tasks = home.seed(TASKS).await?;
    start(bench, &home).await?;
    idle(bench, &home, &peer).await?;
    hand_edits(bench, &home, &tasks).await?;
    scheduling::measure(bench, &home, &tasks, &peer).await
}

async fn start(bench: &mut Bench, home: &Home) -> Result {
    let mut starts = Vec::new();
    let mut floors = Vec::new();
    for _ in 0..bench.runs {
        floors.push(ms(read_and_hash(home)?));
        starts.push(ms(serve(home).await?.1));
    }
    bench.report.beside("Start with 10,000 tasks", "ms", median(starts), ("reading and hashing", median(floors)), 1.5);
    Ok(())
}

/// Starts `rota serve`, and says how long it took to be ready.
pub(crate) async fn serve(home: &Home) -> Result<(ChildGuard, Duration)> {
    serve_with(home, home.rota()).await
}

pub(crate) async fn serve_with(home: &Home, mut rota: Command) -> Result<(ChildGuard, Duration)> {
    let started = Instant::now();
    let mut service =
        ChildGuard(rota.args(["serve", "--port", "0"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
    while !home.path.join("service.json").exists() {
        if let Some(status) = service.0.try_wait()? {
            return Err(format!("rota serve ended with {status}").into());
        }
        sleep(Duration::from_millis(1)).await;
    }
    Ok((service, started.elapsed()))
}

fn read_and_hash(home: &Home) -> Result<Duration> {
    let started = Instant::now();
    for entry in fs::read_dir(home.path.join("tasks"))? {
        let entry = entry?;
        if entry.file_type()?.is_dir() && !entry.file_name().as_encoded_bytes().starts_with(b".") {
            let [settings, prompt] = ["task.json", "prompt.md"].map(|name| fs::read(entry.path().join(name)));
            black_box(Sha256::new().chain_update(settings?).chain_update(prompt?).finalize());
        }
    }
    Ok(started.elapsed())
}

/// Several of each would not fit in one home, so these are long windows, not medians.
async fn idle(bench: &mut Bench, home: &Home, peer: &Peer) -> Result {
    let peer = peer.idle()?;
    let (service, _) = serve(home).await?;
    let pid = service.0.id();
    // The watches are set once the service is ready, so the first window also holds the end of its start.
    for window in ["first", "next"] {
        let before = process::processor_time(pid)?;
        sleep(IDLE).await;
        let share = (process::processor_time(pid)? - before).div_duration_f64(IDLE);
        let work = format!("Idle with 10,000 tasks: share of a core, the {window} {} s", IDLE.as_secs());
        bench.report.under(&work, "%", share * 100.0, 0.5);
    }
    let ours = process::memory_mib(pid)?;
    let theirs = process::memory_mib(peer.0.id())?;
    bench.report.beside("Idle with 10,000 tasks: memory", "MiB", ours, ("APScheduler", theirs), 1.0);
    Ok(())
}

async fn hand_edits(bench: &mut Bench, home: &Home, tasks: &[Task]) -> Result {
    let small = Home::new(bench, "ten-tasks")?;
    let few = small.seed(10).await?;
    let among_many = home.builder().start().await?;
    let among_few = small.builder().start().await?;
    let mut large = Vec::new();
    let mut little = Vec::new();
    for run in 0..bench.runs {
        large.push(edit_p95(&among_many, tasks, run).await?);
        little.push(edit_p95(&among_few, &few, run).await?);
    }
    let work = "From a hand edit to its version, p95, with 10,000 tasks";
    bench.report.beside(work, "ms", median(large), ("with 10", median(little)), 1.2);
    among_few.shutdown().await?;
    Ok(among_many.shutdown().await?)
}

async fn edit_p95(rota: &Rota, tasks: &[Task], run: usize) -> Result<f64> {
    let mut times = Vec::new();
    for edit in run * EDITS..(run + 1) * EDITS {
        let task = &tasks[edit * 97 % tasks.len()];
        let version = rota.task(&task.id).await?.version + 1;
        let saved = task.path.join(format!("history/{version:06}.json"));
        let mut events = rota.events();
        let started = Instant::now();
        fs::write(task.path.join("prompt.md"), format!("Report on the sales, in {edit} words.\n"))?;
        // Asking for the task would make Rota look at its files, so only events are waited for.
        loop {
            match timeout(Duration::from_secs(30), events.next()).await?.ok_or("Rota shut down.")? {
                Event::TaskChanged { task: changed, .. } if changed == task.id && saved.exists() => break,
                _ => {}
            }
        }
        times.push(ms(started.elapsed()));
    }
    Ok(percentile(times, 95))
}
