//! The result of checking files.

use std::fmt;

use serde::Serialize;

use crate::{Finding, ObjectName, Safety, Severity};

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
}

impl Default for Report {
    fn default() -> Self {
        Self { version: 1, findings: Vec::new(), agents: Vec::new(), passed_over: Vec::new(), waived: 0, baselined: 0 }
    }
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    pub fn fixable(&self, safety: Safety) -> usize {
        self.findings.iter().filter(|finding| finding.fix == Some(safety)).count()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AgentName {
    /// The kind of its workload; or `Pipeline`; or `Agent` or `ConfigMap` if its workload was not seen.
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub file: String,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reason {
    NotKubernetes,
    Template,
    Kustomization,
    Patch,
    NotAnAgent,
    Exempt,
    Owned,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotKubernetes => "not Kubernetes",
            Self::Template => "Helm template",
            Self::Kustomization => "kustomization",
            Self::Patch => "kustomize patch",
            Self::NotAnAgent => "not an agent",
            Self::Exempt => "exempt",
            Self::Owned => "made by a controller",
        })
    }
}

impl Reason {
    /// What to do to have it checked after all.
    pub fn advice(self) -> &'static str {
        match self {
            Self::NotKubernetes => {
                "it has no object with an apiVersion and a kind; if it generates manifests, pipe those into `plimsoll check -`"
            }
            Self::Template => "check its output with `helm template CHART | plimsoll check -`",
            Self::Kustomization | Self::Patch => "check the result with `kustomize build FOLDER | plimsoll check -`",
            Self::NotAnAgent => "it does not use the platform; `--all` checks it anyway",
            Self::Exempt => "the profile's `exempt` lists it",
            Self::Owned => "check the workload that owns it",
        }
    }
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
        }
        all.findings.sort_by(|a, b| a.location.cmp(&b.location));
        all
    }
}
