//! The units of files that are deployed as they are written.

use std::collections::HashSet;

use super::coverage::{Coverage, Treatment};
use super::{Checkout, JudgedAgent, Listing, ObjectId, Occurrence, Remedy, Ruling};
use crate::judge::{Found, FoundAgent, PassedOver, judge};
use crate::rules::{config_secret, literal_secret, syntax};
use crate::store::{FileId, Role, Store};
use crate::targets::with_variables;
use crate::unit::{Member, Origin, Reason, Unit};

/// No patch mends a broken file, or takes back a committed secret.
const BEYOND_PATCHES: [&str; 3] = [syntax::RULE.id, config_secret::RULE.id, literal_secret::RULE.id];

/// A file that a target answers for only answers references here.
pub(super) fn units(checkout: &Checkout, coverage: &Coverage) -> Vec<Unit> {
    let Checkout { store, check, build, .. } = checkout;
    let member = |listed: &Member| Member {
        file: with_variables(store.current(&listed.file), &build.variables, store),
        role: match coverage.of_member(listed) {
            Some(Treatment::ByTarget | Treatment::OtherTeams) => Role::Context,
            _ => listed.role,
        },
    };
    let units = checkout.listing.groups.iter().map(|(profile, members)| Unit {
        members: members.iter().map(member).collect(),
        profile: profile.clone(),
        options: check.clone(),
        origin: Origin::Files,
    });
    units.collect()
}

/// `index` is the unit's position.
pub(super) fn rule(
    store: &Store,
    index: usize,
    unit: &Unit,
    coverage: &Coverage,
    focus: Option<&HashSet<FileId>>,
) -> Ruling {
    if focus.is_none() && !unit.members.iter().any(Member::is_reported) {
        return Ruling::default();
    }
    let judgement = judge(unit, focus);
    let patched = unit.members.iter().filter(|member| coverage.of_member(member) == Some(Treatment::Patched));
    let patched: HashSet<_> = patched.map(|member| &member.file.source.name).collect();
    let holds = |Found { finding, .. }: &Found| {
        !patched.contains(&finding.location.file) || BEYOND_PATCHES.contains(&finding.rule)
    };
    let occurrence = |found: Found| {
        let Found { finding, is_waived, unplaced, plan, file, object, agents, .. } = found;
        let (id, remedy) = (|object| ObjectId { unit: index, object }, Remedy::in_place(plan, store));
        let (object, agents) = (object.map(id), agents.into_iter().map(id).collect());
        Occurrence {
            finding: remedy.offered_with(finding),
            is_waived,
            unplaced,
            target: None,
            file: Some(file),
            object,
            agents,
            remedy,
        }
    };
    let file = |member: usize| &unit.members[member].file;
    let agent = |agent: FoundAgent| {
        let path = file(agent.address.member).source.path.clone();
        JudgedAgent::new(agent, index, path)
    };
    let files = |&(workload, object): &(usize, usize)| (file(workload).clone(), file(object).source.name.clone());
    Ruling {
        occurrences: judgement.found.into_iter().filter(holds).map(occurrence).collect(),
        agents: judgement.agents.into_iter().map(agent).collect(),
        passed_over: judgement.passed_over.into_iter().map(|(passed, _)| passed).collect(),
        files_of_agents: judgement.files_of_agents.iter().map(files).collect(),
        ..Ruling::default()
    }
}

/// The files of other teams' targets that were not built.
pub(super) fn not_built(listing: &Listing, coverage: &Coverage) -> Ruling {
    let members = listing.members().filter(|member| coverage.of_member(member) == Some(Treatment::OtherTeams));
    let passed =
        |member: &Member| PassedOver { file: member.file.source.name.clone(), object: None, reason: Reason::NotBuilt };
    Ruling { passed_over: members.map(passed).collect(), ..Ruling::default() }
}
