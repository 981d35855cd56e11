//! Tells equal changes once, with all who have them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{ChangeGroup, ChangeStatus, ChangeSubject, FieldChange, Restart};

/// Stands for each agent's own name, in a change that several have.
const OWN_NAME: &str = "{name}";

pub(super) struct SubjectChanges {
    pub subject: ChangeSubject,
    pub status: ChangeStatus,
    pub restart: Option<Restart>,
    pub changes: Vec<FieldChange>,
}

impl SubjectChanges {
    pub fn is_empty(&self) -> bool {
        self.status == ChangeStatus::Changed && self.changes.is_empty()
    }
}

/// Who has a change, by their positions, and the change as each has it.
type Holders<'a> = Vec<(usize, Option<&'a FieldChange>)>;

pub(super) fn group(mut all: Vec<SubjectChanges>) -> Vec<ChangeGroup> {
    all.sort_by(|a, b| a.subject.cmp(&b.subject));
    let mut by_change: BTreeMap<_, Holders<'_>> = BTreeMap::new();
    for (position, one) in all.iter().enumerate() {
        // What is added is told as a whole, and so is grouped as a whole.
        let general = |change| with_any_name(change, &one.subject.name);
        let whole: Vec<_> = one.changes.iter().filter(|_| one.status == ChangeStatus::Added).map(general).collect();
        for change in one.changes.iter().map(Some).chain(one.changes.is_empty().then_some(None)) {
            let holders = by_change.entry((one.status, one.restart, whole.clone(), change.map(general))).or_default();
            if holders.last().is_none_or(|(last, _)| *last != position) {
                holders.push((position, change));
            }
        }
    }

    let mut by_holders: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for ((status, restart, _, general), holders) in by_change {
        let is_same_for_all = holders.iter().all(|(_, change)| *change == holders[0].1);
        let change = if is_same_for_all { holders[0].1.cloned() } else { general };
        let positions: Vec<_> = holders.iter().map(|(position, _)| *position).collect();
        by_holders.entry((status, Reverse(positions.len()), positions, restart)).or_default().extend(change);
    }
    let group = |((status, _, positions, restart), changes): ((_, _, Vec<usize>, _), _)| {
        let subjects = positions.into_iter().map(|position| all[position].subject.clone()).collect();
        ChangeGroup { status, subjects, restart, changes }
    };
    by_holders.into_iter().map(group).collect()
}

fn with_any_name(change: &FieldChange, name: &str) -> FieldChange {
    let general = |text: &String| {
        let is_in_word = |c: char| c.is_alphanumeric();
        let (mut general, mut start) = (String::new(), 0);
        for (at, _) in text.match_indices(name).filter(|_| !name.is_empty()) {
            if !text[..at].ends_with(is_in_word) && !text[at + name.len()..].starts_with(is_in_word) {
                general.extend([&text[start..at], OWN_NAME]);
                start = at + name.len();
            }
        }
        general + &text[start..]
    };
    let [before, after] = [&change.before, &change.after].map(|value| value.as_ref().map(general));
    FieldChange { field: general(&change.field), before, after, ..*change }
}
