//! Which keys a namespace's shared SecretProviderClass or ExternalSecret gets, where the profile lists none.
//!
//! One key that the store lacks fails the mount or the sync for every pod, and the operator cannot see the store. A key is proven once an Agent
//! has run with it. Any other is on trial: it is in the class only while no agent that can do without it waits for a pod.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::conditions::ROLLING_OUT;
use super::health::{self, Health};
use super::status::{Phase, Status};
use super::{Blocker, Clock, Live};
use crate::spec::{Document, Profile, SecretRequest};
use crate::syntax::show;

/// How an Agent's pods are doing, by its status.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pods {
    Starting,
    Failed,
    Settled,
}

impl Pods {
    pub fn of(agent: &Live) -> Self {
        if agent.text("/status/executionHistory/0/phase") == "Pending" {
            Self::Starting
        } else if agent.text("/status/phase") == "Failed" {
            Self::Failed
        } else if agent.condition("Ready")["reason"] == "Progressing" {
            Self::Starting
        } else {
            Self::Settled
        }
    }
}

/// What one Agent brings to the choice. Every pass weighs all of a namespace's, so the cache keeps them.
pub struct KeyUse {
    agent: String,
    proven: BTreeSet<String>,
    needed: BTreeSet<String>,
    pods: Pods,
    /// When its pods last had a cause to start.
    since: String,
}

impl KeyUse {
    /// One that is being deleted has none.
    pub(super) fn of(agent: &Live, profile: &Profile) -> Option<Self> {
        let unready = agent.condition("Ready")["lastTransitionTime"].as_str().unwrap_or_default();
        let since = unready.max(agent.text("/status/lastApplied/time")).max(agent.text("/status/lastExecutionTime"));
        (!agent.is_deleting()).then(|| Self {
            agent: agent.name().into(),
            proven: proven(agent, profile),
            needed: needed(agent, profile),
            pods: Pods::of(agent),
            since: since.into(),
        })
    }

    /// If its pods are still not ready long after, then no key is the cause.
    fn is_worth_sparing(&self, clock: &Clock) -> bool {
        self.pods == Pods::Starting && self.since >= clock.overdue
    }
}

pub(super) struct KeyChoice {
    pub keys: BTreeSet<String>,
    /// The Agent for whose sake the keys on trial are left out.
    spared: Option<String>,
}

impl KeyChoice {
    /// `is_possible` says whether the store can have a secret for a key.
    pub fn among(uses: &[Arc<KeyUse>], clock: &Clock, is_possible: &dyn Fn(&str) -> bool) -> Self {
        let mut keys = BTreeSet::new();
        keys.extend(uses.iter().flat_map(|one| &one.proven));
        let (sure, mut on_trial): (Vec<_>, Vec<_>) =
            uses.iter().partition(|one| one.needed.iter().all(|key| keys.contains(key)));

        // A class with no key cannot be mounted either.
        let spared = sure.iter().find(|one| one.is_worth_sparing(clock) && !keys.is_empty());
        if spared.is_none() {
            // One that has had its time makes way for those that have not.
            if on_trial.iter().any(|one| one.pods != Pods::Failed) {
                on_trial.retain(|one| one.pods != Pods::Failed);
            }
            keys.extend(on_trial.iter().flat_map(|one| &one.needed));
        }
        let keys = keys.into_iter().filter(|key| is_possible(key)).cloned().collect();
        Self { keys, spared: spared.map(|one| one.agent.clone()) }
    }

    /// # Errors
    /// A pod of the Agent as it now is could not start.
    pub fn admit(&self, agent: &Live, request: &SecretRequest<'_>) -> Result<(), Blocker> {
        let asked = asked(agent, request.profile);
        if let Some((message, help)) = asked.iter().find_map(|key| request.fault_in(key)) {
            return Err(Blocker::new("InvalidSpec", &format!("{message}; {help}"), false));
        }
        let (Some(spared), Some(key)) = (&self.spared, asked.difference(&self.keys).next()) else { return Ok(()) };
        let message = format!(
            "no agent here has run with the key {}, and if the store lacks it no pod can start; it is synced once the pods of \
             `{spared}` are ready, or the profile has `secretKeys`",
            show(key)
        );
        Err(Blocker::new("AwaitingKey", &message, true))
    }
}

/// What the next status is to record. `is_applied` says that the spec is in effect.
pub(super) fn record(
    agent: &Live,
    next: &Status,
    health: &Health,
    is_applied: bool,
    profile: &Profile,
) -> BTreeSet<String> {
    if !is_applied {
        return proven(agent, profile);
    }
    let has_pod = |phase| matches!(phase, Phase::Running | Phase::Succeeded);
    let has_run = match next.execution_history.first().filter(|_| health.is_stopped) {
        // Only a run that began after the spec was applied has had its keys.
        Some(run) => has_pod(run.phase) && next.last_applied.as_ref().is_some_and(|last| run.start_time > last.time),
        None => health.is_ready && has_pod(next.phase),
    };
    let (asked, proven) = (asked(agent, profile), proven(agent, profile));
    // The old pods keep their keys while new ones are on trial. One that is only removed goes at once: the store may have lost it.
    if has_run || asked.is_subset(&proven) { asked } else { proven }
}

/// One that waits for its wave does not need the keys of the new profile yet.
fn needed(agent: &Live, profile: &Profile) -> BTreeSet<String> {
    let is_held = ["AwaitingWave", "Halted"].iter().any(|reason| agent.condition(ROLLING_OUT)["reason"] == *reason);
    let kept = if is_held { proven(agent, profile) } else { BTreeSet::new() };
    if kept.is_empty() { asked(agent, profile) } else { kept }
}

fn proven(agent: &Live, profile: &Profile) -> BTreeSet<String> {
    let Status { secret_keys, phase, .. } = Status::of(agent);
    // Release 67ad7cb recorded none.
    let has_run = health::has_rolled_out(agent) && matches!(phase, Phase::Running | Phase::Succeeded);
    secret_keys.map_or_else(|| if has_run { asked(agent, profile) } else { BTreeSet::new() }, BTreeSet::from_iter)
}

fn asked(agent: &Live, profile: &Profile) -> BTreeSet<String> {
    let Ok(Document::Agent(agent)) = Document::from_value(&agent.json) else { return BTreeSet::new() };
    let agent = agent.flatten(profile, None).map_or(agent, |flattened| flattened.agent);
    agent.spec.secret_keys().into_iter().map(|(_, key)| key.to_owned()).collect()
}
