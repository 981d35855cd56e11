//! Makes fixes until none is left. If one turns out unfit, all starts anew without it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::candidate::{Candidate, Stage};
use super::proof::{Proof, Trial};
use super::round::{self, Progress};
use super::users::Users;
use super::whole::Whole;
use super::{FileFix, FindingKey, FixSelection, Repair, Withheld, key, reason};
use crate::engine::Finding;
use crate::spec::custom;
use crate::store::{Entry, FileId, StoredFile};
use crate::syntax::{Safety, Severity};
use crate::verdict::masking::secrets_in_output;
use crate::verdict::{Fault, Focus, Masks, Verdict};

/// A move takes two steps. A finding that is fixed this often is being undone by another fix.
const MAX_TRIES: usize = 4;
/// One fix can bring the next to light, but real chains are a few steps long.
const MAX_STEPS: usize = 200;

type Reasons = HashMap<FindingKey, &'static str>;

pub(super) struct Run<'a> {
    whole: &'a Whole<'a>,
    selection: &'a FixSelection,
    /// The fixes that earlier runs have shown to be unfit.
    banned: Reasons,
    /// The verdict after the last step, once there was one.
    latest: Option<Verdict>,
    focus: HashSet<FileId>,
    /// How often each finding was fixed.
    tries: HashMap<FindingKey, usize>,
    /// Why each fix that is still open was not made.
    withheld: Reasons,
    /// Each file that was edited, as it was before, by its name.
    originals: BTreeMap<String, Arc<StoredFile>>,
    first_texts: HashMap<FileId, Arc<StoredFile>>,
    /// The text that a file had just before its first removal.
    before_removals: HashMap<FileId, String>,
}

/// The fixes that one step has made.
struct FixStep {
    stage: Stage,
    findings: HashSet<FindingKey>,
    /// As they were before it, under each name that they were edited by.
    files: Vec<Arc<StoredFile>>,
    trial: Trial,
}

impl<'a> Run<'a> {
    pub fn until_fit(whole: &'a Whole<'a>, selection: &'a FixSelection) -> Self {
        let mut banned = Reasons::new();
        loop {
            let (latest, focus, (tries, withheld, originals, first_texts, before_removals)) =
                (None, whole.focus.clone(), Default::default());
            let mut run = Self {
                whole,
                selection,
                banned,
                latest,
                focus,
                tries,
                withheld,
                originals,
                first_texts,
                before_removals,
            };
            let has_settled = (0..MAX_STEPS).any(|_| !run.advance());
            let unfit = run.unfit(has_settled);
            if unfit.is_empty() {
                return run;
            }
            banned = run.banned;
            banned.extend(unfit);
        }
    }

    fn verdict(&self) -> &Verdict {
        self.latest.as_ref().unwrap_or(self.whole.start())
    }

    /// Makes the fixes of the first stage that has any, and judges the result. Says whether it did.
    fn advance(&mut self) -> bool {
        let mut withheld = Reasons::new();
        let step = self.next_step(&mut withheld);
        self.withheld = withheld;
        let Some(FixStep { stage, findings, files, trial }) = step else { return false };
        findings.into_iter().for_each(|finding| *self.tries.entry(finding).or_default() += 1);
        for file in files {
            if stage == Stage::Remove {
                self.before_removals.entry(file.id).or_insert_with(|| file.source.text.clone());
            }
            // A second name for a file may first be used when the file has been edited already.
            let first = self.first_texts.entry(file.id).or_insert_with(|| file.clone());
            let original = || trial.checkout.store.with_text(&file, first.source.text.clone());
            self.originals.entry(file.source.name.clone()).or_insert_with(original);
        }
        self.focus.extend(trial.texts.keys());
        let focus = Focus { files: &self.focus, earlier: Some(self.whole.start()) };
        self.latest = Some(trial.checkout.judge(trial.targets, Some(focus)));
        true
    }

    fn next_step(&self, withheld: &mut Reasons) -> Option<FixStep> {
        let before = self.verdict();
        let mut candidates = Vec::new();
        for fault in before.faults.iter().filter(|fault| self.wants(&fault.finding)) {
            match self.propose(fault) {
                Ok(candidate) => candidates.extend(candidate),
                Err(reason) => drop(withheld.insert(key(&fault.finding), reason)),
            }
        }
        if candidates.is_empty() {
            return None;
        }
        let (candidates, users) = (Candidate::merge_twins(candidates), Users::new(before));
        let mut withhold = |candidate: &Candidate<'_>, reason| {
            withheld.extend(candidate.findings.iter().map(|finding| (key(finding), reason)));
        };
        Stage::ALL.into_iter().find_map(|stage| {
            let mut waiting: Vec<_> = candidates.iter().filter(|candidate| candidate.stage == stage).collect();
            waiting.retain(|candidate| users.objection(candidate).map(|reason| withhold(candidate, reason)).is_none());
            // What is refused leaves room for a fix that crosses it.
            while !waiting.is_empty() {
                let (round, mut made) = (round::run(&waiting, stage), Vec::new());
                for (candidate, progress) in std::mem::take(&mut waiting).into_iter().zip(round.progress) {
                    match progress {
                        Progress::Made => made.push(candidate),
                        Progress::Withheld(reason) => withhold(candidate, reason),
                        Progress::Waiting | Progress::OnTrial => waiting.push(candidate),
                    }
                }
                if let Some((proven, trial)) =
                    (Proof { before, users: &users, stage }).run(made, round.texts, &mut withhold)
                {
                    return Some(FixStep::new(stage, &proven, trial));
                }
            }
            None
        })
    }

    fn wants(&self, finding: &Finding) -> bool {
        let FixSelection { allow_unsafe, only, file, .. } = self.selection;
        (finding.fix != Some(Safety::Unsafe) || *allow_unsafe)
            && only.as_ref().is_none_or(|only| key(only) == key(finding))
            && file.as_ref().is_none_or(|file| *file == finding.location.file)
            && (self.whole.unasked.is_empty() || !self.whole.unasked.contains(&key(finding)))
    }

    /// `Ok(None)` if there is nothing to do, and nothing to say.
    fn propose<'v>(&self, fault: &'v Fault) -> Result<Option<Candidate<'v>>, &'static str> {
        let Some(candidate) = Candidate::of(fault)? else { return Ok(None) };
        let sources = || candidate.intents.iter().map(|(_, traced)| &traced.edit.file.source);
        if self.selection.file.as_ref().is_some_and(|file| sources().any(|source| source.name != *file)) {
            return Ok(None);
        }
        let (key, store) = (key(&fault.finding), &self.whole.asked.checkout.store);
        let mut paths = sources().filter_map(|source| source.path.as_deref());
        match self.banned.get(&key) {
            Some(reason) => Err(reason),
            None if self.tries.get(&key) == Some(&MAX_TRIES) => Err(reason::RESTLESS),
            None if sources().any(|source| self.selection.unwritable.contains(&source.name)) => Err(reason::UNWRITABLE),
            None if !self.whole.is_complete && paths.clone().next().is_some() => Err(reason::NO_TOP),
            None if paths.any(|path| store.entry(path) == Entry::Outside) => Err(reason::OUTSIDE),
            None => Ok(Some(candidate)),
        }
    }

    /// The fixes that were made and should not have been.
    fn unfit(&self, has_settled: bool) -> Reasons {
        let restless = |least: usize| self.tries.iter().filter(move |(_, tries)| **tries >= least);
        let restless = |least| restless(least).map(|(key, _)| (key.clone(), reason::RESTLESS)).collect();
        if !has_settled {
            return restless(1);
        }
        // What undoes a fix is made as often as that fix, or once less.
        if self.tries.values().any(|tries| *tries >= MAX_TRIES) {
            return restless(MAX_TRIES - 1);
        }
        // Half a fix is none: a copy stays only if its original could be removed.
        let open = self.verdict().faults.iter().map(|fault| key(&fault.finding));
        let unfinished = open.filter(|key| self.tries.contains_key(key));
        let with_reason = |key| (self.withheld.get(&key).copied().unwrap_or(reason::RESTLESS), key);
        let unfinished = unfinished.map(with_reason).map(|(reason, key)| (key, reason));
        unfinished.chain(self.harmful().into_iter().map(|key| (key, reason::HARMFUL))).collect()
    }

    /// The fixes of a platform's own rules that have left a new error in their field. The standard's rules agree with one another.
    fn harmful(&self) -> Vec<FindingKey> {
        let field = |finding: &'_ Finding| {
            (finding.location.file.clone(), finding.object.as_ref().map(|it| it.name.clone()), finding.path.clone())
        };
        let before = || self.whole.start().faults.iter().map(|fault| &fault.finding);
        let mut suspects: Vec<_> = before().filter(|then| then.rule.starts_with(custom::PREFIX)).collect();
        suspects.retain(|then| self.tries.contains_key(&key(then)));
        if suspects.is_empty() {
            return Vec::new();
        }
        let old: HashSet<_> = before().map(key).collect();
        let now = self.verdict().faults.iter().map(|fault| &fault.finding);
        let broken: HashSet<_> =
            now.filter(|now| now.severity == Severity::Error && !old.contains(&key(now))).map(field).collect();
        suspects.into_iter().filter(|then| broken.contains(&field(then))).map(key).collect()
    }

    /// For each finding that the user sees, whether it was fixed: by its own fix, or by another that made its own needless.
    pub fn fixed(&self) -> Vec<bool> {
        fn words(finding: &Finding) -> (&String, &String, Option<&String>) {
            (&finding.location.file, &finding.message, finding.object.as_ref().map(|object| &object.name))
        }
        let at_start: HashSet<_> = self.whole.start().faults.iter().map(|fault| key(&fault.finding)).collect();
        let open = || self.verdict().faults.iter().map(|fault| &fault.finding);
        let (open_keys, open_words): (HashSet<_>, HashSet<_>) =
            (open().map(key).collect(), open().map(words).collect());
        let is_fixed = |Fault { finding, .. }: &Fault| {
            let key = key(finding);
            // A renamed container gives the findings in it other keys, but not other words.
            let is_gone = at_start.contains(&key) && !open_keys.contains(&key) && !open_words.contains(&words(finding));
            self.tries.contains_key(&key) || (finding.fix.is_some() && is_gone)
        };
        self.whole.asked.faults.iter().map(is_fixed).collect()
    }

    pub fn into_repair(self) -> Repair {
        let (start, now) = (self.whole.start(), self.verdict());
        let changed = self.originals.values().filter_map(|original| {
            let text = now.checkout.store.current(original).source.text.clone();
            let before_removals = self.before_removals.get(&original.id).unwrap_or(&text).clone();
            (text != original.source.text).then(|| FileFix {
                source: original.source.clone(),
                text,
                before_removals,
                id: original.id,
            })
        });
        let changed: Vec<_> = changed.collect();

        let withhold = |fault: &Fault, reason| Withheld { finding: fault.finding.clone(), reason };
        let open =
            now.faults.iter().filter_map(|fault| Some(withhold(fault, *self.withheld.get(&key(&fault.finding))?)));
        let at_start: HashSet<_> = start.faults.iter().map(|fault| key(&fault.finding)).collect();
        let offered =
            self.whole.asked.faults.iter().filter(|fault| fault.finding.fix.is_some() && self.wants(&fault.finding));
        let unconfirmed = offered.filter(|fault| !at_start.contains(&key(&fault.finding)));
        let withheld = open.chain(unconfirmed.map(|fault| withhold(fault, reason::UNCONFIRMED))).collect();

        let built = now.targets.iter().filter(|_| !changed.is_empty()).flat_map(secrets_in_output);
        let masks = Masks::new(built.chain(start.masks.0.iter().chain(&now.masks.0).cloned()));
        Repair { changed, applied: self.fixed().into_iter().filter(|is_fixed| *is_fixed).count(), withheld, masks }
    }
}

impl FixStep {
    fn new(stage: Stage, proven: &[&Candidate<'_>], trial: Trial) -> Self {
        let findings = proven.iter().flat_map(|candidate| &candidate.findings).map(|finding| key(finding)).collect();
        let edits = proven.iter().flat_map(|candidate| &candidate.intents).map(|(_, traced)| &traced.edit);
        Self {
            stage,
            findings,
            files: edits.filter(|edit| stage.makes(edit)).map(|edit| edit.file.clone()).collect(),
            trial,
        }
    }
}
