//! The order in which things go: the workload, then its volumes if they are not to be kept, then the rest.

use serde_json::json;

use super::{FINALIZER, Live, Situation, WatchedKind, Write, shared};
use crate::spec::{Document, Profile, ResolvedAgent, Retention};

/// The next step in removing an owner that is being deleted. The garbage collector takes what is left after the last.
pub(super) fn next(owner: &Live, related: &[Live], situation: Situation<'_>) -> Vec<Write> {
    let Situation { profile, view, fetched, .. } = situation;
    let (ours, others): (Vec<_>, Vec<_>) = owner.finalizers().into_iter().partition(|name| *name == FINALIZER);
    if ours.is_empty() {
        return Vec::new();
    }
    let release = Write::patch(owner, json!({"metadata": {"finalizers": others}}));
    // With `--cascade=orphan`, everything is to stay. With the namespace everything goes, the operator's rights too.
    if others.contains(&"orphan")
        || fetched.iter().any(|live| live.kind == WatchedKind::Namespace && live.is_deleting())
    {
        return vec![release];
    }
    let own: Vec<_> = related.iter().filter(|live| live.is_owned_by(owner)).collect();
    if own.iter().any(|live| live.kind.has_pods()) {
        return pods_first(&own).map(|write| write.because("Stopping")).collect();
    }
    // A StatefulSet that is still there has been orphaned already, and uses the volumes.
    let delete_volumes = view.get(WatchedKind::StatefulSet, owner.name()).is_none() && !keeps_volumes(owner, profile);
    let claims = related.iter().filter(|live| live.kind == WatchedKind::PersistentVolumeClaim && !live.is_deleting());
    let claims = claims.filter(|_| delete_volumes).map(|claim| Write::delete(claim).because("VolumeDeleted"));
    claims.chain(shared::amend(owner, situation)).chain([release]).collect()
}

/// Deletes those of `objects` that have pods, or the others once there are no such.
pub(super) fn pods_first<'a>(objects: &'a [&Live]) -> impl Iterator<Item = Write> + 'a {
    let has_pods = objects.iter().any(|live| live.kind.has_pods());
    objects
        .iter()
        .filter(move |live| live.kind.has_pods() == has_pods && !live.is_deleting())
        .map(|live| Write::delete(live))
}

fn keeps_volumes(owner: &Live, profile: Option<&Profile>) -> bool {
    let Ok(Document::Agent(agent)) = Document::from_json(&owner.json) else { return true };
    let flattened = profile.and_then(|profile| agent.flatten(profile, None).ok());
    // Without a profile it is not known which environment this is.
    if flattened.is_none() && !agent.spec.environments.is_empty() {
        return true;
    }
    let agent = flattened.map_or(agent, |flattened| flattened.agent);
    let by_traits = || {
        let (resolved, errors) = ResolvedAgent::new(&agent, profile?, None);
        errors.or(resolved).ok()?.storage?.when_deleted
    };
    agent.spec.storage.when_deleted.or_else(by_traits) != Some(Retention::Delete)
}
