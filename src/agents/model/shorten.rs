//! Fits a conversation to the model's context. The chat in the store is never touched.
//!
//! Each change makes the provider read the history again at the full price, so changes are few and
//! large: nothing happens until the room is used up, and then half of it is freed.

use serde_json::Value;

use super::conversation::{Answered, Conversation, Exchange, ModelStep, size_of_json};
use super::digest::clip;

/// Prose takes about four bytes a token, and code or JSON three.
const BYTES_PER_TOKEN: f64 = 3.0;
/// What is left of an old result, argument or reply.
const STUB: usize = 400;
/// Earlier rounds' prompts are not worth folding until they add up to this.
const STALE_PROMPTS: usize = 16 << 10;
/// Rounds that say little would take thousands to fill the context, and make every request dearer meanwhile.
const SLIGHT_ROUNDS: usize = 32;

/// What a conversation has learned of its model's context.
pub(super) struct Gauge {
    bytes_per_token: f64,
    /// Set below the size of a history that the provider refused.
    ceiling: usize,
}

impl Default for Gauge {
    fn default() -> Self {
        Self { bytes_per_token: BYTES_PER_TOKEN, ceiling: usize::MAX }
    }
}

impl Gauge {
    pub(super) fn tokens(&self, bytes: usize) -> u64 {
        (bytes as f64 / self.bytes_per_token).ceil() as u64
    }

    /// The bytes of history that fit in `tokens`, behind a system prompt and tools of `front` bytes.
    pub(super) fn room(&self, tokens: u32, front: usize) -> usize {
        let bytes = (f64::from(tokens) * self.bytes_per_token) as usize;
        bytes.saturating_sub(front).max(bytes / 8).min(self.ceiling)
    }

    /// Only denser text is believed: some servers leave cached tokens out of their count.
    pub(super) fn learn(&mut self, bytes: usize, tokens: u64) {
        self.bytes_per_token = (bytes as f64 / tokens.max(1) as f64).clamp(1.0, BYTES_PER_TOKEN);
    }

    pub(super) fn overflowed_at(&mut self, history: usize) {
        self.ceiling = history / 4 * 3;
    }
}

impl Conversation {
    /// Shortens the conversation if it is larger than `room`. Returns whether it changed.
    ///
    /// The latest prompt always stays whole, and the latest step stays.
    pub(super) fn fit(&mut self, room: usize) -> bool {
        let before = self.size();
        if before <= room {
            let has_folded = self.is_mostly_stale_prompts() && self.fold_prompts();
            if has_folded && self.drop_oldest(self.size_before_latest(SLIGHT_ROUNDS)) {
                self.digest.write(room);
            }
            return has_folded;
        }
        let is_over = |this: &Self| this.size() > (room + this.digest.text().len()) / 2;
        self.fold_prompts();
        if is_over(self) {
            self.stub_steps_before(room / 4);
        }
        while is_over(self) && self.drop_oldest(self.size() - (room + self.digest.text().len()) / 2) {
            self.digest.write(room);
        }
        if self.size() > room && !self.digest.text().is_empty() {
            self.digest.write(room);
        }
        if self.size() > room {
            self.clip_latest_step(room);
        }
        self.size() != before
    }

    /// Folding saves the prompts in every later request, and costs one more reading of the work between them.
    fn is_mostly_stale_prompts(&self) -> bool {
        let unfolded = self.exchanges.iter().skip_while(|exchange| !exchange.is_round || exchange.is_folded);
        let mut prompts = 0;
        let mut all = 0;
        for exchange in unfolded {
            prompts += if exchange.is_round { exchange.prompt.len() } else { 0 };
            all += exchange.size();
        }
        prompts > STALE_PROMPTS && prompts > all / 2
    }

    fn size_before_latest(&self, rounds: usize) -> usize {
        let mut seen = 0;
        let earlier = self.exchanges.iter().rev().skip_while(|exchange| {
            seen += usize::from(exchange.is_round);
            seen <= rounds
        });
        earlier.map(Exchange::size).sum()
    }

    /// Each round's prompt repeats the objective, so only the latest is needed.
    fn fold_prompts(&mut self) -> bool {
        let rounds = self.exchanges.iter_mut().rev().filter(|exchange| exchange.is_round).skip(1);
        let mut folded = false;
        for exchange in rounds.take_while(|exchange| !exchange.is_folded) {
            exchange.prompt = format!("Round {} of the goal.", exchange.round);
            exchange.is_folded = true;
            folded = true;
        }
        folded
    }

    /// Cuts each step down to a stub, but for the latest and those within `recent` bytes of the end.
    fn stub_steps_before(&mut self, recent: usize) {
        let mut size = 0;
        let old = self.steps_mut().rev().enumerate().skip_while(|(index, step)| {
            size += step.size();
            *index == 0 || size <= recent
        });
        old.for_each(|(_, step)| step.clip(STUB));
    }

    /// Drops about `excess` bytes from the start, into the digest. Returns whether anything could go.
    fn drop_oldest(&mut self, excess: usize) -> bool {
        let mut freed = 0;
        while freed < excess {
            let is_latest = self.exchanges.len() == 1;
            let Some(oldest) = self.exchanges.front_mut() else { break };
            if is_latest && oldest.steps.len() <= 1 {
                break;
            }
            if let Some(step) = oldest.steps.pop_front() {
                freed += step.size();
                // Another agent's reply can be a stored result too.
                self.digest.keep_locator(&step.text);
                step.calls.iter().for_each(|answered| self.digest.keep_locator(&answered.output.text));
            } else if let Some(exchange) = self.exchanges.pop_front() {
                freed += exchange.size();
                match (exchange.is_round, exchange.is_folded) {
                    (true, true) => {}
                    (true, false) => self.digest.keep_objective(exchange.prompt),
                    (false, _) => self.digest.keep_message(exchange.prompt),
                }
            }
        }
        freed > 0
    }

    /// For results that do not fit even alone. Short ones stay whole, and the long ones share what is left.
    fn clip_latest_step(&mut self, room: usize) {
        let size = self.size();
        let Some(step) = self.steps_mut().next_back() else { return };
        let allowed = room.saturating_sub(size - step.size()) / 4 * 3;
        let mut longest = allowed.max(STUB);
        loop {
            step.clip(longest);
            if step.size() <= allowed || longest == STUB {
                break;
            }
            longest = (longest / 4 * 3).max(STUB);
        }
    }
}

impl ModelStep {
    fn clip(&mut self, longest: usize) {
        self.text = clip(&self.text, longest);
        // Reasoning is signed, so it stays whole or goes.
        if self.size_of_thoughts() > longest {
            self.thoughts.clear();
        }
        self.calls.iter_mut().for_each(|answered| answered.clip(longest));
    }
}

impl Answered {
    fn clip(&mut self, longest: usize) {
        if longest == STUB {
            self.drop_images("there is no room for it");
        }
        if self.output.text.len() > longest {
            self.output.text = clip(&self.output.text, longest);
        }
        if self.call_size > longest {
            clip_strings(&mut self.call.arguments, longest);
            self.call_size = size_of_json(&self.call.arguments);
        }
    }
}

fn clip_strings(value: &mut Value, longest: usize) {
    match value {
        Value::String(text) => *text = clip(text, longest),
        Value::Array(items) => items.iter_mut().for_each(|item| clip_strings(item, longest)),
        Value::Object(fields) => fields.values_mut().for_each(|field| clip_strings(field, longest)),
        _ => {}
    }
}
