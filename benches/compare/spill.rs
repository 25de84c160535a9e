//! A gibibyte from a command, stored by Rota and by the shell.

use std::fs;
use std::time::Instant;

use serde_json::json;

use crate::home::Home;
use crate::model::{self, Model};
use crate::report::{median, ms};
use crate::{Bench, Result, process};

const BYTES: u64 = 1 << 30;

pub(crate) fn measure(bench: &mut Bench) -> Result {
    let home = Home::new(bench, "spill")?;
    let command = format!("yes 'Compiling one of a great many things, and saying so' | head -c {BYTES}");
    let mut spilled = Vec::new();
    let mut peaks = Vec::new();
    let mut floors = Vec::new();
    for _ in 0..bench.runs {
        let model = Model::new(vec![model::call("shell", &json!({"command": command})), model::ok()])?;
        let mut goal = home.goal(&model, 1)?;
        let seen = model.serve(&mut goal)?;
        remove_output(&home)?;
        spilled.push(seen.gaps_ms[0]);
        peaks.push(seen.peak_mib);

        let started = Instant::now();
        process::run(home.command("bash").args(["-c", &format!("{command} > \"$TMPDIR/output\"")]))?;
        floors.push(ms(started.elapsed()));
        remove_output(&home)?;
    }
    bench.report.beside("1 GiB of output, spilled", "ms", median(spilled), ("`command > file`", median(floors)), 1.5);
    bench.report.under("Peak memory meanwhile", "MiB", median(peaks), 64.0);
    Ok(())
}

/// It is an error if no file holds all of it.
fn remove_output(home: &Home) -> Result {
    let mut files = ignore::WalkBuilder::new(&home.temp).standard_filters(false).build().flatten();
    let whole = files.find(|file| file.metadata().is_ok_and(|file| file.len() == BYTES));
    Ok(fs::remove_file(whole.ok_or("The output was not stored whole.")?.path())?)
}
