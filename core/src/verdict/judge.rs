//! Judges what one target built to, and points each finding at its source.

use std::collections::HashSet;
use std::sync::Arc;

use super::remedy::Remedy;
use super::suspicion::may_hold_agent;
use super::{failure, masking};
use crate::engine::{Finding, ObjectName, RuleSet, fingerprint};
use crate::judge::{Address, Found};
use crate::k8s::items;
use crate::secrets::may_print;
use crate::spec::Profile;
use crate::store::node_ref::NodeRef;
use crate::store::{Interest, Source};
use crate::syntax::{Path, Safety, Severity, show};
use crate::targets::{BuildState, Output, Recipe, Target};
use crate::trace::{Hint, SourceField, Tracer};
use crate::unit::CheckOptions;
use crate::verdict::check::outcome;
use crate::verdict::report::{Report, TargetStatus, TargetSummary};

pub(crate) struct Judged {
    pub position: usize,
    /// Without its findings.
    pub report: Report,
    pub findings: Vec<Traced>,
    /// Set if it was not built, and has some sign of an agent.
    pub may_hold_agent: bool,
    /// The files that its findings point into.
    pub sources: Vec<Arc<Source>>,
    /// Texts in them that must not be shown.
    pub secrets: Vec<String>,
}

pub(crate) struct Traced {
    pub finding: Finding,
    pub is_waived: bool,
    pub remedy: Remedy,
}

/// `agents` are the names of those in the targets that were built, if this one was not.
pub(crate) fn judge(
    tracer: &Tracer<'_>,
    position: usize,
    options: &CheckOptions,
    agents: &HashSet<String>,
) -> Result<Judged, String> {
    let target = &tracer.targets[position];
    let profile = tracer.files.repository.profile(&target.folder)?;
    let mut judged = Judged {
        position,
        report: Report::default(),
        findings: Vec::new(),
        may_hold_agent: false,
        sources: Vec::new(),
        secrets: Vec::new(),
    };
    match target.output() {
        Some(output) => Judge { tracer, target, output, profile: &profile, options }.run(&mut judged),
        None if options.all || may_hold_agent(tracer, target, &profile, agents) => {
            judged.may_hold_agent = true;
            failure::report(tracer, target, &RuleSet::new(&profile), &mut judged);
        }
        None => {}
    }
    let status = match target.state {
        BuildState::Built(_) => TargetStatus::Built,
        BuildState::Failed(_) => TargetStatus::Failed,
        BuildState::NotBuilt(..) | BuildState::Skipped => TargetStatus::NotBuilt,
    };
    let summary = TargetSummary { name: target.name.clone(), path: tracer.files.label(&target.folder), status };
    judged.report.targets.push(summary);
    judged.findings.iter_mut().for_each(|traced| traced.finding.targets = vec![target.name.clone()]);
    Ok(judged)
}

struct Judge<'a> {
    tracer: &'a Tracer<'a>,
    target: &'a Target,
    output: &'a Output,
    profile: &'a Profile,
    options: &'a CheckOptions,
}

impl Judge<'_> {
    fn run(&self, judged: &mut Judged) {
        let options = self.target.options(self.options);
        let mut outcome = outcome(std::slice::from_ref(&*self.output.source), self.profile, &options);
        outcome.settle();
        // Another team's chart may well need values that are not in sight.
        if outcome.agents.is_empty() && matches!(self.target.recipe, Recipe::Helm(_)) {
            outcome.found.retain(|found| {
                found.finding.rule == crate::rules::not_an_agent::RULE.id || found.finding.severity < Severity::Error
            });
        }
        for found in std::mem::take(&mut outcome.found) {
            self.add(found, judged);
        }
        if !judged.findings.is_empty() {
            judged.secrets.extend(masking::secrets_in_output(self.output));
        }
        judged.report = outcome.into_report().0;
        for agent in &mut judged.report.agents {
            let is_it = |root: &&NodeRef| {
                root.text_at("kind") == agent.kind && root.text_at("metadata.name").starts_with(&agent.name)
            };
            let shortest =
                self.output.documents.iter().filter(is_it).min_by_key(|root| root.text_at("metadata.name").len());
            (agent.file, agent.target) = (self.file_of(shortest), Some(self.target.name.clone()));
        }
        for passed in &mut judged.report.passed_over {
            let is_it = |root: &&NodeRef| {
                passed
                    .object
                    .as_ref()
                    .is_some_and(|it| root.text_at("kind") == it.kind && root.text_at("metadata.name") == it.name)
            };
            passed.file = self.file_of(self.output.documents.iter().find(is_it));
        }
    }

    /// The name of the file that an object is written in.
    fn file_of(&self, document: Option<&NodeRef>) -> String {
        let place = document.and_then(|root| self.tracer.trace(root, &"kind".into(), &Hint::default()));
        place
            .or_else(|| self.tracer.place_of(self.target))
            .map_or(self.target.name.clone(), |place| place.source.name.clone())
    }

    fn document_at(&self, start: usize) -> Option<&NodeRef> {
        let documents = &self.output.documents;
        documents.binary_search_by_key(&start, |root| root.document.range.start).ok().map(|index| &documents[index])
    }

    fn trace(&self, address: &Address, hint: &Hint) -> Option<SourceField> {
        self.tracer.trace(self.document_at(address.document)?, &address.at, hint)
    }

    fn add(&self, found: Found, judged: &mut Judged) {
        let Found { mut finding, is_waived, plan, clue, .. } = found;
        let traced = clue.as_ref().and_then(|clue| self.trace(&clue.address, &clue.hint));
        let Some(place) = traced.or_else(|| self.tracer.place_of(self.target)) else { return };
        if self.tracer.interest(&place) == Interest::Excluded {
            return;
        }
        finding.location = place.location(clue.as_ref().is_some_and(|clue| clue.on_key));
        let related = clue.as_ref().and_then(|clue| self.trace(clue.related.as_ref()?, &Hint::default()));
        finding
            .related
            .retain_mut(|entry| related.as_ref().map(|place| entry.location = place.location(false)).is_some());
        if let Some((clue, document)) =
            clue.as_ref().and_then(|clue| Some((clue, self.document_at(clue.address.document)?)))
        {
            self.keep_fingerprint(&mut finding, document, &clue.address.at, &clue.anchor, &clue.hint.part);
            let built = document.node().nearest(&clue.address.at);
            if !place.is_certain {
                finding.message += &as_built(&finding, document, &clue.address.at);
            }
            if !masking::is_harmless(built) {
                judged.secrets.extend(place.source.text.get(place.value.clone()).map(masking::value_of));
            }
        }
        let hint = Hint { beside: place.source.path.clone(), ..Hint::default() };
        let remedy = Remedy::of(plan, self.tracer, self.target, |edit| {
            self.trace(&Address { document: edit.document.start, at: edit.at.clone() }, &hint)
        });
        finding.fix = match remedy {
            Remedy::Edits(_) if remedy.rests_on_guess(self.tracer, self.target) => Some(Safety::Unsafe),
            Remedy::Edits(_) => finding.fix,
            _ => None,
        };
        judged.sources.extend([place].into_iter().chain(related).map(|place| place.source));
        judged.findings.push(Traced { finding, is_waived, remedy });
    }

    /// A fault has one fingerprint in every target: the one that it has where it is written. The built one is still known.
    fn keep_fingerprint(&self, finding: &mut Finding, document: &NodeRef, at: &Path, anchor: &Path, part: &str) {
        let field = document.node().nearest(at);
        let object = items(document.node()).into_iter().find(|item| item.root.contains(&field));
        let Some((name, namespace)) = object.and_then(|item| self.tracer.written_name(document, item.root)) else {
            return;
        };
        let assumed = self.options.namespace.as_ref().unwrap_or(&self.profile.namespace);
        let namespace = if namespace.is_empty() { assumed.clone() } else { namespace };
        let written = ObjectName { kind: object.map_or("", |item| item.kind).into(), namespace, name };
        let built = std::mem::replace(&mut finding.fingerprint, fingerprint(finding.rule, &written, anchor, part));
        finding.built_fingerprints = vec![built];
    }
}

/// What a message adds where the line that it points at does not show the field.
fn as_built(finding: &Finding, document: &NodeRef, at: &Path) -> String {
    let built = document.node().nearest(at);
    let is_shown = built.address() == *at
        && !built.text().is_empty()
        && masking::is_harmless(built)
        && may_print("", built.text());
    let value = if is_shown { format!(" is {}", show(built.text())) } else { String::new() };
    match (&finding.object, finding.path.is_empty()) {
        (Some(object), false) => format!(" (as built, `{}` of the {}{value})", finding.path, object.kind),
        _ => String::new(),
    }
}
