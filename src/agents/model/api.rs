//! The APIs that a model can be reached through, and what is usual for each.

use std::fmt;

use reqwest::Url;

/// The protocol that a model's server speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Api {
    /// OpenAI's Chat Completions, which most gateways and local servers speak too.
    OpenAi,
    /// Anthropic's Messages.
    Anthropic,
    /// Google's Gemini API.
    Gemini,
    /// Ollama's own chat API.
    Ollama,
    /// OpenAI's Responses, which its newer models need for tools.
    OpenAiResponses,
}

impl Api {
    pub(super) const ALL: [Self; 5] =
        [Self::OpenAi, Self::OpenAiResponses, Self::Anthropic, Self::Gemini, Self::Ollama];

    /// The API of a model that is given by name alone, and the name that its provider knows.
    pub(super) fn of_model(name: &str) -> Result<(Self, &str), String> {
        let named = |prefix: &str| Self::ALL.into_iter().find(|api| prefix.eq_ignore_ascii_case(&api.to_string()));
        if let Some((api, model)) = name.split_once('/').and_then(|(prefix, model)| Some((named(prefix)?, model))) {
            return Ok((api, model));
        }
        let api = match name.to_ascii_lowercase() {
            name if name.contains(':') && !name.starts_with("ft:") => Some(Self::Ollama),
            name if name.starts_with("claude") => Some(Self::Anthropic),
            name if name.starts_with("gemini") => Some(Self::Gemini),
            name if is_openai_model(&name) => Some(Self::OpenAi),
            _ => Self::only_one_set_up(),
        };
        api.map(|api| (api, name)).ok_or_else(|| {
            format!(
                "The name {name:?} does not say whose model it is. Put openai/, anthropic/, gemini/ or ollama/ \
                 before it, or add an agent to the settings."
            )
        })
    }

    fn only_one_set_up() -> Option<Self> {
        let is_set_up = |api: &Self| {
            api.usual_address().is_some() || api.key_variables().iter().any(|name| variable(name).is_some())
        };
        let mut set_up = Self::ALL.into_iter().filter(|api| *api != Self::OpenAiResponses).filter(is_set_up);
        set_up.next().filter(|_| set_up.next().is_none())
    }

    /// Where the provider's own programs look for a key. The first that is set wins.
    pub(super) fn key_variables(self) -> &'static [&'static str] {
        match self {
            Self::OpenAi | Self::OpenAiResponses => &["OPENAI_API_KEY"],
            Self::Anthropic => &["ANTHROPIC_API_KEY"],
            Self::Gemini => &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
            Self::Ollama => &["OLLAMA_API_KEY"],
        }
    }

    /// The address that the environment gives the provider's own programs. The usual key is then meant for it.
    pub(super) fn usual_address(self) -> Option<String> {
        match self {
            Self::OpenAi | Self::OpenAiResponses => variable("OPENAI_BASE_URL"),
            Self::Anthropic => variable("ANTHROPIC_BASE_URL"),
            Self::Gemini => variable("GOOGLE_GEMINI_BASE_URL"),
            Self::Ollama => variable("OLLAMA_HOST").map(|host| match host {
                host if host.contains("://") => host,
                host if host.contains(':') => format!("http://{host}"),
                host => format!("http://{host}:11434"),
            }),
        }
    }

    pub(super) fn own_address(self) -> &'static str {
        match self {
            Self::OpenAi | Self::OpenAiResponses => "https://api.openai.com",
            Self::Anthropic => "https://api.anthropic.com",
            Self::Gemini => "https://generativelanguage.googleapis.com",
            Self::Ollama => "http://127.0.0.1:11434",
        }
    }

    /// The folder of the API's routes, from any of the ways in which people write a `base_url`.
    pub(super) fn base(self, written: &str) -> Result<Url, String> {
        let url = Url::parse(written.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or("The base_url is not a web address. Write it as in http://127.0.0.1:8080/v1.")?;
        let path = url.path().trim_end_matches('/');
        let without = |endings: &[&str]| endings.iter().fold(path, |path, end| path.strip_suffix(end).unwrap_or(path));
        let path = match self {
            Self::OpenAi | Self::OpenAiResponses if path.is_empty() => "/v1/".to_owned(),
            Self::OpenAi | Self::OpenAiResponses => format!("{}/", without(&["/chat/completions", "/responses"])),
            Self::Anthropic => format!("{}/v1/", without(&["/messages", "/v1"])),
            Self::Gemini if path.is_empty() => "/v1beta/".to_owned(),
            Self::Gemini => format!("{path}/"),
            Self::Ollama => format!("{}/api/", without(&["/chat", "/api", "/v1"])),
        };
        url.set_path(&path);
        Ok(url)
    }

    pub(super) fn default_context(self) -> u32 {
        match self {
            // Ollama sets memory aside for all that is asked for.
            Self::Ollama => 32_768,
            _ => 128_000,
        }
    }
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::OpenAi => "OpenAI",
            Self::OpenAiResponses => "OpenAI-Responses",
            Self::Anthropic => "Anthropic",
            Self::Gemini => "Gemini",
            Self::Ollama => "Ollama",
        })
    }
}

pub(super) fn is_openai_model(name: &str) -> bool {
    let name = name.strip_prefix("ft:").unwrap_or(name);
    let reasons = name.strip_prefix('o').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    reasons
        || name.starts_with("chatgpt")
        || name.starts_with("codex-")
        || (name.starts_with("gpt-") && !name.starts_with("gpt-oss"))
}

/// Whether OpenAI serves the model, or the model with tools, only through the Responses API. That is
/// so for all from GPT-5.5 on, and for the `-pro` and `-codex` kinds of any age.
pub(super) fn needs_responses(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let name = name.split(':').find(|part| *part != "ft").unwrap_or_default();
    let is_special = name.split('-').any(|word| matches!(word, "pro" | "codex" | "research"));
    let version = name.strip_prefix("gpt-").and_then(|rest| rest.split('-').next());
    // Azure writes GPT-3.5 as gpt-35.
    let is_new = version.is_some_and(|version| match version.trim_end_matches('o').parse::<f32>() {
        Ok(number) => number >= 5.5 && version != "35",
        Err(_) => true,
    });
    is_openai_model(name) && (is_special || is_new)
}

/// A variable's value, unless it is unset or blank.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use super::Api::{self, *};

    #[test]
    fn a_base_url_is_taken_as_people_write_it() {
        for (api, written, base) in [
            (OpenAi, "http://h", "http://h/v1/"),
            (OpenAi, " http://h/v1/ ", "http://h/v1/"),
            (OpenAi, "http://h/v1/chat/completions", "http://h/v1/"),
            (OpenAi, "https://h/openai/m?api-version=1", "https://h/openai/m/?api-version=1"),
            (Anthropic, "http://h/anthropic", "http://h/anthropic/v1/"),
            (Anthropic, "http://h/v1/messages", "http://h/v1/"),
            (Gemini, "http://h/", "http://h/v1beta/"),
            (Ollama, "http://h:11434/v1", "http://h:11434/api/"),
            (Ollama, "http://h:11434/api/", "http://h:11434/api/"),
        ] {
            assert_eq!(api.base(written).unwrap().as_str(), base);
        }
        assert!(OpenAi.base("localhost:8080").unwrap_err().contains("http://"));
    }

    #[test]
    fn openais_newer_and_special_models_need_the_responses_api() {
        for name in ["gpt-5.5", "gpt-6.1-sol", "o3-pro-2025-06-10", "gpt-5.1-codex-max", "codex-mini-latest"] {
            assert!(super::needs_responses(name), "{name}");
        }
        for name in ["gpt-4o", "gpt-35-turbo", "gpt-5.4-mini", "o3", "ft:gpt-4.1:a-pro", "gpt-oss-20b", "gemini-3-pro"]
        {
            assert!(!super::needs_responses(name), "{name}");
        }
    }

    #[test]
    fn a_name_says_whose_model_it_is() {
        for (name, api, model) in [
            ("claude-x", Anthropic, "claude-x"),
            ("openai-responses/qwen3", OpenAiResponses, "qwen3"),
            ("gemini-2.5-pro", Gemini, "gemini-2.5-pro"),
            ("o3", OpenAi, "o3"),
            ("ft:gpt-4.1:acme", OpenAi, "ft:gpt-4.1:acme"),
            ("gpt-oss:20b", Ollama, "gpt-oss:20b"),
            ("Ollama/library/qwen3", Ollama, "library/qwen3"),
        ] {
            assert_eq!(Api::of_model(name), Ok((api, model)));
        }
    }
}
