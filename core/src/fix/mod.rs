//! The one fix loop: propose, apply to the store, rebuild and judge every unit that uses the changed text, keep or withhold.

mod candidate;
mod draft;
mod faults;
mod lines;
mod outputs;
mod proof;
mod random;
mod reason;
mod round;
mod run;
mod strays;
mod unrendered;
mod users;
mod whole;

use std::collections::HashSet;
use std::sync::Arc;

use self::run::Run;
use self::whole::Whole;
use crate::engine::Finding;
use crate::store::{FileId, Source};
use crate::syntax::Safety;
use crate::verdict::{Masks, Report, Verdict};

/// Which fixes to make. By default, all that are safe.
#[derive(Clone, Debug, Default)]
pub struct FixSelection {
    /// Also makes the fixes that pick for the user or change behaviour.
    pub allow_unsafe: bool,
    /// Fixes this finding alone.
    pub only: Option<Finding>,
    /// Fixes only the findings in the file of this name, and changes no other.
    pub file: Option<String>,
    /// The names of the files that the shell has found it cannot write.
    pub unwritable: HashSet<String>,
}

/// What fixing comes to. Nothing has been written.
pub struct Repair {
    /// A file that was reached under several names is listed under each.
    pub changed: Vec<FileFix>,
    /// How many of the verdict's findings were fixed.
    pub applied: usize,
    pub withheld: Vec<Withheld>,
    pub masks: Masks,
}

pub struct FileFix {
    /// As it was before.
    pub source: Arc<Source>,
    pub text: String,
    /// The text with all that is added and nothing yet removed. Write this for every file before any `text`, and a value
    /// that moves between files is never in neither.
    pub before_removals: String,
    pub(crate) id: FileId,
}

/// A fix that was not made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Withheld {
    pub finding: Finding,
    pub reason: &'static str,
}

impl Repair {
    /// Has a report on the fixed files no longer offer the fixes that only the shell knew it could not write.
    pub fn withdraw_from(&self, report: &mut Report) {
        let unwritable = self.withheld.iter().filter(|withheld| withheld.reason == reason::UNWRITABLE);
        let unwritable: HashSet<_> = unwritable.map(|withheld| key(&withheld.finding)).collect();
        report
            .findings
            .iter_mut()
            .filter(|finding| unwritable.contains(&key(finding)))
            .for_each(|finding| finding.fix = None);
    }

    /// A link and its target count as one.
    pub fn files_changed(&self) -> usize {
        self.changed.iter().map(|file| file.id).collect::<HashSet<_>>().len()
    }
}

/// Fixes the findings of a verdict. Running it again on the result changes nothing.
pub fn repair(asked: &Verdict, selection: &FixSelection) -> Repair {
    Run::until_fit(&Whole::around(asked), selection).into_repair()
}

/// Has a verdict offer exactly the fixes that [`repair`] makes, by making them in the store.
pub(crate) fn promise(verdict: &mut Verdict) {
    let offered: Vec<_> = verdict.faults.iter().map(|fault| fault.finding.fix).collect();
    if offered.iter().all(Option::is_none) {
        return;
    }
    let whole = Whole::around(verdict);
    let mut promised = vec![None; offered.len()];
    for safety in [Safety::Safe, Safety::Unsafe] {
        let is_open = |(offered, promised): (&Option<Safety>, &Option<Safety>)| {
            promised.is_none() && offered.is_some_and(|offered| offered <= safety)
        };
        if offered.iter().zip(&promised).any(is_open) {
            let selection = FixSelection { allow_unsafe: safety == Safety::Unsafe, ..FixSelection::default() };
            let fixed = Run::until_fit(&whole, &selection).fixed();
            promised.iter_mut().zip(fixed).for_each(|(promised, is)| *promised = promised.or(is.then_some(safety)));
        }
    }
    verdict.faults.iter_mut().zip(promised).for_each(|(fault, promised)| fault.finding.fix = promised);
}

/// What knows a finding again after edits have moved it: its file, its fingerprint and its path.
type FindingKey = (String, String, String);

fn key(finding: &Finding) -> FindingKey {
    (finding.location.file.clone(), finding.fingerprint.clone(), finding.path.clone())
}
