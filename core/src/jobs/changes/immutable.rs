//! The fields that the API server lets nobody change, once their object exists.

use serde_json::Value;

use super::delta::{FieldDelta, FieldStep};
use super::random::STAND_IN;
use crate::k8s::defaults::is_among;
use crate::k8s::quantity;
use crate::spec::standard::HOOKS;
use crate::syntax::json_text;

const STATEFUL_SET_MAY_CHANGE: &str = "replicas ordinals template updateStrategy persistentVolumeClaimRetentionPolicy minReadySeconds revisionHistoryLimit";
const JOB_FIXED: &str =
    "template selector completionMode podFailurePolicy backoffLimitPerIndex managedBy successPolicy";
/// Writing one of these out, or leaving it out, changes nothing.
const DEFAULTS: &str = "OrderedReady NonIndexed Filesystem Opaque";

/// Whether applying `after` over `before` fails because of this field.
pub(super) fn is_refused(before: &Value, after: &Value, delta: &FieldDelta) -> bool {
    let (old, new) = (json_text(&delta.before), json_text(&delta.after));
    let is_default =
        (delta.before.is_null() && is_among(DEFAULTS, &new)) || (delta.after.is_null() && is_among(DEFAULTS, &old));
    if is_default || is_made_anew(before, after) {
        return false;
    }
    let path: Vec<_> = delta.path.iter().map(FieldStep::text).collect();
    match (before["kind"].as_str().unwrap_or_default(), &path[..]) {
        ("Deployment" | "DaemonSet" | "ReplicaSet", ["spec", "selector", ..]) => true,
        ("StatefulSet", ["spec", key, ..]) => !is_among(STATEFUL_SET_MAY_CHANGE, key),
        ("Job", ["spec", "completions"]) => after["spec"]["completionMode"] != "Indexed",
        ("Job", ["spec", key, ..]) => is_among(JOB_FIXED, key),
        ("Pod", ["spec", .., "image"] | ["spec", "activeDeadlineSeconds" | "tolerations", ..]) => false,
        ("Pod", ["spec", ..]) => true,
        // A Service that names no address keeps the one that it has.
        ("Service", ["spec", "clusterIP"]) => !delta.after.is_null() && after["spec"]["type"] != "ExternalName",
        ("ConfigMap" | "Secret", ["data" | "binaryData" | "stringData" | "immutable", ..]) => {
            before["immutable"] == true
        }
        ("Secret", ["type"]) | ("RoleBinding" | "ClusterRoleBinding", ["roleRef", ..]) => true,
        ("PersistentVolumeClaim", ["spec", "resources", "requests", "storage"]) => {
            quantity::parse(&new) < quantity::parse(&old)
        }
        ("PersistentVolumeClaim", ["spec", key, ..]) => *key != "volumeAttributesClassName",
        _ => false,
    }
}

pub(super) fn has_fixed_template(before: &Value, after: &Value) -> bool {
    (after["kind"] == "Job" || after["kind"] == "Pod") && !is_made_anew(before, after)
}

/// A deployer deletes a hook before it runs it again, and can be told to do so with any object.
fn is_made_anew(before: &Value, object: &Value) -> bool {
    let annotation = |key: &str| object["metadata"]["annotations"][key].as_str().unwrap_or_default();
    HOOKS.iter().any(|key| !annotation(key).is_empty())
        || before["kind"] != object["kind"]
        || before["metadata"]["name"] != object["metadata"]["name"]
        || object["metadata"]["name"].as_str().is_none_or(|name| name.contains(STAND_IN))
        || annotation("argocd.argoproj.io/sync-options").contains("Force=true")
        || annotation("kustomize.toolkit.fluxcd.io/force").eq_ignore_ascii_case("enabled")
}
