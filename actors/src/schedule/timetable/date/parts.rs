//! Finds the parts of a written time, in whatever order they come.

use chrono::{Month, Weekday};
use chrono_tz::Tz;

use crate::schedule::timetable::text::{Cause, like, name, quoted};
use crate::schedule::timetable::zone;

/// One of the three pieces of a date.
#[derive(Clone, Copy)]
pub(super) enum Piece {
    Year(i32),
    /// A month that is known for one, as by its name.
    Month(u32),
    /// A day or a month.
    Number(u32),
}

#[derive(Default)]
pub(super) struct DateParts {
    pub(super) date: Vec<Piece>,
    pub(super) weekday: Option<Weekday>,
    /// Hour, minute and second.
    pub(super) time: Option<[u32; 3]>,
    /// Set on a 12-hour clock.
    pub(super) afternoon: Option<bool>,
    /// Seconds ahead of UTC.
    pub(super) offset: Option<i64>,
    pub(super) zone: Option<Tz>,
    pub(super) abbreviation: Option<String>,
}

const PLAINER: [(&str, &str); 7] = [
    ("a.m.", "am"),
    ("p.m.", "pm"),
    ("a.m", "am"),
    ("p.m", "pm"),
    ("\u{2011}", "-"),
    ("\u{2013}", "-"),
    ("\u{2212}", "-"),
];

type Tokens<'a> = &'a [&'a str];

impl DateParts {
    pub(super) fn read(text: &str) -> Result<Self, Cause> {
        let (text, zone) = split_zone(text.trim());
        let text = PLAINER.iter().fold(text.to_lowercase(), |text, (written, plain)| text.replace(written, plain));
        let tokens = tokens(&text);
        let mut parts = Self { zone, ..Self::default() };
        let mut rest = &tokens[..];
        while let [token, ..] = rest {
            let after = parts.take_time(rest).or_else(|| parts.take_other(rest));
            rest = after.ok_or_else(|| like(&format!("cannot be read at {}", quoted(token))))?;
        }
        Ok(parts)
    }

    /// Takes a time of day, with the offset behind it, and gives the tokens that follow.
    fn take_time<'a>(&mut self, tokens: Tokens<'a>) -> Option<Tokens<'a>> {
        let has_date = self.date.len() == 3;
        let (time, rest) = match tokens {
            _ if self.time.is_some() => return None,
            ["noon", rest @ ..] | ["12", "noon", rest @ ..] | ["12", ":", "00", "noon", rest @ ..] => {
                ([12, 0, 0], rest)
            }
            ["midnight", rest @ ..] => ([0, 0, 0], rest),
            [h, ":", m, ":", s, rest @ ..] => ([small(h)?, pair(m)?, pair(s)?], without_fraction(rest)),
            [h, ":" | "h", m, rest @ ..] if pair(m).is_some() => ([small(h)?, pair(m)?, 0], rest),
            [h, ".", m, ".", s, rest @ ..] if has_date => ([small(h)?, pair(m)?, pair(s)?], rest),
            [h, ".", m, rest @ ..] if has_date || matches!(rest, ["am" | "pm", ..]) => ([small(h)?, pair(m)?, 0], rest),
            [h, "h", rest @ ..] => ([small(h)?, 0, 0], rest),
            [h, rest @ ..] if matches!(rest, ["am" | "pm", ..]) => ([small(h)?, 0, 0], rest),
            [digits, rest @ ..] if has_date => (packed(digits)?, without_fraction(rest)),
            _ => return None,
        };
        self.time = Some(time);
        let rest = match rest {
            [half @ ("am" | "pm"), rest @ ..] => {
                self.afternoon = Some(*half == "pm");
                rest
            }
            _ => rest,
        };
        Some(self.take_offset(rest).unwrap_or(rest))
    }

    fn take_offset<'a>(&mut self, tokens: Tokens<'a>) -> Option<Tokens<'a>> {
        let (sign, [hours, minutes, _], rest) = match tokens {
            [sign @ ("+" | "-"), h, ":", m, rest @ ..] => (sign, [small(h)?, pair(m)?, 0], rest),
            [sign @ ("+" | "-"), digits, rest @ ..] if digits.len() == 4 => (sign, packed(digits)?, rest),
            [sign @ ("+" | "-"), h, rest @ ..] => (sign, [small(h)?, 0, 0], rest),
            _ => return None,
        };
        let seconds = (hours < 24 && minutes < 60).then_some(i64::from(hours * 3600 + minutes * 60))?;
        self.offset = Some(if *sign == "-" { -seconds } else { seconds });
        // JavaScript adds the zone's name in brackets.
        Some(if matches!(rest, ["(", .., ","]) { &[] } else { rest })
    }

    fn take_other<'a>(&mut self, tokens: Tokens<'a>) -> Option<Tokens<'a>> {
        let (&token, rest) = tokens.split_first()?;
        match token {
            // Behind a time, a minus that was not taken for an offset may be a mistyped one.
            "-" if self.time.is_some() && self.date.len() == 3 => return None,
            "," | "-" | "/" | "." | "_" | "(" | "@" | "年" | "月" | "日" => {}
            "t" | "at" | "on" | "the" | "of" | "st" | "nd" | "rd" | "th" => {}
            "z" | "utc" | "gmt" if self.offset.is_none_or(|offset| offset == 0) => {
                self.offset = Some(0);
                self.abbreviation.replace(token.to_owned()).is_none().then_some(())?;
                return Some(self.take_offset(rest).unwrap_or(rest));
            }
            _ if is_digits(token) => self.take_number(token)?,
            _ => self.take_word(token)?,
        }
        Some(rest)
    }

    fn take_number(&mut self, digits: &str) -> Option<()> {
        match digits.len() {
            _ if self.date.len() >= 3 => return None,
            1 | 2 => self.date.push(Piece::Number(small(digits)?)),
            4 => self.date.push(Piece::Year(digits.parse().ok()?)),
            8 | 12 | 14 => {
                let (year, month, day) = (digits[..4].parse().ok()?, pair(&digits[4..6])?, pair(&digits[6..8])?);
                self.date.extend([Piece::Year(year), Piece::Month(month), Piece::Number(day)]);
                if let Some(time) = packed(&digits[8..]) {
                    self.time.replace(time).is_none().then_some(())?;
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn take_word(&mut self, word: &str) -> Option<()> {
        if let Some(month) = name::<Month>(word) {
            self.date.push(Piece::Month(month.number_from_month()));
            return Some(());
        }
        if let Some(weekday) = name(word) {
            return self.weekday.replace(weekday).is_none().then_some(());
        }
        let is_abbreviation = self.time.is_some() && (2..=5).contains(&word.len()) && word.ends_with('t');
        (is_abbreviation && self.abbreviation.replace(word.to_owned()).is_none()).then_some(())
    }
}

/// Takes a last `Europe/Berlin` or `[Europe/Berlin]` off the text.
fn split_zone(text: &str) -> (&str, Option<Tz>) {
    let split = text.trim_end_matches([']', ')']).rsplit_once([' ', '[', '(']).filter(|(_, name)| name.contains('/'));
    split.and_then(|(time, name)| Some((time, Some(zone::find(name)?)))).unwrap_or((text, None))
}

/// Runs of digits, runs of letters, and marks. A mark with a space behind it only separates, as a comma does.
fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    for mut word in text.split_whitespace() {
        while let Some(first) = word.chars().next() {
            let length = match first {
                '0'..='9' => word.find(|c: char| !c.is_ascii_digit()),
                _ if first.is_alphabetic() => word.find(|c: char| !c.is_alphabetic()),
                _ => Some(first.len_utf8()),
            };
            let (token, rest) = word.split_at(length.unwrap_or(word.len()));
            tokens.push(if rest.is_empty() && matches!(token, "-" | "." | ")") { "," } else { token });
            word = rest;
        }
    }
    tokens
}

/// A slot is a whole second.
fn without_fraction(tokens: Tokens<'_>) -> Tokens<'_> {
    match tokens {
        [".", digits, rest @ ..] if is_digits(digits) => rest,
        [",", digits, rest @ ..] if is_digits(digits) && [3, 6, 9].contains(&digits.len()) => rest,
        _ => tokens,
    }
}

/// `09`, `0930` or `093015`.
fn packed(digits: &str) -> Option<[u32; 3]> {
    let at = |start: usize| digits.get(start..start + 2).and_then(pair).unwrap_or(0);
    (is_digits(digits) && [2, 4, 6].contains(&digits.len())).then(|| [at(0), at(2), at(4)])
}

fn small(token: &str) -> Option<u32> {
    token.parse().ok().filter(|_| token.len() <= 2)
}

fn pair(token: &str) -> Option<u32> {
    small(token).filter(|_| token.len() == 2)
}

fn is_digits(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_digit())
}
