use super::prelude::*;
use crate::templates::objects;

pub(super) static RULE: Rule = Rule {
    id: "service-missing",
    severity: Error,
    concern: Concern::Service,
    fixable: Fixable::Unsafe,
    checks: &[Check::Server(check)],
    page: Page::new(
        Prose {
            summary: "The agent has a Service.",
            if_ignored: "The agent's address does not resolve, so nothing can call it.",
            remedy: "Add a Service with the agent's name, or run `plimsoll fix --unsafe`.",
            details: "In files, any Service that selects the pods counts, as does Flagger's. A cluster is searched by name \
                only, so there this is a warning.",
        },
        Example::new(
            "kind: Service\nmetadata:\n  name: decomposer\n  namespace: agents\n",
            "kind: Service\nmetadata:\n  name: decomposer\n  namespace: default\n",
        ),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    if agent.service.is_absent() && agent.canary.is_none() {
        let message = format!("there is no Service {} in namespace {}", show(agent.name), show(agent.namespace()));
        diagnostics
            .add(
                agent.object.root.at("metadata.name"),
                message,
                "add one that selects the agent's pods, or nothing can call it",
            )
            .given(agent.namespace())
            .at_most(if agent.resolver.is_listable() { Error } else { Warning })
            .fix(Unsafe, || {
                let port = agent.port().filter(|_| agent.app_label(agent.pod_labels).text() == agent.name)?;
                let service = objects::service(
                    agent.name,
                    agent.declared_namespace(),
                    objects::service_spec(agent.name, port, agent.profile),
                );
                Some(Edit::add_document(agent.object.root, service))
            });
    }
}
