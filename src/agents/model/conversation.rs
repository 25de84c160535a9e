//! The chat as the model sees it.
//!
//! A call is kept with its result, so no change to the conversation can part the two. Sizes are in
//! bytes of a request, more or less, and `shorten` turns them into tokens.

use std::collections::VecDeque;

use rota_actors::{ToolCall, ToolOutput, TurnKind};
use serde_json::{Value, json};

use super::digest::HistoryDigest;

/// What a message costs beside its text.
const FRAME: usize = 48;
/// An image costs up to about 1,600 tokens, whatever its bytes.
const IMAGE: usize = 4_800;

#[derive(Default)]
pub(super) struct Conversation {
    /// What is left of the exchanges that were dropped.
    pub(super) digest: HistoryDigest,
    pub(super) exchanges: VecDeque<Exchange>,
    /// The number of the latest turn that it holds.
    pub(super) last_turn: u64,
}

/// One turn: a prompt, and what the model did about it.
pub(super) struct Exchange {
    pub(super) is_round: bool,
    pub(super) round: u32,
    pub(super) prompt: String,
    /// Whether a later round's prompt stands in for this one's.
    pub(super) is_folded: bool,
    pub(super) steps: VecDeque<ModelStep>,
}

/// One reply, with the results of its calls.
#[derive(Default)]
pub(super) struct ModelStep {
    /// `None` if it was read from the chat, which does not keep what only its author needs.
    pub(super) author: Option<Author>,
    pub(super) text: String,
    /// Reasoning and signatures, which the provider wants back as it gave them.
    pub(super) thoughts: Vec<Value>,
    pub(super) calls: Vec<Answered>,
}

/// The model that wrote a reply, by its place among the agent and its fallbacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Author(pub(super) usize);

pub(super) struct Answered {
    pub(super) call: ToolCall,
    /// What came with the call that its provider wants back, such as a signature.
    pub(super) extra: Value,
    pub(super) output: ToolOutput,
    /// The size of the arguments, which is slow to work out.
    pub(super) call_size: usize,
}

impl Conversation {
    pub(super) fn begin(&mut self, number: u64, kind: TurnKind, round: Option<u32>, prompt: String) {
        let is_round = kind == TurnKind::Round;
        if is_round {
            self.digest.forget_objective();
        }
        let round = round.unwrap_or_default();
        self.exchanges.push_back(Exchange { is_round, round, prompt, is_folded: false, steps: VecDeque::new() });
        self.last_turn = number;
    }

    /// Adds to the latest exchange. Providers refuse a reply with nothing in it, so that is left out.
    pub(super) fn push(&mut self, mut step: ModelStep) {
        if step.text.trim().is_empty() {
            step.text.clear();
        }
        let is_empty = step.text.is_empty() && step.calls.is_empty();
        if let Some(exchange) = self.exchanges.back_mut().filter(|_| !is_empty) {
            exchange.steps.push_back(step);
        }
    }

    pub(super) fn size(&self) -> usize {
        self.digest.text().len() + self.exchanges.iter().map(Exchange::size).sum::<usize>()
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = &ModelStep> {
        self.exchanges.iter().flat_map(|exchange| &exchange.steps)
    }

    pub(super) fn steps_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut ModelStep> {
        self.exchanges.iter_mut().flat_map(|exchange| &mut exchange.steps)
    }

    pub(super) fn has_call(&self, id: &str) -> bool {
        self.steps().any(|step| step.has_call(id))
    }

    /// Returns whether there were any.
    pub(super) fn drop_thoughts(&mut self) -> bool {
        self.steps_mut().map(|step| std::mem::take(&mut step.thoughts).len()).sum::<usize>() > 0
    }

    /// Returns whether there were any.
    pub(super) fn drop_images(&mut self, why: &str) -> bool {
        let calls = self.steps_mut().flat_map(|step| &mut step.calls);
        calls.map(|answered| answered.drop_images(why)).sum::<usize>() > 0
    }
}

impl Exchange {
    pub(super) fn size(&self) -> usize {
        2 * FRAME + self.prompt.len() + self.steps.iter().map(ModelStep::size).sum::<usize>()
    }
}

impl ModelStep {
    pub(super) fn size(&self) -> usize {
        FRAME + self.text.len() + self.size_of_thoughts() + self.calls.iter().map(Answered::size).sum::<usize>()
    }

    pub(super) fn size_of_thoughts(&self) -> usize {
        self.thoughts.iter().map(size_of_texts).sum()
    }

    pub(super) fn has_call(&self, id: &str) -> bool {
        self.calls.iter().any(|answered| answered.call.id == id)
    }
}

impl Answered {
    pub(super) fn new(mut call: ToolCall, extra: Value, mut output: ToolOutput) -> Self {
        // Servers refuse a history that holds broken arguments.
        if !call.arguments.is_object() || call.is_too_deep() {
            call.arguments = json!({});
        }
        let images = output.images.len();
        let is_readable = |kind: &str| matches!(kind, "image/png" | "image/jpeg" | "image/gif" | "image/webp");
        output.images.retain(|image| is_readable(&image.media_type));
        if output.images.len() < images {
            output.text += "\n[An image is left out: models read only PNG, JPEG, GIF and WebP.]";
        }
        Self { call_size: size_of_json(&call.arguments), call, extra, output }
    }

    pub(super) fn size(&self) -> usize {
        let call = 2 * self.call.id.len() + self.call.name.len() + self.call_size;
        2 * FRAME + call + self.output.text.len() + self.output.images.len() * IMAGE
    }

    /// Returns how many there were.
    pub(super) fn drop_images(&mut self, why: &str) -> usize {
        let images = std::mem::take(&mut self.output.images).len();
        if images > 0 {
            self.output.text += &format!("\n[An image is left out: {why}.]");
        }
        images
    }
}

/// Near the size of a value that is mostly text, and much quicker to work out.
fn size_of_texts(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size_of_texts).sum(),
        Value::Object(fields) => fields.values().map(size_of_texts).sum(),
        _ => 0,
    }
}

pub(super) fn size_of_json(value: &Value) -> usize {
    value.to_string().len()
}
