//! Applies the rules' fixes to text, changing only the bytes that it must.

pub(crate) mod built;
mod draft;
mod faults;
mod reason;
mod round;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use self::round::State;
use crate::engine::Finding;
use crate::spec::{Profile, custom};
use crate::store::Source;
use crate::syntax::{Change, Path, Safety, Severity};
use crate::unit::CheckOptions;
use crate::verdict::check::{Plan, PlannedEdit, analyze};
use crate::verdict::report::Report;

/// One fix can bring the next to light. Real chains are three or four long; more means that fixes undo one another.
const MAX_ROUNDS: usize = 12;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FixOptions {
    pub check: CheckOptions,
    /// Also makes the fixes that pick for the user or change behaviour.
    pub allow_unsafe: bool,
    /// Fixes this finding alone.
    pub only: Option<Finding>,
    /// Fixes only the findings in the file of this name, and changes no other.
    pub(crate) file: Option<String>,
}

impl FixOptions {
    pub(crate) fn wants(&self, finding: &Finding) -> bool {
        let is_allowed = finding.fix != Some(Safety::Unsafe) || self.allow_unsafe;
        is_allowed
            && self.only.as_ref().is_none_or(|only| key(only) == key(finding))
            && self.may_change(&finding.location.file)
    }

    pub(crate) fn may_change(&self, name: &str) -> bool {
        self.file.as_ref().is_none_or(|file| file == name)
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fixed {
    pub changed: Vec<Changed>,
    /// How many findings were fixed.
    pub applied: usize,
    pub withheld: Vec<Withheld>,
    /// What is left.
    pub report: Report,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Changed {
    /// The file's position among the sources.
    pub source: usize,
    pub text: String,
    /// The text with all that is added and nothing yet removed. Write this for every file before any `text`, and a value
    /// that moves between files is never in neither.
    pub before_removals: String,
}

/// A fix that was not made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Withheld {
    pub finding: Finding,
    pub reason: &'static str,
}

/// Fixes what can be fixed. Running it again on the result changes nothing.
pub fn fix(sources: &[Source], profile: &Profile, options: &FixOptions) -> Fixed {
    let mut banned = HashMap::new();
    loop {
        let mut run = Run::new(sources, profile, options, &banned);
        match run.settle() {
            Ok(()) => return run.finish(sources),
            Err(Unfit(fixes, reason)) => banned.extend(fixes.into_iter().map(|fix| (fix, reason))),
        }
    }
}

/// `text` with one change to the document that lies at `document` in it.
///
/// # Errors
/// Why the change cannot be made.
pub(crate) fn edit_document(
    text: &str,
    document: Range<usize>,
    at: Path,
    change: Change,
) -> Result<String, &'static str> {
    let is_removing = change == Change::Remove;
    let edit = PlannedEdit { source: 0, document, at, change };
    let mut outcome = round::run(&[Source::stream("", text)], &[&[edit]], is_removing);
    match outcome.states[..] {
        [State::Withheld(reason)] => Err(reason),
        _ => outcome.texts.remove(&0).ok_or(reason::LAYOUT),
    }
}

/// A finding's file and fingerprint.
type Key = (String, String);

fn key(finding: &Finding) -> Key {
    (finding.location.file.clone(), finding.fingerprint.clone())
}

/// Fixes that a run has shown to be unfit, and why. The next run starts anew without them.
struct Unfit(Vec<Key>, &'static str);

/// Fixes are made one stage at a time, and a stage waits until those before it have nothing left to do.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// No rule sees what is under a misspelt key, so the others' fixes may rest on a wrong picture until it is renamed.
    Rename,
    /// Values are set and added. Of a move, this is the copy; the next check then asks for the removal alone.
    Add,
    Remove,
}

impl Stage {
    fn of(edits: &[PlannedEdit]) -> Self {
        if edits.iter().all(|edit| edit.change == Change::Remove) {
            Self::Remove
        } else if edits.iter().any(|edit| matches!(edit.change, Change::Rename(_))) {
            Self::Rename
        } else {
            Self::Add
        }
    }
}

struct Run<'a> {
    sources: Vec<Source>,
    profile: &'a Profile,
    options: &'a FixOptions,
    banned: &'a HashMap<Key, &'static str>,
    /// What is wrong with `sources` as they are now, and a plan for each finding.
    report: Report,
    plans: Vec<Plan>,
    /// The reasons, by the finding's position in `report`.
    withheld: BTreeMap<usize, &'static str>,
    applied: Vec<Key>,
    /// The fixes that had to wait, because another changed the same place.
    crossed: Vec<Key>,
    /// The text that a source had just before its first removal.
    before_removals: HashMap<usize, String>,
}

impl<'a> Run<'a> {
    fn new(
        sources: &[Source],
        profile: &'a Profile,
        options: &'a FixOptions,
        banned: &'a HashMap<Key, &'static str>,
    ) -> Self {
        let (report, plans) = analyze(sources, profile, &options.check);
        Self {
            sources: sources.to_vec(),
            profile,
            options,
            banned,
            report,
            plans,
            withheld: BTreeMap::new(),
            applied: Vec::new(),
            crossed: Vec::new(),
            before_removals: HashMap::new(),
        }
    }

    /// Makes fixes until none is left.
    fn settle(&mut self) -> Result<(), Unfit> {
        let before = self.report.findings.clone();
        self.make_all()?;
        let harmful = self.harmful_fixes(&before);
        if harmful.is_empty() { Ok(()) } else { Err(Unfit(harmful, reason::HARMFUL)) }
    }

    /// The fixes of a platform's own rules that have left a new error in their field. The standard's rules agree with one another.
    fn harmful_fixes(&self, before: &[Finding]) -> Vec<Key> {
        let field = |finding: &Finding| {
            (finding.location.file.clone(), finding.object.as_ref().map(|it| it.name.clone()), finding.path.clone())
        };
        let (old, applied): (HashSet<_>, HashSet<_>) =
            (before.iter().map(key).collect(), self.applied.iter().collect());
        let errors =
            self.report.findings.iter().filter(|now| now.severity == Severity::Error && !old.contains(&key(now)));
        let broken: HashSet<_> = errors.map(field).collect();
        let suspects =
            before.iter().filter(|then| then.rule.starts_with(custom::PREFIX) && broken.contains(&field(then)));
        suspects.map(key).filter(|fix| applied.contains(fix)).collect()
    }

    /// Those that are still being made, or waiting for their turn, when the rounds run out are undoing one another.
    fn make_all(&mut self) -> Result<(), Unfit> {
        if self.settles_within(MAX_ROUNDS / 2) {
            return Ok(());
        }
        self.crossed.clear();
        let made_in_good_time = self.applied.len();
        if self.settles_within(MAX_ROUNDS / 2) {
            return Ok(());
        }
        Err(Unfit([&self.applied[made_in_good_time..], &self.crossed].concat(), reason::RESTLESS))
    }

    fn settles_within(&mut self, rounds: usize) -> bool {
        for _ in 0..rounds {
            // Each rename leaves one unknown key fewer, so these end by themselves.
            while self.advance(Stage::Rename) {}
            let has_changed = self.advance(Stage::Add) || self.advance(Stage::Remove);
            if !has_changed {
                return true;
            }
        }
        false
    }

    /// Makes the fixes of one stage, and checks the result. Says whether any was made.
    fn advance(&mut self, stage: Stage) -> bool {
        let (findings, fixes): (Vec<_>, Vec<_>) = self.fixes_for(stage).unzip();
        let outcome = round::run(&self.sources, &fixes, stage == Stage::Remove);
        for (finding, state) in findings.into_iter().zip(outcome.states) {
            match state {
                State::Made => self.applied.push(key(&self.report.findings[finding])),
                State::Withheld(reason) => drop(self.withheld.insert(finding, reason)),
                State::Waiting | State::OnTrial => self.crossed.push(key(&self.report.findings[finding])),
            }
        }
        if outcome.texts.is_empty() {
            return false;
        }
        self.store(outcome.texts, stage);
        self.check_again();
        true
    }

    /// The fixes to try, each with the position of its finding.
    fn fixes_for(&self, stage: Stage) -> impl Iterator<Item = (usize, &[PlannedEdit])> {
        let planned = self.plans.iter().enumerate().filter_map(|(index, plan)| Some((index, plan.edits()?)));
        planned.filter(move |&(index, edits)| {
            let finding = &self.report.findings[index];
            Stage::of(edits) == stage && self.options.wants(finding) && !self.banned.contains_key(&key(finding))
        })
    }

    fn store(&mut self, texts: BTreeMap<usize, String>, stage: Stage) {
        for (source, text) in texts {
            let earlier = std::mem::replace(&mut self.sources[source].text, text);
            if stage == Stage::Remove {
                self.before_removals.entry(source).or_insert(earlier);
            }
        }
    }

    fn check_again(&mut self) {
        (self.report, self.plans) = analyze(&self.sources, self.profile, &self.options.check);
        self.withheld.clear();
    }

    fn finish(mut self, original: &[Source]) -> Fixed {
        let changed = self.changed_since(original);
        let applied = self.count_applied();
        let withheld = self.withdraw_withheld();
        Fixed { changed, applied, withheld, report: self.report }
    }

    /// A fix that took several rounds, as a move does, counts once.
    fn count_applied(&self) -> usize {
        self.applied.iter().collect::<HashSet<_>>().len()
    }

    fn changed_since(&self, original: &[Source]) -> Vec<Changed> {
        let changed = self.sources.iter().enumerate().filter(|(source, now)| now.text != original[*source].text);
        changed
            .map(|(source, now)| {
                let before_removals = self.before_removals.get(&source).unwrap_or(&now.text).clone();
                Changed { source, text: now.text.clone(), before_removals }
            })
            .collect()
    }

    /// Lists the fixes that were withheld, which the report then no longer offers.
    fn withdraw_withheld(&mut self) -> Vec<Withheld> {
        let mut withheld = Vec::new();
        for index in 0..self.report.findings.len() {
            if let Some(reason) = self.reason_to_withhold(index) {
                let finding = &mut self.report.findings[index];
                withheld.push(Withheld { finding: finding.clone(), reason });
                finding.fix = None;
            }
        }
        withheld
    }

    /// The check may have ruled the fix out, another fix may undo it, or it may have failed when it was tried.
    fn reason_to_withhold(&self, index: usize) -> Option<&'static str> {
        let finding = &self.report.findings[index];
        match self.plans[index] {
            _ if !self.options.wants(finding) => None,
            Plan::Nothing => None,
            Plan::Withheld(reason) => Some(reason),
            Plan::Edits(_) => self.banned.get(&key(finding)).or(self.withheld.get(&index)).copied(),
        }
    }
}
