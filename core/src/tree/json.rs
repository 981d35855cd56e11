//! Reads admission JSON into a [`Tree`].

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{Shape, Span, Tree};

impl Tree {
    pub fn from_json(json: &[u8]) -> Result<Self, String> {
        // Checking all the bytes at once is much faster than string by string.
        let json = std::str::from_utf8(json).map_err(|error| error.to_string())?;
        // Pages that are reserved and never touched cost nothing, while growing would copy.
        let mut tree = Self::with_capacity((json.len() / 16).min(1024), json.len());
        let mut reader = serde_json::Deserializer::from_str(json);
        Place { tree: &mut tree, parent: 0, key: Span::default(), index: 0 }
            .deserialize(&mut reader)
            .and_then(|()| reader.end())
            .map_err(|error| error.to_string())?;
        Ok(tree)
    }
}

/// Where the next value goes.
struct Place<'a> {
    tree: &'a mut Tree,
    parent: u32,
    key: Span,
    index: u32,
}

impl Place<'_> {
    fn push(&mut self, shape: Shape, text: &str) -> u32 {
        self.tree.push(self.parent, self.key, self.index, shape, text)
    }

    fn scalar<E>(mut self, shape: Shape, text: &str) -> Result<(), E> {
        self.push(shape, text);
        Ok(())
    }

    /// The parts of an object that no rule reads. They are often half of it.
    fn skips(&self, key: Span) -> bool {
        matches!(
            (self.tree.string(key), self.tree.string(self.key)),
            ("managedFields", "metadata") | ("status", "object" | "oldObject")
        )
    }
}

impl<'de> DeserializeSeed<'de> for Place<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Place<'_> {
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
        while items.next_element_seed(Place { tree: self.tree, parent, key: Span::default(), index })?.is_some() {
            index += 1;
        }
        self.tree.close(parent);
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<(), A::Error> {
        let parent = self.push(Shape::Map, "");
        while let Some(key) = entries.next_key_seed(Key(self.tree))? {
            if self.skips(key) {
                entries.next_value::<IgnoredAny>()?;
            } else {
                entries.next_value_seed(Place { tree: self.tree, parent, key, index: 0 })?;
            }
        }
        self.tree.close(parent);
        Ok(())
    }
}

struct Key<'a>(&'a mut Tree);

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = Span;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Span, D::Error> {
        reader.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = Span;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Span, E> {
        Ok(self.0.intern(key))
    }
}
