//! Tells that a request did not fit the model's context, however the server words it.

/// Phrases that mean it whatever stands around them.
const PHRASES: [&str; 17] = [
    "context length",
    "context window",
    "context size",
    "context limit",
    "context overflow",
    "max model len",
    "maximum model length",
    "reduce the length",
    "request too large",
    "too many tokens",
    "too many input tokens",
    "too many total text bytes",
    "range of input length",
    " n ctx",
    "上下文",
    "超长",
    "过长",
];

/// Failing those, the message must name what was too much, and say that it was.
const SUBJECTS: [&str; 10] = [
    "context",
    "prompt",
    "input",
    "token",
    "conversation",
    "history",
    "messages",
    "sequence",
    "payload",
    "request body",
];
const EXCESSES: [&str; 13] = [
    "too long",
    "too large",
    "too big",
    "exceed",
    "overflow",
    "longer than",
    "larger than",
    "greater than",
    "more than",
    "not fit",
    "over the limit",
    "must be <=",
    "must have less than",
];
const CEILINGS: [&str; 5] = ["maximum prompt", "maximum input", "maximum context", "token limit", "tokens limit"];

/// Excesses that a shorter history does not mend.
const OTHER_EXCESSES: [&str; 11] = [
    "rate limit",
    "per minute",
    "per day",
    "quota",
    "throttl",
    "please wait",
    "deadline",
    "timeout",
    "tools",
    "output tokens",
    "max completion tokens",
];

/// `said` is the server's message and its codes, and `status` is one that blames the request or the server.
pub(super) fn is_overflow(status: u16, said: &str) -> bool {
    let said = said.to_lowercase().replace(['_', '-'], " ");
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
    // A limit on tokens a minute passes, unless this one request is over it.
    if status == 429 {
        return has(&["request too large"]);
    }
    let is_about_the_reply = said.contains("max tokens") && !has(&["prompt", "input", "context"]);
    let is_loosely_so = (has(&SUBJECTS) && has(&EXCESSES)) || has(&CEILINGS);
    let is_surely_so = has(&PHRASES) && !has(&["throttl", "please wait"]);
    status == 413 || is_surely_so || (is_loosely_so && !has(&OTHER_EXCESSES) && !is_about_the_reply)
}

#[cfg(test)]
mod tests {
    use super::is_overflow;

    #[test]
    fn an_overflow_is_known_in_any_servers_words() {
        for said in [
            "context_length_exceeded",
            "Your input exceeds the context window of this model.",
            "Input tokens exceed the configured limit of 272000 tokens.",
            "prompt is too long: 213462 tokens > 200000 maximum",
            "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000",
            "Input is too long for requested model.",
            "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)",
            "This model's maximum prompt length is 131072 but the request contains 537812 tokens",
            "prompt token count of 140000 exceeds the limit of 128000",
            "Your request exceeded model token limit: 262144",
            "Prompt contains 40000 tokens, too large for model with 32768 maximum context length",
            "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4097",
            "Input validation error: `inputs` must have less than 4096 tokens. Given: 5000",
            "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
            "Range of input length should be [1, 129024]",
            "Prompt exceeds max length",
            "Prompt 超长",
            "too many tokens: total number of tokens in the prompt cannot exceed 4081",
            "litellm.ContextWindowExceededError",
            "tokens_limit_reached Request body too large for gpt-4o model. Max size: 8000 tokens.",
            "The conversation is too long. Start a new one.",
            "n_keep (5000) >= n_ctx (4096)",
        ] {
            assert!(is_overflow(400, said), "{said}");
        }
    }

    #[test]
    fn other_limits_are_no_overflow() {
        for (status, said) in [
            (429, "Too many tokens, please wait before trying again."),
            (400, "ThrottlingException: Too many tokens, please wait before trying again."),
            (429, "Rate limit reached on tokens per min: Limit 30000, Requested 9000."),
            (400, "max_tokens is too large: 90000. This model supports at most 16384 completion tokens."),
            (400, "max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens"),
            (400, "Invalid 'tools': array too long. Expected an array with maximum length 128"),
            (504, "context deadline exceeded"),
            (500, "context canceled"),
            (400, "Invalid token"),
        ] {
            assert!(!is_overflow(status, said), "{said}");
        }
    }
}
