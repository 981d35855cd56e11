//! What the rules say of each workload, and which workloads an object belongs to.

use super::gaps;
use crate::engine::{Evaluation, RuleSet};
use crate::model::{Discovery, Object, Resolver, Workload};
use crate::rules::{not_an_agent, not_checked};
use crate::unit::{FileResolver, Reason};

/// The schema has not had its say yet.
pub(super) struct JudgedWorkload<'t> {
    /// The workload, and then its own objects.
    pub objects: Vec<&'t Object<'t>>,
    /// The agent's name, or why it is passed over.
    pub identity: Result<&'t str, Reason>,
    /// `None` if none of the objects is due.
    pub evaluation: Option<Evaluation<'t, 't>>,
    /// It is an agent even if another calls it as a tool.
    pub calls_itself_an_agent: bool,
}

impl<'t> JudgedWorkload<'t> {
    pub fn new(
        workload: Workload<'t>,
        resolver: &'t dyn Resolver<'t>,
        files: &'t FileResolver<'t>,
        rules: &'t RuleSet<'t>,
        is_due: &(dyn Fn(&Object<'_>) -> bool + Sync),
    ) -> Self {
        let object = workload.object;
        let passed_over = |reason, evaluate: &dyn Fn() -> Evaluation<'t, 't>| Self {
            objects: vec![object],
            identity: Err(reason),
            evaluation: is_due(object).then(evaluate),
            calls_itself_an_agent: false,
        };
        if let Some(reason) = files.reason_to_skip(object) {
            return passed_over(reason, &|| rules.evaluation(vec![object]));
        }
        let Some(agent) = Discovery { resolver, ..files.discovery() }.agent(workload) else {
            return passed_over(Reason::NotAnAgent, &|| {
                let mut evaluation = rules.other_workload(&workload);
                evaluation.check(not_checked::RULE.id, |diagnostics| {
                    not_checked::misspelt_namespace(object, files.profile, diagnostics);
                    not_checked::missing_namespace(&workload, files.profile, diagnostics);
                });
                evaluation
            });
        };
        let mut objects = agent.objects();
        let is_any_due = objects.iter().copied().chain(agent.other_config_maps()).any(is_due);
        let evaluation = is_any_due.then(|| {
            let mut evaluation = rules.agent(&agent);
            evaluation.check(not_checked::RULE.id, |diagnostics| gaps::in_agent(files, &agent, diagnostics));
            for (object, field) in gaps::unknown_names(files, &agent) {
                evaluation.include(object);
                evaluation.check(not_checked::RULE.id, |diagnostics| not_checked::needs(field, diagnostics));
            }
            evaluation
        });
        // A hook is held to few rules, so an agent's ConfigMap that it loads is still to be judged.
        objects.retain(|object| !agent.is_hook || !object.is_agent_config(files.profile));
        Self {
            objects,
            identity: Ok(agent.name),
            evaluation,
            calls_itself_an_agent: files.discovery().all || agent.calls_itself_an_agent(),
        }
    }

    /// For a workload that an agent's `tools` name.
    pub fn take_for_tool_server(&mut self, files: &FileResolver<'t>, rules: &'t RuleSet<'t>) {
        if self.calls_itself_an_agent || self.identity.is_err_and(|reason| reason != Reason::NotAnAgent) {
            return;
        }
        let (object, is_marked) = (self.objects[0], self.is_agent());
        let level = rules.severity(not_an_agent::RULE.id).filter(|_| object.is_governed(files.profile));
        (self.objects, self.identity) = (vec![object], Err(Reason::ToolServer));
        let Some(evaluation) = &mut self.evaluation else { return };
        *evaluation = rules.evaluation(vec![object]);
        if let Some(level) = level {
            evaluation.check(not_an_agent::RULE.id, |diagnostics| {
                not_an_agent::report_tool_server(object, is_marked, level, diagnostics);
            });
        }
    }

    pub fn is_agent(&self) -> bool {
        self.identity.is_ok()
    }
}

pub(super) struct ObjectUsers<'t> {
    /// By an object's id, the first workload that was judged with it.
    first: Vec<Option<usize>>,
    /// Likewise, every agent that has it.
    agents: Vec<Vec<usize>>,
    /// Those agents' workloads.
    pub workloads: Vec<&'t Object<'t>>,
}

impl<'t> ObjectUsers<'t> {
    pub fn new(files: &FileResolver<'t>, judged: &[JudgedWorkload<'t>]) -> Self {
        let (mut first, mut agents) = (vec![None; files.objects.len()], vec![Vec::new(); files.objects.len()]);
        for judged in judged {
            let workload = judged.objects[0].id;
            for object in &judged.objects {
                first[object.id] = first[object.id].or(Some(workload));
                agents[object.id].extend(judged.is_agent().then_some(workload));
            }
        }
        let workloads = judged.iter().filter(|judged| judged.is_agent()).map(|judged| judged.objects[0]).collect();
        Self { first, agents, workloads }
    }

    pub fn is_judged(&self, object: &Object<'_>) -> bool {
        self.first[object.id].is_some()
    }

    pub fn is_first(&self, workload: &Object<'_>, object: &Object<'_>) -> bool {
        self.first[object.id] == Some(workload.id)
    }

    pub fn agents_of(&self, object: usize) -> impl Iterator<Item = usize> {
        self.agents[object].iter().copied()
    }

    /// For each object of each agent, the unit's members that hold the workload and that object.
    pub fn files_of_agents(&self, files: &FileResolver<'t>) -> Vec<(usize, usize)> {
        let member = |id: usize| files.file_of(&files.objects[id]).index;
        let pairs = |object| self.agents_of(object).map(move |workload| (member(workload), member(object)));
        (0..self.agents.len()).flat_map(pairs).collect()
    }
}
