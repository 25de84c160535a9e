//! What one more task, chat, version or round costs, with ten times as many already there.

use std::time::Instant;

use rota::{Agent, NewChat, Rota, TaskDraft, Turn, TurnError, async_trait};

use crate::home::{Home, at_once, daily_task};
use crate::report::{median, ms};
use crate::{Bench, Result, rounds};

const MOST: f64 = 1.5;
const SAMPLES: usize = 20;

struct InstantAgent;

#[async_trait]
impl Agent for InstantAgent {
    async fn run(&self, turn: Turn) -> std::result::Result<(), TurnError> {
        turn.say("ok");
        Ok(())
    }
}

pub(crate) async fn measure(bench: &mut Bench) -> Result {
    let homes = [Home::new(bench, "small")?, Home::new(bench, "large")?];
    let sides = [start(&homes[0]).await?, start(&homes[1]).await?];

    let add_task = async |side: usize, number| sides[side].add_task(daily_task(number)).await.map(drop);
    compare(bench, "Adding a task, among 10,000", 1000, add_task).await?;

    let chat = async |side: usize, _| {
        let rota = &sides[side];
        let folder = &homes[side].work;
        let chat = rota.new_chat(NewChat::new(folder)).await?.id;
        let sent = rota.send(&chat, "Hello").await?;
        rota.answer(&chat, sent.message.expect("a plain message is queued")).await.map(drop)
    };
    compare(bench, "A new chat and its first reply, among 10,000", 1000, chat).await?;

    let tasks = [sides[0].add_task(daily_task(0)).await?.id, sides[1].add_task(daily_task(0)).await?.id];
    let save = async |side: usize, number| {
        sides[side].edit_task(&tasks[side], TaskDraft::default().prompt(format!("Draft {number}"))).await.map(drop)
    };
    compare(bench, "Saving a version, after 3,000", 300, save).await?;
    for rota in sides {
        rota.shutdown().await?;
    }

    let home = Home::new(bench, "long-goal")?;
    let mean =
        |count: usize| rounds::rota(&home, count).map(|seen| seen.gaps_ms.iter().sum::<f64>() / (count - 1) as f64);
    let runs = (0..bench.runs).map(|_| Ok([mean(256)?, mean(2560)?])).collect::<Result<Vec<_>>>()?;
    let [short, long] = [0, 1].map(|side| median(runs.iter().map(|run| run[side])));
    bench.report.beside("A round, as the mean of 2,560", "ms", long, ("of 256", short), MOST);
    Ok(())
}

async fn start(home: &Home) -> Result<Rota> {
    Ok(home.builder().agent("brief", InstantAgent).start().await?)
}

/// Fills side 0 with `few` and side 1 with ten times that. Then it times one more on each side in
/// turn, so that both see the same disk.
async fn compare(
    bench: &mut Bench,
    work: &str,
    few: usize,
    add: impl AsyncFn(usize, usize) -> rota::Result<()>,
) -> Result {
    for (side, count) in [few, 10 * few].into_iter().enumerate() {
        at_once((0..count).map(|number| add(side, number))).await?;
    }
    let mut times = [Vec::new(), Vec::new()];
    for number in (10 * few..).take(bench.runs * SAMPLES) {
        for (side, times) in times.iter_mut().enumerate() {
            let started = Instant::now();
            add(side, number).await?;
            times.push(ms(started.elapsed()));
        }
    }
    let [small, large] = times.map(median);
    bench.report.beside(work, "ms", large, ("with a tenth", small), MOST);
    Ok(())
}
