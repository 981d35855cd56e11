//! Which agents there are, and where they stand: one row for each agent in each target or environment.

mod amounts;
mod documents;
mod earlier;
mod findings;
mod pods;
mod row;
mod totals;
mod waivers;
mod workloads;

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;

pub use amounts::{Amounts, Range, cpu_text, memory_text};
pub(super) use amounts::{MEBIBYTE, amount};
pub use earlier::{Earlier, Mended};
pub use findings::FleetFinding;
pub use row::{Fact, Row, Status};
pub(super) use row::{Running, Setting};
pub use waivers::Waiver;

use self::totals::{NamespaceTotal, RuleTotal};
use crate::engine::RuleSet;
use crate::k8s::Kind;
use crate::rules::{build, not_checked, syntax};
use crate::store::paths::parent;
use crate::verdict::report::{AgentName, PassedOver, TargetSummary};
use crate::verdict::{Checked, Checkout, Part, check_and_read};

/// Serialised, this is the JSON of `plimsoll report`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fleet {
    pub version: u32,
    /// By namespace, name, environment and target.
    pub agents: Vec<Row>,
    /// The findings that are about no agent, such as a target that does not build.
    pub other_findings: Vec<FleetFinding>,
    /// The worst first.
    pub rules: Vec<RuleTotal>,
    pub namespaces: Vec<NamespaceTotal>,
    /// `None` without a baseline.
    pub mended: Option<Vec<Mended>>,
    pub targets: Vec<TargetSummary>,
    pub passed_over: Vec<PassedOver>,
}

impl Fleet {
    /// Whether something that may hold an agent could not be read or built.
    pub fn may_lack_agents(&self) -> bool {
        let gaps = [build::RULE.id, not_checked::RULE.id, syntax::RULE.id];
        self.other_findings.iter().any(|finding| gaps.contains(&finding.rule))
    }

    pub fn mended_in<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = &'a Mended> {
        self.mended.iter().flatten().filter(|old| old.is_about(row))
    }
}

/// Checks a repository, and lists its agents with what was found.
///
/// # Errors
/// Why the profile of a target cannot be used.
pub fn survey(checkout: &Checkout<'_>, earlier: Option<&Earlier<'_>>) -> Result<Fleet, String> {
    let today = checkout.check.today.as_deref();
    let (checked, parts) = check_and_read(checkout, |part| rows_of(part, today))?;
    let mut rows: Vec<_> = parts.into_iter().flatten().collect();
    rows.iter_mut().filter(|row| is_unbuilt(row, &checked)).for_each(Row::mark_unbuilt);
    let mut rows = documents::without_rendered(rows);
    rows.extend(lone_config_maps(&checked, &rows));
    rows.sort_by_cached_key(|row| {
        (row.namespace.clone(), row.name.clone(), row.environment.clone(), row.target.clone(), row.file.clone())
    });

    let comparison = earlier.map(|earlier| earlier.compare(&checked));
    let other_findings = findings::hand_out(&checked.report.findings, comparison.as_ref(), &mut rows);
    rows.iter_mut().for_each(Row::conclude);
    Ok(Fleet {
        version: 1,
        rules: totals::by_rule(&checked.report.findings, comparison.as_ref(), &rows),
        namespaces: totals::by_namespace(&rows),
        mended: comparison.map(|comparison| comparison.mended(&rows)),
        agents: rows,
        other_findings,
        targets: checked.report.targets,
        passed_over: checked.report.passed_over,
    })
}

fn rows_of(part: &Part<'_, '_>, today: Option<&str>) -> Vec<Row> {
    let rules = RuleSet::new(part.files.profile).on(today);
    let mut rows = workloads::rows(part, &rules);
    rows.extend(documents::rows(part, &rules));
    let in_force: Arc<[_]> = rules.in_force().collect();
    rows.iter_mut().for_each(|row| row.rules = in_force.clone());
    rows
}

fn is_unbuilt(row: &Row, checked: &Checked) -> bool {
    row.target.is_none() && checked.unbuilt.contains(&row.file)
}

/// Of these agents only a ConfigMap was seen. One that lies beside the agent that it is named after is that agent's.
fn lone_config_maps(checked: &Checked, rows: &[Row]) -> Vec<Row> {
    let seen: HashSet<_> = rows.iter().map(|row| (&row.namespace, &row.name, &row.target, parent(&row.file))).collect();
    let maps = checked.report.agents.iter().filter(|agent| agent.kind == Kind::ConfigMap.name());
    let lone =
        maps.filter(|agent| !seen.contains(&(&agent.namespace, &agent.name, &agent.target, parent(&agent.file))));
    let row = |agent: &AgentName| {
        let mut row = Row::unknown(&agent.kind, &agent.namespace, &agent.name, &agent.file);
        row.target.clone_from(&agent.target);
        row.not_checked.push("only its ConfigMap was seen".into());
        row
    };
    lone.map(row).collect()
}
