//! Google's Gemini API.

use std::ops::ControlFlow;

use reqwest::RequestBuilder;
use serde_json::{Value, json};

use super::{FrameReader, ModelRequest, PastCall, PastMessage, PastReply, ReplyEnd, items, text};
use crate::agents::model::provider::{ModelReply, Provider, RequestedCall};

/// Google's word for a call that has no signature, as one from another model or from before a restart.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

pub(super) fn post(provider: &Provider, request: &ModelRequest) -> RequestBuilder {
    let model = provider.model.strip_prefix("models/").unwrap_or(&provider.model);
    let mut url = provider.url(&["models", &format!("{model}:streamGenerateContent")]);
    url.query_pairs_mut().append_pair("alt", "sse");
    let needs_signatures =
        model.starts_with("gemini-") && !model.starts_with("gemini-1.") && !model.starts_with("gemini-2.");
    provider.http.post(url).json(&body(provider, request, needs_signatures))
}

fn body(provider: &Provider, request: &ModelRequest, needs_signatures: bool) -> Value {
    let mut contents = Vec::new();
    for message in request.messages(provider) {
        match message {
            PastMessage::Prompt(prompt) => contents.push(content("user", json!([{"text": prompt}]))),
            PastMessage::Reply(reply) => {
                contents.push(content("model", reply_parts(&reply, needs_signatures)));
                if !reply.calls.is_empty() {
                    contents.push(content("user", reply.calls.iter().map(result).collect()));
                }
                let images = reply.images(
                    |caption| json!({"text": caption}),
                    |image| json!({"inline_data": {"mime_type": image.media_type, "data": image.base64}}),
                );
                contents.extend(images.map(|parts| content("user", parts)));
            }
        }
    }
    let tools = request.front.tools.specs.iter();
    let tools = tools
        .map(|tool| json!({"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.schema}));

    let mut body = json!({"systemInstruction": {"parts": [{"text": request.front.system}]}, "tools": [{}]});
    body["tools"][0]["functionDeclarations"] = tools.collect();
    body["contents"] = contents.into();
    if let Some(tokens) = provider.max_output_tokens {
        body["generationConfig"] = json!({"maxOutputTokens": tokens});
    }
    if let Some(token) = request.continuation {
        body["continuationToken"] = token.into();
    }
    body
}

fn content(role: &str, parts: Value) -> Value {
    let mut content = json!({"role": role});
    content["parts"] = parts;
    content
}

fn reply_parts(reply: &PastReply, needs_signatures: bool) -> Value {
    let mut parts = Vec::new();
    if !reply.text.is_empty() {
        parts.push(signed(json!({"text": reply.text}), reply.thoughts.last().and_then(Value::as_str)));
    }
    for (index, past) in reply.calls.iter().enumerate() {
        let call = &past.answered.call;
        let part = json!({"functionCall": with_id(json!({"name": call.name, "args": call.arguments}), past)});
        let stand_in = (needs_signatures && index == 0).then_some(NO_SIGNATURE);
        parts.push(signed(part, past.extra["signature"].as_str().or(stand_in)));
    }
    parts.into()
}

fn result(past: &PastCall) -> Value {
    let name = &past.answered.call.name;
    let response = json!({"name": name, "response": {"name": name, "content": past.answered.output.text}});
    json!({"functionResponse": with_id(response, past)})
}

fn signed(mut part: Value, signature: Option<&str>) -> Value {
    if let Some(signature) = signature {
        part["thoughtSignature"] = signature.into();
    }
    part
}

/// Only some models give their calls an id, and only that one is sent back.
fn with_id(mut function: Value, past: &PastCall) -> Value {
    if let Some(id) = past.extra["id"].as_str() {
        function["id"] = id.into();
    }
    function
}

pub(super) fn reader() -> Box<dyn FrameReader> {
    Box::<GeminiReader>::default()
}

#[derive(Default)]
struct GeminiReader {
    finish_reason: Option<String>,
    block_reason: Option<String>,
    continuation: Option<String>,
    /// A signature that came in a part of its own, ahead of its call.
    loose_signature: Option<String>,
}

impl FrameReader for GeminiReader {
    fn read(&mut self, frame: Value, reply: &mut ModelReply) -> ControlFlow<()> {
        let usage = &frame["usageMetadata"];
        reply.count(&usage["promptTokenCount"], &usage["candidatesTokenCount"], &usage["totalTokenCount"]);
        reply.count_cache(&usage["cachedContentTokenCount"], &Value::Null);
        let candidate = &frame["candidates"][0];
        keep(&mut self.finish_reason, &candidate["finishReason"]);
        keep(&mut self.continuation, &candidate["continuationToken"]);
        keep(&mut self.block_reason, &frame["promptFeedback"]["blockReason"]);
        for part in items(&candidate["content"]["parts"]) {
            keep(&mut self.loose_signature, &part["thoughtSignature"]);
            if let Some(call) = part.get("functionCall") {
                let extra = json!({"id": call["id"], "signature": self.loose_signature.take()});
                let call = RequestedCall::new(text(&call["id"]), text(&call["name"]), call["args"].clone());
                reply.calls.push(call.with_extra(extra));
            } else if part["thought"] != true {
                reply.text += text(&part["text"]);
            }
        }
        ControlFlow::Continue(())
    }

    fn finish(&mut self, reply: &mut ModelReply) -> Option<ReplyEnd> {
        reply.thoughts.extend(self.loose_signature.take().map(Value::from));
        if let Some(reason) = self.block_reason.take() {
            return Some(ReplyEnd::Filtered(reason));
        }
        let reason = self.finish_reason.take()?;
        Some(match reason.as_str() {
            "STOP" => ReplyEnd::Done,
            "MAX_TOKENS" => ReplyEnd::Length,
            "CONTINUATION" => self.continuation.take().map_or(ReplyEnd::Length, ReplyEnd::Continues),
            "MALFORMED_FUNCTION_CALL" | "MALFORMED_RESPONSE" | "UNEXPECTED_TOOL_CALL" => ReplyEnd::Botched(reason),
            _ => ReplyEnd::Filtered(reason),
        })
    }
}

fn keep(latest: &mut Option<String>, field: &Value) {
    if let Some(given) = field.as_str().filter(|given| !given.is_empty()) {
        *latest = Some(given.to_owned());
    }
}
