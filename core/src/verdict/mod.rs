//! The verdict: the units, their agents, and each finding with the agents and units that it holds in. Every output is a view of it.

mod advice;
mod agents;
mod baseline;
mod built;
mod chart_secrets;
mod checkout;
mod coverage;
mod doubts;
mod failure;
pub(crate) mod masking;
mod merge;
mod plain;
mod quoting;
mod remedy;
mod report;
mod roster;
mod skaffold;
mod spelling;
mod suspicion;
mod target_findings;
mod unused;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub(crate) use agents::{JudgedAgent, Render};
pub use baseline::{Baseline, UNNAMED_STREAM};
pub use checkout::Refusal;
pub(crate) use checkout::{Checkout, Focus, Listing};
pub(crate) use coverage::{Coverage, Treatment};
pub use masking::Masks;
pub(crate) use remedy::{Remedy, TracedEdit};
pub use report::{Conclusion, Report, TargetStatus, TargetSummary, census};
pub use roster::Roster;
pub(crate) use unused::UnusedValues;

use crate::engine::{Finding, Unplaced};
use crate::judge::PassedOver;
use crate::spec::Profile;
use crate::store::{FileId, Source, StoredFile};
use crate::targets::{Output, Target};
use crate::unit::Unit;

pub struct Verdict {
    pub masks: Masks,
    /// The profiles that cannot be used. Nothing under them was checked.
    pub refused: Vec<Refusal>,
    pub(crate) checkout: Checkout,
    pub(crate) targets: Vec<Target>,
    pub(crate) units: Vec<Unit>,
    pub(crate) coverage: Arc<Coverage>,
    /// By file, line and column.
    pub(crate) faults: Vec<Fault>,
    pub(crate) waived: usize,
    /// A document is not listed beside what it was rendered to.
    pub(crate) agents: Vec<JudgedAgent>,
    pub(crate) renders: Vec<Render>,
    pub(crate) passed_over: Vec<PassedOver>,
    /// For each object of each agent in plain files: the file of the workload, and the name of the object's file.
    pub(crate) files_of_agents: Vec<(Arc<StoredFile>, String)>,
    /// The files that targets' findings point into.
    pub(crate) traced_sources: Vec<Arc<Source>>,
}

/// One finding, wherever it holds.
pub(crate) struct Fault {
    pub finding: Finding,
    pub occurrences: Vec<Occurrence>,
}

/// A finding in one unit, or on one target that has none.
pub(crate) struct Occurrence {
    /// It points at the text to change.
    pub finding: Finding,
    pub is_waived: bool,
    /// Set if the namespace in its fingerprint is the profile's, for want of one in the file.
    pub unplaced: Option<Unplaced>,
    /// The position of its target.
    pub target: Option<usize>,
    /// The file of the unit that holds it.
    pub file: Option<FileId>,
    pub object: Option<ObjectId>,
    pub agents: Vec<ObjectId>,
    pub remedy: Remedy,
}

/// An object among those of all units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectId {
    pub unit: usize,
    pub object: usize,
}

/// A judgement in terms of the user's files, or what is said of a target that was not built.
#[derive(Default)]
struct Ruling {
    target: Option<usize>,
    occurrences: Vec<Occurrence>,
    agents: Vec<JudgedAgent>,
    passed_over: Vec<PassedOver>,
    files_of_agents: Vec<(Arc<StoredFile>, String)>,
    /// Set if its target was not built, and has some sign of an agent.
    may_hold_agent: bool,
    /// The files that its findings were traced into, and the texts in them that must not be shown.
    sources: Vec<Arc<Source>>,
    secrets: Vec<String>,
}

impl Occurrence {
    /// One that is about no object of a unit.
    fn apart(finding: Finding, target: Option<usize>) -> Self {
        Self {
            finding,
            is_waived: false,
            unplaced: None,
            target,
            file: None,
            object: None,
            agents: Vec::new(),
            remedy: Remedy::None,
        }
    }
}

impl Verdict {
    fn new(
        checkout: Checkout,
        targets: Vec<Target>,
        units: Vec<Unit>,
        coverage: Arc<Coverage>,
        rulings: Vec<Ruling>,
        refused: Vec<Refusal>,
    ) -> Self {
        let mut all = Ruling::default();
        for ruling in rulings {
            all.occurrences.extend(ruling.occurrences);
            all.agents.extend(ruling.agents);
            all.passed_over.extend(ruling.passed_over);
            all.files_of_agents.extend(ruling.files_of_agents);
            all.sources.extend(ruling.sources);
            all.secrets.extend(ruling.secrets);
        }
        let (mut faults, waived) = merge::faults(all.occurrences);
        let renders = agents::renders(&all.agents);
        let agents = agents::list(all.agents, &renders, &mut faults);
        let (passed_over, files_of_agents) = (all.passed_over, all.files_of_agents);
        let (masks, traced_sources) = (Masks::new(all.secrets), all.sources);
        Self {
            masks,
            refused,
            checkout,
            targets,
            units,
            coverage,
            faults,
            waived,
            agents,
            renders,
            passed_over,
            files_of_agents,
            traced_sources,
        }
    }

    /// The files that findings point into, with the text that they were found in.
    pub fn sources(&self) -> Vec<Arc<Source>> {
        let findings = self.faults.iter().map(|fault| &fault.finding);
        let places = findings.flat_map(|it| it.related.iter().map(|related| &related.location).chain([&it.location]));
        let mut names: HashSet<_> = places.map(|place| &place.file).collect();
        let listed =
            self.checkout.listing.members().map(|member| self.checkout.store.current(&member.file).source.clone());
        self.traced_sources.iter().cloned().chain(listed).filter(|source| names.remove(&source.name)).collect()
    }

    /// The profile of each unit.
    pub fn profiles(&self) -> impl Iterator<Item = &Profile> {
        let mut seen = HashSet::new();
        self.units.iter().filter(move |unit| seen.insert(Arc::as_ptr(&unit.profile))).map(|unit| &*unit.profile)
    }

    /// The names of the files whose targets were not built, and which were therefore judged in part or not at all.
    pub fn unbuilt(&self) -> Vec<String> {
        let is_unbuilt = |treatment| matches!(treatment, Some(Treatment::OtherTeams | Treatment::Patched));
        let members = self.checkout.listing.members().filter(|member| is_unbuilt(self.coverage.of_member(member)));
        members.map(|member| member.file.source.name.clone()).collect()
    }

    /// Judges some plain files again, and gives their findings.
    pub(crate) fn findings_of(&self, unit: &Unit) -> Vec<Finding> {
        let ruling = plain::rule(&self.checkout.store, 0, unit, &self.coverage, None);
        merge::faults(ruling.occurrences).0.into_iter().map(|fault| fault.finding).collect()
    }

    /// By their names, the outputs of the targets in which no finding has a fix.
    fn settled_outputs(&self) -> HashMap<&str, &Output> {
        let occurrences = self.faults.iter().flat_map(|fault| &fault.occurrences);
        let open: HashSet<_> =
            occurrences.filter(|it| !matches!(it.remedy, Remedy::None)).map(|it| it.target).collect();
        let settled =
            self.targets.iter().enumerate().filter(|(position, it)| it.is_wanted() && !open.contains(&Some(*position)));
        settled.filter_map(|(_, target)| Some((target.name.as_str(), target.output()?))).collect()
    }
}
