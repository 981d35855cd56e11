//! One agent with what its controllers have made: which pods it should have, and which it has.

use super::cluster::{ClusterView, condition, created, is_deleting, owner_of, uid};
use super::pod::PodView;
use super::time;
use super::words::kubectl;
use crate::jobs::live::{ApiResource, WhyUnread};
use crate::k8s::Kind;
use crate::model::{AgentContext, Object, flagger};
use crate::rules::{self, Lint, RuleInput};
use crate::spec::Level;
use crate::spec::standard::WAIVERS;
use crate::syntax::{Diagnostic, Diagnostics, Node, count};

const REVISIONS: [&str; 2] = ["deployment.kubernetes.io/revision", "rollout.argoproj.io/revision"];

pub(super) struct AgentCase<'t> {
    pub agent: &'t AgentContext<'t>,
    pub cluster: &'t ClusterView<'t>,
    /// The workload, or the Rollout that borrows its template.
    pub controller: &'t Object<'t>,
    /// What makes the pods of the present template: the newest ReplicaSet, the latest Job, or the workload itself.
    pub maker: Option<&'t Object<'t>>,
    /// Those of the maker come first. None of them is being deleted.
    pub pods: Vec<PodView<'t>>,
    /// How many pods should be ready or, for a job, running.
    pub wanted: usize,
    /// Why no pod is wanted now.
    pub rest: Option<&'static str>,
}

impl<'t> AgentCase<'t> {
    pub fn of(agent: &'t AgentContext<'t>, cluster: &'t ClusterView<'t>) -> Self {
        let controller = rollout_of(agent.object, cluster).unwrap_or(agent.object);
        let mut case = Self { agent, cluster, controller, maker: None, pods: Vec::new(), wanted: 1, rest: None };
        let makers = if case.serves() { case.revisions() } else { Vec::from_iter(case.latest_run()) };
        case.maker = makers.first().copied();
        let pods = match agent.kind {
            Kind::Pod => vec![agent.object],
            _ => makers.iter().flat_map(|maker| cluster.children(uid(maker), Kind::Pod)).collect(),
        };
        case.pods = pods.into_iter().filter(|pod| !is_deleting(pod)).map(|pod| PodView::of(pod, cluster)).collect();
        if case.serves() {
            let path = if agent.kind == Kind::DaemonSet { "status.desiredNumberScheduled" } else { "spec.replicas" };
            case.wanted = number(controller.root.at(path)).unwrap_or(1);
        }
        case.rest = case.reason_to_rest();
        case
    }

    pub fn serves(&self) -> bool {
        self.agent.kind.serves()
    }

    /// Whether it is a CronJob, or the like, that is meant to start further Jobs.
    pub fn makes_runs(&self) -> bool {
        let is_stopped = is_deleting(self.controller) || self.controller.root.at("spec.suspend").is_true();
        self.agent.kind == Kind::CronJob && !is_stopped
    }

    /// Its ReplicaSets, the newest first, or else the workload itself.
    fn revisions(&self) -> Vec<&'t Object<'t>> {
        let mut sets = self.cluster.children(uid(self.controller), Kind::ReplicaSet);
        let revision = |set: &Object<'t>| REVISIONS.iter().find_map(|key| set.annotation(key).int());
        sets.sort_by_key(|set| std::cmp::Reverse((revision(set), created(set))));
        if sets.is_empty() { vec![self.controller] } else { sets }
    }

    /// The operator's manual runs belong to the Agent, like the CronJob itself.
    fn latest_run(&self) -> Option<&'t Object<'t>> {
        if self.controller.kind == Some(Kind::Job) {
            return Some(self.controller);
        }
        let document = Some(owner_of(self.controller)).filter(|owner| owner.get("kind").text() == "Agent");
        let owners = [uid(self.controller)].into_iter().chain(document.map(|owner| owner.get("uid").text()));
        owners.flat_map(|owner| self.cluster.children(owner, Kind::Job)).max_by_key(|job| (created(job), job.name))
    }

    fn reason_to_rest(&self) -> Option<&'static str> {
        let is_suspended = |object: &Object<'_>| object.root.at("spec.suspend").is_true();
        if is_deleting(self.controller) {
            return Some("being deleted");
        }
        if self.serves() {
            let has_finished = self.controller.root.at("status.phase").text() == "Succeeded";
            let idle = if self.agent.kind == Kind::DaemonSet { "meant for no node" } else { "scaled to zero" };
            return if has_finished { Some("finished") } else { (self.wanted == 0).then_some(idle) };
        }
        let is_under_way = |job: &Object<'_>| !is_suspended(job) && condition(job, "Failed", "True").is_none();
        match self.maker {
            Some(job) if self.has_succeeded(job) => Some("its latest run succeeded"),
            Some(job) if is_under_way(job) => None,
            _ if is_suspended(self.controller) || self.maker.is_some_and(is_suspended) => Some("suspended"),
            _ => None,
        }
    }

    /// A CronJob may keep a Job that failed, and drop a later one that did not.
    fn has_succeeded(&self, job: &Object<'t>) -> bool {
        let failed = condition(job, "Failed", "True").and_then(|it| time::of(it.get("lastTransitionTime")));
        let succeeded = time::of(self.controller.root.at("status.lastSuccessfulTime"));
        ["Complete", "SuccessCriteriaMet"].iter().any(|name| condition(job, name, "True").is_some())
            || failed.zip(succeeded).is_some_and(|(failed, succeeded)| succeeded > failed)
    }

    /// The condition by which its latest run has failed for good.
    pub fn failed_run(&self) -> Option<Node<'t>> {
        condition(self.maker.filter(|_| !self.serves())?, "Failed", "True")
    }

    /// Those that have not ended.
    pub fn live_pods(&self) -> impl Iterator<Item = &PodView<'t>> {
        self.pods.iter().filter(|pod| !pod.has_ended())
    }

    /// Whether the maker made it, and not an earlier ReplicaSet.
    pub fn is_current(&self, pod: &PodView<'t>) -> bool {
        self.maker.is_some_and(|maker| [owner_of(pod.object).get("uid").text(), uid(pod.object)].contains(&uid(maker)))
    }

    /// Why its pods, or what leads to them, could not be read.
    pub fn why_blind(&self) -> Option<&'t WhyUnread> {
        let between = match self.agent.kind {
            Kind::Deployment => Some(ApiResource::REPLICA_SETS),
            Kind::CronJob => Some(ApiResource::JOBS),
            _ => None,
        };
        let mut needed = between.into_iter().chain([ApiResource::PODS]);
        needed.find_map(|resource| self.cluster.snapshot.why_unread(&resource, self.agent.namespace()))
    }

    /// By the pods or, if those were not read, by the workload's status.
    pub fn ready(&self) -> usize {
        if self.why_blind().is_none() {
            return self.live_pods().filter(|pod| pod.is_ready()).count();
        }
        let status = self.maker.filter(|_| !self.serves()).unwrap_or(self.controller).root.get("status");
        ["readyReplicas", "numberReady", "ready"].iter().find_map(|key| number(status.get(key))).unwrap_or(0)
    }

    /// Whether the maker has fewer pods than it is asked for.
    pub fn lacks_pods(&self) -> bool {
        let Some(maker) = self.maker else { return false };
        let made = match self.why_blind() {
            None if self.serves() => self.live_pods().filter(|pod| self.is_current(pod)).count(),
            None => self.live_pods().count(),
            Some(_) => {
                ["status.replicas", "status.active"].iter().find_map(|it| number(maker.root.at(it))).unwrap_or(0)
            }
        };
        made < number(maker.root.at("spec.replicas")).unwrap_or(self.wanted)
    }

    /// Such as "1 of 2 pods ready".
    pub fn state(&self) -> String {
        let has_old_pods = self.live_pods().any(|pod| !self.is_current(pod) && pod.is_ready());
        match (self.rest, self.maker) {
            (Some(rest), _) => rest.into(),
            _ if self.serves() => {
                let rollout = if has_old_pods { ", with an earlier revision still serving" } else { "" };
                format!("{} of {} ready{rollout}", self.ready(), count(self.wanted, "pod"))
            }
            (_, None) if self.why_blind().is_some() => "its runs were not read".into(),
            (_, None) => "waiting for its next run".into(),
            _ if self.failed_run().is_some() => "its latest run failed".into(),
            _ => "its latest run has not finished".into(),
        }
    }

    /// What one of the standard's rules says of the agent, unless the profile or a waiver has switched it off.
    pub fn breaches(&self, id: &str) -> Vec<Diagnostic<'t>> {
        let (agent, mut diagnostics) = (self.agent, Diagnostics::default());
        if let Some(rule) = rules::find(id).filter(|_| self.is_held_to(id)) {
            rule.run(RuleInput::Agent(agent, &[]), agent.profile, &mut diagnostics);
        }
        diagnostics.0
    }

    pub fn is_held_to(&self, rule: &str) -> bool {
        let names_it = |object: &&Object<'_>| {
            let mut waivers = object.annotation(WAIVERS).text().split(';');
            waivers.any(|waiver| waiver.split_once('=').is_some_and(|(id, _)| id.trim() == rule))
        };
        let profile = self.agent.profile;
        let is_waived = profile.waivable.iter().any(|id| id == rule) && self.agent.objects().iter().any(names_it);
        !is_waived && profile.rules.get(rule) != Some(&Level::Off)
    }

    pub fn kubectl(&self, verb: &str, arguments: &[&str]) -> String {
        kubectl(self.agent.namespace(), verb, arguments)
    }

    /// The workload as kubectl names it, such as `deployment/intake`.
    pub fn reference(&self) -> String {
        format!("{}/{}", self.controller.kind_name.to_ascii_lowercase(), self.controller.name)
    }
}

/// The names by which a user may ask for it. Flagger's copy serves in its target's place, and so answers to that name too.
pub(super) fn names_of<'t>(agent: &AgentContext<'t>, cluster: &ClusterView<'t>) -> impl Iterator<Item = &'t str> {
    let is_copy = flagger::is_canary_reference(owner_of(agent.object));
    let target = agent.object.name.strip_suffix(flagger::PRIMARY).filter(|_| is_copy);
    let rollout = rollout_of(agent.object, cluster).map(|rollout| rollout.name);
    [agent.object.name, agent.name].into_iter().chain(target).chain(rollout)
}

fn rollout_of<'t>(workload: &Object<'t>, cluster: &ClusterView<'t>) -> Option<&'t Object<'t>> {
    cluster.all("Rollout", workload.namespace).iter().copied().find(|rollout| {
        let reference = rollout.root.at("spec.workloadRef");
        (reference.get("kind").text(), reference.name()) == (workload.kind_name, workload.name)
    })
}

fn number(node: Node<'_>) -> Option<usize> {
    node.int()?.try_into().ok()
}
