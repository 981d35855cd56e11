//! A node threw a pod out or would not have it, and none has taken its place.

use crate::jobs::doctor::case::AgentCase;
use crate::jobs::doctor::cluster::{cite_condition, condition, created};
use crate::jobs::doctor::pod::PodView;
use crate::jobs::doctor::time::{self, MINUTE};
use crate::jobs::doctor::words::{Meaning, meaning_of, quoted};
use crate::jobs::doctor::{CauseId, Diagnosis};
use crate::k8s::Kind;

/// An evicted pod is kept for days, and says nothing of why a pod is not ready today.
const RECENT: i64 = 60 * MINUTE;

const MEANINGS: &[Meaning] = &[
    Meaning {
        signs: &["Usage of EmptyDir volume", "ephemeral local storage", "local ephemeral storage limit"],
        explanation: "the pod wrote more to its local disk than its limit allows",
        advice: "raise the volume's `sizeLimit` or `resources.limits.ephemeral-storage`, or have the agent write less",
    },
    Meaning {
        signs: &["low on resource: memory", "MemoryPressure"],
        explanation: "the node ran short of memory, and evicts first the pods that use more than they request",
        advice: "raise `resources.requests.memory` to what the agent uses; `plimsoll size` names the size that fits",
    },
    Meaning {
        signs: &["low on resource", "DiskPressure"],
        explanation: "the node ran short of disk, or of what else the message names",
        advice: "request `ephemeral-storage` for what the agent writes, or give the nodes larger disks",
    },
];

const TAKEN_AWAY: Meaning = Meaning {
    signs: &[],
    explanation: "the pod was stopped because its node was drained, shut down or needed for another",
    advice: "run more than one replica, or let a job try again with a higher `backoffLimit`",
};

pub(super) fn was_evicted(pod: &PodView<'_>) -> bool {
    let reason = pod.status.get("reason").text();
    let is_by_node =
        matches!(reason, "Evicted" | "Preempting" | "Terminated" | "NodeShutdown") || reason.starts_with("OutOf");
    pod.phase() == "Failed" && (is_by_node || condition(pod.object, "DisruptionTarget", "True").is_some())
}

pub(super) fn check(case: &AgentCase<'_>) -> Option<Diagnosis> {
    let is_final = case.failed_run().is_some() || case.agent.kind == Kind::Pod;
    let evicted = case.pods.iter().filter(|pod| was_evicted(pod) && case.ready() < case.wanted);
    let pod = evicted.max_by_key(|pod| ended(pod)).filter(|pod| is_final || pod.now - ended(pod) < RECENT)?;
    let (reason, message) = (pod.status.get("reason").text(), pod.status.get("message").text());
    let diagnosis = if reason.starts_with("OutOf") {
        let advice = "add a node, and leave `nodeName` to the scheduler";
        Diagnosis::new(CauseId::NoRoom, "the node turned the pod away for lack of room", advice)
    } else {
        let Meaning { explanation, advice, .. } = meaning_of(message, MEANINGS).unwrap_or(&TAKEN_AWAY);
        Diagnosis::new(CauseId::Evicted, explanation, advice)
    };
    let evidence = match condition(pod.object, "DisruptionTarget", "True") {
        Some(disruption) if message.is_empty() => cite_condition(pod.object, disruption),
        _ => format!("Pod {} is {}: {}", pod.name, quoted(reason), quoted(message)),
    };
    Some(diagnosis.seen_as(format!("pod {} was stopped by its node", pod.name)).citing(evidence))
}

fn ended(pod: &PodView<'_>) -> i64 {
    let changes = pod.status.get("conditions").items().filter_map(|it| time::of(it.get("lastTransitionTime")));
    changes.max().unwrap_or_else(|| created(pod.object))
}
