//! A goal of 256 rounds on an instant model, beside DeepSeek Harness.

use std::path::Path;

use serde_json::json;

use crate::home::Home;
use crate::model::{self, Model, Traffic};
use crate::report::median;
use crate::{Bench, Result};

const ROUNDS: usize = 256;
const PEER: &str = "DeepSeek Harness";

pub(crate) fn measure(bench: &mut Bench) -> Result {
    let peers = crate::peers()?;
    let ours = Home::new(bench, "rounds")?;
    let theirs = Home::new(bench, "harness")?;
    // A first start makes each one's home, and fills the page cache.
    rota(&ours, 1)?;
    harness(&theirs, &peers, 1)?;
    let runs = (0..bench.runs).map(|_| Ok([rota(&ours, ROUNDS)?, harness(&theirs, &peers, ROUNDS)?]));
    let runs = runs.collect::<Result<Vec<_>>>()?;

    let mut row = |work, unit, figure: fn(&Traffic) -> f64, most| {
        let [rota, peer] = [0, 1].map(|side| median(runs.iter().map(|run| figure(&run[side]))));
        bench.report.beside(work, unit, rota, (PEER, peer), most);
    };
    row("Between rounds, over 256", "ms", |seen| median(seen.gaps_ms.clone()), 1.0 / 20.0);
    row("From process start to the first request", "ms", |seen| seen.first_request_ms, 1.0 / 50.0);
    row("Peak memory over those rounds", "MiB", |seen| seen.peak_mib, 1.0 / 15.0);
    Ok(())
}

pub(crate) fn rota(home: &Home, rounds: usize) -> Result<Traffic> {
    let model = Model::new(vec![model::ok(); rounds])?;
    let mut command = home.goal(&model, rounds)?;
    model.serve(&mut command)
}

fn harness(home: &Home, peers: &Path, rounds: usize) -> Result<Traffic> {
    let off = ["session-telemetry-otel", "web-search-deepseek", "tool-web", "session-title-llm", "headless-runner"];
    let settings = json!({"folder": home.work, "rounds": rounds});
    let plugin = json!({"insert": [{"id": "benchmark-goal", "name": peers.join("dsh/goal.mjs"), "config": settings}]});
    let patch: Vec<_> = off.into_iter().map(|id| json!({"id": id, "disabled": true})).chain([plugin]).collect();
    let patch_file = home.path.join("patch.yml");
    std::fs::write(&patch_file, serde_json::to_string(&patch)?)?;

    let model = Model::new(vec![model::ok(); rounds])?;
    let mut command = home.command(peers.join("node/bin/node"));
    command.arg(peers.join("dsh/node_modules/.bin/dsh")).args(["--profile", "headless", "--patch"]);
    command.arg(patch_file).arg("benchmark").env("DSH_HOME", home.path.join("dsh"));
    command.env("DSH_TELEMETRY_DISABLED", "1").env("DEEPSEEK_API_KEY", "none");
    for address in ["DEEPSEEK_BASE_URL", "DEEPSEEK_SEARCH_BASE_URL", "DSH_TELEMETRY_OTLP_URL"] {
        command.env(address, model.url()?);
    }
    model.serve(&mut command)
}
