//! The writes that bring the cluster to what is desired. There are none when it is there already.

use serde_json::{Value, json};

use super::child::Child;
use super::ledger::ChildName;
use super::soak::PolicyTrial;
use super::wave::Gate;
use super::{Action, Blocker, Clock, FINALIZER, Live, PAUSED, Turn, View, WatchedKind, Write};
use super::{adoption, handover, ledger, links, removal, runs, shared, stuck, wave};
use crate::spec::Profile;
use crate::syntax::digest;

/// What a pass knows besides its owner.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub profile: Option<&'a Profile>,
    pub view: &'a dyn View,
    /// Those of the [`look_ups`] that exist, whole.
    pub fetched: &'a [Live],
    /// Those that the operator has no right to read.
    pub forbidden: &'a [(WatchedKind, String)],
    pub turn: &'a Turn,
    pub clock: &'a Clock,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReconcilePlan {
    /// To be performed in order, up to the first that fails.
    pub writes: Vec<Write>,
    /// Whether every apply must first pass a dry run, so that a refusal does not leave a running agent half changed.
    pub rehearse: bool,
    /// Why the spec is not in effect, even after the writes.
    pub blocker: Option<Blocker>,
    /// The digest of the desired children.
    pub(super) objects: Option<String>,
    pub(super) gate: Gate,
    /// The policies and routes that the status lists, and that are no longer desired.
    pub(super) retired: Vec<ChildName>,
    pub(super) trial: PolicyTrial,
    /// It is a module that goes without its policy until its Pipeline has had its turn.
    pub(super) awaits_links: bool,
}

/// The objects that the plan needs and the view lacks, or has only in part. A settled agent has none.
pub fn look_ups(owner: &Live, desired: &[Value], view: &dyn View) -> Vec<(WatchedKind, String)> {
    if owner.is_deleting() {
        return vec![(WatchedKind::Namespace, owner.namespace().into())];
    }
    let mut wanted = adoption::candidates(owner, desired, view);
    wanted.extend(stuck::suspects(owner, view).into_iter().map(|pod| (WatchedKind::Pod, pod)));
    if !desired.is_empty() {
        wanted.extend(ledger::retired(owner, desired));
    }
    wanted
}

/// `desired` is what [`desired_children`](super::desired_children) gave for this owner and profile.
pub fn plan(owner: &Live, desired: Result<Vec<Value>, Blocker>, situation: Situation<'_>) -> ReconcilePlan {
    let retired = desired.iter().filter(|_| !owner.is_deleting()).flat_map(|desired| ledger::retired(owner, desired));
    let retired: Vec<_> = retired.collect();
    let related = ledger::related(owner, &retired, situation);
    if owner.is_deleting() {
        return ReconcilePlan { writes: removal::next(owner, &related, situation), ..ReconcilePlan::default() };
    }
    let mut plan = ReconcilePlan { retired, ..ReconcilePlan::default() };
    let desired = desired.and_then(|mut desired| {
        plan.awaits_links = links::withhold_policy(&mut desired, owner, situation)?;
        plan.objects = serde_json::to_string(&desired).ok().map(|json| digest(&json));
        Ok(desired)
    });
    let is_paused = owner.is_marked(PAUSED, situation.view);
    let desired = if is_paused { Err(Blocker::paused()) } else { desired };
    if !is_paused {
        plan.writes = runs::tend(owner, &related);
    }
    if desired.is_err() {
        plan.writes.extend(shared::amend(owner, situation));
    }
    plan.blocker = desired.and_then(|desired| converge(&mut plan, owner, desired, &related, situation)).err();
    plan
}

fn converge(
    plan: &mut ReconcilePlan,
    owner: &Live,
    desired: Vec<Value>,
    related: &[Live],
    situation: Situation<'_>,
) -> Result<(), Blocker> {
    let run = runs::start(owner, &desired, related);
    let mut unwanted: Vec<_> =
        related.iter().filter(|live| live.is_owned_by(owner) && live.kind != WatchedKind::Job).collect();
    let is_running = unwanted.iter().any(|live| live.kind.has_pods() || live.kind == WatchedKind::Agent);
    let mut children = pair(owner, desired, &mut unwanted, situation)?;
    // An account stays until its Agent goes, since old pods may still run as it. So does what the operator has no right to delete.
    let may_prune = |kind: WatchedKind| {
        let profile = situation.profile.map(|profile| profile.in_namespace(owner.namespace()));
        !kind.is_platforms() || (kind.makes_secrets() && profile.is_some_and(|profile| kind.is_child(profile)))
    };
    unwanted.retain(|live| may_prune(live.kind));
    let has_keys = shared::provide(owner, situation, &mut plan.writes);
    adoption::prepare(&mut children, situation, &mut plan.writes)?;
    handover::keep_serving(owner, &mut children, &mut unwanted, related, situation.view)?;
    plan.trial = PolicyTrial::of(owner, &children);
    let left_behind = ledger::out_of_reach(&plan.retired, situation);

    let finalizers = owner.finalizers();
    if owner.kind == WatchedKind::Agent && !finalizers.contains(&FINALIZER) {
        let finalizers = [finalizers, vec![FINALIZER]].concat();
        plan.writes.insert(0, Write::patch(owner, json!({"metadata": {"finalizers": finalizers}})));
    }
    let mut changes: Vec<_> =
        children.iter().filter_map(|child| Some(adoption::guard(child.update(related)?, child))).collect();
    changes.extend(removal::pods_first(&unwanted).map(|write| write.because("Pruned")));
    // A run is asked for by a person, as an edit is.
    if is_running && run.is_none() {
        plan.gate =
            wave::hold_back(&mut changes, left_behind.is_some(), owner, plan.objects.as_deref(), situation.turn);
    }
    // While it is held, it runs with the keys that it had.
    if plan.gate != Gate::Held {
        has_keys?;
    }
    if changes.is_empty() {
        changes.extend(stuck::release(owner, situation));
    }
    plan.writes.extend(changes.into_iter().chain(run));

    let applies = plan.writes.iter().filter(|write| matches!(write.action, Action::Apply(_))).count();
    plan.rehearse = children.iter().any(|child| child.is_adopted)
        || (applies > 1 && related.iter().any(|live| live.is_owned_by(owner)));
    left_behind.filter(|_| plan.gate != Gate::Held).map_or(Ok(()), Err)
}

/// Finds each child in the cluster. Those that are found are taken out of `own`.
fn pair<'a>(
    owner: &Live,
    desired: Vec<Value>,
    own: &mut Vec<&'a Live>,
    situation: Situation<'a>,
) -> Result<Vec<Child<'a>>, Blocker> {
    let mut children = Vec::new();
    for (kind, object) in desired.into_iter().filter_map(|object| Some((WatchedKind::of(&object)?, object))) {
        let name = object["metadata"]["name"].as_str().unwrap_or_default();
        let position = own.iter().position(|live| live.kind == kind && live.name() == name);
        let mut live = position.map(|position| own.remove(position));
        let other = live.is_none().then(|| situation.view.get(kind, name)).flatten();
        if let Some(other) = &other {
            live = Some(adoption::claim(owner, other, situation)?);
        }
        if live.is_some_and(Live::is_deleting) {
            let message = format!("{} `{name}` is being deleted, and will then be recreated", kind.name());
            return Err(Blocker::new("Terminating", &message, true));
        }
        children.push(Child { kind, object, live, is_adopted: other.is_some() });
    }
    Ok(children)
}
