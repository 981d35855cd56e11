//! Keeps a baseline through a change of the profile's `namespace`.
//!
//! That namespace is in the fingerprints of a file that names none. A report does not say what it was, so each that it may
//! have been is tried.

use std::collections::{BTreeSet, HashSet};

use super::{Known, Stored};
use crate::rules::namespace;
use crate::spec::Profile;
use crate::verdict::Fault;

#[derive(Clone, Debug, Default)]
pub(super) struct EarlierHomes {
    candidates: BTreeSet<String>,
    /// The objects whose namespace was said to be assumed, each as its kind, namespace and name.
    assumed: HashSet<[String; 3]>,
}

impl EarlierHomes {
    pub fn of(stored: &Stored) -> Self {
        let of_agents = stored.agents.iter().map(|agent| agent.namespace.clone());
        let warnings = stored.findings.iter().filter(|known| known.piped.rule == namespace::RULE.id);
        Self {
            candidates: of_agents.chain([Profile::default().namespace]).collect(),
            assumed: warnings.filter_map(|known| known.piped.object()).map(|object| object.map(Into::into)).collect(),
        }
    }

    /// None unless the fault's file names no namespace.
    pub fn fingerprints_of(&self, fault: &Fault) -> impl Iterator<Item = String> {
        let unplaced = fault.occurrences.iter().find_map(|one| one.unplaced.as_ref());
        self.candidates.iter().filter_map(move |home| Some(unplaced?.fingerprint_in(home)))
    }

    /// Whether the entry's object has stayed where it was: its namespace was assumed then too, or a target still gives it the same.
    pub fn has_not_moved(&self, known: &Known, fault: &Fault) -> bool {
        let Some(then) = known.piped.object() else { return false };
        let mut objects = fault.occurrences.iter().filter_map(|one| one.finding.object.as_ref());
        self.assumed.contains(&then.map(String::from))
            || objects.any(|now| [&now.kind, &now.namespace, &now.name] == then)
    }
}
