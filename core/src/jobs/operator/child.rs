//! One child as it should be and as it is, and the write between the two.

use serde_json::Value;

use super::desired::set;
use super::{APPLIED, Live, WatchedKind, Write, fields, health};
use crate::syntax::digest;

pub(super) struct Child<'a> {
    pub kind: WatchedKind,
    pub object: Value,
    pub live: Option<&'a Live>,
    /// `live` is not the owner's yet, and is whole.
    pub is_adopted: bool,
}

impl Child<'_> {
    pub fn name(&self) -> &str {
        self.object["metadata"]["name"].as_str().unwrap_or_default()
    }

    /// Whether a workload or a module is as it should be, in all of its pods.
    pub fn has_rolled_out(&self, related: &[Live]) -> bool {
        self.live.is_some_and(health::has_rolled_out) && self.update(related).is_none()
    }

    /// The apply that makes it what it should be, unless it is that already.
    pub fn update(&self, related: &[Live]) -> Option<Write> {
        let (kind, mut object) = (self.kind, self.object.clone());
        let applied = digest(&object.to_string());
        set(&mut object, &["metadata", "annotations", APPLIED], applied.as_str());
        let Some(live) = self.live else {
            // After a change of type, an autoscaler would have to start again from one pod.
            let forerunner = related.iter().find(|live| live.kind.has_replicas() && live.name() == self.name());
            if let Some(old) = forerunner.filter(|_| kind.has_replicas() && object["spec"]["replicas"].is_null()) {
                set(&mut object, &["spec", "replicas"], old.json["spec"]["replicas"].clone());
            }
            return Some(Write::apply(kind, object, None).because("Created"));
        };

        let is_current = live.annotation(APPLIED) == Some(&applied);
        // A scaler that wakes it is not recorded either. Its count holds until there is something new to apply.
        let was_woken = is_current && !live.has_replica_manager();
        let mut is_scaled = false;
        // An autoscaler that is about to be made counts too, or the pods would drop to one until it is there.
        if kind.has_replicas() && (object["spec"]["replicas"].is_null() || was_woken || is_autoscaled(live, related)) {
            if live.our_fields()["f:spec"]["f:replicas"].is_object() {
                // The server would reset a field that its only manager leaves out.
                set(&mut object, &["spec", "replicas"], live.json["spec"]["replicas"].clone());
            } else if let Some(spec) = object["spec"].as_object_mut() {
                spec.remove("replicas");
            }
        } else if kind.has_replicas() {
            is_scaled = object["spec"].get("replicas").is_some_and(|wanted| *wanted != live.json["spec"]["replicas"]);
        }
        let reason = if self.is_adopted {
            "Adopted"
        } else if !is_current {
            "Updated"
        } else if is_scaled || !fields::cover(live.our_fields(), &object) {
            "DriftRepaired"
        } else {
            return None;
        };
        Some(Write::apply(kind, object, Some(live)).because(reason))
    }
}

/// Whether a HorizontalPodAutoscaler targets the workload, or something else has set its scale.
fn is_autoscaled(workload: &Live, related: &[Live]) -> bool {
    let targets_it = |scaler: &Live| {
        scaler.kind == WatchedKind::HorizontalPodAutoscaler
            && scaler.text("/spec/scaleTargetRef/kind") == workload.kind.name()
            && scaler.text("/spec/scaleTargetRef/name") == workload.name()
    };
    // The controller manager's claim outlives the autoscaler that it acted for, and kubectl's is a person's.
    let is_scaler = |entry: &Value| {
        let manager = entry["manager"].as_str().unwrap_or_default();
        entry["subresource"] == "scale" && manager != "kube-controller-manager" && !manager.starts_with("kubectl")
    };
    workload.was_scaled_to_zero()
        || related.iter().any(targets_it)
        || workload.list("/metadata/managedFields").iter().any(is_scaler)
}
