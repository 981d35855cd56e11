//! Keeps those fixes after which every target builds to what it did before, with the intended edits and no others.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::candidate::{Candidate, Stage};
use super::outputs::{self, Comparison};
use super::random::RandomFields;
use super::users::Users;
use super::{reason, round};
use crate::judge::PlannedEdit;
use crate::store::FileId;
use crate::targets::{Program, Target};
use crate::verdict::{Checkout, Verdict};

/// The checkout with some fixes made, and its targets built.
pub(super) struct Trial {
    pub texts: BTreeMap<FileId, String>,
    pub checkout: Checkout,
    pub targets: Vec<Target>,
}

pub(super) struct Proof<'a, 'v> {
    pub before: &'v Verdict,
    pub users: &'a Users<'v>,
    pub stage: Stage,
}

type Candidates<'a, 'v> = Vec<&'a Candidate<'v>>;

impl<'a, 'v> Proof<'a, 'v> {
    /// Gives the candidates that pass together, and the trial of just those. `texts` are those with all of them made.
    ///
    /// Where a target fails, the candidates that touch it are halved until one is left, for all targets at once.
    pub fn run(
        &self,
        candidates: Candidates<'a, 'v>,
        texts: BTreeMap<FileId, String>,
        withhold: &mut dyn FnMut(&Candidate<'v>, &'static str),
    ) -> Option<(Candidates<'a, 'v>, Trial)> {
        let (mut groups, mut texts, mut passed) = (vec![candidates], Some(texts), None::<(Candidates<'_, '_>, _)>);
        while let Some(group) = groups.pop().filter(|group| !group.is_empty()) {
            let all: Vec<_> = passed.iter().flat_map(|(proven, _)| proven).chain(&group).copied().collect();
            let trial = self.try_texts(texts.take().unwrap_or_else(|| round::run(&all, self.stage).texts));
            let failures = self.failures(&trial, &all);
            if failures.is_empty() {
                passed = Some((all, trial));
                continue;
            }
            let (mut refused, mut later) = (HashSet::new(), HashSet::new());
            for (target, reason) in failures {
                match self.suspects(target, &group)[..] {
                    [only] if refused.insert(only) => withhold(group[only], reason),
                    ref several => later.extend(several[several.len().div_ceil(2)..].iter().copied()),
                }
            }
            for is_later in [true, false] {
                let part =
                    (0..group.len()).filter(|index| !refused.contains(index) && later.contains(index) == is_later);
                groups.extend(Some(part.map(|index| group[index]).collect::<Vec<_>>()).filter(|part| !part.is_empty()));
            }
        }
        passed
    }

    fn try_texts(&self, texts: BTreeMap<FileId, String>) -> Trial {
        let checkout =
            Checkout { store: self.before.checkout.store.with_texts(texts.clone()), ..self.before.checkout.clone() };
        Trial { texts, targets: checkout.deploy(), checkout }
    }

    /// The positions in `group` of the candidates that may be why a target fails. Never none.
    fn suspects(&self, target: usize, group: &[&Candidate<'v>]) -> Vec<usize> {
        let touches = |candidate: &Candidate<'_>| {
            candidate.intents.iter().any(|(intended, _)| *intended == Some(target))
                || candidate.due().any(|edit| self.users.targets_of(edit.file.id).any(|user| user == target))
        };
        let touching: Vec<_> = (0..group.len()).filter(|&index| touches(group[index])).collect();
        if touching.is_empty() { (0..group.len()).collect() } else { touching }
    }

    /// The position of each target that is not as it should be, with the reason.
    fn failures(&self, trial: &Trial, candidates: &[&Candidate<'v>]) -> Vec<(usize, &'static str)> {
        let (mut intents, mut seen) = (HashMap::<_, Vec<&PlannedEdit>>::new(), HashSet::new());
        for (target, traced) in candidates.iter().flat_map(|candidate| &candidate.intents) {
            if self.stage.makes(&traced.intent) && target.is_some() && seen.insert((target, &traced.intent)) {
                intents.entry(*target).or_default().push(&traced.intent);
            }
        }
        let after = trial.targets.iter().filter(|target| !target.is_redundant);
        let after: HashMap<_, _> = after.filter_map(|target| Some((&target.name, target.output()?))).collect();
        let left_out = outputs::definitions(&self.before.targets);

        let failure = |(position, target): (usize, &Target)| {
            let old = target.output().filter(|_| !target.is_redundant)?;
            let Some(new) = after.get(&target.name) else { return Some((position, reason::BREAKS)) };
            let intents = intents.get(&Some(position)).map_or(&[][..], Vec::as_slice);
            if intents.is_empty() && old.is_same(new) {
                return None;
            }
            let comparison = Comparison::new(old, intents, new, &left_out);
            let is_as_intended = comparison.holds() || comparison.holds_but_for(&self.random_fields(target));
            (!is_as_intended)
                .then_some((position, if intents.is_empty() { reason::REACHES_OTHERS } else { reason::MISSES }))
        };
        self.before.targets.iter().enumerate().filter_map(failure).collect()
    }

    /// The fields that differ from one build of a target to the next, with no edit at all. Only Helm prints such.
    fn random_fields(&self, target: &Target) -> RandomFields {
        let Checkout { store, builds, .. } = &self.before.checkout;
        let build = target.build.as_ref().filter(|build| build.program != Program::Kustomize);
        let Some([first, second]) = build.and_then(|build| builds.run_twice(build, store)) else {
            return RandomFields::default();
        };
        RandomFields::between(&outputs::objects_in(&first), &outputs::objects_in(&second))
    }
}
