//! The fleet added up, by rule and by namespace.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::earlier::SinceBaseline;
use super::{Amounts, Fact, Range, Row};
use crate::engine::Finding;
use crate::syntax::Severity;

/// Findings are counted as `check` counts them: one that several targets share is one.
#[derive(Debug, Default, Serialize)]
pub struct RuleTotal {
    pub rule: String,
    pub errors: usize,
    pub warnings: usize,
    pub infos: usize,
    /// `None` without a baseline.
    pub new: Option<usize>,
    /// The rows that have a finding of it.
    pub agents: usize,
    /// The rows that waive it.
    pub waivers: usize,
}

/// Environments are kept apart, since they seldom share a cluster.
#[derive(Debug, Serialize)]
pub struct NamespaceTotal {
    pub namespace: String,
    pub environment: Fact<String>,
    pub agents: usize,
    /// Those of them whose pods or requests are not known, and are not in the sums.
    pub uncounted: usize,
    pub pods: Range,
    pub requests: Amounts<Range>,
}

pub(super) fn by_rule(findings: &[Finding], comparison: Option<&SinceBaseline>, rows: &[Row]) -> Vec<RuleTotal> {
    let mut totals: BTreeMap<&str, RuleTotal> = BTreeMap::new();
    let zero = |rule: &&str| RuleTotal { rule: (*rule).into(), new: comparison.map(|_| 0), ..RuleTotal::default() };
    for finding in findings {
        let total = totals.entry(finding.rule).or_insert_with_key(zero);
        match finding.severity {
            Severity::Error => total.errors += 1,
            Severity::Warning => total.warnings += 1,
            Severity::Info => total.infos += 1,
        }
        if let (Some(new), Some(comparison)) = (&mut total.new, comparison) {
            *new += usize::from(comparison.is_new(finding, None));
        }
    }
    for row in rows {
        for rule in row.findings.iter().map(|finding| finding.rule).collect::<BTreeSet<_>>() {
            totals.entry(rule).or_insert_with_key(zero).agents += 1;
        }
        for rule in row.waivers.iter().map(|waiver| waiver.rule.as_str()).collect::<BTreeSet<_>>() {
            totals.entry(rule).or_insert_with_key(zero).waivers += 1;
        }
    }
    let mut totals: Vec<_> = totals.into_values().collect();
    totals.sort_by_key(|total| Reverse((total.errors, total.warnings, total.infos)));
    totals
}

pub(super) fn by_namespace(rows: &[Row]) -> Vec<NamespaceTotal> {
    let mut totals = BTreeMap::new();
    for row in rows {
        let total = totals.entry((&row.namespace, row.environment.known())).or_insert_with(|| NamespaceTotal {
            namespace: row.namespace.clone(),
            environment: row.environment.clone(),
            agents: 0,
            uncounted: 0,
            pods: Range::default(),
            requests: Amounts::default(),
        });
        total.agents += 1;
        match row.pods.known().zip(row.total_requests()) {
            Some((pods, requests)) => {
                total.pods.add(*pods);
                total.requests.cpu.add(requests.cpu);
                total.requests.memory.add(requests.memory);
            }
            None => total.uncounted += 1,
        }
    }
    totals.into_values().collect()
}
