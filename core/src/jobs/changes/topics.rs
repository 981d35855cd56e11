//! Puts a changed field in the standard's terms.

use serde_json::Value;

use super::Topic;
use super::delta::{FieldDelta, FieldStep, path_text};
use super::pod::AgentPod;
use crate::spec::Identity;
use crate::spec::standard::{OTEL_ATTRIBUTES, WAIVERS, WAIVERS_UNTIL};

/// Names the fields of one object.
pub(super) struct FieldNamer<'a> {
    /// What the object is called where its field has no better name.
    pub object: &'a str,
    pub kind: &'a str,
    pub name: &'a str,
    /// The agent's pod on each side that has one.
    pub pods: &'a [&'a AgentPod],
    /// How many steps lead to the pod template, if this is the agent's workload.
    pub template_depth: Option<usize>,
}

impl FieldNamer<'_> {
    pub fn name_of(&self, delta: &FieldDelta) -> (Topic, String) {
        let path: Vec<_> = delta.path.iter().map(FieldStep::text).collect();
        let in_object = |topic| (topic, format!("{} {}", self.object, path_text(&delta.path)).trim().to_owned());
        match (self.kind, &path[..]) {
            (_, ["metadata", "annotations", WAIVERS]) => (Topic::Waivers, "waiver".into()),
            (_, ["metadata", "annotations", WAIVERS_UNTIL]) => (Topic::Waivers, "last day of waivers".into()),
            _ if let Some(depth) = self.template_depth => self.in_pod(&delta.path[depth..], delta),
            (_, ["spec", "replicas"]) => (Topic::Replicas, "replicas".into()),
            ("ServiceAccount", ["metadata", "annotations", key]) if Self::is_of_identity(key) => {
                (Topic::Identity, (*key).into())
            }
            (_, ["metadata", "name"]) if delta.before.is_null() || delta.after.is_null() => {
                (self.topic(), self.kind.into())
            }
            (_, ["metadata" | "apiVersion" | "kind", ..]) => in_object(Topic::Other),
            ("ConfigMap", ["data" | "binaryData", key]) if self.is_mounted() => (Topic::Files, (*key).into()),
            ("ConfigMap", ["data", key]) => self.variable(key, ""),
            _ => in_object(self.topic()),
        }
    }

    fn topic(&self) -> Topic {
        match self.kind {
            "HorizontalPodAutoscaler" | "ScaledObject" => Topic::Replicas,
            "ServiceAccount" | "Role" | "RoleBinding" | "ClusterRole" | "ClusterRoleBinding" => Topic::Identity,
            "Secret" | "SecretProviderClass" | "ExternalSecret" | "SealedSecret" => Topic::Secrets,
            "Service" | "Ingress" | "HTTPRoute" | "NetworkPolicy" | "CiliumNetworkPolicy" => Topic::Network,
            _ => Topic::Other,
        }
    }

    /// `steps` start at the pod template.
    fn in_pod(&self, steps: &[FieldStep], delta: &FieldDelta) -> (Topic, String) {
        let path: Vec<_> = steps.iter().map(FieldStep::text).collect();
        let below = |start: usize| path_text(&steps[start..]);
        let in_pod = |topic| (topic, format!("pod {}", below(usize::from(path.len() > 1))));
        match path[..] {
            ["spec", "containers" | "initContainers", name, _, ..] => {
                let is_agent = self.pods.iter().any(|pod| pod.container == name);
                let (topic, field) = self.in_container(&steps[3..], delta);
                (topic, if is_agent { field } else { format!("{field} of container {name}") })
            }
            ["spec", "serviceAccountName" | "serviceAccount"] => (Topic::Identity, "service account".into()),
            ["spec", "automountServiceAccountToken"] => in_pod(Topic::Identity),
            ["metadata", _, key] if Self::is_of_identity(key) => (Topic::Identity, key.into()),
            ["spec", "volumes", ..] if speaks_of(delta, &["secret", "csi"]) => (Topic::Secrets, below(1)),
            ["spec", "volumes", ..] if speaks_of(delta, &["serviceAccountToken"]) => (Topic::Identity, below(1)),
            ["spec", "volumes", ..] => (Topic::Files, below(1)),
            ["spec", "imagePullSecrets", ..] => (Topic::Secrets, below(1)),
            ["spec", "hostNetwork" | "hostAliases" | "dnsPolicy" | "dnsConfig", ..] => in_pod(Topic::Network),
            _ => in_pod(Topic::Other),
        }
    }

    fn in_container(&self, steps: &[FieldStep], delta: &FieldDelta) -> (Topic, String) {
        let (path, field): (Vec<_>, _) = (steps.iter().map(FieldStep::text).collect(), path_text(steps));
        match path[..] {
            ["image"] => (Topic::Image, field),
            ["resources", "requests", name] => (Topic::Size, format!("{name} request")),
            ["resources", "limits", name] => (Topic::Size, format!("{name} limit")),
            ["env", name] if speaks_of(delta, &["secretKeyRef"]) => (Topic::Secrets, name.into()),
            ["env", name] => self.variable(name, " in env"),
            ["env", OTEL_ATTRIBUTES, attribute] => (Topic::Settings, format!("telemetry's {attribute}")),
            ["envFrom", ..] if speaks_of(delta, &["secretRef"]) => (Topic::Secrets, field),
            ["envFrom", ..] => (Topic::Settings, field),
            ["volumeMounts", ..] => (Topic::Files, field),
            ["ports", ..] => (Topic::Network, field),
            _ => (Topic::Other, format!("container {field}")),
        }
    }

    /// `place` tells a variable that is set inline from one of the same name in a ConfigMap.
    fn variable(&self, name: &str, place: &str) -> (Topic, String) {
        let is_set_by_webhook = |pod: &&AgentPod| pod.identity_variables.contains(&name);
        let topic = if self.pods.iter().any(|pod| pod.model_keys.iter().any(|key| key == name)) {
            Topic::Model
        } else if self.pods.iter().any(is_set_by_webhook) {
            Topic::Identity
        } else {
            Topic::Settings
        };
        (topic, format!("{name}{place}"))
    }

    fn is_mounted(&self) -> bool {
        self.pods.iter().any(|pod| pod.mounted_maps.iter().any(|name| name == self.name))
    }

    /// Whether a label or an annotation is in the domain of those that bind a cloud identity, on any platform.
    fn is_of_identity(key: &str) -> bool {
        let domain = |key: &'static str| key.split_inclusive('/').next();
        let rows = Identity::rows().iter();
        let keys = rows.flat_map(|row| [row.pod_label, row.binding.as_ref().map(|binding| binding.annotation)]);
        keys.flatten().filter_map(domain).any(|domain| key.starts_with(domain))
    }
}

/// Whether one of the keys is on the way to a changed field, or in its value.
fn speaks_of(delta: &FieldDelta, keys: &[&str]) -> bool {
    fn has_key(value: &Value, keys: &[&str]) -> bool {
        match value {
            Value::Object(fields) => fields.iter().any(|(key, field)| keys.contains(&&**key) || has_key(field, keys)),
            Value::Array(items) => items.iter().any(|item| has_key(item, keys)),
            _ => false,
        }
    }
    delta.path.iter().any(|step| matches!(step, FieldStep::Key(key) if keys.contains(&&**key)))
        || has_key(&delta.before, keys)
        || has_key(&delta.after, keys)
}
