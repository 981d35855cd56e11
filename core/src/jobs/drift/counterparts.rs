//! Finds in a cluster the objects that a repository has.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::Intended;
use super::projection::{Scaled, as_written};
use crate::jobs::changes::{Deployable, DiffSide};
use crate::jobs::live::{ApiResource, LiveObject, Snapshot, WhyUnread};
use crate::jobs::operator;
use crate::k8s::Kind;
use crate::model::without_hash;
use crate::spec::standard::HOOKS;
use crate::unit::CheckOptions;
use crate::verdict::Verdict;

/// Besides those whose name begins with `Cluster`.
const CLUSTER_SCOPED: &str = "APIService CSIDriver CustomResourceDefinition GatewayClass IngressClass \
    MutatingWebhookConfiguration Namespace PersistentVolume PriorityClass RuntimeClass StorageClass \
    ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration";
/// The operator deletes a StatefulSet's volumes itself, and so always has them retained.
const WHEN_DELETED: &str = "/spec/persistentVolumeClaimRetentionPolicy/whenDeleted";
/// What sets a workload's replicas, each with the field that names the workload.
const SCALERS: [(ApiResource, &str); 3] = [
    (ApiResource::AUTOSCALERS, "spec.scaleTargetRef"),
    (ApiResource::SCALED_OBJECTS, "spec.scaleTargetRef"),
    (ApiResource::CANARIES, "spec.targetRef"),
];

/// An agent or another object of the repository, on both sides. It is on neither if they agree, or cannot be compared.
#[derive(Default)]
pub(super) struct Twins<'s> {
    pub live: Option<Deployable>,
    pub written: Option<Deployable>,
    /// The first of its objects in the cluster.
    pub found: Option<&'s LiveObject>,
    pub unread: Vec<(ApiResource, &'s WhyUnread)>,
}

pub(super) struct Counterparts<'s> {
    snapshot: &'s Snapshot,
    verdict: &'s Verdict,
    /// By the namespace, the kind and the name of what they scale.
    scalers: HashMap<[&'s str; 3], Vec<&'s LiveObject>>,
    /// The names of the repository's ConfigMaps and Secrets, after which the cluster may have a hash.
    stems: HashSet<&'s str>,
}

impl<'s> Counterparts<'s> {
    pub fn new(snapshot: &'s Snapshot, intended: &'s Intended<'s>) -> Self {
        let mut scalers: HashMap<_, Vec<_>> = HashMap::new();
        for (resource, field) in &SCALERS {
            for scaler in snapshot.objects(resource) {
                let target = scaler.root().at(field);
                let kind = target.get("kind").text_or(Kind::Deployment.name());
                scalers.entry([scaler.namespace(), kind, target.name()]).or_default().push(scaler);
            }
        }
        let objects = intended.deployables().flat_map(|one| &one.objects);
        let generated = objects.filter(|object| object["kind"] == "ConfigMap" || object["kind"] == "Secret");
        let stems = generated.map(|object| text(&object["metadata"]["name"])).collect();
        Self { snapshot, verdict: intended.verdict, scalers, stems }
    }

    pub fn of(&self, written: &Deployable) -> Twins<'s> {
        let (first, mut twins) = (&written.objects[0], Twins::default());
        let found = match self.find(first, None) {
            Ok(found) => found.or_else(|| self.of_another_kind(first).filter(|_| written.pod.is_some())),
            Err(why) => return Twins { unread: vec![(resource_of(first), why)], ..twins },
        };
        let Some(found) = found else {
            return Twins { written: (!is_short_lived(first)).then(|| written.clone()), ..twins };
        };
        twins.found = Some(found);

        let (mut live, mut compared) = (vec![self.project(found, first)], vec![first.clone()]);
        for object in &written.objects[1..] {
            match self.find(object, Some(found)) {
                Ok(counterpart) => {
                    live.extend(counterpart.map(|counterpart| self.project(counterpart, object)));
                    compared.push(object.clone());
                }
                Err(why) => twins.unread.push((resource_of(object), why)),
            }
        }
        live.extend(self.added_by_hand(found, written).map(|added| as_written(added, None, Scaled::No)));

        let steady: Vec<_> = live.iter().map(|object| without_hashes(object, &self.stems)).collect();
        if steady != compared {
            let (mut before, mut after) = (written.clone(), written.clone());
            // Whether pods restart depends on the hashes too.
            let as_agent = written.pod.as_ref().and_then(|_| self.as_agent(&live, written));
            (before.objects, before.pod) = (steady, as_agent.and_then(|agent| agent.pod).or(before.pod));
            after.objects = compared;
            (twins.live, twins.written) = (Some(before), Some(after));
        }
        twins
    }

    /// The repository's names have no hash. Of a generated ConfigMap, the counterpart is the one that `workload` uses.
    fn find(&self, object: &Value, workload: Option<&LiveObject>) -> Result<Option<&'s LiveObject>, &'s WhyUnread> {
        let (resource, name) = (resource_of(object), text(&object["metadata"]["name"]));
        let namespace = if resource.is_namespaced { text(&object["metadata"]["namespace"]) } else { "" };
        if resource != ApiResource::CONFIG_MAPS {
            return self.snapshot.get(&resource, namespace, name);
        }
        let used = workload.into_iter().flat_map(LiveObject::config_map_names).find(|used| without_hash(used) == name);
        let found = self.snapshot.get(&resource, namespace, used.unwrap_or(name))?;
        let generated =
            || self.snapshot.objects_in(&resource, namespace).filter(|map| without_hash(map.name()) == name);
        let newest = || generated().max_by_key(|map| map.root().at("metadata.creationTimestamp").text());
        Ok(found.or_else(|| used.is_none().then(newest).flatten()))
    }

    /// An agent that was stateless may be stateful now, or scheduled.
    fn of_another_kind(&self, workload: &Value) -> Option<&'s LiveObject> {
        let [namespace, name] = ["namespace", "name"].map(|key| text(&workload["metadata"][key]));
        let resources = [ApiResource::DEPLOYMENTS, ApiResource::STATEFUL_SETS, ApiResource::CRON_JOBS];
        resources.iter().find_map(|resource| self.snapshot.get(resource, namespace, name).ok().flatten())
    }

    fn project(&self, live: &LiveObject, written: &Value) -> Value {
        if is_shared_by_operator(live) {
            return written.clone();
        }
        let written_as_kind = Some(written).filter(|written| written["kind"] == live.kind);
        let mut projected = as_written(live, written_as_kind, self.scaled(live));
        if let (Some(own), Some(wanted)) = (projected.pointer_mut(WHEN_DELETED), written.pointer(WHEN_DELETED))
            && is_operators(live)
        {
            own.clone_from(wanted);
        }
        projected
    }

    fn scaled(&self, workload: &LiveObject) -> Scaled {
        let (scalers, is_stopped) = (self.scalers_of(workload), workload.root().at("spec.replicas").int() == Some(0));
        if is_stopped && !scalers.iter().any(|scaler| may_stop(scaler)) {
            Scaled::No
        } else if !scalers.is_empty() {
            Scaled::Automatically
        } else if self.snapshot.knows_all(&ApiResource::AUTOSCALERS, workload.namespace()) {
            Scaled::No
        } else {
            Scaled::Unknown
        }
    }

    fn scalers_of<'a>(&'a self, workload: &'a LiveObject) -> &'a [&'a LiveObject] {
        let scalers: &'a HashMap<[&'a str; 3], Vec<&'a LiveObject>> = &self.scalers;
        scalers.get(&[workload.namespace(), &workload.kind, workload.name()]).map_or(&[], Vec::as_slice)
    }

    /// The HorizontalPodAutoscalers of a workload that neither the repository nor a controller has made.
    fn added_by_hand<'a>(
        &'a self,
        workload: &'a LiveObject,
        written: &'a Deployable,
    ) -> impl Iterator<Item = &'a LiveObject> {
        let is_written = |live: &LiveObject| {
            written.objects.iter().any(|it| it["kind"] == live.kind && it["metadata"]["name"] == live.name())
        };
        self.scalers_of(workload).iter().copied().filter(move |scaler| {
            let is_another_controllers = scaler.controller().is_some() && !is_operators(scaler);
            written.pod.is_some()
                && scaler.kind == ApiResource::AUTOSCALERS.kind
                && !is_another_controllers
                && !is_written(scaler)
        })
    }

    /// What is left of it by hand may no longer look like an agent.
    fn as_agent(&self, objects: &[Value], written: &Deployable) -> Option<Deployable> {
        let profile = &self.verdict.units[written.id.unit].profile;
        let options = CheckOptions { all: true, ..CheckOptions::default() };
        DiffSide::of_objects(objects, profile, &options, &written.subject.source).agents.into_iter().next()
    }
}

pub(super) fn resource_of(object: &Value) -> ApiResource {
    let kind = text(&object["kind"]);
    let is_cluster_scoped = CLUSTER_SCOPED.split(' ').any(|known| known == kind)
        || kind.strip_prefix("Cluster").is_some_and(|rest| !rest.is_empty());
    ApiResource { is_namespaced: !is_cluster_scoped, ..ApiResource::of_manifest(text(&object["apiVersion"]), kind) }
}

/// A HorizontalPodAutoscaler never stops a workload, and does not start one that someone has stopped. KEDA does both.
fn may_stop(scaler: &LiveObject) -> bool {
    let mut owners = scaler.root().at("metadata.ownerReferences").items();
    scaler.kind != ApiResource::AUTOSCALERS.kind
        || owners.any(|owner| owner.get("kind").text() == ApiResource::SCALED_OBJECTS.kind)
        || scaler.root().at("spec.minReplicas").int() == Some(0)
}

fn is_operators(object: &LiveObject) -> bool {
    object.root().at("metadata.labels").entries().any(|label| operator::is_bookkeeping(label.key(), label.text()))
}

/// The operator makes one account and one maker of Secrets for all the Agents of a namespace, with the keys of them all.
fn is_shared_by_operator(object: &LiveObject) -> bool {
    matches!(&*object.kind, "SecretProviderClass" | "ExternalSecret")
        && is_operators(object)
        && object.controller().is_none()
}

/// Whether it is deleted once it has run, or has another name each time.
fn is_short_lived(object: &Value) -> bool {
    HOOKS.iter().any(|hook| !object["metadata"]["annotations"][hook].is_null())
        || object["metadata"]["name"].is_null()
        || !object["spec"]["ttlSecondsAfterFinished"].is_null()
}

/// As the repository's side has it: with no hash after any of these names.
fn without_hashes(live: &Value, stems: &HashSet<&str>) -> Value {
    fn strip(value: &mut Value, stems: &HashSet<&str>) {
        match value {
            Value::String(name) if stems.contains(without_hash(name)) => name.truncate(without_hash(name).len()),
            Value::Array(items) => items.iter_mut().for_each(|item| strip(item, stems)),
            Value::Object(fields) => fields.values_mut().for_each(|field| strip(field, stems)),
            _ => {}
        }
    }
    let mut steady = live.clone();
    strip(&mut steady, stems);
    let was_generated = steady["metadata"]["name"] != live["metadata"]["name"];
    if let Some(fields) = steady.as_object_mut().filter(|_| was_generated) {
        fields.remove("immutable");
    }
    steady
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
