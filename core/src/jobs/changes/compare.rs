//! From two sides to the changes of each agent and of each other object.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::delta::{FieldDelta, FieldStep, deltas};
use super::grouping::{SubjectChanges, group};
use super::pairing::{PairKey, pair};
use super::restart::StartupChange;
use super::shown::{self, Withholding};
use super::side::{AgentPod, Deployable, DiffSide};
use super::topics::FieldNamer;
use super::{ChangeReport, ChangeStatus, ChangeSubject, FieldChange, Restart, ReviewReason, Topic, immutable};
use crate::parallel::map_each;
use crate::spec::standard::{WAIVERS, WAIVERS_UNTIL};

/// An agent is still itself in another folder, or under another name for its environment. It is not in both at once.
const SAME_SUBJECT: [PairKey<Deployable>; 3] = [
    |Deployable { subject: it, .. }| Some(format!("{:?}", (&it.namespace, &it.name, &it.source, &it.environment))),
    |Deployable { subject: it, .. }| Some(format!("{:?}", (&it.namespace, &it.name, &it.environment))),
    |Deployable { subject: it, .. }| Some(format!("{:?}", (&it.namespace, &it.name, &it.source))),
];
const SAME_LONE_OBJECT: [PairKey<Deployable>; 2] = [
    |Deployable { subject: it, .. }| Some(format!("{:?}", (&it.kind, &it.namespace, &it.name, &it.source))),
    |Deployable { subject: it, .. }| Some(format!("{:?}", (&it.kind, &it.namespace, &it.name))),
];
/// What is told of an agent that is added.
const SUMMARY: [Topic; 7] =
    [Topic::Model, Topic::Image, Topic::Size, Topic::Replicas, Topic::Identity, Topic::Secrets, Topic::Waivers];

/// Fills in the agents and the objects of a report.
pub(in crate::jobs) fn compare([before, after]: [DiffSide; 2]) -> ChangeReport {
    let secrets = &before.secrets | &after.secrets;
    let owned: HashSet<_> = before.agents.iter().chain(&after.agents).flat_map(identities).collect();
    let unjudged: HashSet<_> = after.others.iter().flat_map(identities).collect();
    let mut others = pair(before.others, after.others, &SAME_LONE_OBJECT);
    // An object that an agent takes up or gives up is told with that agent.
    others.retain(|both| {
        both.iter().all(Option::is_some) || !both.iter().flatten().flat_map(identities).any(|it| owned.contains(&it))
    });

    let changes =
        |[before, after]: &[Option<Deployable>; 2]| Pair::new(before.as_ref(), after.as_ref()).changes(&secrets);
    let agents = pair(before.agents, after.agents, &SAME_SUBJECT);
    let agents = map_each(&agents, |both| {
        let mut changes = changes(both)?;
        if changes.status == ChangeStatus::Removed
            && both[0].iter().flat_map(identities).take(1).any(|it| unjudged.contains(&it))
        {
            changes.status = ChangeStatus::NoLongerJudged;
        }
        Some(changes)
    });
    let is_noise = |one: &SubjectChanges| one.status == ChangeStatus::Changed && one.changes.is_empty();
    let (noise, agents): (Vec<_>, Vec<_>) = agents.into_iter().flatten().partition(is_noise);
    let restarted = noise.into_iter().filter(|one| one.restart == Some(Restart::Yes));
    ChangeReport {
        version: 1,
        agents: group(agents),
        objects: group(map_each(&others, changes).into_iter().flatten().filter(|one| !is_noise(one)).collect()),
        only_restarted: restarted.map(|one| one.subject).collect::<BTreeSet<_>>().into_iter().collect(),
        ..ChangeReport::default()
    }
}

/// Among the objects of one agent, one that was renamed is still the same.
fn same_object<'a>() -> [PairKey<&'a Value>; 2] {
    [|it| Some(format!("{}{}", it["kind"], it["metadata"]["name"])), |it| Some(it["kind"].to_string())]
}

/// Each of its objects, with the target or the folder that deploys it.
fn identities(one: &Deployable) -> Vec<String> {
    let source =
        if one.files.is_empty() { &one.subject.source } else { crate::store::paths::parent(&one.subject.source) };
    let identity =
        |it: &Value| format!("{source}{}{}{}", it["kind"], it["metadata"]["namespace"], it["metadata"]["name"]);
    one.objects.iter().map(identity).collect()
}

/// One agent or object, on the sides that have it.
struct Pair<'a> {
    before: Option<&'a Deployable>,
    after: Option<&'a Deployable>,
    pods: Vec<&'a AgentPod>,
}

/// A changed field, with what it takes to name it.
struct ObjectDelta<'a> {
    objects: [&'a Value; 2],
    /// The steps to the pod template, if the field is in that.
    template_depth: Option<usize>,
    delta: FieldDelta,
}

impl<'a> Pair<'a> {
    fn new(before: Option<&'a Deployable>, after: Option<&'a Deployable>) -> Self {
        Self { before, after, pods: [before, after].into_iter().filter_map(|side| side?.pod.as_ref()).collect() }
    }

    fn changes(&self, secrets: &BTreeSet<String>) -> Option<SubjectChanges> {
        let subject = &self.after.or(self.before)?.subject;
        let subject = ChangeSubject { name: shown::name(subject.name.clone()), ..subject.clone() };
        let status = match (self.before, self.after) {
            (_, None) => {
                return Some(SubjectChanges {
                    subject,
                    status: ChangeStatus::Removed,
                    restart: None,
                    changes: Vec::new(),
                });
            }
            (None, _) => ChangeStatus::Added,
            _ => ChangeStatus::Changed,
        };
        let found = self.deltas();
        let mut changes = self.in_words(&found, secrets);
        if status == ChangeStatus::Added {
            changes.retain(|change| SUMMARY.contains(&change.topic));
        }
        Some(SubjectChanges { subject, status, restart: self.restart(&found), changes })
    }

    fn deltas(&self) -> Vec<ObjectDelta<'a>> {
        let Some(after) = self.after else { return Vec::new() };
        let (mut before, mut after) = (self.before.map_or(&[][..], |it| &it.objects), &after.objects[..]);
        // Where one side could not be rendered, only what was written can be compared.
        if let (Some(old), Some(new), 0 | 1) =
            (self.before.and_then(written), self.after.and_then(written), self.pods.len())
        {
            (before, after) = (std::slice::from_ref(old), std::slice::from_ref(new));
        }
        let mut found = self.in_first([before.first().unwrap_or(&Value::Null), &after[0]]);
        for both in pair(before.iter().skip(1).collect(), after.iter().skip(1).collect(), &same_object()) {
            let objects = both.map(|object| object.unwrap_or(&Value::Null));
            let is_platforms = self.before.is_none()
                && !matches!(kind_of(objects), "ConfigMap" | "ServiceAccount" | "HorizontalPodAutoscaler");
            let deltas = if is_platforms { Vec::new() } else { in_object(objects) };
            found.extend(deltas.into_iter().map(|delta| ObjectDelta { objects, template_depth: None, delta }));
        }
        found.extend(self.in_documents());
        found.retain(|one| !is_checksum(&one.delta));
        found
    }

    /// The pod template is compared by itself, since another kind of workload has it in another place.
    fn in_first(&self, objects: [&'a Value; 2]) -> Vec<ObjectDelta<'a>> {
        let pointers = [self.before, self.after].map(|side| Some(&*side?.pod.as_ref()?.template));
        let (Some(pointer), true) = (pointers[1], self.before.is_none() || pointers[0].is_some()) else {
            let deltas = deltas(objects[0], objects[1]).into_iter();
            return deltas.map(|delta| ObjectDelta { objects, template_depth: None, delta }).collect();
        };
        let mut rests = objects.map(Value::clone);
        let [old, new] = [0, 1]
            .map(|side| pointers[side].and_then(|it| rests[side].pointer_mut(it)).map(Value::take).unwrap_or_default());
        let steps: Vec<_> = pointer.split('/').skip(1).map(|key| FieldStep::Key(key.into())).collect();
        let in_pod = deltas(&old, &new).into_iter().map(|delta| ObjectDelta {
            objects,
            template_depth: Some(steps.len()),
            delta: FieldDelta { path: [&steps[..], &delta.path].concat(), ..delta },
        });
        let rest = deltas(&rests[0], &rests[1]).into_iter();
        rest.map(|delta| ObjectDelta { objects, template_depth: None, delta }).chain(in_pod).collect()
    }

    /// A document's waiver reaches its objects only if they need it, and a reviewer should see it either way.
    fn in_documents(&self) -> Vec<ObjectDelta<'a>> {
        let objects =
            [self.before, self.after].map(|side| side.and_then(|it| it.document.as_ref()).unwrap_or(&Value::Null));
        let waiver = |key: &str| {
            let [before, after] = objects.map(|document| document["metadata"]["annotations"][key].clone());
            let path = ["metadata", "annotations", key].map(|key| FieldStep::Key(key.into())).into();
            (before != after).then(|| ObjectDelta {
                objects,
                template_depth: None,
                delta: FieldDelta { path, before, after },
            })
        };
        let are_documents = !objects[1].is_null() && (self.before.is_none() || !objects[0].is_null());
        [WAIVERS, WAIVERS_UNTIL]
            .into_iter()
            .filter(|_| are_documents && !self.pods.is_empty())
            .filter_map(waiver)
            .collect()
    }

    fn in_words(&self, found: &[ObjectDelta<'_>], secrets: &BTreeSet<String>) -> Vec<FieldChange> {
        if found.is_empty() {
            return Vec::new();
        }
        let sides = || [self.before, self.after].into_iter().flatten();
        let withholding = Withholding::new(secrets, sides().flat_map(|side| side.objects.iter().chain(&side.document)));
        let change = |ObjectDelta { objects, template_depth, delta }: &ObjectDelta<'_>| {
            let (kind, name) = (kind_of(*objects), name_of(*objects));
            let object = self.title(kind, name);
            let namer = FieldNamer { object: &object, kind, name, pods: &self.pods, template_depth: *template_depth };
            let ((topic, field), [before, after]) = (namer.name_of(delta), withholding.values(kind, delta));
            let review = match topic {
                _ if immutable::is_refused(objects[0], objects[1], delta) => Some(ReviewReason::Immutable),
                Topic::Secrets if after.is_some() => Some(ReviewReason::Secret),
                Topic::Identity => Some(ReviewReason::Identity),
                Topic::Waivers if after.is_some() || field != "waiver" => Some(ReviewReason::Waiver),
                _ => None,
            };
            FieldChange { topic, field: shown::name(field), before, after, review }
        };
        let mut changes: Vec<_> = found.iter().map(change).chain(self.size()).collect();
        changes.sort();
        changes.dedup();
        changes
    }

    /// An agent's only object of a kind needs no name, and a lone object is named by its group.
    fn title(&self, kind: &str, name: &str) -> String {
        let of_kind = |side: &Deployable| side.objects.iter().filter(|object| object["kind"] == kind).count();
        match [self.before, self.after].into_iter().flatten().map(of_kind).max() {
            _ if self.pods.is_empty() => String::new(),
            Some(0 | 1) => kind.into(),
            _ => format!("{kind} {name}"),
        }
    }

    fn size(&self) -> Option<FieldChange> {
        let [before, after] = [self.before, self.after].map(|side| side?.pod.as_ref()?.size.clone());
        (before != after && after.is_some()).then(|| FieldChange {
            topic: Topic::Size,
            field: "class".into(),
            before,
            after,
            review: None,
        })
    }

    fn restart(&self, found: &[ObjectDelta<'_>]) -> Option<Restart> {
        let after = self.before.and(self.after)?;
        let [old, new] = self.pods[..] else {
            return (!self.pods.is_empty() || after.document.is_some()).then_some(Restart::Unknown);
        };
        let changes = |is_so: &dyn Fn(&str, &str, &str) -> bool| {
            let top =
                |one: &'_ ObjectDelta<'_>| one.delta.path.first().map_or(String::new(), |step| step.text().into());
            found.iter().any(|one| is_so(kind_of(one.objects), name_of(one.objects), &top(one)))
        };
        let is_mounted = |name: &str| new.mounted_maps.iter().any(|map| map == name);
        let change = StartupChange {
            has_config: changes(&|kind, _, top| kind == "ConfigMap" && top != "metadata"),
            is_read_at_start: changes(&|kind, name, top| match kind {
                "ConfigMap" => top != "metadata" && !is_mounted(name),
                "Secret" | "SecretProviderClass" | "ExternalSecret" => top != "metadata",
                _ => kind == "ServiceAccount",
            }),
            is_document: after.document.is_some(),
        };
        Some(new.stored.restart_after(&old.stored, &change))
    }
}

/// The Agent or Pipeline that something stands for.
fn written(one: &Deployable) -> Option<&Value> {
    one.document.as_ref().or(one.objects.first().filter(|_| one.pod.is_none()))
}

/// An object that comes or goes is told by its name and by what it says. Its labels would only repeat the agent's.
fn in_object([before, after]: [&Value; 2]) -> Vec<FieldDelta> {
    let mut found = deltas(before, after);
    if before.is_null() || after.is_null() {
        found.retain(|delta| match delta.path.iter().map(FieldStep::text).collect::<Vec<_>>()[..] {
            ["metadata", "name"] | ["data" | "binaryData" | "stringData", ..] => true,
            ["apiVersion" | "kind"] | ["metadata", "namespace" | "labels", ..] => false,
            _ => before.is_null(),
        });
    }
    found
}

fn kind_of([before, after]: [&Value; 2]) -> &str {
    after["kind"].as_str().or(before["kind"].as_str()).unwrap_or_default()
}

fn name_of([before, after]: [&Value; 2]) -> &str {
    after["metadata"]["name"].as_str().or(before["metadata"]["name"].as_str()).unwrap_or_default()
}

/// An annotation with the digest of a configuration is only there to restart pods.
fn is_checksum(delta: &FieldDelta) -> bool {
    let is_digest = |value: &Value| {
        value.as_str().is_some_and(|it| it.len() >= 16 && it.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    let is_named_so =
        |key: &str| ["checksum", "hash", "sha256"].iter().any(|word| key.to_ascii_lowercase().contains(word));
    matches!(&delta.path[..], [.., holder, key] if holder.text() == "annotations" && is_named_so(key.text()))
        && is_digest(&delta.before)
        && is_digest(&delta.after)
}
