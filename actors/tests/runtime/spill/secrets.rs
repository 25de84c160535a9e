//! No secret's value reaches the home, a stored result or an event, wherever the reads of an output fall.

use std::fs;

use rota_actors::{Event, ToolCall, ToolOutput, Turn};
use serde_json::json;

use super::fixture::{Desk, LIMIT, MIB};

const SEEDS: u64 = 60;

/// Filler with the value in it: whole, twice in a row, and after a false start.
fn text_around(value: &str, random: &mut fastrand::Rng) -> String {
    let start: String = value.chars().take(random.usize(1..4)).collect();
    let filler = |random: &mut fastrand::Rng| "é. ".repeat(random.usize(..LIMIT / 3));
    let parts = [value.to_owned(), value.repeat(2), format!("{start}{value}")];
    parts.map(|part| filler(random) + &part).concat()
}

/// Sends `text` into the chat in every way that an agent has.
async fn tell(turn: &Turn, text: &str, random: &mut fastrand::Rng) {
    let mut capture = turn.capture();
    let mut bytes = text.as_bytes();
    while !bytes.is_empty() {
        let (read, rest) = bytes.split_at(random.usize(1..=24).min(bytes.len()));
        capture.write(read).await;
        bytes = rest;
    }
    turn.record_call(ToolCall::new("call", "echo", json!({"words": [text]})));
    for output in [ToolOutput::text(capture.finish("").await).already_bounded(), ToolOutput::text(text)] {
        assert!(turn.record_result("call", output).await.text.contains("[secret:KEY]"));
    }
    turn.note(text);
    let mut reply = text;
    while !reply.is_empty() {
        let (piece, rest) = reply.split_at(reply.ceil_char_boundary(random.usize(1..=24)));
        turn.say(piece);
        reply = rest;
    }
}

fn files_that_hold(desk: &Desk, value: &str) -> Vec<std::path::PathBuf> {
    let paths = ignore::WalkBuilder::new(desk.path("")).standard_filters(false).build().flatten();
    let holds = |bytes: Vec<u8>| memchr::memmem::find(&bytes, value.as_bytes()).is_some();
    paths.map(ignore::DirEntry::into_path).filter(|path| fs::read(path).is_ok_and(holds)).collect()
}

#[tokio::test]
async fn a_value_split_across_reads_is_nowhere_but_in_its_store() {
    for seed in 0..SEEDS {
        let mut random = fastrand::Rng::with_seed(seed);
        let value: String =
            (0..random.usize(8..40)).map(|_| random.choice(['k', 'Q', '7', '_', 'ß']).unwrap()).collect();
        let text = text_around(&value, &mut random);
        let mut desk = Desk::new().await;
        desk.rota.set_secret("KEY", &value).await.unwrap();
        let mut events = desk.rota.events();
        let turn = desk.turn().await;

        tell(&turn, &text, &mut random).await;
        desk.rota.stop(turn.chat()).await.unwrap();

        let reply = desk.rota.turns(turn.chat()).await.unwrap()[0].reply().unwrap_or_default().to_owned();
        assert_eq!(reply, text.replace(&value, "[secret:KEY]"), "seed {seed}");
        assert_eq!(files_that_hold(&desk, &value), [desk.path("home/secrets/KEY")], "seed {seed}");
        desk.rota.shutdown().await.unwrap();
        while let Some(event) = events.next().await {
            assert!(!matches!(event, Event::Lagged { .. }) && !format!("{event:?}").contains(&value), "seed {seed}");
        }
    }
}

#[tokio::test]
async fn nor_is_it_in_an_output_that_streams_to_its_file() {
    let value = "made-up-4f9d2c71b8";
    let mut desk = Desk::new().await;
    desk.rota.set_secret("KEY", value).await.unwrap();
    let mut capture = desk.turn().await.capture();

    for _ in 0..18 {
        capture.write([&value[9..], &".".repeat(MIB), &value[..9]].concat().as_bytes()).await;
    }
    capture.finish("").await;

    assert_eq!(fs::read_to_string(&desk.stored()[0]).unwrap().matches("[secret:KEY]").count(), 17);
    assert_eq!(files_that_hold(&desk, value), [desk.path("home/secrets/KEY")]);
}
