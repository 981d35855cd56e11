//! The files in tests/incidents/. Its README says what each key means.

use std::collections::BTreeMap;

use plimsoll_tests::root;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

const FAMILIES: [&str; 6] = ["identity", "secrets", "containers", "nodes", "admission", "platform-faults"];

/// Each has one entry: the reason, and the message.
pub type Events = Vec<BTreeMap<String, String>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Platforms {
    pub definitions: Vec<Value>,
    pub objects: Vec<Value>,
    pub statuses: BTreeMap<String, Value>,
    pub webhooks: BTreeMap<String, Value>,
    pub platforms: BTreeMap<String, Platform>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Platform {
    pub preset: String,
    pub profile: Map<String, Value>,
    pub webhooks: Vec<String>,
    pub objects: Vec<Value>,
}

/// What happens to one agent, and what `doctor` should make of it.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Incident {
    pub name: String,
    pub report: Option<String>,
    pub story: String,

    pub platform: String,
    pub profile: Map<String, Value>,
    pub agent: Value,
    pub without: Vec<String>,
    pub change: BTreeMap<String, Map<String, Value>>,
    pub add: Vec<Value>,
    pub skipped_by: Vec<String>,
    pub webhook: Option<Obstacle>,
    pub rollout: Option<Value>,
    pub pods: Vec<PodState>,
    pub events: BTreeMap<String, Events>,
    pub awaits: Option<String>,
    pub cluster_wide: Vec<String>,

    pub cause: Option<String>,
    pub platform_cause: Option<String>,
    pub mentions: Vec<String>,
}

/// A webhook that denies every pod, or never answers.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Obstacle {
    pub name: String,
    pub denies: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PodState {
    pub is: String,
    pub message: Option<String>,
    pub minutes: Option<u64>,
    pub restarts: u32,
    pub last: Option<Value>,
    pub events: Events,
    pub earlier: Events,
}

fn read<T: DeserializeOwned>(name: &str) -> T {
    let text = std::fs::read_to_string(root().join(format!("tests/incidents/{name}.yaml"))).unwrap();
    serde_yaml::from_str(&text).unwrap_or_else(|error| panic!("{name}.yaml: {error}"))
}

pub fn platforms() -> Platforms {
    read("platforms")
}

pub fn incidents() -> Vec<Incident> {
    FAMILIES.into_iter().flat_map(read::<Vec<Incident>>).collect()
}

pub fn healthy_agents() -> BTreeMap<String, Incident> {
    read("healthy")
}
