//! Pods are ready, and the Service does not lead to them.

use crate::jobs::doctor::case::AgentCase;
use crate::jobs::doctor::cluster::condition;
use crate::jobs::doctor::time::{self, MINUTE};
use crate::jobs::doctor::{CauseId, Diagnosis};

pub(super) fn check(case: &AgentCase<'_>) -> Option<Diagnosis> {
    if !case.serves() || case.ready() == 0 || case.agent.canary.is_some() {
        return None;
    }
    let service = case.agent.service.found();
    let ready = service.and_then(|service| case.cluster.ready_endpoints(service));
    // Something else may keep the endpoints of a Service that has no selector.
    let is_kept = ready > Some(0) && service.is_some_and(|it| it.root.at("spec.selector").is_empty());
    let mut breaches =
        ["service-missing", "service-selector", "service-port"].into_iter().flat_map(|id| case.breaches(id));
    let diagnosis = match breaches.next().filter(|_| !is_kept) {
        Some(breach) => Diagnosis::new(CauseId::NoEndpoints, breach.message, breach.help),
        None if ready == Some(0) && has_long_been_ready(case) => {
            let advice = "compare its selector with the labels of the pods that are ready";
            Diagnosis::new(CauseId::NoEndpoints, "the Service leads to none of the pods that are ready", advice)
                .run(case.kubectl("describe service", &[service?.name]))
        }
        None => return None,
    };
    let evidence =
        service.zip(ready).map(|(service, ready)| format!("Service {} has {ready} ready endpoints", service.name));
    Some(diagnosis.seen_as(format!("calls do not reach it, with {}", case.state())).citing(evidence))
}

/// The endpoints follow a moment after the pod.
fn has_long_been_ready(case: &AgentCase<'_>) -> bool {
    let ready = case.live_pods().filter_map(|pod| condition(pod.object, "Ready", "True"));
    ready.filter_map(|it| time::of(it.get("lastTransitionTime"))).any(|since| case.cluster.now - since > MINUTE)
}
