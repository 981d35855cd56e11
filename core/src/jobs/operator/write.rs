//! One request to the API server.

use serde_json::{Value, json};

use super::{Live, WatchedKind};

/// A `resourceVersion` that no object has. An apply that names it creates the object, and is refused if there is one,
/// so not even an object that appears between the plan and the write is taken over.
const NO_VERSION: &str = "1";

#[derive(Clone, Debug, PartialEq)]
pub struct Write {
    pub kind: WatchedKind,
    pub name: String,
    pub action: Action,
    /// The reason of the Event that tells of it, if it is worth one.
    pub reason: Option<&'static str>,
    /// The pod template that its dry run must leave.
    pub(super) keeps_template: Option<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Server-side apply, with force.
    Apply(Value),
    /// A JSON merge patch.
    Patch(Value),
    /// A JSON merge patch of the status subresource.
    Report(Value),
    /// With `foreground`, the object stays until its pods have gone.
    Delete { uid: String, version: String, foreground: bool },
}

impl Write {
    /// Applies `object`, provided that the cluster still has `live`, or still has nothing.
    pub fn apply(kind: WatchedKind, mut object: Value, live: Option<&Live>) -> Self {
        object["metadata"]["resourceVersion"] = live.map_or(NO_VERSION, Live::version).into();
        if let Some(live) = live {
            object["metadata"]["uid"] = live.uid().into();
        }
        let name = object["metadata"]["name"].as_str().unwrap_or_default().into();
        Self { kind, name, action: Action::Apply(object), reason: None, keeps_template: None }
    }

    pub(super) fn patch(live: &Live, patch: Value) -> Self {
        Self::to(live, Action::Patch(at_version(live, patch)))
    }

    pub(super) fn report(live: &Live, status: Value) -> Self {
        Self::to(live, Action::Report(at_version(live, json!({"status": status}))))
    }

    pub(super) fn delete(live: &Live) -> Self {
        Self::to(
            live,
            Action::Delete { uid: live.uid().into(), version: live.version().into(), foreground: live.kind.has_pods() },
        )
    }

    pub(super) fn because(self, reason: &'static str) -> Self {
        Self { reason: Some(reason), ..self }
    }

    fn to(live: &Live, action: Action) -> Self {
        Self { kind: live.kind, name: live.name().into(), action, reason: None, keeps_template: None }
    }
}

fn at_version(live: &Live, mut patch: Value) -> Value {
    patch["metadata"]["resourceVersion"] = live.version().into();
    patch
}
