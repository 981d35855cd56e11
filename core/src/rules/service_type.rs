use super::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "service-type",
    severity: Warning,
    concern: Concern::Service,
    fixable: Fixable::Unsafe,
    checks: &[Check::Server(check)],
    page: Page::new(
        Prose {
            summary: "The agent's Service is of type `ClusterIP`.",
            if_ignored: "Callers outside the cluster may reach the agent directly, bypassing the gateway.",
            remedy: "Change the type, or run `plimsoll fix --unsafe`.",
            details: "",
        },
        Example::new("  type: ClusterIP\n", "  type: LoadBalancer\n"),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let Some(field) = agent.service.found().map(|service| service.root.at("spec.type")) else { return };
    if matches!(field.text(), "NodePort" | "LoadBalancer" | "ExternalName") {
        diagnostics
            .add(
                field,
                format!("the Service's type {}", state(field)),
                "use `ClusterIP`, or it can be called from outside the cluster",
            )
            .part(field.text())
            .fix(Unsafe, || (field.text() != "ExternalName").then(|| Edit::set(field, "ClusterIP")));
    }
}
