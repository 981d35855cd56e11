//! Who uses each file, and whether an edit to it can be proven for all of them.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use super::candidate::Candidate;
use super::reason;
use super::strays::{Strays, removes_variable};
use super::unrendered::Unrendered;
use crate::judge::PlannedEdit;
use crate::store::{FileId, Source, paths};
use crate::targets::{BuildState, Target};
use crate::verdict::{Treatment, Verdict};

pub(super) struct Users<'v> {
    verdict: &'v Verdict,
    /// The positions of the targets that use a file.
    targets: HashMap<FileId, Vec<usize>>,
    /// The files that an ApplicationSet, or a kustomization that fails, may deploy in a way that no build shows.
    within_reach: HashSet<FileId>,
    /// A file under each name that it was listed by.
    names: HashMap<FileId, Vec<&'v Source>>,
    /// The names of the files with an object of an agent that is deployed as it is written.
    of_plain_agents: HashSet<&'v str>,
    strays: OnceLock<Strays<'v>>,
    unrendered: Unrendered<'v>,
}

impl<'v> Users<'v> {
    pub fn new(verdict: &'v Verdict) -> Self {
        let mut targets = HashMap::<_, Vec<_>>::new();
        for (position, target) in verdict.targets.iter().enumerate().filter(|(_, target)| !target.is_redundant) {
            for file in target.inputs.used_files(&verdict.checkout.store) {
                targets.entry(file).or_default().push(position);
            }
        }
        let mut names: HashMap<_, Vec<_>> = HashMap::new();
        for member in verdict.checkout.listing.members() {
            names.entry(member.file.id).or_default().push(&*member.file.source);
        }
        let (of_plain_agents, strays) = Default::default();
        let (within_reach, unrendered) = (within_reach(verdict), Unrendered::of(verdict));
        let mut users = Self { verdict, targets, within_reach, names, of_plain_agents, strays, unrendered };
        let plain =
            verdict.files_of_agents.iter().filter(|(workload, _)| users.is_plain(workload.id, &workload.source));
        users.of_plain_agents = plain.map(|(_, name)| name.as_str()).collect();
        users
    }

    /// Whether a file is deployed as it is written, under this name.
    fn is_plain(&self, id: FileId, source: &Source) -> bool {
        let uses_it = |target: &Target| source.path.as_ref().is_some_and(|path| target.inputs.used.contains(path));
        self.verdict.coverage.of_path(source.path.as_deref()) == Some(Treatment::AsWritten)
            || !self.targets_of(id).any(|position| uses_it(&self.verdict.targets[position]))
    }

    pub fn targets_of(&self, file: FileId) -> impl Iterator<Item = usize> {
        self.targets.get(&file).into_iter().flatten().copied()
    }

    /// Why the edits of a candidate cannot be shown to suit a user that has no build to compare.
    pub fn objection(&self, candidate: &Candidate<'_>) -> Option<&'static str> {
        let strays = || self.strays.get_or_init(|| Strays::of(self.verdict, &self.of_plain_agents));
        let mut intents = candidate.intents.iter().map(|(_, traced)| &traced.intent);
        let objection = candidate.due().find_map(|edit| self.objection_to(edit, candidate));
        objection.or_else(|| intents.any(|it| removes_variable(it) && strays().may_serve(it)).then_some(reason::STRAY))
    }

    fn objection_to(&self, edit: &PlannedEdit, candidate: &Candidate<'_>) -> Option<&'static str> {
        let id = edit.file.id;
        let in_plain_files =
            candidate.intents.iter().filter(|(target, traced)| target.is_none() && traced.edit == *edit);
        let wanted_as: HashSet<_> = in_plain_files.map(|(_, traced)| &traced.edit.file.source.name).collect();
        let is_plain_edit = !wanted_as.is_empty();

        // A target that only lists its files gets just what was judged of them.
        let is_unknown = |target: &Target| target.output().is_none() && (target.inputs.is_changed || !is_plain_edit);
        if self.targets_of(id).any(|position| is_unknown(&self.verdict.targets[position]))
            || (self.within_reach.contains(&id) && !is_plain_edit)
        {
            return Some(reason::UNPROVEN);
        }
        let users = self.targets_of(id).map(|position| &self.verdict.targets[position]);
        if let Some(reason) = self.unrendered.objection(edit, users) {
            return Some(reason);
        }
        let is_user = |source: &&&Source| {
            self.of_plain_agents.contains(&*source.name) || (is_plain_edit && self.is_plain(id, source))
        };
        let unwilling = self.names.get(&id)?.iter().filter(is_user).find(|source| !wanted_as.contains(&source.name))?;
        Some(if unwilling.name == edit.file.source.name { reason::REACHES_PLAIN } else { reason::LINKED })
    }
}

fn within_reach(verdict: &Verdict) -> HashSet<FileId> {
    let deployed = || verdict.targets.iter().filter(|target| !target.is_redundant);
    let listed: HashSet<_> = verdict.targets.iter().filter(|it| it.is_in_profile()).map(|it| &it.folder).collect();
    let is_unlisted_chart = |target: &Target| target.local_release().is_some() && !listed.contains(&target.folder);

    let mut files = HashSet::new();
    for unbuilt in deployed().filter(|target| target.output().is_none() && !target.reach.is_empty()) {
        let (has_failed, has_patches) =
            (matches!(unbuilt.state, BuildState::Failed(_)), adds_to_kustomization(unbuilt));
        // Under an ApplicationSet that adds nothing, a kustomization builds as it does alone. What the set makes of a chart
        // is known only where a profile lists that.
        let may_differ = |other: &Target| unbuilt.may_deploy(other) && (has_failed || is_unlisted_chart(other));
        // The folder may be a base, which is built only as a part of other targets.
        let is_reached = |path: &String| unbuilt.reach.iter().any(|top| paths::below(path, top).is_some());
        let may_be_patched = |other: &Target| has_patches && other.inputs.used.iter().any(is_reached);
        for other in deployed().filter(|other| may_differ(other) || may_be_patched(other)) {
            files.extend(other.inputs.used_files(&verdict.checkout.store));
        }
    }
    files
}

/// Whether an ApplicationSet has patches or the like for what it builds.
fn adds_to_kustomization(target: &Target) -> bool {
    target
        .definition
        .iter()
        .flat_map(|definition| definition.node().descendants())
        .any(|node| node.key() == "kustomize")
}
