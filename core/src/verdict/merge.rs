//! Joins what was found in all units. A fault that several agents or targets share is one finding.

use std::collections::{HashMap, HashSet};

use super::{Fault, Occurrence};
use crate::engine::Finding;
use crate::rules::{build, syntax};
use crate::syntax::Severity;

/// The faults in order of their places, and how many more were waived.
pub(super) fn faults(occurrences: Vec<Occurrence>) -> (Vec<Fault>, usize) {
    let (mut faults, mut positions, mut waived) = (Vec::<Fault>::new(), HashMap::new(), HashSet::new());
    for occurrence in occurrences {
        let Finding { location, fingerprint, message, severity, targets, .. } = &occurrence.finding;
        let identity = (location.clone(), fingerprint.clone(), message.clone(), *severity, targets.is_empty());
        if occurrence.is_waived {
            waived.insert(identity);
            continue;
        }
        let position = *positions.entry(identity).or_insert(faults.len());
        match faults.get_mut(position) {
            Some(known) => known.add(occurrence),
            None => faults.push(Fault { finding: occurrence.finding.clone(), occurrences: vec![occurrence] }),
        }
    }
    drop_echoes(&mut faults);
    for Fault { finding, .. } in &mut faults {
        finding.targets.sort();
        finding.targets.dedup();
    }
    faults.sort_by(|a, b| a.finding.location.cmp(&b.finding.location));
    (faults, waived.len())
}

impl Fault {
    /// A fix is offered only if every occurrence has one, and is as unsafe as the least safe of them.
    fn add(&mut self, other: Occurrence) {
        self.finding.targets.extend(other.finding.targets.iter().cloned());
        self.finding.fix = self.finding.fix.zip(other.finding.fix).map(|(own, other)| own.max(other));
        self.occurrences.push(other);
    }
}

/// Takes out what a target says of a file, where the file's own finding says it better.
fn drop_echoes(faults: &mut Vec<Fault>) {
    let mut said_better = HashSet::new();
    for Fault { finding, .. } in faults.iter().filter(|fault| fault.finding.targets.is_empty()) {
        if finding.rule == syntax::RULE.id && finding.severity == Severity::Error {
            said_better.insert((finding.location.file.clone(), build::RULE.id));
        }
        // An Agent that a kustomization expands is judged by itself too, and that finding is at the field.
        if finding.object.as_ref().is_some_and(|object| matches!(&*object.kind, "Agent" | "Pipeline")) {
            said_better.insert((finding.location.file.clone(), finding.rule));
        }
    }
    faults.retain(|Fault { finding, .. }| {
        finding.targets.is_empty() || !said_better.contains(&(finding.location.file.clone(), finding.rule))
    });
}
