//! What lies in an agent's chart, and was in no build.

use std::collections::{BTreeMap, HashSet};

use super::judge::Judged;
use crate::engine::{Finding, RuleSet};
use crate::model::mentions_platform;
use crate::rules::not_checked::{self, Gap};
use crate::spec::Profile;
use crate::store::{Interest, paths};
use crate::targets::{Chart, Target};
use crate::trace::{SourceField, Tracer};

/// Folders of a chart whose values are for testing it.
const NEVER_DEPLOYED: [&str; 3] = ["ci/", "tests/", "."];

pub(super) fn findings(tracer: &Tracer<'_>, judged: &[Judged]) -> Result<Vec<Finding>, String> {
    let mut charts: BTreeMap<&str, (&Chart, Vec<&Judged>)> = BTreeMap::new();
    for one in judged {
        if let Some((_, chart)) = tracer.targets[one.position].local_release() {
            charts.entry(&chart.folder).or_insert((chart, Vec::new())).1.push(one);
        }
    }
    let deployed = tracer.targets.iter().filter(|target| !target.is_redundant);
    let used: HashSet<_> = deployed.flat_map(|target| &target.inputs.used).collect();

    let mut findings = Vec::new();
    for (chart, releases) in charts.into_values() {
        let profile = tracer.files.repository.profile(&chart.folder)?;
        let targets = || releases.iter().map(|one| &tracer.targets[one.position]);
        let gaps = if releases.iter().any(|one| !one.report.agents.is_empty()) {
            let unused = values_files(tracer, chart).into_iter().filter(|path| !used.contains(path));
            unused.map(|path| (path, Gap::Values)).collect()
        } else if targets().all(|target| leaves_agent_out(tracer, target, &profile)) {
            vec![(chart.main_file(), Gap::SwitchedOff)]
        } else {
            Vec::new()
        };
        let named = gaps.into_iter().filter(|(path, _)| tracer.files.repository.interest(path) == Interest::Named);
        findings.extend(named.filter_map(|(path, gap)| {
            let location = SourceField::start_of(&tracer.files.get(&path)?.source).location(false);
            RuleSet::new(&profile).file_finding(not_checked::RULE.id, location, &gap.message(), gap.help())
        }));
    }
    Ok(findings)
}

/// The YAML in a chart's folder that is no object, and sets something that the chart has a default for.
fn values_files(tracer: &Tracer<'_>, chart: &Chart) -> Vec<String> {
    let Some(defaults) = tracer.files.root(&chart.defaults()) else { return Vec::new() };
    let holds_values = |path: &String| {
        let below = paths::below(path, &chart.folder).unwrap_or_default();
        paths::is_yaml(below)
            && !NEVER_DEPLOYED.iter().any(|start| below.starts_with(start))
            && tracer.files.root(path).is_some_and(|root| {
                root.at("apiVersion").is_none()
                    && root.node().entries().any(|entry| defaults.node().get(entry.key()).is_written())
            })
    };
    chart.inputs.copied.iter().map(|(_, path)| path.clone()).filter(holds_values).collect()
}

/// Whether values that were guessed gave no sign of an agent, though the chart has one.
fn leaves_agent_out(tracer: &Tracer<'_>, target: &Target, profile: &Profile) -> bool {
    let mut files = target.inputs.used.iter().filter_map(|path| tracer.files.get(path));
    target.is_guessed_release()
        && target.output().is_some_and(|output| !mentions_platform(&output.source.text, profile))
        && files.any(|file| !file.source.name.ends_with(".md") && mentions_platform(&file.source.text, profile))
}
