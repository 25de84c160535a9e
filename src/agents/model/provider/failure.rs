//! What went wrong with a request, in one line, and what can be done about it.

use std::error::Error;

use reqwest::Response;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::body::{self, BodyError};
use super::overflow::is_overflow;
use super::{NamedTime, Provider};
use crate::agents::outage::{is_out_of_credit, is_usage_limit};
use crate::agents::{Api, DEEPEST_ARGUMENTS, reply_text};

/// How much of an error's body is looked at.
const LONGEST_ERROR: usize = 64 << 10;
const LONGEST_QUOTE: usize = 400;

pub(crate) struct Failure {
    pub(crate) cause: String,
    pub(crate) remedy: Remedy,
    /// What the server's words point at. Changing that comes before the remedy.
    pub(crate) complaints: Vec<Complaint>,
}

pub(crate) enum Remedy {
    /// The provider is unavailable, maybe until a time that it names.
    Wait(Option<NamedTime>),
    /// Another try may go better, but a long wait is no help.
    Retry,
    Shorten,
    None,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Complaint {
    /// The model is served by this API, and not by the one that was used.
    WantsApi(Api),
    WantsReasoning,
    RefusesReasoning,
    RefusesImages,
}

/// A server's answer that is no reply.
struct Refusal<'a> {
    status: u16,
    headers: &'a HeaderMap,
    body: &'a str,
}

impl Failure {
    pub(super) fn new(cause: String, remedy: Remedy) -> Self {
        Self { cause, remedy, complaints: Vec::new() }
    }

    pub(super) fn outage(cause: String) -> Self {
        Self::new(cause, Remedy::Wait(None))
    }
}

impl Provider {
    pub(super) async fn accepted(&self, response: Response) -> Result<Response, Failure> {
        if response.status().is_success() {
            return Ok(response);
        }
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        let body = body::start_of(response, LONGEST_ERROR).await.map_err(|error| self.unreadable(error, false))?;
        Err(self.judge(&format!("answered {status}"), Refusal { status, headers: &headers, body: &body }))
    }

    /// An error that came after the status line, which said 200.
    pub(super) fn failure_in_stream(&self, error: &Value) -> Failure {
        let kinds = [&error["type"], &error["code"]].map(|kind| kind.as_str().unwrap_or_default()).join(" ");
        let is = |parts: &[&str]| parts.iter().any(|part| kinds.contains(part));
        let number = error["code"].as_u64().or(error["code"].as_str().and_then(|code| code.parse().ok()));
        let status = match number {
            Some(code @ 400..600) => code as u16,
            _ if is(&["authentication", "api_key"]) => 401,
            _ if is(&["rate_limit", "usage_limit"]) => 429,
            _ if is(&["invalid", "billing", "permission", "not_found", "policy", "image", "mismatch"]) => 400,
            _ => 500,
        };
        let body = serde_json::json!({"error": error}).to_string();
        let body = &body[..body.floor_char_boundary(LONGEST_ERROR)];
        self.judge("failed in its reply", Refusal { status, headers: &HeaderMap::new(), body })
    }

    pub(super) fn unreadable(&self, error: BodyError, has_begun: bool) -> Failure {
        let name = self.name();
        match error {
            BodyError::TooLong => Failure::new(reply_text::too_long(&name), Remedy::None),
            BodyError::TooDeep => Failure::new(
                format!("The reply of {name} is nested too deeply: arguments may be {DEEPEST_ARGUMENTS} levels deep."),
                Remedy::None,
            ),
            // The last frame of a stream that was cut is broken JSON.
            BodyError::NotJson => self.broken_off(has_begun),
            BodyError::Connection(_) if has_begun => self.broken_off(true),
            BodyError::Connection(error) => self.unreachable(&error),
        }
    }

    pub(super) fn broken_off(&self, has_begun: bool) -> Failure {
        let name = self.name();
        if has_begun {
            return Failure::outage(format!("The reply of {name} broke off."));
        }
        let cause = format!("{name} sent no reply in the form of the {} API. Check api and base_url.", self.api());
        Failure::new(cause, Remedy::Retry)
    }

    pub(super) fn unreachable(&self, error: &(dyn Error + 'static)) -> Failure {
        let name = self.name();
        let cause = self.quote(&root_cause(error));
        Failure::outage(if error.downcast_ref().is_some_and(reqwest::Error::is_connect) {
            format!("Could not reach {name}: {cause} Check that it is running, and the base_url.")
        } else {
            format!("The connection to {name} failed: {cause}")
        })
    }

    fn judge(&self, what: &str, Refusal { status, headers, body }: Refusal) -> Failure {
        let json = serde_json::from_str(body).unwrap_or(Value::Null);
        let json = json.get(0).unwrap_or(&json);
        let error = if json["error"].is_object() { &json["error"] } else { json };
        let message = message_in(json).unwrap_or(body);
        // A gateway puts the provider's own words beside its own.
        let said = [&error["code"], &error["type"], &error["metadata"]["raw"]].into_iter().filter_map(Value::as_str);
        let said = said.chain([message]).collect::<Vec<_>>().join(" ");
        let lower = body.to_lowercase();
        let named = NamedTime::of(status, headers, error, message);

        let (remedy, advice) = match status {
            // Some providers refuse with 400, 402 or 403 until a plan's limit resets.
            400..500 if named.is_some() && is_usage_limit(&lower) => (Remedy::Wait(named), String::new()),
            _ if status == 402 || is_out_of_credit(&lower) => {
                (Remedy::None, " Add credit, or raise the limit, at the provider.".to_owned())
            }
            // Gemini gives 400 for a wrong key.
            _ if matches!(status, 401 | 403) || lower.contains("api_key_invalid") => (Remedy::None, self.key_advice()),
            _ if is_overflow(status, &said) => (Remedy::Shorten, String::new()),
            408 | 429 | 500.. => (Remedy::Wait(named), String::new()),
            300..400 => (Remedy::None, " Rota follows no redirect. Put the final address in base_url.".to_owned()),
            404 | 405 => (Remedy::None, format!(" Check the model's name ({}), api and base_url.", self.model)),
            _ => (Remedy::None, String::new()),
        };
        let cause = match self.quote(message) {
            words if words.is_empty() => format!("{} {what}.{advice}", self.name()),
            words => format!("{} {what}: {words}{advice}", self.name()),
        };
        Failure { cause, remedy, complaints: self.complaints(status, &said.to_lowercase()) }
    }

    fn complaints(&self, status: u16, said: &str) -> Vec<Complaint> {
        let has = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
        let is_about_content = matches!(status, 400 | 413 | 415 | 422 | 500);
        let lacks_route = matches!(status, 404 | 405 | 501) && !has(&["item", "model"]);
        let names_reasoning = has(&["thinking", "reasoning_content", "'reasoning'", "encrypted", "'rs_"]);
        let wants_it = has(&["passed back", "reasoning_content is missing", "missing `reasoning_content`"]);
        let names_responses = has(&["/responses", "responses api", "not a chat model", "/chat/completions endpoint"]);
        let guessed_wrong = self.api() == Api::OpenAiResponses && self.is_api_guessed && !self.is_maker && lacks_route;
        let complaints = [
            (Complaint::WantsApi(Api::OpenAiResponses), self.api() == Api::OpenAi && status < 500 && names_responses),
            (Complaint::WantsApi(Api::OpenAi), guessed_wrong),
            (Complaint::WantsReasoning, is_about_content && names_reasoning && wants_it),
            (Complaint::RefusesImages, is_about_content && has(&["image", "multimodal", "vision"])),
            (Complaint::RefusesReasoning, (is_about_content || status == 404) && names_reasoning && !wants_it),
        ];
        complaints.into_iter().filter_map(|(complaint, is_made)| is_made.then_some(complaint)).collect()
    }

    fn key_advice(&self) -> String {
        match &self.key {
            Some(key) => format!(" Check the key in {}.", key.source),
            None => " No key was sent. Name one with key_env or key_file in the agent's settings.".to_owned(),
        }
    }

    /// A server's words as one short sentence, without the key.
    pub(super) fn quote(&self, words: &str) -> String {
        let words = self.key.as_ref().map_or_else(|| words.to_owned(), |key| key.hide_in(words));
        let words = words.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        let line = words.take(LONGEST_QUOTE).collect::<Vec<_>>().join(" ");
        match line.split_at(line.floor_char_boundary(LONGEST_QUOTE)) {
            (whole, "") if whole.is_empty() || whole.ends_with(['.', '!', '?']) => line,
            (whole, "") => format!("{whole}."),
            (start, _) => format!("{start}…"),
        }
    }
}

/// The outer errors say little, and repeat the whole address.
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

fn message_in(body: &Value) -> Option<&str> {
    [&body["error"]["message"], &body["error"], &body["message"], &body["detail"], body]
        .into_iter()
        .find_map(Value::as_str)
}
