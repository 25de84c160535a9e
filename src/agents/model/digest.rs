//! What the model keeps of a history that no longer fits: the owner's words, the objective, and every locator.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use rota_actors::locator_in;

#[derive(Default)]
pub(super) struct HistoryDigest {
    messages: Vec<String>,
    lost_messages: usize,
    /// The latest round's prompt, while the owner's later messages have pushed it out.
    objective: Option<String>,
    /// Oldest first.
    locators: Vec<PathBuf>,
    /// Folders that hold more stored results than there is room to name.
    full_folders: Vec<PathBuf>,
    /// The room that the text was last written for.
    room: usize,
    text: String,
}

impl HistoryDigest {
    /// Empty until something is dropped. It changes only when more is, so caches keep hitting.
    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn keep_message(&mut self, message: String) {
        self.messages.push(message);
    }

    pub(super) fn keep_objective(&mut self, prompt: String) {
        self.objective = Some(prompt);
    }

    pub(super) fn forget_objective(&mut self) {
        if self.objective.take().is_some() {
            self.write(self.room);
        }
    }

    pub(super) fn keep_locator(&mut self, result: &str) {
        let is_new = |locator: &&Path| self.locators.iter().all(|known| known.as_os_str() != locator.as_os_str());
        if let Some(locator) = locator_in(result).filter(is_new) {
            self.locators.push(locator.to_owned());
        }
    }

    /// Writes the text anew, for a history that has `room` bytes in all.
    pub(super) fn write(&mut self, room: usize) {
        let mut text = String::from(
            "<earlier>\nThe older part of this chat is left out to fit your context. The folder holds the real \
             state of the work.\n",
        );
        self.write_messages(&mut text, room / 4);
        if let Some(objective) = &self.objective {
            let _ = writeln!(text, "\nThe goal's latest round began:\n{}", clip(objective, room / 5));
        }
        self.write_locators(&mut text, room / 2);
        self.room = room;
        self.text = text + "</earlier>\n\n";
    }

    /// The first message often sets the task, and the latest ones steer it, so those between go first.
    fn write_messages(&mut self, text: &mut String, room: usize) {
        let longest = if self.messages.len() > 1 { room / 2 } else { room };
        for message in self.messages.iter_mut().filter(|message| message.len() > longest) {
            *message = clip(message, longest);
        }
        let size = |message: &String| message.len() + 24;
        let mut total: usize = self.messages.iter().map(size).sum();
        while total > room && self.messages.len() > 2 {
            total -= size(&self.messages.remove(1));
            self.lost_messages += 1;
        }
        for (index, message) in self.messages.iter().enumerate() {
            if index == 0 {
                text.push_str("\nThe owner's earlier messages, oldest first:\n");
            } else if index == 1 && self.lost_messages > 0 {
                let _ = writeln!(text, "[{} more are left out.]", self.lost_messages);
            }
            let _ = writeln!(text, "<message>\n{message}\n</message>");
        }
    }

    /// Whole paths while they fit, then names under their folder, and last of all the folder alone.
    fn write_locators(&mut self, text: &mut String, room: usize) {
        if self.locators.is_empty() && self.full_folders.is_empty() {
            return;
        }
        text.push_str("\nStored results, oldest first. Use read or grep on them:\n");
        let whole: usize = self.locators.iter().map(|locator| locator.as_os_str().len() + 1).sum();
        if whole <= room {
            text.extend(self.locators.iter().map(|locator| format!("{}\n", locator.display())));
        } else {
            self.drop_names_past(room);
            let mut folders = BTreeMap::<&Path, String>::new();
            for (folder, name) in self.locators.iter().filter_map(|path| path.parent().zip(path.file_name())) {
                let _ = write!(folders.entry(folder).or_default(), " {}", name.display());
            }
            text.extend(folders.iter().map(|(folder, names)| format!("In {}:{names}\n", folder.display())));
        }
        text.extend(self.full_folders.iter().map(|folder| format!("Older ones are in {}\n", folder.display())));
    }

    fn drop_names_past(&mut self, room: usize) {
        let mut size = 0;
        let kept = self.locators.iter().rev().take_while(|locator| {
            size += locator.file_name().map_or(0, |name| name.len() + 1);
            size <= room
        });
        let dropped = self.locators.len() - kept.count();
        for mut folder in self.locators.drain(..dropped) {
            folder.pop();
            if !self.full_folders.contains(&folder) {
                self.full_folders.push(folder);
            }
        }
    }
}

/// The start and the end of `text`, in about `size` bytes. A preview's notice stays whole.
pub(super) fn clip(text: &str, size: usize) -> String {
    const REMARK: usize = 80;
    let half = size.saturating_sub(REMARK).max(REMARK) / 2;
    let notice = locator_in(text).and_then(|_| text.rfind('\n')).unwrap_or(text.len());
    let head = text.floor_char_boundary(half);
    let tail = text.ceil_char_boundary(notice.saturating_sub(half));
    if text.len() <= size || tail <= head + REMARK {
        return text.to_owned();
    }
    format!("{}\n[{} bytes are left out here to fit your context.]\n{}", &text[..head], tail - head, &text[tail..])
}
