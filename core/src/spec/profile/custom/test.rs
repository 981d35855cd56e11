//! What a rule asks of one value. The keys have the names and meanings that JSON Schema gives them.

use serde::Serialize;
use serde_json::Value;

use super::pattern::Pattern;
use crate::k8s::{StoredField, quantity};
use crate::syntax::{Escaped, FromNode, Mismatch, Node, Shape, fill_fields, json_text, one_of, show};

/// Of a longer `enum`, a message names the first few.
const MAX_LISTED: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Test {
    /// The only allowed value, which is also the fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#const: Option<Value>,
    /// The allowed values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#enum: Option<Vec<Value>>,
    /// An unanchored regular expression.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub pattern: Option<Pattern>,
    /// The lowest allowed number or quantity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub minimum: Option<Value>,
    /// The highest allowed number or quantity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maximum: Option<Value>,
    /// A test that the value must fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not: Option<Box<Test>>,
    /// The value may be left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
    /// The value must be left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub absent: bool,
    /// The replacement that `fix --unsafe` writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<Value>,
}

impl FromNode for Test {
    fn from_node(node: Node<'_>) -> Result<Self, Mismatch> {
        const KEYS: [&str; 9] = ["const", "enum", "pattern", "minimum", "maximum", "not", "optional", "absent", "fix"];
        if node.exists() && node.shape() != Shape::Map {
            let help = "write `{ const: VALUE }` for one value, or `{ enum: [A, B] }` for several";
            return Err(Mismatch::new("is a value, where a test goes".into(), help.into()).at(&node));
        }
        let mut test = Self::default();
        let Self { r#const, r#enum, pattern, minimum, maximum, not, optional, absent, fix } = &mut test;
        fill_fields(node, &KEYS, &mut [r#const, r#enum, pattern, minimum, maximum, not, optional, absent, fix], &[])?;
        Ok(test)
    }
}

/// A `minimum` or a `maximum`, if it is one.
pub(super) fn amount(bound: &Value) -> Option<i128> {
    quantity::parse_number(&json_text(bound))
}

impl Test {
    pub fn passes<'t: 'k, 'k>(&'k self, field: &StoredField<'t, 'k>) -> bool {
        match (self.absent, field.is_stored()) {
            (true, is_stored) => !is_stored,
            (false, false) if self.optional => true,
            (false, _) => field.exists() && self.admits(field) == Some(true),
        }
    }

    /// `None` if a pattern is not valid, which no `not` may turn into a pass.
    fn admits<'t: 'k, 'k>(&'k self, field: &StoredField<'t, 'k>) -> Option<bool> {
        let is_within = |bound: &Option<Value>, fits: fn(&i128, &i128) -> bool| {
            let Some(bound) = bound else { return true };
            quantity::parse_number(&field.text()).zip(amount(bound)).is_some_and(|(value, bound)| fits(&value, &bound))
        };
        Some(
            self.r#const.iter().all(|value| field.equals(value))
                && self.r#enum.iter().all(|values| values.iter().any(|value| field.equals(value)))
                && is_within(&self.minimum, i128::ge)
                && is_within(&self.maximum, i128::le)
                && self.pattern.as_ref().map_or(Some(true), |pattern| pattern.matches(&field.text()))?
                && !self.not.as_ref().map_or(Some(false), |test| test.admits(field))?,
        )
    }

    /// Whether it asks anything of the value, beyond that there is one.
    pub fn reads_value(&self) -> bool {
        self.names_values() || self.pattern.is_some() || self.has_bound() || self.not.is_some()
    }

    pub fn has_bound(&self) -> bool {
        self.minimum.is_some() || self.maximum.is_some()
    }

    /// Whether it, or its `not`, has a `const` or an `enum`.
    pub fn names_values(&self) -> bool {
        self.r#const.is_some() || self.r#enum.is_some() || self.not.as_ref().is_some_and(|test| test.names_values())
    }

    /// The values of its `const` and its `enum`.
    pub fn allowed(&self) -> impl Iterator<Item = &Value> {
        self.r#const.iter().chain(self.r#enum.iter().flatten())
    }

    /// What it asks, worded to follow "must": "be at least 2".
    pub fn describe(&self) -> String {
        let mut demands = Vec::new();
        if let Some(value) = &self.r#const {
            demands.push(format!("be {}", show(&json_text(value))));
        }
        if let Some(values) = &self.r#enum {
            let listed: Vec<_> = values.iter().take(MAX_LISTED).map(json_text).collect();
            demands.push(match values.len() - listed.len() {
                0 => format!("be {}", one_of(&listed)),
                more => format!("be {}, or one of {more} more", one_of(&listed)),
            });
        }
        for (bound, words) in [(&self.minimum, "be at least"), (&self.maximum, "be at most")] {
            if let Some(bound) = bound {
                demands.push(format!("{words} {}", Escaped(&json_text(bound))));
            }
        }
        if let Some(pattern) = &self.pattern {
            demands.push(format!("match `{}`", Escaped(&pattern.text)));
        }
        if let Some(test) = &self.not {
            demands.push(format!("not {}", test.describe()));
        }
        match (demands.is_empty(), self.absent) {
            (_, true) => "not be set".into(),
            (true, false) => "be set".into(),
            (false, false) => demands.join(" and "),
        }
    }
}
