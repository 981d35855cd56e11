//! Types of link: a Pipeline says that two modules are joined by a queue, and the profile says what that means here.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::Profile;
use crate::k8s::names;
use crate::syntax::{FieldErrors, Path, one_of, problem, show, typed};

/// What may stand in a variable's name or value, between braces.
pub(crate) const PLACEHOLDERS: [&str; 8] = ["pipeline", "namespace", "from", "to", "FROM", "TO", "fromUrl", "toUrl"];

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LinkType {
    /// What the link adds to its `from` module.
    pub from: LinkEnd,
    /// What the link adds to its `to` module.
    pub to: LinkEnd,
    /// Whether an isolated Pipeline allows calls along the link. Default: `false`.
    pub network: bool,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LinkEnd {
    /// Variables, with `{pipeline}`, `{namespace}`, `{from}`, `{to}`, `{FROM}`, `{TO}`, `{fromUrl}` and `{toUrl}` filled in.
    pub config: BTreeMap<String, String>,
}

impl LinkType {
    /// What a link with no type means.
    pub fn call() -> Self {
        let mut call = Self { network: true, ..Self::default() };
        call.from.config.insert("{TO}_URL".into(), "{toUrl}".into());
        call
    }

    pub fn mentions(&self, placeholder: &str) -> bool {
        self.from
            .config
            .values()
            .chain(self.to.config.values())
            .any(|text| words_in(text).any(|word| word == placeholder))
    }

    fn read(written: &Value) -> Result<Self, FieldErrors> {
        problem::read_json(written.to_string().as_bytes(), |root| problem::read_all(root, typed))
    }
}

/// Each `{word}`, without its braces. The `${NAME}` of a pipeline is none.
fn words_in(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.match_indices('{').filter(|(at, _)| !text[..*at].ends_with(['$', '#']));
    let words = starts.filter_map(|(at, _)| Some(text[at + 1..].split_once('}')?.0));
    words.filter(|word| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic()))
}

/// `values` are in the order of [`PLACEHOLDERS`].
pub(crate) fn fill(text: &str, values: &[String; 8]) -> String {
    PLACEHOLDERS.iter().zip(values).fold(text.into(), |text, (name, value)| text.replace(&format!("{{{name}}}"), value))
}

impl Profile {
    pub(crate) fn link_type(&self, name: &str) -> Option<LinkType> {
        LinkType::read(self.link_types.get(name)?).ok()
    }

    /// Only what reads the profile from its file checks this, since the policy sees no Pipeline.
    pub(crate) fn check_link_types(&self, errors: &mut FieldErrors) {
        for (name, written) in &self.link_types {
            let path = Path::from("linkTypes").key(name);
            errors.require_format(&path, name, names::CONFIG_KEY);
            let link = LinkType::read(written).map_err(|found| errors.append(found.below(&path))).unwrap_or_default();
            for (end, LinkEnd { config }) in [("from", link.from), ("to", link.to)] {
                for (name, value) in &config {
                    let path = path.key(end).key("config").key(name);
                    match words_in(name).chain(words_in(value)).find(|word| !PLACEHOLDERS.contains(word)) {
                        Some(word) => {
                            errors.add(
                                path,
                                format!("{} is no placeholder", show(word)),
                                format!("use {}", one_of(&PLACEHOLDERS)),
                            );
                        }
                        None => {
                            errors.require_format(path, &fill(name, &PLACEHOLDERS.map(Into::into)), names::CONFIG_KEY);
                        }
                    }
                }
            }
        }
    }
}
