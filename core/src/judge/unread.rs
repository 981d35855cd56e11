//! The files and documents that were not judged. Each that may be an agent's gets a finding.

use std::collections::{BTreeMap, HashMap};

use super::{Found, Outcome};
use crate::engine::{Finding, RuleSet};
use crate::model::Object;
use crate::rules::not_checked::{self, Gap};
use crate::rules::syntax;
use crate::store::Unread;
use crate::syntax::{Location, Severity};
use crate::unit::{Contents, File, Key, Kustomization, Reason, is_values};
use crate::verdict::report::PassedOver;

/// `agents` are the workloads that were judged as such.
pub(super) fn outcome(contents: &Contents<'_>, agents: &[&Object<'_>], rules: &RuleSet<'_>) -> Outcome {
    let reported = || contents.files.iter().filter(|file| file.is_reported());
    let passed_over = reported().filter_map(|file| {
        Some(PassedOver { file: file.source.name.clone(), object: None, reason: file.passed_over? })
    });
    let gaps = reported()
        .filter_map(|file| gap_in(contents, file).map(|gap| (file.locate_start(), gap)))
        .chain(charts(contents))
        .chain(kustomizations(contents, agents, rules));
    let findings =
        gaps.filter_map(|(location, gap)| not_checked(rules, location, gap)).chain(unreadable(contents, rules));
    Outcome { found: findings.map(Found::in_file).collect(), passed_over: passed_over.collect(), ..Outcome::default() }
}

fn not_checked(rules: &RuleSet<'_>, location: Location, gap: Gap<'_>) -> Option<Finding> {
    rules.file_finding(not_checked::RULE.id, location, &gap.message(), gap.help())
}

/// A profile may silence `syntax`, and that must not hide an agent.
fn unreadable(contents: &Contents<'_>, rules: &RuleSet<'_>) -> Vec<Finding> {
    let is_silenced = rules.severity(syntax::RULE.id) < Some(Severity::Warning);
    let mut findings = Vec::new();
    for (index, doc) in contents.manifests() {
        let file = contents.file_of(index);
        let Some(error) = doc.error().filter(|_| file.is_reported()) else { continue };
        let location = contents.locate(index, error.span);
        if is_silenced && (!file.source.is_text() || contents.may_be_beside_agent(file)) {
            findings.extend(not_checked(rules, location.clone(), Gap::Unreadable(&error.message)));
        }
        findings.extend(rules.file_finding(syntax::RULE.id, location, &error.message, error.help));
    }
    findings
}

/// For a file that no chart or kustomization answers for.
fn gap_in(contents: &Contents<'_>, file: &File<'_>) -> Option<Gap<'static>> {
    let source = file.source;
    match (file.passed_over?, source.unread) {
        (_, Some(Unread::BrokenLink)) => Some(Gap::BrokenLink),
        (_, Some(Unread::LinkedFolder)) => Some(Gap::LinkedFolder),
        (_, Some(Unread::IgnoredFiles)) => Some(Gap::IgnoredFiles),
        (Reason::OtherTemplate, _) => contents.may_be_beside_agent(file).then_some(Gap::Template),
        (Reason::Patch, _) if !contents.kustomizations.is_patch(source.path.as_deref()) => {
            contents.may_be_beside_agent(file).then_some(Gap::Patch)
        }
        (Reason::NotKubernetes, _) if is_values(source) && contents.charts.of(source).is_none() => {
            contents.may_hold_agent(file).then_some(Gap::Values)
        }
        _ => None,
    }
}

/// One for each chart, at the first of its files that is reported on.
fn charts(contents: &Contents<'_>) -> Vec<(Location, Gap<'static>)> {
    let mut by_chart: BTreeMap<&str, Vec<&File<'_>>> = BTreeMap::new();
    for file in contents.files.iter().filter(|file| !contents.is_left_to_targets(file)) {
        if let Some(chart) = contents.charts.of(file.source) {
            by_chart.entry(chart).or_default().push(file);
        }
    }
    let gap = |files: Vec<&File<'_>>| {
        let is_judged_as_written = files.iter().any(|file| file.passed_over.is_none())
            && files.iter().all(|file| file.passed_over != Some(Reason::Template));
        let first = files.iter().find(|file| file.is_reported() && file.passed_over.is_some())?;
        let is_gap = !is_judged_as_written && files.iter().any(|file| contents.may_hold_agent(file));
        is_gap.then(|| (first.locate_start(), Gap::Chart))
    };
    by_chart.into_values().filter_map(gap).collect()
}

/// One for each kustomization that may change an agent, at the key that does or, if only a patch is reported on, there.
fn kustomizations(
    contents: &Contents<'_>,
    agents: &[&Object<'_>],
    rules: &RuleSet<'_>,
) -> Vec<(Location, Gap<'static>)> {
    let mut deployed: HashMap<usize, Vec<&Object<'_>>> = HashMap::new();
    for agent in agents {
        contents.kustomizations.using(agent.file).for_each(|(index, _)| deployed.entry(index).or_default().push(agent));
    }
    let gap = |(index, kustomization): (usize, &Kustomization)| {
        let file = Some(contents.file_of(kustomization.doc)).filter(|file| !contents.is_left_to_targets(file))?;
        let patches = || kustomization.patch_files.iter().filter_map(|path| contents.file_at(path));
        let key = match deployed.get(&index) {
            Some(agents) => change_to(agents, kustomization, rules)?,
            // Its base is not in sight, or its agent comes from a chart.
            None if !kustomization.is_component
                && patches().chain([file]).any(|file| contents.may_hold_agent(file)) =>
            {
                kustomization.patches.or(kustomization.charts)?
            }
            None => return None,
        };
        let location = match file.is_reported() {
            true => contents.locate(kustomization.doc, key.span),
            false => patches().find(|patch| patch.is_reported())?.locate_start(),
        };
        Some((location, Gap::Kustomization(key.name)))
    };
    contents.kustomizations.all.iter().enumerate().filter_map(gap).collect()
}

/// The first key of a kustomization that could change the verdict on these agents.
fn change_to(agents: &[&Object<'_>], kustomization: &Kustomization, rules: &RuleSet<'_>) -> Option<Key> {
    kustomization
        .patches
        .or_else(|| agents.iter().find_map(|agent| kustomization.moves_from(agent.namespace)))
        .or(kustomization.relabels)
        .or(kustomization.images.filter(|_| !rules.profile.allowed_registries.is_empty()))
}
