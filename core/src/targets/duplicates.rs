//! Of the targets that were found, those that another stands for.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Build, Recipe, Target, Values};
use crate::store::Store;
use crate::store::node_ref::NodeRef;

/// All that tells two targets apart.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct TargetKey {
    build: Option<Arc<Build>>,
    namespace: Option<String>,
    details: Vec<String>,
}

impl TargetKey {
    pub fn of(target: &Target) -> Self {
        let json = |site: &NodeRef| site.node().to_json().to_string();
        let definition = target.nearest_definition();
        let mut details = match &target.recipe {
            // Two environments may have the same values today, and each has its own file to check and to fix.
            Recipe::Helm(release) => {
                let files = release.values.iter().filter_map(Values::path).map(String::from);
                files.chain(release.post_renderers.iter().map(json)).collect()
            }
            Recipe::Files(paths) => paths.clone(),
            Recipe::Kustomize(_) => Vec::new(),
            Recipe::Unknown => vec![target.folder.clone()],
        };
        let is_halted = target.inputs.obstacle.is_some() || target.inputs.refusal.is_some();
        details.extend(definition.filter(|it| is_halted || it.items_at("spec.sources").len() > 1).map(json));
        details.extend(target.common_metadata.as_ref().map(json));
        details.extend(target.post_build.as_ref().map(|post_build| post_build.describe()));
        Self { build: target.build.clone(), namespace: target.namespace.clone(), details }
    }
}

pub(crate) fn ancestors<'a>(targets: &'a [Target], target: &Target) -> impl Iterator<Item = usize> + use<'a> {
    std::iter::successors(target.parent, |&position| targets[position].parent)
}

/// `keys` has one for each target.
pub(super) fn mark(targets: &mut [Target], keys: &[TargetKey], store: &Store) {
    drop_guesses(targets);
    let mut first: HashMap<&TargetKey, usize> = HashMap::new();
    for (position, key) in keys.iter().enumerate() {
        if targets[position].is_redundant {
            continue;
        }
        let first = *first.entry(key).or_insert(position);
        if let Ok([first, copy]) = targets.get_disjoint_mut([first, position]) {
            copy.is_redundant = true;
            first.is_named |= copy.is_named && first.output().is_some();
            let further: Vec<_> = copy.clusters.iter().filter(|it| !first.clusters.contains(it)).cloned().collect();
            first.clusters.extend(further);
        }
    }
    name_apart(targets, store);
}

/// A guess gives way, with all that it defines, to a target that turned out to deploy the same: a folder that something
/// names, or a definition that was read as it is written.
fn drop_guesses(targets: &mut [Target]) {
    let root_of = |position: usize| ancestors(targets, &targets[position]).last().unwrap_or(position);
    let roots: Vec<_> = (0..targets.len()).map(root_of).collect();
    let mut users: HashMap<&str, Vec<usize>> = HashMap::new();
    for (position, target) in targets.iter().enumerate() {
        target.inputs.used.iter().for_each(|path| users.entry(path).or_default().push(position));
    }
    let mut dropped = HashSet::new();
    for (position, target) in
        targets.iter().enumerate().filter(|(_, target)| target.parent.is_none() && !target.is_asked_for)
    {
        let file = target.definition.as_ref().map_or(target.main_file(), |site| site.path().map(Into::into));
        let stands_for_it = |&user: &usize| {
            let other = &targets[user];
            if target.definition.is_none() && other.definition.is_none() {
                return false;
            }
            let is_better = match target.definition {
                Some(_) => other.output().is_some(),
                None if targets[roots[user]].is_one_of_several() => other.inputs.used.is_superset(&target.inputs.used),
                None => true,
            };
            is_better && roots[user] != position && !dropped.contains(&roots[user])
        };
        if file.as_ref().and_then(|file| users.get(&**file)).is_some_and(|users| users.iter().any(stands_for_it)) {
            dropped.insert(position);
        }
    }
    targets.iter_mut().zip(roots).for_each(|(target, root)| target.is_redundant = dropped.contains(&root));
}

/// One release may be deployed to several clusters.
fn name_apart(targets: &mut [Target], store: &Store) {
    let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
    for (position, target) in targets.iter().enumerate().filter(|(_, target)| !target.is_redundant) {
        by_name.entry(target.name.clone()).or_default().push(position);
    }
    for namesakes in by_name.into_values().filter(|namesakes| namesakes.len() > 1) {
        let mut seen: HashMap<String, usize> = HashMap::new();
        for position in namesakes {
            let target = &targets[position];
            let written_in = target.definition.as_ref().and_then(NodeRef::path);
            let home = target.parent.map(|parent| targets[parent].folder.as_str()).or(written_in);
            let name = format!("{} from {}", target.name, store.label(home.unwrap_or(&target.folder)));
            let count = seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            targets[position].name = if *count == 1 { name } else { format!("{name} #{count}") };
        }
    }
}
