//! The policies, Services and workloads of other targets that decide whom a target's agents can reach.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::Target;
use super::loans::Loan;
use crate::judge::grounds::{PartObject, Reliance, network_of, reliances};
use crate::k8s::network::TrafficPolicy;
use crate::model::network::{Ground, NetworkObjects, Topology, Whereabouts};
use crate::model::{Object, mentions_platform};
use crate::parallel::map_each;
use crate::spec::Profile;
use crate::store::node_ref::NodeRef;
use crate::store::{Role, Store};
use crate::unit::{CheckOptions, Member, Origin, Unit};

/// Stands for the cluster of all targets of which no deployer says where they go. They may well go to different ones.
const UNSAID: &str = "";
/// A text has one of these if it has a policy or a tool.
const SIGNS: [&str; 2] = [POLICY_WORD, TOOLS_WORD];
pub(super) const POLICY_WORD: &str = "NetworkPolicy";
pub(super) const TOOLS_WORD: &str = "tools";

/// What one target puts on the network. Its objects have the ids of [`PartObject`]s, whose part is the target's position.
pub(super) struct TargetNetwork {
    pub objects: NetworkObjects,
    pub profile: Arc<Profile>,
    /// It may have an agent, or has a workload in a governed namespace.
    pub is_ours: bool,
    /// By index. `None` for an item of a list, which cannot be lent.
    documents: Vec<Option<LendableObject>>,
}

struct LendableObject {
    root: NodeRef,
    /// `None` if nothing gives it one.
    namespace: Option<String>,
}

/// The targets of one cluster.
pub(super) struct ClusterTargets {
    pub name: String,
    pub positions: Vec<usize>,
}

/// Those of the built targets that have been read, by position.
#[derive(Default)]
pub(super) struct TargetNetworks(HashMap<usize, TargetNetwork>);

impl Target {
    /// The clusters in which its objects may meet those of other targets on the network.
    pub fn possible_clusters(&self) -> impl Iterator<Item = &str> {
        self.clusters.iter().map(String::as_str).chain(self.clusters.is_empty().then_some(UNSAID))
    }

    fn may_have_connections(&self, store: &Store) -> bool {
        let has_sign = |text: &str| SIGNS.iter().any(|sign| text.contains(sign));
        match self.output() {
            Some(output) => output.files.iter().any(|file| has_sign(&file.source.text)),
            None => self.is_passed_over() && self.mentions(store, &SIGNS),
        }
    }
}

/// Those that have several targets, and may have a policy or a tool.
pub(super) fn clusters(targets: &[Target], store: &Store) -> Vec<ClusterTargets> {
    let mut all: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (position, target) in targets.iter().enumerate().filter(|(_, target)| !target.is_redundant) {
        target.possible_clusters().for_each(|cluster| all.entry(cluster).or_default().push(position));
    }
    all.retain(|_, positions| {
        positions.len() > 1 && positions.iter().any(|&it| targets[it].may_have_connections(store))
    });
    all.into_iter().map(|(name, positions)| ClusterTargets { name: name.into(), positions }).collect()
}

impl TargetNetwork {
    fn read(position: usize, target: &Target, given: &CheckOptions, store: &Store) -> Option<Self> {
        let (output, profile) = (target.output()?, store.profile(&target.folder).ok()?);
        let members = output.files.iter().map(|file| Member { file: file.clone(), role: Role::Named }).collect();
        let options = CheckOptions { namespace: target.options(given).namespace, ..CheckOptions::default() };
        let unit = Unit { members, profile: profile.clone(), options, origin: Origin::Target(position) };
        unit.with_objects(|files| {
            // No other target is as near as the target itself, even if it is built from the same folder.
            let folder = format!("{}/{position}/", target.folder);
            let id = |at: &Whereabouts| PartObject { part: position, index: at.object }.id();
            let mut objects = NetworkObjects::default();
            objects.add_moved(&network_of(files), &|at| {
                Some(Whereabouts { object: id(at), folder: folder.clone(), ..at.clone() })
            });

            let lendable = |object: &Object<'_>| {
                let start = files.contents.docs[files.provenance[object.id].doc].range.start;
                let root = output.document_at(files.file_of(object).index, start)?;
                let namespace = (!object.namespace_assumed).then(|| object.namespace.into());
                (root.node().id() == object.root.id()).then(|| LendableObject { root: root.clone(), namespace })
            };
            let is_ours =
                objects.workloads.iter().any(|it| it.at.render.is_some() || profile.governs(&it.at.namespace))
                    || output.files.iter().any(|file| mentions_platform(&file.source.text, &profile));
            let is_ours = is_ours && !objects.workloads.is_empty();
            Some(Self {
                objects,
                profile: profile.clone(),
                is_ours,
                documents: files.objects.iter().map(lendable).collect(),
            })
        })
    }
}

impl TargetNetworks {
    /// Reads the cluster's targets that have been built since the last time.
    pub fn read(&mut self, cluster: &ClusterTargets, targets: &[Target], given: &CheckOptions, store: &Store) {
        let fresh = cluster.positions.iter().copied().filter(|position| !self.0.contains_key(position));
        let read = map_each(fresh, |position| {
            Some((position, TargetNetwork::read(position, &targets[position], given, store)?))
        });
        self.0.extend(read.into_iter().flatten());
    }

    pub fn of<'a>(&'a self, cluster: &'a ClusterTargets) -> impl Iterator<Item = (usize, &'a TargetNetwork)> + Clone {
        cluster.positions.iter().filter_map(|position| Some((*position, self.0.get(position)?)))
    }

    pub fn topology(&self, cluster: &ClusterTargets) -> Topology {
        let mut objects = NetworkObjects::default();
        self.of(cluster).for_each(|(_, network)| objects.add_moved(&network.objects, &|at| Some(at.clone())));
        Topology::new(objects)
    }

    /// Gives each target what its verdict on the network needs of others. One that goes to several clusters borrows from all.
    pub fn lend(&mut self, targets: &mut [Target], given: &CheckOptions, store: &Store) {
        let mut loans = BTreeMap::new();
        for cluster in clusters(targets, store) {
            self.read(&cluster, targets, given, store);
            let topology = self.topology(&cluster);
            for reliance in reliances(&topology, &|position| &self.0[&position].profile) {
                let borrower = PartObject::of(reliance.of).part;
                let is_due = targets[borrower].is_wanted() && self.0[&borrower].is_ours;
                let Some(role) = self.role_of(&reliance, &cluster).filter(|_| is_due) else { continue };
                let key = (borrower, PartObject::of(reliance.on));
                let (known, _) = loans.entry(key).or_insert_with(|| (role, reliance.on.clone()));
                *known = role.min(*known);
            }
        }
        for ((borrower, object), (role, at)) in loans {
            let Some(LendableObject { root, namespace }) = &self.0[&object.part].documents[object.index] else {
                continue;
            };
            let borrowed = &mut targets[borrower].borrowed;
            if borrowed.iter().all(|loan| !loan.object.is(root)) {
                // A document may render to another namespace in each environment.
                let namespace = if at.render.is_some() { namespace.as_deref() } else { Some(&*at.namespace) };
                let role = if TrafficPolicy::is_kind(root.text_at("kind")) { role } else { Role::Context };
                borrowed.push(Loan::new(root, namespace, role, store));
            }
        }
    }

    /// `None` if it is not lent. Where the two targets may go to different clusters, a loan may excuse a fault and not show one.
    fn role_of(&self, reliance: &Reliance<'_>, cluster: &ClusterTargets) -> Option<Role> {
        let own = &self.0[&PartObject::of(reliance.of).part].objects;
        let is_sure = cluster.name != UNSAID;
        match reliance.ground {
            Ground::Obstacle => is_sure.then_some(Role::Named),
            // A policy that allows one connection stops all others, and so may be the one to blame.
            Ground::Permission(direction) => {
                (is_sure || own.policies.iter().any(|placed| placed.policy.limits(direction))).then_some(Role::Named)
            }
            Ground::Peer => is_sure.then_some(Role::Context),
            Ground::Isolation | Ground::Selected | Ground::Caller => Some(Role::Context),
            Ground::LookAlike | Ground::Neighbour => None,
        }
    }
}
