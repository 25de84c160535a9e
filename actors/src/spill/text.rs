//! Cutting bytes between characters.
//!
//! Bytes that are not UTF-8 are shown as U+FFFD, which takes more room than they do. So `room` is always
//! the size of the text as it is shown.

pub(crate) const LONGEST_CHARACTER: usize = 4;
pub(super) const BOM: &[u8] = "\u{feff}".as_bytes();

/// The longest start of `bytes` that fits in `room`.
pub(super) fn head(bytes: &[u8], room: usize) -> &[u8] {
    let within_reach = &bytes[..bytes.len().min(room.saturating_add(LONGEST_CHARACTER))];
    let mut end = 0;
    let mut left = room;
    for chunk in within_reach.utf8_chunks() {
        let valid = chunk.valid();
        let shown = valid.len() + shown_size(chunk.invalid());
        if shown > left {
            return &bytes[..end + valid.floor_char_boundary(left)];
        }
        end += valid.len() + chunk.invalid().len();
        left -= shown;
    }
    &bytes[..end]
}

/// The longest end of `bytes` that fits in `room`.
pub(super) fn tail(bytes: &[u8], room: usize) -> &[u8] {
    let mut start = character_start(bytes, bytes.len().saturating_sub(room));
    let mut excess = shown_size(&bytes[start..]).saturating_sub(room);
    for chunk in bytes[start..].utf8_chunks() {
        let valid = chunk.valid();
        if valid.len() >= excess {
            return &bytes[start + valid.ceil_char_boundary(excess)..];
        }
        start += valid.len() + chunk.invalid().len();
        excess = excess.saturating_sub(valid.len() + shown_size(chunk.invalid()));
    }
    &bytes[start..]
}

/// `at`, or the start of the character that it falls inside.
pub(super) fn character_start(bytes: &[u8], at: usize) -> usize {
    let spans_it = |start: &usize| {
        let near = &bytes[*start..bytes.len().min(start + LONGEST_CHARACTER)];
        let first = near.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
        first.is_some_and(|character| start + character.len_utf8() > at)
    };
    (at.saturating_sub(LONGEST_CHARACTER - 1)..at).find(spans_it).unwrap_or(at)
}

pub(super) fn shown_size(bytes: &[u8]) -> usize {
    let mark = |invalid: &[u8]| if invalid.is_empty() { 0 } else { char::REPLACEMENT_CHARACTER.len_utf8() };
    bytes.utf8_chunks().map(|chunk| chunk.valid().len() + mark(chunk.invalid())).sum()
}

pub(super) fn into_string(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|mixed| String::from_utf8_lossy(mixed.as_bytes()).into_owned())
}
