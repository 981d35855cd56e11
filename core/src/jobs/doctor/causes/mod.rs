//! The causes, in the order in which a pod meets them. The first that fits is the root, and the later ones only follow from it.

mod admission;
mod config;
mod crash;
mod endpoints;
mod eviction;
mod identity;
mod image;
mod injection;
mod memory;
mod mounts;
mod probes;
mod quota;
mod scheduling;
mod secrets;
mod store;
mod unknown;

pub(super) use admission::{of_findings, of_refusal};
pub(super) use identity::account_missing;
pub(super) use secrets::store_fault;
pub(super) use store::{class_missing, driver_missing};

use super::case::AgentCase;
use super::cluster::created;
use super::pod::{ContainerView, PodView};
use super::{AgentCheckup, CauseId, Diagnosis, document};
use crate::k8s::Kind;

type PodCheck = for<'t> fn(&AgentCase<'t>, &PodView<'t>) -> Option<Diagnosis>;
type ContainerCheck = for<'t> fn(&AgentCase<'t>, &ContainerView<'t>) -> Option<Diagnosis>;

/// What keeps all of a pod's containers from starting.
const OF_POD: [PodCheck; 3] = [scheduling::check, mounts::check, scheduling::check_network];

/// What stops one container. Each container of a pod may have a cause of its own.
const OF_CONTAINER: [ContainerCheck; 6] =
    [image::check, config::check, memory::check, identity::check_exit, probes::check_kill, crash::check];

pub(super) fn examine(case: &AgentCase<'_>) -> AgentCheckup {
    let mut found = if case.rest.is_some() { Vec::new() } else { of_workload(case) };
    found.splice(0..0, admission::check_next_run(case));
    if found.is_empty() {
        found.extend(unknown::check_scaler(case));
    }
    found.extend(document::behind(case.agent.object, case.cluster).and_then(document::unapplied));
    let mut diagnoses: Vec<Diagnosis> = Vec::new();
    for diagnosis in found {
        if !diagnoses.iter().any(|known| known.has_cause_of(&diagnosis)) {
            diagnoses.push(diagnosis);
        }
    }
    let is_starting = diagnoses.is_empty() && case.rest.is_none() && case.serves() && case.ready() < case.wanted;
    let state = case.state() + if is_starting { ", and starting" } else { "" };
    AgentCheckup {
        is_starting,
        ..AgentCheckup::new(case.controller, &state, diagnoses, &unknown::looked_at(case, &state))
    }
}

fn of_workload(case: &AgentCase<'_>) -> Vec<Diagnosis> {
    let mut found = Vec::from_iter(admission::check(case));
    found.extend(suspects(case).iter().flat_map(|pod| of_pod(case, pod)));
    // A node that evicts pods also takes no new ones.
    if found.iter().all(|it| it.cause == CauseId::NoRoom) {
        found.splice(0..0, eviction::check(case));
    }
    if found.is_empty() {
        found.extend(config::check_ahead(case).or_else(|| crash::check_run(case)).or_else(|| unknown::check(case)));
    }
    // A program that cannot sign in usually exits or fails its health check, and says why only in its log.
    let may_follow = found.first().is_some_and(|it| matches!(it.cause, CauseId::Crash | CauseId::ProbeFailing));
    let place = if may_follow { 0 } else { found.len() };
    found.splice(place..place, injection::check_token(case));
    found.extend(endpoints::check(case));
    // An agent that is down has no telemetry to miss.
    if found.iter().all(|it| it.cause == CauseId::NotInjected) {
        found.extend(injection::check_telemetry(case));
    }
    found
}

/// The pods whose faults are the agent's. Those that a rollout is replacing, or that a job has retried, are not.
fn suspects<'t>(case: &AgentCase<'t>) -> Vec<PodView<'t>> {
    let is_replacing = case.live_pods().any(|pod| case.is_current(pod) && !pod.is_ready());
    let live: Vec<_> = case.live_pods().copied().filter(|pod| case.is_current(pod) || !is_replacing).collect();
    if !live.is_empty() || (case.serves() && case.agent.kind != Kind::Pod) {
        return live;
    }
    let failed = case.pods.iter().copied().filter(|pod| pod.phase() == "Failed" && !eviction::was_evicted(pod));
    Vec::from_iter(failed.max_by_key(|pod| created(pod.object)))
}

fn of_pod<'t>(case: &AgentCase<'t>, pod: &PodView<'t>) -> Vec<Diagnosis> {
    let of_container = |container| OF_CONTAINER.iter().find_map(|check| check(case, &container));
    let mut found = Vec::from_iter(OF_POD.iter().filter(|_| !pod.is_ready()).find_map(|check| check(case, pod)));
    if found.is_empty() {
        found.extend(pod.containers().filter_map(of_container));
    }
    if found.is_empty() {
        found.extend(pod.containers().find_map(|container| probes::check_readiness(case, &container)));
    }
    found.into_iter().map(|diagnosis| with_outdated_pod(case, pod, diagnosis.seen_as(pod.symptom()))).collect()
}

/// A StatefulSet does not replace a pod that is not ready, even once its template has been mended.
fn with_outdated_pod(case: &AgentCase<'_>, pod: &PodView<'_>, mut diagnosis: Diagnosis) -> Diagnosis {
    let revision = pod.object.root.at("metadata.labels.controller-revision-hash").text();
    let latest = case.controller.root.at("status.updateRevision").text_or(revision);
    if case.agent.kind != Kind::StatefulSet || pod.is_ready() || revision.is_empty() || revision == latest {
        return diagnosis;
    }
    diagnosis.advice += "; if the template is already fixed, delete this outdated pod";
    diagnosis.run(pod.kubectl("delete pod"))
}
