//! From two sides to the changes of each agent and of each other object.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::grouping::{SubjectChanges, group};
use super::pairing::{PairKey, pair};
use super::side::{Deployable, DiffSide};
use super::{ChangeReport, ChangeStatus, Restart, subject};
use crate::parallel::map_each;
use crate::store::paths;

/// An agent is still itself in another folder, or under another name for its environment. Only its cluster shows that through both at once.
const SAME_AGENT: [PairKey<Deployable>; 4] = [
    |Deployable { subject: it, .. }| format!("{:?}", (&it.namespace, &it.name, &it.source, &it.environment)),
    |Deployable { subject: it, clusters, .. }| {
        format!("{:?}", (&it.namespace, &it.name, if clusters.is_empty() { &it.source } else { clusters }))
    },
    |Deployable { subject: it, .. }| format!("{:?}", (&it.namespace, &it.name, &it.environment)),
    |Deployable { subject: it, .. }| format!("{:?}", (&it.namespace, &it.name, &it.source)),
];
const SAME_OBJECT: [PairKey<Deployable>; 2] = [
    |Deployable { subject: it, .. }| format!("{:?}", (&it.kind, &it.namespace, &it.name, &it.source)),
    |Deployable { subject: it, .. }| format!("{:?}", (&it.kind, &it.namespace, &it.name)),
];

/// Fills in the agents and the objects of a report.
pub(in crate::jobs) fn compare([before, after]: [DiffSide; 2]) -> ChangeReport {
    let secrets = &before.secrets | &after.secrets;
    let changes_of =
        |[before, after]: &[Option<Deployable>; 2]| subject::changes(before.as_ref(), after.as_ref(), &secrets);
    let owned: HashSet<_> = before.agents.iter().chain(&after.agents).flat_map(identities).collect();
    let unjudged: HashSet<_> = after.others.iter().flat_map(identities).collect();

    // An object that an agent takes up or gives up is told with that agent.
    let mut objects = pair(before.others, after.others, &SAME_OBJECT);
    objects.retain(|both| match both {
        [Some(only), None] | [None, Some(only)] => !identities(only).any(|identity| owned.contains(&identity)),
        _ => true,
    });
    let objects = map_each(&objects, changes_of).into_iter().flatten().filter(|one| !one.is_empty());

    let agents = map_each(&pair(before.agents, after.agents, &SAME_AGENT), |both| match both {
        [Some(gone), None] if identities(gone).next().is_some_and(|workload| unjudged.contains(&workload)) => {
            Some(SubjectChanges { status: ChangeStatus::NoLongerJudged, ..changes_of(both)? })
        }
        _ => changes_of(both),
    });
    let (same, agents): (Vec<_>, Vec<_>) = agents.into_iter().flatten().partition(SubjectChanges::is_empty);
    let restarted: BTreeSet<_> =
        same.into_iter().filter(|it| it.restart == Some(Restart::Yes)).map(|it| it.subject).collect();
    ChangeReport {
        agents: group(agents),
        objects: group(objects.collect()),
        only_restarted: restarted.into_iter().collect(),
        version: 1,
        ..ChangeReport::default()
    }
}

/// Each of its objects, with the target or the folder that deploys it.
fn identities(one: &Deployable) -> impl Iterator<Item = String> {
    let identity = |(position, object): (usize, &Value)| {
        let source = one.files.get(position).map_or(&*one.subject.source, |file| paths::parent(file));
        format!("{source}{}{}{}", object["kind"], object["metadata"]["namespace"], object["metadata"]["name"])
    };
    one.objects.iter().enumerate().map(identity)
}
