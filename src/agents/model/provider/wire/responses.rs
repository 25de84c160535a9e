//! OpenAI's Responses API. Nothing is stored at the provider, so each request carries the earlier reasoning.
//!
//! The server checks that a reasoning item and the item that followed it come back together, by their
//! ids. So a reply's thoughts are the outline of its whole output, and ids are sent only as part of that.

use std::ops::ControlFlow;

use serde_json::{Value, json};

use super::{FrameReader, ModelRequest, PastCall, PastMessage, PastReply, ReplyEnd, data_url, items, text};
use crate::agents::model::provider::{ModelReply, Provider, RequestedCall};

pub(super) fn body(provider: &Provider, request: &ModelRequest) -> Value {
    let mut input = Vec::new();
    for message in request.messages(provider) {
        match message {
            PastMessage::Prompt(prompt) => input.push(user(json!([{"type": "input_text", "text": prompt}]))),
            PastMessage::Reply(reply) => {
                input.extend(output_items(&reply));
                input.extend(reply.calls.iter().map(result));
                let images = reply.images(
                    |caption| json!({"type": "input_text", "text": caption}),
                    |image| json!({"type": "input_image", "image_url": data_url(image), "detail": "auto"}),
                );
                input.extend(images.map(user));
            }
        }
    }
    // Left unsaid, `strict` would make every optional argument a required one.
    let tools = request.front.tools.specs.iter().map(|tool| {
        json!({"type": "function", "name": tool.name, "description": tool.description, "parameters": tool.schema, "strict": false})
    });

    let mut body = json!({"model": provider.model, "stream": true, "store": false});
    body["instructions"] = request.front.system.as_str().into();
    body["input"] = input.into();
    body["tools"] = tools.collect();
    // Models that do not reason refuse this.
    if !["gpt-3", "gpt-4", "chatgpt"].iter().any(|family| provider.model.trim_start_matches("ft:").starts_with(family))
    {
        body["include"] = json!(["reasoning.encrypted_content"]);
    }
    if let Some(tokens) = provider.max_output_tokens {
        body["max_output_tokens"] = tokens.into();
    }
    if provider.is_maker {
        body["prompt_cache_key"] = request.front.cache_key.as_str().into();
    }
    body
}

fn user(content: Value) -> Value {
    json!({"type": "message", "role": "user", "content": content})
}

fn output_items(reply: &PastReply) -> Vec<Value> {
    let has_message = reply.thoughts.iter().any(|item| item["type"] == "message");
    let mut calls = reply.calls.iter().map(function_call);
    let mut output = Vec::new();
    for item in reply.thoughts.iter().filter(|item| item.is_object()) {
        if item["type"] != "function_call" {
            output.push(item.clone());
        } else if let Some(mut call) = calls.next() {
            if item["id"].is_string() {
                call["id"] = item["id"].clone();
            }
            output.push(call);
        }
    }
    if !has_message && !reply.text.is_empty() {
        let content = json!([{"type": "output_text", "text": reply.text, "annotations": []}]);
        output.push(json!({"type": "message", "role": "assistant", "status": "completed", "content": content}));
    }
    output.extend(calls);
    output
}

fn function_call(past: &PastCall) -> Value {
    let call = &past.answered.call;
    json!({"type": "function_call", "call_id": past.id, "name": call.name, "arguments": call.arguments.to_string()})
}

fn result(past: &PastCall) -> Value {
    json!({"type": "function_call_output", "call_id": past.id, "output": past.answered.output.text})
}

pub(super) fn reader() -> Box<dyn FrameReader> {
    Box::<ResponsesReader>::default()
}

#[derive(Default)]
struct ResponsesReader {
    /// The items that are done.
    output: Vec<Value>,
    ending: Option<ReplyEnd>,
}

impl FrameReader for ResponsesReader {
    fn read(&mut self, frame: Value, reply: &mut ModelReply) -> ControlFlow<()> {
        match text(&frame["type"]) {
            "response.output_item.added" if frame["item"]["type"] == "message" && !reply.text.is_empty() => {
                reply.text += "\n\n";
            }
            "response.output_text.delta" => reply.text += text(&frame["delta"]),
            "response.output_item.done" => self.output.push(frame["item"].clone()),
            "response.completed" | "response.incomplete" => {
                self.read_whole(&frame["response"], reply);
                return ControlFlow::Break(());
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }

    fn finish(&mut self, reply: &mut ModelReply) -> Option<ReplyEnd> {
        let refusal: String = self.parts().map(|part| text(&part["refusal"])).collect();
        for item in self.output.drain(..) {
            match text(&item["type"]) {
                "function_call" => {
                    let arguments = item["arguments"].clone();
                    reply.calls.push(RequestedCall::new(text(&item["call_id"]), text(&item["name"]), arguments));
                    reply.thoughts.push(json!({"type": "function_call", "id": item["id"]}));
                }
                "reasoning" | "message" => reply.thoughts.push(without_nulls(item)),
                _ => {}
            }
        }
        while reply.thoughts.pop_if(|item| item["type"] == "reasoning").is_some() {}
        if !is_worth_sending_back(&reply.thoughts) {
            reply.thoughts.clear();
        }
        if refusal.is_empty() { self.ending.take() } else { Some(ReplyEnd::Refused(refusal)) }
    }
}

impl ResponsesReader {
    fn read_whole(&mut self, response: &Value, reply: &mut ModelReply) {
        let usage = &response["usage"];
        reply.count(&usage["input_tokens"], &usage["output_tokens"], &usage["total_tokens"]);
        let details = &usage["input_tokens_details"];
        reply.count_cache(&details["cached_tokens"], &details["cache_write_tokens"]);
        if self.output.is_empty() {
            self.output = items(&response["output"]).to_vec();
        }
        if reply.text.is_empty() {
            reply.text.extend(self.parts().map(|part| text(&part["text"])));
        }
        self.ending = Some(match response["incomplete_details"]["reason"].as_str() {
            Some("content_filter") => ReplyEnd::Filtered("content_filter".to_owned()),
            Some("max_output_tokens") => ReplyEnd::Length,
            Some(reason) => ReplyEnd::Botched(reason.to_owned()),
            None if response["status"] == "incomplete" => ReplyEnd::Length,
            None => ReplyEnd::Done,
        });
    }

    /// The text and refusals of the messages.
    fn parts(&self) -> impl Iterator<Item = &Value> {
        self.output.iter().filter(|item| item["type"] == "message").flat_map(|item| items(&item["content"]))
    }
}

/// Whether the outline says more than the reply's text and calls do. A reasoning item that is only an id
/// would be looked up, and not found.
fn is_worth_sending_back(outline: &[Value]) -> bool {
    let mut reasoning = outline.iter().filter(|item| item["type"] == "reasoning").peekable();
    let says_more = reasoning.peek().is_some() || outline.iter().any(|item| item["phase"].is_string());
    says_more
        && reasoning.all(|item| !text(&item["encrypted_content"]).is_empty() || !items(&item["content"]).is_empty())
}

/// The server sends some fields as null that it refuses to be sent.
fn without_nulls(mut item: Value) -> Value {
    if let Some(fields) = item.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    item
}
