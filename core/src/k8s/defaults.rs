//! What the API server fills in and what it drops, so that a file and the object that is stored from it read alike.
//!
//! A row names a field by its key and its owner. An owner is a kind, for the fields of its `spec`; `pod`, `container` or
//! `probe`; or else the key of the mapping or list that holds the field.

use super::{Kind, image};
use crate::syntax::Node;

/// The default of a field that is a mapping, whose own fields have defaults in turn.
pub(super) const MAPPING: &str = "{}";

/// For each owner, `key=default` with spaces between.
const DEFAULTS: [(&str, &str); 19] = [
    (
        "pod",
        "dnsPolicy=ClusterFirst restartPolicy=Always schedulerName=default-scheduler terminationGracePeriodSeconds=30",
    ),
    ("container", "terminationMessagePath=/dev/termination-log terminationMessagePolicy=File"),
    ("probe", "timeoutSeconds=1 periodSeconds=10 successThreshold=1 failureThreshold=3"),
    ("httpGet", "path=/ scheme=HTTP"),
    ("ports", "protocol=TCP"),
    ("fieldRef", "apiVersion=v1"),
    ("resourceFieldRef", "divisor=0"),
    ("serviceAccountToken", "expirationSeconds=3600"),
    ("configMap", "defaultMode=420"),
    ("secret", "defaultMode=420"),
    ("downwardAPI", "defaultMode=420"),
    ("projected", "defaultMode=420"),
    (
        "Deployment",
        "replicas=1 revisionHistoryLimit=10 progressDeadlineSeconds=600 strategy={} type=RollingUpdate rollingUpdate={} \
         maxSurge=25% maxUnavailable=25%",
    ),
    (
        "StatefulSet",
        "replicas=1 revisionHistoryLimit=10 podManagementPolicy=OrderedReady updateStrategy={} type=RollingUpdate \
         rollingUpdate={} partition=0 persistentVolumeClaimRetentionPolicy={} whenDeleted=Retain whenScaled=Retain",
    ),
    (
        "DaemonSet",
        "revisionHistoryLimit=10 updateStrategy={} type=RollingUpdate rollingUpdate={} maxSurge=0 maxUnavailable=1",
    ),
    ("ReplicaSet", "replicas=1"),
    (
        "Job",
        "backoffLimit=6 completions=1 parallelism=1 completionMode=NonIndexed suspend=false manualSelector=false \
         podReplacementPolicy=TerminatingOrFailed",
    ),
    ("CronJob", "concurrencyPolicy=Allow suspend=false successfulJobsHistoryLimit=3 failedJobsHistoryLimit=1"),
    ("Service", "type=ClusterIP sessionAffinity=None internalTrafficPolicy=Cluster"),
];

/// The keys of each workload's `spec`, less its template.
const SPEC_KEYS: [(Kind, &str); 7] = [
    (
        Kind::Deployment,
        "minReadySeconds paused progressDeadlineSeconds replicas revisionHistoryLimit selector strategy",
    ),
    (
        Kind::StatefulSet,
        "minReadySeconds ordinals persistentVolumeClaimRetentionPolicy podManagementPolicy replicas revisionHistoryLimit \
         selector serviceName updateStrategy volumeClaimTemplates",
    ),
    (Kind::DaemonSet, "minReadySeconds revisionHistoryLimit selector updateStrategy"),
    (Kind::ReplicaSet, "minReadySeconds replicas selector"),
    (Kind::ReplicationController, "minReadySeconds replicas selector"),
    (
        Kind::Job,
        "activeDeadlineSeconds backoffLimit backoffLimitPerIndex completionMode completions managedBy manualSelector \
         maxFailedIndexes parallelism podFailurePolicy podReplacementPolicy selector successPolicy suspend \
         ttlSecondsAfterFinished",
    ),
    (
        Kind::CronJob,
        "concurrencyPolicy failedJobsHistoryLimit jobTemplate schedule startingDeadlineSeconds successfulJobsHistoryLimit \
         suspend timeZone",
    ),
];

pub(crate) fn is_among(words: &str, word: &str) -> bool {
    words.as_bytes().split(|byte| *byte == b' ').any(|known| known == word.as_bytes())
}

/// Whether the `spec` of a workload of this kind has such a field.
pub(crate) fn is_spec_key(kind: Kind, key: &str) -> bool {
    SPEC_KEYS.iter().any(|(known, keys)| *known == kind && is_among(keys, key))
}

/// The owner of the fields below `key`, which is a field of `owner`.
pub(crate) fn owner_below<'k>(owner: &'k str, key: &'k str) -> &'k str {
    match key {
        "containers" | "initContainers" | "ephemeralContainers" => "container",
        "livenessProbe" | "readinessProbe" | "startupProbe" => "probe",
        "spec" if owner == "ReplicationController" => "ReplicaSet",
        "spec" | "strategy" | "updateStrategy" | "rollingUpdate" | "persistentVolumeClaimRetentionPolicy" => owner,
        _ => key,
    }
}

/// Whether the keys below `key` are the user's own. Such a mapping keeps an empty value, and is dropped if it has none.
pub(crate) fn has_free_keys(key: &str) -> bool {
    matches!(key, "labels" | "annotations" | "data" | "nodeSelector" | "matchLabels" | "volumeAttributes")
        || holds_quantities(key)
}

pub(crate) fn holds_quantities(key: &str) -> bool {
    matches!(key, "limits" | "requests" | "overhead")
}

/// The value that the API server takes for no value, and so does not store.
pub(crate) fn dropped_value(owner: &str, key: &str) -> Option<&'static str> {
    match key {
        "hostNetwork" | "hostPID" | "hostIPC" | "stdin" | "stdinOnce" | "tty" | "paused" => Some("false"),
        "publishNotReadyAddresses" => Some("false"),
        "readOnly" if matches!(owner, "volumeMounts" | "persistentVolumeClaim" | "nfs") => Some("false"),
        "hostPort" | "initialDelaySeconds" | "minReadySeconds" => Some("0"),
        _ => None,
    }
}

/// What the API server fills in for a field that `holder` lacks. `holder` is `None` if it is a default itself.
pub(crate) fn default_value<'t>(owner: &str, key: &str, holder: Option<Node<'t>>) -> Option<&'t str> {
    let sibling = |key| holder.map_or("", |holder| holder.get(key).text());
    match key {
        "imagePullPolicy" if image::floats(sibling("image")) => return Some("Always"),
        "imagePullPolicy" => return Some("IfNotPresent"),
        "targetPort" => return Some(sibling("port")),
        "serviceAccountName" if !sibling("serviceAccount").is_empty() => return Some(sibling("serviceAccount")),
        "serviceAccount" if !sibling("serviceAccountName").is_empty() => return Some(sibling("serviceAccountName")),
        "rollingUpdate" if matches!(sibling("type"), "Recreate" | "OnDelete") => return None,
        "rollingUpdate" if owner == "StatefulSet" && !sibling("type").is_empty() => return None,
        "completions" if !sibling("parallelism").is_empty() => return None,
        _ => {}
    }
    let (_, defaults) = DEFAULTS.iter().find(|(known, _)| *known == owner)?;
    defaults.split_ascii_whitespace().find_map(|entry| entry.strip_prefix(key)?.strip_prefix('='))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::k8s::schema::SchemaType;

    #[test]
    fn the_keys_of_each_spec_are_those_of_the_field_table() {
        for (kind, keys) in SPEC_KEYS {
            let mut in_table = SchemaType::of(kind.name()).field("spec").expect("a spec").keys();
            in_table.retain(|key| *key != "template");
            assert_eq!(keys.split(' ').collect::<Vec<_>>(), in_table);
        }
    }
}
