//! Fixes targets at their source. An edit is kept only if building shows that it does what was meant, and nothing else.

mod proof;
mod splice;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use self::proof::Expectation;
use self::splice::Splice;
use crate::engine::Finding;
use crate::fix::{FixOptions, Withheld, fix};
use crate::render::as_generator;
use crate::store::repository::{Edits, Files};
use crate::store::{Role, Source};
use crate::syntax::Change;
use crate::targets::{BuildOptions, Builds, Target, discover};
use crate::trace::Tracer;
use crate::verdict::judge::Judged;
use crate::verdict::merge::{Fault, fault};
use crate::verdict::remedy::Remedy;
use crate::verdict::report::Report;
use crate::verdict::{Checkout, Coverage, Left, Masks, judge_all, masking};

/// Fixes that add to the same list take a round each.
const MAX_ROUNDS: usize = 40;
/// A fault that is back after this many fixes is being undone by another.
const MAX_TRIES: usize = 2;
const AT_ODDS: &str = "the targets that use this text, or two rules, need different values there";

pub struct RepositoryFixed {
    pub changed: Vec<FileFix>,
    /// How many findings were fixed.
    pub applied: usize,
    pub withheld: Vec<Withheld>,
    pub masks: Masks,
}

impl RepositoryFixed {
    /// Has a report on the fixed files no longer offer the fixes that were withheld.
    pub fn withdraw_from(&self, report: &mut Report) {
        let withheld: HashSet<_> = self.withheld.iter().map(|withheld| fault(&withheld.finding)).collect();
        report
            .findings
            .iter_mut()
            .filter(|finding| withheld.contains(&fault(finding)))
            .for_each(|finding| finding.fix = None);
    }
}

pub struct FileFix {
    /// As it was read.
    pub source: Arc<Source>,
    pub text: String,
    /// See [`Changed::before_removals`](crate::Changed::before_removals).
    pub before_removals: String,
}

/// Variables stay unknown here: a value that was given for one environment must not be written into text for all.
///
/// # Errors
/// Why the profile of a target cannot be used.
pub fn fix_repository(checkout: &Checkout<'_>, allow_unsafe: bool) -> Result<RepositoryFixed, String> {
    fix_some(checkout, FixOptions { allow_unsafe, ..FixOptions::default() })
}

/// `wanted` picks the findings. How they are found is the checkout's business.
pub(crate) fn fix_some(checkout: &Checkout<'_>, wanted: FixOptions) -> Result<RepositoryFixed, String> {
    let wanted = &FixOptions { check: checkout.check.beside_targets(), ..wanted };
    let options = BuildOptions { variables: BTreeMap::new(), ..checkout.build.clone() };
    let mut run = Run { checkout, options, wanted, builds: Builds::new(checkout.builder), state: State::default() };
    let (mut targets, mut judged, mut withheld) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..MAX_ROUNDS {
        let edits = run.state.edits.clone();
        let files = Files::new(checkout.repository, &edits, as_generator);
        targets = run.deploy(&files);
        judged = judge_all(&Tracer { files: &files, targets: &targets }, checkout.check)?;
        withheld = run.round(&files, &targets, &judged);
        if run.state.edits == edits {
            break;
        }
    }
    let mut fixed = run.state.into_fixed(withheld);
    if !fixed.changed.is_empty() {
        fixed.masks.0.extend(targets.iter().filter_map(Target::output).flat_map(masking::secrets_in_output));
        fixed.masks.0.extend(judged.iter().flat_map(|target| target.secrets.iter().cloned()));
    }
    fix_as_written(checkout, &Coverage::of(&targets, &judged), wanted, &mut fixed);
    Ok(fixed)
}

fn fix_as_written(checkout: &Checkout<'_>, coverage: &Coverage, options: &FixOptions, all: &mut RepositoryFixed) {
    let taken: HashSet<_> = all.changed.iter().map(|file| file.source.path.clone()).collect();
    for batch in checkout.batches {
        let mut sources = coverage.sources(batch, Left::Everything);
        let is_off_limits = |source: &&mut Source| taken.contains(&source.path) || !options.may_change(&source.name);
        sources.iter_mut().filter(is_off_limits).for_each(|source| source.role = Role::Context);
        let fixed = fix(&sources, &batch.profile, options);
        all.applied += fixed.applied;
        all.withheld.extend(fixed.withheld);
        all.changed.extend(fixed.changed.into_iter().map(|changed| FileFix {
            source: Arc::new(batch.sources[changed.source].clone()),
            text: changed.text,
            before_removals: changed.before_removals,
        }));
    }
}

/// The edits that mend one or more faults, and what they should do to each target.
struct Candidate<'a> {
    findings: Vec<&'a Finding>,
    splices: Vec<Splice>,
    expected: Vec<Expectation<'a>>,
}

impl Candidate<'_> {
    /// No rule sees what is under a misspelt key, so renaming goes first. Removing goes last, so that it can be written last.
    fn stage(&self) -> (bool, bool) {
        let changes = || self.expected.iter().map(|expected| &expected.edit.change);
        let renames = changes().any(|change| matches!(change, Change::Rename(_)));
        (!renames, changes().any(|change| *change == Change::Remove))
    }
}

#[derive(Default)]
struct State {
    edits: Edits,
    originals: HashMap<String, Arc<Source>>,
    before_removals: HashMap<String, String>,
    /// How often each fault was fixed, by its file and fingerprint.
    applied: HashMap<(String, String), usize>,
}

struct Run<'a> {
    checkout: &'a Checkout<'a>,
    options: BuildOptions,
    wanted: &'a FixOptions,
    builds: Builds<'a>,
    state: State,
}

impl Run<'_> {
    fn deploy(&mut self, files: &Files<'_>) -> Vec<Target> {
        discover(files, &self.options, self.checkout.check.namespace.as_deref(), &mut self.builds)
    }

    /// Makes the fixes that can be made together, and gives those that cannot be made.
    fn round(&mut self, files: &Files<'_>, targets: &[Target], judged: &[Judged]) -> Vec<Withheld> {
        let mut withheld = Vec::new();
        let mut withhold = |findings: &[&Finding], reason| {
            withheld.extend(findings.iter().map(|finding| Withheld { finding: (*finding).clone(), reason }));
        };
        let mut candidates = self.candidates(files, targets, judged, &mut withhold);
        candidates.sort_by_key(Candidate::stage);

        for stage in candidates.chunk_by(|a, b| a.stage() == b.stage()) {
            let mut waiting: Vec<_> = stage.iter().collect();
            // What is refused leaves room for a fix that crosses it.
            while !waiting.is_empty() {
                let (apart, crossing) = splice::apart(waiting, |candidate| &candidate.splices);
                let mut proven = Vec::new();
                self.prove(files, targets, &apart, &mut proven, &mut withhold);
                if !proven.is_empty() {
                    self.state.keep(files, &proven);
                    return withheld;
                }
                waiting = crossing;
            }
        }
        withheld
    }

    fn candidates<'j>(
        &self,
        files: &Files<'_>,
        targets: &'j [Target],
        judged: &'j [Judged],
        withhold: &mut impl FnMut(&[&Finding], &'static str),
    ) -> Vec<Candidate<'j>> {
        let mut by_fault: BTreeMap<Fault, Vec<_>> = BTreeMap::new();
        for (target, traced) in
            judged.iter().flat_map(|target| target.findings.iter().map(move |traced| (target, traced)))
        {
            if !traced.is_waived && self.wanted.wants(&traced.finding) {
                by_fault.entry(fault(&traced.finding)).or_default().push((&targets[target.position], traced));
            }
        }
        let mut by_splices: BTreeMap<Vec<Splice>, Candidate<'j>> = BTreeMap::new();
        for in_targets in by_fault.into_values() {
            let finding = &in_targets[0].1.finding;
            let (mut splices, mut expected) = (Vec::new(), Vec::new());
            let outcome = in_targets.iter().try_for_each(|(target, traced)| match &traced.remedy {
                Remedy::None => Ok(()),
                Remedy::Withheld(reason) => Err(*reason),
                Remedy::Edits(edits) => edits.iter().try_for_each(|(edit, place)| {
                    expected.push(Expectation { target: &target.name, edit });
                    splice::of(files, place, &edit.change).map(|splice| splices.push(splice))
                }),
            });
            splices.sort();
            splices.dedup();
            let may_change =
                |splice: &Splice| files.get(&splice.path).is_some_and(|it| self.wanted.may_change(&it.source.name));
            match outcome {
                Err(reason) => withhold(&[finding], reason),
                Ok(()) if splices.is_empty() || !splices.iter().all(may_change) => {}
                Ok(()) if splice::any_overlap(&splices) || self.state.tries(finding) >= MAX_TRIES => {
                    withhold(&[finding], AT_ODDS);
                }
                Ok(()) => {
                    let new = || Candidate { findings: Vec::new(), splices: splices.clone(), expected: Vec::new() };
                    let candidate = by_splices.entry(splices.clone()).or_insert_with(new);
                    candidate.findings.push(finding);
                    candidate.expected.extend(expected);
                }
            }
        }
        by_splices.into_values().collect()
    }

    /// Adds to `proven` those of `candidates` that pass together with it. A set that fails is halved.
    fn prove<'c, 'j>(
        &mut self,
        files: &Files<'_>,
        before: &[Target],
        candidates: &[&'c Candidate<'j>],
        proven: &mut Vec<&'c Candidate<'j>>,
        withhold: &mut impl FnMut(&[&Finding], &'static str),
    ) {
        let all = || proven.iter().chain(candidates);
        let changed = splice::apply(files, all().flat_map(|candidate| &candidate.splices));
        let edits = files.edits.clone().into_iter().chain(changed.clone()).collect();
        let after = self.deploy(&Files::new(files.repository, &edits, files.render));
        match (proof::check(before, &after, &changed, all().flat_map(|candidate| &candidate.expected)), candidates) {
            (Ok(()), _) => proven.extend(candidates),
            (Err(reason), [only]) => withhold(&only.findings, reason),
            (Err(_), _) => {
                let (first, second) = candidates.split_at(candidates.len() / 2);
                self.prove(files, before, first, proven, withhold);
                self.prove(files, before, second, proven, withhold);
            }
        }
    }
}

impl State {
    fn key(finding: &Finding) -> (String, String) {
        (finding.location.file.clone(), finding.fingerprint.clone())
    }

    fn tries(&self, finding: &Finding) -> usize {
        self.applied.get(&Self::key(finding)).copied().unwrap_or(0)
    }

    fn keep(&mut self, files: &Files<'_>, proven: &[&Candidate<'_>]) {
        let splices = || proven.iter().flat_map(|candidate| &candidate.splices);
        for (path, file) in splices().filter_map(|splice| Some((&splice.path, files.get(&splice.path)?))) {
            self.originals.entry(path.clone()).or_insert_with(|| file.source.clone());
        }
        let mut additions = splice::apply(files, splices().filter(|splice| !splice.is_removal));
        for path in splices().filter(|splice| splice.is_removal).map(|splice| &splice.path) {
            let earlier = additions.remove(path).or_else(|| Some(files.get(path)?.source.text.clone()));
            self.before_removals.entry(path.clone()).or_insert(earlier.unwrap_or_default());
        }
        self.edits.extend(splice::apply(files, splices()));
        let keys: HashSet<_> =
            proven.iter().flat_map(|candidate| &candidate.findings).map(|finding| Self::key(finding)).collect();
        keys.into_iter().for_each(|key| *self.applied.entry(key).or_default() += 1);
    }

    fn into_fixed(mut self, withheld: Vec<Withheld>) -> RepositoryFixed {
        let changed = self.edits.into_iter().filter_map(|(path, text)| {
            let before_removals = self.before_removals.remove(&path).unwrap_or_else(|| text.clone());
            Some(FileFix { source: self.originals.remove(&path)?, text, before_removals })
        });
        RepositoryFixed { changed: changed.collect(), applied: self.applied.len(), withheld, masks: Masks::default() }
    }
}
