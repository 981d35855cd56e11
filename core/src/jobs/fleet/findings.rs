//! Which rows a finding is about.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::Row;
use super::earlier::Comparison;
use crate::engine::{Finding, ObjectName};
use crate::syntax::{Location, Severity};
use crate::verdict::report::{AgentName, Roster};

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
pub(super) fn hand_out(findings: &[Finding], comparison: Option<&Comparison>, rows: &mut [Row]) -> Vec<FleetFinding> {
    let owners = Owners::new(rows);
    let owners: Vec<_> = findings.iter().map(|finding| owners.of(finding)).collect();
    let mut others = Vec::new();
    for (finding, owners) in findings.iter().zip(owners) {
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

struct Owners<'a> {
    rows: &'a [Row],
    by_object: HashMap<&'a ObjectName, Vec<usize>>,
    roster: Roster,
}

impl<'a> Owners<'a> {
    fn new(rows: &'a [Row]) -> Self {
        let mut by_object: HashMap<_, Vec<_>> = HashMap::new();
        for (position, row) in rows.iter().enumerate() {
            let documents = row.origins.iter().map(|origin| &origin.document);
            for object in row.objects.iter().map(|(object, _)| object).chain(documents) {
                by_object.entry(object).or_default().push(position);
            }
        }
        // Without kinds the roster drops none, so its positions are those of the rows.
        let name = |row: &Row| AgentName {
            kind: String::new(),
            namespace: row.namespace.clone(),
            name: row.name.clone(),
            file: row.file.clone(),
            target: row.target.clone(),
        };
        Self { rows, by_object, roster: Roster::new(&rows.iter().map(name).collect::<Vec<_>>()) }
    }

    /// A finding on an object that several agents share is about all of them.
    fn of(&self, finding: &Finding) -> BTreeSet<usize> {
        let with_object = finding.object.as_ref().and_then(|object| self.by_object.get(object));
        let those = |is_about: fn(&Finding, &Row) -> bool| -> BTreeSet<_> {
            with_object
                .into_iter()
                .flatten()
                .copied()
                .filter(|&position| is_about(finding, &self.rows[position]))
                .collect()
        };
        let nearest_first = [is_on_own_object, is_fault_of_environment, is_on_own_document];
        nearest_first.into_iter().map(those).find(|owners| !owners.is_empty()).unwrap_or_else(|| {
            let named = |agent| self.roster.owners(agent, &finding.location.file, &finding.targets);
            finding.agent.as_deref().into_iter().flat_map(named).collect()
        })
    }
}

fn is_on_own_object(finding: &Finding, row: &Row) -> bool {
    let mut own = row.objects.iter().filter(|(object, _)| finding.object.as_ref() == Some(object));
    let holds_it = |place: &Location| {
        let at = &finding.location;
        let start = (at.line, at.column);
        place.file == at.file && (place.line, place.column) <= start && start <= (place.end_line, place.end_column)
    };
    match &row.target {
        Some(target) => finding.targets.contains(target) && own.next().is_some(),
        None => finding.targets.is_empty() && own.any(|(_, place)| place.as_ref().is_some_and(holds_it)),
    }
}

fn is_on_own_document(finding: &Finding, row: &Row) -> bool {
    let is_in_target = row.target.as_ref().is_some_and(|target| finding.targets.contains(target));
    let is_in_file =
        finding.targets.is_empty() && row.origins.iter().any(|origin| origin.file == finding.location.file);
    is_in_target || is_in_file
}

fn is_fault_of_environment(finding: &Finding, row: &Row) -> bool {
    let mut faults = row.origins.iter().flat_map(|origin| &origin.faults);
    is_on_own_document(finding, row) && faults.any(|fault| finding.message.starts_with(fault))
}
