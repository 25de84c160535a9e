//! Takes a small crate with a failing test to green. The check decides, whatever the model says.
//!
//! ```text
//! cargo run --example green_tests -- anthropic MODEL
//! cargo run --example green_tests -- openai qwen3 http://127.0.0.1:8080/v1
//! ```

mod common;

use std::fs;

use rota::{GoalDraft, NewChat, SpillSettings};

const MANIFEST: &str = r#"[package]
name = "calendar"
edition = "2024"

[workspace]
"#;

const LIBRARY: &str = "\
pub fn is_leap(year: u32) -> bool {
    year % 4 == 0
}

#[test]
fn a_century_is_a_leap_year_only_every_400_years() {
    assert_eq!([1900, 2000, 2023, 2024].map(is_leap), [false, true, false, true]);
}
";

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let agent = common::agent_from_arguments();
    let home = tempfile::tempdir()?;
    let project = tempfile::tempdir()?;
    let library = project.path().join("src/lib.rs");
    fs::create_dir(project.path().join("src"))?;
    fs::write(project.path().join("Cargo.toml"), MANIFEST)?;
    fs::write(&library, LIBRARY)?;

    let spill = SpillSettings::default().limit(50_000);
    let rota = rota::builder(home.path()).spill(spill).agent("model", agent).start().await?;
    let draft = GoalDraft::new("Get the tests green, without changing a test.").check("cargo test").rounds(10);
    let outcome = common::follow(&rota, NewChat::new(project.path()), draft).await;
    rota.shutdown().await?;
    outcome?;

    println!("\nsrc/lib.rs:\n{}", fs::read_to_string(library)?);
    Ok(())
}
