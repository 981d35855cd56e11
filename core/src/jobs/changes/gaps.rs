//! What could not be built or read on either side. Its agents would seem to be added or removed, and are left out.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::side::{Deployable, DiffSide};
use super::{ChangeReport, NotCompared};
use crate::engine::Finding;
use crate::rules::{self, syntax};
use crate::store::node_ref::NodeRef;
use crate::syntax::show;
use crate::targets::{BuildState, Target, ancestors, references};
use crate::verdict::Verdict;

pub(super) struct Gaps {
    pub listed: Vec<NotCompared>,
    /// The names of the targets and files that only one side could build or read.
    one_sided: HashSet<String>,
}

impl Gaps {
    pub fn of(verdicts: &[Verdict; 2], reached: &HashSet<String>) -> Self {
        let mut sides: BTreeMap<_, [bool; 2]> = BTreeMap::new();
        for (side, verdict) in verdicts.iter().enumerate() {
            let gaps = in_findings(verdict, reached).chain(in_profiles(verdict));
            gaps.chain(unspoken(verdict, &verdicts[1 - side]))
                .for_each(|gap| sides.entry(gap).or_default()[side] = true);
        }
        sides.extend(same_archives(verdicts).map(|gap| (gap, [true, true])));
        let listed =
            sides.into_iter().map(|((source, reason), [before, after])| NotCompared { source, before, after, reason });
        let [before, after] = verdicts.each_ref().map(unread);
        let mut one_sided = &before ^ &after;
        one_sided.extend([0, 1].into_iter().flat_map(|side| never_found(&verdicts[side], &verdicts[1 - side])));
        Self { listed: listed.collect(), one_sided }
    }

    pub fn leave_out(&self, sides: &mut [DiffSide; 2]) {
        let is_affected =
            |one: &Deployable| one.files.iter().chain([&one.subject.source]).any(|it| self.one_sided.contains(it));
        // With its ConfigMap's file broken, an agent has that file on one side only.
        let affected = sides.iter().flat_map(|side| &side.agents).filter(|agent| is_affected(agent));
        let affected: HashSet<_> =
            affected.map(|agent| (agent.subject.source.clone(), agent.subject.name.clone())).collect();
        for side in sides {
            side.agents.retain(|agent| !affected.contains(&(agent.subject.source.clone(), agent.subject.name.clone())));
            side.others.retain(|object| !is_affected(object));
        }
    }

    /// Whether the other side could not have had a finding in this target or file.
    pub fn hides(&self, source: &str) -> bool {
        self.one_sided.contains(source)
    }
}

/// Those of a repository that is the later side, and is compared whole.
pub(in crate::jobs) fn gaps_of(verdict: &Verdict) -> Vec<NotCompared> {
    let files = verdict.faults.iter().map(|fault| fault.finding.location.file.clone()).collect();
    let gaps = in_findings(verdict, &files).chain(in_profiles(verdict));
    gaps.map(|(source, reason)| NotCompared { source, before: false, after: true, reason }).collect()
}

pub(super) fn is_gap(finding: &Finding) -> bool {
    rules::reports_gap(finding.rule)
}

/// Each as its source and its reason.
fn in_findings(verdict: &Verdict, reached: &HashSet<String>) -> impl Iterator<Item = (String, String)> {
    let gaps = verdict.faults.iter().map(|fault| &fault.finding).filter(|finding| is_gap(finding));
    gaps.flat_map(|finding| {
        let file = Some(&finding.location.file).filter(|file| finding.targets.is_empty() && reached.contains(*file));
        finding.targets.iter().chain(file).map(|source| (source.clone(), finding.message.clone()))
    })
}

fn in_profiles(verdict: &Verdict) -> impl Iterator<Item = (String, String)> {
    let reason = "the profile is invalid, so its files were not checked";
    verdict.refused.iter().map(move |refusal| (refusal.error.file().to_owned(), reason.to_owned()))
}

/// The targets that have an agent on the other side, and here no output and no finding to say so.
fn unspoken<'a>(verdict: &'a Verdict, other: &'a Verdict) -> impl Iterator<Item = (String, String)> {
    let spoken: HashSet<_> =
        verdict.faults.iter().filter(|it| is_gap(&it.finding)).flat_map(|it| &it.finding.targets).collect();
    let with_agents: HashSet<_> = other.agents.iter().filter_map(|agent| agent.name.target.as_ref()).collect();
    let unspoken =
        unbuilt(verdict).filter(move |target| with_agents.contains(&target.name) && !spoken.contains(&target.name));
    unspoken.map(|target| (target.name.clone(), "it could not be built".into()))
}

fn unbuilt(verdict: &Verdict) -> impl Iterator<Item = &Target> {
    let is_unbuilt = |target: &Target| matches!(target.state, BuildState::Failed(_) | BuildState::NotBuilt(..));
    verdict.targets.iter().filter(move |target| target.is_wanted() && is_unbuilt(target))
}

/// The names of the targets that have no output and of their files, and of the files that were not read.
fn unread(verdict: &Verdict) -> HashSet<String> {
    let store = &verdict.checkout.store;
    let has_no_profile = |target: &&Target| target.is_wanted() && store.profile(&target.folder).is_err();
    let mut names = HashSet::new();
    for target in unbuilt(verdict).chain(verdict.targets.iter().filter(has_no_profile)) {
        names.insert(target.name.clone());
        names.extend(target.inputs.used.iter().filter_map(|path| Some(store.get(path)?.source.name.clone())));
    }
    let broken = verdict.faults.iter().filter(|fault| fault.finding.rule == syntax::RULE.id);
    names.extend(broken.map(|fault| fault.finding.location.file.clone()));
    names.extend(verdict.refused.iter().flat_map(|refusal| refusal.files.clone()));
    names
}

/// The names of the other side's targets that an unbuilt target would have defined here, and of what stands in for them.
fn never_found(verdict: &Verdict, other: &Verdict) -> Vec<String> {
    let written_in = |target: &Target| target.definition.as_ref().and_then(NodeRef::path).map(String::from);
    let (names, files): (HashSet<_>, HashSet<_>) = unbuilt(verdict).map(|it| (&it.name, written_in(it))).unzip();
    let here: HashSet<_> = verdict.targets.iter().map(|target| &target.name).collect();
    let is_lost = |target: &&Target| {
        let mut above = ancestors(&other.targets, target);
        !here.contains(&target.name)
            && (above.any(|position| names.contains(&other.targets[position].name))
                || written_in(target).is_some_and(|file| files.contains(&Some(file))))
    };
    let mut found = Vec::new();
    for lost in other.targets.iter().filter(is_lost) {
        let guesses = verdict.targets.iter().filter(|it| it.definition.is_none() && it.folder == lost.folder);
        found.extend(guesses.chain([lost]).map(|target| target.name.clone()));
        found.extend(
            lost.inputs.used.iter().filter_map(|path| Some(other.checkout.store.get(path)?.source.name.clone())),
        );
    }
    found
}

/// The targets that take values from a Secret which changes. Flux fills those in, and plimsoll does not.
pub(super) fn users_of_secrets(report: &ChangeReport, verdict: &Verdict) -> Vec<NotCompared> {
    let subjects = report.objects.iter().flat_map(|group| &group.subjects);
    let changed: HashSet<_> = subjects.filter(|it| it.kind == "Secret").map(|it| &*it.name).collect();
    let gap = |target: &Target| {
        let mut secrets = references(target.definition.as_ref()?).filter(|it| it.get("kind").text() == "Secret");
        let name = secrets.find(|secret| changed.contains(secret.name()))?.name();
        // A release that is built from the Secret's values has changed with them.
        let is_unseen = target.post_build.as_ref().map_or(target.is_unchanged, |post_build| {
            let unread = post_build.variables.iter().filter(|(_, value)| value.is_none());
            let uses: Vec<_> = unread.map(|(variable, _)| format!("${{{variable}")).collect();
            target.mentions(&verdict.checkout.store, &uses.iter().map(String::as_str).collect::<Vec<_>>())
        });
        let reason = format!("it takes values from the Secret {}, which changes, and those are not read", show(name));
        is_unseen.then(|| NotCompared { source: target.name.clone(), before: true, after: true, reason })
    };
    verdict.targets.iter().filter(|target| target.is_in_scope()).filter_map(gap).collect()
}

/// The charts that ask for another version of a dependency, and have the same archives. Git ignores those, so both sides get today's.
fn same_archives([before, after]: &[Verdict; 2]) -> impl Iterator<Item = (String, String)> {
    let dependencies = |verdict: &Verdict, target: &Target| {
        let (store, (_, chart)) = (&verdict.checkout.store, target.local_release()?);
        let archives = chart.inputs.copied.iter().filter(|(_, path)| path.ends_with(".tgz"));
        let archives: Vec<_> = archives.filter_map(|(_, path)| Some(store.get(path)?.digest)).collect();
        let lists = [chart.main_file(), format!("{}/Chart.lock", chart.folder)].map(|path| store.root(&path));
        let listed = lists.iter().flatten().flat_map(|list| list.items_at("dependencies"));
        Some((listed.map(|it| it.text_at("version").to_owned()).collect::<Vec<_>>(), archives))
    };
    let earlier: HashMap<_, _> = before.targets.iter().filter(|it| it.is_wanted()).map(|it| (it.id, it)).collect();
    after.targets.iter().filter(|target| target.is_wanted()).filter_map(move |target| {
        let (old, new) = (dependencies(before, earlier.get(&target.id)?)?, dependencies(after, target)?);
        let reason =
            "a dependency has another version, and both sides were built with the archives that are in charts/ now";
        (old.0 != new.0 && old.1 == new.1 && !new.1.is_empty()).then(|| (target.name.clone(), reason.into()))
    })
}
