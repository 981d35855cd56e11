//! Joins the verdicts on targets. A fault that several share is one finding.

use std::collections::{HashMap, HashSet};

use super::judge::Judged;
use super::{Checked, Coverage, Masks};
use crate::engine::Finding;
use crate::rules::{build, syntax};
use crate::syntax::{Location, Severity};
use crate::verdict::report::{Report, Scope};

/// What is the same for one fault in every target.
pub(crate) type Fault = (Location, String, String, Severity);

pub(crate) fn fault(finding: &Finding) -> Fault {
    (finding.location.clone(), finding.fingerprint.clone(), finding.message.clone(), finding.severity)
}

pub(crate) fn join(as_written: Report, judged: Vec<Judged>) -> Checked {
    let (mut sources, mut masks, mut reports) = (Vec::new(), Masks::default(), Vec::new());
    let (mut findings, mut positions, mut waived) = (Vec::<Finding>::new(), HashMap::new(), HashSet::new());
    for target in judged {
        for traced in target.findings {
            if traced.is_waived {
                waived.insert(fault(&traced.finding));
                continue;
            }
            let position = *positions.entry(fault(&traced.finding)).or_insert(findings.len());
            match findings.get_mut(position) {
                Some(known) => share(known, traced.finding),
                None => findings.push(traced.finding),
            }
        }
        sources.extend(target.sources);
        masks.0.extend(target.secrets);
        reports.push(target.report);
    }
    // `syntax` says better what is wrong with a file that cannot be read.
    let is_unreadable = |finding: &&Finding| finding.rule == syntax::RULE.id && finding.severity == Severity::Error;
    let unreadable: HashSet<_> =
        as_written.findings.iter().filter(is_unreadable).map(|finding| &finding.location.file).collect();
    findings.retain(|finding| finding.rule != build::RULE.id || !unreadable.contains(&finding.location.file));
    // An Agent that a kustomization expands is judged by itself too, and that finding is at the field.
    let of_documents =
        as_written.findings.iter().filter(|it| it.object.as_ref().is_some_and(|object| is_document(&object.kind)));
    let said: HashSet<_> = of_documents.map(|finding| (&finding.location.file, finding.rule)).collect();
    findings.retain(|finding| !said.contains(&(&finding.location.file, finding.rule)));
    findings.iter_mut().for_each(|finding| finding.targets.sort());

    let shared = Report { findings, waived: waived.len(), ..Report::default() };
    let mut report: Report = [as_written, shared].into_iter().chain(reports).collect();
    report.targets.sort_by(|a, b| a.name.cmp(&b.name));
    let built: HashSet<_> =
        report.agents.iter().filter(|agent| agent.target.is_some()).map(|agent| agent.file.clone()).collect();
    report.agents.retain(|agent| agent.target.is_some() || !is_document(&agent.kind) || !built.contains(&agent.file));
    let mut seen = HashSet::new();
    sources.retain(|source| seen.insert(source.name.clone()));
    Checked { report, sources, masks, unbuilt: Vec::new(), coverage: Coverage::default(), scope: Scope::default() }
}

fn is_document(kind: &str) -> bool {
    matches!(kind, "Agent" | "Pipeline")
}

fn share(known: &mut Finding, other: Finding) {
    if !other.targets.iter().all(|target| known.targets.contains(target)) {
        known.targets.extend(other.targets);
    }
    known.built_fingerprints.extend(other.built_fingerprints);
    known.fix = known.fix.zip(other.fix).map(|(own, other)| own.max(other));
}
