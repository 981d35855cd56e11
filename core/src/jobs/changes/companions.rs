//! The objects that are an agent's concern: those that it uses, and those that are there for its sake.

use std::collections::HashMap;

use crate::k8s::Kind;
use crate::model::{AgentContext, Object};
use crate::rules::dangling_reference::Companion;
use crate::syntax::Node;
use crate::unit::FileResolver;

/// The autoscalers, budgets, routes and network policies of a unit, by folder.
pub(super) struct Companions<'t> {
    files: &'t FileResolver<'t>,
    by_folder: HashMap<&'t str, Vec<&'t Object<'t>>>,
}

impl<'t> Companions<'t> {
    pub fn new(files: &'t FileResolver<'t>) -> Self {
        let mut by_folder: HashMap<_, Vec<_>> = HashMap::new();
        let is_companion = |it: &&Object<'_>| Companion::of(it).is_some() || it.kind == Some(Kind::NetworkPolicy);
        for object in files.objects.iter().filter(is_companion) {
            by_folder.entry(files.folder_of(object)).or_default().push(object);
        }
        Self { files, by_folder }
    }

    /// Each once, and the workload first.
    pub fn objects_of(&self, agent: &AgentContext<'t>) -> Vec<&'t Object<'t>> {
        let secrets = || agent.secret_uses.iter().map(|used| used.name.text());
        let mut all = agent.objects();
        all.extend(agent.other_config_maps());
        all.extend(agent.find(Kind::ServiceAccount, agent.service_account().text()).found());
        all.extend(secrets().filter_map(|name| agent.find(Kind::Secret, name).found()));
        all.extend(agent.secrets_in_use().into_iter().filter_map(|name| agent.origin_of(name)));
        let beside = self.by_folder.get(self.files.folder_of(agent.object)).into_iter().flatten();
        all.extend(beside.filter(|object| object.namespace == agent.namespace() && is_for(agent, object)));

        let mut seen = Vec::new();
        all.retain(|object| {
            let is_new = !seen.contains(&object.id);
            seen.push(object.id);
            is_new
        });
        all
    }
}

fn is_for<'t>(agent: &AgentContext<'t>, object: &Object<'t>) -> bool {
    let spec = object.root.get("spec");
    let names_service = |node: Node<'_>| {
        let is_backend = node.parent().key() == "service" || node.parent().parent().key() == "backendRefs";
        is_backend && node.key() == "name" && agent.service.found().is_some_and(|service| service.name == node.text())
    };
    match Companion::of(object) {
        Some(Companion::Autoscaler(path)) => object.root.at(path).name() == agent.object.name,
        Some(Companion::DisruptionBudget) => spec.get("selector").exists() && agent.matches(spec.get("selector")),
        Some(Companion::Ingress | Companion::Route) => spec.descendants().any(names_service),
        None => agent.matches(spec.get("podSelector")),
    }
}
