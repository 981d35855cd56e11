//! Fills in the variables that are known.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::store::node_ref::NodeRef;
use crate::store::{Store, StoredFile};
use crate::syntax::variables::{self, Variable};
use crate::syntax::yaml;

/// The annotation or label by which an object opts out of Flux's substitution.
const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute: disabled";

/// `file` with the variables that the user gave.
pub(crate) fn with_variables(
    file: Arc<StoredFile>,
    given: &BTreeMap<String, String>,
    store: &Store,
) -> Arc<StoredFile> {
    match fill_in(&file.source.text, given) {
        Cow::Owned(text) => store.with_text(&file, text),
        Cow::Borrowed(_) => file,
    }
}

fn fill_in<'a>(text: &'a str, given: &BTreeMap<String, String>) -> Cow<'a, str> {
    if given.is_empty() {
        text.into()
    } else {
        variables::substitute(text, |variable| {
            // A bare `#{Name}#` has become `__NAME__` on its way through a builder.
            let in_capitals = || {
                given
                    .iter()
                    .find(|(name, _)| text[variable.range.clone()] == format!("__{}__", name.to_ascii_uppercase()))
            };
            given.get(variable.name).or_else(|| Some(in_capitals()?.1)).cloned()
        })
    }
}

/// `output` after a Flux Kustomization's `postBuild`. What the user has `given` stands for its `substituteFrom`.
pub(super) fn after_post_build(output: &str, post_build: &NodeRef, given: &BTreeMap<String, String>) -> String {
    let inline = post_build.node().get("substitute");
    // A default counts only if nothing in the cluster can give another value.
    let has_no_other = post_build.node().get("substituteFrom").is_empty() && !inline.is_empty();
    let value_of = |variable: &Variable<'_>| {
        let is_plain = variable.is_braced() && (variable.modifier.is_empty() || variable.default().is_some());
        let value = inline.entries().find(|entry| entry.key() == variable.name).map(|entry| entry.text());
        let value = value.or(given.get(variable.name).map(String::as_str));
        value.or(variable.default().filter(|_| has_no_other)).filter(|_| is_plain).map(str::to_owned)
    };
    let documents = yaml::split(output).into_iter().map(|piece| match piece.text.contains(OPT_OUT) {
        true => piece.text.into(),
        false => variables::substitute(piece.text, value_of),
    });
    documents.collect::<Vec<_>>().join("---\n")
}
