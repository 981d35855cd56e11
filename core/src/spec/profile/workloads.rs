//! Custom resources that run pods.

use serde::{Deserialize, Serialize};

use super::Profile;
use crate::k8s::Kind;
use crate::k8s::names::{self, Format};
use crate::syntax::{FieldErrors, Path, show};

/// A custom resource that holds a pod template, and is judged as a workload.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct CustomWorkload {
    /// Its API group, such as `apps.kruise.io`.
    pub group: String,
    /// Its API version. Without it, Kubewarden's audit skips the kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Its kind, such as `CloneSet`.
    pub kind: String,
    /// Its resource name, such as `clonesets`.
    pub plural: String,
    /// The path of its pod template, such as `spec.template`.
    pub template: String,
    /// Whether its pods serve requests, and so need probes and a Service.
    #[serde(default = "yes")]
    pub serves: bool,
}

fn yes() -> bool {
    true
}

/// A [`CustomWorkload`] of the profile, or one that the standard names.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CustomKind<'a> {
    pub group: &'a str,
    pub version: Option<&'a str>,
    pub kind: &'a str,
    pub plural: &'a str,
    pub template: &'a str,
    pub serves: bool,
    /// Whether its template is known to be Kubernetes' own type. Others, as Knative's, have fields and defaults of their own.
    pub is_plain: bool,
}

const IN_THE_STANDARD: [CustomKind<'static>; 2] = [
    CustomKind {
        group: "argoproj.io",
        version: Some("v1alpha1"),
        kind: "Rollout",
        plural: "rollouts",
        template: "spec.template",
        serves: true,
        is_plain: true,
    },
    CustomKind {
        group: "keda.sh",
        version: Some("v1alpha1"),
        kind: "ScaledJob",
        plural: "scaledjobs",
        template: "spec.jobTargetRef.template",
        serves: false,
        is_plain: true,
    },
];

const GROUP: Format = Format {
    holds: |group| group.contains('.') && (names::SUBDOMAIN.holds)(group),
    allowed: "the part of its `apiVersion` before the `/`, such as `apps.kruise.io`",
};
const VERSION: Format =
    Format { holds: names::SERVICE.holds, allowed: "the part of its `apiVersion` after the `/`, such as `v1alpha1`" };
const KIND: Format = Format { holds: is_word, allowed: "letters and digits, such as `CloneSet`" };
const TEMPLATE: Format =
    Format { holds: |path| path.split('.').all(is_word), allowed: "keys with dots between, such as `spec.template`" };

fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

impl Profile {
    pub(crate) fn custom_kinds(&self) -> impl Iterator<Item = CustomKind<'_>> {
        let added =
            self.workload_kinds.iter().map(|CustomWorkload { group, version, kind, plural, template, serves }| {
                CustomKind {
                    group,
                    version: version.as_deref(),
                    kind,
                    plural,
                    template,
                    serves: *serves,
                    is_plain: false,
                }
            });
        IN_THE_STANDARD.into_iter().chain(added)
    }

    pub(super) fn check_workload_kinds(&self, errors: &mut FieldErrors) {
        for (index, CustomWorkload { group, version, kind, plural, template, .. }) in
            self.workload_kinds.iter().enumerate()
        {
            let path = Path::from("workloadKinds").index(index);
            errors.require_format(path.key("group"), group, GROUP);
            if let Some(version) = version {
                errors.require_format(path.key("version"), version, VERSION);
            }
            errors.require_format(path.key("kind"), kind, KIND);
            errors.require_format(path.key("plural"), plural, names::LABEL);
            errors.require_format(path.key("template"), template, TEMPLATE);
            let mut earlier = self.custom_kinds().take(IN_THE_STANDARD.len() + index);
            if Kind::identify(group, kind).is_some() || earlier.any(|known| known.group == group && known.kind == kind)
            {
                errors.add(path.key("kind"), format!("{} is known already", show(kind)), "take this entry out");
            }
        }
    }
}
