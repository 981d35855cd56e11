use super::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "service-port",
    severity: Error,
    concern: Concern::Service,
    fixable: Fixable::Unsafe,
    checks: &[Check::Server(check)],
    page: Page::new(
        Prose {
            summary: "Port 80 of the agent's Service reaches the container's port.",
            if_ignored: "The pods look healthy, but the gateway calls port 80 and gets no answer.",
            remedy: "Set `targetPort` to the container port's name or number, or run `plimsoll fix --unsafe`.",
            details: "A headless Service maps no ports. With Flagger, the Canary's `service` is checked.",
        },
        Example::new("      targetPort: 8000\n", "      targetPort: 8080\n"),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    // A Canary describes its Service as one of a Service's ports.
    let (ports, headless) = match (agent.service.found(), agent.canary) {
        (Some(service), None) => (service.root.at("spec.ports"), service.root.at("spec.clusterIP")),
        (_, Some(canary)) => (canary.root.at("spec.service"), canary.root.at("spec.service.headless")),
        (None, None) => return,
    };
    let outer = i64::from(agent.profile.service_port);
    let otherwise = "or calls to the agent are refused";
    if headless.text() == "None" || headless.is_true() {
        if let Some(port) = agent.port().filter(|port| *port != outer) {
            let message = format!("the Service is headless, so port {outer} is not mapped to the agent's {port}");
            diagnostics.add(headless, message, format!("give the agent an ordinary Service, {otherwise}"));
        }
        return;
    }
    let is_outer =
        |entry: &Node<'t>| entry.get("port").int() == Some(outer) && entry.get("protocol").text_or("TCP") == "TCP";
    let Some(entry) = ports.items().chain([ports]).find(is_outer) else {
        diagnostics
            .add(
                ports,
                format!("the Service has no TCP port {outer}"),
                format!("map it to the agent port, {otherwise}"),
            )
            .given_fields(ports, &["port", "protocol"]);
        return;
    };
    let field = entry.get("targetPort");
    let target = if matches!(field.text(), "" | "0") { entry.get("port") } else { field };
    if agent.is_agent_port(target) == Some(false) {
        let message =
            format!("the Service's port {outer} goes to {}, which is not the agent port", show(target.text()));
        let diagnostic = diagnostics.add(field, message, format!("set targetPort to the agent port, {otherwise}"));
        diagnostic.given_fields(agent.container.get("ports"), &["name"]);
        diagnostic.part(target.text()).fix(Unsafe, || agent.port().map(|port| Edit::set(field, port)));
        if let Some(port) = agent.port_node() {
            diagnostic.see(port, "the agent port");
        }
    }
}
