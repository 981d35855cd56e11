//! The closing lines of the text format.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_core::verdict::census;
use plimsoll_core::{Finding, PassedOver, Report, Safety, Severity, TargetStatus, TargetSummary, one_line};

use super::count;

/// With more agents than this, the findings are also tabulated.
const FEW_AGENTS: usize = 2;
const MAX_ROWS: usize = 40;
const LEVELS: [Severity; 3] = [Severity::Error, Severity::Warning, Severity::Info];

pub fn summary(report: &Report) -> String {
    let mut text = String::new();
    if report.agents.len() > FEW_AGENTS && !report.findings.is_empty() {
        text += &table("agent", report, |finding| agents_of(finding, report));
        text += &table("rule", report, |finding| [finding.rule.into()].into());
    }
    text += &totals(report);
    text += &match (report.fixable(Safety::Safe), report.fixable(Safety::Unsafe)) {
        (0, 0) => String::new(),
        (safe, 0) => format!("{safe} fixable with `plimsoll fix`.\n"),
        (0, more) => format!("{more} fixable with `plimsoll fix --unsafe`.\n"),
        (safe, more) => format!("{safe} fixable with `plimsoll fix`, and {more} more with `--unsafe`.\n"),
    };
    text + &passed_over(&report.passed_over)
}

/// "Skipped 1 workload (exempt)."
pub fn passed_over(all: &[PassedOver]) -> String {
    let mut reasons = BTreeMap::new();
    for passed in all.iter().filter(|passed| !passed.is_profile()) {
        *reasons.entry((passed.reason, if passed.object.is_some() { "workload" } else { "file" })).or_default() += 1;
    }
    let reasons: Vec<_> =
        reasons.into_iter().map(|((reason, noun), number)| format!("{} ({reason})", count(number, noun))).collect();
    if reasons.is_empty() { String::new() } else { format!("Skipped {}.\n", reasons.join(", ")) }
}

/// "Checked 2 agents: 1 error."
pub fn totals(report: &Report) -> String {
    let levels = LEVELS
        .into_iter()
        .filter(|level| report.count(*level) > 0)
        .map(|level| count(report.count(level), &level.to_string()));
    let mut found: Vec<_> = levels.collect();
    if found.is_empty() {
        found.push("no findings".into());
    }
    let unlisted = [(report.waived, "waived"), (report.baselined, "in the baseline")];
    found.extend(unlisted.iter().filter(|(number, _)| *number > 0).map(|(number, why)| format!("{number} {why}")));
    format!("Checked {}: {}.\n{}", census(&report.agents), found.join(", "), targets(&report.targets))
}

/// "Built 2 of 4 targets; 1 failed; 1 skipped (no sign of an agent)."
pub fn targets(targets: &[TargetSummary]) -> String {
    let with = |status| targets.iter().filter(|target| target.status == status).count();
    let (built, all) = (with(TargetStatus::Built), count(targets.len(), "target"));
    let others =
        [(with(TargetStatus::Failed), "failed"), (with(TargetStatus::Skipped), "skipped (no sign of an agent)")];
    let others: String =
        others.iter().filter(|(number, _)| *number > 0).map(|(number, why)| format!("; {number} {why}")).collect();
    match targets.len() {
        0 => String::new(),
        total if built == total => format!("Built {all}.\n"),
        _ => format!("Built {built} of {all}{others}.\n"),
    }
}

/// Each as `namespace/name`.
fn agents_of(finding: &Finding, report: &Report) -> BTreeSet<String> {
    if finding.agents.is_empty() {
        return [finding.agent.clone().unwrap_or("(no agent)".into())].into();
    }
    finding
        .agents
        .iter()
        .map(|&position| &report.agents[position])
        .map(|it| format!("{}/{}", it.namespace, it.name))
        .collect()
}

/// The worst first.
fn table(heading: &str, report: &Report, keys: impl Fn(&Finding) -> BTreeSet<String>) -> String {
    let mut rows: BTreeMap<String, [usize; 4]> = BTreeMap::new();
    for (finding, key) in report.findings.iter().flat_map(|it| keys(it).into_iter().map(move |key| (it, key))) {
        let row = rows.entry(one_line(&key)).or_default();
        LEVELS.iter().zip(&mut *row).for_each(|(level, cell)| *cell += usize::from(finding.severity == *level));
        row[3] += usize::from(finding.fix.is_some());
    }
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_by_key(|(_, counts)| std::cmp::Reverse(*counts));
    let more = rows.split_off(rows.len().min(MAX_ROWS)).len();
    let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0).clamp(heading.len(), 100);
    let mut text = format!(
        "| {heading:width$} | errors | warnings | infos | fixable |\n| {:-<width$} | -----: | -------: | ----: | ------: |\n",
        ""
    );
    for (name, [errors, warnings, infos, fixable]) in rows {
        text += &format!("| {name:width$} | {errors:6} | {warnings:8} | {infos:5} | {fixable:7} |\n");
    }
    if more > 0 {
        text += &format!("and {more} more\n");
    }
    text + "\n"
}
