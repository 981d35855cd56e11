//! What a live object has that nobody wrote, where `managedFields` cannot tell: defaults, and the deployers' bookkeeping.

use crate::jobs::operator;
use crate::k8s::defaults;
use crate::model::injected;
use crate::syntax::Node;
use crate::trace::ORIGIN;

/// Beyond those that the rules know, and in the same form: for each owner, `key=default` with spaces between.
const DEFAULTS: [(&str, &str); 18] = [
    ("pod", "enableServiceLinks=true preemptionPolicy=PreemptLowerPriority priority=0"),
    ("Service", "externalTrafficPolicy=Cluster allocateLoadBalancerNodePorts=true ipFamilyPolicy=SingleStack"),
    ("clientIP", "timeoutSeconds=10800"),
    ("Job", "completions=1 podReplacementPolicy=Failed"),
    ("StatefulSet", "maxUnavailable=1"),
    ("volumeClaimTemplates", "apiVersion=v1 kind=PersistentVolumeClaim volumeMode=Filesystem"),
    ("volumeClaimTemplate", "volumeMode=Filesystem"),
    ("PersistentVolumeClaim", "volumeMode=Filesystem"),
    ("HorizontalPodAutoscaler", "minReplicas=1"),
    ("scaleUp", "selectPolicy=Max stabilizationWindowSeconds=0"),
    ("scaleDown", "selectPolicy=Max"),
    ("roleRef", "apiGroup=rbac.authorization.k8s.io"),
    ("subjects", "apiGroup=rbac.authorization.k8s.io"),
    ("ExternalSecret", "refreshInterval=1h refreshInterval=1h0m0s"),
    ("target", "creationPolicy=Owner deletionPolicy=Retain"),
    ("template", "engineVersion=v2 mergePolicy=Replace"),
    ("remoteRef", REMOTE_REFERENCE),
    ("extract", REMOTE_REFERENCE),
];
const REMOTE_REFERENCE: &str =
    "conversionStrategy=Default decodingStrategy=None metadataPolicy=None nullBytePolicy=Ignore";

/// Defaults that are lists, by owner and key, as JSON with its keys in order.
const DEFAULT_LISTS: [(&str, &str, &str); 3] = [
    (
        "HorizontalPodAutoscaler",
        "metrics",
        r#"[{"resource":{"name":"cpu","target":{"averageUtilization":80,"type":"Utilization"}},"type":"Resource"}]"#,
    ),
    (
        "scaleUp",
        "policies",
        r#"[{"periodSeconds":15,"type":"Pods","value":4},{"periodSeconds":15,"type":"Percent","value":100}]"#,
    ),
    ("scaleDown", "policies", r#"[{"periodSeconds":15,"type":"Percent","value":100}]"#),
];

/// How the keys of labels and annotations begin with which a deployer or a controller keeps track of an object.
const TRACKING: [&str; 18] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "kubectl.kubernetes.io/restartedAt",
    "kubernetes.io/change-cause",
    "kubernetes.io/metadata.name",
    "deployment.kubernetes.io/",
    "deprecated.daemonset.template.generation",
    "meta.helm.sh/",
    "argocd.argoproj.io/instance",
    "argocd.argoproj.io/tracking-id",
    "argocd.argoproj.io/installation-id",
    "kustomize.toolkit.fluxcd.io/name",
    "helm.toolkit.fluxcd.io/name",
    "kapp.k14s.io/",
    "objectset.rio.cattle.io/",
    "skaffold.dev/run-id",
    "reloader.stakater.com/last-reloaded-from",
    "config.k8s.io/owning-inventory",
    ORIGIN,
];

/// Helm and Argo CD set these on the object itself, whatever its manifest says.
const OVERWRITTEN_LABELS: [&str; 2] = ["app.kubernetes.io/managed-by", "app.kubernetes.io/instance"];

/// Whether an entry of a live object is a record that is kept in it, so that the repository has no say in its value.
pub(super) fn is_record(entry: Node<'_>, root: Node<'_>) -> bool {
    let (key, holder) = (entry.key(), entry.parent());
    match holder.key() {
        "labels" if OVERWRITTEN_LABELS.contains(&key) && holder.parent().parent().is(&root) => true,
        "labels" | "annotations" => {
            TRACKING.iter().any(|start| key.starts_with(start)) || operator::is_bookkeeping(key, entry.text())
        }
        "metadata" if holder.parent().is(&root) => !matches!(key, "name" | "labels" | "annotations"),
        "selector" => key == "rollouts-pod-template-hash",
        _ if holder.parent().key() == "volumeClaimTemplates" => key == "status",
        _ => holder.is(&root) && matches!(key, "status" | "apiVersion" | "kind"),
    }
}

/// Whether an entry says what the API server fills in. `owner` is as the table of [`defaults`] calls its holder.
pub(super) fn is_default(entry: Node<'_>, owner: &str) -> bool {
    let (key, text, holder) = (entry.key(), entry.text(), entry.parent());
    let is_listed = |(known, list): &(&str, &str)| {
        *known == owner && list.split(' ').any(|default| default.split_once('=') == Some((key, text)))
    };
    let is_default_list = |(known, known_key, json): &(&str, &str, &str)| {
        (*known, *known_key) == (owner, key) && json.parse().ok() == Some(entry.to_json())
    };
    match (owner, key) {
        ("Service", "clusterIP") => text != "None",
        ("Service", "clusterIPs" | "ipFamilies") | ("Namespace", "finalizers") => true,
        ("NetworkPolicy", "policyTypes") => {
            let implied = if holder.get("egress").is_empty() { &["Ingress"][..] } else { &["Ingress", "Egress"] };
            entry.items().map(|item| item.text()).eq(implied.iter().copied())
        }
        _ => {
            defaults::default_value(owner, key, Some(holder)).is_some_and(|it| !text.is_empty() && it == text)
                || DEFAULTS.iter().any(is_listed)
                || DEFAULT_LISTS.iter().any(is_default_list)
        }
    }
}

/// Whether an entry of a mapping with free keys is a default, which the API server copies from elsewhere in the object.
pub(super) fn is_copied(entry: Node<'_>, kind: &str, root: Node<'_>) -> bool {
    let holder = entry.parent();
    let source = match (kind, holder.key()) {
        ("Pod", "requests") => holder.parent().get("limits"),
        ("Job" | "ReplicationController", "labels") if holder.parent().parent().is(&root) => {
            root.at("spec.template.metadata.labels")
        }
        ("ReplicationController", "selector") => root.at("spec.template.metadata.labels"),
        _ => return false,
    };
    source.entry(entry.key()).is_some_and(|original| original.text() == entry.text())
}

/// Whether an item was put into a list that `managedFields` gives whole to another, or by a program under any name.
pub(super) fn is_added_item(item: Node<'_>, list: &str, kind: &str) -> bool {
    match list {
        "env" => injected::is_reload_mark(item),
        "tolerations" => kind == "Pod" && item.get("key").text().starts_with("node.kubernetes.io/"),
        _ => false,
    }
}
