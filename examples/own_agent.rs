//! A host with an agent of its own, inside its own tokio runtime.
//!
//! The agent is rule-based. It strips the spaces from the ends of lines, a file a round, and a check
//! command decides when it is done: `cargo run --example own_agent -- FOLDER`. It changes the `.txt`
//! and `.md` files there. With no folder, it works on a few files in a temporary one.

use std::error::Error;
use std::path::PathBuf;
use std::{fs, io};

use rota::{Agent, GoalDraft, GoalState, NewChat, Turn, TurnError, Verdict, async_trait};

const CHECK: &str = "! grep -ls '[[:blank:]]$' -- *.txt *.md | grep .";

struct Trimmer;

#[async_trait]
impl Agent for Trimmer {
    async fn run(&self, turn: Turn) -> Result<(), TurnError> {
        // File work blocks, and this runs on the host's runtime.
        let work = tokio::task::spawn_blocking(move || trim_one(&turn).map_err(|cause| cause.to_string()));
        work.await.map_err(|cause| TurnError::Failed(cause.to_string()))?.map_err(TurnError::Failed)
    }
}

fn trim_one(turn: &Turn) -> Result<(), Box<dyn Error>> {
    for file in turn.access().walk(".", 1)? {
        let file = file?;
        if file.extension().is_some_and(|extension| extension == "txt" || extension == "md") {
            let text = io::read_to_string(turn.access().open(&file)?)?;
            let trimmed =
                text.split('\n').map(|line| line.trim_end_matches([' ', '\t'])).collect::<Vec<_>>().join("\n");
            if trimmed != text {
                // Reads and writes through `Access` are held to the chat's grants.
                turn.access().write(&file, trimmed)?;
                turn.say(format!("Trimmed {}.", file.display()));
                return Ok(());
            }
        }
    }
    turn.say("No file is left to trim.");
    Ok(turn.conclude(Verdict::Met("No line ends in a space.".into()))?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let home = tempfile::tempdir()?;
    let sample = tempfile::tempdir()?;
    fs::write(sample.path().join("list.txt"), "milk  \neggs\n")?;
    fs::write(sample.path().join("notes.md"), "# Notes \n\nCall back.\t\n")?;
    let folder = std::env::args_os().nth(1).map_or(sample.path().into(), PathBuf::from);

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let rota = rota::builder(home.path()).agent("trimmer", Trimmer).start().await?;
        let draft = GoalDraft::new("No line ends in a space.").check(CHECK);
        let chat = rota.start_goal(NewChat::new(folder), draft).await?.chat;
        let goal = rota.goal_stopped(&chat).await?;
        for turn in rota.turns(&chat).await? {
            if let Some((round, reply)) = turn.round.zip(turn.reply()) {
                println!("Round {round}: {reply}");
            }
        }
        println!("{}", goal.status());
        rota.shutdown().await?;
        if goal.state == GoalState::Met { Ok(()) } else { Err("the goal was not met".into()) }
    })
}
