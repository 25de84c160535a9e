//! What comes before the conversation in every request.

use std::sync::Arc;

use rota_actors::ToolSpec;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use crate::agents::model::conversation::size_of_json;

pub(crate) struct Front {
    pub(crate) system: String,
    pub(crate) tools: Arc<OfferedTools>,
    pub(crate) cache_key: String,
}

/// The tools that a model is told of. A goal's rounds share them.
pub(crate) struct OfferedTools {
    pub(super) specs: Vec<ToolSpec>,
    /// The same, as Chat Completions and Ollama take them.
    pub(super) functions: Box<RawValue>,
    size: usize,
}

impl Front {
    pub(crate) fn size(&self) -> usize {
        self.system.len() + self.tools.size
    }
}

impl OfferedTools {
    pub(crate) fn new(specs: Vec<ToolSpec>) -> Self {
        let function = |tool: &ToolSpec| {
            let described = json!({"name": tool.name, "description": tool.description, "parameters": tool.schema});
            json!({"type": "function", "function": described})
        };
        Self {
            // A JSON value can always be written.
            functions: to_raw_value(&Vec::from_iter(specs.iter().map(function))).unwrap_or_default(),
            size: specs.iter().map(|tool| 80 + tool.description.len() + size_of_json(&tool.schema)).sum(),
            specs,
        }
    }
}
