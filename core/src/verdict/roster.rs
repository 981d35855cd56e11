//! Which agents a finding is about, in a stored report from before findings listed their `agents`.

use std::collections::HashMap;

use crate::judge::AgentName;

#[derive(Debug)]
pub struct Roster<'a> {
    agents: &'a [AgentName],
    /// Positions in `agents`, by `namespace/name`.
    by_name: HashMap<String, Vec<usize>>,
}

impl<'a> Roster<'a> {
    pub fn new(agents: &'a [AgentName]) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for (position, agent) in agents.iter().enumerate() {
            by_name.entry(format!("{}/{}", agent.namespace, agent.name)).or_default().push(position);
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

#[cfg(test)]
mod tests {
    use super::*;

    fn agent(kind: &str, file: &str, target: Option<&str>) -> AgentName {
        let (namespace, name) = ("agents".into(), "a".into());
        AgentName { kind: kind.into(), namespace, name, file: file.into(), target: target.map(Into::into) }
    }

    #[test]
    fn a_finding_belongs_to_its_own_environment() {
        let plain = ["dev/app.yaml", "prod/app.yaml"].map(|file| agent("Deployment", file, None));
        let built = ["eu", "us"].map(|target| agent("Deployment", "base/app.yaml", Some(target)));
        let agents = [plain, built].concat();
        let roster = Roster::new(&agents);
        assert_eq!(roster.owners("agents/a", "prod/config.yaml", &[]), [1]);
        assert_eq!(roster.owners("agents/a", "shared/config.yaml", &[]), [0, 1]);
        assert_eq!(roster.owners("agents/a", "base/app.yaml", &["us".into()]), [3]);
        assert_eq!(roster.owners("agents/b", "prod/config.yaml", &[]), [0; 0]);
    }
}
