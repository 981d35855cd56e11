//! Which rows a finding is about.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::Row;
use super::earlier::SinceBaseline;
use crate::syntax::Severity;
use crate::verdict::{Fault, ObjectId, Occurrence};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FleetFinding {
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    pub help: String,
    pub file: String,
    pub line: usize,
    /// Whether the baseline lacks it. `None` without one.
    pub new: Option<bool>,
}

/// Gives each row its findings, and returns those that are about none.
pub(super) fn hand_out(faults: &[Fault], comparison: Option<&SinceBaseline>, rows: &mut [Row]) -> Vec<FleetFinding> {
    let owners = Owners::new(rows);
    let owners: Vec<BTreeSet<_>> =
        faults.iter().map(|fault| fault.occurrences.iter().flat_map(|one| owners.of(one)).collect()).collect();
    let mut others = Vec::new();
    for (Fault { finding, .. }, owners) in faults.iter().zip(owners) {
        let listed = |target: Option<&String>| FleetFinding {
            rule: finding.rule,
            severity: finding.severity,
            message: finding.message.clone(),
            help: finding.help.clone(),
            file: finding.location.file.clone(),
            line: finding.location.line,
            new: comparison.map(|comparison| comparison.is_new(finding, target)),
        };
        if owners.is_empty() {
            others.push(listed(None));
        }
        for position in owners {
            let row = &mut rows[position];
            row.findings.push(listed(row.target.as_ref()));
        }
    }
    others
}

/// Positions among the rows.
struct Owners<'a> {
    rows: &'a [Row],
    by_agent: HashMap<ObjectId, Vec<usize>>,
    by_object: HashMap<ObjectId, Vec<usize>>,
}

impl<'a> Owners<'a> {
    fn new(rows: &'a [Row]) -> Self {
        let (mut by_agent, mut by_object) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (position, row) in rows.iter().enumerate() {
            let documents = row.documents.iter().flat_map(|document| document.replaces.iter().chain([&document.id]));
            row.agents.iter().chain(documents).for_each(|&agent| by_agent.entry(agent).or_default().push(position));
            row.objects.iter().for_each(|object| by_object.entry(object.id).or_default().push(position));
        }
        Self { rows, by_agent, by_object }
    }

    /// A finding that holds for no agent, as on an autoscaler, is about the rows that have its object.
    fn of(&self, found: &Occurrence) -> Vec<usize> {
        if found.agents.is_empty() {
            return found.object.and_then(|object| self.by_object.get(&object)).cloned().unwrap_or_default();
        }
        let all: Vec<_> = found.agents.iter().filter_map(|agent| self.by_agent.get(agent)).flatten().copied().collect();
        // A document has a row for each module and environment, and a fault may be in only some.
        let has_it = |position: &usize| {
            let mut faults = self.rows[*position].documents.iter().flat_map(|document| &document.faults);
            faults.any(|fault| found.finding.message.starts_with(fault))
        };
        let is_on_document = found.finding.object.as_ref().is_some_and(|it| matches!(&*it.kind, "Agent" | "Pipeline"));
        let with_it: Vec<_> = all.iter().copied().filter(|position| is_on_document && has_it(position)).collect();
        if with_it.is_empty() { all } else { with_it }
    }
}
