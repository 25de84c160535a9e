//! Random turns on random trees. `ROTA_SEED` picks other seeds.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use rota_actors::{Redo, Undo};

use super::Tree;
use crate::world::World;

/// Few, so that a name often comes back as another kind.
const NAMES: [&[u8]; 6] = [b"a", b"a.b", b"c d", b"caf\xe9", b"line\nbreak", "ü".as_bytes()];
const SEEDS: u64 = 40;
const TURNS: u64 = 4;

#[tokio::test]
async fn undo_and_redo_give_each_state_back_byte_for_byte() {
    let first = std::env::var("ROTA_SEED").map_or(0, |seed| seed.parse().unwrap());
    for seed in first..first + SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let world = World::new().await;
        let work = world.path("work");
        (0..30).for_each(|_| disturb(rng, &work, &world.tree()));
        let chat = world.chat().await;
        let mut states = vec![world.tree()];
        for _ in 0..TURNS {
            world.rota.send(&chat, "Go on.").await.unwrap();
            let held = world.turn().await;
            (0..rng.u8(1..10)).for_each(|_| disturb(rng, &work, &world.tree()));
            world.end(held, "Done.").await;
            states.push(world.tree());
        }

        // Back by one turn or several at a time, and forth again.
        let mut undone = Vec::new();
        for from in (1..=TURNS).rev().filter(|from| *from == 1 || rng.bool()) {
            let before = world.tree();
            let wanted = &states[from as usize - 1];
            let undo = world.rota.undo(&chat, Undo::default().from(from)).await;
            assert!(world.tree() == *wanted, "seed {seed}: the undo from turn {from} gave another state: {undo:?}");
            undone.extend(undo.is_ok().then_some(before));
        }
        for wanted in undone.into_iter().rev() {
            world.rota.redo(&chat, Redo::default()).await.unwrap();
            assert!(world.tree() == wanted, "seed {seed}: a redo gave another state");
        }
        assert!(states.last() == Some(&world.tree()), "seed {seed}");
    }
}

/// Makes one change of any kind.
fn disturb(rng: &mut Rng, work: &Path, tree: &Tree) {
    let of_kind = |kind: u32| -> Vec<PathBuf> {
        tree.iter().filter(|(_, (mode, _))| mode & 0o170_000 == kind).map(|(path, _)| work.join(path)).collect()
    };
    let files = of_kind(0o100_000);
    let folders = of_kind(0o040_000);
    let file = rng.choice(&files);
    let parent = folders.get(rng.usize(..=folders.len())).map_or(work, PathBuf::as_path);
    let place = parent.join(OsStr::from_bytes(rng.choice(NAMES).unwrap()));
    match (rng.u8(..10), file) {
        (0, Some(file)) => flip_a_byte_unseen(rng, file),
        (1, Some(file)) => set_mode(file, rng.choice([0o600, 0o644, 0o755, 0o4711]).unwrap()),
        (2, Some(file)) if !file.starts_with(&place) => {
            remove(&place);
            fs::rename(file, place).unwrap();
        }
        (choice, _) => {
            remove(&place);
            match choice {
                3 => {}
                4 => symlink(rng.choice(["a", "..", "../a", "nowhere"]).unwrap(), place).unwrap(),
                5..=7 => {
                    fs::create_dir(&place).map(|()| set_mode(&place, rng.choice([0o700, 0o755]).unwrap())).unwrap()
                }
                _ => fs::write(place, content(rng)).unwrap(),
            }
        }
    }
}

/// Now and then it is as long as a chunk of the store, or about.
fn content(rng: &mut Rng) -> Vec<u8> {
    let mut bytes = vec![0; rng.usize(..200)];
    rng.fill(&mut bytes);
    if rng.u8(..40) == 0 {
        bytes.resize((1 << 20) + rng.usize(..3) - 1, 0);
    }
    bytes
}

/// The size and the time of the last change stay as they were.
fn flip_a_byte_unseen(rng: &mut Rng, file: &Path) {
    let modified = file.metadata().unwrap().modified().unwrap();
    let mut bytes = fs::read(file).unwrap();
    let at = rng.usize(..=bytes.len());
    bytes.get_mut(at).into_iter().for_each(|byte| *byte ^= 1);
    fs::write(file, bytes).unwrap();
    fs::File::open(file).unwrap().set_modified(modified).unwrap();
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn remove(path: &Path) {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).unwrap(),
        Ok(_) => fs::remove_file(path).unwrap(),
        Err(_) => {}
    }
}

/// The files above are mostly too fresh for their times to be trusted, so this one is left to grow old first.
#[tokio::test]
async fn a_change_that_keeps_the_size_and_the_time_of_an_old_file_is_seen() {
    let world = World::new().await;
    world.sh("echo old > file; touch -d 2001-01-01 file");
    let written = std::time::Instant::now();
    let chat = world.chat().await;
    while written.elapsed().as_millis() < 100 {
        world.ask(&chat, "true").await;
    }
    world.ask(&chat, "echo new > file; touch -d 2001-01-01 file").await;
    assert_eq!(super::listed(&world.changes(&chat).await), ["changed file"]);
}
