//! The unit of a target, with each finding pointed at its source.

use std::collections::HashSet;

use super::chart_secrets::{self, SecretOrigin};
use super::suspicion::text_of;
use super::target_findings::TargetFindings;
use super::{JudgedAgent, Masks, ObjectId, Occurrence, Remedy, Ruling, doubts, masking};
use crate::engine::{Finding, RuleSet, Unplaced};
use crate::judge::{Address, Clue, Found, Judgement, Plan, judge};
use crate::k8s::items;
use crate::model::{Object, Workload, may_deploy_agent};
use crate::rules::{config_missing, literal_secret, network_policy, not_an_agent, not_checked};
use crate::secrets::may_print;
use crate::store::node_ref::NodeRef;
use crate::store::{FileId, Interest, Source};
use crate::syntax::{Path, Safety, Severity, show};
use crate::targets::{Recipe, Target};
use crate::trace::{Hint, SourceField, Tracer};
use crate::unit::{CheckOptions, Origin, Unit};

/// Begins what a message adds where its line is not certain.
pub(super) const AS_BUILT: &str = " (as built, ";

const BORROWED: &str = "it would change an object that another target deploys";

/// `index` is the unit's position, and `given` are the user's own options.
pub(super) fn rule(
    tracer: &Tracer<'_>,
    index: usize,
    unit: &Unit,
    given: &CheckOptions,
    focus: Option<&HashSet<FileId>>,
) -> Ruling {
    let Origin::Target(position) = unit.origin else { return Ruling::default() };
    let target = &tracer.targets[position];
    let mut judgement = judge(unit, focus.filter(|_| target.is_deployed_as_written()));
    let is_own = |address: &Address| !target.is_judged_elsewhere(address.member, address.document);
    judgement.found.retain(|found| found.clue.as_ref().is_none_or(|clue| is_own(&clue.address)));
    judgement.agents.retain(|agent| is_own(&agent.address));
    keep_own_connections(&mut judgement, target);
    let looked_up = doubts::looked_up(tracer, target);
    judgement.found.retain(|found| found.finding.rule != config_missing::RULE.id || !looked_up.contains(&found.part));
    let has_agent = !judgement.agents.is_empty();
    if !has_agent && !target.is_deployed_as_written() && !given.all {
        keep_what_is_ours(&mut judgement.found, tracer, target, unit);
    }

    let built = BuiltUnit { tracer, target, index, unit, given };
    let mut ruling = Ruling { target: Some(position), ..Ruling::default() };
    judgement.found.into_iter().for_each(|found| built.add(found, &mut ruling));
    let rules = RuleSet::new(&unit.profile);
    TargetFindings { tracer, target, rules: &rules, ruling: &mut ruling }.doubts(has_agent);
    if !ruling.occurrences.is_empty() {
        ruling.secrets.extend(masking::secrets_in_output(target).into_iter().chain(target.inputs.secrets.clone()));
    }
    for mut agent in judgement.agents {
        let (file, path) = built.file_of(&agent.address);
        (agent.name.file, agent.name.target) = (file, Some(target.name.clone()));
        ruling.agents.push(JudgedAgent::new(agent, index, path));
    }
    for (mut passed, address) in judgement.passed_over {
        passed.file = address.map_or(passed.file, |address| built.file_of(&address).0);
        ruling.passed_over.push(passed);
    }
    ruling
}

/// A borrowed agent has not brought its policies along, nor a borrowed policy all of its pods.
fn keep_own_connections(judgement: &mut Judgement, target: &Target) {
    let own: HashSet<_> = judgement.agents.iter().map(|agent| agent.object).collect();
    judgement.found.retain(|found| {
        let is_in_borrowed_policy =
            found.clue.as_ref().is_some_and(|clue| target.is_borrowed_policy(clue.address.member));
        let is_of_an_agent = found.finding.rule == network_policy::RULE.id && !found.agents.is_empty();
        !(is_in_borrowed_policy || is_of_an_agent) || found.agents.iter().any(|agent| own.contains(agent))
    });
}

/// For a target with no agent. One with nothing in a governed namespace is another team's, and fails nothing.
fn keep_what_is_ours(found: &mut Vec<Found>, tracer: &Tracer<'_>, target: &Target, unit: &Unit) {
    let is_chart = matches!(target.recipe, Recipe::Helm(_));
    let is_governed = || match &unit.options.namespace {
        // Helm was given the home namespace only because it needs one.
        None if is_chart => may_deploy_agent(&text_of(tracer, target), &unit.profile),
        given => unit.with_objects(|files| {
            let is_placed =
                |object: &&Object<'_>| given.is_some() || !object.namespace_assumed || Workload::of(object).is_some();
            files.objects.iter().filter(is_placed).any(|object| unit.profile.governs(object.namespace))
        }),
    };
    let is_governed = !found.is_empty() && is_governed();
    found.retain(|Found { finding, .. }| match finding.rule {
        rule if rule == not_checked::RULE.id => true,
        // A chart may well need values that are not in sight.
        rule => is_governed && (!is_chart || rule == not_an_agent::RULE.id || finding.severity < Severity::Error),
    });
}

struct BuiltUnit<'a> {
    tracer: &'a Tracer<'a>,
    target: &'a Target,
    index: usize,
    unit: &'a Unit,
    given: &'a CheckOptions,
}

impl BuiltUnit<'_> {
    /// The name and the path of the file that an object is written in.
    fn file_of(&self, address: &Address) -> (String, Option<String>) {
        let place = self.trace(address, &Hint::default()).or_else(|| self.tracer.place_of(self.target));
        let names = |source: &Source| (source.name.clone(), source.path.clone());
        place.map_or((self.target.name.clone(), None), |place| names(&place.source))
    }

    fn document_at(&self, address: &Address) -> Option<&NodeRef> {
        self.target.document_at(address.member, address.document)
    }

    fn trace(&self, address: &Address, hint: &Hint) -> Option<SourceField> {
        self.tracer.trace(self.document_at(address)?, &address.at, hint)
    }

    fn add(&self, found: Found, ruling: &mut Ruling) {
        let Found { mut finding, is_waived, mut unplaced, plan, part, file, object, agents, clue, .. } = found;
        let hint = Hint { given: clue.iter().flat_map(|clue| clue.given.clone()).collect(), part, beside: None };
        let traced = clue.as_ref().and_then(|clue| self.trace(&clue.address, &hint));
        let Some(place) = traced.or_else(|| self.tracer.place_of(self.target)) else { return };
        let place = match clue.as_ref().and_then(|clue| self.secret_origin(&finding, &clue.address, &place)) {
            Some(SecretOrigin::Random) => return,
            Some(SecretOrigin::Values(written)) => self.tracer.locate(&written).unwrap_or(place),
            None => place,
        };
        if self.tracer.interest(&place) == Interest::Excluded {
            return;
        }
        // A fault has one fingerprint in every target: the one that it has where it is written.
        if let Some((written, namespace)) =
            clue.as_ref().and_then(|clue| self.as_written(finding.rule, clue, &hint.part))
        {
            finding.fingerprint = written.fingerprint_in(namespace.as_ref().unwrap_or(&self.unit.profile.namespace));
            unplaced = namespace.is_none().then_some(written);
        }
        let related = clue.as_ref().and_then(|clue| self.trace(clue.related.as_ref()?, &Hint::default()));
        let is_borrowed = |address: &Address| self.target.is_borrowed(address.member);
        let is_all_own = clue.as_ref().is_some_and(|clue| !clue.related.iter().chain([&clue.address]).any(is_borrowed));
        let plan = self.within_target(plan);
        let remedy = if self.target.is_deployed_as_written() && is_all_own {
            Remedy::in_place(plan, self.tracer.store)
        } else {
            self.point_at_source(&mut finding, clue.as_ref(), &place, related.as_ref(), ruling);
            self.remedy(plan, &place)
        };
        if remedy.rests_on_guess(self.tracer, self.target) {
            finding.fix = Some(Safety::Unsafe);
        }
        // What is shown is the file itself, and not a copy with the variables filled in.
        let as_read = |place: SourceField| {
            let stored = place.source.path.as_ref().and_then(|path| self.tracer.store.get(path));
            stored.map_or(place.source, |file| file.source.clone())
        };
        ruling.sources.extend([place].into_iter().chain(related).map(as_read));

        finding.message = Masks::new(self.target.inputs.secrets.clone()).hide(finding.message);
        let finding = Finding { targets: vec![self.target.name.clone()], ..remedy.offered_with(finding) };
        let id = |object| ObjectId { unit: self.index, object };
        let (object, agents) = (object.map(id), agents.into_iter().map(id).collect());
        ruling.occurrences.push(Occurrence {
            finding,
            is_waived,
            unplaced,
            target: ruling.target,
            file: Some(file),
            object,
            agents,
            remedy,
        });
    }

    fn secret_origin(&self, finding: &Finding, address: &Address, place: &SourceField) -> Option<SecretOrigin> {
        let document = self.document_at(address).filter(|_| finding.rule == literal_secret::RULE.id)?;
        chart_secrets::origin(self.tracer, &document.with(document.node().nearest(&address.at)), place)
    }

    /// A fix is proven by the target's own output, so it cannot change what another deploys.
    fn within_target(&self, plan: Plan) -> Plan {
        let Plan::Edits(edits) = &plan else { return plan };
        let borrowed = self.unit.members.iter().enumerate().filter(|(member, _)| self.target.is_borrowed(*member));
        let mut files = borrowed.map(|(_, member)| member.file.id);
        if files.any(|file| edits.iter().any(|edit| edit.file.id == file)) { Plan::Withheld(BORROWED) } else { plan }
    }

    fn point_at_source(
        &self,
        finding: &mut Finding,
        clue: Option<&Clue>,
        place: &SourceField,
        related: Option<&SourceField>,
        ruling: &mut Ruling,
    ) {
        finding.location = self.tracer.location(place, clue.is_some_and(|clue| clue.on_key));
        finding
            .related
            .retain_mut(|entry| related.map(|place| entry.location = self.tracer.location(place, false)).is_some());
        let Some((clue, document)) = clue.and_then(|clue| Some((clue, self.document_at(&clue.address)?))) else {
            return;
        };
        if !place.is_certain {
            finding.message += &as_built(finding, document, &clue.address.at);
        }
        if !masking::is_harmless(document.node().nearest(&clue.address.at)) {
            ruling.secrets.extend(place.source.text.get(place.value.clone()).map(masking::value_of));
        }
    }

    /// `place` is that of the finding.
    fn remedy(&self, plan: Plan, place: &SourceField) -> Remedy {
        let hint = Hint { beside: place.source.path.clone(), ..Hint::default() };
        Remedy::traced(plan, self.tracer, self.target, |edit| {
            self.trace(&Address { member: 0, document: edit.document.start, at: edit.at.clone() }, &hint)
        })
    }

    /// A fault under the name that its object is written with, and the namespace that the file or else the user gives it.
    fn as_written(&self, rule: &'static str, clue: &Clue, part: &str) -> Option<(Unplaced, Option<String>)> {
        let document = self.document_at(&clue.address)?;
        let field = document.node().nearest(&clue.address.at);
        let object = items(document.node()).into_iter().find(|item| item.root.contains(&field))?;
        let (name, namespace) = self.tracer.written_name(document, object.root)?;
        let written = Unplaced { rule, kind: object.kind.into(), name, anchor: clue.anchor.clone(), part: part.into() };
        Some((written, if namespace.is_empty() { self.given.namespace.clone() } else { Some(namespace) }))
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
        (Some(object), false) => format!("{AS_BUILT}`{}` of the {}{value})", finding.path, object.kind),
        _ => String::new(),
    }
}
