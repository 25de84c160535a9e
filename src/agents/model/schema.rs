//! Makes a tool's JSON Schema one that providers take. A single one that they refuse fails the whole request.
//!
//! The result may allow more than the original did. The tool still checks its arguments.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

/// What OpenAI or Anthropic refuse at a schema's root.
const REFUSED_AT_ROOT: [&str; 10] = ["anyOf", "oneOf", "allOf", "$ref", "not", "enum", "const", "if", "then", "else"];
/// References can run in a circle, so only so many parts are looked at.
const MOST_PARTS: usize = 256;

pub(super) enum Adapted {
    Plain,
    /// Its parts were made into one object. `rule` is what that no longer says, as text for the description.
    Merged {
        rule: String,
    },
    /// It describes something other than an object.
    Unusable,
}

pub(super) fn adapt(schema: &mut Value) -> Adapted {
    if schema.is_null() {
        *schema = json!({});
    }
    let is_composed = REFUSED_AT_ROOT.iter().any(|key| schema.get(key).is_some());
    let mut parts_left = MOST_PARTS;
    let shape = match is_composed {
        true => Shape::of(schema, schema, &mut parts_left),
        false => allows_an_object(schema).then(Shape::default),
    };
    let (Some(shape), Some(root)) = (shape, schema.as_object_mut()) else { return Adapted::Unusable };
    root.insert("type".to_owned(), "object".into());
    if !root.get("properties").is_some_and(Value::is_object) {
        root.insert("properties".to_owned(), json!({}));
    }
    let adapted = if is_composed { Adapted::Merged { rule: shape.write_into(root) } } else { Adapted::Plain };
    give_arrays_items(schema);
    adapted
}

fn allows_an_object(schema: &Value) -> bool {
    match &schema["type"] {
        Value::Array(kinds) => kinds.iter().any(|kind| kind == "object"),
        kind => schema.is_object() && (kind.is_null() || kind == "object"),
    }
}

/// The objects that a schema allows, more or less.
#[derive(Default)]
struct Shape {
    /// Each with the schemas that the parts give it.
    properties: BTreeMap<String, Vec<Value>>,
    required: BTreeSet<String>,
    /// For each alternative, what it requires.
    choices: Vec<BTreeSet<String>>,
}

impl Shape {
    /// `None` if `part` allows no object.
    fn of(part: &Value, root: &Value, parts_left: &mut usize) -> Option<Self> {
        let mut shape = Self::default();
        if *parts_left == 0 {
            return Some(shape);
        }
        *parts_left -= 1;
        if !allows_an_object(part) {
            return None;
        }
        for (name, schema) in part["properties"].as_object().into_iter().flatten() {
            shape.add_property(name.clone(), schema.clone());
        }
        shape.required.extend(list(&part["required"]).filter_map(Value::as_str).map(str::to_owned));

        let referred = part["$ref"].as_str().and_then(|path| root.pointer(path.strip_prefix('#')?));
        for inner in list(&part["allOf"]).chain(referred).filter(|inner| inner.is_object()) {
            let mut inner = Self::of(inner, root, parts_left)?;
            shape.required.append(&mut inner.required);
            shape.add_properties_of(inner);
        }
        for alternatives in [&part["anyOf"], &part["oneOf"]].into_iter().filter(|listed| listed.is_array()) {
            let alternatives: Vec<_> =
                list(alternatives).filter_map(|inner| Self::of(inner, root, parts_left)).collect();
            let choices: Vec<_> = alternatives.iter().map(|inner| inner.required.clone()).collect();
            shape.required.extend(choices.iter().cloned().reduce(|common, next| &common & &next)?);
            shape.choices.extend(choices);
            alternatives.into_iter().for_each(|inner| shape.add_properties_of(inner));
        }
        Some(shape)
    }

    fn add_properties_of(&mut self, other: Self) {
        self.choices.extend(other.choices);
        for (name, schemas) in other.properties {
            schemas.into_iter().for_each(|schema| self.add_property(name.clone(), schema));
        }
    }

    fn add_property(&mut self, name: String, schema: Value) {
        let known = self.properties.entry(name).or_default();
        if !known.contains(&schema) {
            known.push(schema);
        }
    }

    /// Returns the choice between required arguments as a sentence, if there is one.
    fn write_into(self, root: &mut Map<String, Value>) -> String {
        root.retain(|key, _| !REFUSED_AT_ROOT.contains(&key.as_str()));
        let properties = self.properties.into_iter().map(|(name, schemas)| match <[Value; 1]>::try_from(schemas) {
            Ok([only]) => (name, only),
            Err(several) => (name, json!({"anyOf": several})),
        });
        root.insert("properties".to_owned(), Value::Object(properties.collect()));
        let is_a_choice = self.choices.len() > 1 && self.choices.iter().all(|choice| !choice.is_subset(&self.required));
        root.insert("required".to_owned(), self.required.into_iter().collect());
        let choices = self.choices.into_iter().map(|choice| Vec::from_iter(choice).join(" and "));
        match is_a_choice {
            true => format!("\nGive one of these sets of arguments: {}.", choices.collect::<Vec<_>>().join("; ")),
            false => String::new(),
        }
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// OpenAI refuses an array that does not say what it holds.
fn give_arrays_items(schema: &mut Value) {
    let is_array = schema["type"] == "array" || list(&schema["type"]).any(|kind| kind == "array");
    let Some(fields) = schema.as_object_mut() else { return };
    if is_array {
        fields.entry("items").or_insert_with(|| json!({}));
    }
    for (key, value) in fields {
        match (key.as_str(), value) {
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                named.values_mut().for_each(give_arrays_items)
            }
            ("anyOf" | "oneOf" | "allOf", Value::Array(parts)) => parts.iter_mut().for_each(give_arrays_items),
            ("items" | "additionalProperties", inner) => give_arrays_items(inner),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(mut schema: Value) -> (Value, String) {
        let Adapted::Merged { rule } = adapt(&mut schema) else { panic!("{schema} was not merged") };
        (schema, rule)
    }

    #[test]
    fn alternatives_become_one_object_that_requires_what_all_of_them_do() {
        let by = |kind: &str| json!({"properties": {"by": {"const": kind}, kind: {"type": "string"}}, "required": ["by", kind]});

        let (schema, rule) = merged(json!({"oneOf": [by("id"), by("name"), {"type": "null"}]}));

        let text = json!({"type": "string"});
        let properties = json!({"by": {"anyOf": [{"const": "id"}, {"const": "name"}]}, "id": text, "name": text});
        assert_eq!(schema, json!({"type": "object", "properties": properties, "required": ["by"]}));
        assert!(rule.ends_with("by and id; by and name."));
    }

    #[test]
    fn parts_and_references_add_up_even_in_a_circle() {
        let base = json!({"properties": {"a": {}}, "required": ["a"], "allOf": [{"$ref": "#"}]});
        let more = json!({"properties": {"b": {"type": "array"}}, "required": ["b"]});

        let (schema, rule) = merged(json!({"$defs": {"Base": base}, "allOf": [more, {"$ref": "#/$defs/Base"}]}));

        assert_eq!(schema["properties"], json!({"a": {}, "b": {"type": "array", "items": {}}}));
        assert_eq!((&schema["required"], rule.as_str()), (&json!(["a", "b"]), ""));
    }

    #[test]
    fn what_allows_no_object_is_unusable() {
        for mut schema in [json!({"type": "string"}), json!({"anyOf": [{"type": "array"}]}), json!(7)] {
            assert!(matches!(adapt(&mut schema), Adapted::Unusable), "{schema}");
        }
    }
}
