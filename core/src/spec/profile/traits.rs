//! Traits: an Agent says what it is, and the profile says what that means here.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::spec::{Probes, Resources, Storage};
use crate::syntax::Path;

pub(crate) const SIZE: &str = "size";
pub(crate) const TYPE: &str = "type";

/// The value that applies when an Agent does not name the trait, if the trait has it.
pub fn default_value(name: &str) -> &'static str {
    match name {
        SIZE => "standard",
        TYPE => "stateless",
        _ => "default",
    }
}

/// The traits that a profile declares.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Traits(pub(crate) BTreeMap<String, BTreeMap<String, TraitValue>>);

/// What one value of a trait means.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct TraitValue {
    /// A few words for the form.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The default for an Agent's `replicas`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replicas: Option<u32>,
    /// Defaults for an Agent's `resources`.
    #[serde(skip_serializing_if = "Resources::is_empty")]
    pub resources: Resources,
    /// For a size that is a range: its upper end.
    #[serde(skip_serializing_if = "Resources::is_empty")]
    pub up_to: Resources,
    /// Defaults for an Agent's `probes`.
    #[serde(skip_serializing_if = "Probes::is_empty")]
    pub probes: Probes,
    /// Defaults for an Agent's `config`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub config: BTreeMap<String, String>,
    /// Defaults for an Agent's `storage`.
    #[serde(skip_serializing_if = "Storage::is_empty")]
    pub storage: Storage,
    /// For a type: the kind of workload.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workload: Option<WorkloadKind>,
    /// For a type: a Helm chart that makes the objects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chart: Option<Chart>,
    /// Merged into the generated objects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overlay: Option<Overlay>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum WorkloadKind {
    Deployment,
    StatefulSet,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Chart {
    /// A path relative to the profile, an `oci://` reference, or a name in `repo`.
    pub name: String,
    /// The URL of a chart repository.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repo: Option<String>,
    /// The chart's version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Helm values, which the Agent's override.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub values: Map<String, Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Overlay {
    /// Merged into the workload object.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub workload: Map<String, Value>,
    /// Merged into the pod template's `metadata`.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub pod_metadata: Map<String, Value>,
    /// Merged into the pod template's `spec`.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub pod: Map<String, Value>,
    /// Merged into the agent container.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub container: Map<String, Value>,
    /// Merged into the Service object.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub service: Map<String, Value>,
}

impl Traits {
    /// The traits' names in order of precedence, weakest first: `size`, `type`, then the platform's own by name.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [SIZE, TYPE].into_iter().chain(self.0.keys().map(String::as_str).filter(|name| ![SIZE, TYPE].contains(name)))
    }

    /// A trait's values: the built-in ones, with what the profile says laid over them, and then the profile's own.
    pub fn values(&self, name: &str) -> Vec<(String, TraitValue)> {
        let mut values = built_in(name).to_vec();
        for (name, declared) in self.0.get(name).into_iter().flatten() {
            match values.iter_mut().find(|(known, _)| known == name) {
                Some((_, value)) => *value = declared.clone().over(value),
                None => values.push((name.clone(), declared.clone())),
            }
        }
        values
    }

    /// What one value of a trait means, if the trait has it.
    pub(crate) fn value(&self, name: &str, value: &str) -> Option<TraitValue> {
        let standard = built_in(name).iter().find(|(known, _)| known == value).map(|(_, meaning)| meaning);
        match (self.0.get(name).and_then(|values| values.get(value)), standard) {
            (Some(declared), Some(standard)) => Some(declared.clone().over(standard)),
            (declared, standard) => declared.or(standard).cloned(),
        }
    }

    /// Each value that the profile itself declares: its path in the profile, and its meaning.
    pub(crate) fn declared(&self) -> impl Iterator<Item = (Path, &TraitValue)> {
        self.0.iter().flat_map(|(name, values)| {
            values.iter().map(move |(value, meaning)| (Path::from("traits").key(name).key(value), meaning))
        })
    }

    /// The resources of the default size.
    pub(crate) fn default_resources(&self) -> Resources {
        self.value(SIZE, default_value(SIZE)).unwrap_or_default().resources
    }
}

impl TraitValue {
    fn over(mut self, built_in: &Self) -> Self {
        if self.resources.is_empty() && self.up_to.is_empty() {
            self.up_to = built_in.up_to.clone();
        }
        self.resources.fill_from(&built_in.resources, true);
        self.description = self.description.or_else(|| built_in.description.clone());
        self.workload = self.workload.or(built_in.workload);
        self
    }
}

fn built_in(name: &str) -> &'static [(String, TraitValue)] {
    static SIZES: LazyLock<[(String, TraitValue); 3]> = LazyLock::new(|| {
        let (none, of) = (Resources::default, Resources::of);
        [
            ("small", "A small stateless agent", of(["100m", "256Mi", "250m", "512Mi"]), none()),
            ("standard", "A typical LLM agent", of(["250m", "512Mi", "500m", "1Gi"]), none()),
            ("heavy", "A heavy workflow", of(["500m", "1Gi", "1", "2Gi"]), of(["1", "2Gi", "2", "4Gi"])),
        ]
        .map(|(name, words, resources, up_to)| (name.into(), TraitValue { resources, up_to, ..described(words) }))
    });
    static TYPES: LazyLock<[(String, TraitValue); 2]> = LazyLock::new(|| {
        [
            ("stateless", "Keeps nothing on disk", WorkloadKind::Deployment),
            ("stateful", "Each replica has a volume of its own", WorkloadKind::StatefulSet),
        ]
        .map(|(name, words, kind)| (name.into(), TraitValue { workload: Some(kind), ..described(words) }))
    });
    match name {
        SIZE => &*SIZES,
        TYPE => &*TYPES,
        _ => &[],
    }
}

fn described(description: &str) -> TraitValue {
    TraitValue { description: Some(description.into()), ..TraitValue::default() }
}
