//! The fix of one fault, in all the units that it holds in.

use std::collections::{HashMap, HashSet};

use super::reason;
use crate::engine::Finding;
use crate::judge::PlannedEdit;
use crate::syntax::Change;
use crate::verdict::{Fault, Remedy, TracedEdit};

/// Fixes are made one stage at a time, and a stage waits until those before it have nothing left to do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Stage {
    /// No rule sees what is under a misspelt key, so the others' fixes may rest on a wrong picture until it is renamed.
    Rename,
    /// Values are set and added. Of a move, this is the copy; the next verdict then asks for the removal alone.
    Add,
    Remove,
}

pub(super) struct Candidate<'v> {
    /// Several, if the same edits mend them all.
    pub findings: Vec<&'v Finding>,
    pub stage: Stage,
    /// To the user's files, each once.
    pub edits: Vec<PlannedEdit>,
    /// What those should do to each unit, with the position of its target.
    pub intents: Vec<(Option<usize>, &'v TracedEdit)>,
}

impl Stage {
    pub const ALL: [Self; 3] = [Self::Rename, Self::Add, Self::Remove];

    fn of(edits: &[PlannedEdit]) -> Self {
        if edits.iter().all(PlannedEdit::is_removal) {
            Self::Remove
        } else if edits.iter().any(|edit| matches!(edit.change, Change::Rename(_))) {
            Self::Rename
        } else {
            Self::Add
        }
    }

    /// Whether an edit is made in this stage.
    pub fn makes(self, edit: &PlannedEdit) -> bool {
        edit.is_removal() == (self == Self::Remove)
    }
}

impl<'v> Candidate<'v> {
    /// `Ok(None)` if the fault has no fix.
    pub fn of(fault: &'v Fault) -> Result<Option<Self>, &'static str> {
        let mut intents = Vec::new();
        for occurrence in &fault.occurrences {
            if let Remedy::Withheld(reason) = occurrence.remedy {
                return Err(reason);
            }
            intents.extend(occurrence.remedy.edits().iter().map(|traced| (occurrence.target, traced)));
        }
        let edits = distinct(intents.iter().map(|(_, traced)| &traced.edit));
        match fault.finding.fix {
            _ if edits.is_empty() => Ok(None),
            None => Err(reason::REACHES_OTHERS),
            Some(_) if are_at_odds(&edits) => Err(reason::RESTLESS),
            Some(_) => Ok(Some(Self { findings: vec![&fault.finding], stage: Stage::of(&edits), edits, intents })),
        }
    }

    /// The edits that are made now.
    pub fn due(&self) -> impl Iterator<Item = &PlannedEdit> {
        self.edits.iter().filter(|edit| self.stage.makes(edit))
    }

    /// Makes one of those that have the same edits due, as when a link and its target have one fault.
    pub fn merge_twins(candidates: Vec<Self>) -> Vec<Self> {
        let (mut merged, mut positions) = (Vec::<Self>::new(), HashMap::new());
        for candidate in candidates {
            let position = *positions.entry(candidate.due().cloned().collect::<Vec<_>>()).or_insert(merged.len());
            let Some(twin) = merged.get_mut(position) else {
                merged.push(candidate);
                continue;
            };
            twin.findings.extend(candidate.findings);
            twin.intents.extend(candidate.intents);
            twin.edits = distinct(twin.edits.iter().chain(&candidate.edits));
        }
        merged
    }
}

fn distinct<'a>(edits: impl Iterator<Item = &'a PlannedEdit>) -> Vec<PlannedEdit> {
    let mut seen = HashSet::new();
    edits.filter(|edit| seen.insert(*edit)).cloned().collect()
}

/// Whether two of the edits give one field different values, or one lies in a string that the other's document holds.
fn are_at_odds(edits: &[PlannedEdit]) -> bool {
    let mut fields = HashSet::new();
    let mut sets = edits.iter().filter(|edit| matches!(edit.change, Change::Set(_) | Change::Remove));
    let mut documents: Vec<_> = edits.iter().map(PlannedEdit::document_id).collect();
    documents.sort_unstable();
    sets.any(|edit| !fields.insert((edit.document_id(), &edit.at)))
        || documents.windows(2).any(|pair| super::round::overlap(pair[0], pair[1]))
}
