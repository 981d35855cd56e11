//! Opens a baseline that was made from a pipe, as in `kustomize build | plimsoll check -`.
//!
//! Its fingerprints have the names that objects were built with, and a target's have the names that they are written with. So
//! such an entry is matched by its words instead.

use serde::Deserialize;

use crate::engine::Finding;
use crate::verdict::built::AS_BUILT;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct PipedEntry {
    pub rule: String,
    object: Option<StoredObject>,
    path: String,
    message: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct StoredObject {
    kind: String,
    namespace: String,
    name: String,
}

impl PipedEntry {
    pub fn object(&self) -> Option<[&String; 3]> {
        self.object.as_ref().map(|StoredObject { kind, namespace, name }| [kind, namespace, name])
    }

    pub fn key(&self) -> Option<String> {
        let [kind, namespace, name] = self.object()?;
        Some([&*self.rule, kind, namespace, name, &self.path, &self.message].join("\n"))
    }
}

/// The key of the entry that a pipe would have given for a finding in one target.
pub(super) fn key_of(finding: &Finding) -> Option<String> {
    let (object, message) = (finding.object.as_ref()?, finding.message.split(AS_BUILT).next()?);
    Some([finding.rule, &object.kind, &object.namespace, &object.name, &finding.path, message].join("\n"))
}
