//! Names those who share a change: "researcher in dev and prod", or "28 agents in prod".

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_core::changes::ChangeSubject;

use super::phrase::{Phrase, words};
use crate::output::count;
use crate::output::table::Cell;

/// More than this are counted, and not named.
const MAX_IN_HEADING: usize = 3;
const MAX_MEMBERS: usize = 60;

pub fn heading(subjects: &[ChangeSubject], are_agents: bool) -> Phrase {
    let places = by_name(subjects, are_agents);
    let names = match places.len() {
        ..=MAX_IN_HEADING => listed(places.keys().map(Cell::text).collect(), MAX_IN_HEADING),
        many => vec![words(count(many, if are_agents { "agent" } else { "object" }))],
    };
    let all: BTreeSet<_> = places.values().flatten().collect();
    [names, vec![words(" in ")], listed(all.into_iter().map(Cell::text).collect(), 2 * MAX_IN_HEADING)].concat()
}

/// Empty if the heading says it all.
pub fn members(subjects: &[ChangeSubject], are_agents: bool) -> Phrase {
    let places = by_name(subjects, are_agents);
    let are_alike = places.values().all(|own| Some(own) == places.values().next());
    let member = |(name, own): (&String, &BTreeSet<String>)| match are_alike {
        true => Cell::text(name),
        false => Cell::text(format!("{name} ({})", own.iter().cloned().collect::<Vec<_>>().join(", "))),
    };
    match are_alike && places.len() <= MAX_IN_HEADING {
        true => Vec::new(),
        false => listed(places.iter().map(member).collect(), MAX_MEMBERS),
    }
}

/// The places of each. A namespace or a source is named only where the rest does not tell two apart.
fn by_name(subjects: &[ChangeSubject], are_agents: bool) -> BTreeMap<String, BTreeSet<String>> {
    let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
    subjects.iter().for_each(|it| alike.entry((&it.name, &it.environment)).or_default().push(it));
    let mut places: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for subject in subjects {
        let ChangeSubject { name, namespace, environment, source, kind } = subject;
        let others = &alike[&(name, environment)];
        let place = match environment {
            Some(environment) if others.len() == 1 => environment.clone(),
            Some(environment) if others.iter().all(|it| it.source == *source) => format!("{environment} ({namespace})"),
            Some(environment) => format!("{environment} ({source})"),
            None => source.clone(),
        };
        places.entry(if are_agents { name.clone() } else { format!("{kind} {name}") }).or_default().insert(place);
    }
    places
}

/// "a, b and c", or "a, b and 7 more".
fn listed(mut items: Vec<Cell>, most: usize) -> Phrase {
    let more = items.split_off(items.len().min(most)).len();
    items.extend((more > 0).then(|| words(format!("{more} more"))));
    let (mut phrase, last) = (Vec::new(), items.len().saturating_sub(1));
    for (position, item) in items.into_iter().enumerate() {
        phrase.extend((position > 0).then(|| words(if position == last { " and " } else { ", " })));
        phrase.push(item);
    }
    phrase
}
