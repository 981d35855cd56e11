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

pub(super) struct Clues<'a> {
    names: &'a [String],
    chosen: &'a [&'a ChangeSubject],
    /// The words that only the sources of other environments have.
    rival_words: BTreeSet<&'a str>,
}

impl<'a> Clues<'a> {
    /// `chosen` are the agents that `names` name exactly, and `rest` the others.
    pub fn new(names: &'a [String], chosen: &'a [&'a ChangeSubject], rest: &[&'a ChangeSubject]) -> Self {
        let own_words: BTreeSet<_> = chosen.iter().flat_map(|agent| words(&agent.source)).collect();
        let rivals = rest.iter().filter(|agent| is_rival(agent, chosen));
        let rival_words =
            rivals.flat_map(|agent| words(&agent.source).filter(|word| !words(&agent.name).any(|it| it == *word)));
        Self { names, chosen, rival_words: rival_words.filter(|word| !own_words.contains(word)).collect() }
    }

    pub fn place(&self, agent: &ChangeSubject) -> Belonging {
        if is_rival(agent, self.chosen) || words(&agent.source).any(|word| self.rival_words.contains(word)) {
            Belonging::Elsewhere
        } else if self.names.iter().any(|name| mentions(&agent.source, name)) {
            Belonging::Chosen
        } else if self.chosen.iter().any(|chosen| chosen.namespace == agent.namespace) {
            Belonging::Unknown
        } else {
            Belonging::Elsewhere
        }
    }
}

/// Whether it names another environment, or is another form of a chosen agent.
fn is_rival(agent: &ChangeSubject, chosen: &[&ChangeSubject]) -> bool {
    agent.environment.is_some() || chosen.iter().any(|chosen| chosen.name == agent.name)
}

/// Whether the words of `name` stand in `source`, one after the other.
pub(super) fn mentions(source: &str, name: &str) -> bool {
    let [source, name] = [source, name].map(|text| Vec::from_iter(words(text)));
    !name.is_empty() && source.windows(name.len()).any(|window| window == name)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}
