//! External Secrets. Its controller reads the store and writes the Secret, so a pod mounts nothing.

use serde_json::{Value, json};

use super::{MakerFault, SecretRequest, SecretSource, SecretWriter, SyncedKeys};
use crate::k8s::{Kind, names};
use crate::spec::Profile;
use crate::spec::platform::{Prerequisite, RuleNotes, notes};
use crate::syntax::{FieldErrors, Format, Node, show};

pub(super) struct ExternalSecrets;

const STORE: Format = Format {
    holds: |store| matches!(store.split_once('/'), Some(("SecretStore" | "ClusterSecretStore", name)) if (names::SUBDOMAIN.holds)(name)),
    allowed: "`ClusterSecretStore/name` or `SecretStore/name`",
};

impl SecretSource for ExternalSecrets {
    fn id(&self) -> &'static str {
        "external-secrets"
    }

    fn keys(&self) -> &'static [&'static str] {
        &["store", "path"]
    }

    fn store(&self, _: &Profile) -> &'static str {
        "the secret store"
    }

    fn caption(&self, _: &Profile) -> &'static str {
        "Secret store"
    }

    fn kind(&self) -> Option<Kind> {
        Some(Kind::ExternalSecret)
    }

    fn synced_keys<'t>(&self, object: Node<'t>, secret: &str, _: &Profile) -> Option<SyncedKeys<'t>> {
        let (spec, target) = (object.get("spec"), object.at("spec.target"));
        if target.get("name").text_or(secret) != secret {
            return Some(SyncedKeys::default());
        }
        let template = target.get("template");
        // A template's keys take the place of the fetched ones, unless it asks for both.
        let keeps_fetched = template.get("data").is_empty() || template.get("mergePolicy").text() == "Merge";
        let has_other_keys = !template.get("templateFrom").is_empty()
            || !matches!(target.get("creationPolicy").text(), "" | "Owner" | "Orphan")
            || (keeps_fetched && !spec.get("dataFrom").is_empty());
        let fetched = spec
            .get("data")
            .items()
            .filter(|entry| keeps_fetched && entry.get("remoteRef").exists())
            .map(|entry| entry.get("secretKey").text());
        let known = fetched.chain(template.get("data").entries().map(|entry| entry.key())).collect();
        (!has_other_keys).then_some(SyncedKeys { known, unmounted: Vec::new() })
    }

    fn remote_names<'t>(&self, object: Node<'t>, _: &Profile) -> Vec<(Node<'t>, &'t str)> {
        let one_by_one = object.at("spec.data").items().map(|entry| entry.at("remoteRef.key"));
        // A search may find any secret, so it counts as a name that is nobody's.
        let in_bulk =
            object.at("spec.dataFrom").items().map(|it| it.get("find").present().unwrap_or(it.at("extract.key")));
        one_by_one.chain(in_bulk).filter_map(Node::present).map(|name| (name, name.text_or("*"))).collect()
    }

    fn faults<'t>(&self, object: Node<'t>, profile: &Profile) -> Vec<MakerFault<'t>> {
        let Some(wanted) = &profile.secrets.store else { return Vec::new() };
        let fault = |at: Node<'t>| {
            let found = format!("{}/{}", at.get("kind").text_or("SecretStore"), at.name());
            let words =
                || (format!("reads from {}", show(&found)), format!("use {}, the platform's store", show(wanted)));
            (found != *wanted).then(words).map(|(message, help)| MakerFault { at, message, help })
        };
        object
            .get("spec")
            .descendants()
            .filter(|it| matches!(it.key(), "secretStoreRef" | "storeRef"))
            .filter_map(fault)
            .collect()
    }

    fn check(&self, profile: &Profile, errors: &mut FieldErrors) {
        errors.require_each("secrets.store", profile.secrets.store.as_slice(), STORE);
        if !profile.secrets.has_one_secret_an_agent() {
            profile.secrets.require_key_in_path(errors);
        }
    }

    fn notes(&self) -> RuleNotes {
        notes(&[
            (
                "secret-key",
                "The keys are those of the ExternalSecret's `data`, or of its template. One that has `dataFrom` or \
                 `templateFrom`, or that merges into a Secret, does not list all its keys, so none is checked.",
            ),
            ("secret-mount", "This rule is off, since External Secrets writes the Secret without any mount."),
        ])
    }
}

impl SecretWriter for ExternalSecrets {
    fn spec(&self, request: &SecretRequest<'_>) -> Result<Value, String> {
        let store = request.profile.secrets.store.as_ref().and_then(|store| store.split_once('/'));
        let (kind, name) = store.ok_or("the profile has no `secrets.store`")?;
        let entry = |key: &&str| {
            let mut reference = json!({"key": request.remote_name(key)});
            if request.profile.secrets.has_one_secret_an_agent() {
                reference["property"] = json!(key);
            }
            json!({"secretKey": key, "remoteRef": reference})
        };
        Ok(json!({
            "refreshInterval": "1h",
            "secretStoreRef": {"kind": kind, "name": name},
            "target": {"name": request.secret()},
            "data": request.keys.iter().map(entry).collect::<Vec<_>>(),
        }))
    }

    fn prerequisites(&self, request: &SecretRequest<'_>) -> Vec<Prerequisite> {
        let store =
            request.profile.secrets.store.as_ref().map_or("the secret store".into(), |store| format!("`{store}`"));
        let in_store = |key: &&str| {
            let secret = format!("the secret `{}` in {store}", request.remote_name(key));
            let is_property = request.profile.secrets.has_one_secret_an_agent();
            Prerequisite::new(if is_property { format!("the key `{key}` of {secret}") } else { secret })
        };
        request.keys.iter().map(in_store).collect()
    }
}
