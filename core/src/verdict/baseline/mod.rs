//! The findings that a fleet already has, so that only new ones fail a build.
//!
//! Copies of an agent share fingerprints, so an entry excuses a finding only in its own environment: its target or, for plain
//! files, the copy of the agent that it is nearest to. An environment that is gone stands for one that is new.

mod homes;
mod piped;

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use self::homes::EarlierHomes;
use self::piped::PipedEntry;
use super::{Fault, Verdict};
use crate::engine::Finding;
use crate::syntax::{FieldErrors, Invalid, Severity, problem};
use crate::unit::Member;
use crate::verdict::report::{Report, TargetStatus};

/// Read from an earlier report's JSON, so there is no second format to keep.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    known: Vec<Known>,
    environments: Environments,
    homes: EarlierHomes,
}

#[derive(Clone, Debug, Deserialize)]
struct Known {
    fingerprint: String,
    #[serde(default)]
    file: String,
    #[serde(default)]
    severity: String,
    #[serde(default)]
    agent: Option<String>,
    #[serde(default)]
    targets: Vec<String>,
    #[serde(flatten)]
    piped: PipedEntry,
}

#[derive(Deserialize)]
struct Stored {
    version: u32,
    findings: Vec<Known>,
    #[serde(default)]
    agents: Vec<StoredAgent>,
    #[serde(default)]
    targets: Vec<StoredTarget>,
}

#[derive(Deserialize)]
struct StoredAgent {
    namespace: String,
    name: String,
    file: String,
}

#[derive(Deserialize)]
struct StoredTarget {
    name: String,
}

/// What standard input is called if the user gives it no name.
pub const UNNAMED_STREAM: &str = "<stdin>";

/// What a report does not say of its run.
struct Surroundings<'a> {
    /// Every target of the repository, asked about or not.
    targets: HashSet<&'a String>,
    streams: HashSet<&'a String>,
    /// The files that were read only to answer references.
    context: HashSet<&'a String>,
}

impl<'a> Surroundings<'a> {
    fn of(verdict: &'a Verdict) -> Self {
        let names = |is_wanted: fn(&Member) -> bool| -> HashSet<_> {
            verdict.checkout.listing.members().filter(|it| is_wanted(it)).map(|it| &it.file.source.name).collect()
        };
        Self {
            targets: verdict.targets.iter().filter(|target| !target.is_redundant).map(|target| &target.name).collect(),
            streams: names(|member| member.file.source.path.is_none()),
            // A file may answer references in one scope, and be judged in another.
            context: &names(|member| !member.is_reported()) - &names(Member::is_reported),
        }
    }
}

/// What one run checked.
#[derive(Clone, Debug, Default)]
struct Environments {
    /// The file of each copy of an agent, by `namespace/name`. Under no name are the files of all.
    copies: HashMap<Option<String>, Vec<String>>,
    targets: HashSet<String>,
}

impl Environments {
    fn new<'a>(agents: impl Iterator<Item = [&'a String; 3]>, targets: impl Iterator<Item = &'a String>) -> Self {
        let mut copies: HashMap<_, Vec<_>> = HashMap::new();
        for [namespace, name, file] in agents {
            for key in [Some(format!("{namespace}/{name}")), None] {
                copies.entry(key).or_default().push(file.clone());
            }
        }
        Self { copies, targets: targets.cloned().collect() }
    }

    fn copies_of(&self, agent: &Option<String>) -> &[String] {
        self.copies.get(agent).map_or(&[], Vec::as_slice)
    }

    /// The copy of an agent that a file belongs to.
    fn copy_for(&self, agent: &Option<String>, file: &str) -> Option<&String> {
        let shared = |copy: &&String| copy.split('/').zip(file.split('/')).take_while(|(a, b)| a == b).count();
        self.copies_of(agent).iter().max_by_key(shared)
    }
}

impl Baseline {
    /// # Errors
    /// The text is not the JSON of a report in a version that this release reads.
    pub fn parse(json: &str) -> Result<Self, Invalid> {
        let stored: Stored = problem::read_json(json.as_bytes(), problem::read)?;
        if stored.version != 1 {
            return Err(FieldErrors::one("version", "this release reads version 1 only", "").into());
        }
        let agents = stored.agents.iter().map(|agent| [&agent.namespace, &agent.name, &agent.file]);
        let environments = Environments::new(agents, stored.targets.iter().map(|target| &target.name));
        Ok(Self { homes: EarlierHomes::of(&stored), known: stored.findings, environments })
    }

    /// The verdict's report without the findings that are known. Each entry excuses one finding, so a second of the same kind
    /// is new. A finding that is known in some of its targets is left with the others.
    ///
    /// `is_another_file` tells whether a recorded file is still there, and is not the one that has the second name now.
    pub fn report_on(&self, verdict: &Verdict, is_another_file: &dyn Fn(&str, &str) -> bool) -> Report {
        self.compare(verdict, is_another_file).0
    }

    /// Also gives the positions of the entries that excused nothing, though what they are about was checked.
    pub(crate) fn compare(
        &self,
        verdict: &Verdict,
        is_another_file: &dyn Fn(&str, &str) -> bool,
    ) -> (Report, Vec<usize>) {
        let (mut report, scope) = (verdict.report(), &Surroundings::of(verdict));
        let agents = report.agents.iter().map(|agent| [&agent.namespace, &agent.name, &agent.file]);
        let now = Environments::new(agents, scope.targets.iter().copied());
        let mut matching = Matching {
            baseline: self,
            now: &now,
            scope,
            is_another_file,
            entries: self.by_key(),
            used: HashSet::new(),
        };
        let mut new: Vec<_> = std::mem::take(&mut report.findings).into_iter().zip(&verdict.faults).collect();
        // Matching those that stayed where they were first blames the right one.
        for may_have_moved in [false, true] {
            new.retain_mut(|(finding, fault)| !matching.excuses(finding, fault, may_have_moved));
        }
        report.baselined = verdict.faults.len() - new.len();
        for (mut finding, _) in new {
            let targets = &finding.targets;
            let is_in_target = |target: &String| targets.is_empty() || targets.contains(target);
            finding.agents.retain(|&agent| report.agents[agent].target.as_ref().is_none_or(is_in_target));
            report.findings.push(finding);
        }

        let built = report.targets.iter().filter(|target| target.status == TargetStatus::Built);
        let built: HashSet<_> = built.map(|target| &target.name).collect();
        let was_checked = |known: &Known| match self.environments.copy_for(&known.agent, &known.file) {
            _ if !known.targets.is_empty() => known.targets.iter().all(|target| built.contains(target)),
            _ if scope.context.contains(&known.file) => false,
            copy => copy.is_some_and(|copy| now.copies_of(&known.agent).contains(copy)),
        };
        let used: HashSet<_> = matching.used.iter().map(|(entry, _)| *entry).collect();
        let unused = self.known.iter().enumerate().filter(|(entry, known)| !used.contains(entry) && was_checked(known));
        let unused: Vec<_> = unused.map(|(entry, _)| entry).collect();
        report.baseline_unused = unused.len();
        (report, unused)
    }

    fn by_key(&self) -> HashMap<String, Vec<usize>> {
        let mut entries: HashMap<String, Vec<usize>> = HashMap::new();
        for (entry, known) in self.known.iter().enumerate() {
            let piped = known.targets.is_empty().then(|| known.piped.key()).flatten();
            for key in [known.fingerprint.clone()].into_iter().chain(piped) {
                entries.entry(key).or_default().push(entry);
            }
        }
        entries
    }
}

struct Matching<'a> {
    baseline: &'a Baseline,
    now: &'a Environments,
    scope: &'a Surroundings<'a>,
    is_another_file: &'a dyn Fn(&str, &str) -> bool,
    /// The positions of the entries, by fingerprint and by the key of one from a pipe.
    entries: HashMap<String, Vec<usize>>,
    /// Each entry that has excused something, with the target that it was used up for.
    used: HashSet<(usize, Option<String>)>,
}

impl Matching<'_> {
    fn excuses(&mut self, finding: &mut Finding, fault: &Fault, may_have_moved: bool) -> bool {
        if finding.targets.is_empty() {
            return self.use_entry(finding, fault, None, may_have_moved);
        }
        let mut targets = std::mem::take(&mut finding.targets);
        targets.retain(|target| !self.use_entry(finding, fault, Some(target), may_have_moved));
        finding.targets = targets;
        finding.targets.is_empty()
    }

    /// Uses up an entry that excuses the finding in `target`, if there is one.
    fn use_entry(&mut self, finding: &Finding, fault: &Fault, target: Option<&String>, may_have_moved: bool) -> bool {
        let in_target = fault
            .occurrences
            .iter()
            .map(|one| &one.finding)
            .filter(|one| target.is_some_and(|it| one.targets.contains(it)));
        let keys = [finding.fingerprint.clone()].into_iter().chain(in_target.filter_map(piped::key_of));
        let Baseline { known, homes, .. } = self.baseline;
        let earlier_keys = (!may_have_moved).then(|| homes.fingerprints_of(fault)).into_iter().flatten();
        let in_earlier_homes = earlier_keys.filter_map(|key| self.entries.get(&key)).flatten();
        let in_earlier_homes = in_earlier_homes.filter(|&&entry| homes.has_not_moved(&known[entry], fault));
        let entries = keys.filter_map(|key| self.entries.get(&key)).flatten().chain(in_earlier_homes);
        let mut uses = entries.flat_map(|&entry| {
            let known = &known[entry];
            let was_raised =
                finding.severity == Severity::Error && matches!(known.severity.as_str(), "warning" | "info");
            let uses = if was_raised { Vec::new() } else { self.uses(known, finding, target, may_have_moved) };
            uses.into_iter().map(move |used_for| (entry, used_for))
        });
        let free = uses.find(|one| !self.used.contains(one));
        free.is_some_and(|free| self.used.insert(free))
    }

    /// The ways in which an entry could excuse the finding, each as the target that it would be used up for.
    fn uses(
        &self,
        known: &Known,
        finding: &Finding,
        target: Option<&String>,
        may_have_moved: bool,
    ) -> Vec<Option<String>> {
        if let Some(target) = target.filter(|_| !known.targets.is_empty()) {
            let is_new = may_have_moved && !self.baseline.environments.targets.contains(target);
            let stands_for_it = |old: &&String| *old == target || (is_new && !self.now.targets.contains(*old));
            return known.targets.iter().filter(stands_for_it).cloned().map(Some).collect();
        }
        // An entry without targets was made from the file as it is written, and so holds for every target that uses it.
        match known.file == finding.location.file {
            true => vec![target.cloned()],
            false if may_have_moved && self.has_moved(known, finding, target.is_none()) => vec![None],
            false => Vec::new(),
        }
    }

    fn has_moved(&self, known: &Known, finding: &Finding, is_plain: bool) -> bool {
        let (then, file) = (&self.baseline.environments, &finding.location.file);
        let is_stream = self.scope.streams.contains(file);
        if is_stream && file != UNNAMED_STREAM && known.file != UNNAMED_STREAM {
            return false;
        }
        let copies = then.copy_for(&known.agent, &known.file).zip(self.now.copy_for(&finding.agent, file));
        copies.is_none_or(|(old, new)| {
            let is_replaced = !self.now.copies_of(&finding.agent).contains(old)
                && !then.copies_of(&known.agent).contains(new)
                && (is_stream || !(self.is_another_file)(old, new));
            is_replaced || (is_plain && old == new)
        })
    }
}
