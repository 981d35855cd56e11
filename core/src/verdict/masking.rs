//! A values file or a patch may hold a secret under a harmless key. Only what was built from it shows that it is one.

use std::collections::BTreeSet;

use crate::redact::redact;
use crate::secrets::{decoded, may_print};
use crate::store::selection::is_kustomization;
use crate::store::{Store, paths};
use crate::syntax::Node;
use crate::targets::Target;

/// A shorter text would hide too much that is no secret.
pub(crate) const MIN_BYTES: usize = 4;

/// Texts that are hidden wherever they stand.
#[derive(Clone, Debug, Default)]
pub struct Masks(pub(crate) BTreeSet<String>);

impl Masks {
    pub(crate) fn new(secrets: impl IntoIterator<Item = String>) -> Self {
        Self(secrets.into_iter().collect())
    }

    /// Like [`redact`](crate::redact), with these texts hidden too.
    pub fn redact(&self, text: &str) -> String {
        self.hide(redact(text))
    }

    pub(crate) fn hide(&self, text: String) -> String {
        let mut longest_first: Vec<_> = self.0.iter().filter(|secret| secret.len() >= MIN_BYTES).collect();
        longest_first.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        let stars = |secret: &str| secret.chars().map(|c| if c.is_whitespace() { c } else { '*' }).collect::<String>();
        longest_first
            .into_iter()
            .fold(text, |text, secret| if text.contains(secret) { text.replace(secret, &stars(secret)) } else { text })
    }
}

/// Keys of a patch whose values say what it does, and to what. A secret beside them hides the whole patch.
const PATCH_KEYS: [&str; 5] = ["op", "path", "from", "kind", "apiVersion"];

/// What [`redact`] hides on each line. Of a hidden patch or file within a string, that is the values.
pub(crate) fn secrets_in(text: &str) -> Vec<String> {
    let shown = redact(text);
    let on_line = |(written, shown): (&str, &str)| {
        let hidden: String =
            written.chars().zip(shown.chars()).map(|(own, shown)| if shown == '*' { own } else { ' ' }).collect();
        let is_whole_line = hidden.trim() == written.trim();
        let value = match hidden.trim().trim_start_matches("- ").split_once(": ").filter(|_| is_whole_line) {
            Some((key, _)) if PATCH_KEYS.contains(&key) => "",
            Some((key, value)) if key.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) => value,
            _ => &hidden,
        };
        Some(value.trim().trim_matches(['"', '\'']).to_owned()).filter(|value| !value.is_empty())
    };
    text.lines().zip(shown.lines()).filter_map(on_line).collect()
}

/// Each line and each value of the files that a target's `secretGenerator`s read, whatever their keys and encoding.
pub(super) fn secrets_of_generators(target: &Target, store: &Store) -> Vec<String> {
    let mut secrets = Vec::new();
    for path in target.inputs.used.iter().filter(|path| is_kustomization(path.as_ref())) {
        let generators = store.root(path).map(|root| root.items_at("secretGenerator")).unwrap_or_default();
        let entries =
            generators.iter().flat_map(|it| [it.items_at("envs"), it.items_at("files"), Vec::from_iter(it.at("env"))]);
        let named =
            entries.flatten().filter_map(|entry| paths::join(paths::parent(path), entry.text().rsplit('=').next()?));
        for file in named.filter_map(|path| store.get(&path)) {
            let lines = file.source.text.lines().map(str::trim);
            secrets.extend(lines.flat_map(|line| [line.to_owned(), value_of(line)]));
        }
    }
    secrets
}

/// Those in a target's output, with what a Secret's `data` stands for: a chart encodes what its values have in the open.
pub(crate) fn secrets_in_output(target: &Target) -> Vec<String> {
    let Some(output) = target.output().filter(|_| !target.is_deployed_as_written()) else { return Vec::new() };
    let secrets = output.documents.iter().filter(|root| root.text_at("kind") == "Secret");
    let encoded = secrets.flat_map(|root| root.node().get("data").entries());
    encoded
        .map(|entry| decoded(entry.text()).into_owned())
        .chain(output.files.iter().flat_map(|file| secrets_in(&file.source.text)))
        .flat_map(with_words)
        .collect()
}

/// The source may have a secret on other lines than the output does.
fn with_words(secret: String) -> Vec<String> {
    secret.split_whitespace().map(|word| word.trim_matches(['"', '\'']).to_owned()).collect()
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
