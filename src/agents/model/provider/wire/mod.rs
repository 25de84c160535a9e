//! Each API's words: the request for a conversation, and the frames of the reply.
//!
//! Requests and frames are plain JSON values, since servers differ in small ways that typed clients refuse.

mod anthropic;
mod chat;
mod gemini;
mod ollama;
mod responses;

use std::borrow::Cow;
use std::ops::ControlFlow;

use reqwest::RequestBuilder;
use rota_actors::Image;
use serde_json::Value;

use super::{Front, ModelReply, Provider, ReasoningRule};
use crate::agents::Api;
use crate::agents::model::conversation::{Answered, Author, Conversation, ModelStep};
use crate::agents::model::history::portable_id;

/// Closes a turn that ended with no reply. Many chat templates insist that the roles take turns, and
/// text straight after a tool's result teaches Claude to reply with nothing.
const ENDED: &str = "(This turn has ended.)";

/// Stands in for reasoning that a server requires, after a restart or a shortening has lost it.
const LOST_REASONING: &str = "(This reasoning was not kept.)";

/// What a model is asked.
pub(crate) struct ModelRequest<'a> {
    pub(crate) front: &'a Front,
    pub(crate) conversation: &'a Conversation,
    /// Who is asked. A model gets back only its own reasoning.
    pub(crate) author: Author,
    /// The token of a reply that is to go on.
    pub(crate) continuation: Option<&'a str>,
}

/// Puts a reply together from its frames.
pub(super) trait FrameReader: Send {
    /// Breaks at the reply's last frame.
    fn read(&mut self, frame: Value, reply: &mut ModelReply) -> ControlFlow<()>;

    /// Adds what was still in pieces. `None` if no frame said why the reply ended.
    fn finish(&mut self, reply: &mut ModelReply) -> Option<ReplyEnd>;
}

/// Why a server says that a reply ended.
pub(super) enum ReplyEnd {
    Done,
    Length,
    ContextFull,
    /// With the token that gets the rest.
    Continues(String),
    /// The provider's filter stopped it, with the provider's name for the reason.
    Filtered(String),
    /// The model declined, in its own words.
    Refused(String),
    /// The model wrote something that the server could not pass on.
    Botched(String),
    /// The server gave up.
    Aborted(String),
}

pub(super) fn prepare(provider: &Provider, request: &ModelRequest) -> (RequestBuilder, Box<dyn FrameReader>) {
    let post = |route: &[&str]| provider.http.post(provider.url(route));
    match provider.api() {
        Api::OpenAi => (post(&["chat", "completions"]).json(&chat::body(provider, request)), chat::reader()),
        Api::OpenAiResponses => (post(&["responses"]).json(&responses::body(provider, request)), responses::reader()),
        Api::Anthropic => (post(&["messages"]).json(&anthropic::body(provider, request)), anthropic::reader()),
        Api::Gemini => (gemini::post(provider, request), gemini::reader()),
        Api::Ollama => (post(&["chat"]).json(&ollama::body(provider, request)), ollama::reader()),
    }
}

/// The error that a frame reports, in any API's way.
pub(super) fn error_in(frame: &Value) -> Option<&Value> {
    let places = [&frame["error"], &frame["response"]["error"], &frame["choices"][0]["error"]];
    let is_error = matches!(text(&frame["type"]), "error" | "response.failed") || frame["object"] == "error";
    places.into_iter().find(|error| !error.is_null()).or(is_error.then_some(frame))
}

/// One message of the conversation, before an API's form is given to it.
enum PastMessage<'a> {
    Prompt(Cow<'a, str>),
    Reply(PastReply<'a>),
}

/// An earlier reply with the results of its calls, as the model that is asked may see it.
struct PastReply<'a> {
    text: &'a str,
    thoughts: &'a [Value],
    calls: Vec<PastCall<'a>>,
}

struct PastCall<'a> {
    id: Cow<'a, str>,
    extra: &'a Value,
    answered: &'a Answered,
}

impl ModelRequest<'_> {
    fn messages(&self, provider: &Provider) -> Vec<PastMessage<'_>> {
        let takes_thoughts = provider.quirks().reasoning != ReasoningRule::Refused;
        let mut messages = Vec::new();
        let mut exchanges = self.conversation.exchanges.iter().peekable();
        while let Some(exchange) = exchanges.next() {
            messages.push(PastMessage::Prompt(match messages.is_empty() {
                true => [self.conversation.digest.text(), &exchange.prompt].concat().into(),
                false => exchange.prompt.as_str().into(),
            }));
            messages
                .extend(exchange.steps.iter().map(|step| PastMessage::Reply(self.past_reply(step, takes_thoughts))));
            if exchanges.peek().is_some() && exchange.steps.back().is_none_or(|step| !step.calls.is_empty()) {
                messages.push(PastMessage::Reply(PastReply { text: ENDED, thoughts: &[], calls: Vec::new() }));
            }
        }
        messages
    }

    fn past_reply<'a>(&self, step: &'a ModelStep, takes_thoughts: bool) -> PastReply<'a> {
        let is_own = step.author == Some(self.author);
        let calls = step.calls.iter().map(|answered| match is_own {
            true => PastCall { id: answered.call.id.as_str().into(), extra: &answered.extra, answered },
            false => PastCall { id: portable_id(&answered.call.id).into(), extra: &Value::Null, answered },
        });
        let thoughts = if is_own && takes_thoughts { &step.thoughts[..] } else { &[] };
        PastReply { text: &step.text, thoughts, calls: calls.collect() }
    }
}

impl PastReply<'_> {
    /// The images of the results, each group under a caption, for an API that takes images only from the user.
    fn images(&self, caption: impl Fn(String) -> Value, image: impl Fn(&Image) -> Value) -> Option<Value> {
        let mut parts = Vec::new();
        for Answered { call, output, .. } in self.calls.iter().map(|call| call.answered) {
            if !output.images.is_empty() {
                parts.push(caption(format!("From the result of {}:", call.name)));
                parts.extend(output.images.iter().map(&image));
            }
        }
        (!parts.is_empty()).then_some(Value::Array(parts))
    }
}

fn data_url(image: &Image) -> String {
    format!("data:{};base64,{}", image.media_type, image.base64)
}

/// A field's text, which is empty if the field is missing.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A field's items, of which there are none if the field is missing.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
