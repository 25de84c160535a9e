//! Writes `build/hot-code.txt`: which functions a goal and an idle service run, as callgrind sees it.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use crate::home::Home;
use crate::model::{self, Model};
use crate::{Bench, Result, service};

const ROUNDS: usize = 100;
/// The rest of a name changes with each build, and more of it would tell few functions apart.
const NAME_BYTES: usize = 40;

pub(crate) async fn list(bench: &Bench) -> Result {
    let home = Home::new(bench, "hot-code")?;
    let profiles = bench.folder("hot-code/profiles")?;
    let model = Model::new(vec![model::ok(); ROUNDS])?;
    let goal = home.goal(&model, ROUNDS)?;
    model.serve(profiled(&home, &profiles).args(goal.get_args()))?;

    home.seed(10).await?;
    let (service, _) = service::serve_with(&home, profiled(&home, &profiles)).await?;
    tokio::time::sleep(service::IDLE / 10).await;
    drop(service);

    let mut starts = BTreeSet::new();
    for profile in profiles.read_dir()? {
        let text = std::fs::read_to_string(profile?.path())?;
        let names = text.lines().filter_map(|line| line.strip_prefix("fn=")).filter(|name| name.starts_with("_ZN"));
        starts.extend(names.map(|name| format!("{:.NAME_BYTES$}\n", without_hash(name))));
    }
    Ok(std::fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).join("build/hot-code.txt"), String::from_iter(starts))?)
}

/// `rota`, under callgrind.
fn profiled(home: &Home, profiles: &Path) -> Command {
    let mut command = home.command("valgrind");
    command.args(["--tool=callgrind", "--demangle=no", "--compress-strings=no"]);
    command.arg(format!("--callgrind-out-file={}/%p", profiles.display()));
    command.arg(env!("CARGO_BIN_EXE_rota")).env("ROTA_HOME", &home.path);
    command
}

fn without_hash(name: &str) -> &str {
    name.rsplit_once("17h").map_or(name, |(path, _)| path)
}
