//! A model's server: its address, its key, and one streamed request to it.
//!
//! `wire` has each API's words, `body` reads the answer within bounds, and `failure` judges what went wrong.

mod body;
mod clients;
mod failure;
mod front;
mod named_time;
mod overflow;
mod probe;
mod quirks;
mod reply;
mod send;
mod wire;

use std::sync::Arc;

use reqwest::Url;

pub(super) use clients::Clients;
pub(super) use failure::{Complaint, Failure, Remedy};
pub(super) use front::{Front, OfferedTools};
pub(super) use named_time::NamedTime;
pub(super) use quirks::{Quirks, QuirksByModel, ReasoningRule};
pub(super) use reply::{Finish, ModelReply, RequestedCall};
pub(super) use wire::ModelRequest;

use super::api::{needs_responses, variable};
use super::key::{Key, KeySource};
use super::{Api, ModelAgent};

/// The most that is kept free for a reply, unless the settings say more.
const MOST_REPLY_TOKENS: u32 = 32_000;

pub(super) struct Provider {
    /// The API of the settings, or of the model's name. The server may turn out to want another: see `api`.
    first_api: Api,
    /// Whether the model's name chose the Responses API, which a gateway may not have.
    is_api_guessed: bool,
    model: String,
    base: Url,
    /// Whether this is the API's maker, and not another server that speaks it.
    is_maker: bool,
    key: Option<Key>,
    context_tokens: u32,
    max_output_tokens: Option<u32>,
    http: reqwest::Client,
    quirks: Arc<QuirksByModel>,
}

impl Provider {
    /// `chosen` is the model that the chat asks for. An error says what to put right.
    pub(super) async fn new(agent: &ModelAgent, chosen: Option<&str>) -> Result<Self, String> {
        let (api, model) = match (&agent.model, chosen) {
            (Some((api, own)), chosen) => (*api, chosen.unwrap_or(own).trim()),
            (None, Some(name)) => Api::of_model(name.trim())?,
            (None, None) => return Err("No model is named. Name one, or add an agent to the settings.".to_owned()),
        };
        if model.is_empty() {
            return Err("The model's name is blank. Give the name that its provider uses.".to_owned());
        }
        let context_tokens = agent.context_tokens.unwrap_or(api.default_context());
        if !(1..context_tokens).contains(&agent.max_output_tokens.unwrap_or(1)) {
            return Err("max_output_tokens must be more than 0 and less than context_tokens.".to_owned());
        }

        let usual_address = api.usual_address().filter(|_| agent.model.is_none() && agent.base_url.is_none());
        let base = api.base(agent.base_url.as_deref().or(usual_address.as_deref()).unwrap_or(api.own_address()))?;
        let is_maker = api != Api::Ollama && base.origin().ascii_serialization() == api.own_address();
        let names = api.key_variables();
        let set = names.iter().find(|name| variable(name).is_some());
        let usual = if is_maker { set.or(names.last()) } else { set.filter(|_| usual_address.is_some()) };
        let key = match agent.key.clone().or(usual.map(|name| KeySource::Variable((*name).to_owned()))) {
            Some(source) => Some(source.read().await?),
            None => None,
        };
        let is_api_guessed = api == Api::OpenAi && (is_maker || agent.model.is_none()) && needs_responses(model);
        Ok(Self {
            first_api: if is_api_guessed { Api::OpenAiResponses } else { api },
            is_api_guessed,
            model: model.to_owned(),
            http: agent.clients.get(&base).await?,
            base,
            is_maker,
            key,
            context_tokens,
            max_output_tokens: agent.max_output_tokens,
            quirks: agent.quirks.clone(),
        })
    }

    /// The API that the next request uses.
    pub(super) fn api(&self) -> Api {
        self.quirks().api.unwrap_or(self.first_api)
    }

    pub(super) fn model(&self) -> &str {
        &self.model
    }

    pub(super) fn quirks(&self) -> Quirks {
        self.quirks.get(self.first_api, &self.model)
    }

    pub(super) fn learn(&self, quirks: Quirks) {
        self.quirks.set(self.first_api, &self.model, quirks);
    }

    /// How much of the context a request may fill.
    pub(super) fn input_tokens(&self) -> u32 {
        // The size of a request is only estimated, so some room is left even for the shortest reply.
        self.context_tokens - self.reply_tokens().max(self.context_tokens / 8)
    }

    fn reply_tokens(&self) -> u32 {
        self.max_output_tokens.unwrap_or((self.context_tokens / 4).clamp(1, MOST_REPLY_TOKENS))
    }

    /// A route under the base, whose query is kept.
    fn url(&self, route: &[&str]) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(route);
        }
        url
    }

    fn signed(&self, request: reqwest::RequestBuilder) -> reqwest::RequestBuilder {
        let request = match self.first_api {
            Api::Anthropic => request.header("anthropic-version", "2023-06-01"),
            _ => request,
        };
        let Some(key) = &self.key else { return request };
        match self.first_api {
            Api::OpenAi | Api::OpenAiResponses | Api::Ollama => {
                request.header("authorization", format!("Bearer {}", key.secret()))
            }
            Api::Anthropic => request.header("x-api-key", key.secret()),
            Api::Gemini => request.header("x-goog-api-key", key.secret()),
        }
    }

    /// The server, for messages: without the password or the query that its address may hold.
    fn name(&self) -> String {
        self.base.origin().ascii_serialization()
    }
}
