//! A plain Secret, which a person or another tool makes. plimsoll never writes one.

use serde_json::Value;

use super::{SecretRequest, SecretSource, SecretWriter, SyncedKeys};
use crate::k8s::Kind;
use crate::spec::Profile;
use crate::spec::platform::{Prerequisite, RuleNotes, notes};
use crate::syntax::Node;

pub(super) struct PlainSecret;

impl SecretSource for PlainSecret {
    fn id(&self) -> &'static str {
        "kubernetes"
    }

    fn keys(&self) -> &'static [&'static str] {
        &[]
    }

    fn store(&self, _: &Profile) -> &'static str {
        "the cluster's Secret"
    }

    fn caption(&self, _: &Profile) -> &'static str {
        "Secret"
    }

    fn kind(&self) -> Option<Kind> {
        None
    }

    fn synced_keys<'t>(&self, secret: Node<'t>, _: &str, _: &Profile) -> Option<SyncedKeys<'t>> {
        let entries = secret.get("data").entries().chain(secret.get("stringData").entries());
        let known: Vec<_> = entries.map(|entry| entry.key()).collect();
        // An empty one is there for something else to fill.
        (!known.is_empty()).then_some(SyncedKeys { known, unmounted: Vec::new() })
    }

    fn notes(&self) -> RuleNotes {
        notes(&[
            (
                "secret-key",
                "The keys are those of the Secret itself, where it is among the files, as one that SOPS has encrypted is.",
            ),
            ("secret-mount", "This rule is off, since a plain Secret needs no mount."),
            ("secret-source", "The hash that kustomize appends to a Secret's name is fine."),
        ])
    }
}

impl SecretWriter for PlainSecret {
    fn spec(&self, _: &SecretRequest<'_>) -> Result<Value, String> {
        Err("a Secret's values never belong in a manifest".into())
    }

    fn prerequisites(&self, request: &SecretRequest<'_>) -> Vec<Prerequisite> {
        let (secret, namespace) = (request.secret(), request.agent.namespace);
        let files = request.keys.iter().map(|key| format!("--from-file={key}=\"$FOLDER/{key}\""));
        let lines: Vec<_> =
            [format!("kubectl -n {namespace} create secret generic {secret}")].into_iter().chain(files).collect();
        vec![Prerequisite::made_by(format!("Secret `{secret}`, from a folder FOLDER with a file for each key"), &lines)]
    }
}
