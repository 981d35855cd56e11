//! Whether a change replaces an agent's pods.

use serde_json::{Map, Value};

use super::Restart;
use crate::k8s::defaults::{default_value, dropped_value, has_free_keys, holds_quantities, owner_below};
use crate::k8s::quantity;
use crate::model::AgentContext;
use crate::store::hash;
use crate::syntax::{Node, Shape, json_text};

/// With one of these on a workload, Stakater's Reloader restarts it when a ConfigMap or a Secret changes.
const RELOADER: &str = "reloader.stakater.com/";

/// A pod template as the API server stores it, with its order, its hashes and what is random in it.
#[derive(Clone)]
pub(super) struct StoredPod {
    digest: u64,
    runs_jobs: bool,
    /// Its controller replaces no pod by itself.
    is_held: bool,
    has_reloader: bool,
}

/// What a change does besides changing the pod template.
pub(super) struct StartupChange {
    /// Something changes that a pod reads only when it starts.
    pub is_read_at_start: bool,
    /// A ConfigMap's data changes.
    pub has_config: bool,
    pub is_document: bool,
}

impl StoredPod {
    pub fn of(agent: &AgentContext<'_>) -> Self {
        let (object, spec) = (agent.object, agent.object.root.get("spec"));
        let template = [stored(agent.pod_metadata, ""), stored(agent.pod, "pod")];
        let reloads = |annotation: Node<'_>| annotation.key().contains(RELOADER) && annotation.text() != "false";
        Self {
            digest: hash((object.kind_name, Value::from(template.to_vec()).to_string())),
            runs_jobs: !agent.kind.serves(),
            is_held: spec.at("updateStrategy.type").text() == "OnDelete"
                || spec.get("paused").is_true()
                || matches!(object.kind_name, "ReplicaSet" | "ReplicationController"),
            has_reloader: object.root.at("metadata.annotations").entries().any(reloads),
        }
    }

    pub fn restart_after(&self, before: &Self, change: &StartupChange) -> Restart {
        let has_new_template = self.digest != before.digest;
        if !has_new_template && !change.is_read_at_start && !change.has_config {
            Restart::No
        } else if self.runs_jobs {
            Restart::NextRun
        } else if self.is_held {
            Restart::Needed
        } else if has_new_template || (change.has_config && self.has_reloader) {
            Restart::Yes
        } else if change.has_config && change.is_document {
            Restart::UnderOperator
        } else if change.is_read_at_start {
            Restart::Needed
        } else {
            Restart::No
        }
    }
}

/// Without the fields that say what the API server would fill in, and with one spelling for each quantity.
fn stored(node: Node<'_>, owner: &str) -> Value {
    let field = |field: Node<'_>| {
        let (key, value) = (field.key(), stored(field, owner_below(owner, field.key())));
        let text = json_text(&value);
        let is_default = !has_free_keys(owner)
            && [default_value(owner, key, Some(node)), dropped_value(owner, key)].contains(&Some(&*text));
        let is_empty = matches!(&*text, "null" | "[]" | "{}") && !value.is_string() && key != "emptyDir";
        let amount = quantity::parse_number(&text).filter(|_| holds_quantities(owner));
        (!is_default && !is_empty).then(|| (key.to_owned(), amount.map_or(value.clone(), |it| it.to_string().into())))
    };
    match node.shape() {
        Shape::Map => node.entries().filter_map(field).collect::<Map<_, _>>().into(),
        Shape::List => node.items().map(|item| stored(item, owner)).collect(),
        _ => node.to_json(),
    }
}
