use super::prelude::*;
use crate::model::injected;
use crate::spec::{Names, ProbePaths, Probes};
use crate::syntax::Tree;
use crate::templates::objects;

pub(crate) static RULE: Rule = Rule {
    id: "probes",
    severity: Error,
    concern: Concern::Workload,
    fixable: Fixable::Unsafe,
    checks: &[Check::Server(check)],
    page: Page::new(
        Prose {
            summary: "The liveness and readiness probes both GET `/health` on the agent's port.",
            if_ignored: "Traffic reaches an agent that is still starting, and a hung agent is never restarted.",
            remedy: "`plimsoll fix --unsafe` adds or corrects the probes. If your agents answer at another path, set \
                `healthPath: /healthz` in the profile. It holds for all agents, and may give each probe its own path.",
            details: "`fix` does not replace a readiness path such as `/readyz` with the liveness path. The port may be a \
                name or a number, and timing is up to you. Probes that Istio rewrote are checked \
                as originally written.",
        },
        Example::new(
            "          livenessProbe:\n            httpGet:\n              path: /health\n",
            "          livenessProbe:\n            httpGet:\n              path: /healthz\n",
        ),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let (paths, [liveness, readiness]) = (&agent.profile.health_path, PROBES);
    let wanted = listed_path(agent, liveness, |paths| &paths.liveness).unwrap_or(paths.liveness());
    check_probe(agent, liveness, wanted, "a hung agent is not restarted", diagnostics);
    let wanted = listed_path(agent, readiness, |paths| &paths.readiness).unwrap_or(paths.readiness());
    check_probe(agent, readiness, wanted, "traffic arrives before the agent is ready", diagnostics);
    if let Some(first) = paths.startup().filter(|_| agent.container.get("startupProbe").exists()) {
        let wanted = listed_path(agent, "startupProbe", |paths| &paths.startup).unwrap_or(first);
        check_probe(agent, "startupProbe", wanted, "the agent is never seen to have started", diagnostics);
    }
}

/// Where the profile lists several paths for a probe, the one that it gets. Failing that, one that the agent answers for another probe.
fn listed_path<'t>(
    agent: &AgentContext<'t>,
    name: &'t str,
    probe: fn(&ProbePaths) -> &Option<Names>,
) -> Option<&'t str> {
    let listed = agent.profile.health_path.passing(probe).map(Names::all).filter(|listed| listed.len() > 1)?;
    let requests = [name, PROBES[0], PROBES[1]].map(|name| agent.container.get(name).get("httpGet"));
    let gets = |request: &Node<'t>, wanted: &str| {
        is_path(request.get("path"), wanted) || is_rewritten_from(agent, request.get("path").text(), wanted)
    };
    let found = |request: &Node<'t>| listed.iter().find(|wanted| gets(request, wanted));
    requests.iter().filter(|request| request.exists()).find_map(found).map(String::as_str)
}

fn check_probe<'t>(
    agent: &AgentContext<'t>,
    name: &'static str,
    wanted: &str,
    otherwise: &str,
    diagnostics: &mut Diagnostics<'t>,
) {
    let probe = agent.container.get(name);
    let (request, help) = (probe.get("httpGet"), || format!("GET {} on the agent port, or {otherwise}", show(wanted)));
    if !probe.exists() {
        diagnostics.add(probe, format!("the agent container has no {name}"), help()).fix(Unsafe, || {
            let standard = Probes::standard(agent.profile);
            let timing = if name == PROBES[0] { standard.liveness } else { standard.readiness };
            agent.port_reference().map(|port| Edit::set(probe, objects::probe(wanted, port, timing)))
        });
        return;
    }
    if !request.exists() {
        diagnostics.add(probe, format!("the {name} is no HTTP request"), help());
        return;
    }
    let (path, port) = (request.get("path"), request.get("port"));
    if !is_path(path, wanted) && is_rewritten_from(agent, path.text(), wanted) {
        return;
    }
    if !is_path(path, wanted) {
        let reason =
            "the agent seems to have a readiness check of its own; give the profile's `healthPath` one for each probe";
        let help = help() + "; the profile's `healthPath` sets the path, or lists several";
        diagnostics
            .add(path, format!("the {name} gets {}", show(path.text_or("/"))), help)
            .part(path.text_or("/"))
            .withhold((name == PROBES[1] && would_lose_readiness(agent, path.text())).then_some(reason))
            .fix(Unsafe, || [Edit::set(path, wanted)]);
    }
    if port.exists() && agent.is_agent_port(port) == Some(false) {
        let message = format!("the {name} goes to port {}, which is not the agent port", show(port.text()));
        diagnostics
            .add(port, message, help())
            .part(port.text())
            .given_fields(agent.container.get("ports"), &["name"])
            .fix(Unsafe, || agent.port_reference().map(|wanted| Edit::set(port, wanted)));
    }
}

fn is_path(path: Node<'_>, wanted: &str) -> bool {
    path.text().trim_start_matches('/') == wanted.trim_start_matches('/')
}

/// Whether Istio's proxy answers at this path by asking the agent port for the wanted one.
fn is_rewritten_from(agent: &AgentContext<'_>, path: &str, wanted: &str) -> bool {
    let Some(Ok(probes)) = injected::original_probes(agent).map(|json| Tree::from_json(json.as_bytes())) else {
        return false;
    };
    let Some(request) = probes.root().entry(path).map(|probe| probe.get("httpGet")) else { return false };
    is_path(request.get("path"), wanted) && agent.port().is_none_or(|port| request.get("port").int() == Some(port))
}

/// Whether the readiness probe asks a question of its own, as `/readyz` does, and the profile has no path for that.
fn would_lose_readiness(agent: &AgentContext<'_>, path: &str) -> bool {
    let paths = &agent.profile.health_path;
    paths.liveness() == paths.readiness() && (path.contains("ready") || path.contains("readiness"))
}
