//! What is new since a baseline, and what was mended.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::Row;
use crate::engine::Finding;
use crate::k8s::Kind;
use crate::store::paths::parent;
use crate::syntax::{Invalid, Severity, problem};
use crate::verdict::{Baseline, Verdict};

/// A baseline, with the words of its findings.
pub struct Earlier<'a> {
    baseline: Baseline,
    findings: Vec<Mended>,
    is_another_file: &'a dyn Fn(&str, &str) -> bool,
}

/// A finding as the baseline has it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Mended {
    pub agent: Option<String>,
    pub targets: Vec<String>,
    pub rule: String,
    pub severity: String,
    pub message: String,
    pub file: String,
    #[serde(skip_serializing)]
    fingerprint: String,
    #[serde(skip_serializing)]
    object: Option<EarlierObject>,
    #[serde(skip_serializing)]
    path: String,
}

#[derive(Clone, Debug, Deserialize)]
struct EarlierObject {
    kind: String,
}

#[derive(Deserialize)]
struct EarlierReport {
    findings: Vec<Mended>,
}

pub(super) struct SinceBaseline {
    /// The findings that `check` lists under this baseline, by fingerprint.
    new: HashMap<String, Vec<Finding>>,
    /// The baseline's findings that were looked for, and are not listed now.
    gone: Vec<Mended>,
}

impl<'a> Earlier<'a> {
    /// `is_another_file` is as for [`Baseline::report_on`].
    ///
    /// # Errors
    /// As for [`Baseline::parse`].
    pub fn parse(json: &str, is_another_file: &'a dyn Fn(&str, &str) -> bool) -> Result<Self, Invalid> {
        let baseline = Baseline::parse(json)?;
        let stored: EarlierReport = problem::read_json(json.as_bytes(), problem::read)?;
        Ok(Self { baseline, findings: stored.findings, is_another_file })
    }

    pub(super) fn compare(&self, verdict: &Verdict) -> SinceBaseline {
        let (report, unused) = self.baseline.compare(verdict, self.is_another_file);
        let mut new: HashMap<_, Vec<_>> = HashMap::new();
        for finding in report.findings {
            new.entry(finding.fingerprint.clone()).or_default().push(finding);
        }
        SinceBaseline { new, gone: unused.into_iter().map(|position| self.findings[position].clone()).collect() }
    }
}

impl SinceBaseline {
    /// In `target`, or else in any.
    pub fn is_new(&self, finding: &Finding, target: Option<&String>) -> bool {
        self.new.get(&finding.fingerprint).into_iter().flatten().any(|new| {
            let is_in_target = new.targets.is_empty() || target.is_none_or(|target| new.targets.contains(target));
            new.location == finding.location && new.message == finding.message && is_in_target
        })
    }

    /// A finding is not mended by a waiver, by another level or another fault in its place, or by anything that keeps its
    /// rule from being checked.
    pub fn mended(self, rows: &[Row]) -> Vec<Mended> {
        let mut by_file: HashMap<_, Vec<_>> = HashMap::new();
        for finding in self.new.values().flatten() {
            by_file.entry(&finding.location.file).or_default().push(finding);
        }
        let is_mended = |old: &&Mended| {
            let is_replaced = by_file.get(&old.file).into_iter().flatten().any(|new| old.gave_way_to(new));
            let is_hidden = |row: &Row| row.may_hide(&old.rule) || old.lost_its_object(row);
            !is_replaced && !rows.iter().any(|row| old.is_about(row) && is_hidden(row))
        };
        self.gone.iter().filter(is_mended).cloned().collect()
    }
}

impl Mended {
    /// Whether a new finding in its file took its place: one of its rule on its field, or an error on what holds that field.
    fn gave_way_to(&self, new: &Finding) -> bool {
        let is_in_place = match self.path.strip_prefix(&new.path) {
            Some("") => new.rule == self.rule,
            Some(below) => below.starts_with(['.', '[']) && new.severity == Severity::Error,
            None => false,
        };
        let is_on_object = new.agent == self.agent && new.object.as_ref().map_or("", |it| &it.kind) == self.kind();
        let is_in_target = self.targets.is_empty() || self.targets.iter().any(|target| new.targets.contains(target));
        is_in_place && is_on_object && is_in_target
    }

    /// Whether it was on the agent's ConfigMap or Service, and the agent has none now.
    fn lost_its_object(&self, row: &Row) -> bool {
        [Kind::ConfigMap, Kind::Service].map(Kind::name).contains(&self.kind())
            && !row.objects.iter().any(|object| object.kind == self.kind())
    }

    fn kind(&self) -> &str {
        self.object.as_ref().map_or("", |object| &object.kind)
    }

    pub(super) fn is_about(&self, row: &Row) -> bool {
        let Some((namespace, name)) = self.agent.as_deref().and_then(|agent| agent.split_once('/')) else {
            return false;
        };
        let has_name = row.name == name || row.documents.iter().any(|origin| origin.document.name == name);
        if row.namespace != namespace || !has_name {
            return false;
        }
        if let Some(target) = &row.target {
            return self.targets.is_empty() || self.targets.contains(target);
        }
        let of_objects = row.objects.iter().filter_map(|object| object.file.as_ref());
        let mut files = of_objects.chain(row.documents.iter().map(|origin| &origin.file)).chain([&row.file]);
        files.any(|file| parent(file) == parent(&self.file))
    }
}
