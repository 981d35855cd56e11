//! How to go on after a check that suggests that the profile does not fit the platform.

use std::collections::{BTreeMap, BTreeSet};

use super::{Report, TargetStatus, Verdict};
use crate::spec::Profile;
use crate::syntax::{Severity, show};
use crate::unit::Reason;

const INFER: &str = "`plimsoll profile --infer > plimsoll.yaml`";

impl Verdict {
    /// One line, for a `report` of this verdict that finds workloads and no agent, or one error on most agents.
    pub fn advice(&self, report: &Report) -> Option<String> {
        let standard = Profile::default();
        let is_first = self.profiles().all(|profile| *profile == standard);
        if report.agents.is_empty() {
            let has_workloads = report.passed_over.iter().any(|passed| passed.reason == Reason::NotAnAgent)
                || report.targets.iter().any(|target| target.status == TargetStatus::Skipped);
            let remedy = match self.how_to_mark_agents() {
                _ if is_first => format!("{INFER} makes a profile from them"),
                Some(marking) => format!("{marking}, or pass --all"),
                None => "pass --all".into(),
            };
            return has_workloads
                .then(|| format!("no workload here is marked as an agent; if some are agents, {remedy}"));
        }
        let all = report.agents.iter().map(|agent| &agent.name).collect::<BTreeSet<_>>().len();
        let (rule, count) = commonest_error(report).filter(|(_, count)| *count > 1 && count * 2 > all)?;
        let remedy = if is_first {
            format!("if your platform has other conventions, {INFER} writes them down")
        } else {
            "if that is intended, correct the profile; to fix them over time, use --baseline".into()
        };
        Some(format!("{count} of {all} agents break `{rule}`; {remedy}"))
    }

    /// "label them `component: agent` and put them in namespace `agents`"
    pub fn how_to_mark_agents(&self) -> Option<String> {
        let profile = self.profiles().next()?;
        let labels: Vec<_> =
            profile.agent_selector.iter().map(|(key, value)| show(&format!("{key}: {value}"))).collect();
        let label = if labels.is_empty() { String::new() } else { format!("label them {} and ", labels.join(", ")) };
        Some(format!("{label}put them in namespace {}", show(&profile.namespace)))
    }
}

/// The rule with errors on the most agents, and how many those are. One agent in several environments counts once.
fn commonest_error(report: &Report) -> Option<(&'static str, usize)> {
    let mut agents: BTreeMap<_, BTreeSet<&str>> = BTreeMap::new();
    for finding in report.findings.iter().filter(|finding| finding.severity == Severity::Error) {
        let names = finding.agents.iter().filter_map(|&position| report.agents.get(position));
        agents.entry(finding.rule).or_default().extend(names.map(|agent| agent.name.as_str()));
    }
    agents.into_iter().rev().map(|(rule, agents)| (rule, agents.len())).max_by_key(|(_, count)| *count)
}
