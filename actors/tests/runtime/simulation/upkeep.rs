//! Chats that are deleted or age out, and a home that is replaced by its backup.

use std::fs;
use std::time::Duration;

use rota_actors::{Chat, ChatFilter, NewBackup, Restore, Search};

use super::model::Simulation;
use crate::world::MINUTE;

/// Short, so that most seeds see the chats of their first runs go.
pub(super) const KEEP_CHATS: Duration = Duration::from_secs(20 * 60);

impl Simulation {
    /// The owner's own chat, or that of a run, at work or not.
    pub(super) async fn delete_a_chat(&mut self, target: usize) {
        let chats = self.world.rota.chats(ChatFilter::default()).await.unwrap();
        let Some(chat) = chats.get(target % chats.len().clamp(1, 4)) else { return };
        if self.world.rota.delete_chat(&chat.id).await.is_ok() {
            self.deleted_chats.insert(chat.id.clone());
            self.model.chats.retain(|known| known.id != chat.id);
        }
    }

    /// Says whether it did. To the model that is a kill, so all that holds after one has to hold.
    pub(super) async fn replace_the_home_by_its_backup(&mut self) -> bool {
        let world = &self.world;
        world.settle().await;
        let backup = world.rota.back_up(NewBackup::new(world.path("saved"))).await;
        assert_eq!(backup.is_err(), self.model.unmounted, "{backup:?}");
        let Ok(backup) = backup else { return false };
        world.crash().await;
        fs::remove_dir_all(world.path("home")).unwrap();
        Restore::new(backup.file, world.path("home")).run().unwrap();
        true
    }

    pub(super) fn check_chats(&self, chats: &[Chat]) {
        assert!(chats.iter().all(|chat| !self.deleted_chats.contains(&chat.id)), "a deleted chat came back");
        for held in &self.in_flight {
            assert!(chats.iter().any(|chat| chat.id == *held.turn.chat()), "a turn works on in a chat that is gone");
        }
        for id in self.just_stopped.iter().filter(|id| !self.clock_leapt && !self.deleted_chats.contains(*id)) {
            assert!(chats.iter().any(|chat| chat.id == *id), "a chat aged out while it worked");
        }
    }

    /// It comes last, since it lets time pass.
    pub(super) async fn check_clean_up(&self) {
        let rota = &self.world.rota;
        let aged = rota.now() - KEEP_CHATS - MINUTE;
        self.world.pass(10 * MINUTE).await;
        let chats = rota.chats(ChatFilter::default()).await.unwrap();
        let is_left = |chat: &&Chat| chat.task.is_some() && chat.updated_at < aged;
        assert_eq!(chats.iter().find(is_left), None, "an old chat was left");

        let hits = rota.search(Search::new("message").page(0, 1000)).await.unwrap();
        assert!(hits.iter().all(|hit| chats.iter().any(|chat| chat.id == hit.chat)), "a hit is in no chat");
        for chat in &self.model.chats {
            for message in &chat.accepted {
                assert!(hits.iter().any(|hit| hit.chat == chat.id && hit.text == *message), "a message is not found");
            }
        }
    }
}
