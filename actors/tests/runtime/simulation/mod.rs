//! A seeded simulation of the real runtime on the manual clock.
//!
//! Each seed mixes owner commands, hand edits, agent outcomes and faults, checks the promises after each
//! step, then heals the faults and checks that all settles. `ROTA_SEEDS=0..10000` runs more, or just one.
//! A seed fixes the steps. How a step races with the runtime's threads is left to the machine.

mod chats;
mod events;
mod model;
mod notifications;
mod outcomes;
mod promises;
mod slots;
mod steps;
mod upkeep;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use model::Simulation;

const STEPS: usize = 60;

async fn simulate(seed: u64, log: &Mutex<Vec<String>>) -> [usize; 2] {
    let mut simulation = Simulation::new(seed).await;
    for _ in 0..STEPS {
        let before = simulation.model.clone();
        let step = simulation.choose();
        log.lock().unwrap().push(format!("{} {step:?}", simulation.world.rota.now()));
        simulation.take(step).await;
        simulation.check(&before).await;
    }
    log.lock().unwrap().push("heal".into());
    simulation.heal().await;
    simulation.check_settled().await;
    simulation.check_events().await;
    simulation.check_clean_up().await;
    [simulation.started_slots.len(), simulation.model.chats.iter().map(|chat| chat.last_round as usize).sum()]
}

#[test]
fn the_promises_hold() {
    let seeds = std::env::var("ROTA_SEEDS").unwrap_or("0..40".into());
    let (first, end) = seeds.split_once("..").map(|(a, b)| (a.parse().unwrap(), b.parse::<u64>().unwrap())).unwrap();
    let (next, totals) = (AtomicU64::new(first), Mutex::new([0, 0]));
    let work = || {
        for seed in std::iter::repeat_with(|| next.fetch_add(1, Ordering::SeqCst)).take_while(|seed| *seed < end) {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
            let log = Mutex::default();
            let Ok([slots, rounds]) = catch_unwind(AssertUnwindSafe(|| runtime.block_on(simulate(seed, &log)))) else {
                next.store(end, Ordering::SeqCst);
                panic!("ROTA_SEEDS={seed}..{} fails after:\n{}", seed + 1, log.lock().unwrap().join("\n"));
            };
            let mut totals = totals.lock().unwrap();
            *totals = [totals[0] + slots, totals[1] + rounds];
        }
    };
    std::thread::scope(|scope| {
        // A seed waits for half of its time.
        for _ in 0..2 * std::thread::available_parallelism().unwrap().get() {
            scope.spawn(work);
        }
    });
    let [slots, rounds] = *totals.lock().unwrap();
    println!("{} seeds, {slots} scheduled runs, {rounds} rounds", end - first);
    assert!(slots > 0, "nothing was tried");
}
