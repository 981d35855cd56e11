//! The kubelet cannot put a container's environment together.

use super::secrets;
use crate::jobs::doctor::case::AgentCase;
use crate::jobs::doctor::pod::ContainerView;
use crate::jobs::doctor::words::{between, mentions, not_found};
use crate::jobs::doctor::{CauseId, Diagnosis};
use crate::k8s::Kind;
use crate::model::without_hash;
use crate::syntax::{closest, show};

pub(super) const WAITING: &str = "CreateContainerConfigError";

pub(super) fn check<'t>(case: &AgentCase<'t>, container: &ContainerView<'t>) -> Option<Diagnosis> {
    if container.waiting_reason() != WAITING {
        return None;
    }
    let message = container.waiting_message();
    // "couldn't find key K in Secret NAMESPACE/NAME"
    let key_in = |kind: &str| {
        let key = between(message, "find key ", &format!(" in {kind} "))?;
        Some((message.rsplit('/').next()?.trim(), key))
    };
    let diagnosis = if let Some(name) = not_found(message, "secret") {
        let may_be_coming = container.pod.is_new() && case.agent.profile.secrets.source().kind().is_some();
        (!may_be_coming).then(|| secrets::absent(case, &container.pod, name))?
    } else if let Some(name) = not_found(message, "configmap") {
        map_missing(case, name)
    } else if let Some((name, key)) = key_in("Secret") {
        secrets::key_missing(case, name, key)
    } else if let Some((name, key)) = key_in("ConfigMap") {
        key_missing(case, name, key)
    } else if mentions(message, &["runAsNonRoot", "non-root policy"]) {
        let explanation =
            format!("{} must not run as root, and its image names no other user by number", container.title());
        Diagnosis::new(
            CauseId::PodSecurity,
            explanation,
            "set `securityContext.runAsUser`, or a numeric `USER` in the image",
        )
    } else {
        return None;
    };
    Some(diagnosis.citing(container.cite_waiting()))
}

pub(super) fn map_missing(case: &AgentCase<'_>, name: &str) -> Diagnosis {
    let namespace = case.agent.namespace();
    let others = case.cluster.all("ConfigMap", namespace).iter().map(|map| map.name).filter(|other| *other != name);
    let rehashed = others.clone().find(|other| without_hash(other) == without_hash(name));
    let advice = match rehashed.or_else(|| closest(name, others)) {
        Some(other) => format!("apply it, or correct the name; there is a ConfigMap `{other}`"),
        None => "apply it, or correct the name".into(),
    };
    Diagnosis::new(
        CauseId::ConfigMissing,
        format!("there is no ConfigMap {} in namespace `{namespace}`", show(name)),
        advice,
    )
}

pub(super) fn key_missing(case: &AgentCase<'_>, name: &str, key: &str) -> Diagnosis {
    let map = case.agent.find(Kind::ConfigMap, name).found();
    let keys = map.into_iter().flat_map(|map| map.root.get("data").entries()).map(|entry| entry.key());
    let advice = closest(key, keys.filter(|other| *other != key))
        .map_or("add it, or correct the name".into(), |other| format!("add it, or use {}", show(other)));
    Diagnosis::new(CauseId::ConfigMissing, format!("ConfigMap {} has no key {}", show(name), show(key)), advice)
}

/// With no word from the kubelet: a pod that has not started needs a ConfigMap that is not there.
pub(super) fn check_ahead(case: &AgentCase<'_>) -> Option<Diagnosis> {
    let pod = case.live_pods().find(|pod| case.is_current(pod) && pod.phase() == "Pending")?;
    let needed = case.agent.config_map_uses().into_iter().filter(|used| !used.get("optional").is_true());
    let name = needed.map(|used| used.name()).find(|name| case.agent.find(Kind::ConfigMap, name).is_absent())?;
    Some(map_missing(case, name).seen_as(pod.symptom()))
}
