//! Gets one reply from a model, whatever has to be changed, retried or waited for on the way.

use rota_actors::{Turn, TurnError, Usage};

use super::Api;
use super::conversation::Conversation;
use super::lineup::Lineup;
use super::provider::{Complaint, Failure, Finish, Front, ModelReply, ModelRequest, Quirks, ReasoningRule, Remedy};
use super::shorten::Gauge;
use crate::agents::Price;
use crate::agents::reply_text::{LONGEST_REPLY, too_long};

/// Gemini's longest replies take 16.
const MOST_PARTS: usize = 64;

/// The conversation, and what has been learned of its size.
#[derive(Default)]
pub(super) struct ModelContext {
    pub(super) conversation: Conversation,
    gauge: Gauge,
}

pub(super) struct Asker<'a> {
    turn: &'a Turn,
    pub(super) lineup: Lineup<'a>,
    pub(super) context: ModelContext,
    front: Front,
}

impl<'a> Asker<'a> {
    pub(super) fn new(turn: &'a Turn, lineup: Lineup<'a>, front: Front, context: ModelContext) -> Self {
        Self { turn, lineup, context, front }
    }

    /// The bytes of history that a request has room for.
    pub(super) fn room(&self) -> usize {
        self.context.gauge.room(self.lineup.provider().input_tokens(), self.front.size())
    }

    pub(super) async fn ask(&mut self) -> Result<ModelReply, TurnError> {
        let mut whole = ModelReply::default();
        let mut parts = 0;
        let mut heeded = Vec::new();
        loop {
            let continuation = match &whole.finish {
                Finish::Continues(token) => Some(token.as_str()),
                _ => None,
            };
            match self.request(continuation).await? {
                Ok(part) => {
                    self.lineup.answered();
                    whole.append(part);
                    parts += 1;
                    match whole.finish {
                        Finish::Continues(_) if whole.size() > LONGEST_REPLY => {
                            return Err(TurnError::Failed(too_long(self.lineup.provider().model())));
                        }
                        Finish::Continues(_) if parts == MOST_PARTS => return Err(TurnError::OutOfRoom),
                        Finish::Continues(_) => {}
                        _ => return Ok(whole),
                    }
                }
                Err(failure) => {
                    let before = (self.lineup.author(), self.context.conversation.size());
                    self.recover(failure, &mut heeded).await?;
                    // A reply goes on only in the very request that began it.
                    if before != (self.lineup.author(), self.context.conversation.size()) {
                        whole = ModelReply::default();
                    }
                }
            }
        }
    }

    /// The outer error ends the turn, and the inner one only this request.
    async fn request(&mut self, continuation: Option<&str>) -> Result<Result<ModelReply, Failure>, TurnError> {
        if continuation.is_none() {
            self.fit();
        }
        self.turn.may_request().await?;
        let ModelContext { conversation, gauge } = &mut self.context;
        let size = self.front.size() + conversation.size();
        let request = ModelRequest { front: &self.front, conversation, author: self.lineup.author(), continuation };
        let mut meter =
            Meter { turn: self.turn, gauge, price: self.lineup.price(), size, reply: ModelReply::default() };
        let sent = self.lineup.provider().send(&request, self.turn, &mut meter.reply).await;
        let reply = meter.finish();
        if let Some(tokens) = reply.input_tokens.filter(|_| sent.is_ok() && continuation.is_none()) {
            gauge.learn(size, tokens);
        }
        Ok(sent.map(|()| reply))
    }

    /// Does what lets the request be made again, or ends the turn. Each complaint is heeded once.
    async fn recover(&mut self, failure: Failure, heeded: &mut Vec<Complaint>) -> Result<(), TurnError> {
        let Failure { cause, remedy, complaints } = failure;
        for complaint in complaints {
            if !heeded.contains(&complaint)
                && let Some(change) = self.heed(complaint)
            {
                heeded.push(complaint);
                self.turn.note(format!("{cause} Trying again {change}."));
                return Ok(());
            }
        }
        match remedy {
            Remedy::Wait(named) => self.lineup.outlast(cause, named).await,
            Remedy::Retry => self.lineup.retry(cause).await,
            Remedy::Shorten if self.shorten() => {
                self.turn
                    .note(format!("{cause} Trying again with a shorter history. Set context_tokens to avoid this."));
                Ok(())
            }
            Remedy::Shorten => {
                let way_out =
                    "Shorten the prompt or give the model a larger context, and set context_tokens to its size.";
                self.lineup.give_up(format!("{cause} The history cannot be made shorter. {way_out}")).await
            }
            Remedy::None => self.lineup.give_up(cause).await,
        }
    }

    /// Changes what the server complains of, and says how. `None` if there is nothing to change.
    fn heed(&mut self, complaint: Complaint) -> Option<&'static str> {
        let provider = self.lineup.provider();
        let quirks = provider.quirks();
        let conversation = &mut self.context.conversation;
        match complaint {
            Complaint::WantsApi(api) => {
                provider.learn(Quirks { api: Some(api), ..quirks });
                conversation.drop_thoughts();
                Some(if api == Api::OpenAi { "through Chat Completions" } else { "through the Responses API" })
            }
            Complaint::WantsReasoning => {
                provider.learn(Quirks { reasoning: ReasoningRule::Required, ..quirks });
                Some("with a stand-in for the reasoning that is lost")
            }
            Complaint::RefusesReasoning => conversation.drop_thoughts().then(|| {
                // The other APIs refuse only reasoning that came before some change of the request.
                if provider.api() == Api::OpenAi && quirks.reasoning == ReasoningRule::AsGiven {
                    provider.learn(Quirks { reasoning: ReasoningRule::Refused, ..quirks });
                }
                "without the model's earlier reasoning"
            }),
            Complaint::RefusesImages => {
                conversation.drop_images("the model does not take it").then_some("without the images")
            }
        }
    }

    /// Returns whether the history could be made shorter.
    fn shorten(&mut self) -> bool {
        let before = self.context.conversation.size();
        self.context.gauge.overflowed_at(before);
        self.fit();
        self.context.conversation.size() < before
    }

    fn fit(&mut self) {
        let room = self.room();
        // Anthropic's reasoning is signed together with all that came before it.
        if self.context.conversation.fit(room) && self.lineup.provider().api() == Api::Anthropic {
            self.context.conversation.drop_thoughts();
        }
    }
}

/// Counts a request's tokens however it ends: a reply that is dropped or stopped half-way is paid for too.
struct Meter<'a> {
    turn: &'a Turn,
    gauge: &'a Gauge,
    price: Option<Price>,
    size: usize,
    reply: ModelReply,
}

impl Meter<'_> {
    fn finish(mut self) -> ModelReply {
        self.count();
        std::mem::take(&mut self.reply)
    }

    fn count(&self) {
        let reply = &self.reply;
        if reply.has_begun {
            let input = reply.input_tokens.unwrap_or_else(|| self.gauge.tokens(self.size));
            let output = reply.output_tokens.unwrap_or_else(|| self.gauge.tokens(reply.size()));
            let usage = Usage::new(input, output);
            self.turn.count(self.price.map_or(usage, |price| price.charge(usage, reply.cache)));
        }
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        self.count();
    }
}
