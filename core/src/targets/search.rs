//! Finding and building go in turns, since what one target deploys may define the next, or hold its values.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::cache::BuildResult;
use super::cluster::Deployed;
use super::connections::{self, TargetNetworks};
use super::definition::{self, ARGO, Definition, FLUX_HELM, FLUX_KUSTOMIZE};
use super::duplicates::{self, TargetKey, ancestors};
use super::kustomization::Loader;
use super::loans::Wanted;
use super::skipping::Sieve;
use super::{Build, BuildOptions, BuildState, Builds, IsUnchanged, Recipe, Target, TargetId, Values};
use super::{leads, loans, lookups, outcome, peers};
use crate::k8s::items;
use crate::model::mentions_platform;
use crate::parallel::map_each;
use crate::rules::not_checked::Obstacle;
use crate::store::node_ref::NodeRef;
use crate::store::{Interest, Store, hash, paths};
use crate::unit::CheckOptions;

/// How long a chain of targets that define one another may be.
const MAX_DEPTH: usize = 8;

pub(super) struct Search<'a> {
    pub loader: Loader<'a>,
    pub targets: Vec<Target>,
    /// One for each target.
    keys: Vec<TargetKey>,
    options: &'a BuildOptions,
    check: &'a CheckOptions,
    builds: &'a Builds,
    is_unchanged: &'a IsUnchanged,
    sieve: Sieve<'a>,
    declared: Vec<NodeRef>,
    deployed: Deployed,
    /// The folders whose plain files are among what is deployed.
    read_folders: HashSet<String>,
}

/// A definition whose targets are not worked out yet.
struct PendingDefinition {
    object: NodeRef,
    folder: String,
    cluster: String,
    neighbours: Arc<[NodeRef]>,
    parent: Option<usize>,
}

impl<'a> Search<'a> {
    pub fn new(
        store: &'a Store,
        options: &'a BuildOptions,
        check: &'a CheckOptions,
        builds: &'a Builds,
        is_unchanged: &'a IsUnchanged,
        declared: Vec<NodeRef>,
    ) -> Self {
        let loader = Loader::new(store, options.allow_remote);
        let sieve = Sieve::new(store, options, check.namespace.as_deref());
        let (targets, keys, deployed, read_folders) = Default::default();
        Self { loader, targets, keys, options, check, builds, is_unchanged, sieve, declared, deployed, read_folders }
    }

    /// Those of some candidates that no target so far deploys.
    pub fn unused(&self, mut targets: Vec<Target>) -> Vec<Target> {
        let is_sure = |target: &&Target| {
            !target.is_partial_account
                && !ancestors(&self.targets, target).any(|above| self.targets[above].is_one_of_several())
        };
        let used: HashSet<_> = self.targets.iter().filter(is_sure).flat_map(|target| &target.inputs.used).collect();
        targets.retain(|target| target.is_asked_for || target.main_file().is_none_or(|file| !used.contains(&file)));
        targets
    }

    /// Builds the targets and those that these files define, and then all that any of them defines.
    pub fn add(&mut self, mut fresh: Vec<Target>, files: &[&String]) {
        let mut waiting = self.as_written(files);
        loop {
            let ready = self.take_ready(&mut waiting, fresh.is_empty());
            fresh.extend(ready.iter().flat_map(|pending| self.targets_of(pending)).collect::<Vec<_>>());
            if fresh.is_empty() && waiting.is_empty() {
                return;
            }
            let start = self.targets.len();
            std::mem::take(&mut fresh).into_iter().for_each(|target| self.push(target));
            for sources in self.targets[start..].chunk_by_mut(Target::is_beside) {
                let is_named = sources.iter().any(|source| source.is_named);
                sources.iter_mut().for_each(|source| source.is_named = is_named);
            }
            let due = (start..self.targets.len()).filter(|&position| self.needs_build(position)).collect();
            waiting.extend(self.build(due));
        }
    }

    /// A definition waits for the objects that it reads. Once nothing else is left to build, it goes on without them.
    fn take_ready(&mut self, waiting: &mut Vec<PendingDefinition>, is_last_chance: bool) -> Vec<PendingDefinition> {
        loop {
            let ready: Vec<_> =
                waiting.extract_if(.., |pending| self.definition(pending).awaited().is_empty()).collect();
            if !ready.is_empty() || !is_last_chance {
                return ready;
            }
            let awaited = waiting
                .iter()
                .flat_map(|it| self.definition(it).awaited().into_iter().map(|name| (it.cluster.clone(), ("", name))));
            let providers = self.unbuilt_with(&awaited.collect());
            if providers.is_empty() {
                // What a Kustomization deploys may still be what a release is waiting for.
                let has_kustomization = waiting.iter().any(|it| it.object.text_at("kind") == "Kustomization");
                return waiting
                    .extract_if(.., |it| !has_kustomization || it.object.text_at("kind") == "Kustomization")
                    .collect();
            }
            waiting.extend(self.build(providers));
        }
    }

    /// The targets that were passed over, and whose files have the kind and the name of an object that is wanted in their cluster.
    fn unbuilt_with(&self, wanted: &BTreeSet<(String, Wanted<'_>)>) -> Vec<usize> {
        let store = self.loader.store;
        let may_provide = |target: &Target| {
            let mut objects = wanted.iter().filter(|(cluster, _)| target.clusters.contains(cluster));
            target.is_passed_over()
                && objects.any(|(_, (kind, name))| {
                    target.mentions(store, &[name]) && target.may_have_kind(store, loans::words_for(kind))
                })
        };
        (0..self.targets.len()).filter(|&position| may_provide(&self.targets[position])).collect()
    }

    fn definition<'p>(&'p self, pending: &'p PendingDefinition) -> Definition<'p> {
        pending.with(&self.deployed, &self.declared, self.options)
    }

    fn targets_of(&mut self, pending: &PendingDefinition) -> Vec<Target> {
        let mut targets = pending.with(&self.deployed, &self.declared, self.options).targets(&mut self.loader);
        targets.iter_mut().for_each(|target| target.parent = pending.parent);
        targets
    }

    /// Definitions that lie in one folder are taken to be for one cluster, with the plain objects beside them.
    fn as_written(&mut self, files: &[&String]) -> Vec<PendingDefinition> {
        let (store, mut all) = (self.loader.store, Vec::new());
        for path in files {
            let folder = paths::parent(path);
            let found = PendingDefinition::all_in(&store.documents(path), folder, folder, None);
            let reads_objects = found.iter().any(|pending| definition::references(&pending.object).next().is_some());
            if reads_objects && self.read_folders.insert(folder.into()) {
                for beside in
                    store.files_below(folder).iter().filter(|it| paths::parent(it) == folder && paths::is_yaml(it))
                {
                    self.deployed.add(folder, &store.documents(beside));
                }
            }
            all.extend(found);
        }
        all
    }

    /// A target may define itself, as `flux-system` does, and is then left out.
    fn push(&mut self, mut target: Target) {
        if ancestors(&self.targets, &target).count() >= MAX_DEPTH {
            target.inputs.obstacle = Some((Obstacle::TooMany, None));
        }
        target.build = self.build_of(&target).map(Arc::new);
        let key = TargetKey::of(&target);
        if ancestors(&self.targets, &target).any(|above| self.keys[above] == key) {
            return;
        }
        target.id = TargetId(hash((&target.name, &target.folder, &target.clusters)));
        target.is_unchanged = (self.is_unchanged)(target.id);
        let interest = |path: &str| self.loader.store.interest(path);
        let written_in = target.definition.as_ref().and_then(NodeRef::path);
        // An entry of a profile from outside the repository may lead nowhere, and then has only its folder.
        let folder = Some(target.folder.as_str()).filter(|_| target.inputs.used.is_empty() && written_in.is_some());
        let mut own = target.inputs.used.iter().map(String::as_str).chain(written_in).chain(folder);
        target.is_named = target.parent.is_some_and(|parent| self.targets[parent].is_named)
            || own.any(|path| interest(path) == Interest::Named);
        let is_excluded = |path: &str| interest(path) == Interest::Excluded;
        if is_excluded(&target.main_file().unwrap_or(target.folder.clone()))
            || target.given_values().iter().filter_map(Values::path).any(is_excluded)
        {
            (target.is_excluded, target.state) = (true, BuildState::NotBuilt(Obstacle::NoBuild, None));
        }
        self.targets.push(target);
        self.keys.push(key);
    }

    fn build_of(&self, target: &Target) -> Option<Build> {
        let store = self.loader.store;
        let version = || store.profile(&target.folder).unwrap_or_default().kubernetes();
        match &target.recipe {
            Recipe::Kustomize(implied) => Some(Build::kustomize(implied, version(), &target.inputs, store)),
            Recipe::Helm(release) => {
                let namespace = release.namespace.clone().unwrap_or_else(|| self.namespace_of(target));
                Some(Build::helm(release, &namespace, version(), &target.inputs, store))
            }
            Recipe::Files(_) | Recipe::Unknown => None,
        }
    }

    /// That of its objects that name none.
    fn namespace_of(&self, target: &Target) -> String {
        let home = || self.loader.store.profile(&target.folder).unwrap_or_default().namespace.clone();
        target.options(self.check).namespace.unwrap_or_else(home)
    }

    fn needs_build(&mut self, position: usize) -> bool {
        let (store, target) = (self.loader.store, &mut self.targets[position]);
        if !target.is_passed_over()
            || !(target.is_wanted() || target.mentions(store, &[ARGO, FLUX_KUSTOMIZE, FLUX_HELM]))
        {
            return false;
        }
        let is_ruled_out =
            outcome::before_building(target, store, self.options).is_none() && self.sieve.rules_out(target);
        if is_ruled_out {
            target.state = BuildState::RuledOut;
        }
        !is_ruled_out
    }

    /// Gives the definitions that they deploy.
    fn build(&mut self, positions: Vec<usize>) -> Vec<PendingDefinition> {
        let (store, options) = (self.loader.store, self.options);
        let mut due = Vec::new();
        for &position in &positions {
            match outcome::before_building(&self.targets[position], store, options) {
                Some(state) => self.targets[position].state = state,
                None => due.push(position),
            }
        }
        let mut results = self.run(due.iter().map(|&position| self.targets[position].build.clone()).collect());
        self.retry_lookups(&due, &mut results);
        let post_render = |(&position, result): (&usize, &Option<BuildResult>)| {
            let (Recipe::Helm(release), Some(Ok(printed))) = (&self.targets[position].recipe, result) else {
                return None;
            };
            Build::post_render(release, printed, store).map(Arc::new)
        };
        for (index, result) in self.run(due.iter().zip(&results).map(post_render).collect()).into_iter().enumerate() {
            results[index] = result.or(results[index].take());
        }
        let targets = &self.targets;
        let states = map_each(due.iter().zip(results), |(&position, result)| {
            outcome::after_building(position, &targets[position], result, store, options)
        });
        due.into_iter().zip(states).for_each(|(position, state)| self.targets[position].state = state);

        let mut start = positions.first().copied().unwrap_or(self.targets.len());
        for sources in self.targets[start..].chunk_by_mut(Target::is_beside) {
            if sources.len() > 1 {
                outcome::drop_overridden(sources, start, store);
            }
            start += sources.len();
        }
        positions.into_iter().flat_map(|position| self.take_in(position)).collect()
    }

    /// `results` are those of the targets at these positions. One keeps its first result if the stand-in makes it fail,
    /// or hides an object that the chart makes only where the cluster lacks it.
    fn retry_lookups(&self, positions: &[usize], results: &mut [Option<BuildResult>]) {
        let store = self.loader.store;
        let retry = |(&position, result): (&usize, &Option<BuildResult>)| {
            let target = &self.targets[position];
            let wanted = lookups::needed_by(target, result.as_ref()?, store)?;
            Some(Arc::new(target.build.as_ref()?.with_stand_ins(wanted, store)))
        };
        let objects = |result: &Option<BuildResult>| Some(result.as_ref()?.as_ref().ok()?.roots().len());
        for (index, result) in self.run(positions.iter().zip(&*results).map(retry).collect()).into_iter().enumerate() {
            if objects(&result).is_some() && objects(&result) >= objects(&results[index]) {
                results[index] = result;
            }
        }
    }

    fn run(&self, builds: Vec<Option<Arc<Build>>>) -> Vec<Option<BuildResult>> {
        let mut results = self.builds.run(&builds.iter().flatten().collect::<Vec<_>>(), self.loader.store).into_iter();
        builds.iter().map(|build| build.as_ref().and_then(|_| results.next())).collect()
    }

    /// Notes what a target that was just built puts into its cluster.
    fn take_in(&mut self, position: usize) -> Vec<PendingDefinition> {
        let target = &mut self.targets[position];
        if matches!(target.state, BuildState::Failed(_)) {
            target.reach.extend(leads::folders(target, self.loader.store));
        }
        let Some(output) = target.output() else { return Vec::new() };
        let cluster = target.clusters.first().unwrap_or(&target.folder);
        self.deployed.add(cluster, &output.documents);
        PendingDefinition::all_in(&output.documents, &target.folder, cluster, Some(position))
    }

    /// An agent may use what a target that was passed over deploys, and a fix must be proven for all who share its files.
    fn build_for_agents(&mut self) {
        let (store, mut wanted, mut files) = (self.loader.store, BTreeSet::new(), HashSet::new());
        if !self.targets.iter().any(Target::is_passed_over) {
            return;
        }
        for (target, output) in self.targets.iter().filter_map(|target| Some((target, target.output()?))) {
            let Ok(profile) = store.profile(&target.folder) else { continue };
            let is_agent = |root: &NodeRef| {
                root.document_text().contains("containers") && mentions_platform(root.document_text(), &profile)
            };
            if target.is_wanted() && output.documents.iter().any(is_agent) {
                let names = loans::lacking(&output.documents);
                wanted.extend(
                    target.clusters.iter().flat_map(|cluster| names.iter().map(|name| (cluster.clone(), name.clone()))),
                );
                files.extend(&target.inputs.used);
            }
        }
        let shares_file = |it: &Target| {
            matches!(it.state, BuildState::RuledOut) && it.inputs.used.iter().any(|path| files.contains(path))
        };
        let sharing = (0..self.targets.len()).filter(|&position| shares_file(&self.targets[position]));
        let due: BTreeSet<_> = sharing.chain(self.unbuilt_with(&wanted)).collect();
        self.build(due.into_iter().collect());
    }

    /// Policies add up, so one that another target deploys may block an agent, or excuse a policy that would.
    fn build_for_connections(&mut self, networks: &mut TargetNetworks) {
        let (store, mut tried) = (self.loader.store, HashSet::new());
        loop {
            let mut due = BTreeSet::new();
            for cluster in connections::clusters(&self.targets, store) {
                if cluster.positions.iter().any(|&position| self.targets[position].is_passed_over()) {
                    networks.read(&cluster, &self.targets, self.check, store);
                    due.extend(peers::needed(&cluster, &self.targets, networks, store));
                }
            }
            due.retain(|position| tried.insert(*position));
            if due.is_empty() {
                return;
            }
            self.build(due.into_iter().collect());
        }
    }

    /// Nothing is said of the targets that `excluded` files define, but no fix may change what they use.
    pub fn finish(mut self, excluded: &[&String]) -> Vec<Target> {
        let mut networks = TargetNetworks::default();
        self.build_for_agents();
        self.build_for_connections(&mut networks);
        let store = self.loader.store;
        self.targets.iter_mut().for_each(|target| target.is_named &= !target.is_excluded);
        duplicates::mark(&mut self.targets, &self.keys, store);
        let namespaces: Vec<_> = self.targets.iter().map(|target| self.namespace_of(target)).collect();
        loans::lend(&mut self.targets, &namespaces, store);
        networks.lend(&mut self.targets, self.check, store);
        for pending in self.as_written(excluded) {
            let targets = self.targets_of(&pending);
            self.targets.extend(targets);
        }
        self.targets
    }
}

impl PendingDefinition {
    fn all_in(documents: &[NodeRef], folder: &str, cluster: &str, parent: Option<usize>) -> Vec<Self> {
        let listed =
            |root: &NodeRef| items(root.node()).into_iter().map(|item| root.with(item.root)).collect::<Vec<_>>();
        let neighbours: Arc<[_]> = documents.iter().flat_map(listed).collect();
        let pending = |object: &NodeRef| Self {
            object: object.clone(),
            folder: folder.into(),
            cluster: cluster.into(),
            neighbours: neighbours.clone(),
            parent,
        };
        neighbours.iter().filter(|object| definition::is_definition(object)).map(pending).collect()
    }

    fn with<'p>(
        &'p self,
        deployed: &'p Deployed,
        declared: &'p [NodeRef],
        options: &'p BuildOptions,
    ) -> Definition<'p> {
        let Self { object, folder, cluster, neighbours, .. } = self;
        Definition { object, folder, cluster, neighbours, deployed, declared, options }
    }
}
