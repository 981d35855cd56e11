//! A ResourceQuota or a LimitRange does not allow the pod.

use crate::jobs::doctor::case::AgentCase;
use crate::jobs::doctor::words::{between, kubectl, mentions};
use crate::jobs::doctor::{CauseId, Diagnosis};
use crate::k8s::quantity;
use crate::syntax::{Node, show};

const LIMIT_RANGE: &[&str] =
    &["usage per Container is", "usage per Pod is", "usage per PersistentVolumeClaim is", "limit to request ratio per"];

pub(super) fn of_refusal(message: &str, namespace: &str) -> Option<Diagnosis> {
    if let Some(quota) = between(message, "exceeded quota: ", ",") {
        return Some(used_up(quota, namespace));
    }
    if let Some(quota) = between(message, "failed quota: ", ":") {
        let explanation = format!("ResourceQuota {} wants requests or limits that a container lacks", show(quota));
        let advice = "set those that the message lists, on init containers and injected ones too, or give the \
                      namespace a LimitRange with defaults";
        return Some(Diagnosis::new(CauseId::Quota, explanation, advice));
    }
    if mentions(message, &["insufficient quota to "]) {
        let explanation = format!("namespace `{namespace}` lacks a ResourceQuota that the cluster demands for it");
        let advice = "add one for the scope or resource that the message names, or do without that `priorityClassName`";
        return Some(Diagnosis::new(CauseId::Quota, explanation, advice));
    }
    mentions(message, LIMIT_RANGE).then(|| {
        let explanation = format!("the pod's resources are outside a LimitRange of namespace `{namespace}`");
        Diagnosis::new(CauseId::Quota, explanation, "choose a size within the range, or have the range widened")
            .run(kubectl(namespace, "describe limitranges", &[]))
    })
}

fn used_up(quota: &str, namespace: &str) -> Diagnosis {
    let explanation = format!("ResourceQuota {} of namespace `{namespace}` has no room for it", show(quota));
    let advice = "raise the quota, or lower the agent's size or replicas; a rollout needs room for one more pod";
    Diagnosis::new(CauseId::Quota, explanation, advice).run(kubectl(namespace, "describe resourcequota", &[quota]))
}

/// With no event to say so: pods are lacking, and one more would not fit.
pub(super) fn check(case: &AgentCase<'_>) -> Option<Diagnosis> {
    // A StatefulSet makes its next pod only when the others are ready.
    if !case.lacks_pods() || case.failed_run().is_some() || case.live_pods().any(|pod| !pod.is_ready()) {
        return None;
    }
    let quotas = case.cluster.all("ResourceQuota", case.agent.namespace()).iter();
    let mut unscoped =
        quotas.filter(|it| ["spec.scopes", "spec.scopeSelector"].iter().all(|key| it.root.at(key).is_empty()));
    unscoped.find_map(|quota| {
        let used = |hard: &Node<'_>| quota.root.at("status.used").entry(hard.key()).map_or("0", |used| used.text());
        let is_exceeded = |hard: &Node<'_>| {
            let (need, amounts) =
                (need_of(case, hard.key()), quantity::parse(used(hard)).zip(quantity::parse(hard.text())));
            need > 0 && amounts.is_some_and(|(used, hard)| used.saturating_add(need) > hard)
        };
        let hard = quota.root.at("status.hard").entries().find(is_exceeded)?;
        let evidence =
            format!("ResourceQuota {} has {} of {} {} in use", quota.name, used(&hard), hard.text(), hard.key());
        Some(used_up(quota.name, quota.namespace).citing(evidence))
    })
}

/// How much of a quota's resource one pod takes, at the least.
fn need_of(case: &AgentCase<'_>, resource: &str) -> i128 {
    if matches!(resource, "pods" | "count/pods") {
        return quantity::UNIT;
    }
    let (side, name) = resource.split_once('.').unwrap_or(("requests", resource));
    let amount = |container: Node<'_>| quantity::parse(container.get("resources").entry(side)?.entry(name)?.text());
    case.agent.pod.get("containers").items().filter_map(amount).fold(0, i128::saturating_add)
}
