//! Has the linker lay a release of the program out so that less of it is read into memory.
//!
//! Linux reads a program in by 64 KiB or more around each place that runs. Spread among the rest, the fifth of
//! Rota's code that a goal needs would bring in nearly all of it. See docs/performance.md.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The starts of the names of the functions that a goal and an idle service run.
const HOT_CODE: &str = include_str!("hot-code.txt");

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build");
    let has_program = !variable("CARGO_FEATURE_CLI").is_empty();
    let is_for_here = variable("TARGET") == variable("HOST") && variable("CARGO_CFG_TARGET_OS") == "linux";
    if variable("PROFILE") != "release" || !has_program || !is_for_here {
        return Ok(());
    }
    let folder = PathBuf::from(variable("OUT_DIR"));
    let script = folder.join("layout.ld");
    std::fs::write(&script, layout())?;
    std::fs::write(folder.join("trial.rs"), "fn main() {}")?;
    for flag in [&format!("-T{}", script.display()), "-Wl,-z,pack-relative-relocs"] {
        if works(flag, &folder) {
            println!("cargo::rustc-link-arg-bins={flag}");
        }
    }
    Ok(())
}

/// The standard library's names, which begin with `_R`, change with each compiler, so all of it is taken.
fn layout() -> String {
    let hot: String =
        HOT_CODE.lines().chain(["_R"]).map(|name| format!(".text.{name}* .text.unlikely.{name}*\n")).collect();
    format!("SECTIONS {{ .text.hot : {{ *({hot}) *sqlite3.o(.text .text.*) }} }} INSERT BEFORE .text;")
}

/// Whether a program that is linked with `flag` runs. Mold refuses the script, and an old C library packed relocations.
fn works(flag: &str, folder: &Path) -> bool {
    let mut compile = Command::new(variable("RUSTC"));
    compile.arg(folder.join("trial.rs")).arg("--out-dir").arg(folder).arg(format!("-Clink-arg={flag}"));
    compile.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|given| !given.is_empty()));
    compile.args(std::env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    [compile, Command::new(folder.join("trial"))]
        .iter_mut()
        .all(|step| step.output().is_ok_and(|it| it.status.success()))
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}
