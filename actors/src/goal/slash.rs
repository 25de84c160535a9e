//! The `/goal` commands that the owner can type in a chat.

use super::message::ChatCommand;
use crate::value::GoalDraft;

pub(super) enum Slash {
    Show,
    Do(ChatCommand),
}

impl Slash {
    /// `None` for a message that is for the agent.
    pub(super) fn parse(message: &str) -> Option<Self> {
        let rest = after_word(message.trim_start_matches('\u{feff}').trim(), "/goal")?;
        let whole = |word| after_word(rest, word) == Some("");
        Some(Self::Do(match after_word(rest, "edit") {
            _ if rest.is_empty() => return Some(Self::Show),
            _ if whole("pause") => ChatCommand::Pause,
            _ if whole("resume") => ChatCommand::Resume,
            _ if whole("clear") => ChatCommand::Clear,
            Some(objective) => ChatCommand::Edit(GoalDraft::new(objective)),
            None => ChatCommand::Set(GoalDraft::new(rest)),
        }))
    }
}

/// What follows `word`, if that is the first word of `text` in any letter case.
fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (first, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    first.eq_ignore_ascii_case(word).then(|| rest.trim_start())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_message_means_what_its_words_say(
            message in "(|\u{feff}| |.)(/goal|/GOAL|/goa)([ \t\r\n\u{a0}\u{3000}]{0,2}(pause|Resume|clear|edit|İ|.)?){0,3}",
        ) {
            let lower = message.trim_start_matches('\u{feff}').to_ascii_lowercase();
            let right = match (&lower.split_whitespace().collect::<Vec<_>>()[..], Slash::parse(&message)) {
                (["/goal"], read) => matches!(read, Some(Slash::Show)),
                (["/goal", "pause"], read) => matches!(read, Some(Slash::Do(ChatCommand::Pause))),
                (["/goal", "resume"], read) => matches!(read, Some(Slash::Do(ChatCommand::Resume))),
                (["/goal", "clear"], read) => matches!(read, Some(Slash::Do(ChatCommand::Clear))),
                (["/goal", "edit", ..], read) => matches!(read, Some(Slash::Do(ChatCommand::Edit(_)))),
                (["/goal", ..], read) => matches!(read, Some(Slash::Do(ChatCommand::Set(_)))),
                (_, read) => read.is_none(),
            };
            prop_assert!(right);
        }
    }
}
