//! The port at which an agent's Service is called, or several where a fleet has more than one.

use serde::{Deserialize, Serialize};

use crate::syntax::{FromNode, Mismatch, Node, Shape};

/// One port or a list of them: all pass, and the first is rendered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum ServicePorts {
    One(u16),
    Several(Vec<u16>),
}

impl ServicePorts {
    pub fn all(&self) -> &[u16] {
        match self {
            Self::One(port) => std::slice::from_ref(port),
            Self::Several(ports) => ports,
        }
    }

    /// The port that is rendered.
    pub fn first(&self) -> u16 {
        self.all().first().copied().unwrap_or_default()
    }
}

impl FromNode for ServicePorts {
    fn from_node(node: Node<'_>) -> Result<Self, Mismatch> {
        if node.shape() == Shape::List {
            Vec::from_node(node).map(Self::Several)
        } else {
            u16::from_node(node).map(Self::One)
        }
    }
}

#[cfg(feature = "schemars")]
impl schemars::JsonSchema for ServicePorts {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "ServicePorts".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": ["integer", "array"], "items": {"type": "integer"}, "minItems": 1})
    }
}
