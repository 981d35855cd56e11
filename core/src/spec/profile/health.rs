//! The paths that an agent's probes get.

use serde::{Deserialize, Serialize};

use super::Names;
use crate::k8s::names;
use crate::syntax::{FieldErrors, FromNode, Mismatch, Node, Shape, from_fields};

const STANDARD: &str = "/health";

/// The same paths for all probes, or others for each. Of several paths, all pass and the first is rendered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum HealthPath {
    Shared(Names),
    ByProbe(ProbePaths),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ProbePaths {
    /// The liveness probe's. Default: `/health`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub liveness: Option<Names>,
    /// The readiness probe's. Default: `/health`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub readiness: Option<Names>,
    /// The startup probe's. If unset, any passes and `liveness` is generated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub startup: Option<Names>,
}

from_fields!(ProbePaths { "liveness" => liveness, "readiness" => readiness, "startup" => startup });

impl Default for HealthPath {
    fn default() -> Self {
        Self::Shared(STANDARD.into())
    }
}

impl FromNode for HealthPath {
    fn from_node(node: Node<'_>) -> Result<Self, Mismatch> {
        if node.shape() == Shape::Map {
            ProbePaths::from_node(node).map(Self::ByProbe)
        } else {
            Names::from_node(node).map(Self::Shared)
        }
    }

    /// A probe that the node leaves out keeps its path.
    fn update(&mut self, node: Node<'_>) -> Result<(), Mismatch> {
        if let (Self::Shared(path), Shape::Map) = (&*self, node.shape()) {
            let path = Some(path.clone()).filter(|path| path.all() != [STANDARD]);
            *self = Self::ByProbe(ProbePaths { liveness: path.clone(), readiness: path, startup: None });
        }
        match self {
            Self::ByProbe(paths) if node.shape() == Shape::Map => paths.update(node),
            _ => Self::from_node(node).map(|path| *self = path),
        }
    }
}

impl HealthPath {
    pub fn liveness(&self) -> &str {
        self.passing(|paths| &paths.liveness).map_or(STANDARD, Names::first)
    }

    pub fn readiness(&self) -> &str {
        self.passing(|paths| &paths.readiness).map_or(STANDARD, Names::first)
    }

    /// `None` unless the profile gives the startup probe a path of its own.
    pub fn startup(&self) -> Option<&str> {
        if let Self::ByProbe(paths) = self { paths.startup.as_ref().map(Names::first) } else { None }
    }

    /// `None` where the profile names no path for that probe.
    pub(crate) fn passing(&self, probe: fn(&ProbePaths) -> &Option<Names>) -> Option<&Names> {
        match self {
            Self::Shared(paths) => Some(paths),
            Self::ByProbe(paths) => probe(paths).as_ref(),
        }
    }

    pub(super) fn check(&self, errors: &mut FieldErrors) {
        match self {
            Self::Shared(path) => errors.require_each("healthPath", path.all(), names::ABSOLUTE_PATH),
            Self::ByProbe(ProbePaths { liveness, readiness, startup }) => {
                for (key, path) in [
                    ("healthPath.liveness", liveness),
                    ("healthPath.readiness", readiness),
                    ("healthPath.startup", startup),
                ] {
                    errors.require_each(key, path.as_ref().map_or(&[], Names::all), names::ABSOLUTE_PATH);
                }
            }
        }
    }
}

#[cfg(feature = "schemars")]
impl schemars::JsonSchema for HealthPath {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "HealthPath".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let mut schema = ProbePaths::json_schema(generator);
        schema.insert("type".into(), serde_json::json!(["string", "object", "array"]));
        schema.insert("items".into(), serde_json::json!({"type": "string"}));
        schema
    }
}
