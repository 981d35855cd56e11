//! Who the agent is to Azure.

use serde_json::{Value, json};

use crate::agent::Resolved;
use crate::standard::IDENTITY_LABEL;

pub(super) fn translate(agent: &Resolved<'_>) -> Value {
    json!({
        "podLabels": {IDENTITY_LABEL: "true"},
        "pod": {"serviceAccountName": agent.profile.service_account.first()},
    })
}
