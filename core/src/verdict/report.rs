//! The result of checking files.

use serde::{Deserialize, Serialize};

pub(crate) use super::baseline::Scope;
pub use super::baseline::{Baseline, UNNAMED_STREAM};
pub use super::roster::Roster;

use crate::engine::{Finding, ObjectName};
use crate::syntax::{Safety, Severity};
use crate::unit::Reason;

/// Serialised, this is the command's JSON output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Report {
    /// The version of the JSON format.
    pub version: u32,
    /// By file, line and column.
    pub findings: Vec<Finding>,
    /// The agents that were judged.
    pub agents: Vec<AgentName>,
    pub passed_over: Vec<PassedOver>,
    /// How many findings an annotation waived.
    pub waived: usize,
    /// How many findings a [`Baseline`](crate::Baseline) knew already.
    pub baselined: usize,
    /// How many of its entries excused nothing, though what they are about was checked.
    pub baseline_unused: usize,
    /// The kustomizations and charts that were found, by name.
    pub targets: Vec<TargetSummary>,
}

/// Something that gets deployed: a kustomization, or a chart with its values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TargetSummary {
    pub name: String,
    /// Its folder, from the top of the repository. For a remote chart, that of its definition.
    pub path: String,
    pub status: TargetStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TargetStatus {
    Built,
    Failed,
    NotBuilt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conclusion {
    Passed,
    Failed,
    /// Nothing failed because nothing was checked, as in the wrong folder. That is no pass.
    NoAgent,
}

impl Default for Report {
    fn default() -> Self {
        Self {
            version: 1,
            findings: Vec::new(),
            agents: Vec::new(),
            passed_over: Vec::new(),
            waived: 0,
            baselined: 0,
            baseline_unused: 0,
            targets: Vec::new(),
        }
    }
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    /// Whether a check with this report passes. `fail_on` is the lowest level that fails it.
    #[doc(hidden)]
    pub fn conclusion(&self, fail_on: Severity, allow_empty: bool) -> Conclusion {
        if self.findings.iter().any(|finding| finding.severity >= fail_on) {
            Conclusion::Failed
        } else if self.agents.is_empty() && !allow_empty {
            Conclusion::NoAgent
        } else {
            Conclusion::Passed
        }
    }

    pub fn fixable(&self, safety: Safety) -> usize {
        self.findings.iter().filter(|finding| finding.fix == Some(safety)).count()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AgentName {
    /// The kind of its workload; or `Pipeline`; or `Agent` or `ConfigMap` if its workload was not seen.
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub file: String,
    /// The target that deploys it. One that several deploy is listed for each.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

/// A file, or a workload in one, that the standard's rules were not run on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PassedOver {
    pub file: String,
    /// `None` for the whole file.
    pub object: Option<ObjectName>,
    pub reason: Reason,
}

/// Joins the reports on files that have different profiles.
impl FromIterator<Report> for Report {
    fn from_iter<I: IntoIterator<Item = Self>>(reports: I) -> Self {
        let mut all = Self::default();
        for report in reports {
            all.findings.extend(report.findings);
            all.agents.extend(report.agents);
            all.passed_over.extend(report.passed_over);
            all.waived += report.waived;
            all.baselined += report.baselined;
            all.baseline_unused += report.baseline_unused;
            all.targets.extend(report.targets);
        }
        all.findings.sort_by(|a, b| a.location.cmp(&b.location));
        all
    }
}
