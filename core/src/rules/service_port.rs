use super::prelude::*;
use crate::k8s::url;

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
            details: "The profile's `servicePort` sets the port, and may list several. A headless Service maps no ports. With \
                Flagger, the Canary's `service` is checked.",
        },
        Example::new("      targetPort: 8000\n", "      targetPort: 8080\n"),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let Some((ports, headless)) = ports_of_service(agent) else { return };
    let outer = called_port(agent);
    let otherwise = "or calls to the agent are refused";
    if is_headless(headless) {
        if let Some(port) = agent.port().filter(|port| *port != i64::from(outer)) {
            let message = format!("the Service is headless, so port {outer} is not mapped to the agent's {port}");
            diagnostics.add(headless, message, format!("give the agent an ordinary Service, {otherwise}"));
        }
        return;
    }
    let Some(entry) = entry_for(ports, outer) else {
        diagnostics
            .add(
                ports,
                format!("the Service has no TCP port {outer}"),
                format!("map it to the agent port, {otherwise}"),
            )
            .given_fields(ports, &["port", "protocol"]);
        return;
    };
    let (field, target) = (entry.get("targetPort"), target_of(entry));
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

/// The Service's ports, and the field that may make it headless. A Canary describes its Service as one such port.
fn ports_of_service<'t>(agent: &AgentContext<'t>) -> Option<(Node<'t>, Node<'t>)> {
    match (agent.service.found(), agent.canary) {
        (Some(service), None) => Some((service.root.at("spec.ports"), service.root.at("spec.clusterIP"))),
        (_, Some(canary)) => Some((canary.root.at("spec.service"), canary.root.at("spec.service.headless"))),
        (None, None) => None,
    }
}

fn is_headless(field: Node<'_>) -> bool {
    field.text() == "None" || field.is_true()
}

fn entry_for(ports: Node<'_>, port: u16) -> Option<Node<'_>> {
    let is_it = |entry: &Node<'_>| {
        entry.get("port").int() == Some(port.into()) && entry.get("protocol").text_or("TCP") == "TCP"
    };
    ports.items().chain([ports]).find(is_it)
}

fn target_of(entry: Node<'_>) -> Node<'_> {
    Some(entry.get("targetPort")).filter(|field| !matches!(field.text(), "" | "0")).unwrap_or(entry.get("port"))
}

/// Of the profile's ports, the one at which the agent is called: that of the address which it registers, if any.
fn called_port(agent: &AgentContext<'_>) -> u16 {
    let profile = agent.profile;
    if let [only] = profile.service_port.all() {
        return *only;
    }
    let address = profile.gateway().and_then(|_| agent.variable(&profile.names.self_url).found());
    address
        .and_then(|address| listed_port_in(address, profile))
        .or_else(|| served_port(agent))
        .unwrap_or(profile.service_port.first())
}

/// The port that an agent's own URL may have: the one that it has if the profile lists that, and else the first.
pub(super) fn allowed_port(address: Node<'_>, profile: &Profile) -> u16 {
    match profile.service_port.all() {
        [only] => *only,
        _ => listed_port_in(address, profile).unwrap_or(profile.service_port.first()),
    }
}

/// The port of a URL, if the profile lists it.
fn listed_port_in(address: Node<'_>, profile: &Profile) -> Option<u16> {
    url::host_and_port(address.text()).map(|(_, port)| port).filter(|port| profile.service_port.all().contains(port))
}

/// The first of the profile's ports that leads to the agent, or else the first that its Service has at all.
pub(super) fn served_port(agent: &AgentContext<'_>) -> Option<u16> {
    let ((ports, headless), mut listed) = (ports_of_service(agent)?, agent.profile.service_port.all().iter().copied());
    if is_headless(headless) {
        return listed.find(|port| agent.port() == Some((*port).into()));
    }
    let present = listed.filter_map(|port| Some((port, entry_for(ports, port)?)));
    present.min_by_key(|(_, entry)| agent.is_agent_port(target_of(*entry)) == Some(false)).map(|(port, _)| port)
}
