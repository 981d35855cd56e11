use super::prelude::*;
use crate::model::flagger;
use crate::secrets;

pub(super) static RULE: Rule = Rule {
    id: "service-selector",
    severity: Error,
    concern: Concern::Service,
    fixable: Fixable::Unsafe,
    checks: &[Check::Server(check)],
    page: Page::new(
        Prose {
            summary: "The agent's Service selects its pods.",
            if_ignored: "The Service has no endpoints, and every call fails.",
            remedy: "Match the selector to the pods' labels, or run `plimsoll fix --unsafe`.",
            details: "Labels that controllers and Flagger add count too.",
        },
        Example::new("  selector:\n    app: decomposer\n", "  selector:\n    app: decomposr\n"),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let Some(service) = agent.service.found().filter(|service| !agent.is_selected_by(service)) else { return };
    let selector = service.root.at("spec.selector");
    let unmet = || selector.entries().filter(|wanted| !agent.has_label(*wanted));
    if unmet().next().is_some() && unmet().all(|wanted| is_for_primary(agent, service, wanted)) {
        return;
    }
    let (at, message) = match unmet().next() {
        Some(wanted) => {
            let is_secret = secrets::in_metadata(wanted.key(), wanted.text(), &[]).is_some();
            let value = if is_secret { "a value that may be a secret".into() } else { show(wanted.text()) };
            (wanted, format!("the Service selects {} = {value}, which the agent's pods lack", show(wanted.key())))
        }
        None => (selector, "the Service has no selector".into()),
    };
    let diagnostic = diagnostics.add(at, message, "select the pods' labels, or the Service has no endpoints");
    diagnostic.given(agent.pod_labels.get(at.key()).text());
    diagnostic.part(at.text()).see(agent.pod_labels, "the pods' labels").fix(Unsafe, || {
        let Some(app) = agent.app_label(agent.pod_labels).present() else { return Vec::new() };
        let repoint = |wanted: Node<'t>| match agent.pod_labels.get(wanted.key()).present() {
            Some(label) => Edit::set(wanted, label.text()),
            None => Edit::remove(wanted),
        };
        let add = (!agent.app_label(selector).is_written()).then(|| Edit::set(agent.app_label(selector), app.text()));
        add.into_iter().chain(unmet().map(repoint)).collect()
    });
}

/// Flagger points the Service at its copy of the agent, be the Service its own or one that it has taken over.
fn is_for_primary<'t>(agent: &AgentContext<'t>, service: &Object<'t>, wanted: Node<'t>) -> bool {
    let has_primary = || {
        let primary = agent.find(agent.kind, &[agent.name, flagger::PRIMARY].concat());
        primary.found().is_some_and(Object::claims_controller)
    };
    wanted.text().strip_suffix(flagger::PRIMARY) == Some(agent.pod_labels.get(wanted.key()).text())
        && (service.claims_controller() || agent.canary.is_some() || has_primary())
}
