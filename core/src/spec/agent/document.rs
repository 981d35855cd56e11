//! Agents and Pipelines as stored documents: `apiVersion`, `kind`, `metadata` and `spec`.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::layers::check_environments;
use super::{Agent, AgentSpec, DEFAULT_ENVIRONMENT, Pipeline, refuse_bare_dates};
use crate::k8s::names;
use crate::spec::Profile;
use crate::spec::standard::WAIVERS;
use crate::syntax::{
    FieldError, FieldErrors, Invalid, Node, Path, insert_all, one_of, problem, read_document, show, typed,
    typed_in_part,
};

pub const API_VERSION: &str = "plimsoll.dev/v1alpha1";
/// The annotation by which kustomize runs a program on a document.
pub(crate) const FUNCTION: &str = "config.kubernetes.io/function";

const OWN_METADATA: [&str; 4] = ["name", "namespace", "labels", "annotations"];
/// What else Kubernetes has in `metadata`, so that the output of `kubectl get` can be read.
const OTHER_METADATA: [&str; 11] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "finalizers",
    "generateName",
    "generation",
    "managedFields",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
];

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "documents are handled one at a time")]
pub enum Document {
    Agent(Agent),
    Pipeline(Pipeline),
}

/// Where a document is to run.
#[derive(Clone, Copy, Default)]
pub(crate) struct Destination<'a> {
    /// For a document that names none.
    pub namespace: Option<&'a str>,
    /// In place of its default one.
    pub environment: Option<&'a str>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metadata {
    pub name: String,
    /// Default: the profile's home namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// These describe the document itself, and are not copied to its objects. Only a waiver that one of those needs is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub annotations: Option<BTreeMap<String, String>>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

impl Metadata {
    pub(crate) fn named(name: String, namespace: Option<String>) -> Self {
        Self { name, namespace, ..Self::default() }
    }

    pub(crate) fn check(&self, errors: &mut FieldErrors) {
        errors.require_format("metadata.name", &self.name, names::SERVICE);
        check_metadata_keys(self.other.keys().map(String::as_str), errors);
        for (key, value) in self.labels.iter().flatten() {
            let path = Path::from("metadata.labels").key(key);
            errors.require_format(&path, key, names::QUALIFIED);
            errors.require_format(&path, value, names::LABEL_VALUE);
        }
        for key in self.annotations.iter().flat_map(BTreeMap::keys) {
            errors.require_format(Path::from("metadata.annotations").key(key), key, names::QUALIFIED);
        }
    }

    /// The text of the annotation that waives findings.
    pub(crate) fn waivers(&self) -> Option<&str> {
        self.annotation(WAIVERS)
    }

    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        Some(self.annotations.as_ref()?.get(key)?)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<S> {
    #[serde(rename = "apiVersion")]
    _api_version: IgnoredAny,
    #[serde(rename = "kind")]
    _kind: IgnoredAny,
    metadata: Metadata,
    spec: S,
    #[serde(rename = "status")]
    _status: Option<IgnoredAny>,
}

fn open<S: DeserializeOwned>(root: Node<'_>) -> Result<(Metadata, S), FieldErrors> {
    let read = problem::read_all(root, typed::<Envelope<S>>);
    read.map(|envelope| (envelope.metadata, envelope.spec)).map_err(|mut errors| {
        errors.append_others(check_untyped_parts(root));
        errors.0.iter_mut().for_each(point_to_health_path);
        errors
    })
}

/// The probes' path is the first thing that people look for in an Agent and do not find.
fn point_to_health_path(error: &mut FieldError) {
    let path = error.path.to_string();
    if path.ends_with("spec.healthPath") || (path.contains("spec.probes.") && path.ends_with(".path")) {
        error.help =
            "the probes' path is the same for all agents: set `healthPath` in the profile, plimsoll.yaml".into();
    }
}

/// Reading takes any key in `metadata` and in an environment, and a document that it refuses gets no later check.
fn check_untyped_parts(root: Node<'_>) -> FieldErrors {
    let mut errors = FieldErrors::default();
    check_metadata_keys(root.get("metadata").entries().map(|entry| entry.key()), &mut errors);
    let modules = root.at("spec.modules").items().enumerate();
    let of_modules = modules.map(|(index, module)| (Path::from("spec.modules").index(index).key("spec"), module));
    for (path, holder) in [("spec".into(), root)].into_iter().chain(of_modules) {
        errors.append(check_environments(&holder.get("spec").entries_to_json()).below(&path));
    }
    errors
}

fn check_metadata_keys<'a>(keys: impl Iterator<Item = &'a str>, errors: &mut FieldErrors) {
    for key in keys.filter(|key| !OWN_METADATA.contains(key) && !OTHER_METADATA.contains(key)) {
        let help = format!("use {}", one_of(&OWN_METADATA));
        errors.add(Path::from("metadata").key(key), format!("unknown key {}", show(key)), help);
    }
}

impl Document {
    /// Reads the one document of a YAML or JSON file, typing its scalars as kubectl would.
    ///
    /// # Errors
    /// Names the field that is unknown, missing or of the wrong type, with its position. Values are checked by `render`.
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        read_document(text, Self::from_node)
    }

    /// Reads a document as the API server returns it.
    ///
    /// # Errors
    /// As for [`parse`](Self::parse), without positions.
    pub fn from_json(document: &Value) -> Result<Self, Invalid> {
        Ok(Self::from_value(document)?)
    }

    pub(crate) fn from_value(document: &Value) -> Result<Self, FieldErrors> {
        problem::read_json(document.to_string().as_bytes(), Self::from_node)
    }

    pub fn metadata(&self) -> &Metadata {
        match self {
            Self::Agent(Agent { metadata, .. }) | Self::Pipeline(Pipeline { metadata, .. }) => metadata,
        }
    }

    /// The way to one of its agents: to the whole of an Agent, or to that module of a Pipeline.
    pub(crate) fn path_of_agent(&self, index: usize) -> Path {
        match self {
            Self::Agent(_) => Path::default(),
            Self::Pipeline(_) => Path::from("spec.modules").index(index),
        }
    }

    pub(crate) fn specs(&self) -> Vec<&AgentSpec> {
        match self {
            Self::Agent(agent) => vec![&agent.spec],
            Self::Pipeline(pipeline) => pipeline.spec.modules.iter().map(|module| &module.spec).collect(),
        }
    }

    fn specs_mut(&mut self) -> Vec<&mut AgentSpec> {
        match self {
            Self::Agent(agent) => vec![&mut agent.spec],
            Self::Pipeline(pipeline) => pipeline.spec.modules.iter_mut().map(|module| &mut module.spec).collect(),
        }
    }

    /// Where it goes: its own namespace, else the one that is `given`, else the home namespace.
    pub(crate) fn namespace<'a>(&'a self, given: Option<&'a str>, profile: &'a Profile) -> &'a str {
        self.metadata().namespace.as_deref().or(given).unwrap_or(&profile.namespace)
    }

    /// That of its first module, for a Pipeline.
    pub(crate) fn default_environment<'a>(&'a self, profile: &'a Profile) -> Option<&'a str> {
        Some(self.specs().first()?.default_environment(profile))
    }

    /// `None` for its default environment, and then each that it or the profile lists.
    pub(crate) fn environments<'a>(&'a self, profile: &'a Profile) -> Vec<Option<&'a str>> {
        let listed: BTreeSet<_> =
            insert_all(self.specs().into_iter().flat_map(|spec| spec.listed_environments(profile)));
        let is_default = |name: &&str| self.specs().iter().all(|spec| spec.default_environment(profile) == *name);
        [None].into_iter().chain(listed.into_iter().filter(|name| !is_default(name)).map(Some)).collect()
    }

    /// Each of its [`environments`](Self::environments), with a document that builds there as this one does.
    ///
    /// Building reads every environment, so after the first, each document is cut down to its own.
    pub(crate) fn in_each_environment<'a>(
        &'a self,
        profile: &'a Profile,
    ) -> impl Iterator<Item = (Option<&'a str>, Cow<'a, Self>)> {
        let shared = LazyCell::new(|| {
            let mut shared = self.clone();
            for (spec, whole) in shared.specs_mut().into_iter().zip(self.specs()) {
                spec.environments = insert_all(whole.malformed_environment().map(owned));
            }
            shared
        });
        self.environments(profile).into_iter().map(move |environment| {
            let Some(name) = environment else { return (None, Cow::Borrowed(self)) };
            let mut document = Self::clone(&shared);
            for (spec, whole) in document.specs_mut().into_iter().zip(self.specs()) {
                spec.environments.extend(whole.environments.get_key_value(name).map(owned));
            }
            (environment, Cow::Owned(document))
        })
    }

    /// Where a document lists environments, any other but its default is taken for a misspelling.
    pub(crate) fn check_environment(&self, asked: &str, profile: &Profile) -> Result<(), FieldErrors> {
        let (specs, mut known) = (self.specs(), BTreeSet::new());
        known.insert(DEFAULT_ENVIRONMENT);
        known.extend(
            specs.iter().flat_map(|spec| spec.listed_environments(profile).chain([spec.default_environment(profile)])),
        );
        if known.contains(asked) || specs.iter().all(|spec| spec.environments.is_empty()) {
            return Ok(());
        }
        let message = format!("there is no environment {}", show(asked));
        let path = if matches!(self, Self::Agent(_)) { "spec.environments" } else { "spec.modules" };
        Err(FieldErrors::one(path, message, format!("use {}", one_of(&Vec::from_iter(known)))))
    }

    pub(crate) fn to_json(&self) -> Value {
        match self {
            Self::Agent(agent) => agent.to_json(),
            Self::Pipeline(pipeline) => pipeline.to_json(),
        }
    }

    /// What [`parse`](Self::parse) refuses, without its unknown keys and its values of a wrong type. One typo then hides nothing else.
    #[doc(hidden)]
    pub fn parse_in_part(text: &str) -> Option<Self> {
        read_document(text, |root| Ok::<_, Invalid>(Self::in_part(root))).ok()?
    }

    pub(crate) fn in_part(root: Node<'_>) -> Option<Self> {
        match (root.get("kind").text(), root.get("apiVersion").text()) {
            ("Agent", API_VERSION) => {
                typed_in_part(root).map(|Envelope { metadata, spec, .. }| Self::Agent(Agent { metadata, spec }))
            }
            ("Pipeline", API_VERSION) => {
                typed_in_part(root).map(|Envelope { metadata, spec, .. }| Self::Pipeline(Pipeline { metadata, spec }))
            }
            _ => None,
        }
    }

    pub(crate) fn from_node(root: Node<'_>) -> Result<Self, FieldErrors> {
        if root.at("metadata.annotations").get(FUNCTION).exists() {
            refuse_bare_dates(root)?;
        }
        let found =
            |key| root.get(key).present().map_or("is required".into(), |value| format!("is {}", show(value.text())));
        match (root.get("kind").text(), root.get("apiVersion").text()) {
            ("Agent", API_VERSION) => open(root).map(|(metadata, spec)| Self::Agent(Agent { metadata, spec })),
            ("Pipeline", API_VERSION) => open(root).map(|(metadata, spec)| Self::Pipeline(Pipeline { metadata, spec })),
            ("Agent" | "Pipeline", _) => {
                Err(FieldErrors::one("apiVersion", found("apiVersion"), format!("this release reads `{API_VERSION}`")))
            }
            _ => Err(FieldErrors::one("kind", found("kind"), "use `Agent` or `Pipeline`")),
        }
    }
}

fn owned((name, part): (&String, &Value)) -> (String, Value) {
    (name.clone(), part.clone())
}

impl Agent {
    /// The whole document, for [`to_yaml`](crate::spec::to_yaml) or the API server.
    pub fn to_json(&self) -> Value {
        json!({"apiVersion": API_VERSION, "kind": "Agent", "metadata": self.metadata, "spec": self.spec})
    }
}

impl Pipeline {
    /// The whole document, for [`to_yaml`](crate::spec::to_yaml) or the API server.
    pub fn to_json(&self) -> Value {
        json!({"apiVersion": API_VERSION, "kind": "Pipeline", "metadata": self.metadata, "spec": self.spec})
    }
}
