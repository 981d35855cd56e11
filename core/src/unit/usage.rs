//! Which workloads use each ConfigMap.

use std::collections::{HashMap, HashSet};

use crate::k8s::Kind;
use crate::model::{Discovery, NoResolver, Object, Resolver, Sharing, Workload};
use crate::parallel::map_each;
use crate::unit::FileResolver;

#[derive(Default)]
pub(super) struct ConfigMapUsage<'t> {
    by_map: HashMap<usize, Uses>,
    /// The names of the ConfigMaps that nothing uses.
    unused: HashSet<&'t str>,
}

#[derive(Default)]
struct Uses {
    count: usize,
    /// How many of them are an agent container's one source of variables.
    by_agents: usize,
    by_hooks: usize,
}

struct Use {
    map: usize,
    is_agents_only_source: bool,
    is_hooks: bool,
}

impl<'t> ConfigMapUsage<'t> {
    pub fn of(files: &FileResolver<'t>) -> Self {
        let mut by_map: HashMap<usize, Uses> = HashMap::new();
        for one in map_each(files.objects, |object| uses_in(files, object)).into_iter().flatten() {
            let uses = by_map.entry(one.map).or_default();
            uses.count += 1;
            uses.by_agents += usize::from(one.is_agents_only_source);
            uses.by_hooks += usize::from(one.is_hooks);
        }
        let maps = files.objects.iter().filter(|object| object.kind == Some(Kind::ConfigMap));
        let unused = maps.filter(|map| !by_map.contains_key(&map.id)).map(|map| map.name).collect();
        Self { by_map, unused }
    }

    pub fn sharing(&self, map: &Object<'_>) -> Sharing {
        match self.by_map.get(&map.id) {
            None | Some(Uses { count: 1, .. }) => Sharing::Unshared,
            Some(uses) if uses.by_agents == uses.count => Sharing::AmongAgents,
            Some(_) => Sharing::WithOthers,
        }
    }

    /// Whether a workload other than a hook uses it.
    pub fn has_workload(&self, map: &Object<'_>) -> bool {
        self.by_map.get(&map.id).is_some_and(|uses| uses.count > uses.by_hooks)
    }

    /// Whether an unused ConfigMap has the name of this one.
    pub fn has_alternative(&self, map: &Object<'_>) -> bool {
        map.kind == Some(Kind::ConfigMap) && self.by_map.contains_key(&map.id) && self.unused.contains(map.name)
    }
}

fn uses_in<'t>(files: &FileResolver<'t>, object: &'t Object<'t>) -> Vec<Use> {
    let Some(workload) = Workload::of_any_kind(object).filter(|_| !object.claims_controller()) else {
        return Vec::new();
    };
    let discovery = Discovery { profile: files.profile, resolver: &NoResolver, all: files.contents.options.all };
    let (sources, is_hooks) = (workload.container.get("envFrom"), object.is_hook(files.profile));
    let has_one_plain_source =
        sources.items().count() == 1 && sources.items().all(|source| source.get("prefix").is_empty());
    let is_plain_agent = has_one_plain_source && !is_hooks && discovery.is_marked(&workload);
    let uses = workload.config_map_uses().into_iter().filter_map(|reference| {
        let map = files.find(object, Kind::ConfigMap, object.namespace, reference.name()).found()?;
        Some(Use { map: map.id, is_agents_only_source: is_plain_agent && sources.contains(&reference), is_hooks })
    });
    uses.collect()
}
