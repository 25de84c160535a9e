//! The one way from a turn into its chat, on which secrets' values are replaced by their names.

use super::Turn;
use crate::base::sync::lock;
use crate::value::Entry;

impl Turn {
    pub(crate) fn add(&self, mut entry: Entry) {
        let mask = self.0.access.mask();
        // Held while the entry is sent, so that two speakers' pieces keep their order.
        let mut reply = lock(&self.0.reply);
        match &mut entry {
            Entry::Text { text } => {
                *text = String::from_utf8_lossy(&reply.push(text.as_bytes())).into_owned();
                return self.0.link.add(entry);
            }
            Entry::ToolCall(call) => {
                mask.in_place(&mut call.id);
                mask.in_place(&mut call.name);
                mask.json(&mut call.arguments);
            }
            Entry::ToolResult { id, output } => {
                mask.in_place(id);
                mask.in_place(&mut output.text);
            }
            Entry::Note { text } => mask.in_place(text),
            Entry::Check { command, output, .. } => {
                mask.in_place(command);
                mask.in_place(output);
            }
        }
        self.send_held(reply.finish());
        self.0.link.add(entry);
    }

    /// Shows what has been denied since this was last called.
    pub(crate) fn show_remarks(&self) {
        self.0.access.scope.remarks.take().into_iter().for_each(|remark| self.note(remark));
    }

    /// Sends the end of the reply, if that was held back as the possible start of a secret, and the last remarks.
    pub(crate) fn send_the_rest(&self) {
        self.send_held(lock(&self.0.reply).finish());
        self.0.access.scope.remarks.end_turn().into_iter().for_each(|remark| self.note(remark));
    }

    fn send_held(&self, held: Vec<u8>) {
        if !held.is_empty() {
            self.0.link.add(Entry::Text { text: String::from_utf8_lossy(&held).into_owned() });
        }
    }
}
