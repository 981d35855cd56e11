//! What the targets leave to be judged as it is written.

use std::collections::{HashMap, HashSet};

use super::Ruling;
use crate::targets::{BuildState, Target};
use crate::unit::Member;

/// How a file that a target uses is judged. Of several targets' answers, the first in this order counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Treatment {
    /// Only through the target, which was built.
    ByTarget,
    /// Not at all: the target was not built, and has no sign of an agent.
    OtherTeams,
    /// Only for what no patch can mend: the target was not built, and changes its files.
    Patched,
    /// In full: the target was not built, but deploys its files as they are.
    AsWritten,
}

/// By the path of each file that a target uses.
#[derive(Default)]
pub(crate) struct Coverage(HashMap<String, Treatment>);

impl Coverage {
    pub(super) fn of(targets: &[Target], rulings: &[Ruling]) -> Self {
        let suspects: HashSet<_> = rulings.iter().filter(|one| one.may_hold_agent).map(|one| one.target).collect();
        let mut by_path: HashMap<String, Treatment> = HashMap::new();
        for (position, target) in targets.iter().enumerate().filter(|(_, target)| target.is_in_scope()) {
            let own = match target.state {
                _ if target.is_unchanged => Treatment::ByTarget,
                BuildState::Built(_) | BuildState::Unasked => Treatment::ByTarget,
                _ if !suspects.contains(&Some(position)) => Treatment::OtherTeams,
                _ if target.inputs.is_changed => Treatment::Patched,
                _ => Treatment::AsWritten,
            };
            for path in target.inputs.used.difference(&target.inputs.documents) {
                by_path.entry(path.clone()).and_modify(|known| *known = own.min(*known)).or_insert(own);
            }
        }
        Self(by_path)
    }

    /// `None` if no target that is asked about uses the file.
    pub fn of_path(&self, path: Option<&str>) -> Option<Treatment> {
        self.0.get(path?).copied()
    }

    /// Likewise, and `None` for a file that is not asked about.
    pub fn of_member(&self, member: &Member) -> Option<Treatment> {
        self.of_path(member.file.source.path.as_deref()).filter(|_| member.is_reported())
    }
}
