//! Makes as many of a set of fixes as can be made together, each whole or not at all.
//!
//! A document is read back once for all its edits, not once for each. Most faults point at the edit that made them. For the
//! rest, the fixes to the object are halved until one is left, in all objects at once.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::candidate::{Candidate, Stage};
use super::draft::{Complaint, Draft};
use super::faults::object_of;
use super::{lines, reason};
use crate::judge::{DocumentId, PlannedEdit, Syntax};
use crate::parallel::map_each;
use crate::store::FileId;
use crate::syntax::edit::rewrite::EditRequest;
use crate::syntax::{Change, Path, Step};

/// What became of a fix.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    /// At the end of a round: another fix has changed the same place, so this one must be planned anew.
    Waiting,
    OnTrial,
    Made,
    Withheld(&'static str),
}

pub(super) struct Edited {
    /// One for each fix.
    pub progress: Vec<Progress>,
    /// The new text of each file that was edited.
    pub texts: BTreeMap<FileId, String>,
}

/// Before the last stage, a fix's removals must be possible, but are not made.
pub(super) fn run(candidates: &[&Candidate<'_>], stage: Stage) -> Edited {
    let mut round = Round {
        fixes: &candidates.iter().map(|candidate| &candidate.edits[..]).collect::<Vec<_>>(),
        stage,
        states: vec![Progress::Waiting; candidates.len()],
        spellings: HashMap::new(),
        documents: BTreeMap::new(),
    };
    while round.put_on_trial() {
        while !round.passes() {}
        round.states.iter_mut().filter(|state| **state == Progress::OnTrial).for_each(|state| *state = Progress::Made);
    }
    Edited { texts: round.texts(), progress: round.states }
}

/// Whether one document lies in another, as an inline patch does. The first must not start later.
pub(super) fn overlap(first: DocumentId, second: DocumentId) -> bool {
    first != second && first.0 == second.0 && second.1 < first.2
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct EditId {
    fix: usize,
    position: usize,
}

struct Round<'a> {
    fixes: &'a [&'a [PlannedEdit]],
    stage: Stage,
    states: Vec<Progress>,
    /// How often each edit has read back as another value.
    spellings: HashMap<EditId, usize>,
    /// The last edits to each document that read back rightly, and the text that they gave.
    documents: BTreeMap<DocumentId, (Vec<EditId>, String)>,
}

impl<'a> Round<'a> {
    fn edit(&self, id: EditId) -> &'a PlannedEdit {
        &self.fixes[id.fix][id.position]
    }

    /// Takes up every waiting fix that crosses no other. Says whether there was any.
    fn put_on_trial(&mut self) -> bool {
        let claims = |fix: usize| self.fixes[fix].iter().filter_map(claim);
        let made = (0..self.fixes.len()).filter(|&fix| self.states[fix] == Progress::Made);
        let documents = |fix: usize| self.fixes[fix].iter().map(PlannedEdit::document_id);
        let mut claimed: HashSet<_> = made.clone().flat_map(claims).collect();
        let mut opened: BTreeSet<_> = made.flat_map(documents).collect();
        for (fix, state) in self.states.iter_mut().enumerate() {
            let is_nested = |id| {
                opened.range(..id).next_back().is_some_and(|&before| overlap(before, id))
                    || opened.range(id..).next().is_some_and(|&after| overlap(id, after))
            };
            let is_crossed = || claims(fix).any(|claim| claimed.contains(&claim)) || documents(fix).any(is_nested);
            if *state == Progress::Waiting && !is_crossed() {
                opened.extend(documents(fix));
                claimed.extend(claims(fix));
                *state = Progress::OnTrial;
            }
        }
        self.states.contains(&Progress::OnTrial)
    }

    /// Tries the fixes on trial together with those that are made. If that fails, fewer are on trial afterwards,
    /// or one has moved on to another spelling.
    fn passes(&mut self) -> bool {
        let edits = self.edits_by_document();
        self.documents.retain(|place, (passed, _)| edits.get(place) == Some(passed));
        let mut failures = Vec::new();
        let untried = edits.into_iter().filter(|(place, _)| !self.documents.contains_key(place));
        for (result, place, edits) in map_each(untried, |(place, edits)| (self.try_edits(&edits), place, edits)) {
            match result {
                Ok(text) => drop(self.documents.insert(place, (edits, text))),
                Err(complaints) => failures.push((edits, complaints)),
            }
        }
        let on_trial: Vec<_> = self.states.iter().map(|state| *state == Progress::OnTrial).collect();
        for (edits, complaints) in &failures {
            self.assign_blame(edits, complaints, &on_trial);
        }
        failures.is_empty()
    }

    fn edits_by_document(&self) -> BTreeMap<DocumentId, Vec<EditId>> {
        let mut documents: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (fix, edits) in self.fixes.iter().enumerate() {
            if matches!(self.states[fix], Progress::OnTrial | Progress::Made) {
                for (position, edit) in edits.iter().enumerate() {
                    documents.entry(edit.document_id()).or_default().push(EditId { fix, position });
                }
            }
        }
        documents
    }

    /// `edits` are those of one document.
    fn try_edits(&self, edits: &[EditId]) -> Result<String, Vec<Complaint>> {
        let request = |id: &EditId| {
            let PlannedEdit { at, change, .. } = self.edit(*id);
            EditRequest { at, change, spelling: self.spellings.get(id).copied().unwrap_or(0) }
        };
        let (first, requests) = (self.edit(edits[0]), edits.iter().map(request).collect::<Vec<_>>());
        let (text, is_removing) = (&first.file.source.text[first.document.clone()], self.stage == Stage::Remove);
        match first.syntax {
            Syntax::Yaml => {
                Draft::read(text).ok_or_else(|| Complaint::unreadable(&requests))?.edit(&requests, is_removing)
            }
            Syntax::Template => lines::edit_template(first, &requests, is_removing),
            Syntax::Dotenv => Ok(lines::edit_env_file(text, &requests)),
        }
    }

    /// Acts on the complaints about one document. Only a fix that was on trial can be to blame: the others have passed.
    fn assign_blame(&mut self, edits: &[EditId], complaints: &[Complaint], on_trial: &[bool]) {
        let (mut garbled, mut settled, mut unclear) = (HashSet::new(), HashSet::new(), Vec::new());
        let object = |round: &Self, edit: usize| object_of(&round.edit(edits[edit]).at);
        for complaint in complaints {
            match *complaint {
                Complaint::Refused { edit, reason } if on_trial[edits[edit].fix] => {
                    self.withhold(edits[edit].fix, reason);
                    settled.insert(Some(object(self, edit)));
                }
                Complaint::Garbled { edit } if on_trial[edits[edit].fix] => {
                    garbled.insert(edits[edit]);
                    settled.insert(Some(object(self, edit)));
                }
                Complaint::Refused { edit, reason } => unclear.push((Some(object(self, edit)), reason)),
                Complaint::Garbled { edit } => unclear.push((Some(object(self, edit)), reason::SIDE_EFFECT)),
                Complaint::Object { ref object, reason } => unclear.push((Some(object), reason)),
                Complaint::Document { reason } => unclear.push((None, reason)),
            }
        }
        garbled.into_iter().for_each(|edit| *self.spellings.entry(edit).or_default() += 1);

        let suspects = self.suspects(edits, on_trial);
        for (scope, reason) in unclear {
            let scope = scope.filter(|object| suspects.contains_key(&Some(object)));
            if let Some(fixes) = suspects.get(&scope).filter(|_| settled.insert(scope)) {
                self.halve(fixes, reason);
            }
        }
    }

    /// The fixes on trial by the object that they edit, and under `None` those of the whole document.
    fn suspects(&self, edits: &[EditId], on_trial: &[bool]) -> HashMap<Option<&'a [Step]>, Vec<usize>> {
        let mut suspects: HashMap<_, Vec<_>> = HashMap::new();
        for &edit in edits.iter().filter(|edit| on_trial[edit.fix]) {
            for scope in [None, Some(object_of(&self.edit(edit).at))] {
                suspects.entry(scope).or_default().push(edit.fix);
            }
        }
        suspects.values_mut().for_each(Vec::dedup);
        suspects
    }

    /// A lone suspect is to blame. Of several, half wait for a later trial.
    fn halve(&mut self, suspects: &[usize], reason: &'static str) {
        if let [fix] = *suspects {
            return self.withhold(fix, reason);
        }
        for &fix in &suspects[suspects.len() / 2..] {
            if self.states[fix] == Progress::OnTrial {
                self.states[fix] = Progress::Waiting;
            }
        }
    }

    fn withhold(&mut self, fix: usize, reason: &'static str) {
        if !matches!(self.states[fix], Progress::Withheld(_)) {
            self.states[fix] = Progress::Withheld(reason);
        }
    }

    /// Puts the edited documents back among the others of their files.
    fn texts(&self) -> BTreeMap<FileId, String> {
        let mut begun: BTreeMap<FileId, (String, &str, usize)> = BTreeMap::new();
        for (&(file, start, end), (edits, document)) in &self.documents {
            let old = self.edit(edits[0]).file.source.text.as_str();
            let (text, _, copied) = begun.entry(file).or_insert((String::new(), old, 0));
            text.extend([&old[*copied..start], document]);
            *copied = end;
        }
        begun.into_iter().map(|(file, (text, old, copied))| (file, text + &old[copied..])).collect()
    }
}

/// The place that only one fix of a round may change. For a rename, it is the new key.
fn claim(edit: &PlannedEdit) -> Option<(DocumentId, Path)> {
    let mut at = edit.at.clone();
    match edit.change {
        Change::Set(_) | Change::Remove => {}
        Change::Rename(key) => *at.0.last_mut()? = Step::Key(key.into()),
        Change::Push(_) | Change::AddDocument(_) => return None,
    }
    Some((edit.document_id(), at))
}
