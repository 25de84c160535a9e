//! The text of a reply on its way to the chat.

use rota_actors::Turn;

/// The most that a model or an ACP agent may send as one reply.
pub(super) const LONGEST_REPLY: usize = 64 << 20;

/// How much is shown as it comes.
const SHOWN_LIVE: usize = 1 << 20;

/// Shows the start of a reply as it comes, and holds the rest back. So a reply that proves to have
/// no end leaves little in the chat.
#[derive(Default)]
pub(super) struct ReplyText {
    shown: usize,
    held: String,
}

impl ReplyText {
    pub(super) fn add(&mut self, turn: &Turn, text: &str) {
        let room = if self.held.is_empty() { SHOWN_LIVE.saturating_sub(self.shown) } else { 0 };
        let (live, rest) = text.split_at(text.floor_char_boundary(room));
        self.held += rest;
        self.show(turn, live.to_owned());
    }

    /// Shows what was held back.
    pub(super) fn flush(&mut self, turn: &Turn) {
        let held = std::mem::take(&mut self.held);
        self.show(turn, held);
    }

    /// The bytes so far, shown or not.
    pub(super) fn size(&self) -> usize {
        self.shown + self.held.len()
    }

    fn show(&mut self, turn: &Turn, text: String) {
        if !text.is_empty() {
            self.shown += text.len();
            turn.say(text);
        }
    }
}

/// The cause of a turn whose reply was past the limit.
pub(super) fn too_long(sender: &str) -> String {
    format!("The reply of {sender} is over the limit of {} MiB, so Rota stopped reading it.", LONGEST_REPLY >> 20)
}
