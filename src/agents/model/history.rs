//! Brings a conversation up to date from the chat: after a restart, in a fork, or between the owner's messages.

use rota_actors::{Entry, Result, ToolCall, ToolOutput, Turn, TurnKind, TurnRecord};
use serde_json::Value;

use super::conversation::{Answered, Conversation, ModelStep};

/// Few turns at a time, each shortened as it comes, so that memory does not grow with the chat.
const PAGE: u32 = 16;

pub(super) const LONGEST_NAME: usize = 64;

const NO_RESULT: &str = "The turn ended before this call gave a result. It may or may not have taken effect.";

impl Conversation {
    /// Adds the turns before `turn` that it does not hold yet.
    pub(super) async fn catch_up(&mut self, turn: &Turn, room: usize) -> Result<()> {
        while self.last_turn + 1 < turn.number() {
            let page = turn.history(self.last_turn, PAGE).await?;
            let Some(last) = page.last().map(|record| record.number) else { break };
            for record in page.into_iter().filter(|record| record.kind != TurnKind::Notice) {
                self.add(record);
                self.fit(room);
            }
            self.last_turn = last;
        }
        Ok(())
    }

    fn add(&mut self, record: TurnRecord) {
        self.begin(record.number, record.kind, record.round, record.prompt);
        let mut step = ModelStep::default();
        // The ids, as the chat has them, of the step's calls that have no result yet.
        let mut open: Vec<(String, usize)> = Vec::new();
        for entry in record.entries {
            if matches!(entry, Entry::Text { .. } | Entry::ToolCall(_)) && !step.calls.is_empty() && open.is_empty() {
                self.push(std::mem::take(&mut step));
            }
            match entry {
                Entry::Text { text, .. } if step.text.is_empty() => step.text = text,
                Entry::Text { text, .. } => step.text += &format!("\n\n{text}"),
                Entry::ToolCall(call) => {
                    open.push((call.id.clone(), step.calls.len()));
                    let call = self.portable(call, &step);
                    step.calls.push(Answered::new(call, Value::Null, ToolOutput::failure(NO_RESULT)));
                }
                Entry::ToolResult { id, output, .. } => {
                    let index = open.iter().position(|(open, _)| *open == id).map(|at| open.remove(at).1);
                    if let Some(answered) = index.and_then(|index| step.calls.get_mut(index)) {
                        *answered = Answered::new(answered.call.clone(), Value::Null, output);
                    }
                }
                // Notes are for the owner, and a failed check's output is in the next round's prompt.
                _ => {}
            }
        }
        self.push(step);
    }

    /// The call may be another agent's or another provider's, with an id or a name that this one refuses.
    fn portable(&self, mut call: ToolCall, step: &ModelStep) -> ToolCall {
        call.name = plain_name(&call.name);
        call.id = portable_id(&call.id);
        let mut fresh = (0..).map(|count| format!("c{:04x}{count:04x}", self.last_turn));
        while self.has_call(&call.id) || step.has_call(&call.id) {
            call.id = fresh.next().unwrap_or_default();
        }
        call
    }
}

/// A call's id as every API takes it.
pub(super) fn portable_id(id: &str) -> String {
    plain_name(id).chars().take(40).collect()
}

/// A name that every API takes: 1 to 64 ASCII letters, digits, `_` and `-`.
pub(super) fn plain_name(name: &str) -> String {
    let plain = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    if name.is_empty() { "_".to_owned() } else { plain.take(LONGEST_NAME).collect() }
}
