//! Works out the profile that most of some agents keep.
//!
//! Each agent is asked which values of each key it would pass. A value wins if more than half of those that have a say keep it.

mod fleet;
mod habits;
mod placement;
mod sheet;
mod vote;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use self::fleet::{Sighting, Survey};
use self::sheet::Sheet;
use self::vote::Vote;
use crate::rules::{build, not_checked, syntax};
use crate::spec::{KEYS_OF_A_HOME, Profile};
use crate::syntax::show;
use crate::verdict::{Fault, Verdict};

/// The most workloads that a remark lists.
const MAX_NAMED: usize = 30;

/// The keys that are voted on, in order. Some mean something only while another key has a certain value.
const KEYS: [(&str, Option<(&str, &str)>); 29] = [
    ("names.appLabel", None),
    ("names.configMap", None),
    ("names.registryUrl", None),
    ("names.selfUrl", None),
    ("names.environmentAttribute", None),
    ("names.roleAttribute", None),
    ("imageRegistry", None),
    ("serviceAccount", None),
    ("identity.provider", None),
    ("identity.clientId", Some(("identity.provider", "azure"))),
    ("identity.role", None),
    ("secret", None),
    ("secrets.provider", None),
    ("secrets.driver", Some(("secrets.provider", "csi"))),
    ("secrets.backend", Some(("secrets.provider", "csi"))),
    ("secrets.store", Some(("secrets.provider", "external-secrets"))),
    ("secrets.path", None),
    ("secretProviderClass", Some(("secrets.provider", "csi"))),
    ("secretMountPath", Some(("secrets.provider", "csi"))),
    ("telemetry", None),
    ("instrumentation", Some(("telemetry", "operator"))),
    ("gatewayUrl", None),
    ("healthPath.liveness", None),
    ("healthPath.readiness", None),
    ("healthPath.startup", None),
    ("servicePort", None),
    ("cpuLimit", None),
    ("modelNameKey", None),
    ("clusterDomain", None),
];

/// The text of a profile, with a count beside each value. `None` if there is no workload.
///
/// With `all`, every workload is taken for an agent. The verdict should be one that took them so.
pub fn infer_profile(verdict: &Verdict, all: bool) -> Option<String> {
    let survey = Survey::of(verdict, all)?;
    let (agents, mut sheet) = (Vec::from_iter(&survey.agents), Sheet::new(survey.agents.len()));
    let home = Vote::among(&agents, "namespace");
    sheet.record("namespace", &home);
    if home.winner().is_none() && !home.counts.is_empty() {
        sheet.remark("Set namespace to one of those, since `init`, `render` and `policy` use it.");
    }
    let elsewhere = survey.by_namespace().into_iter().filter(|(namespace, _)| home.winner() != Some(&json!(namespace)));
    // One agent cannot show what is usual in its namespace.
    let (homes, visited): (Vec<_>, Vec<_>) =
        elsewhere.partition(|(_, agents)| agents.iter().any(|agent| agent.exemption() != agents[0].exemption()));
    if !visited.is_empty() || (home.winner().is_none() && !homes.is_empty()) {
        let namespaces = survey.by_namespace().into_keys().collect();
        sheet.set("governedNamespaces", namespaces, "every namespace that has an agent");
    }
    choose_agents(&survey, &mut sheet);

    let applies = |sheet: &Sheet, condition: Option<(&str, &str)>| {
        condition.is_none_or(|(key, value)| sheet.get(key).is_some_and(|chosen| chosen == value))
    };
    let at_first_home = home.winner().and_then(|name| survey.by_namespace().remove(name.as_str()?)).unwrap_or_default();
    let are_all_in_homes = homes.iter().map(|(_, agents)| agents.len()).sum::<usize>() == agents.len();
    let is_settled_in_homes = |key: &str| {
        let has_winner = |(_, agents): &(_, Vec<&Sighting>)| Vote::among(agents, key).winner().is_some();
        may_differ(key) && are_all_in_homes && homes.iter().all(has_winner)
    };
    for (key, condition) in KEYS {
        let vote = general_vote(key, &agents, &at_first_home);
        match key {
            _ if !applies(&sheet, condition) => {}
            // The registry of a few images may be a stranger's.
            "imageRegistry" if Vote::among(&agents, key).voters * 2 <= agents.len() => {}
            "serviceAccount"
                if vote.winner().is_none()
                    && let Some(both) = vote.two_patterns(&agents, key) =>
            {
                sheet.set(key, both, "each agent uses one of the two");
            }
            _ if vote.winner().is_none() && is_settled_in_homes(key) => sheet.leave_to_homes(key),
            _ => sheet.record(key, &vote),
        }
    }
    for (namespace, agents) in homes {
        let mut own = json!({});
        for (key, _) in KEYS.into_iter().filter(|(key, condition)| may_differ(key) && applies(&sheet, *condition)) {
            if let Some(value) = differing(key, &agents, &sheet) {
                sheet::put(&mut own, key, value);
            }
        }
        let remark = format!("what most of the {} agents there use", agents.len());
        sheet.set(&format!("namespaces.{namespace}"), own, &remark);
    }
    if sheet.get("identity.provider").is_some_and(|provider| provider == "none") {
        sheet.remark("EKS Pod Identity and GKE's direct grants may leave no trace in manifests. For those, change identity.provider.");
    }
    let (targets, placed) =
        placement::targets_in(sheet.get("namespace").unwrap_or(&json!(Profile::default().namespace)), verdict);
    if placed > 0 {
        sheet.set("targets", targets.into(), "these name no namespace: correct it if they go elsewhere");
    }
    match agents.iter().filter(|agent| agent.namespace.is_none()).count().saturating_sub(placed) {
        0 => {}
        count => sheet.remark(&format!(
            "{count} of the agents name no namespace. Run this and `plimsoll check` with --namespace."
        )),
    }
    sheet.remark(&format!("Taken for agents: {}", names(&survey.agents)));
    if !survey.bystanders.is_empty() {
        sheet.remark(&format!("Not taken for agents, though they run beside them: {}", names(&survey.bystanders)));
    }
    Some(sheet.text())
}

/// Each once, however many environments it runs in.
fn names(workloads: &[Sighting]) -> String {
    let names: BTreeSet<_> = workloads.iter().map(|workload| show(&workload.name)).collect();
    let more = (names.len() > MAX_NAMED).then(|| format!("and {} more", names.len() - MAX_NAMED));
    Vec::from_iter(names.into_iter().take(MAX_NAMED).chain(more)).join(", ")
}

/// How many files, targets among them, could not be read or built.
pub fn unread(verdict: &Verdict) -> usize {
    let is_built = |fault: &&Fault| {
        fault.occurrences.iter().filter_map(|it| it.target).any(|it| verdict.targets[it].output().is_some())
    };
    let findings = verdict.faults.iter().filter(|fault| !is_built(fault)).map(|fault| &fault.finding);
    let gaps = findings.filter(|finding| match finding.rule {
        rule if rule == not_checked::RULE.id => finding.agents.is_empty(),
        rule => [syntax::RULE.id, build::RULE.id].contains(&rule),
    });
    gaps.map(|finding| &finding.location.file).collect::<BTreeSet<_>>().len()
}

/// Whether a namespace may have a value of its own. Another provider would need other keys too.
fn may_differ(key: &str) -> bool {
    KEYS_OF_A_HOME.contains(&key)
        || ["identity.role", "identity.clientId", "secrets.store", "secrets.path"].contains(&key)
}

/// What holds unless a namespace says otherwise. The other namespaces can, so they must not outvote the first one's own agents.
fn general_vote<'a>(key: &str, agents: &[&'a Sighting], at_first_home: &[&'a Sighting]) -> Vote<'a> {
    let (of_all, at_home) = (Vote::among(agents, key), Vote::among(at_first_home, key));
    let is_shared = of_all.winner().is_some_and(|value| at_home.is_kept_by_most(value));
    if may_differ(key) && !is_shared && at_home.voters > 0 { at_home } else { of_all }
}

/// The value that most of these agents keep, unless most of them keep the profile's too.
fn differing(key: &str, agents: &[&Sighting], sheet: &Sheet) -> Option<Value> {
    let vote = Vote::among(agents, key);
    vote.winner().filter(|_| sheet.get(key).is_none_or(|general| !vote.is_kept_by_most(general))).cloned()
}

fn choose_agents(survey: &Survey, sheet: &mut Sheet) {
    let selector = Vote::among(&Vec::from_iter(&survey.agents), "agentSelector");
    if selector.winner().is_some() {
        sheet.record("agentSelector", &selector);
    } else if survey.bystanders.iter().all(|other| other.is_backing_service) {
        sheet.set("agentSelector", json!({}), "no label marks the agents, so every workload there is one");
        if !survey.bystanders.is_empty() {
            let exempt = survey.bystanders.iter().map(Sighting::exemption).collect::<BTreeSet<_>>();
            sheet.set("exempt", exempt.into_iter().collect(), "these run a database, a broker or the gateway");
        }
    }
}
