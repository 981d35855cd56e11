//! Which of a repository's environments and targets are the cluster's.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::untold::{self, Belonging, mentions};
use crate::jobs::changes::{self, ChangeSubject, Deployable, DiffSide, NotCompared};
use crate::k8s::Kind;
use crate::spec::Profile;
use crate::store::paths::parent;
use crate::syntax::show;
use crate::verdict::Verdict;

const MAX_LISTED: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct DriftScope {
    /// Each is an environment, a target, or a folder on the way to one. Empty if there is nothing to choose.
    pub environments: Vec<String>,
    /// The only namespace to compare.
    pub namespace: Option<String>,
    /// Only some of the repository's files were given, so an agent that they lack may be in the others.
    pub is_partial: bool,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ChoiceError {
    #[error("found no agent to compare with the cluster")]
    NoAgent,
    #[error("the repository has more than one environment; choose the cluster's with -e:{}", listed(.0))]
    Environments(Vec<String>),
    #[error("agent {} is deployed in more than one way; choose the cluster's with -e:{}", show(.agent), listed(.sources))]
    Targets { agent: String, sources: Vec<String> },
    #[error("no agent is in an environment, target or folder {}; choose with -e:{}", show(.name), listed(.choices))]
    Unknown { name: String, choices: Vec<String> },
}

/// What a repository deploys to one cluster.
pub struct Intended<'v> {
    pub(super) verdict: &'v Verdict,
    /// The one that says what an agent is in the cluster: that of the first agent.
    pub(super) profile: Arc<Profile>,
    pub(super) scope: DriftScope,
    pub(super) side: DiffSide,
    /// The agents of the other environments and targets.
    pub(super) passed_over: Vec<ChangeSubject>,
    /// The agents that are chosen, and whose objects are not known.
    pub(super) unrendered: Vec<ChangeSubject>,
    pub(super) gaps: Vec<NotCompared>,
    /// Something could not be built or read, and may have any agent in it.
    pub(super) may_lack_agents: bool,
}

impl<'v> Intended<'v> {
    /// # Errors
    /// The scope leaves no agent, or more than one environment, or one agent in two forms.
    pub fn choose(verdict: &'v Verdict, scope: DriftScope) -> Result<Self, ChoiceError> {
        let DiffSide { mut agents, mut others, secrets } = DiffSide::of_verdict(verdict, None);
        // A base whose target was not built is not what gets deployed.
        let unbuilt = verdict.unbuilt();
        agents.retain(|agent| !unbuilt.contains(&agent.subject.source));
        let sources: BTreeSet<_> = agents.iter().map(|agent| agent.subject.source.clone()).collect();
        let is_in_scope = |one: &Deployable| scope.namespace.as_ref().is_none_or(|only| only == namespace_of(one));
        agents.retain(is_in_scope);
        let mut gaps = changes::gaps_of(verdict);
        let may_lack_agents = gaps.iter().any(|gap| !sources.contains(&gap.source));
        let Split { chosen, passed_over, unplaced } = split(agents, &scope.environments, may_lack_agents)?;
        let chosen = each_once(chosen)?;
        gaps.retain(|gap| !sources.contains(&gap.source) || chosen.iter().any(|it| it.subject.source == gap.source));
        gaps.extend(unplaced.iter().map(|agent| NotCompared {
            source: agent.source.clone(),
            before: false,
            after: true,
            reason: format!(
                "nothing says which environment {} is in; name this with another -e, or --exclude it",
                show(&agent.name)
            ),
        }));
        if chosen.is_empty() && gaps.is_empty() {
            return Err(ChoiceError::NoAgent);
        }

        let places: BTreeSet<_> = chosen.iter().map(place_of).collect();
        let mut seen: BTreeSet<_> = chosen.iter().flat_map(|agent| &agent.objects).map(identity).collect();
        others.retain(|it| is_in_scope(it) && places.contains(place_of(it)) && seen.insert(identity(&it.objects[0])));

        let (agents, unrendered): (Vec<_>, Vec<_>) = chosen.into_iter().partition(|agent| agent.pod.is_some());
        let unrendered: Vec<_> = unrendered.into_iter().map(|agent| agent.subject).collect();
        gaps.extend(unrendered.iter().map(|agent| NotCompared {
            source: agent.source.clone(),
            before: false,
            after: true,
            reason: format!("agent {} is invalid or uses a chart, so its objects are unknown", show(&agent.name)),
        }));
        let unit = verdict.units.get(agents.first().map_or(0, |agent| agent.id.unit));
        let profile = unit.map(|unit| unit.profile.clone()).unwrap_or_default();
        let side = DiffSide { agents, others, secrets };
        Ok(Self { verdict, profile, scope, side, passed_over, unrendered, gaps, may_lack_agents })
    }

    /// How many agents are compared.
    pub fn agents(&self) -> usize {
        self.side.agents.len()
    }

    /// How many agents the repository has only in the environments and targets that were not chosen.
    pub fn agents_elsewhere(&self) -> usize {
        let chosen: BTreeSet<_> = self.side.agents.iter().map(|agent| &agent.subject.name).collect();
        self.passed_over.iter().map(|agent| &agent.name).collect::<BTreeSet<_>>().difference(&chosen).count()
    }

    pub(super) fn deployables(&self) -> impl Iterator<Item = &Deployable> {
        self.side.agents.iter().chain(&self.side.others)
    }
}

struct Split {
    chosen: Vec<Deployable>,
    passed_over: Vec<ChangeSubject>,
    /// Those of `passed_over` that may belong with the chosen ones.
    unplaced: Vec<ChangeSubject>,
}

/// The agents that the names choose, and the rest. A name may mean what could not be built, if there is any.
fn split(agents: Vec<Deployable>, names: &[String], may_lack_agents: bool) -> Result<Split, ChoiceError> {
    let environments: BTreeSet<_> = agents.iter().filter_map(|agent| agent.subject.environment.clone()).collect();
    if names.is_empty() && environments.len() > 1 {
        return Err(ChoiceError::Environments(environments.into_iter().collect()));
    }
    let is_named = |ChangeSubject { environment, source, .. }: &ChangeSubject, name: &String| match environment {
        Some(own) if environments.contains(name) => own == name,
        _ => source == name || source.split(['/', ' ', '(', ')', '#', ',']).any(|part| part == name),
    };
    let may_mean = |Deployable { subject, .. }: &Deployable, name: &String| {
        is_named(subject, name) || (subject.environment.is_none() && mentions(&subject.source, name))
    };
    if let Some(name) = names.iter().find(|name| !may_lack_agents && !agents.iter().any(|agent| may_mean(agent, name)))
    {
        let choices =
            agents.iter().map(|Deployable { subject, .. }| subject.environment.as_ref().unwrap_or(&subject.source));
        let choices: Vec<_> = choices.cloned().collect::<BTreeSet<_>>().into_iter().collect();
        return Err(if agents.is_empty() {
            ChoiceError::NoAgent
        } else {
            ChoiceError::Unknown { name: name.clone(), choices }
        });
    }
    let is_chosen = |agent: &Deployable| names.is_empty() || names.iter().any(|name| is_named(&agent.subject, name));
    let (chosen, rest): (Vec<_>, Vec<_>) = agents.into_iter().partition(is_chosen);
    let [named, others] = [&chosen, &rest].map(|agents| Vec::from_iter(agents.iter().map(|agent| &agent.subject)));
    let places = untold::place(names, &named, &others);

    let mut split = Split { chosen, passed_over: Vec::new(), unplaced: Vec::new() };
    for (agent, place) in rest.into_iter().zip(places) {
        split.unplaced.extend((place == Belonging::Unknown).then(|| agent.subject.clone()));
        match place {
            Belonging::Chosen => split.chosen.push(agent),
            Belonging::Elsewhere | Belonging::Unknown => split.passed_over.push(agent.subject),
        }
    }
    Ok(split)
}

/// A cluster can run an agent in only one form. Two that are alike are one.
fn each_once(agents: Vec<Deployable>) -> Result<Vec<Deployable>, ChoiceError> {
    let mut by_workload: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for agent in agents {
        by_workload.entry((identity(&agent.objects[0]), agent.subject.name.clone())).or_default().push(agent);
    }
    let only_form = |mut forms: Vec<Deployable>| {
        if forms.iter().all(|form| form.objects == forms[0].objects) {
            return Ok(forms.swap_remove(0));
        }
        let first_source = &forms[0].subject.source;
        let are_in_one_source = forms.iter().all(|form| form.subject.source == *first_source);
        let choice = |Deployable { subject, .. }: &Deployable| {
            subject.environment.clone().filter(|_| are_in_one_source).unwrap_or_else(|| subject.source.clone())
        };
        let sources = forms.iter().map(choice).collect::<BTreeSet<_>>().into_iter().collect();
        Err(ChoiceError::Targets { agent: forms[0].subject.name.clone(), sources })
    };
    by_workload.into_values().map(only_form).collect()
}

fn identity(object: &serde_json::Value) -> String {
    format!("{}{}{}", object["kind"], object["metadata"]["namespace"], object["metadata"]["name"])
}

fn namespace_of(one: &Deployable) -> &str {
    if one.subject.kind == Kind::Namespace.name() { &one.subject.name } else { &one.subject.namespace }
}

/// The target or the folder with which it is applied.
fn place_of(one: &Deployable) -> &str {
    if one.files.is_empty() { &one.subject.source } else { parent(&one.subject.source) }
}

fn listed(choices: &[String]) -> String {
    let more = choices.len().checked_sub(MAX_LISTED + 1).map(|more| format!("and {} more", more + 1));
    let lines = choices.iter().take(MAX_LISTED).map(|choice| show(choice)).chain(more);
    format!(" {}", lines.collect::<Vec<_>>().join(", "))
}
