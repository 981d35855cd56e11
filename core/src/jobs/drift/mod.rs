//! How a cluster differs from what a repository deploys to it.
//!
//! [`Intended::choose`] takes one environment of the repository. Its [`plan`](Intended::plan) says what to read, and
//! [`compare`](Intended::compare) gives what applying it would change: the cluster is "before", and the repository is "after".

mod choice;
mod counterparts;
mod managers;
mod projection;
mod strays;
mod untold;
mod unwritten;

use std::collections::BTreeSet;

pub use choice::{ChoiceError, DriftScope, Intended};
use counterparts::{Counterparts, Twins, resource_of};

use super::changes::{self, ChangeReport, DiffSide, NotCompared};
use super::live::{ApiResource, Purpose, ReadPlan, Snapshot, WhyUnread};
use crate::k8s::Kind;
use crate::parallel::map_each;
use crate::spec::Profile;

pub struct ClusterDrift {
    pub report: ChangeReport,
    /// Something differs, or could not be compared. Secrets never can, and so do not count.
    pub is_found: bool,
}

impl Intended<'_> {
    /// Each kind that the repository has, and what shows which agents run and how they are scaled.
    pub fn plan(&self) -> ReadPlan<'_> {
        let mut plan = ReadPlan::new(&self.profile, Purpose::Report, self.scope.namespace.as_deref());
        plan = plan.also_in(self.deployables().map(|one| &one.subject.namespace));
        let planned: Vec<_> = plan.resources().cloned().collect();
        for object in self.deployables().flat_map(|one| &one.objects) {
            plan = match (resource_of(object), object["metadata"]["name"].as_str()) {
                (resource, Some(name)) if resource == ApiResource::NAMESPACES => plan.with_object(resource, "", name),
                (resource, _) if planned.contains(&resource) => plan,
                (resource, _) => plan.with(resource),
            };
        }
        plan
    }

    /// `snapshot` is what was read for the [`plan`](Self::plan).
    pub fn compare(&self, snapshot: &Snapshot) -> ClusterDrift {
        let counterparts = Counterparts::new(snapshot, self);
        let agents = map_each(&self.side.agents, |agent| counterparts.of(agent));
        let others = map_each(&self.side.others, |object| counterparts.of(object));
        let strays = strays::find(self, agents.iter().chain(&others).filter_map(|twins| twins.found), snapshot);

        let unread = agents.iter().chain(&others).flat_map(|twins| &twins.unread);
        let is_secret = |(_, why): &&(ApiResource, &WhyUnread)| **why == WhyUnread::Secret;
        let secrets = unread.clone().find(is_secret).map(unread_gap);
        let mut gaps: BTreeSet<_> = unread.filter(|it| !is_secret(it)).map(unread_gap).collect();
        gaps.extend(self.gaps.iter().cloned().chain(strays.gaps));
        let searched = snapshot.gaps().into_iter().filter(|gap| shows_hand_changes(gap.resource, &self.profile));
        gaps.extend(searched.map(|gap| unread_gap(&(gap.resource.clone(), gap.why))));

        let [mut cluster, mut repository] = [DiffSide::default(), DiffSide::default()];
        for Twins { live, written, .. } in agents {
            cluster.agents.extend(live);
            repository.agents.extend(written);
        }
        for Twins { live, written, .. } in others {
            cluster.others.extend(live);
            repository.others.extend(written);
        }
        cluster.agents.extend(strays.agents);
        repository.secrets.clone_from(&self.side.secrets);

        let mut report =
            ChangeReport { not_compared: gaps.into_iter().collect(), ..changes::compare([cluster, repository]) };
        let is_found = !report.is_empty();
        report.not_compared.extend(secrets);
        ClusterDrift { report, is_found }
    }
}

fn unread_gap((resource, why): &(ApiResource, &WhyUnread)) -> NotCompared {
    NotCompared { source: resource.to_string(), before: true, after: false, reason: why.to_string() }
}

/// Whether an object of it can be drift even though the repository has none: an agent, or an agent's autoscaler.
fn shows_hand_changes(resource: &ApiResource, profile: &Profile) -> bool {
    *resource == ApiResource::AUTOSCALERS
        || Kind::identify(&resource.group, &resource.kind).is_some_and(Kind::is_workload)
        || profile.custom_kinds().any(|custom| (custom.group, custom.kind) == (&*resource.group, &*resource.kind))
}
