//! A tour of Rota that needs no key, model or set-up: a goal in rounds, a large result and a scheduled task.
//!
//! The agent is `Librarian`, a few fixed rules and no model. It indexes the text files of a folder, which
//! is Rota's own `docs` unless you name one: `cargo run --example tour -- FOLDER`.
//! It only reads there, and writes in a temporary folder.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rota::{
    Agent, Entry, Event, Events, GoalDraft, GoalState, NewChat, Rota, Run, RunStatus, Schedule, SpillSettings,
    TaskDraft, ToolCall, Turn, TurnError, TurnKind, Verdict, async_trait, locator_in,
};
use serde_json::json;

type Fallible<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

const INDEX: &str = "INDEX.md";
const MOST_FILES: usize = 200;

/// A rule-based agent. A real one would ask a model what to do with `turn.prompt()`.
struct Librarian {
    files: Vec<PathBuf>,
}

#[async_trait]
impl Agent for Librarian {
    async fn run(&self, turn: Turn) -> Result<(), TurnError> {
        let done = match turn.kind() {
            TurnKind::Round => self.index_some(&turn),
            TurnKind::Message => self.search(&turn).await,
            _ => self.count(&turn),
        };
        done.map_err(|cause| TurnError::Failed(cause.to_string()))
    }
}

impl Librarian {
    /// Starts from what the index really holds, and adds a quarter of the files.
    fn index_some(&self, turn: &Turn) -> Fallible {
        let path = turn.folder().join(INDEX);
        let mut index = if path.exists() { fs::read_to_string(&path)? } else { String::new() };
        for file in self.files.iter().skip(index.lines().count()).take(self.files.len().div_ceil(4)) {
            let words = fs::read_to_string(file)?.split_whitespace().count();
            index += &format!("- {:?}: {words} words\n", file.file_name().unwrap_or_default());
        }
        turn.access().write(INDEX, &index)?;
        let indexed = index.lines().count();
        turn.say(format!("{INDEX} now lists {indexed} of {} files.", self.files.len()));
        if indexed == self.files.len() {
            turn.conclude(Verdict::Met(format!("{INDEX} lists every file.")))?;
        }
        Ok(())
    }

    /// Reads every file as one result, which is too large for the chat, then greps the stored copy.
    async fn search(&self, turn: &Turn) -> Fallible {
        let texts = self.texts()?;
        let longest = texts.iter().flat_map(|text| text.split(|letter: char| !letter.is_ascii_alphabetic()));
        let word = longest.max_by_key(|word| word.len()).unwrap_or_default();
        turn.record_call(ToolCall::new("1", "read_all", json!({ "files": texts.len() })));
        let preview = turn.record_result("1", rota::ToolOutput::text(texts.concat())).await.text;
        let Some(locator) = locator_in(&preview) else {
            turn.say("All of it fits in the chat, so nothing was stored.");
            return Ok(());
        };
        let grep = ToolCall::new("2", "grep", json!({ "pattern": word, "path": locator }));
        if turn.run_tool(&turn.tools(), grep).await.failed {
            return Err("The grep of the stored result failed.".into());
        }
        turn.say(format!("The longest word is \"{word}\"."));
        Ok(())
    }

    fn count(&self, turn: &Turn) -> Fallible {
        let all = self.texts()?.concat();
        turn.say(if turn.prompt().contains("Count the words") {
            format!("The folder has {} words.", all.split_whitespace().count())
        } else {
            format!("The folder has {} lines.", all.lines().count())
        });
        Ok(())
    }

    fn texts(&self) -> std::io::Result<Vec<String>> {
        self.files.iter().map(fs::read_to_string).collect()
    }
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    let folder = std::env::args_os().nth(1).map_or(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs"), PathBuf::from);
    match tour(&folder).await {
        Ok(()) => std::process::ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            std::process::ExitCode::FAILURE
        }
    }
}

async fn tour(folder: &Path) -> Fallible {
    let entries = fs::read_dir(folder).map_err(|cause| format!("Could not read {}: {cause}.", folder.display()))?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Fallible<Vec<_>>>()?;
    files.retain(|file| file.is_file() && fs::read_to_string(file).is_ok());
    files.sort();
    files.truncate(MOST_FILES);
    if files.is_empty() {
        return Err(format!("{} has no text file. Name a folder that has some.", folder.display()).into());
    }
    println!("The agent of this tour is rule-based: it uses no model. It reads {}.", folder.display());

    let scratch = tempfile::tempdir()?;
    let work = scratch.path().join("work");
    fs::create_dir(&work)?;
    let spill = SpillSettings::default().limit(600).dir(scratch.path().join("results"));
    let rota = rota::builder(scratch.path().join("home")).spill(spill).agent("librarian", Librarian { files });
    let rota = rota.start().await?;

    let chat = work_a_goal(&rota, &work).await?;
    store_a_large_result(&rota, &chat).await?;
    schedule_a_task(&rota).await?;
    println!("\nNext: `cargo install --locked --path .`, then `rota doctor` to set up a real agent.");
    Ok(rota.shutdown().await?)
}

async fn work_a_goal(rota: &Rota, work: &Path) -> Fallible<rota::ChatId> {
    println!("\n1. A goal is worked in rounds, until it is met");
    let mut events = rota.events();
    rota.start_goal(NewChat::new(work), GoalDraft::new(format!("List every file in {INDEX}.")).rounds(10)).await?;
    loop {
        match next(&mut events).await? {
            Event::TurnStarted { turn, .. } => print!("   Round {} of 10: ", turn.round.unwrap_or_default()),
            Event::TurnEntry { entry: Entry::Text { text, .. }, .. } => println!("{text}"),
            Event::GoalStopped { goal, .. } if goal.state == GoalState::Met => {
                println!("   {}", goal.status());
                fs::read_to_string(work.join(INDEX))?.lines().take(3).for_each(|line| println!("   | {line}"));
                return Ok(goal.chat.clone());
            }
            Event::GoalStopped { goal, .. } => return Err(goal.status().into()),
            _ => {}
        }
    }
}

async fn store_a_large_result(rota: &Rota, chat: &rota::ChatId) -> Fallible {
    println!("\n2. A large result goes to a private file, and the chat gets a preview");
    let sent = rota.send(chat, "What is the longest word in those files?").await?;
    for entry in rota.answer(chat, sent.message.ok_or("the message was not queued")?).await?.entries {
        match entry {
            Entry::ToolCall(call) => println!("   {} {}", call.name, call.arguments),
            Entry::ToolResult { output, .. } => output.text.lines().for_each(|line| println!("   | {line}")),
            Entry::Text { text, .. } => println!("   {text}"),
            _ => {}
        }
    }
    Ok(())
}

async fn schedule_a_task(rota: &Rota) -> Fallible {
    println!("\n3. A scheduled task is a folder of plain files");
    let mut events = rota.events();
    let draft = TaskDraft::new("Count", "Count the lines.\n", Schedule::every(Duration::from_secs(1)));
    let task = rota.add_task(draft).await?;
    println!("   {}: {}", task.path.display(), task.schedule_words);
    show_run_of(1, &mut events).await?;

    println!("   Editing prompt.md by hand, as any editor would");
    fs::write(task.path.join("prompt.md"), "Count the words.\n")?;
    show_run_of(2, &mut events).await?;
    for saved in rota.versions(&task.id).await?.iter().rev() {
        println!("   Version {}: {}", saved.version, saved.source.map(|source| source.to_string()).unwrap_or_default());
    }
    rota.compare(&task.id, 1, 2).await?.lines().for_each(|line| println!("   | {line}"));
    Ok(())
}

async fn show_run_of(version: u32, events: &mut Events) -> Fallible {
    loop {
        if let Event::RunEnded { run, reply, .. } = next(events).await? {
            let Run { status, cause, .. } = &*run;
            if *status != RunStatus::Succeeded {
                return Err(format!("The run {status}: {}", cause.as_deref().unwrap_or_default()).into());
            }
            if run.version == version {
                let slot = run.slot.map(|slot| slot.to_string()).unwrap_or_default();
                println!("   Run for {slot}, version {version}: {}", reply.unwrap_or_default());
                return Ok(());
            }
        }
    }
}

async fn next(events: &mut Events) -> Fallible<Event> {
    Ok(events.next().await.ok_or("Rota shut down")?)
}
