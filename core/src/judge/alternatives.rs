//! Objects of one name for several environments, beside one workload for all.
//!
//! A reference means the nearest object. But each of the others is applied to some cluster too, and the workload gets it there.

use std::collections::{HashMap, HashSet};

use super::workloads::JudgedWorkload;
use crate::k8s::Kind;
use crate::model::{Lookup, Object, Resolver, Sharing, Variation, Workload};
use crate::unit::FileResolver;

/// The files as a workload sees them in an environment where `other` stands in the place of `nearest`.
pub(super) struct Alternative<'t> {
    pub workload: Workload<'t>,
    files: &'t FileResolver<'t>,
    nearest: &'t Object<'t>,
    other: &'t Object<'t>,
}

pub(super) fn find<'t>(files: &'t FileResolver<'t>, judged: &[JudgedWorkload<'t>]) -> Vec<Alternative<'t>> {
    let identity = |object: &Object<'t>| (object.kind, object.namespace, object.name);
    let (mut agents_of, mut namesakes) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for agent in judged.iter().filter(|judged| judged.is_agent()) {
        for &object in &agent.objects[1..] {
            let agents = agents_of.entry(object.id).or_default();
            namesakes.entry(identity(object)).or_default().extend(agents.is_empty().then_some(object));
            agents.push(agent.objects[0]);
        }
    }
    let spare =
        files.objects.iter().filter(|it| namesakes.contains_key(&identity(it)) && !agents_of.contains_key(&it.id));
    let spare: Vec<_> = spare.filter(|object| !files.has_workload(object)).collect();
    if spare.is_empty() {
        return Vec::new();
    }

    let workloads = judged.iter().map(|judged| judged.objects[0]);
    let workloads: HashSet<_> = workloads.map(|workload| (files.folder_of(workload), workload.name)).collect();
    let mut alternatives = Vec::new();
    for other in spare {
        let nearest = namesakes[&identity(other)].iter().max_by_key(|used| files.nearness(other, used));
        let Some(&nearest) = nearest.filter(|nearest| !is_duplicate(files, other, nearest)) else { continue };
        // Where another folder has its own copy of the workload, the object is that copy's.
        let is_elsewhere = files.folder_of(other) != files.folder_of(nearest);
        let has_own = |agent: &&&Object<'t>| {
            is_elsewhere
                && files.folder_of(agent) != files.folder_of(other)
                && workloads.contains(&(files.folder_of(other), agent.name))
        };
        let agents =
            agents_of[&nearest.id].iter().filter(|agent| !has_own(agent)).filter_map(|agent| Workload::of(agent));
        alternatives.extend(agents.map(|workload| Alternative { workload, files, nearest, other }));
    }
    alternatives
}

/// One file is applied as a whole, and a ConfigMap with none of the standard's keys is meant to add to its neighbour.
fn is_duplicate<'t>(files: &FileResolver<'t>, other: &Object<'t>, used: &Object<'t>) -> bool {
    let is_addition = other.kind == Some(Kind::ConfigMap)
        && used.is_agent_config(files.profile)
        && !other.is_agent_config(files.profile)
        && files.folder_of(other) == files.folder_of(used);
    is_addition || files.share_a_file(other, used)
}

impl<'t> Alternative<'t> {
    fn swap(&self, found: Lookup<&'t Object<'t>>) -> Lookup<&'t Object<'t>> {
        if found.found().is_some_and(|object| object.id == self.nearest.id) { Lookup::Found(self.other) } else { found }
    }

    /// What is known of the users of `nearest` holds for `other` too.
    fn unswap<'a>(&'a self, object: &'a Object<'t>) -> &'a Object<'t> {
        if object.id == self.other.id { self.nearest } else { object }
    }
}

impl<'t> Resolver<'t> for Alternative<'t> {
    fn find(&self, from: &Object<'t>, kind: Kind, namespace: &str, name: &str) -> Lookup<&'t Object<'t>> {
        self.swap(self.files.find(from, kind, namespace, name))
    }

    fn is_listable(&self) -> bool {
        true
    }

    fn service_selecting(&self, workload: &Workload<'t>) -> Lookup<&'t Object<'t>> {
        self.swap(self.files.service_selecting(workload))
    }

    fn sharing(&self, map: &Object<'t>) -> Sharing {
        self.files.sharing(self.unswap(map))
    }

    fn variation(&self, object: &Object<'t>) -> Variation {
        let has_alternative = self.files.variation(self.unswap(object)).has_alternative;
        Variation { has_alternative, ..self.files.variation(object) }
    }
}
