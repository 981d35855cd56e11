//! The agent is down and no cause was found, and what was looked at in any case.

use super::config;
use crate::jobs::doctor::case::AgentCase;
use crate::jobs::doctor::cluster::{cite_condition, condition, created, is_deleting, uid};
use crate::jobs::doctor::pod::{PATIENCE, PodView};
use crate::jobs::doctor::time;
use crate::jobs::doctor::words::quoted;
use crate::jobs::doctor::{CauseId, Diagnosis};
use crate::jobs::live::{ApiResource, WhyUnread};
use crate::k8s::Kind;
use crate::model::Lookup;
use crate::syntax::count;

const MAX_PODS: usize = 5;
const NO_CAUSE: &str = "no cause was found";
const READ_ON: &str = "read all that the cluster says of it";

/// Faults that have no id of their own, by the reason of the pod's latest warning.
const HINTS: [(&str, &str); 3] = [
    ("FailedCreatePodSandBox", "the node could not set up the pod's sandbox or its network"),
    ("NodeNotReady", "the pod's node has stopped reporting"),
    ("FailedPostStartHook", "a container's `postStart` hook fails"),
];

pub(super) fn check(case: &AgentCase<'_>) -> Option<Diagnosis> {
    if let Some(why) = why_untold(case) {
        let explanation = format!("plimsoll cannot tell whether it works, since {why}");
        let diagnosis = Diagnosis::new(CauseId::Unknown, explanation, "ask again with an account that can read that");
        return Some(diagnosis.seen_as(case.state()).citing(stalled(case)));
    }
    if let Some(pod) = case.pods.iter().find(|pod| is_overdue(case, pod)) {
        return Some(of_pod(case, pod));
    }
    let evidence = stalled(case).or_else(|| unmade(case))?;
    let diagnosis = Diagnosis::new(CauseId::Unknown, NO_CAUSE, READ_ON).seen_as(case.state());
    Some(diagnosis.run(case.kubectl("describe", &[&case.reference()])).citing(evidence))
}

/// KEDA starts no Job while it cannot read a ScaledJob's triggers.
pub(super) fn check_scaler(case: &AgentCase<'_>) -> Option<Diagnosis> {
    let unready = condition(case.controller, "Ready", "False").filter(|_| case.makes_runs())?;
    let explanation = format!("the {} says that it is not ready", case.controller.kind_name);
    let diagnosis = Diagnosis::new(CauseId::Unknown, explanation, READ_ON).seen_as("no new Job may be started");
    Some(diagnosis.run(case.kubectl("describe", &[&case.reference()])).citing(cite_condition(case.controller, unready)))
}

/// Only a pod shows that it was not injected, and only an event tells a pod that is starting from one that is stuck.
fn why_untold<'t>(case: &AgentCase<'t>) -> Option<&'t WhyUnread> {
    let is_waiting = case.lacks_pods() || case.live_pods().any(|pod| pod.phase() == "Pending");
    let of_events = || case.cluster.snapshot.why_unread(&ApiResource::EVENTS, case.agent.namespace());
    case.why_blind().or_else(|| of_events().filter(|_| is_waiting))
}

fn of_pod(case: &AgentCase<'_>, pod: &PodView<'_>) -> Diagnosis {
    let warning = case.cluster.latest_warning(pod.object);
    let hint = HINTS.iter().find(|(reason, _)| warning.is_some_and(|event| event.reason == *reason));
    let diagnosis = match pod.containers().find(|it| it.is_init && it.running_for().is_some()) {
        Some(init) => {
            let explanation = format!("{} has not finished", init.title());
            Diagnosis::new(CauseId::Unknown, explanation, "read in its log what it waits for").run(init.logs())
        }
        None => Diagnosis::new(CauseId::Unknown, hint.map_or(NO_CAUSE, |(_, hint)| hint), READ_ON)
            .run(pod.kubectl("describe pod")),
    };
    let conditions = pod.status.get("conditions").items().filter(|it| it.get("status").text() != "True");
    let evidence = (pod.containers().filter_map(|container| container.cite_waiting()))
        .chain(warning.map(|event| case.cluster.cite(&event)))
        .chain(conditions.map(|it| cite_condition(pod.object, it)));
    let symptom = format!("{}, and has not been ready for {}", pod.symptom(), time::span(pod.unready_for()));
    evidence.take(3).fold(diagnosis.seen_as(symptom), Diagnosis::citing)
}

fn is_overdue(case: &AgentCase<'_>, pod: &PodView<'_>) -> bool {
    if pod.has_ended() {
        return case.agent.kind == Kind::Pod;
    }
    let latest = pod.events.first().map_or("", |event| event.reason);
    let is_refused = !pod.is_new() && pod.containers().any(|it| it.waiting_reason() == config::WAITING);
    let is_lost = pod.phase() == "Unknown" || latest == "NodeNotReady";
    // A container that runs has its probes for a deadline, and a job's may run for as long as it likes.
    let is_working =
        pod.containers().any(|it| it.running_for().is_some() && (!case.serves() || !(it.is_ready() || it.is_init)));
    let is_slow = latest == "Pulling" || pod.event(&["TriggeredScaleUp", "Nominated"]).is_some();
    let is_late = pod.unready_for() > if is_slow { 2 * PATIENCE } else { PATIENCE };
    !pod.is_ready() && (is_refused || is_lost || (is_late && !is_working))
}

/// What says that the controller has given up.
fn stalled(case: &AgentCase<'_>) -> Option<String> {
    let (controller, status) = (case.controller, case.controller.root.get("status"));
    if let Some((job, failed)) = case.maker.zip(case.failed_run()) {
        return Some(cite_condition(job, failed));
    }
    if status.get("phase").text() == "Degraded" {
        return Some(format!(
            "{} {} is Degraded: {}",
            controller.kind_name,
            controller.name,
            quoted(status.get("message").text())
        ));
    }
    let has_settled = case.ready() >= case.wanted && case.live_pods().all(|pod| case.is_current(pod));
    let progress = condition(controller, "Progressing", "False").filter(|_| !has_settled)?;
    Some(cite_condition(controller, progress))
}

/// Pods have long been lacking, with no word from the controller.
fn unmade(case: &AgentCase<'_>) -> Option<String> {
    let maker = case.maker.filter(|_| case.lacks_pods() && case.live_pods().all(PodView::is_ready))?;
    let is_long_ago = |time: i64| case.cluster.now - time > PATIENCE;
    let leaving = case.cluster.children(uid(maker), Kind::Pod).into_iter().find(|pod| is_deleting(pod));
    if let Some(pod) = leaving {
        let due = time::of(pod.root.at("metadata.deletionTimestamp")).filter(|due| is_long_ago(*due))?;
        return Some(format!("Pod {} should have been gone {} ago", pod.name, time::span(case.cluster.now - due)));
    }
    let changes =
        case.controller.root.at("status.conditions").items().filter_map(|it| time::of(it.get("lastTransitionTime")));
    let events = case.cluster.events(maker).first().map(|event| event.time);
    let latest = changes.chain(events).fold(created(maker), i64::max);
    (case.ready() < case.wanted && is_long_ago(latest))
        .then(|| format!("{} {} lacks pods", maker.kind_name, maker.name))
}

pub(super) fn looked_at(case: &AgentCase<'_>, state: &str) -> Vec<String> {
    let (agent, controller) = (case.agent, case.controller);
    let mut seen = vec![format!("{} {}: {state}", controller.kind_name, controller.name)];
    let maker = case.maker.filter(|maker| !std::ptr::eq(*maker, controller));
    seen.extend(maker.map(|maker| format!("{} {}", maker.kind_name, maker.name)));
    seen.extend(case.pods.iter().take(MAX_PODS).map(|pod| format!("Pod {}: {}", pod.name, pod.state())));
    seen.extend((case.pods.len() > MAX_PODS).then(|| count(case.pods.len() - MAX_PODS, "more pod")));
    if case.cluster.snapshot.why_unread(&ApiResource::EVENTS, agent.namespace()).is_none() {
        let holders = maker.into_iter().chain([controller]).chain(case.pods.iter().map(|pod| pod.object));
        let events: Vec<_> = holders.flat_map(|object| case.cluster.events(object)).collect();
        let warnings = events.iter().filter(|event| event.is_warning).count();
        seen.push(format!("{} of these, with {}", count(events.len(), "event"), count(warnings, "warning")));
    }
    let makers = agent.secrets_in_use().into_iter().filter_map(|secret| agent.origin_of(secret));
    let others = agent.config.maps().chain(agent.account.found()).chain(makers);
    seen.extend(others.map(|object| format!("{} {}", object.kind_name, object.name)));
    if let Lookup::Found(service) = agent.service {
        let ready = case.cluster.ready_endpoints(service).map(|ready| format!(": {}", count(ready, "ready endpoint")));
        seen.push(format!("Service {}{}", service.name, ready.unwrap_or_default()));
    }
    seen
}
