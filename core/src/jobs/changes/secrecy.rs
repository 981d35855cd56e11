//! Which changed values may be secrets. A diff shows any field of any kind, so this errs further toward hiding than a finding does.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::delta::FieldStep;
use crate::k8s::Kind;
use crate::k8s::defaults::is_among;
use crate::redact::holds_secret;
use crate::secrets::{decoded, in_secret_entry, is_sensitive_name, may_print, mentions_credential};
use crate::spec::to_yaml;
use crate::store::paths::is_yaml;
use crate::syntax::{Node, json_text};
use crate::unit::FileResolver;
use crate::verdict::masking::{MIN_BYTES, secrets_in};

/// Where a deployer's object has what it gives to a chart or a template.
const INPUTS: &str = "values valuesObject parameters substitute elements patches";
/// What stands below a key with one of these in it is withheld, unless it only names something.
const SECRET_SECTIONS: [&str; 6] = ["passw", "credential", "apikey", "api_key", "api-key", "requirepass"];
/// Among a deployer's inputs, these count too. Elsewhere they mostly hold references.
const SECTIONS_OF_INPUTS: [&str; 2] = ["secret", "auth"];

/// The texts that are secrets in one place, and so are withheld in every other.
pub(super) struct Withholding<'a> {
    /// Those of all Secrets in sight.
    known: &'a BTreeSet<String>,
    /// Those among the objects at hand.
    own: BTreeSet<String>,
}

impl<'a> Withholding<'a> {
    pub fn new<'v>(known: &'a BTreeSet<String>, objects: impl Iterator<Item = &'v Value>) -> Self {
        let objects = objects.filter(|object| object["kind"] != "Secret");
        Self { known, own: objects.flat_map(|object| secrets_in(&to_yaml(object))).collect() }
    }

    pub fn is_secret(&self, kind: &str, path: &[FieldStep], value: &Value) -> bool {
        let key = path.iter().rfind(|step| matches!(step, FieldStep::Key(_))).map_or("", FieldStep::text);
        let top = path.first().map_or("", FieldStep::text);
        if kind == "Secret" && !matches!(top, "apiVersion" | "kind" | "metadata" | "type" | "immutable") {
            return true;
        }
        match value {
            Value::Bool(_) => false,
            // A tag often looks random, and is no secret.
            Value::String(image) if key == "image" && image.contains([':', '/']) => mentions_credential(image),
            _ if key.ends_with("/last-applied-configuration") || self.has_secret(value) => true,
            _ if is_input(kind, path, value) && self.may_feed_secret(path, value) => true,
            _ if is_in_secret_section(kind, path, value) => true,
            Value::Object(_) | Value::Array(_) => holds_secret(&to_yaml(&json!({key: in_place(path, value)}))),
            Value::String(text) if text.lines().any(sets_secret) => true,
            _ => !may_print(name_of(path, key), &json_text(value)),
        }
    }

    /// Whether it has one of the texts in it.
    pub fn has_secret(&self, value: &Value) -> bool {
        let is_in =
            |text: &str| self.known.iter().chain(&self.own).any(|it| it.len() >= MIN_BYTES && text.contains(it));
        match value {
            Value::Object(fields) => fields.values().any(|field| self.has_secret(field)),
            Value::Array(items) => items.iter().any(|item| self.has_secret(item)),
            Value::Null | Value::Bool(_) => false,
            _ => is_in(&json_text(value)),
        }
    }

    /// A chart or a template may put any input into a Secret, as a whole value or as a part of one.
    fn may_feed_secret(&self, path: &[FieldStep], value: &Value) -> bool {
        let text = json_text(value);
        let keys = text.split(['\n', ',', '{']).filter_map(|line| Some(line.split_once(':')?.0.trim()));
        let mut keys = path.iter().map(FieldStep::text).chain(keys.filter(|key| !key.contains(' ')));
        let mut words = text.split(|c: char| c.is_whitespace() || "\"',:=[]{}".contains(c));
        keys.any(|key| has_word(key, &SECRET_SECTIONS) || has_word(key, &SECTIONS_OF_INPUTS))
            || words.any(|word| word.len() >= MIN_BYTES && self.known.iter().any(|secret| secret.contains(word)))
    }
}

/// What the unit's Secrets hold, but for a host, a port or a user's name that is kept beside the password.
pub(super) fn secret_values<'t>(files: &FileResolver<'t>) -> impl Iterator<Item = String> {
    let secrets = files.objects.iter().filter(|object| object.kind == Some(Kind::Secret));
    let entries = secrets.flat_map(|it| ["data", "stringData"].map(|key| it.root.get(key).entries())).flatten();
    entries.flat_map(|entry: Node<'_>| {
        let plain = if entry.parent().key() == "data" { decoded(entry.text()) } else { entry.text().into() };
        let whole = in_secret_entry(entry.key(), &plain).then_some([entry.text(), plain.trim()]).into_iter().flatten();
        whole.chain(passwords_in(&plain)).map(String::from).collect::<Vec<_>>()
    })
}

/// That of a URL, and the value of each sensitive setting in a file or a connection string.
fn passwords_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', ';', '&', ',']).filter_map(|part| {
        let in_url = || Some(part.split_once("://")?.1.rsplit_once('@')?.0.split_once(':')?.1);
        let is_around = |c: char| c.is_whitespace() || "\"'{}".contains(c);
        let setting = || part.split_once(['=', ':']).filter(|(key, _)| is_sensitive_name(key.trim_matches(is_around)));
        in_url().or_else(|| Some(setting()?.1.trim_matches(is_around)))
    })
}

fn has_word(key: &str, words: &[&str]) -> bool {
    words.iter().any(|word| key.to_ascii_lowercase().contains(word))
}

/// Such as `password: {value: …}` or `passwords: […]`. A key right above a plain value is judged by [`may_print`].
fn is_in_secret_section(kind: &str, path: &[FieldStep], value: &Value) -> bool {
    let keys = path.iter().filter(|step| matches!(step, FieldStep::Key(_))).map(FieldStep::text);
    let keys: Vec<_> = keys.collect();
    let is_plain_value = matches!(path.last(), Some(FieldStep::Key(_))) && !value.is_array() && !value.is_object();
    let above = &keys[..keys.len() - usize::from(is_plain_value)];
    let only_names = keys.iter().any(|key| key.ends_with("Ref")) || keys.last().is_some_and(|key| key.ends_with("ame"));
    !kind.is_empty() && !only_names && above.iter().any(|key| has_word(key, &SECRET_SECTIONS))
}

/// A line of a file such as `api_keys:`, `requirepass …` or `machine a login b password …`.
fn sets_secret(line: &str) -> bool {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [section] => section.ends_with(':') && has_word(section, &SECRET_SECTIONS),
        [key, _] => !key.ends_with([':', '=']) && has_word(key, &SECRET_SECTIONS),
        ["machine" | "default" | "login", .., "password", _] => true,
        _ => false,
    }
}

/// A ConfigMap may hold a release's values too.
fn is_input(kind: &str, path: &[FieldStep], value: &Value) -> bool {
    match kind {
        "ConfigMap" => path.last().is_some_and(|key| key.text().starts_with("values") && is_yaml(key.text())),
        "Application" | "ApplicationSet" | "HelmRelease" | "Kustomization" => {
            !value.is_string() || path.iter().any(|step| is_among(INPUTS, step.text()))
        }
        _ => false,
    }
}

/// The `value` of a named item goes by that name.
fn name_of<'a>(path: &'a [FieldStep], key: &'a str) -> &'a str {
    match path {
        [.., FieldStep::Item(name), _] if key == "value" => name,
        // A profile's name for the Secret.
        [_] if key == "secret" => "",
        _ => key,
    }
}

/// An item is read as one of a list, and by its `key` if it has no name.
fn in_place(path: &[FieldStep], value: &Value) -> Value {
    match (path.last(), value) {
        (Some(FieldStep::Item(_)), Value::Object(fields))
            if fields.contains_key("key") && !fields.contains_key("name") =>
        {
            json!([value, {"name": fields["key"], "value": value["value"]}])
        }
        (Some(FieldStep::Item(_)), _) => json!([value]),
        _ => value.clone(),
    }
}
