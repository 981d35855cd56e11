//! A live object as it would stand in the repository.
//!
//! Where the cluster has what the repository asks for, the result has the repository's very words. It lacks what only the server,
//! a webhook or a controller has set. So the two are equal unless someone changed one of them.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::managers::{FieldManager, FieldManagers};
use super::unwritten;
use crate::jobs::changes::STAND_IN;
use crate::jobs::live::LiveObject;
use crate::k8s::{Kind, defaults, image, quantity};
use crate::syntax::{Node, Shape, json_text};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// What tells the items of a list apart, the likeliest first. Items that have none of these go by their position.
const ITEM_KEYS: [&str; 5] = ["mountPath", "name", "containerPort", "port", "secretKey"];

/// Whether something sets the number of a workload's pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scaled {
    Automatically,
    No,
    /// The autoscalers could not be read.
    Unknown,
}

/// `written` is the repository's object, if it has one.
pub(super) fn as_written(live: &LiveObject, written: Option<&Value>, scaled: Scaled) -> Value {
    let (root, managers) = (live.root(), live.managed_fields());
    let applied = root.at("metadata.annotations").get(LAST_APPLIED).text().parse::<Value>().ok();
    let whole = LiveField {
        node: root,
        key: &live.kind,
        owner: "",
        written,
        applied: applied.as_ref().map(Some),
        // All of an object that the repository lacks is a difference, whoever made it.
        managers: written.and_then(|_| FieldManagers::of(&managers)),
    };
    let has_known_defaults = Kind::identify(live.group(), &live.kind).is_some();
    let mut object = Projection { root, kind: &live.kind, has_known_defaults, scaled }.mapping(&whole);
    if written.is_none() {
        object.insert("apiVersion".into(), live.api_version.clone().into());
        object.insert("kind".into(), live.kind.clone().into());
        if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
            metadata.insert("namespace".into(), live.namespace().into());
        }
    }
    object.into()
}

struct Projection<'a> {
    root: Node<'a>,
    kind: &'a str,
    has_known_defaults: bool,
    scaled: Scaled,
}

/// One field of the live object, with all that is known of it.
struct LiveField<'a> {
    node: Node<'a>,
    /// Its key or, for an item, its list's.
    key: &'a str,
    /// What holds it, as the table of [`defaults`] calls that.
    owner: &'a str,
    written: Option<&'a Value>,
    /// What `kubectl apply` last sent for it, if that is on record.
    applied: Option<Option<&'a Value>>,
    /// `None` if they are not on record.
    managers: Option<FieldManagers<'a>>,
}

impl<'a> Projection<'a> {
    /// `None` if the repository would not have the field.
    fn field(&self, field: &LiveField<'a>) -> Option<Value> {
        if field.is_applied_as_written() {
            return field.written.cloned();
        }
        let is_empty = field.node.is_empty();
        let projected = match field.node.shape() {
            Shape::Map => Value::from(self.mapping(field)),
            Shape::List => Value::from(self.list(field)),
            _ if field.written.is_some_and(|written| field.means(written)) => return field.written.cloned(),
            _ => field.node.to_json(),
        };
        let has_parts = !is_empty && (projected.is_object() || projected.is_array());
        let is_left_out = match field.written {
            Some(_) => false,
            None if has_parts => is_empty_value(&projected),
            None => self.is_nobodys(field),
        };
        (!is_left_out).then_some(projected)
    }

    fn mapping(&self, holder: &LiveField<'a>) -> Map<String, Value> {
        let written = holder.written.and_then(Value::as_object);
        let mut projected = Map::new();
        for entry in holder.node.entries() {
            let field = holder.entry(entry);
            let said = field.written;
            let field = LiveField { written: said.filter(|value| !holder.drops(entry.key(), value)), ..field };
            let value = if self.is_beyond_repository(&field) || self.is_implied(&field, holder) {
                None
            } else if self.is_replicas(&field) && field.written.is_none() {
                // Scaling to zero leaves the field with no manager.
                Some(entry.to_json())
            } else {
                self.field(&field)
            };
            projected.extend(value.or_else(|| said.cloned()).map(|value| (entry.key().to_owned(), value)));
        }
        for (key, value) in written.into_iter().flatten().filter(|(key, _)| holder.node.entry(key).is_none()) {
            let is_identity = holder.node.is(&self.root) && matches!(&**key, "apiVersion" | "kind" | "status");
            if is_identity || holder.drops(key, value) || (holder.key == "metadata" && key == "namespace") {
                projected.insert(key.clone(), value.clone());
            }
        }
        projected
    }

    fn list(&self, list: &LiveField<'a>) -> Vec<Value> {
        let mut written = ItemsByName::of(list.written);
        let mut applied = list.applied.map(ItemsByName::of);
        let mut managers = list.managers.as_ref().map(|managers| managers.of_items(list.node).into_iter());
        let mut projected = Vec::new();
        for node in list.node.items() {
            let item = LiveField {
                node,
                written: written.take(node),
                applied: applied.as_mut().map(|applied| applied.take(node)),
                managers: managers.as_mut().and_then(Iterator::next),
                ..*list
            };
            if item.written.is_some() || !unwritten::is_added_item(node, list.key, self.kind) {
                projected.extend(self.field(&item));
            }
        }
        projected
    }

    /// Whether its value is not the repository's to say, even if that has one.
    fn is_beyond_repository(&self, field: &LiveField<'a>) -> bool {
        let is_set_by =
            |wanted| field.managers.as_ref().is_some_and(|managers| managers.are(|manager| manager == wanted));
        let is_scaled = || match self.scaled {
            Scaled::Automatically => true,
            // The controller manager's claim outlives the autoscaler that it acted for.
            Scaled::No => is_set_by(FieldManager::Controller),
            Scaled::Unknown => is_set_by(FieldManager::Controller) || is_set_by(FieldManager::ControllerManager),
        };
        unwritten::is_record(field.node, self.root) || (self.is_replicas(field) && is_scaled())
    }

    fn is_replicas(&self, field: &LiveField<'a>) -> bool {
        field.key == "replicas" && field.node.parent().is(&self.root.get("spec"))
    }

    /// Whether the repository leaves it out, and would get it all the same.
    fn is_implied(&self, field: &LiveField<'a>, holder: &LiveField<'a>) -> bool {
        if field.written.is_some() {
            return false;
        }
        if unwritten::is_copied(field.node, self.kind, self.root) {
            return true;
        }
        // The default is chosen once, and stays when the image is changed.
        let is_first_pull_policy = || {
            let first = holder.written.and_then(|container| container["image"].as_str());
            first.is_some_and(|first| field.node.text() == if image::floats(first) { "Always" } else { "IfNotPresent" })
        };
        !holder.has_free_keys()
            && (unwritten::is_default(field.node, field.owner)
                || holder.drops(field.key, &shallow(field.node))
                || (field.key == "imagePullPolicy" && is_first_pull_policy()))
    }

    /// Whether no person and no deployer has asked for a field that the repository lacks.
    fn is_nobodys(&self, field: &LiveField<'a>) -> bool {
        // In a kind that is not known, what an installer has sent cannot be told from a default.
        let may_be_default = |manager| manager == FieldManager::Installer && !self.has_known_defaults;
        field.managers.as_ref().is_some_and(|managers| managers.are_machinery() || managers.are(may_be_default))
    }
}

impl<'a> LiveField<'a> {
    fn entry(&self, node: Node<'a>) -> Self {
        let key = node.key();
        Self {
            node,
            key,
            owner: self.as_owner(),
            written: self.written.and_then(|written| written.get(key)),
            applied: self.applied.map(|applied| applied?.get(key)),
            managers: self.managers.as_ref().map(|managers| managers.of_entry(self.key, key)),
        }
    }

    fn as_owner(&self) -> &'a str {
        match (self.owner, self.key) {
            ("template" | "Pod", "spec") => "pod",
            ("jobTemplate", "spec") => "Job",
            (owner, key) => defaults::owner_below(owner, key),
        }
    }

    fn has_free_keys(&self) -> bool {
        match self.key {
            "data" | "binaryData" => self.owner == "ConfigMap",
            key => defaults::has_free_keys(key),
        }
    }

    /// Whether the API server stores this mapping the same with such an entry as without it.
    fn drops(&self, key: &str, value: &Value) -> bool {
        let owner = self.as_owner();
        match value {
            Value::Null => true,
            _ if self.has_free_keys() => false,
            Value::Object(entries) => {
                let is_optional = defaults::has_free_keys(key)
                    || matches!(key, "resources" | "securityContext" | "metadata" | "binaryData" | "podSelector");
                is_optional && entries.values().all(Value::is_null)
            }
            Value::String(_) | Value::Array(_) => is_empty_value(value),
            _ => defaults::dropped_value(owner, key).or((owner == "probe").then_some("0")) == Some(&json_text(value)),
        }
    }

    /// Whether a scalar is what the API server makes of the written one, or that is made anew by each build.
    fn means(&self, written: &Value) -> bool {
        let (text, written) = (self.node.text(), json_text(written));
        let is_quantity = defaults::holds_quantities(self.owner)
            || matches!(self.owner, "hard" | "target")
            || matches!(self.key, "sizeLimit" | "divisor");
        let is_same_amount = || quantity::parse_number(text).is_some_and(|it| quantity::parse(&written) == Some(it));
        text == written || (is_quantity && is_same_amount()) || written.contains(STAND_IN)
    }

    /// Whether `kubectl apply` sent just what the repository says, and nobody has changed it. Any difference is then the server's
    /// or a webhook's.
    fn is_applied_as_written(&self) -> bool {
        let is_untouched = |managers: &FieldManagers<'_>| {
            managers.are(|manager| manager == FieldManager::ClientSideApply) && managers.have_it_whole()
        };
        // A mapping from which someone has removed every entry looks just the same.
        self.node.shape() != Shape::Map
            && self.applied == Some(self.written)
            && self.managers.as_ref().is_some_and(is_untouched)
    }
}

/// The items of a list, each to be taken once by its live counterpart.
struct ItemsByName<'a>(HashMap<Option<(&'static str, String)>, Vec<&'a Value>>);

impl<'a> ItemsByName<'a> {
    fn of(list: Option<&'a Value>) -> Self {
        let mut items: HashMap<_, Vec<_>> = HashMap::new();
        for item in list.and_then(Value::as_array).into_iter().flatten().rev() {
            let name = |key| Some((key, json_text(item.get(key).filter(|it| !is_empty_value(it))?).to_string()));
            items.entry(ITEM_KEYS.into_iter().find_map(name)).or_default().push(item);
        }
        Self(items)
    }

    fn take(&mut self, live: Node<'_>) -> Option<&'a Value> {
        let name = ITEM_KEYS.into_iter().find_map(|key| Some((key, live.entry(key)?.text().to_owned())));
        self.0.get_mut(&name)?.pop()
    }
}

fn is_empty_value(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// As JSON if it has no parts. Otherwise any value that the API server keeps.
fn shallow(node: Node<'_>) -> Value {
    if node.items().chain(node.entries()).next().is_none() { node.to_json() } else { Value::Bool(true) }
}
