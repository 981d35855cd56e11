//! The status of an Agent or a Pipeline, as it is stored.

use serde::{Deserialize, Serialize};

use super::Live;
use super::runs::{Execution, ManualRun};
use crate::syntax::digest;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub(super) enum Phase {
    #[default]
    Pending,
    Running,
    Succeeded,
    Failed,
    Unknown,
}

/// What the operator last saw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Status {
    /// The state in one word.
    pub phase: Phase,
    /// The generation that this status describes.
    pub observed_generation: i64,
    /// `Applied` says whether the spec is in effect, and `Ready` whether the workload is healthy. `Reconciling`, `Stalled` and `RollingOut` appear only while true.
    pub conditions: Vec<Condition>,
    /// When the latest run began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_execution_time: Option<String>,
    /// The latest runs, newest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub execution_history: Vec<Execution>,
    /// The latest request for a manual run that the operator accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_run: Option<ManualRun>,
    /// How each module is doing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub modules: Vec<ModuleStatus>,
    /// How many modules are ready, such as `3/4`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready_modules: Option<String>,
    /// The operator's bookkeeping. It applies an edit at once, but rolls out a new profile or operator in batches, called waves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_applied: Option<LastApplied>,
    /// When it entered the current wave. The next wave waits until it is ready, or this field is removed.
    pub wave_start_time: Option<String>,
    /// The keys of the synced Secret with which its pods last ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_keys: Option<Vec<String>>,
    /// Its network policy and its route, each as `Kind/name`. Each stays listed until the operator sees it deleted.
    pub network_objects: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub(super) struct LastApplied {
    /// The digest of the generation and the waivers.
    pub revision: String,
    /// The digest of the objects that they rendered to.
    pub objects: String,
    /// When those were applied.
    pub time: String,
    /// When it became ready with them in a wave.
    pub wave_end_time: Option<String>,
    /// The digest of newer objects that the operator failed to apply in their wave.
    pub attempted: Option<String>,
    /// The latest change of an Agent's network policy.
    pub policy: Option<AppliedPolicy>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub(super) struct AppliedPolicy {
    /// Empty if the policy was removed.
    pub digest: String,
    /// When its probes will have shown whether the change cut it off, in Unix time. It stays in its wave until then.
    pub soak_end: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub(super) struct Condition {
    pub r#type: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub observed_generation: i64,
    pub last_transition_time: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub(super) struct ModuleStatus {
    pub name: String,
    pub phase: Phase,
    pub ready: bool,
}

impl Status {
    pub fn of(owner: &Live) -> Self {
        let mut status = Self::deserialize(&owner.json["status"]).unwrap_or_default();
        // Release 67ad7cb left only the condition.
        let applied = owner.condition("Applied");
        if status.last_applied.is_none()
            && applied["status"] == "True"
            && applied["observedGeneration"] == owner.generation()
        {
            status.last_applied = Some(LastApplied::new(owner, "", ""));
        }
        status
    }

    pub fn condition(&self, name: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.r#type == name)
    }
}

impl LastApplied {
    pub fn new(owner: &Live, objects: &str, time: &str) -> Self {
        Self { revision: digest(&owner.revision()), objects: objects.into(), time: time.into(), ..Self::default() }
    }

    /// Whether the owner has not been edited since.
    pub fn is_of(&self, owner: &Live) -> bool {
        self.revision == digest(&owner.revision())
    }
}
