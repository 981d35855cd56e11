//! Says why an agent does not run, or what its platform lacks, from a snapshot of the cluster.
//!
//! [`plan`] names what to read, and [`examine`] judges it. `causes/` has a file for each family of causes, and their order.

mod case;
mod causes;
mod checkup;
mod cluster;
mod diagnosis;
mod document;
mod masking;
mod plan;
mod platform;
mod pod;
mod time;
mod words;

pub use checkup::{AgentCheckup, Checkup, SharedCause, Unchecked};
pub use diagnosis::{CauseId, Diagnosis};
pub use plan::plan;

use super::live::{ApiResource, Snapshot};
use crate::model::{AgentContext, Discovery, Object, Workload};
use crate::spec::Profile;
use crate::syntax::{closest, one_line};
use case::AgentCase;
use cluster::ClusterView;

#[derive(Clone, Debug, Default)]
pub struct DoctorOptions {
    /// The one agent to look at. Without it, the platform and every agent are looked at.
    pub name: Option<String>,
    pub namespace: Option<String>,
    /// The kubeconfig's context, if the user chose one. Each `kubectl` in a remedy is held to it.
    pub context: Option<String>,
    /// Seconds since 1970.
    pub now: i64,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DoctorError {
    #[error("there is no agent `{}`; {}", one_line(.name), what_to_try(.nearest.as_deref()))]
    NoSuchAgent { name: String, nearest: Option<String> },
    /// With the reason why a kind of workload was not read.
    #[error("cannot look for agents: {0}")]
    WorkloadsUnread(String),
}

fn what_to_try(nearest: Option<&str>) -> String {
    match nearest {
        Some(nearest) => format!("did you mean `{}`?", one_line(nearest)),
        None => "`plimsoll doctor` lists the agents, and --namespace looks in another namespace".into(),
    }
}

/// # Errors
/// No agent has the name, or none was found where workloads could not be read.
pub fn examine(snapshot: &Snapshot, profile: &Profile, options: &DoctorOptions) -> Result<Checkup, DoctorError> {
    let objects: Vec<_> = snapshot.all().map(|live| live.object(profile)).collect();
    let cluster = ClusterView::new(snapshot, &objects, options.now);
    let workloads = agents_in(&cluster, &objects, profile);
    let documents = document::without_workload(&objects, &workloads);

    let is_asked_for = |name: &str| options.name.as_deref().is_none_or(|wanted| wanted == name);
    let asked = workloads.iter().filter(|agent| case::names_of(agent, &cluster).any(is_asked_for));
    let mut agents: Vec<_> = asked.map(|agent| causes::examine(&AgentCase::of(agent, &cluster))).collect();
    agents.extend(documents.iter().filter(|it| is_asked_for(it.name)).map(|it| document::examine(it, &cluster)));
    agents.sort_by_cached_key(|agent| (agent.namespace.clone(), agent.name.clone()));

    if agents.is_empty() {
        let names = workloads.iter().map(|agent| agent.object.name).chain(documents.iter().map(|it| it.name));
        explain_absence(snapshot, options.name.as_deref(), names.collect())?;
    }
    let platform = options.name.is_none().then(|| platform::examine(&cluster, profile, options.namespace.as_deref()));
    let mut checkup = Checkup::new(platform.unwrap_or_default(), agents, snapshot);
    masking::hide_configured_secrets(&mut checkup, &objects, profile);
    options.context.iter().for_each(|context| checkup.hold_to_context(context));
    Ok(checkup)
}

/// What a controller makes from a workload is looked at with that workload. Flagger's copy is the one that serves, so it counts.
fn agents_in<'t>(
    cluster: &'t ClusterView<'t>,
    objects: &'t [Object<'t>],
    profile: &'t Profile,
) -> Vec<AgentContext<'t>> {
    let discovery = Discovery { profile, resolver: cluster, all: false };
    let is_candidate = |object: &&Object<'_>| {
        let is_derived = object.claims_controller() && object.kind.is_some_and(|kind| kind.is_derived());
        let is_in_reach =
            cluster.snapshot.namespaces().binary_search_by(|it| it.as_str().cmp(object.namespace)).is_ok();
        is_in_reach && !is_derived && !object.is_exempt(profile) && !object.is_hook(profile)
    };
    objects.iter().filter(is_candidate).filter_map(|object| discovery.agent(Workload::of(object)?)).collect()
}

/// A cluster with no agent is no error, if that is certain and no name was given.
fn explain_absence(snapshot: &Snapshot, name: Option<&str>, known: Vec<&str>) -> Result<(), DoctorError> {
    let begun = |name: &str| known.iter().copied().filter(|it| name.starts_with(it) || it.starts_with(name)).max();
    let nearest = name.and_then(|name| closest(name, known.iter().copied()).or_else(|| begun(name)));
    let workloads = [ApiResource::DEPLOYMENTS, ApiResource::STATEFUL_SETS, ApiResource::CRON_JOBS, ApiResource::JOBS];
    let gaps = snapshot.gaps();
    let gap = workloads.iter().find_map(|resource| gaps.iter().find(|gap| gap.resource == resource));
    match (gap.filter(|_| nearest.is_none()), name) {
        (Some(gap), _) => Err(DoctorError::WorkloadsUnread(gap.why.to_string())),
        (None, Some(name)) => Err(DoctorError::NoSuchAgent { name: name.into(), nearest: nearest.map(Into::into) }),
        (None, None) => Ok(()),
    }
}
