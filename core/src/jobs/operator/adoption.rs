//! Taking over the objects of an agent that is running already.
//!
//! It takes two passes. The first makes the operator the manager of what the earlier tools set, and changes nothing else. The second
//! applies as always, which now also removes what the Agent does not say.

use serde_json::{Value, json};

use super::child::Child;
use super::desired::set;
use super::live::{is_our_apply, items};
use super::{
    ADOPT, ADOPTED_CONFIG, Blocker, CLAIMED_BY, CONFIG_HASH, Live, MANAGER, Situation, View, WatchedKind, Write,
};
use crate::k8s::quantity;
use crate::templates::merge::merge;

const WORKLOADS: [WatchedKind; 3] = [WatchedKind::Deployment, WatchedKind::StatefulSet, WatchedKind::CronJob];
/// What these set stays theirs, as on any child.
const BYSTANDERS: [&str; 2] = ["kube-controller-manager", "kubectl-rollout"];

/// The objects that have a child's name and no controller, and a workload of the Agent's name whatever its kind.
pub(super) fn candidates(owner: &Live, desired: &[Value], view: &dyn View) -> Vec<(WatchedKind, String)> {
    if !owner.is_marked(ADOPT, view) {
        return Vec::new();
    }
    let children =
        desired.iter().filter_map(|object| Some((WatchedKind::of(object)?, object["metadata"]["name"].as_str()?)));
    let workloads = WORKLOADS.into_iter().filter(|_| owner.kind == WatchedKind::Agent).map(|kind| (kind, owner.name()));
    let is_free =
        |&(kind, name): &(WatchedKind, &str)| view.get(kind, name).is_some_and(|live| live.controller().is_none());
    let mut found: Vec<_> = children.chain(workloads).filter(is_free).map(|(kind, name)| (kind, name.into())).collect();
    found.sort();
    found.dedup();
    found
}

/// The whole of `other`, which has the name of a child, if the owner may take it.
pub(super) fn claim<'a>(owner: &Live, other: &Live, situation: Situation<'a>) -> Result<&'a Live, Blocker> {
    let (kind, name, claimant) = (other.kind.name(), other.name(), owner.kind.name());
    let whole = situation.fetched.iter().find(|live| live.uid() == other.uid());
    let advice = if let Some(controller) = whole.unwrap_or(other).controller() {
        let [kind, name] = ["kind", "name"].map(|key| controller[key].as_str().unwrap_or_default());
        format!("it belongs to {kind} `{name}`; delete it, or rename the {claimant}")
    } else if situation.profile.is_some_and(|profile| profile.exempts(kind, other.namespace(), name)) {
        format!("the profile exempts it, so it is no agent's; rename the {claimant}")
    } else if !owner.is_marked(ADOPT, situation.view) {
        format!("annotate the {claimant} with `{ADOPT}: \"true\"` to take it over, or rename the {claimant}")
    } else if let Some(whole) = whole {
        return Ok(whole);
    } else {
        "it could not be read, in order to adopt it".into()
    };
    Err(Blocker::new("NameTaken", &format!("{kind} `{name}` exists and is not this {claimant}'s; {advice}"), true))
}

/// Fits the children to what they were adopted with, now or earlier. While a first pass is due, that is all that `writes` gets.
pub(super) fn prepare(
    children: &mut [Child<'_>],
    situation: Situation<'_>,
    writes: &mut Vec<Write>,
) -> Result<(), Blocker> {
    let is_child = |live: &Live| children.iter().any(|child| child.kind == live.kind && child.name() == live.name());
    if let Some(other) = situation.fetched.iter().find(|live| WORKLOADS.contains(&live.kind) && !is_child(live)) {
        return Err(immutable(other, "kind"));
    }
    for child in children.iter().filter(|child| child.is_adopted) {
        if let Some(live) = child.live
            && let Some(field) = fixed_difference(&child.object, live)
        {
            return Err(immutable(live, field));
        }
    }
    let handed: Vec<_> =
        children.iter().filter(|child| child.is_adopted).filter_map(|child| take_fields(child.live?)).collect();
    if !handed.is_empty() {
        writes.extend(handed);
        return Err(Blocker::new("Adopting", "taking over from the tools that applied the objects", true));
    }

    let is_same =
        |map: &Child<'_>| map.is_adopted && map.live.is_some_and(|live| live.json["data"] == map.object["data"]);
    let has_same_config = children.iter().filter(|child| child.kind == WatchedKind::ConfigMap).all(is_same);
    for child in children.iter_mut().filter(|child| child.kind.has_replicas()) {
        keep_claims(child);
        keep_pods(child, has_same_config);
    }
    // Once a ConfigMap is adopted, it no longer shows that the pods have its data.
    children.sort_by_key(|child| has_same_config && child.kind == WatchedKind::ConfigMap);
    Ok(())
}

/// A StatefulSet stops a pod before it starts the next, so one with a single pod is adopted only as it is.
pub(super) fn guard(write: Write, child: &Child<'_>) -> Write {
    let is_single = |live: &&Live| {
        let is_left_with_one = live.number("/status/availableReplicas") == 1 || child.object["spec"]["replicas"] == 1;
        live.kind == WatchedKind::StatefulSet && live.is_serving() && is_left_with_one
    };
    let template =
        child.live.filter(|_| child.is_adopted).filter(is_single).map(|live| live.json["spec"]["template"].clone());
    Write { keeps_template: template, ..write }
}

fn immutable(live: &Live, field: &str) -> Blocker {
    let message = format!(
        "{} `{}` cannot be adopted: its `{field}` is immutable, and is not what the spec renders to; make them agree, \
         or start the agent under another name",
        live.kind.name(),
        live.name()
    );
    Blocker::new("ImmutableField", &message, true)
}

/// The first field that differs and that Kubernetes lets nobody change.
fn fixed_difference(object: &Value, live: &Live) -> Option<&'static str> {
    let (new, old) = (&object["spec"], &live.json["spec"]);
    let is_parallel = |spec: &Value| spec["podManagementPolicy"] == "Parallel";
    let is_stateful = live.kind == WatchedKind::StatefulSet;
    let fields = [
        ("spec.selector", live.kind.has_replicas() && new["selector"] != old["selector"]),
        ("spec.serviceName", is_stateful && new["serviceName"] != old["serviceName"]),
        ("spec.podManagementPolicy", is_stateful && is_parallel(new) != is_parallel(old)),
        ("spec.volumeClaimTemplates", is_stateful && !claim_alike(new, old)),
        ("spec.clusterIP", (new["clusterIP"] == "None") != (old["clusterIP"] == "None")),
        ("immutable", live.json["immutable"] == true),
    ];
    fields.into_iter().find(|(_, differs)| *differs).map(|(field, _)| field)
}

/// Whether two StatefulSets ask for the same volumes.
fn claim_alike(new: &Value, old: &Value) -> bool {
    let essence = |claim: &Value| {
        let (spec, size) = (&claim["spec"], &claim["spec"]["resources"]["requests"]["storage"]);
        let size = quantity::parse(&size.as_str().map_or_else(|| size.to_string(), Into::into));
        (json!([claim["metadata"]["name"], spec["accessModes"], spec["storageClassName"]]), size)
    };
    items(&new["volumeClaimTemplates"]).iter().map(essence).eq(items(&old["volumeClaimTemplates"]).iter().map(essence))
}

/// Not even a label can be added to the claim templates of a StatefulSet that exists.
fn keep_claims(child: &mut Child<'_>) {
    let Some(old) = child.live.map(|live| &live.json["spec"]) else { return };
    let claims = &old["volumeClaimTemplates"];
    if items(claims).iter().any(|claim| claim["metadata"]["labels"][CLAIMED_BY].is_null())
        && claim_alike(&child.object["spec"], old)
    {
        set(&mut child.object, &["spec", "volumeClaimTemplates"], claims.clone());
    }
}

/// The digest of the config would restart the pods for nothing. It stays out of their template until the config first changes.
fn keep_pods(child: &mut Child<'_>, has_same_config: bool) {
    let (Some(live), Some(Value::Object(annotations))) =
        (child.live, child.object.pointer_mut("/spec/template/metadata/annotations"))
    else {
        return;
    };
    let is_first = child.is_adopted
        && has_same_config
        && live.json["spec"]["template"]["metadata"]["annotations"][CONFIG_HASH].is_null();
    if is_first || live.annotation(ADOPTED_CONFIG) == annotations.get(CONFIG_HASH).and_then(Value::as_str) {
        let hash = annotations.remove(CONFIG_HASH);
        set(&mut child.object, &["metadata", "annotations", ADOPTED_CONFIG], hash);
    }
}

/// Makes the operator the one manager of what others set, unless it is that already.
fn take_fields(live: &Live) -> Option<Write> {
    let stays =
        |entry: &&Value| entry["subresource"].is_string() || BYSTANDERS.iter().any(|name| entry["manager"] == *name);
    let (mut kept, taken): (Vec<_>, Vec<_>) = live.list("/metadata/managedFields").iter().partition(stays);
    if taken.iter().all(|entry| is_our_apply(entry)) {
        return None;
    }
    let mut fields = json!({});
    for more in taken.iter().map(|entry| &entry["fieldsV1"]).filter(|more| more.is_object()) {
        merge(&mut fields, more.clone());
    }
    // A field without a manager is never removed.
    if let Some(Value::Object(metadata)) = fields.get_mut("f:metadata") {
        metadata.retain(|key, _| !["f:finalizers", "f:ownerReferences"].contains(&key.as_str()));
    }
    let ours = json!({"manager": MANAGER, "operation": "Apply", "apiVersion": live.kind.api_version(), "fieldsType": "FieldsV1", "fieldsV1": fields});
    kept.push(&ours);
    Some(Write::patch(live, json!({"metadata": {"managedFields": kept}})))
}
