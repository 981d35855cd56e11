//! What a repository deploys, where nothing else in it says so.

use serde::{Deserialize, Serialize};

use super::Profile;
use crate::k8s::names::{self, Format};
use crate::syntax::{FieldErrors, Path};

/// A kustomization, a chart or a folder of manifests, as it is deployed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DeclaredTarget {
    /// The folder, relative to the profile.
    pub path: String,
    /// Helm values files, relative to the profile. Later ones win.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
    /// The default namespace, and the Helm release's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The Helm release's name. Default: the chart's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
}

const RELATIVE_PATH: Format = Format {
    holds: |path| !path.is_empty() && !path.starts_with('/') && !path.contains("://"),
    allowed: "a path from the profile's folder",
};

impl Profile {
    pub(super) fn check_targets(&self, errors: &mut FieldErrors) {
        for (index, DeclaredTarget { path, values, namespace, release }) in self.targets.iter().enumerate() {
            let entry = Path::from("targets").index(index);
            errors.require_format(entry.key("path"), path, RELATIVE_PATH);
            for (index, file) in values.iter().enumerate() {
                errors.require_format(entry.key("values").index(index), file, RELATIVE_PATH);
            }
            namespace.iter().for_each(|name| errors.require_format(entry.key("namespace"), name, names::LABEL));
            release.iter().for_each(|name| errors.require_format(entry.key("release"), name, names::SUBDOMAIN));
        }
    }
}
