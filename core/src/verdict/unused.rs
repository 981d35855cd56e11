//! What lies in an agent's chart, and was in no build.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Occurrence, Ruling};
use crate::engine::RuleSet;
use crate::model::mentions_platform;
use crate::rules::not_checked::{self, Gap};
use crate::spec::Profile;
use crate::store::{Interest, Store, paths};
use crate::targets::{ChartFolder, Target};
use crate::trace::Tracer;

/// Folders of a chart whose values are for testing it.
const NEVER_DEPLOYED: [&str; 3] = ["ci/", "tests/", "."];

type Releases<'a> = Vec<(&'a Target, &'a Ruling)>;

pub(super) fn rule(tracer: &Tracer<'_>, rulings: &[Ruling]) -> Ruling {
    let mut charts: BTreeMap<&str, (&ChartFolder, Releases<'_>)> = BTreeMap::new();
    for (target, one) in rulings.iter().filter_map(|one| Some((&tracer.targets[one.target?], one))) {
        if let Some((_, chart)) = target.local_release() {
            charts.entry(&chart.folder).or_insert((chart, Vec::new())).1.push((target, one));
        }
    }
    let unused = unused_values(tracer.store, tracer.targets, charts.values().map(|(chart, _)| *chart));
    let mut unused: HashMap<_, _> = unused.into_iter().map(|(chart, paths)| (&chart.folder, paths)).collect();

    let mut ruling = Ruling::default();
    for (chart, releases) in charts.into_values() {
        let Ok(profile) = tracer.store.profile(&chart.folder) else { continue };
        let targets = || releases.iter().map(|(target, _)| *target);
        let gaps = if releases.iter().any(|(_, one)| !one.agents.is_empty()) {
            unused.remove(&chart.folder).into_iter().flatten().map(|path| (path, Gap::Values)).collect()
        } else if targets().all(|target| leaves_agent_out(tracer, target, &profile)) {
            vec![(chart.main_file(), Gap::SwitchedOff)]
        } else {
            Vec::new()
        };
        let named = gaps.into_iter().filter(|(path, _)| tracer.store.interest(path) == Interest::Named);
        for (file, gap) in named.filter_map(|(path, gap)| Some((tracer.store.get(&path)?, gap))) {
            let finding = RuleSet::new(&profile).file_finding(
                not_checked::RULE.id,
                file.locate(0..0),
                &gap.message(),
                gap.help(),
            );
            ruling.occurrences.extend(finding.map(|finding| Occurrence::apart(finding, None)));
            ruling.sources.push(file.source.clone());
        }
    }
    ruling
}

/// Those of the charts that have values in their folder which no target uses, each with the paths of those.
pub(crate) fn unused_values<'a>(
    store: &Store,
    targets: &[Target],
    charts: impl Iterator<Item = &'a ChartFolder>,
) -> Vec<(&'a ChartFolder, Vec<String>)> {
    let deployed = targets.iter().filter(|target| !target.is_redundant);
    let used: LazyCell<HashSet<_>, _> = LazyCell::new(|| deployed.flat_map(|target| &target.inputs.used).collect());
    let unused = |chart| values_files(store, chart).into_iter().filter(|path| !used.contains(path)).collect::<Vec<_>>();
    charts.map(|chart| (chart, unused(chart))).filter(|(_, paths)| !paths.is_empty()).collect()
}

/// The YAML in a chart's folder that is no object, and is named as values or sets something that the chart has a default for.
fn values_files(store: &Store, chart: &ChartFolder) -> Vec<String> {
    let defaults = store.root(&chart.defaults());
    let has_default = |key: &str| defaults.as_ref().is_some_and(|defaults| defaults.node().get(key).is_written());
    let holds_values = |path: &String| {
        let below = paths::below(path, &chart.folder).unwrap_or_default();
        paths::is_yaml(below)
            && !NEVER_DEPLOYED.iter().any(|start| below.starts_with(start))
            && store.root(path).is_some_and(|root| {
                let is_named_so = chart.environments.binary_search(path).is_ok();
                root.at("apiVersion").is_none() && root.node().entries().any(|it| is_named_so || has_default(it.key()))
            })
    };
    store.files_below(&chart.folder).iter().filter(|path| holds_values(path)).cloned().collect()
}

/// Whether values that were guessed gave no sign of an agent, though the chart has one.
fn leaves_agent_out(tracer: &Tracer<'_>, target: &Target, profile: &Profile) -> bool {
    let mut files = target.inputs.used.iter().filter_map(|path| tracer.store.get(path));
    target.is_guessed_release()
        && target
            .output()
            .is_some_and(|output| !output.files.iter().any(|file| mentions_platform(&file.source.text, profile)))
        && files.any(|file| !file.source.name.ends_with(".md") && mentions_platform(&file.source.text, profile))
}
