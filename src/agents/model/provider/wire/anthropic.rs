//! Anthropic's Messages.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use rota_actors::Image;
use serde_json::{Value, json};

use super::{FrameReader, LOST_REASONING, ModelRequest, PastCall, PastMessage, PastReply, ReplyEnd, text};
use crate::agents::model::provider::{ModelReply, Provider, ReasoningRule, RequestedCall};

pub(super) fn body(provider: &Provider, request: &ModelRequest) -> Value {
    let rule = provider.quirks().reasoning;
    let mut messages = Vec::new();
    for past in request.messages(provider) {
        match past {
            PastMessage::Prompt(prompt) => messages.push(message("user", vec![text_block(&prompt)])),
            PastMessage::Reply(reply) => {
                messages.push(message("assistant", reply_blocks(&reply, rule)));
                if !reply.calls.is_empty() {
                    messages.push(message("user", reply.calls.iter().map(result).collect()));
                }
            }
        }
    }
    let tools = request.front.tools.specs.iter();
    let tools =
        tools.map(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema}));

    // The other providers cache the front of a request unasked.
    let mut system = text_block(&request.front.system);
    let last_block = messages.last_mut().and_then(|message| message["content"].as_array_mut()?.last_mut());
    for block in last_block.into_iter().chain([&mut system]) {
        block["cache_control"] = json!({"type": "ephemeral"});
    }
    let mut body = json!({"model": provider.model, "stream": true, "max_tokens": provider.reply_tokens()});
    body["system"] = vec![system].into();
    body["messages"] = messages.into();
    body["tools"] = tools.collect();
    body
}

fn message(role: &str, blocks: Vec<Value>) -> Value {
    let mut message = json!({"role": role});
    message["content"] = blocks.into();
    message
}

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn reply_blocks(reply: &PastReply, rule: ReasoningRule) -> Vec<Value> {
    let mut blocks = reply.thoughts.to_vec();
    if blocks.is_empty() && rule == ReasoningRule::Required {
        blocks.push(json!({"type": "thinking", "thinking": LOST_REASONING, "signature": ""}));
    }
    if !reply.text.is_empty() {
        blocks.push(text_block(reply.text));
    }
    blocks.extend(reply.calls.iter().map(|past| {
        let call = &past.answered.call;
        json!({"type": "tool_use", "id": past.id, "name": call.name, "input": call.arguments})
    }));
    blocks
}

fn result(past: &PastCall) -> Value {
    let output = &past.answered.output;
    let mut result = json!({"type": "tool_result", "tool_use_id": past.id, "content": output.text});
    let is_blank = output.text.trim().is_empty();
    if !output.images.is_empty() {
        let text = (!is_blank).then(|| text_block(&output.text));
        let images = output.images.iter().map(|Image { media_type, base64, .. }| {
            json!({"type": "image", "source": {"type": "base64", "media_type": media_type, "data": base64}})
        });
        result["content"] = text.into_iter().chain(images).collect();
    } else if output.failed && is_blank {
        result["content"] = "The call failed.".into();
    }
    if output.failed {
        result["is_error"] = true.into();
    }
    result
}

pub(super) fn reader() -> Box<dyn FrameReader> {
    Box::<MessagesReader>::default()
}

#[derive(Default)]
struct MessagesReader {
    /// By their index.
    blocks: BTreeMap<u64, Block>,
    stop_reason: Option<String>,
}

#[derive(Default)]
struct Block {
    start: Value,
    thinking: String,
    signature: String,
    arguments: String,
}

impl FrameReader for MessagesReader {
    fn read(&mut self, frame: Value, reply: &mut ModelReply) -> ControlFlow<()> {
        let index = frame["index"].as_u64().unwrap_or_default();
        let delta = &frame["delta"];
        match text(&frame["type"]) {
            "message_start" => count(&frame["message"]["usage"], reply),
            "content_block_start" => {
                reply.text += text(&frame["content_block"]["text"]);
                self.blocks.entry(index).or_default().start = frame["content_block"].clone();
            }
            "content_block_delta" => {
                reply.text += text(&delta["text"]);
                let block = self.blocks.entry(index).or_default();
                block.thinking += text(&delta["thinking"]);
                block.signature += text(&delta["signature"]);
                block.arguments += text(&delta["partial_json"]);
            }
            "message_delta" => {
                count(&frame["usage"], reply);
                self.stop_reason = delta["stop_reason"].as_str().map(str::to_owned).or(self.stop_reason.take());
            }
            "message_stop" => return ControlFlow::Break(()),
            _ => {}
        }
        ControlFlow::Continue(())
    }

    fn finish(&mut self, reply: &mut ModelReply) -> Option<ReplyEnd> {
        for Block { start, thinking, signature, arguments } in std::mem::take(&mut self.blocks).into_values() {
            match text(&start["type"]) {
                "tool_use" => {
                    let arguments = if arguments.is_empty() { start["input"].clone() } else { arguments.into() };
                    reply.calls.push(RequestedCall::new(text(&start["id"]), text(&start["name"]), arguments));
                }
                "thinking" => {
                    let thinking = [text(&start["thinking"]), &thinking].concat();
                    let signature = if signature.is_empty() { text(&start["signature"]) } else { &signature };
                    reply.thoughts.push(json!({"type": "thinking", "thinking": thinking, "signature": signature}));
                }
                "redacted_thinking" => reply.thoughts.push(start),
                _ => {}
            }
        }
        let reason = self.stop_reason.take()?;
        Some(match reason.as_str() {
            "max_tokens" => ReplyEnd::Length,
            "model_context_window_exceeded" => ReplyEnd::ContextFull,
            "refusal" => ReplyEnd::Filtered(reason),
            "schema_enforcement_failed" => ReplyEnd::Botched(reason),
            _ => ReplyEnd::Done,
        })
    }
}

/// The input is counted in three parts, and a later frame may repeat only some of them.
fn count(usage: &Value, reply: &mut ModelReply) {
    let parts = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    let input = parts.iter().filter_map(|part| usage[part].as_u64()).fold(0, u64::saturating_add);
    reply.count(&input.max(reply.input_tokens.unwrap_or_default()).into(), &usage["output_tokens"], &Value::Null);
    reply.count_cache(&usage["cache_read_input_tokens"], &usage["cache_creation_input_tokens"]);
}
