//! The API server refuses the pods, so there is none to look at.

use super::injection::TELEMETRY_CONTAINER;
use super::{identity, quota};
use crate::jobs::doctor::case::AgentCase;
use crate::jobs::doctor::cluster::{cite_condition, condition, created};
use crate::jobs::doctor::words::{between, kubectl, mentions, not_found};
use crate::jobs::doctor::{CauseId, Diagnosis};
use crate::k8s::names;
use crate::model::Object;
use crate::rules;
use crate::spec::custom;
use crate::syntax::show;

/// How the name ends of each webhook that Kubewarden registers.
const KUBEWARDEN: &str = ".kubewarden.admission";

pub(super) fn check(case: &AgentCase<'_>) -> Option<Diagnosis> {
    let (message, evidence) = refusal(case).unzip();
    let by_message = || {
        let message = message?;
        let account = not_found(message, "serviceaccount").filter(|_| identity::find_account(case).found().is_none());
        let missing = account.map(|_| identity::own_account_missing(case));
        missing.or_else(|| of_refusal(message, case.agent.namespace())).or_else(|| Some(unexplained(case)))
    };
    let by_account = || identity::find_account(case).is_absent().then(|| identity::own_account_missing(case));
    let diagnosis = by_account().or_else(by_message).or_else(|| quota::check(case))?;
    Some(diagnosis.seen_as("no new pod can be made").citing(evidence))
}

/// A CronJob or a ScaledJob cannot make its next Job, however the last one went.
pub(super) fn check_next_run(case: &AgentCase<'_>) -> Option<Diagnosis> {
    let (message, evidence) =
        case.makes_runs().then(|| refusal_in_events(case, case.controller, case.maker.map(created)))??;
    let diagnosis = of_refusal(message, case.agent.namespace()).unwrap_or_else(|| unexplained(case));
    Some(diagnosis.seen_as("no new Job can be made").citing(evidence))
}

/// The API server's answer, and where it is recorded. Only a ReplicaSet keeps it in its status.
fn refusal<'t>(case: &AgentCase<'t>) -> Option<(&'t str, String)> {
    let holders = || case.maker.into_iter().chain([case.controller]);
    // A Deployment's condition is a copy, which may be of an earlier ReplicaSet's.
    let standing = holders().take(1).find_map(|it| Some((it, condition(it, "ReplicaFailure", "True")?)));
    let unmade = || {
        let progress = condition(case.controller, "Progressing", "False")?;
        (progress.get("reason").text() == "ReplicaSetCreateError").then_some((case.controller, progress))
    };
    if let Some((holder, condition)) = standing.or_else(unmade) {
        return Some((condition.get("message").text(), cite_condition(holder, condition)));
    }
    let last_pod = case.pods.iter().filter(|pod| case.is_current(pod)).map(|pod| created(pod.object)).max();
    refusal_in_events(case, case.maker.filter(|_| case.lacks_pods())?, last_pod)
}

/// The holder's latest try to make something, if that failed and nothing was made after it.
fn refusal_in_events<'t>(
    case: &AgentCase<'t>,
    holder: &Object<'t>,
    last_made: Option<i64>,
) -> Option<(&'t str, String)> {
    let mut events = case.cluster.events(holder).iter();
    let event = events.find(|it| matches!(it.reason, "FailedCreate" | "KEDAJobCreateFailed" | "SuccessfulCreate"))?;
    let stands = event.reason != "SuccessfulCreate" && last_made.is_none_or(|made| made <= event.time);
    stands.then(|| (event.message, case.cluster.cite(event)))
}

/// What a refusal of the API server means, whatever was refused.
pub(in crate::jobs::doctor) fn of_refusal(message: &str, namespace: &str) -> Option<Diagnosis> {
    if let Some(webhook) = between(message, "failed calling webhook \"", "\"") {
        return Some(webhook_failing(webhook));
    }
    if let Some(webhook) = between(message, "admission webhook \"", "\" denied") {
        // Gatekeeper also begins with a name in brackets, which may be that of one of our rules.
        let findings = message.split_once("denied the request: ").filter(|_| webhook.ends_with(KUBEWARDEN));
        let by = format!("the admission webhook {}", show(webhook));
        return Some(findings.and_then(|(_, findings)| of_findings(&by, findings)).unwrap_or_else(|| denied(&by)));
    }
    if let Some(policy) = between(message, "ValidatingAdmissionPolicy '", "'") {
        return Some(denied(&format!("ValidatingAdmissionPolicy {}", show(policy))));
    }
    if let Some(level) = between(message, "violates PodSecurity \"", "\"") {
        let explanation = format!("namespace `{namespace}` enforces the Pod Security level {}", show(level));
        let advice = if message.contains(TELEMETRY_CONTAINER) {
            "set the fields that the message lists in the agent container's `securityContext`, which the OpenTelemetry \
             operator copies to the container that it adds"
        } else {
            "set the fields that the message lists, in the pod template's `securityContext` and each container's"
        };
        return Some(Diagnosis::new(CauseId::PodSecurity, explanation, advice));
    }
    if mentions(message, &["unable to validate against any security context constraint"]) {
        let explanation = "no SecurityContextConstraints that the account may use allow the pod";
        return Some(Diagnosis::new(CauseId::PodSecurity, explanation, "change the fields that the message lists"));
    }
    quota::of_refusal(message, namespace)
}

fn webhook_failing(webhook: &str) -> Diagnosis {
    let explanation = format!("the API server cannot call the webhook {}, and so refuses the request", show(webhook));
    let advice = "fix the pods or the certificate of the Service that the message names; if that program was removed, \
                  delete its webhook configuration";
    Diagnosis::new(CauseId::WebhookFailing, explanation, advice).run(kubectl(
        "",
        "get mutatingwebhookconfigurations,validatingwebhookconfigurations",
        &[],
    ))
}

/// Our policy and our operator begin each line with a rule's id in brackets.
pub(in crate::jobs::doctor) fn of_findings(by: &str, findings: &str) -> Option<Diagnosis> {
    let is_custom = |id: &str| id.strip_prefix(custom::PREFIX).is_some_and(names::LABEL.holds);
    let named = findings.lines().filter_map(|line| Some(line.strip_prefix('[')?.split_once(']')?.0));
    let mut ids: Vec<_> = named.filter(|id| rules::find(id).is_some() || is_custom(id)).collect();
    ids.dedup();
    let noun = if ids.len() > 1 { "rules" } else { "rule" };
    let explanation = format!("{by} denies it, for breaking the {noun} `{}`", ids.join("`, `"));
    let advice = "correct what the message names; `plimsoll check` shows the same in your files";
    let command = format!("plimsoll explain {}", ids.first()?);
    Some(Diagnosis::new(CauseId::PolicyDenied, explanation, advice).run(command))
}

fn denied(by: &str) -> Diagnosis {
    let advice = "change the pod template as the message asks, or ask that policy's owner for an exception";
    Diagnosis::new(CauseId::PolicyDenied, format!("{by} denies it"), advice)
}

fn unexplained(case: &AgentCase<'_>) -> Diagnosis {
    let explanation = "the API server refuses it, for a reason that plimsoll does not know";
    Diagnosis::new(CauseId::Unknown, explanation, "fix the error in the message; the controller then tries again")
        .run(case.kubectl("describe", &[&case.reference()]))
}
