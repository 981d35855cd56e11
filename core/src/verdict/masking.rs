//! A values file or a patch may hold a secret under a harmless key. Only what was built from it shows that it is one.

use std::collections::BTreeSet;

use crate::redact::redact;
use crate::secrets::{decoded, is_sensitive_name, may_print};
use crate::syntax::{Node, clip};
use crate::targets::Output;

/// A shorter text would hide too much that is no secret.
const MIN_BYTES: usize = 4;

/// Texts that are hidden wherever they stand.
#[derive(Clone, Debug, Default)]
pub struct Masks(pub(crate) BTreeSet<String>);

impl Masks {
    /// Like [`redact`](crate::redact), with these texts hidden too.
    pub fn redact(&self, text: &str) -> String {
        self.hide(redact(text))
    }

    fn hide(&self, text: String) -> String {
        let mut longest_first: Vec<_> = self.0.iter().filter(|secret| secret.len() >= MIN_BYTES).collect();
        longest_first.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        let stars = |secret: &str| secret.chars().map(|c| if c.is_whitespace() { c } else { '*' }).collect::<String>();
        longest_first
            .into_iter()
            .fold(text, |text, secret| if text.contains(secret) { text.replace(secret, &stars(secret)) } else { text })
    }

    /// For another program's message, which may quote anything that it read, in any form.
    pub fn redact_message(&self, message: &str) -> String {
        let (mut shown, mut follows_name) = (Vec::new(), false);
        for word in self.hide(message.into()).split_whitespace() {
            let is_hidden = follows_name || !may_print("", word);
            follows_name = word.ends_with([':', '='])
                && !word.contains('/')
                && is_sensitive_name(word.trim_matches(|c: char| !c.is_alphanumeric()));
            shown.push(if is_hidden { "***".into() } else { word.to_owned() });
        }
        shown.join(" ")
    }
}

/// Each word that [`redact`] hides.
pub(crate) fn secrets_in(text: &str) -> Vec<String> {
    let shown = redact(text);
    let is_hidden = text.chars().zip(shown.chars()).map(|(written, shown)| if shown == '*' { written } else { ' ' });
    is_hidden.collect::<String>().split_whitespace().map(|word| word.trim_matches(['"', '\'']).to_owned()).collect()
}

/// Likewise, with what a Secret's `data` stands for: a chart encodes what its values have in the open.
pub(crate) fn secrets_in_output(output: &Output) -> Vec<String> {
    let secrets = output.documents.iter().filter(|root| root.text_at("kind") == "Secret");
    let encoded = secrets.flat_map(|root| root.node().get("data").entries());
    encoded.map(|entry| decoded(entry.text()).into_owned()).chain(secrets_in(&output.source.text)).collect()
}

/// A secret, and the parts of it that a parser's message may quote: a word of it, or its start.
pub(crate) fn with_fragments(secret: String) -> Vec<String> {
    /// Go's YAML parser cuts a longer value to this and `...`.
    const QUOTED_CHARACTERS: usize = 7;
    let words = secret.split(|c: char| !c.is_alphanumeric()).map(String::from);
    let start = format!("{}...", clip(&secret, QUOTED_CHARACTERS));
    words.chain([start, secret.clone()]).collect()
}

pub(crate) fn is_harmless(built: Node<'_>) -> bool {
    let is_in_secret = built.parent().parent().get("kind").text() == "Secret" && built.parent().key() != "metadata";
    let name = if built.key() == "value" { built.parent().name() } else { built.key() };
    built.text().is_empty() || (!is_in_secret && may_print(name, built.text()))
}

/// Of `KEY=value` or `"value"`, the value.
pub(crate) fn value_of(written: &str) -> String {
    let value =
        written.split_once('=').filter(|(_, value)| value.len() >= MIN_BYTES).map_or(written, |(_, value)| value);
    value.trim_matches(['"', '\'']).into()
}
