//! Has the objects in files judged: each agent together with its own objects, and then every other object by itself.

pub(crate) mod document;
mod gaps;
mod neighbours;
mod outcome;
pub(crate) mod rendered;
pub(crate) mod stale;
mod unread;

pub(crate) use outcome::{Address, Found, NOT_NAMED, Outcome};
pub(crate) use outcome::{Plan, PlannedEdit};

use self::neighbours::Neighbours;
use crate::engine::{Evaluation, RuleSet};
use crate::k8s::schema;
use crate::model::{Object, Resolver, Workload};
use crate::parallel::map_each;
use crate::rules::{self, not_checked};
use crate::unit::{FileResolver, Reason};

/// What the rules said of a workload, before the schema has had its say.
enum Judged<'r, 't> {
    Agent { name: &'t str, objects: Vec<&'t Object<'t>>, evaluation: Evaluation<'r, 't> },
    Other { object: &'t Object<'t>, reason: Reason, evaluation: Evaluation<'r, 't> },
}

/// The workload that an object was judged with. One that several agents share belongs to the first of them.
#[derive(Clone, Copy)]
struct Owner {
    id: usize,
    is_agent: bool,
}

/// `judge_document` adds what is wrong with an Agent or a Pipeline.
pub(crate) fn analyze<'t>(
    files: &'t FileResolver<'t>,
    rules: &RuleSet<'_>,
    judge_document: impl Fn(&'t Object<'t>, &mut Evaluation<'_, 't>) + Sync,
) -> Outcome {
    let judged =
        map_each(files.objects.iter().filter_map(Workload::of), |workload| judge_workload(files, workload, rules));
    let owners = owners(files, &judged);
    let agents: Vec<_> = judged.iter().filter_map(Judged::agent).collect();
    let is_agents = |object: &Object<'t>| {
        owners[object.id].is_some_and(|owner| owner.is_agent)
            || object.is_document()
            || object.is_agent_config(files.profile)
    };
    let analysis = Analysis { files, rules, owners: &owners, neighbours: Neighbours::new(files, &agents, is_agents) };

    let mut outcome = unread::outcome(files.contents, &agents, rules);
    outcome.extend(map_each(judged, |judged| analysis.conclude(judged)));
    let others = files.objects.iter().filter(|object| owners[object.id].is_none() && files.is_reported(object));
    let (documents, others): (Vec<_>, Vec<_>) = others.partition(|object| object.is_document());
    outcome.extend(map_each(others, |object| analysis.judge_by_itself(object)));
    outcome.extend(map_each(documents, |object| {
        let mut evaluation = rules.evaluation(vec![object]);
        analysis.check_as_written(object, &mut evaluation);
        judge_document(object, &mut evaluation);
        Outcome::of_agent(files, &evaluation.finish_in_files(), &[object], object.name)
    }));
    outcome
}

fn judge_workload<'r, 't>(
    files: &'t FileResolver<'t>,
    workload: Workload<'t>,
    rules: &'r RuleSet<'r>,
) -> Judged<'r, 't> {
    let object = workload.object;
    if let Some(reason) = files.reason_to_skip(object) {
        return Judged::Other { object, reason, evaluation: rules.evaluation(vec![object]) };
    }
    let Some(agent) = files.discovery().agent(workload) else {
        return Judged::Other { object, reason: Reason::NotAnAgent, evaluation: rules.other_workload(&workload) };
    };
    let mut evaluation = rules.agent(&agent);
    evaluation.check(not_checked::RULE.id, |diagnostics| gaps::in_agent(files, &agent, diagnostics));
    for (object, field) in gaps::unknown_names(files, &agent) {
        evaluation.include(object);
        evaluation.check(not_checked::RULE.id, |diagnostics| not_checked::needs(field, diagnostics));
    }
    // A hook is held to few rules, so an agent's ConfigMap that it loads is still to be judged.
    let mut objects = agent.objects();
    objects.retain(|object| !agent.is_hook || !object.is_agent_config(files.profile));
    Judged::Agent { name: agent.name, objects, evaluation }
}

impl<'t> Judged<'_, 't> {
    fn agent(&self) -> Option<&'t Object<'t>> {
        if let Self::Agent { objects, .. } = self { Some(objects[0]) } else { None }
    }
}

/// By the id of each object.
fn owners(files: &FileResolver<'_>, judged: &[Judged<'_, '_>]) -> Vec<Option<Owner>> {
    let mut owners = vec![None; files.objects.len()];
    for judged in judged {
        let objects = match judged {
            Judged::Agent { objects, .. } => objects,
            Judged::Other { object, .. } => std::slice::from_ref(object),
        };
        for object in objects {
            owners[object.id].get_or_insert(Owner { id: objects[0].id, is_agent: judged.agent().is_some() });
        }
    }
    owners
}

struct Analysis<'a, 't> {
    files: &'t FileResolver<'t>,
    rules: &'a RuleSet<'a>,
    owners: &'a [Option<Owner>],
    neighbours: Neighbours<'t>,
}

impl<'t> Analysis<'_, 't> {
    fn conclude(&self, judged: Judged<'_, 't>) -> Outcome {
        match judged {
            Judged::Agent { name, objects, mut evaluation } => {
                let is_own =
                    |object: &&&Object<'t>| self.owners[object.id].is_some_and(|owner| owner.id == objects[0].id);
                for object in objects.iter().filter(is_own) {
                    self.check_as_written(object, &mut evaluation);
                }
                Outcome::of_agent(self.files, &evaluation.finish_in_files(), &objects, name)
            }
            Judged::Other { object, reason, mut evaluation } => {
                self.check_as_written(object, &mut evaluation);
                Outcome::of(self.files, &evaluation.finish_in_files()).passing_over(self.files, object, reason)
            }
        }
    }

    fn judge_by_itself(&self, object: &'t Object<'t>) -> Outcome {
        let files = self.files;
        if !object.is_agent_config(files.profile) {
            let mut evaluation = self.rules.evaluation(vec![object]);
            self.check_as_written(object, &mut evaluation);
            evaluation.check(not_checked::RULE.id, |diagnostics| gaps::in_other(files, object, diagnostics));
            return Outcome::of(files, &evaluation.finish_in_files());
        }
        let mut evaluation = self.rules.standalone_config_map(object);
        if let Some(doubt) = files.variation(object).doubt_about_address() {
            evaluation.withhold_fixes(rules::self_url::RULE.id, doubt);
        }
        self.check_as_written(object, &mut evaluation);
        if !self.neighbours.is_repeated(object) {
            evaluation.check(not_checked::RULE.id, |diagnostics| gaps::in_config_map(files, object, diagnostics));
        }
        let name = object.name.strip_suffix("-config").unwrap_or(object.name);
        Outcome::of_agent(files, &evaluation.finish_in_files(), &[object], name)
    }

    /// The checks that only files need. Each object gets them once.
    fn check_as_written(&self, object: &'t Object<'t>, evaluation: &mut Evaluation<'_, 't>) {
        if self.files.is_reported(object) {
            check_schema(self.files, object, evaluation);
            self.neighbours.check(object, evaluation);
        }
    }
}

fn check_schema<'t>(files: &FileResolver<'t>, object: &Object<'t>, evaluation: &mut Evaluation<'_, 't>) {
    let from = files.provenance[object.id];
    evaluation.check(rules::schema::RULE.id, |diagnostics| {
        schema::check(object.root, from.item.api_version, from.item.kind, diagnostics);
        // A Rollout with a `workloadRef` takes its template from a Deployment.
        if let Some(custom) =
            object.custom_kind.filter(|custom| custom.is_plain && !object.root.at("spec.workloadRef").exists())
        {
            schema::check_pod_template(object.root, custom.template, diagnostics);
        }
        if let Ok(loaded) = &files.contents.docs[from.doc].loaded {
            schema::check_duplicates(object.root, &loaded.duplicates, diagnostics);
        }
    });
}
