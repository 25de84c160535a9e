//! What an agent says of how its round or run ended, and reading that from a reply's last line.

use std::time::Duration;

use crate::base::duration;

/// What an agent says of its goal in a round, or of a plain run. It takes effect when the turn ends.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The whole objective is met, with a summary of the evidence.
    Met(String),
    /// Only the owner can help, with what is needed.
    Blocked(String),
    /// Nothing can be done for this long, with the reason.
    Wait(Duration, String),
    /// The run could not do its job, with the reason.
    RunFailed(String),
    /// The run did its job, and the owner need not hear of it.
    NothingToReport,
}

impl Verdict {
    /// Reads `GOAL MET`, `GOAL BLOCKED: <reason>` or `GOAL WAIT <duration>: <reason>` from the last
    /// line of `reply` that is not blank: in any letter case, in Markdown marks or a code fence, or with a full stop.
    ///
    /// ```
    /// # use rota_actors::Verdict;
    /// assert!(matches!(Verdict::from_last_line("All green.\n**Goal met.**\n"), Some(Verdict::Met(_))));
    /// assert_eq!(Verdict::from_last_line("I will say GOAL MET later."), None);
    /// ```
    pub fn from_last_line(reply: &str) -> Option<Self> {
        Self::read(reply).filter(|verdict| !verdict.is_of_run())
    }

    /// The summary or the reason.
    pub(super) fn words(&mut self) -> Option<&mut String> {
        match self {
            Self::Met(words) | Self::Blocked(words) | Self::Wait(_, words) | Self::RunFailed(words) => Some(words),
            Self::NothingToReport => None,
        }
    }

    /// The same, with a run's `RUN FAILED: <reason>` and `NOTHING TO REPORT`.
    pub(super) fn read(reply: &str) -> Option<Self> {
        let line = reply.lines().map(str::trim).rfind(|line| !line.is_empty() && !is_fence(line))?;
        let line = line.trim_start_matches(['\u{feff}', '#', '>', ' ']);
        let line = ["- ", "* ", "+ "].iter().find_map(|bullet| line.strip_prefix(bullet)).unwrap_or(line);
        let (head, reason) = line.split_once(':').map_or((line, None), |(head, reason)| (head, Some(reason)));
        let reason = reason.map(|reason| without_closing_marks(head, reason).to_owned());
        let words = head.replace(MARKS, "").to_ascii_uppercase();
        let words: Vec<_> = words.trim_end_matches(['.', '!', '。', '#', ' ']).split_whitespace().collect();
        match (&words[..], reason) {
            (["GOAL", "MET"], None) => Some(Self::Met(String::new())),
            (["GOAL", "BLOCKED"], reason) => Some(Self::Blocked(reason.unwrap_or_default())),
            (["GOAL", "WAIT", ..], reason) => Some(Self::Wait(time_in(head)?, reason.unwrap_or_default())),
            (["RUN", "FAILED"], reason) => Some(Self::RunFailed(reason.unwrap_or_default())),
            (["NOTHING", "TO", "REPORT"], None) => Some(Self::NothingToReport),
            _ => None,
        }
    }

    pub(super) fn is_of_run(&self) -> bool {
        matches!(self, Self::RunFailed(_) | Self::NothingToReport)
    }
}

/// Markdown's marks for emphasis and code. Text that is struck out is not said.
const MARKS: [char; 3] = ['*', '_', '`'];

fn is_fence(line: &str) -> bool {
    line.len() >= 3 && (line.bytes().all(|byte| byte == b'`') || line.bytes().all(|byte| byte == b'~'))
}

/// The duration after `GOAL WAIT`.
fn time_in(head: &str) -> Option<Duration> {
    let plain = head.replace(MARKS, "").to_lowercase();
    let words: Vec<_> = plain.trim_end_matches('.').split_whitespace().skip(2).collect();
    duration::parse(&words.join(" ")).ok()
}

/// Marks that `head` opened close right after the colon, or at the end of the line. The reason's own stay.
fn without_closing_marks<'a>(head: &str, reason: &'a str) -> &'a str {
    let words = head.trim_start_matches(MARKS);
    let closing: String = head[..head.len() - words.len()].chars().rev().collect();
    if closing.is_empty() || words.contains(&closing) {
        return reason.trim();
    }
    let at_end = || reason.strip_suffix('.').unwrap_or(reason).strip_suffix(&closing);
    reason.strip_prefix(&closing).or_else(at_end).unwrap_or(reason).trim()
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Blocked, Met, NothingToReport, RunFailed, Wait};
    use super::*;

    #[test]
    fn a_last_line_is_read_as_models_write_it() {
        let met = || Met(String::new());
        let blocked = || Blocked("the `db_key`".into());
        let cases = [
            ("GOAL MET", met()),
            ("Done.\r\n\r\n**Goal met.**\r\n", met()),
            ("__GOAL MET__.", met()),
            ("`goal met`", met()),
            ("```text\nGOAL MET\n```\n", met()),
            ("```GOAL MET```", met()),
            ("## GOAL MET", met()),
            ("> ***GOAL\u{a0}MET***", met()),
            ("GOAL BLOCKED: the `db_key`", blocked()),
            ("**GOAL BLOCKED:** the `db_key`", blocked()),
            ("**Goal blocked**: the `db_key`", blocked()),
            ("**GOAL BLOCKED: the `db_key`**", blocked()),
            ("`GOAL WAIT 1H 30M: the build`", Wait(Duration::from_secs(5400), "the build".into())),
            ("Run failed: no export at 09:00.", RunFailed("no export at 09:00.".into())),
            ("*Nothing to report.*", NothingToReport),
        ];
        for (reply, verdict) in cases {
            assert_eq!(Verdict::read(reply), Some(verdict), "{reply}");
        }
    }

    #[test]
    fn words_that_only_mention_a_verdict_do_nothing() {
        let replies = [
            "not GOAL MET",
            "GOAL MET?",
            "Goal met: no",
            "~~GOAL MET~~",
            "- [ ] GOAL MET",
            "GOAL MET\nbut the tests fail",
            "GOAL WAIT a while: the build",
            "Nothing to report on sales",
            "The last run failed: see the log",
        ];
        for reply in replies {
            assert_eq!(Verdict::read(reply), None, "{reply}");
        }
    }
}
