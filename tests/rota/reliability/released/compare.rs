//! Whether an answer of today's still holds all that the release's did. It may hold more.

use std::mem::discriminant;

use serde_json::Value;

/// The fields whose text a script may branch on, or gave itself.
const FIXED_TEXTS: [&str; 26] = [
    "agent",
    "at",
    "catch_up",
    "check",
    "code",
    "cron",
    "ending",
    "every",
    "kind",
    "model",
    "name",
    "objective",
    "reply",
    "recent",
    "source",
    "state",
    "status",
    "summary",
    "time",
    "timeout",
    "timezone",
    "title",
    "tool",
    "trigger",
    "type",
    "when",
];
/// The fields that a later release may word anew, even for what is stored.
const WORDED_TEXTS: [&str; 2] = ["problem", "schedule_words"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Likeness {
    /// The same fields, with values of the same types.
    Fields,
    /// Also the same numbers, booleans and fixed texts. Ids, times and messages differ from home to home.
    Meaning,
    /// The same values, and lists of the same length.
    Values,
}

/// Each way in which `now` falls short of `then`, in words. `place` is where the two stand.
pub(super) fn differences(now: &Value, then: &Value, likeness: Likeness, place: &str) -> Vec<String> {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            let of_field = |(name, then): (&String, &Value)| match now.get(name) {
                Some(now) => differences(now, then, likeness, &format!("{place}.{name}")),
                None => vec![format!("{place}.{name} is gone")],
            };
            then.iter().flat_map(of_field).collect()
        }
        (Value::Array(now), Value::Array(then)) => list_differences(now, then, likeness, place),
        _ if is_alike(now, then, likeness, place) => Vec::new(),
        _ => vec![format!("{place} was {then}, and is {now}")],
    }
}

fn list_differences(now: &[Value], then: &[Value], likeness: Likeness, place: &str) -> Vec<String> {
    let is_in_order = likeness == Likeness::Values;
    if is_in_order && now.len() != then.len() {
        return vec![format!("{place} had {} items, and has {}", then.len(), now.len())];
    }
    let of_item = |(index, then): (usize, &Value)| {
        let place = format!("{place}[{index}]");
        // A list of findings or of events may gain items, so the nearest one counts.
        let candidates = if is_in_order { &now[index..=index] } else { now };
        let nearest = candidates.iter().map(|now| differences(now, then, likeness, &place)).min_by_key(Vec::len);
        nearest.unwrap_or_else(|| vec![format!("{place} is gone")])
    };
    then.iter().enumerate().flat_map(of_item).collect()
}

fn is_alike(now: &Value, then: &Value, likeness: Likeness, place: &str) -> bool {
    let field = place.rsplit('.').next().and_then(|last| last.split('[').next()).unwrap_or_default();
    let is_same_type = discriminant(now) == discriminant(then);
    match (likeness, then) {
        (Likeness::Values, Value::String(_)) if WORDED_TEXTS.contains(&field) => is_same_type,
        (Likeness::Values, _) => now == then,
        (_, Value::Null) => true,
        (Likeness::Fields, _) => is_same_type || now.is_null(),
        (Likeness::Meaning, Value::String(_)) if !FIXED_TEXTS.contains(&field) => is_same_type,
        (Likeness::Meaning, _) if field == "pid" => is_same_type,
        (Likeness::Meaning, _) => now == then,
    }
}

#[test]
fn an_answer_may_gain_fields_and_items_but_not_lose_or_change_them() {
    use serde_json::json;

    let then = json!({"id": "a1", "state": "met", "runs": [{"slots": 1}]});
    let found = |now| differences(&now, &then, Likeness::Meaning, "");
    assert!(found(json!({"id": "b2", "state": "met", "cost": 2, "runs": [{"slots": 0}, {"slots": 1}]})).is_empty());
    assert_eq!(
        found(json!({"state": "done", "runs": [{"slots": "1"}]})),
        [".id is gone", r#".state was "met", and is "done""#, r#".runs[0].slots was 1, and is "1""#]
    );
}
