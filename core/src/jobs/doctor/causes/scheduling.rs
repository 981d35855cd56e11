//! No node takes the pod, or its node has no address for it.

use super::mounts;
use crate::jobs::doctor::case::AgentCase;
use crate::jobs::doctor::cluster::{cite_condition, condition};
use crate::jobs::doctor::pod::{PATIENCE, PodView};
use crate::jobs::doctor::words::{Meaning, kubectl, meaning_of, mentions};
use crate::jobs::doctor::{CauseId, Diagnosis};

const OF_VOLUMES: &[&str] = &[
    "persistentvolumeclaim",
    "volume node affinity conflict",
    "PersistentVolume's node affinity",
    "available persistent volumes to bind",
    "no available volume zone",
    "exceed max volume count",
    "non-existent pv(s)",
    "did not have enough free storage",
];

/// The scheduler gives a reason for each node. Those of the nodes that came nearest to fitting are first here.
const MEANINGS: &[Meaning] = &[
    Meaning {
        signs: &["Insufficient "],
        explanation: "no node has as much free as the pod requests",
        advice: "add a node, or lower the agent's `resources.requests` of what the message calls insufficient",
    },
    Meaning {
        signs: &["Too many pods", "free ports"],
        explanation: "every node that fits has all the pods, or host ports in use, that it can have",
        advice: "add a node",
    },
    Meaning {
        signs: &["anti-affinity", "topology spread", "pod affinity"],
        explanation: "the pod's affinity or spread rules leave no node for it",
        advice: "add a node where they allow, or loosen `affinity` or `topologySpreadConstraints`",
    },
    Meaning {
        signs: &["-pressure", "node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable", "were unschedulable"],
        explanation: "the nodes are cordoned, not ready, or short of memory or disk",
        advice: "repair or uncordon the nodes, or add one",
    },
    Meaning {
        signs: &["node affinity", "node selector"],
        explanation: "no node that is open to the pod has the labels that it asks for",
        advice: "correct `nodeSelector` or the node affinity, or add such a node",
    },
    Meaning {
        signs: &["taint"],
        explanation: "every node has a taint that the pod does not tolerate",
        advice: "add that taint to the pod's `tolerations`, or add a node without it",
    },
];

const NO_NODE: Meaning =
    Meaning { signs: &[], explanation: "no node can take the pod", advice: "add a node that fits it" };

pub(super) fn check<'t>(case: &AgentCase<'t>, pod: &PodView<'t>) -> Option<Diagnosis> {
    if !pod.spec.get("nodeName").is_empty() || condition(pod.object, "PodScheduled", "True").is_some() {
        return None;
    }
    let (message, evidence) = match condition(pod.object, "PodScheduled", "False") {
        Some(gated) if gated.get("reason").text() == "SchedulingGated" => return None,
        Some(refused) => (refused.get("message").text(), cite_condition(pod.object, refused)),
        None => pod.event(&["FailedScheduling"]).map(|event| (event.message, case.cluster.cite(&event)))?,
    };
    // An autoscaler is bringing a node, or the scheduler is clearing one.
    let is_promised =
        pod.event(&["TriggeredScaleUp", "Nominated"]).is_some() || pod.status.get("nominatedNodeName").exists();
    if is_promised && pod.unready_for() < 2 * PATIENCE {
        return None;
    }
    if pod.is_new() && mentions(message, &["unbound immediate"]) {
        return None;
    }
    let diagnosis = if mentions(message, OF_VOLUMES) {
        mounts::claim_fault(case, pod).unwrap_or_else(|| {
            let explanation = "no node that can take the pod can also reach its volume";
            Diagnosis::new(CauseId::Volume, explanation, "add a node in the volume's zone, or make room on one there")
                .run(case.kubectl("describe persistentvolumeclaims", &[]))
        })
    } else {
        let Meaning { explanation, advice, .. } = meaning_of(message, MEANINGS).unwrap_or(&NO_NODE);
        Diagnosis::new(CauseId::NoRoom, explanation, advice).run(kubectl("", "describe nodes", &[]))
    };
    Some(diagnosis.seen_as(format!("pod {} has no node", pod.name)).citing(evidence))
}

pub(super) fn check_network<'t>(case: &AgentCase<'t>, pod: &PodView<'t>) -> Option<Diagnosis> {
    let event = pod.event(&["FailedCreatePodSandBox"]).filter(|event| mounts::is_still_preparing(pod, event.time))?;
    let signs =
        ["failed to assign an IP address", "no IP addresses available", "No available addresses", "not enough IPs"];
    (!pod.is_settling() && mentions(event.message, &signs)).then(|| {
        let advice = "give the pods' subnet more addresses, or add a node in another";
        Diagnosis::new(CauseId::NoRoom, "the node has no IP address left for the pod", advice)
            .citing(case.cluster.cite(&event))
    })
}
