//! Whether a change replaces an agent's pods.

use serde_json::{Map, Value};

use super::Restart;
use crate::k8s::defaults::{default_value, dropped_value, has_free_keys, holds_quantities, owner_below};
use crate::k8s::quantity;
use crate::model::AgentContext;
use crate::store::hash;
use crate::syntax::{Node, Shape, json_text};

/// The domain of the annotations with which Stakater's Reloader restarts a workload when a ConfigMap or a Secret changes.
const RELOADER: &str = "reloader.stakater.com";

/// A pod template as the API server stores it, with its order, its hashes and what is random in it.
#[derive(Clone)]
pub(super) struct StoredPod {
    digest: u64,
    runs_jobs: bool,
    /// Its controller replaces no pod by itself.
    is_held: bool,
    reloader: Vec<(String, String)>,
}

/// What a change does besides changing the pod template.
pub(super) struct StartupChange<'a> {
    /// Something changes that a pod reads only when it starts.
    pub is_read_at_start: bool,
    /// The kind and the name of each object whose content changes.
    pub contents: Vec<(&'a str, &'a str)>,
    pub is_document: bool,
}

impl StoredPod {
    pub fn of(agent: &AgentContext<'_>) -> Self {
        let (object, spec) = (agent.object, agent.object.root.get("spec"));
        let template = [stored(agent.pod_metadata, ""), stored(agent.pod, "pod")];
        let annotations = object.root.at("metadata.annotations").entries().chain(agent.pod_annotations.entries());
        let reloader = annotations.filter(|annotation| annotation.key().contains(RELOADER));
        Self {
            digest: hash((object.kind_name, Value::from(template.to_vec()).to_string())),
            runs_jobs: !agent.kind.serves(),
            is_held: spec.at("updateStrategy.type").text() == "OnDelete"
                || spec.get("paused").is_true()
                || matches!(object.kind_name, "ReplicaSet" | "ReplicationController"),
            reloader: reloader.map(|annotation| (annotation.key().into(), annotation.text().into())).collect(),
        }
    }

    pub fn differs_from(&self, other: &Self) -> bool {
        self.digest != other.digest
    }

    pub fn restart_after(&self, before: &Self, change: &StartupChange<'_>) -> Restart {
        let is_due = self.differs_from(before) || change.contents.iter().any(|(kind, name)| self.reloads(kind, name));
        if self.runs_jobs {
            Restart::NextRun
        } else if is_due && !self.is_held {
            Restart::Yes
        } else if change.is_document && change.contents.iter().any(|(kind, _)| *kind == "ConfigMap") {
            Restart::UnderOperator
        } else if is_due || change.is_read_at_start {
            Restart::Needed
        } else {
            Restart::No
        }
    }

    /// An ExternalSecret changes its Secret, which mostly has its name.
    fn reloads(&self, kind: &str, name: &str) -> bool {
        let own = match kind {
            "ConfigMap" => format!("configmap.{RELOADER}"),
            "Secret" | "ExternalSecret" => format!("secret.{RELOADER}"),
            _ => return false,
        };
        self.reloader.iter().any(|(key, value)| match key.split_once('/') {
            Some((domain, "auto")) => (domain == RELOADER || domain == own) && value == "true",
            Some((domain, "reload")) => domain == own && value.split(',').any(|listed| listed.trim() == name),
            _ => false,
        })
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
