//! A platform's own rules, as the profile states them.

mod pattern;
mod schema;
mod selector;
mod test;
mod validate;

use std::sync::{Mutex, PoisonError};

use serde::{Serialize, Serializer};

pub(crate) use selector::{Root, Selector, SelectorStep};
pub(crate) use test::Test;

use super::Level;
use super::entries::{Entries, ParseKey};
use crate::k8s::names;
use crate::syntax::from_fields;

/// How the id of each begins.
pub(crate) const PREFIX: &str = "custom/";

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CustomRule {
    /// The reason, shown with each finding. Required.
    pub why: String,
    /// Default: `error`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<Level>,
    /// Tests that must all pass for the rule to apply.
    #[serde(skip_serializing_if = "Entries::is_empty")]
    #[cfg_attr(feature = "schemars", schemars(with = "std::collections::BTreeMap<String, Test>"))]
    pub when: Entries<Selector, Test>,
    /// Field paths, each with a test that it must pass.
    #[cfg_attr(feature = "schemars", schemars(with = "std::collections::BTreeMap<String, Test>"))]
    pub require: Entries<Selector, Test>,
}

from_fields!(CustomRule { "why" => why, "level" => level, "when" => when, "require" => require });

/// `custom/<name>`. A profile has only the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RuleId(&'static str);

impl RuleId {
    pub fn as_str(self) -> &'static str {
        self.0
    }

    pub fn name(self) -> &'static str {
        &self.0[PREFIX.len()..]
    }
}

#[derive(Debug, thiserror::Error)]
#[error("is no name for a rule; use {}", names::LABEL.allowed)]
pub(crate) struct InvalidRuleName;

/// A finding's rule is a `&'static str`, so each name that is ever read is kept, once, until the program ends.
impl ParseKey for RuleId {
    type Error = InvalidRuleName;

    fn parse(name: &str) -> Result<Self, InvalidRuleName> {
        static KNOWN: Mutex<Vec<RuleId>> = Mutex::new(Vec::new());
        if !(names::LABEL.holds)(name) {
            return Err(InvalidRuleName);
        }
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let id = known.iter().copied().find(|id| id.name() == name);
        Ok(id.unwrap_or_else(|| *known.push_mut(Self([PREFIX, name].concat().leak()))))
    }
}

impl Serialize for RuleId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
