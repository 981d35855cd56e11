//! Reads a JSON file. kubectl does not give one to its YAML parser, which would refuse `\/` and surrogate pairs.

use std::fmt;

use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::builder::{Scalar, TreeBuilder};
use super::error::{SyntaxError, error};
use crate::syntax::{Shape, Span, Style, range_in};

pub(super) fn is_valid(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

pub(super) fn read(text: &str, builder: &mut TreeBuilder) -> Result<(), SyntaxError> {
    read_value(text, text.trim(), builder)
}

/// `written` is a slice of `text`, and so tells where the value stands. The builder limits the depth of the recursion.
fn read_value(text: &str, written: &str, builder: &mut TreeBuilder) -> Result<(), SyntaxError> {
    let start = range_in(text, written).start;
    let span = Span::new(start, start + written.len());
    let scalar = |value, style| Scalar { value, style, span, tag: None, anchor: None };
    let shape = match written.as_bytes().first() {
        Some(b'{') => Shape::Map,
        Some(b'[') => Shape::List,
        Some(b'"') => {
            return match serde_json::from_str::<String>(written) {
                Ok(value) => builder.scalar(scalar(&value, Style::DoubleQuoted)),
                Err(_) => error(span, "a `\\u` escape is half of a character", "write the character itself"),
            };
        }
        _ => return builder.scalar(scalar(written, Style::Plain)),
    };
    builder.start(shape, Style::Flow, None, span)?;
    let Ok(parts) = serde_json::Deserializer::from_str(written).deserialize_any(Parts) else {
        return error(span, "the value is not JSON", "check its quotes and brackets");
    };
    for part in parts {
        read_value(text, part.get(), builder)?;
    }
    builder.end(span)
}

/// Collects an array's items, or an object's keys and values in turn, as they are written.
struct Parts;

impl<'de> Visitor<'de> for Parts {
    type Value = Vec<&'de RawValue>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut parts = Vec::new();
        while let Some((key, value)) = entries.next_entry::<&RawValue, &RawValue>()? {
            parts.extend([key, value]);
        }
        Ok(parts)
    }
}
