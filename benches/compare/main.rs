//! Measures Rota beside its peers and floors, and prints the table of `docs/performance.md`. Linux only.
//!
//! ```text
//! cargo bench --bench compare                        everything
//! cargo bench --bench compare -- --runs 3 rounds     fewer runs, or some of the parts
//! cargo bench --bench compare --features workers     with the part `workers` too
//! cargo bench --bench compare -- hot-code            no figures: write build/hot-code.txt anew
//! ```
//!
//! The parts are: confinement rounds spill tasks growth checkpoints long-chat months events watching

mod checkpoints;
mod confinement;
mod events;
mod growth;
mod home;
mod hot_code;
mod long_chat;
mod model;
mod months;
mod page;
mod process;
mod report;
mod rounds;
mod scheduling;
mod service;
mod spill;
#[cfg(feature = "workers")]
mod workers;

use std::path::{Path, PathBuf};
use std::process::Command;

use report::Figures;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Confinement comes first: it forks this process, which takes longer once other parts have made it large.
const PARTS: [&str; 10] =
    ["confinement", "rounds", "spill", "tasks", "growth", "checkpoints", "long-chat", "months", "events", "watching"];

struct Bench {
    /// How many runs each median is taken over.
    runs: usize,
    /// On the disk that holds the build, since the temporary files area may be memory.
    scratch: tempfile::TempDir,
    report: Figures,
}

impl Bench {
    fn folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.scratch.path().join(name);
        std::fs::create_dir_all(&folder)?;
        Ok(folder)
    }
}

fn peer_sources() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/peers")
}

/// Installs the peers at first need, and returns their folder.
fn peers() -> Result<PathBuf> {
    let folder = dirs::cache_dir().ok_or("This account has no cache folder.")?.join("rota-ci/peers");
    process::run(Command::new(peer_sources().join("install")).arg(&folder))?;
    Ok(folder)
}

#[tokio::main]
async fn main() -> Result {
    let mut runs = 5;
    let mut parts = Vec::new();
    let mut is_wanted = false;
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--bench" => is_wanted = true,
            "--runs" => runs = arguments.next().unwrap_or_default().parse::<std::num::NonZero<usize>>()?.get(),
            _ => parts.push(argument),
        }
    }
    // `cargo test --all-targets` starts this program too, without the flag.
    if !is_wanted {
        return Ok(());
    }
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let mut bench = Bench { runs, scratch, report: Figures::default() };
    if parts == ["hot-code"] {
        return hot_code::list(&bench).await;
    }
    let known: Vec<_> = PARTS.into_iter().chain(cfg!(feature = "workers").then_some("workers")).collect();
    if let Some(unknown) = parts.iter().find(|part| !known.contains(&part.as_str())) {
        return Err(format!("There is no part named {unknown}. Choose from: {}.", known.join(", ")).into());
    }

    let mut failed = Vec::new();
    for part in known.into_iter().filter(|part| parts.is_empty() || parts.iter().any(|name| name == part)) {
        eprintln!("Measuring: {part}");
        let measured = match part {
            #[cfg(feature = "workers")]
            "workers" => workers::measure(&mut bench).await,
            "rounds" => rounds::measure(&mut bench),
            "spill" => spill::measure(&mut bench),
            "confinement" => confinement::measure(&mut bench).await,
            "tasks" => service::measure(&mut bench).await,
            "checkpoints" => checkpoints::measure(&mut bench).await,
            "long-chat" => long_chat::measure(&mut bench).await,
            "months" => months::measure(&mut bench).await,
            "events" => events::measure(&mut bench).await,
            "watching" => events::measure_watching(&mut bench).await,
            _ => growth::measure(&mut bench).await,
        };
        failed.extend(measured.err().map(|cause| format!("{part}: {cause}")));
    }
    println!("\n{}\nMedians of {runs} runs, on {}.", bench.report, process::machine()?);
    if failed.is_empty() { Ok(()) } else { Err(format!("Not measured: {}", failed.join("; ")).into()) }
}
