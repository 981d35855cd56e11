//! The snapshot, indexed by name, by owner and by what each event is about.

use std::collections::HashMap;

use super::time;
use super::words::quoted;
use crate::jobs::live::{ApiResource, Snapshot, WhyUnread};
use crate::k8s::Kind;
use crate::model::{Lookup, Object, Resolver, Workload, controller_of, flagger};
use crate::syntax::Node;

pub(super) struct ClusterView<'t> {
    pub snapshot: &'t Snapshot,
    pub now: i64,
    /// By kind, namespace and the name that it answers to.
    by_name: HashMap<[&'t str; 3], Vec<&'t Object<'t>>>,
    /// By kind and namespace.
    by_kind: HashMap<[&'t str; 2], Vec<&'t Object<'t>>>,
    by_owner: HashMap<&'t str, Vec<&'t Object<'t>>>,
    /// How many are ready, by the namespace and name of their Service.
    endpoints: HashMap<[&'t str; 2], usize>,
    /// By the uid of their object, newest first. A name would also bring those of an earlier object that had it.
    events: HashMap<&'t str, Vec<EventView<'t>>>,
}

#[derive(Clone, Copy)]
pub(super) struct EventView<'t> {
    pub reason: &'t str,
    pub message: &'t str,
    pub is_warning: bool,
    /// When it last happened.
    pub time: i64,
    /// The container that it is about, if any.
    pub container: Option<&'t str>,
    about: Node<'t>,
}

impl<'t> ClusterView<'t> {
    pub fn new(snapshot: &'t Snapshot, objects: &'t [Object<'t>], now: i64) -> Self {
        let (by_name, by_kind, by_owner, endpoints, events) = Default::default();
        let mut view = Self { snapshot, now, by_name, by_kind, by_owner, endpoints, events };
        for object in objects {
            if object.kind_name == "Event" {
                let event = EventView::of(object.root);
                view.events.entry(event.about.get("uid").text()).or_default().push(event);
                continue;
            }
            let namespace = object.root.at("metadata.namespace").text();
            if object.kind_name == "EndpointSlice" {
                let service = object.root.at("metadata.labels").get("kubernetes.io/service-name").text();
                let ready =
                    object.root.get("endpoints").items().filter(|it| it.at("conditions.ready").text() != "false");
                *view.endpoints.entry([namespace, service]).or_default() += ready.count();
            }
            view.by_name.entry([object.kind_name, namespace, object.answers_to()]).or_default().push(object);
            view.by_kind.entry([object.kind_name, namespace]).or_default().push(object);
            view.by_owner.entry(owner_of(object).get("uid").text()).or_default().push(object);
        }
        view.events.remove("");
        view.by_owner.remove("");
        view.events.values_mut().for_each(|events| events.sort_by_key(|event| -event.time));
        view
    }

    /// `namespace` is not looked at for a cluster-scoped resource.
    pub fn get(&self, resource: &ApiResource, namespace: &str, name: &str) -> Lookup<&'t Object<'t>> {
        let namespace = if resource.is_namespaced { namespace } else { "" };
        let by_name: &HashMap<[&str; 3], Vec<&'t Object<'t>>> = &self.by_name;
        let mut named = by_name.get(&[&*resource.kind, namespace, name]).into_iter().flatten();
        match (named.find(|object| object.group == resource.group), self.snapshot.get(resource, namespace, name)) {
            (Some(object), _) => Lookup::Found(object),
            (None, Ok(_) | Err(WhyUnread::NotInstalled)) => Lookup::Absent,
            (None, Err(_)) => Lookup::Unknown,
        }
    }

    pub fn all(&self, kind: &'t str, namespace: &'t str) -> &[&'t Object<'t>] {
        self.by_kind.get(&[kind, namespace]).map_or(&[], Vec::as_slice)
    }

    pub fn is_not_installed(&self, resource: &ApiResource, namespace: &str) -> bool {
        self.snapshot.why_unread(resource, namespace) == Some(&WhyUnread::NotInstalled)
    }

    /// The objects of a kind whose controller has this uid.
    pub fn children(&self, uid: &str, kind: Kind) -> Vec<&'t Object<'t>> {
        self.by_owner.get(uid).into_iter().flatten().copied().filter(|child| child.kind == Some(kind)).collect()
    }

    pub fn events(&self, object: &Object<'_>) -> &[EventView<'t>] {
        self.events.get(uid(object)).map_or(&[], Vec::as_slice)
    }

    pub fn latest_warning(&self, object: &Object<'_>) -> Option<EventView<'t>> {
        self.events(object).iter().copied().find(|event| event.is_warning)
    }

    /// How many ready addresses a Service has. `None` if it has no EndpointSlice, or those were not read.
    pub fn ready_endpoints(&self, service: &Object<'t>) -> Option<usize> {
        self.endpoints.get(&[service.namespace, service.name]).copied()
    }

    /// Such as "event FailedMount on Pod intake-0, 2m ago: …".
    pub fn cite(&self, event: &EventView<'_>) -> String {
        let (kind, name) = (event.about.get("kind").text(), event.about.name());
        let age = time::span(self.now - event.time);
        format!("event {} on {kind} {name}, {age} ago: {}", quoted(event.reason), quoted(event.message))
    }
}

impl<'t> Resolver<'t> for ClusterView<'t> {
    fn find(&self, _: &Object<'t>, kind: Kind, namespace: &str, name: &str) -> Lookup<&'t Object<'t>> {
        self.get(&ApiResource::of_kind(kind), namespace, name)
    }

    fn is_listable(&self) -> bool {
        true
    }

    fn service_selecting(&self, workload: &Workload<'t>) -> Lookup<&'t Object<'t>> {
        let mut services = self.all("Service", workload.object.namespace).iter().copied();
        services.find(|service| workload.is_selected_by(service)).map_or(Lookup::Unknown, Lookup::Found)
    }

    fn canary_of(&self, Workload { object, .. }: &Workload<'t>) -> Option<&'t Object<'t>> {
        let mut canaries = self.all("Canary", object.namespace).iter().copied();
        canaries.find(|it| flagger::is_canary(it) && flagger::target(it) == (object.kind_name, object.name))
    }
}

impl<'t> EventView<'t> {
    fn of(root: Node<'t>) -> Self {
        let about = root.get("involvedObject");
        let times = ["series.lastObservedTime", "lastTimestamp", "eventTime", "metadata.creationTimestamp"];
        let field = about.get("fieldPath").text();
        Self {
            reason: root.get("reason").text(),
            message: root.get("message").text(),
            is_warning: root.get("type").text() == "Warning",
            time: times.into_iter().find_map(|path| time::of(root.at(path))).unwrap_or_default(),
            container: field.split_once('{').and_then(|(_, name)| name.strip_suffix('}')),
            about,
        }
    }
}

pub(super) fn uid<'t>(object: &Object<'t>) -> &'t str {
    object.root.at("metadata.uid").text()
}

/// The reference to its controller, which may be absent.
pub(super) fn owner_of<'t>(object: &Object<'t>) -> Node<'t> {
    controller_of(object.root).unwrap_or(object.root.at("metadata.ownerReferences.controller"))
}

pub(super) fn created(object: &Object<'_>) -> i64 {
    time::of(object.root.at("metadata.creationTimestamp")).unwrap_or_default()
}

pub(super) fn is_deleting(object: &Object<'_>) -> bool {
    object.root.at("metadata.deletionTimestamp").exists()
}

/// The condition of this type, if it has this status.
pub(super) fn condition<'t>(object: &Object<'t>, name: &str, status: &str) -> Option<Node<'t>> {
    let mut conditions = object.root.at("status.conditions").items();
    conditions.find(|it| it.get("type").text() == name && it.get("status").text() == status)
}

/// Such as "Pod intake-0 has PodScheduled=False (Unschedulable): …".
pub(super) fn cite_condition(object: &Object<'_>, condition: Node<'_>) -> String {
    let [name, status, reason, message] = ["type", "status", "reason", "message"].map(|it| condition.get(it).text());
    let mut said = format!("{name}={status}");
    said.extend((!reason.is_empty()).then(|| format!(" ({reason})")));
    let message = if message.is_empty() { String::new() } else { format!(": {}", quoted(message)) };
    format!("{} {} has {said}{message}", object.kind_name, object.name)
}
