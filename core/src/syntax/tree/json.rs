//! Reads admission JSON into a [`Tree`].

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{Shape, Span, Tree};

#[derive(Debug, thiserror::Error)]
pub(crate) enum JsonError {
    #[error(transparent)]
    Encoding(#[from] std::str::Utf8Error),
    #[error(transparent)]
    Syntax(#[from] serde_json::Error),
}

impl<'s> Tree<'s> {
    pub fn from_json(json: &'s [u8]) -> Result<Self, JsonError> {
        // Checking all the bytes at once is much faster than string by string.
        let json = std::str::from_utf8(json)?;
        // In a new instance, each page that is touched costs as much as reading a kilobyte. The slots come last on the heap,
        // where they can grow and shrink in place.
        let mut tree = Self { source: json, ..Self::with_capacity(0, 128) };
        tree.slots.reserve_exact(json.len() / 32);
        let mut reader = serde_json::Deserializer::from_str(json);
        NextValue { tree: &mut tree, parent: 0, key: Span::default(), index: 0 }
            .deserialize(&mut reader)
            .and_then(|()| reader.end())?;
        tree.slots.shrink_to_fit();
        Ok(tree)
    }
}

/// Where the next value goes.
struct NextValue<'a, 's> {
    tree: &'a mut Tree<'s>,
    parent: u32,
    key: Span,
    index: u32,
}

impl NextValue<'_, '_> {
    fn push(&mut self, shape: Shape, text: &str) -> u32 {
        self.tree.push(self.parent, self.key, self.index, shape, text)
    }

    fn scalar<E>(mut self, shape: Shape, text: &str) -> Result<(), E> {
        self.push(shape, text);
        Ok(())
    }

    /// The parts of an object that no rule reads. They are often half of it.
    fn skips(&self, key: Span) -> bool {
        let (is, is_in) = (|name| self.tree.spells(key, name), |name| self.tree.spells(self.key, name));
        (is("managedFields") && is_in("metadata")) || (is("status") && (is_in("object") || is_in("oldObject")))
    }
}

impl<'de> DeserializeSeed<'de> for NextValue<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for NextValue<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.scalar(Shape::Null, "")
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.scalar(Shape::Bool(value), if value { "true" } else { "false" })
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.scalar(Shape::Int(value), &value.to_string())
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<(), E> {
        self.visit_i64(value.try_into().unwrap_or(i64::MAX))
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.scalar(Shape::Float(value), &serde_json::Value::from(value).to_string())
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.scalar(Shape::String, value)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        let parent = self.push(Shape::List, "");
        let mut index = 0;
        while items.next_element_seed(NextValue { tree: self.tree, parent, key: Span::default(), index })?.is_some() {
            index += 1;
        }
        self.tree.close(parent);
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<(), A::Error> {
        let parent = self.push(Shape::Map, "");
        while let Some(key) = entries.next_key_seed(NextKey(self.tree))? {
            if self.skips(key) {
                entries.next_value::<IgnoredAny>()?;
            } else {
                entries.next_value_seed(NextValue { tree: self.tree, parent, key, index: 0 })?;
            }
        }
        self.tree.close(parent);
        Ok(())
    }
}

struct NextKey<'a, 's>(&'a mut Tree<'s>);

impl<'de> DeserializeSeed<'de> for NextKey<'_, '_> {
    type Value = Span;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Span, D::Error> {
        reader.deserialize_str(self)
    }
}

impl Visitor<'_> for NextKey<'_, '_> {
    type Value = Span;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Span, E> {
        Ok(self.0.intern(key))
    }
}
