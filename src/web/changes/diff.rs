//! One file's diff, with the numbers of its lines.

use maud::{Markup, html};

use crate::web::words;

/// Of a line that is longer, such as minified code, only the start is shown.
const LINE_BYTES: usize = 2000;

pub(super) enum Row<'a> {
    /// Where a hunk starts, or what Rota has to say of the file.
    Remark(&'a str),
    Line {
        old: Option<u64>,
        new: Option<u64>,
        text: &'a str,
    },
}

pub(super) fn rows(hunks: &str) -> Vec<Row<'_>> {
    let mut old = 0;
    let mut new = 0;
    let next = |number: &mut u64| {
        *number += 1;
        Some(*number - 1)
    };
    let mut rows = Vec::new();
    for line in hunks.lines() {
        let text = line.get(1..).unwrap_or_default();
        rows.push(match line.bytes().next() {
            Some(b' ') => Row::Line { old: next(&mut old), new: next(&mut new), text },
            Some(b'-') => Row::Line { old: next(&mut old), new: None, text },
            Some(b'+') => Row::Line { old: None, new: next(&mut new), text },
            // The file's letter says as much.
            _ if line.ends_with("file mode 100644") || line.is_empty() => continue,
            Some(b'@') => {
                old = start(line, '-');
                new = start(line, '+');
                Row::Remark(line)
            }
            _ => Row::Remark(line),
        });
    }
    rows
}

/// The first line of one side, from `@@ -12,3 +14,5 @@`.
fn start(header: &str, side: char) -> u64 {
    let range = header.split(' ').find_map(|word| word.strip_prefix(side)).unwrap_or_default();
    range.split(',').next().and_then(|number| number.parse().ok()).unwrap_or(1)
}

pub(super) fn render(rows: &[Row]) -> Markup {
    html! {
        div.code {
            @for row in rows {
                @match row {
                    Row::Remark(text) => div.remark { (text) },
                    Row::Line { old, new, text } => {
                        @let inside = html! {
                            span.at data-line=[old] {} span.at data-line=[new] {} span { (words::start(text, LINE_BYTES)) }
                        };
                        @match (old, new) {
                            (None, _) => ins { (inside) },
                            (_, None) => del { (inside) },
                            _ => div { (inside) },
                        }
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_side_counts_its_own_lines() {
        let rows = rows("old mode 100644\n@@ -7,2 +9,2 @@\n same\n--- gone\n+new\n");
        let numbers = rows.iter().filter_map(|row| match row {
            Row::Line { old, new, text } => Some((*old, *new, *text)),
            Row::Remark(_) => None,
        });
        let wanted = [(Some(7), Some(9), "same"), (Some(8), None, "-- gone"), (None, Some(10), "new")];
        assert_eq!(numbers.collect::<Vec<_>>(), wanted);
    }
}
