//! All that the doctor found, as the shells show it.

use std::collections::HashMap;

use serde::Serialize;

use super::Diagnosis;
use super::platform::PlatformCheckup;
use super::words::shell;
use crate::jobs::live::{Permission, Snapshot, WhyUnread};
use crate::model::Object;
use crate::syntax::one_line;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Checkup {
    pub version: u32,
    pub platform: Vec<Diagnosis>,
    /// The parts of the platform in which nothing is wrong.
    pub platform_looked_at: Vec<String>,
    pub agents: Vec<AgentCheckup>,
    pub not_checked: Vec<Unchecked>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AgentCheckup {
    pub name: String,
    pub namespace: String,
    pub kind: String,
    pub healthy: bool,
    /// Such as "1 of 2 pods ready" or "suspended".
    pub state: String,
    /// The root cause comes first.
    pub diagnoses: Vec<Diagnosis>,
    pub looked_at: Vec<String>,
    /// No fault shows, but its pods are not ready yet.
    #[serde(skip)]
    pub is_starting: bool,
}

/// A resource that could not be read.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Unchecked {
    pub resource: String,
    /// `None` for the whole cluster.
    pub namespace: Option<String>,
    pub reason: String,
    /// What the account lacks, if that is the reason.
    pub permission: Option<Permission>,
}

/// The agents that have one cause, with the diagnosis of the first.
#[derive(Debug)]
pub struct SharedCause<'c> {
    pub diagnosis: &'c Diagnosis,
    pub agents: Vec<&'c AgentCheckup>,
    /// Whether the others need other commands than the first.
    pub commands_differ: bool,
}

impl AgentCheckup {
    pub(super) fn new(object: &Object<'_>, state: &str, diagnoses: Vec<Diagnosis>, looked_at: &[String]) -> Self {
        Self {
            name: one_line(object.name),
            namespace: one_line(object.namespace),
            kind: one_line(object.kind_name),
            healthy: diagnoses.is_empty(),
            state: one_line(state),
            diagnoses,
            looked_at: looked_at.iter().map(|line| one_line(line)).collect(),
            is_starting: false,
        }
    }
}

impl Checkup {
    pub(super) fn new(platform: PlatformCheckup, agents: Vec<AgentCheckup>, snapshot: &Snapshot) -> Self {
        let not_checked = snapshot.gaps().into_iter().map(|gap| Unchecked {
            resource: gap.resource.to_string(),
            namespace: gap.namespace.map(one_line),
            reason: one_line(&gap.why.to_string()),
            permission: if let WhyUnread::Forbidden(permission) = gap.why { Some(permission.clone()) } else { None },
        });
        Self {
            version: 1,
            platform: platform.diagnoses,
            platform_looked_at: platform.looked_at,
            agents,
            not_checked: not_checked.collect(),
        }
    }

    /// Whether nothing is wrong in what could be read.
    pub fn is_healthy(&self) -> bool {
        self.platform.is_empty() && self.agents.iter().all(|agent| agent.healthy)
    }

    /// The agents' diagnoses, each cause once, in the order in which they first stand.
    pub fn shared_causes(&self) -> Vec<SharedCause<'_>> {
        let (mut causes, mut places) = (Vec::new(), HashMap::new());
        for agent in &self.agents {
            for diagnosis in &agent.diagnoses {
                let key = (diagnosis.cause, &diagnosis.explanation, &diagnosis.advice);
                let place = *places.entry(key).or_insert(causes.len());
                if place == causes.len() {
                    causes.push(SharedCause { diagnosis, agents: Vec::new(), commands_differ: false });
                }
                let shared = &mut causes[place];
                shared.agents.push(agent);
                shared.commands_differ |= shared.diagnosis.commands != diagnosis.commands;
            }
        }
        causes
    }

    /// A command that is pasted must reach the cluster that was read.
    pub(super) fn hold_to_context(&mut self, context: &str) {
        let diagnoses = self.platform.iter_mut().chain(self.agents.iter_mut().flat_map(|agent| &mut agent.diagnoses));
        for command in diagnoses.flat_map(|diagnosis| &mut diagnosis.commands) {
            if let Some(rest) = command.strip_prefix("kubectl ") {
                *command = format!("kubectl --context {} {rest}", shell(context));
            }
        }
    }
}
