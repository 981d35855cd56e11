//! The agents that run in a cluster, and that the repository does not deploy there.

use std::collections::HashSet;

use super::Intended;
use super::counterparts::resource_of;
use crate::jobs::changes::{ChangeSubject, Deployable, DiffSide, NotCompared};
use crate::jobs::live::{self, LiveObject, Snapshot};
use crate::k8s::Kind;
use crate::unit::CheckOptions;

#[derive(Default)]
pub(super) struct StrayAgents {
    pub agents: Vec<Deployable>,
    /// In place of the agents, if the repository may have them where it could not be read.
    pub gaps: Vec<NotCompared>,
}

/// `claimed` are the counterparts of what the repository has.
pub(super) fn find<'s>(
    intended: &Intended<'_>,
    claimed: impl Iterator<Item = &'s LiveObject>,
    snapshot: &Snapshot,
) -> StrayAgents {
    if intended.scope.is_partial {
        return StrayAgents::default();
    }
    let profile = &*intended.profile;
    let claimed: HashSet<_> = claimed.map(std::ptr::from_ref).collect();
    let is_unclaimed = |agent: &Deployable| {
        let found = snapshot.get(&resource_of(&agent.objects[0]), &agent.subject.namespace, workload_name(agent));
        found.ok().flatten().is_some_and(|live| {
            let is_one_run =
                live.object(profile).is_hook(profile) || (live.kind == Kind::Job.name() && live.controller().is_some());
            !claimed.contains(&std::ptr::from_ref(live)) && !is_one_run
        })
    };
    let all = intended.verdict.units.first().is_some_and(|unit| unit.options.all);
    let running = live::judge(snapshot, profile, &CheckOptions { all, ..CheckOptions::default() });
    let mut agents = DiffSide::of_verdict(&running, None).agents;
    agents.retain(|agent| is_unclaimed(agent) && !is_accounted_for(&agent.subject, intended));
    // A copy of an agent's workload has that agent's name in its labels, and must not be taken for it.
    for agent in &mut agents {
        agent.subject.name = workload_name(agent).into();
    }

    if !intended.may_lack_agents {
        return StrayAgents { agents, gaps: Vec::new() };
    }
    let reason = "it runs, and may be in what could not be built or read";
    let gap = |agent: Deployable| NotCompared {
        source: agent.subject.source,
        before: false,
        after: true,
        reason: reason.into(),
    };
    StrayAgents { agents: Vec::new(), gaps: agents.into_iter().map(gap).collect() }
}

fn workload_name(agent: &Deployable) -> &str {
    agent.objects[0]["metadata"]["name"].as_str().unwrap_or_default()
}

/// One cluster may run several environments, each in its own namespaces. But an agent that only another environment has is a stray
/// in a namespace of the chosen one.
fn is_accounted_for(running: &ChangeSubject, intended: &Intended<'_>) -> bool {
    let is_it = |known: &&ChangeSubject| (&known.namespace, &known.name) == (&running.namespace, &running.name);
    let chosen = || intended.side.agents.iter().map(|agent| &agent.subject);
    let may_run_here = |other: &ChangeSubject| {
        other.environment.is_none()
            || chosen().any(|it| it.environment == other.environment)
            || chosen().all(|it| it.namespace != other.namespace)
    };
    intended.scope.namespace.as_ref().is_some_and(|only| *only != running.namespace)
        || intended.unrendered.iter().any(|it| is_it(&it))
        || intended.passed_over.iter().filter(is_it).any(may_run_here)
}
