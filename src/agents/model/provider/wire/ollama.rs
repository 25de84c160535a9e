//! Ollama's own chat API.
//!
//! Its OpenAI route cannot be sent `num_ctx`. Without that Ollama may take a context of 4,096 tokens and
//! drop the start of the chat in silence, objective and all.

use std::ops::ControlFlow;

use serde_json::{Value, json};

use super::{FrameReader, ModelRequest, PastCall, PastMessage, PastReply, ReplyEnd, items, text};
use crate::agents::model::provider::{ModelReply, Provider, RequestedCall};

pub(super) fn body(provider: &Provider, request: &ModelRequest) -> Value {
    let mut messages = vec![json!({"role": "system", "content": request.front.system})];
    for message in request.messages(provider) {
        match message {
            PastMessage::Prompt(prompt) => messages.push(json!({"role": "user", "content": prompt})),
            PastMessage::Reply(reply) => {
                messages.push(assistant(&reply));
                messages.extend(reply.calls.iter().map(result));
                messages.extend(reply.calls.iter().filter_map(images));
            }
        }
    }
    let options = json!({"num_ctx": provider.context_tokens, "num_predict": provider.reply_tokens()});
    let mut body = json!({"model": provider.model, "stream": true, "truncate": false, "options": options});
    body["tools"] = json!(request.front.tools.functions);
    body["messages"] = messages.into();
    body
}

fn assistant(reply: &PastReply) -> Value {
    let mut message = json!({"role": "assistant", "content": reply.text});
    if let Some(thinking) = reply.thoughts.first() {
        message["thinking"] = thinking.clone();
    }
    if !reply.calls.is_empty() {
        let calls = reply.calls.iter().map(|past| {
            let call = &past.answered.call;
            json!({"id": past.id, "function": {"name": call.name, "arguments": call.arguments}})
        });
        message["tool_calls"] = calls.collect();
    }
    message
}

fn result(past: &PastCall) -> Value {
    let name = &past.answered.call.name;
    json!({"role": "tool", "tool_call_id": past.id, "tool_name": name, "content": past.answered.output.text})
}

fn images(past: &PastCall) -> Option<Value> {
    let images: Vec<_> = past.answered.output.images.iter().map(|image| &image.base64).collect();
    let caption = || format!("From the result of {}:", past.answered.call.name);
    (!images.is_empty()).then(|| json!({"role": "user", "content": caption(), "images": images}))
}

pub(super) fn reader() -> Box<dyn FrameReader> {
    Box::<OllamaReader>::default()
}

#[derive(Default)]
struct OllamaReader {
    thinking: String,
    ending: Option<ReplyEnd>,
}

impl FrameReader for OllamaReader {
    fn read(&mut self, frame: Value, reply: &mut ModelReply) -> ControlFlow<()> {
        let message = &frame["message"];
        reply.text += text(&message["content"]);
        self.thinking += text(&message["thinking"]);
        reply.calls.extend(items(&message["tool_calls"]).iter().map(|call| {
            let function = &call["function"];
            RequestedCall::new(text(&call["id"]), text(&function["name"]), function["arguments"].clone())
        }));
        if frame["done"] != true {
            return ControlFlow::Continue(());
        }
        reply.count(&frame["prompt_eval_count"], &frame["eval_count"], &Value::Null);
        self.ending = Some(if frame["done_reason"] == "length" { ReplyEnd::Length } else { ReplyEnd::Done });
        ControlFlow::Break(())
    }

    fn finish(&mut self, reply: &mut ModelReply) -> Option<ReplyEnd> {
        if !self.thinking.is_empty() {
            reply.thoughts.push(std::mem::take(&mut self.thinking).into());
        }
        self.ending.take()
    }
}
