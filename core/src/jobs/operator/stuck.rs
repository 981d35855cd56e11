//! A StatefulSet replaces no pod while one is not ready, not even the one whose template has been mended since.

use super::{Live, Situation, View, WatchedKind, Write};

/// The owner's StatefulSet, if it has a pod that is not ready and one that is out of date. They may be the same.
fn suspect(owner: &Live, view: &dyn View) -> Option<Live> {
    view.get(WatchedKind::StatefulSet, owner.name()).filter(|set| {
        let count = |key: &str| set.number(&format!("/status/{key}"));
        set.is_owned_by(owner)
            && count("observedGeneration") == set.generation()
            && set.text("/spec/updateStrategy/type") != "OnDelete"
            && count("readyReplicas").max(count("updatedReplicas")) < count("replicas")
    })
}

/// The names of the pods that, if deleted, would come back with the present template.
pub(super) fn suspects(owner: &Live, view: &dyn View) -> Vec<String> {
    let Some(set) = suspect(owner, view) else { return Vec::new() };
    let partition = set.json["spec"]["updateStrategy"]["rollingUpdate"]["partition"].as_i64();
    let first = partition.unwrap_or(set.number("/status/currentReplicas") - 1).max(0);
    let start = set.number("/spec/ordinals/start");
    let end = set.number("/spec/replicas").max(set.number("/status/replicas"));
    (first..end).map(|ordinal| format!("{}-{}", set.name(), start + ordinal)).collect()
}

/// Deletes one pod that is both, unless the present template is failing too.
pub(super) fn release(owner: &Live, situation: Situation<'_>) -> Option<Write> {
    let set = suspect(owner, situation.view)?;
    let pods = situation.fetched.iter().filter(|live| live.kind == WatchedKind::Pod && live.is_owned_by(&set));
    let unready: Vec<_> = pods.filter(|pod| pod.condition("Ready")["status"] != "True").collect();
    let is_outdated =
        |pod: &&Live| pod.text("/metadata/labels/controller-revision-hash") != set.text("/status/updateRevision");
    let may_go = unready.iter().all(|pod| is_outdated(pod) && !pod.is_deleting());
    unready.first().filter(|_| may_go).map(|pod| Write::delete(pod).because("PodReplaced"))
}
