//! How much the agent gets, and how many of it run.

use serde_json::{Value, json};

use crate::agent::Resolved;

pub(super) fn translate(agent: &Resolved<'_>) -> Value {
    json!({"replicas": agent.port.map(|_| agent.replicas), "container": {"resources": agent.resources}})
}
