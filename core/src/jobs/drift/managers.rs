//! Who set a field of a live object, told from `managedFields`.
//!
//! The API server records the fields of a request before admission runs. So what a mutating webhook adds has no manager, and
//! neither has what the server allocates. A default has none after a server-side apply, and the client's after any other write.

use serde_json::{Map, Value};

use crate::jobs::operator;
use crate::syntax::{Node, json_text};

/// They are named like controllers, and apply what a repository holds.
const DEPLOYERS: [&str; 5] = [
    "argocd-controller",
    "argocd-application-controller",
    "kustomize-controller",
    "helm-controller",
    operator::MANAGER,
];
const CONTROLLER_ENDINGS: [&str; 6] = ["controller", "operator", "manager", "injector", "scheduler", "scaler"];
const CONTROLLERS: [&str; 8] =
    ["kubelet", "keda", "flagger", "Reloader", "external-secrets", "rancher", "glbc", "pilot-discovery"];

/// Clients send these empty, so a manager that has one with nothing below it does not have it whole.
const SENT_EMPTY: [&str; 7] = ["metadata", "labels", "annotations", "spec", "resources", "securityContext", "strategy"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FieldManager {
    /// It keeps what it sent in an annotation.
    ClientSideApply,
    /// It sends whole objects, so the defaults count as its own, and it keeps no record that may be read.
    Installer,
    /// Kubernetes' own controllers, which also act for a HorizontalPodAutoscaler.
    ControllerManager,
    Controller,
    /// A person, a server-side apply, or a program that is not known.
    Other,
}

impl FieldManager {
    fn of(entry: &Value) -> Self {
        match entry["manager"].as_str().unwrap_or_default() {
            "kubectl-client-side-apply" => Self::ClientSideApply,
            "helm" | "helm-controller" | "kubectl-create" if entry["operation"] == "Update" => Self::Installer,
            "kube-controller-manager" => Self::ControllerManager,
            name if DEPLOYERS.contains(&name) => Self::Other,
            name if CONTROLLERS.contains(&name) || CONTROLLER_ENDINGS.iter().any(|end| name.ends_with(end)) => {
                Self::Controller
            }
            _ => Self::Other,
        }
    }
}

/// The managers of one field, each with the set of fields that it has below it.
#[derive(Clone)]
pub(super) struct FieldManagers<'a>(Vec<(FieldManager, &'a Map<String, Value>)>);

impl<'a> FieldManagers<'a> {
    /// Those of a whole object. `None` if it has no record of them.
    pub fn of(entries: &'a [Value]) -> Option<Self> {
        let sets = entries.iter().filter_map(|entry| Some((FieldManager::of(entry), entry["fieldsV1"].as_object()?)));
        entries.iter().any(|entry| entry["subresource"].is_null()).then(|| Self(sets.collect()))
    }

    /// Those of an entry of the mapping that stands under `own_key`.
    pub fn of_entry(&self, own_key: &str, key: &str) -> Self {
        let member = format!("f:{key}");
        let below = |set: &'a Map<_, _>| match set.get(&member) {
            Some(below) => Value::as_object(below),
            None => Some(set).filter(|set| set.is_empty() && !SENT_EMPTY.contains(&own_key)),
        };
        Self(self.0.iter().filter_map(|(manager, set)| Some((*manager, below(set)?))).collect())
    }

    /// Those of each item of a list, in order.
    pub fn of_items(&self, list: Node<'_>) -> Vec<Self> {
        let mut all = vec![Self(Vec::new()); list.items().count()];
        for &(manager, set) in &self.0 {
            if set.is_empty() {
                all.iter_mut().for_each(|item| item.0.push((manager, set)));
            }
            for (member, below) in set {
                let Some(Ok(name)) = member.get(2..).map(str::parse::<Value>) else { continue };
                let named = list.items().zip(&mut all).filter(|(item, _)| is_named(*item, &name));
                named.for_each(|(_, item)| item.0.extend(below.as_object().map(|below| (manager, below))));
            }
        }
        all
    }

    /// Whether the field has a manager, and each passes the test.
    pub fn are(&self, test: impl Fn(FieldManager) -> bool) -> bool {
        !self.0.is_empty() && self.0.iter().all(|(manager, _)| test(*manager))
    }

    /// Whether none has anything below the field: it is a scalar, or a list or a mapping that is replaced as one.
    pub fn have_it_whole(&self) -> bool {
        self.0.iter().all(|(_, set)| set.is_empty())
    }

    /// Whether only the server, a webhook or a controller can have set it.
    pub fn are_machinery(&self) -> bool {
        self.0.iter().all(|(manager, _)| matches!(manager, FieldManager::ControllerManager | FieldManager::Controller))
    }
}

/// `name` is what follows `k:` or `v:` in a member, such as `{"name":"http"}`.
fn is_named(item: Node<'_>, name: &Value) -> bool {
    match name.as_object() {
        Some(keys) => keys.iter().all(|(key, value)| item.entry(key).is_none_or(|own| own.text() == json_text(value))),
        None => item.text() == json_text(name),
    }
}
