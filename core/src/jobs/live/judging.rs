//! The verdict on a cluster. Each of the agents' namespaces is a unit, in which what was not found is absent.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::policies::{self, POLICIES};
use super::{ApiResource, ReadGap, Snapshot, WhyUnread, companions, manifests};
use crate::engine::{Finding, RuleSet};
use crate::k8s::Kind;
use crate::parallel::map_each;
use crate::rules::not_checked;
use crate::session::{NoPrograms, Session, SessionOptions};
use crate::spec::Profile;
use crate::store::{Layout, Memory, ProfileChoice};
use crate::syntax::Lines;
use crate::unit::{CheckOptions, ListedKinds};
use crate::verdict::{Fault, Remedy, Verdict};

/// Offers no fix, since there is no file to change. Each gap of the snapshot is a `not-checked` finding.
pub fn judge(snapshot: &Snapshot, profile: &Profile, options: &CheckOptions) -> Verdict {
    let scopes = snapshot.namespaces().iter().map(|namespace| manifests::of_namespace(snapshot, profile, namespace));
    let check = CheckOptions { cluster: Some(Arc::new(listed_kinds(snapshot))), ..options.clone() };
    let options = SessionOptions {
        check: check.clone(),
        profile: ProfileChoice::Given(Arc::new(profile.clone())),
        ..SessionOptions::default()
    };
    let (no_files, _) = Memory::new(Vec::new(), Layout::OneRepository);
    let session = Session::new(Arc::new(no_files), Arc::new(NoPrograms), scopes.collect(), options);

    let mut verdict = session.judge_what_it_can();
    add_companions(&mut verdict, snapshot, profile, &check);
    for Fault { finding, occurrences } in &mut verdict.faults {
        finding.fix = None;
        occurrences.iter_mut().for_each(|it| (it.finding.fix, it.remedy) = (None, Remedy::None));
    }
    let rules = RuleSet::new(profile);
    let gaps = snapshot.gaps().into_iter().filter(|gap| !policies::is_excused(*gap, profile));
    let gaps = gaps.filter_map(|gap| finding_on(gap, &rules));
    verdict.faults.extend(gaps.map(|finding| Fault { finding, occurrences: Vec::new() }));
    verdict.faults.sort_by(|a, b| a.finding.location.cmp(&b.finding.location));
    verdict
}

/// As in a folder, they are judged only beside an agent.
fn add_companions(verdict: &mut Verdict, snapshot: &Snapshot, profile: &Profile, options: &CheckOptions) {
    let namespaces: BTreeSet<_> = verdict.agents.iter().map(|agent| agent.name.namespace.clone()).collect();
    for found in map_each(namespaces, |namespace| companions::judge(snapshot, profile, options, &namespace)) {
        verdict.faults.extend(found.listed.into_iter().map(|finding| Fault { finding, occurrences: Vec::new() }));
        verdict.waived += found.waived;
        verdict.traced_sources.extend(found.sources);
    }
}

fn listed_kinds(snapshot: &Snapshot) -> ListedKinds {
    let resources: Vec<_> = Kind::all().map(|kind| (kind, ApiResource::of_kind(kind))).collect();
    let of_namespace = |namespace: &String| {
        let is_known = |resource: &ApiResource| {
            snapshot.knows_all(resource, namespace)
                && (!POLICIES.contains(resource) || policies::are_known(snapshot, namespace))
        };
        (namespace.clone(), resources.iter().filter(|(_, it)| is_known(it)).map(|(kind, _)| *kind).collect())
    };
    snapshot.namespaces().iter().map(of_namespace).collect()
}

fn finding_on(gap: ReadGap<'_>, rules: &RuleSet<'_>) -> Option<Finding> {
    let help = match gap.why {
        WhyUnread::Forbidden(_) => "ask for a Role that allows it, or rules that need these objects are skipped",
        _ => "run the command again once `kubectl get` can read them",
    };
    let place = format!("{}/{}", gap.namespace.unwrap_or("all-namespaces"), gap.resource);
    let finding =
        rules.file_finding(not_checked::RULE.id, Lines::new("").locate(&place, 0..0), &gap.to_string(), help)?;
    let severity = rules.level_of_gap(may_hide_agent(gap, rules.profile))?;
    Some(Finding { severity, ..finding })
}

/// A ConfigMap may be all that marks a workload as an agent.
fn may_hide_agent(gap: ReadGap<'_>, profile: &Profile) -> bool {
    manifests::workload_resources(profile).chain([ApiResource::CONFIG_MAPS]).any(|it| it == *gap.resource)
}
