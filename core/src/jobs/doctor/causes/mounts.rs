//! A volume cannot be mounted, so no container of the pod starts.

use super::{config, secrets, store};
use crate::jobs::doctor::case::AgentCase;
use crate::jobs::doctor::cluster::{EventView, condition, is_deleting};
use crate::jobs::doctor::pod::{PATIENCE, PodView};
use crate::jobs::doctor::words::{between, mentions, not_found};
use crate::jobs::doctor::{CauseId, Diagnosis};
use crate::jobs::live::ApiResource;
use crate::model::Lookup;
use crate::spec::CSI_DRIVERS;
use crate::syntax::{Node, show};

/// The kubelet says these of a pod that is merely slow, too.
const VAGUE: &[&str] =
    &["Unable to attach or mount volumes", "failed to sync secret cache", "failed to sync configmap cache"];

/// These pass by themselves on a node that has just joined, or while another node lets a volume go.
const PASSING: &[&str] =
    &["not found in the list of registered CSI drivers", "error connecting to provider", "Multi-Attach error"];

pub(super) fn check<'t>(case: &AgentCase<'t>, pod: &PodView<'t>) -> Option<Diagnosis> {
    let failures = pod.events.iter().filter(|event| matches!(event.reason, "FailedMount" | "FailedAttachVolume"));
    let failures = failures.filter(|event| !(pod.is_settling() && mentions(event.message, PASSING)));
    let mut failures = failures.filter(|event| is_still_preparing(pod, event.time) && !was_attached_since(pod, event));
    let vague = failures.clone().next().filter(|_| pod.unready_for() > PATIENCE);
    let of_event = |event: &EventView<'t>| of_message(case, pod, event.message).citing(case.cluster.cite(event));
    let by_objects = || {
        let is_waiting = pod.containers().all(|it| it.waiting_reason() != config::WAITING);
        (is_waiting && is_still_preparing(pod, 0)).then(|| of_objects(case, pod))?
    };
    failures
        .find(|event| !mentions(event.message, VAGUE))
        .map(of_event)
        .or_else(by_objects)
        .or_else(|| vague.map(of_event))
}

/// Whether nothing shows that the pod has got past its volumes and its sandbox since this time.
pub(super) fn is_still_preparing(pod: &PodView<'_>, since: i64) -> bool {
    let is_waiting = |reason| matches!(reason, "" | "ContainerCreating" | "PodInitializing" | config::WAITING);
    !pod.has_ended()
        && pod.containers().all(|container| !container.has_run() && is_waiting(container.waiting_reason()))
        && condition(pod.object, "PodReadyToStartContainers", "True").is_none()
        && pod.event(&["Pulling", "Pulled", "Created"]).is_none_or(|event| event.time < since)
}

fn was_attached_since(pod: &PodView<'_>, failure: &EventView<'_>) -> bool {
    let attached = pod.event(&["SuccessfulAttachVolume"]);
    failure.reason == "FailedAttachVolume" && attached.is_some_and(|event| event.time >= failure.time)
}

fn of_message<'t>(case: &AgentCase<'t>, pod: &PodView<'t>, message: &str) -> Diagnosis {
    let name = between(message, "for volume \"", "\"").or_else(|| between(message, "unmounted volumes=[", "]"));
    let volumes = pod.spec.get("volumes");
    let mut named = name.into_iter().flat_map(|names| names.split(' ')).filter_map(|name| volumes.named(name));
    let volume = named.clone().find(|volume| is_of_secrets(case, *volume)).or_else(|| named.next());
    let unnamed = || {
        volumes.items().find(|it| is_of_secrets(case, *it) && mentions(message, &["secrets store", "secrets-store"]))
    };
    if let Some(volume) = volume.or_else(unnamed).filter(|volume| is_of_secrets(case, *volume)) {
        return store::mount_fault(case, volume, message);
    }
    if let Some(name) = not_found(message, "configmap") {
        return config::map_missing(case, name);
    }
    if let Some(name) = not_found(message, "secret") {
        return secrets::absent(case, pod, name);
    }
    let source = |kind: &'static str, key: &'static str| {
        let holder = volume?.descendants().find(|node| node.key() == kind)?;
        Some(holder.get(key).text_or(holder.name()))
    };
    let key_after = |words: &str| message.split_once(words).map(|(_, key)| key.trim());
    if let Some((key, name)) = key_after("non-existent secret key:").zip(source("secret", "secretName")) {
        return secrets::key_missing(case, name, key);
    }
    if let Some((key, name)) = key_after("non-existent config key:").zip(source("configMap", "name")) {
        return config::key_missing(case, name, key);
    }
    claim_fault(case, pod).unwrap_or_else(|| unattached(pod, name, message))
}

fn unattached(pod: &PodView<'_>, volume: Option<&str>, message: &str) -> Diagnosis {
    if mentions(message, &["Multi-Attach error"]) {
        let advice = "stop the pod that has it; a Deployment with such a volume needs `strategy.type: Recreate`";
        return Diagnosis::new(
            CauseId::Volume,
            "the pod's volume is attached to another node, and allows only one",
            advice,
        );
    }
    let volume = volume.map_or("a volume".into(), |name| format!("the volume {}", show(name)));
    let advice = "fix the error in the message; the kubelet then tries again";
    Diagnosis::new(CauseId::Volume, format!("{volume} cannot be attached or mounted"), advice)
        .run(pod.kubectl("describe pod"))
}

/// With no event to go by: a volume names something that is not there.
fn of_objects<'t>(case: &AgentCase<'t>, pod: &PodView<'t>) -> Option<Diagnosis> {
    let mut volumes = pod.spec.get("volumes").items().filter(|volume| is_of_secrets(case, *volume));
    volumes.find_map(|volume| store::lacking_object(case, volume))
}

fn is_of_secrets(case: &AgentCase<'_>, volume: Node<'_>) -> bool {
    let driver = volume.at("csi.driver").text();
    CSI_DRIVERS.contains(&driver) || case.agent.profile.csi_driver() == Some(driver)
}

/// A claim of the pod's that is absent, going or unbound.
pub(super) fn claim_fault<'t>(case: &AgentCase<'t>, pod: &PodView<'t>) -> Option<Diagnosis> {
    let names = pod.spec.get("volumes").items().map(|volume| volume.at("persistentVolumeClaim.claimName").text());
    names.filter(|name| !name.is_empty()).find_map(|name| {
        let fault = |what: &str, advice: &str| {
            Diagnosis::new(CauseId::Volume, format!("PersistentVolumeClaim `{name}` {what}"), advice)
        };
        match case.cluster.get(&ApiResource::CLAIMS, case.agent.namespace(), name) {
            Lookup::Absent => Some(fault("does not exist", "create it, or correct the volume's `claimName`")),
            Lookup::Found(claim) if is_deleting(claim) => {
                Some(fault("is being deleted", "create it again once it is gone"))
            }
            Lookup::Found(claim) if claim.root.at("status.phase").text() != "Bound" => {
                let class = claim.root.at("spec.storageClassName").text();
                let advice = match class {
                    "" => "name a storage class for it, or give the cluster a default one".into(),
                    class => format!("see that the storage class `{class}` exists, and that its provisioner runs"),
                };
                let latest = case.cluster.events(claim).first().map(|event| case.cluster.cite(event));
                let describe = case.kubectl("describe persistentvolumeclaim", &[name]);
                Some(fault("is bound to no volume", &advice).run(describe).citing(latest))
            }
            _ => None,
        }
    })
}
