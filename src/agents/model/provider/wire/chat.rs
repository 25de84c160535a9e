//! OpenAI's Chat Completions, as the many servers that speak it do.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::ControlFlow;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{
    FrameReader, LOST_REASONING, ModelRequest, PastCall, PastMessage, PastReply, ReplyEnd, data_url, items, text,
};
use crate::agents::model::api::is_openai_model;
use crate::agents::model::provider::{ModelReply, Provider, ReasoningRule, RequestedCall};

#[derive(Serialize)]
pub(super) struct ChatRequest<'a> {
    #[serde(flatten)]
    settings: Value,
    messages: Vec<ChatMessage<'a>>,
    tools: &'a RawValue,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ChatMessage<'a> {
    /// Most of a long conversation, so it is written without a copy.
    Text {
        role: &'static str,
        content: Cow<'a, str>,
    },
    Other(Value),
}

pub(super) fn body<'a>(provider: &Provider, request: &'a ModelRequest) -> ChatRequest<'a> {
    let rule = provider.quirks().reasoning;
    let mut messages = vec![ChatMessage::Text { role: "system", content: request.front.system.as_str().into() }];
    for message in request.messages(provider) {
        match message {
            PastMessage::Prompt(content) => messages.push(ChatMessage::Text { role: "user", content }),
            PastMessage::Reply(reply) => {
                messages.push(assistant(&reply, rule));
                messages.extend(reply.calls.iter().map(result).map(ChatMessage::Other));
                let images = reply.images(
                    |caption| json!({"type": "text", "text": caption}),
                    |image| json!({"type": "image_url", "image_url": {"url": data_url(image)}}),
                );
                messages.extend(images.map(|parts| ChatMessage::Other(json!({"role": "user", "content": parts}))));
            }
        }
    }

    let mut settings = json!({"model": provider.model, "stream": true, "stream_options": {"include_usage": true}});
    if let Some(tokens) = provider.max_output_tokens {
        let is_openai = provider.is_maker || is_openai_model(&provider.model);
        settings[if is_openai { "max_completion_tokens" } else { "max_tokens" }] = tokens.into();
    }
    // Other servers refuse a field that they do not know.
    if provider.is_maker {
        settings["prompt_cache_key"] = request.front.cache_key.as_str().into();
    }
    ChatRequest { settings, messages, tools: &request.front.tools.functions }
}

fn assistant<'a>(reply: &PastReply<'a>, rule: ReasoningRule) -> ChatMessage<'a> {
    let reasoning = reply.thoughts.iter().find(|thought| thought.is_string()).cloned();
    let reasoning = reasoning.or_else(|| (rule == ReasoningRule::Required).then(|| LOST_REASONING.into()));
    if reply.calls.is_empty() && reasoning.is_none() {
        return ChatMessage::Text { role: "assistant", content: reply.text.into() };
    }
    let mut message = json!({"role": "assistant", "content": reply.text});
    if !reply.calls.is_empty() {
        message["tool_calls"] = reply.calls.iter().map(tool_call).collect();
    }
    if let Some(reasoning) = reasoning {
        message["reasoning_content"] = reasoning;
    }
    ChatMessage::Other(message)
}

fn tool_call(past: &PastCall) -> Value {
    let call = &past.answered.call;
    let function = json!({"name": call.name, "arguments": call.arguments.to_string()});
    let mut json = json!({"id": past.id, "type": "function", "function": function});
    if let Some(signature) = past.extra.get("extra_content") {
        json["extra_content"] = signature.clone();
    }
    json
}

fn result(past: &PastCall) -> Value {
    json!({"role": "tool", "tool_call_id": past.id, "content": past.answered.output.text})
}

pub(super) fn reader() -> Box<dyn FrameReader> {
    Box::<ChatReader>::default()
}

#[derive(Default)]
struct ChatReader {
    finish_reason: Option<String>,
    refusal: String,
    reasoning: String,
    calls: Vec<CallPieces>,
    /// The place in `calls` of the latest call with each `index`.
    latest: HashMap<u64, usize>,
}

#[derive(Default)]
struct CallPieces {
    id: String,
    name: String,
    arguments: String,
    /// Gemini's signature.
    extra_content: Option<Value>,
}

impl FrameReader for ChatReader {
    fn read(&mut self, frame: Value, reply: &mut ModelReply) -> ControlFlow<()> {
        for usage in [&frame["usage"], &frame["x_groq"]["usage"]] {
            reply.count(&usage["prompt_tokens"], &usage["completion_tokens"], &usage["total_tokens"]);
            let details = &usage["prompt_tokens_details"];
            reply.count_cache(&details["cached_tokens"], &details["cache_write_tokens"]);
            // DeepSeek's name for it.
            reply.count_cache(&usage["prompt_cache_hit_tokens"], &Value::Null);
        }
        let choice = &frame["choices"][0];
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
            self.finish_reason = Some(reason.to_owned());
        }
        // A server that does not stream sends the whole message.
        let delta = choice.get("delta").unwrap_or(&choice["message"]);
        reply.text += text(&delta["content"]);
        reply.text.extend(items(&delta["content"]).iter().map(|part| text(&part["text"])));
        self.refusal += text(&delta["refusal"]);
        self.reasoning += text(&delta["reasoning_content"]);
        items(&delta["tool_calls"]).iter().for_each(|piece| self.read_call(piece));
        ControlFlow::Continue(())
    }

    fn finish(&mut self, reply: &mut ModelReply) -> Option<ReplyEnd> {
        if !self.reasoning.is_empty() {
            reply.thoughts.push(std::mem::take(&mut self.reasoning).into());
        }
        reply.calls.extend(self.calls.drain(..).map(|pieces| {
            let extra = pieces.extra_content.map(|signature| json!({"extra_content": signature}));
            RequestedCall::new(&pieces.id, &pieces.name, pieces.arguments.into()).with_extra(extra.into())
        }));
        if !self.refusal.trim().is_empty() {
            return Some(ReplyEnd::Refused(std::mem::take(&mut self.refusal)));
        }
        let reason = self.finish_reason.take()?;
        Some(match reason.to_ascii_lowercase().as_str() {
            "length" | "max_tokens" | "continuation" => ReplyEnd::Length,
            "model_length" | "model_context_window_exceeded" => ReplyEnd::ContextFull,
            "content_filter" | "safety" | "sensitive" | "refusal" | "recitation" => ReplyEnd::Filtered(reason),
            "error" | "network_error" | "abort" | "aborted" | "insufficient_system_resource" => {
                ReplyEnd::Aborted(reason)
            }
            other if other.contains("malformed") => ReplyEnd::Botched(reason),
            // Servers have their own words for a plain end, such as `eos`.
            _ => ReplyEnd::Done,
        })
    }
}

impl ChatReader {
    fn read_call(&mut self, piece: &Value) {
        let index = piece["index"].as_u64();
        let id = text(&piece["id"]);
        let name = text(&piece["function"]["name"]);
        let latest = match index {
            Some(index) => self.latest.get(&index).copied(),
            None => self.calls.len().checked_sub(1),
        };
        // Some servers give every call the same index, or none. A name with a new id then begins the next.
        let goes_on = |call: &CallPieces| name.is_empty() || call.name.is_empty() || (index.is_some() && call.id == id);
        let at = latest.filter(|&at| goes_on(&self.calls[at])).unwrap_or_else(|| {
            self.calls.push(CallPieces::default());
            self.calls.len() - 1
        });
        self.latest.extend(index.map(|index| (index, at)));

        let call = &mut self.calls[at];
        if call.id.is_empty() {
            call.id = id.to_owned();
        }
        if call.name.is_empty() {
            call.name = name.to_owned();
        }
        if piece["extra_content"].is_object() {
            call.extra_content = Some(piece["extra_content"].clone());
        }
        match &piece["function"]["arguments"] {
            whole @ Value::Object(_) => call.arguments = whole.to_string(),
            part => call.arguments += text(part),
        }
    }
}
