//! What the targets leave to be judged as it is written.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::judge::Judged;
use crate::rules::{config_secret, literal_secret, syntax};
use crate::store::selection::Batch;
use crate::store::{Role, Source};
use crate::syntax::variables::awaits_pipeline;
use crate::targets::{BuildState, Target, with_variables};
use crate::unit::{CheckOptions, Reason};
use crate::verdict::check;
use crate::verdict::report::{PassedOver, Report};

/// How much of a file that a target uses is left to be judged as it is written. Of several targets, the least counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Left {
    /// The target was built, or is not asked about.
    Nothing,
    /// It was not built, and is another team's.
    NothingOfOurs,
    /// It was not built, and changes its files. No patch mends a broken file or takes back a committed secret.
    Unpatchable,
    /// It was not built, and deploys its files as they are.
    Everything,
}

/// By the path of each file that a target uses.
#[derive(Default)]
pub(crate) struct Coverage(HashMap<String, Left>);

impl Coverage {
    pub(crate) fn of(targets: &[Target], judged: &[Judged]) -> Self {
        let suspects: HashSet<_> = judged.iter().filter(|one| one.may_hold_agent).map(|one| one.position).collect();
        let mut by_path: HashMap<String, Left> = HashMap::new();
        for (position, target) in targets.iter().enumerate().filter(|(_, target)| target.is_wanted()) {
            let left = match target.state {
                BuildState::Built(_) | BuildState::Skipped => Left::Nothing,
                _ if !suspects.contains(&position) => Left::NothingOfOurs,
                _ if target.inputs.is_changed => Left::Unpatchable,
                _ => Left::Everything,
            };
            for path in target.inputs.used.difference(&target.inputs.documents) {
                by_path.entry(path.clone()).and_modify(|known| *known = left.min(*known)).or_insert(left);
            }
        }
        Self(by_path)
    }

    pub(crate) fn left_of(&self, source: &Source) -> Option<Left> {
        self.0.get(source.path.as_deref()?).copied().filter(|_| source.role != Role::Context)
    }

    /// The batch's sources, of which those with less than `least` left only answer references.
    pub(crate) fn sources(&self, batch: &Batch, least: Left) -> Vec<Source> {
        let role = |source: &Source| {
            if self.left_of(source).is_some_and(|left| left < least) { Role::Context } else { source.role }
        };
        batch.sources.iter().map(|source| Source { role: role(source), ..source.clone() }).collect()
    }

    /// The sources that are judged as they are written, with the pipeline's variables filled in.
    pub(crate) fn as_written(&self, batch: &Batch, variables: &BTreeMap<String, String>) -> Vec<Source> {
        let mut sources = self.sources(batch, Left::Unpatchable);
        sources.iter_mut().for_each(|source| source.text = with_variables(&source.text, variables).into_owned());
        sources
    }

    /// Judges what is left of a batch.
    pub fn check(&self, batch: &Batch, options: &CheckOptions, variables: &BTreeMap<String, String>) -> Report {
        let options = options.beside_targets();
        if self.0.is_empty() && variables.is_empty() {
            return check::check(&batch.sources, &batch.profile, &options);
        }
        let sources = self.as_written(batch, variables);
        let is_reported = sources.iter().any(|source| source.role != Role::Context);
        let mut report = if is_reported { check::check(&sources, &batch.profile, &options) } else { Report::default() };

        if !variables.is_empty() {
            withdraw_fixes_of_variables(&mut report, batch);
        }

        let with = |left| {
            batch.sources.iter().filter(move |source| self.left_of(source) == Some(left)).map(|source| &source.name)
        };
        let patched: HashSet<_> = with(Left::Unpatchable).collect();
        let unpatchable = [syntax::RULE.id, config_secret::RULE.id, literal_secret::RULE.id];
        report
            .findings
            .retain(|finding| !patched.contains(&finding.location.file) || unpatchable.contains(&finding.rule));
        let others = with(Left::NothingOfOurs).map(|file| PassedOver {
            file: file.clone(),
            object: None,
            reason: Reason::NotBuilt,
        });
        report.passed_over.extend(others);
        report
    }
}

/// `fix` does not know the variables, and leaves their lines alone.
fn withdraw_fixes_of_variables(report: &mut Report, batch: &Batch) {
    let texts: HashMap<_, _> = batch.sources.iter().map(|source| (&source.name, &source.text)).collect();
    for finding in &mut report.findings {
        let line = texts.get(&finding.location.file).and_then(|text| text.lines().nth(finding.location.line - 1));
        finding.fix = finding.fix.filter(|_| !line.is_some_and(awaits_pipeline));
    }
}
