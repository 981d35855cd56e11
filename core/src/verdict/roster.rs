//! The agents of a report, each once, and which of them a finding is about. Names repeat from one environment to the next.

use std::collections::HashMap;

use super::report::AgentName;
use crate::store::paths;

#[derive(Debug, Default, PartialEq)]
pub struct Roster {
    /// An Agent whose rendered workload is listed is not listed itself.
    pub agents: Vec<AgentName>,
    /// Positions in `agents`, by `namespace/name`.
    by_name: HashMap<String, Vec<usize>>,
}

impl Roster {
    pub fn new(listed: &[AgentName]) -> Self {
        let all = Self::index(listed.to_vec());
        let is_rendered = |document: &AgentName| {
            let mut namesakes = all.by_name[&key(document)].iter().map(|&position| &all.agents[position]);
            namesakes.any(|other| other.kind != "Agent" && paths::is_beside_or_below(&other.file, &document.file))
        };
        Self::index(listed.iter().filter(|agent| agent.kind != "Agent" || !is_rendered(agent)).cloned().collect())
    }

    fn index(agents: Vec<AgentName>) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for (position, agent) in agents.iter().enumerate() {
            by_name.entry(key(agent)).or_default().push(position);
        }
        Self { agents, by_name }
    }

    /// The positions of the agents that a finding is about, given its `agent`, its file and its `targets`: in each of those
    /// targets the one of that name, or else the nearest to the file.
    pub fn owners(&self, agent: &str, file: &str, targets: &[String]) -> Vec<usize> {
        let namesakes = self.by_name.get(agent).into_iter().flatten().copied();
        let target = |position: &usize| self.agents[*position].target.as_ref();
        if !targets.is_empty() {
            return namesakes.filter(|position| target(position).is_some_and(|name| targets.contains(name))).collect();
        }
        let nearness = |position: &usize| {
            let shared = self.agents[*position].file.split('/').zip(file.split('/')).take_while(|(a, b)| a == b);
            (target(position).is_none(), shared.count())
        };
        let nearest = namesakes.clone().map(|position| nearness(&position)).max();
        namesakes.filter(|position| Some(nearness(position)) == nearest).collect()
    }
}

fn key(agent: &AgentName) -> String {
    format!("{}/{}", agent.namespace, agent.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agent(kind: &str, file: &str, target: Option<&str>) -> AgentName {
        let (namespace, name) = ("agents".into(), "a".into());
        AgentName { kind: kind.into(), namespace, name, file: file.into(), target: target.map(Into::into) }
    }

    #[test]
    fn an_agent_and_what_it_was_rendered_to_are_one() {
        let rendered = agent("Deployment", "a/k8s/deployment.yaml", None);
        let elsewhere = agent("Agent", "ab/agent.yaml", None);
        let roster = Roster::new(&[agent("Agent", "a/agent.yaml", None), rendered.clone(), elsewhere.clone()]);
        assert_eq!(roster.agents, [rendered, elsewhere]);
    }

    #[test]
    fn a_finding_belongs_to_its_own_environment() {
        let plain = ["dev/app.yaml", "prod/app.yaml"].map(|file| agent("Deployment", file, None));
        let built = ["eu", "us"].map(|target| agent("Deployment", "base/app.yaml", Some(target)));
        let roster = Roster::new(&[plain, built].concat());
        assert_eq!(roster.owners("agents/a", "prod/config.yaml", &[]), [1]);
        assert_eq!(roster.owners("agents/a", "shared/config.yaml", &[]), [0, 1]);
        assert_eq!(roster.owners("agents/a", "base/app.yaml", &["us".into()]), [3]);
        assert_eq!(roster.owners("agents/b", "prod/config.yaml", &[]), [0; 0]);
    }
}
