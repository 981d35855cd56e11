//! Where an agent belongs whose manifests name no environment, and whose folder is not the one that was asked for.
//!
//! Such an agent often comes from a shared chart, as `charts/agent (Application hr-bot-prod)` does. The words in that name are all
//! there is to go by.

use std::collections::BTreeSet;

use crate::jobs::changes::ChangeSubject;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Belonging {
    Chosen,
    Elsewhere,
    /// It runs beside the chosen agents, and nothing says that it is of another environment.
    Unknown,
}

/// The place of each of `rest`, given the agents that `names` name exactly.
pub(super) fn place(names: &[String], named: &[&ChangeSubject], rest: &[&ChangeSubject]) -> Vec<Belonging> {
    let is_mentioned = |agent: &ChangeSubject| {
        agent.environment.is_none()
            && named.iter().all(|other| other.name != agent.name)
            && names.iter().any(|name| mentions(&agent.source, name))
    };
    let (mentioned, others): (Vec<&ChangeSubject>, Vec<_>) = rest.iter().partition(|agent| is_mentioned(agent));
    let chosen = [named, &mentioned].concat();
    let other_environments = other_environments(&chosen, &others);

    let is_elsewhere = |agent: &ChangeSubject| {
        agent.environment.is_some()
            || chosen.iter().any(|twin| twin.name == agent.name)
            || words(&agent.source).any(|word| other_environments.contains(word))
            || chosen.iter().all(|neighbour| neighbour.namespace != agent.namespace)
    };
    let place_of = |agent: &&ChangeSubject| {
        if is_mentioned(agent) {
            Belonging::Chosen
        } else if is_elsewhere(agent) {
            Belonging::Elsewhere
        } else {
            Belonging::Unknown
        }
    };
    rest.iter().map(place_of).collect()
}

/// The names of the environments that were not chosen: those that agents state, and the words by which the source of a chosen
/// agent's other form differs, as `dev` does in `overlays/dev`.
fn other_environments<'a>(chosen: &[&ChangeSubject], others: &[&'a ChangeSubject]) -> BTreeSet<&'a str> {
    let stated = others.iter().filter_map(|agent| agent.environment.as_deref());
    let twins = others.iter().filter(|agent| chosen.iter().any(|twin| twin.name == agent.name));
    let own: BTreeSet<_> = chosen.iter().flat_map(|agent| words(&agent.source)).collect();
    stated.chain(twins.flat_map(|agent| words(&agent.source))).filter(|word| !own.contains(word)).collect()
}

/// Whether the words of `name` stand in `source`, one after the other.
pub(super) fn mentions(source: &str, name: &str) -> bool {
    let [source, name] = [source, name].map(|text| Vec::from_iter(words(text)));
    !name.is_empty() && source.windows(name.len()).any(|window| window == name)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}
