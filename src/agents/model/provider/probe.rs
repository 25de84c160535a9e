//! Checks a server and a key by listing the models, which costs nothing.

use std::time::Duration;

use reqwest::StatusCode;
use serde_json::Value;

use super::{Provider, body};
use crate::agents::Api;

const TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_LIST: usize = 16 << 20;

impl Provider {
    pub(crate) async fn probe(&self) -> Result<String, String> {
        let url = self.url(&[if self.api() == Api::Ollama { "tags" } else { "models" }]);
        let sent = self.signed(self.http.get(url).timeout(TIMEOUT)).send().await;
        let response = sent.map_err(|error| self.unreachable(&error).cause)?;
        let model = &self.model;
        let server = self.name();
        if matches!(response.status(), StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED) {
            return Ok(format!("{server} answers, but has no list of models to check {model} against"));
        }
        let response = self.accepted(response).await.map_err(|failure| failure.cause)?;
        let list = body::start_of(response, LONGEST_LIST).await.map_err(|error| self.unreadable(error, false).cause)?;
        let list: Value = serde_json::from_str(&list).map_err(|_| self.broken_off(false).cause)?;
        let entries = [&list["data"], &list["models"]].into_iter().filter_map(Value::as_array).flatten();
        let mut names = entries.filter_map(|entry| entry["id"].as_str().or(entry["name"].as_str()));
        let is_listed =
            names.any(|name| name == model || name.trim_start_matches("models/").trim_end_matches(":latest") == model);
        match (is_listed, self.api()) {
            (true, _) => Ok(format!("{model} at {server}")),
            (false, Api::Ollama) => Err(format!("{server} does not have {model}. Get it with: ollama pull {model}")),
            // Lists come in pages and leave out aliases, and a server with one model takes any name.
            (false, _) => Ok(format!("{server} answers, but does not list {model}")),
        }
    }
}
