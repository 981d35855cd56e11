//! An Agent that the operator could not turn into a workload, or whose latest spec it could not apply.

use std::collections::HashSet;

use super::causes::{of_findings, of_refusal};
use super::cluster::{ClusterView, cite_condition, condition, is_deleting, owner_of, uid};
use super::words::{kubectl, mentions};
use super::{AgentCheckup, CauseId, Diagnosis};
use crate::jobs::live::ApiResource;
use crate::model::{AgentContext, Object};

/// The reasons for `Applied: False` that are wanted, or that pass by themselves.
const UNDER_WAY: [&str; 3] = ["Paused", "Terminating", "Adopting"];

pub(super) fn without_workload<'t>(objects: &'t [Object<'t>], agents: &[AgentContext<'t>]) -> Vec<&'t Object<'t>> {
    let owners: HashSet<_> = agents.iter().map(|agent| owner_of(agent.object).get("uid").text()).collect();
    let documents = objects.iter().filter(|object| object.is_document() && object.kind_name == "Agent");
    documents.filter(|document| !owners.contains(uid(document))).collect()
}

/// The Agent that a workload was made from.
pub(super) fn behind<'t>(workload: &Object<'t>, cluster: &ClusterView<'t>) -> Option<&'t Object<'t>> {
    let owner = owner_of(workload);
    let document = cluster.get(&ApiResource::AGENTS, workload.namespace, owner.name()).found()?;
    (uid(document) == owner.get("uid").text()).then_some(document)
}

pub(super) fn examine(document: &Object<'_>, cluster: &ClusterView<'_>) -> AgentCheckup {
    let conditions = document.root.at("status.conditions").items();
    let mut looked_at: Vec<_> = conditions.map(|it| cite_condition(document, it)).collect();
    let is_fine = is_deleting(document)
        || condition(document, "Ready", "True").is_some()
        || condition(document, "Applied", "False").is_some();
    let diagnosis = unapplied(document).or_else(|| (!is_fine).then(|| unattended(document, &looked_at)));
    looked_at.push(format!("Agent {}, whose workload was not found", document.name));
    looked_at.extend(cluster.latest_warning(document).map(|event| cluster.cite(&event)));
    AgentCheckup::new(document, "no workload", Vec::from_iter(diagnosis), &looked_at)
}

/// Why its spec is not in effect, if that is a fault.
pub(super) fn unapplied(document: &Object<'_>) -> Option<Diagnosis> {
    let applied = condition(document, "Applied", "False").filter(|it| !UNDER_WAY.contains(&it.get("reason").text()))?;
    let message = applied.get("message").text();
    let install = "install it; `plimsoll doctor` with no name says what the platform lacks";
    let diagnosis = match applied.get("reason").text() {
        "RuleViolation" => of_findings("the operator", message).unwrap_or_else(|| {
            Diagnosis::new(
                CauseId::PolicyDenied,
                "what the Agent renders to breaks the standard, so the operator does not apply it",
                "correct the field that the message names; `plimsoll check agent.yaml` shows the same",
            )
        }),
        "AwaitingKey" => Diagnosis::new(
            CauseId::KeyMissing,
            "the Agent asks for a key that its Secret does not have yet, so the operator waits",
            "add the secret to the store, or correct the key in the Agent's `secrets`",
        ),
        _ if mentions(message, &["needs External Secrets"]) => {
            Diagnosis::new(CauseId::SecretNotSynced, "the cluster does not have External Secrets", install)
        }
        _ if mentions(message, &["needs the Secrets Store CSI driver"]) => {
            Diagnosis::new(CauseId::SecretMount, "the cluster does not have the Secrets Store CSI driver", install)
        }
        _ => of_refusal(message, document.namespace).unwrap_or_else(|| {
            let explanation = "the operator could not apply the Agent";
            Diagnosis::new(CauseId::Unknown, explanation, "do what the operator's message says")
        }),
    };
    Some(diagnosis.seen_as("the Agent's spec is not in effect").citing(cite_condition(document, applied)))
}

fn unattended(document: &Object<'_>, conditions: &[String]) -> Diagnosis {
    let explanation = match conditions {
        [] => "the Agent has no status, so no operator has taken it up",
        _ => "no cause was found",
    };
    let advice = "see that the operator runs, and that it watches this namespace";
    let diagnosis = Diagnosis::new(CauseId::Unknown, explanation, advice)
        .seen_as("the Agent has no workload")
        .run(kubectl(document.namespace, "describe agents.plimsoll.dev", &[document.name]));
    conditions.iter().cloned().fold(diagnosis, Diagnosis::citing)
}
