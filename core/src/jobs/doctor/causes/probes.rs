//! A probe fails: the kubelet restarts the container, or sends it no traffic.

use crate::jobs::doctor::case::AgentCase;
use crate::jobs::doctor::cluster::EventView;
use crate::jobs::doctor::pod::{ContainerView, lifetime};
use crate::jobs::doctor::time::{self, MINUTE};
use crate::jobs::doctor::words::{between, mentions};
use crate::jobs::doctor::{CauseId, Diagnosis};
use crate::syntax::{Node, show};

/// Of SIGKILL and SIGTERM.
const SIGNALLED: [i64; 2] = [137, 143];
/// A readiness probe is expected to fail while an agent starts.
const START: i64 = 2 * MINUTE;

/// The container was stopped by the kubelet, and did not crash.
pub(super) fn check_kill<'t>(case: &AgentCase<'t>, container: &ContainerView<'t>) -> Option<Diagnosis> {
    let end = container.failure()?;
    let code = end.get("exitCode").int().unwrap_or(0);
    let is_of_last_run =
        |event: &&EventView<'_>| time::of(end.get("startedAt")).is_none_or(|start| event.time >= start);
    let by_event =
        container.events("Killing").filter(|it| SIGNALLED.contains(&code) || is_of_last_run(it)).find_map(|it| {
            ["liveness", "startup"].into_iter().find(|kind| it.message.contains(&format!("failed {kind} probe")))
        });
    let had_time = |kind: &&str| {
        let probe = probe_of(container, kind);
        probe.exists() && lifetime(end).is_some_and(|ran| ran >= allowance(probe) - period(probe))
    };
    // A liveness probe runs only once the startup probe has passed. A program may also leave cleanly on SIGTERM.
    let by_failure = || {
        let mut failed = ["liveness", "startup"].into_iter().filter(|kind| failure_event(container, kind).is_some());
        failed.find(|kind| SIGNALLED.contains(&code) || (code == 0 && had_time(kind)))
    };
    // The kubelet sends only so many events for a pod, and they expire.
    let by_time = || {
        let grace = setting(container.pod.spec, "terminationGracePeriodSeconds", 30);
        let startup = probe_of(container, "startup");
        let had_started = lifetime(end).is_some_and(|ran| ran > allowance(startup) + period(startup) + grace);
        ["startup", "liveness"]
            .into_iter()
            .skip(had_started.into())
            .find(had_time)
            .filter(|_| SIGNALLED.contains(&code))
    };
    let (kind, consequence) = match by_event.or_else(by_failure) {
        Some(kind) => (kind, ", so the kubelet restarts it"),
        None => (by_time()?, ", going by how it was killed; no event confirms that"),
    };
    Some(diagnose(case, container, kind, consequence).citing(container.cite_end(end)))
}

pub(super) fn check_readiness<'t>(case: &AgentCase<'t>, container: &ContainerView<'t>) -> Option<Diagnosis> {
    let running_for = container.running_for().filter(|_| !container.is_ready() && !container.is_init)?;
    let [startup, readiness] = ["startup", "readiness"].map(|kind| probe_of(container, kind));
    let is_starting = startup.exists() && !container.status.get("started").is_true();
    let (kind, patience) = match is_starting {
        true => ("startup", allowance(startup)),
        false => ("readiness", allowance(readiness).max(START)),
    };
    let has_failed = probe_of(container, kind).exists() && running_for > patience;
    has_failed.then(|| diagnose(case, container, kind, ", so it gets no traffic"))
}

fn diagnose<'t>(case: &AgentCase<'t>, container: &ContainerView<'t>, kind: &str, consequence: &str) -> Diagnosis {
    let (probe, event) = (probe_of(container, kind), failure_event(container, kind));
    let message = event.map_or("", |event| event.message);
    let status = between(&format!("{message} "), "statuscode: ", " ").and_then(|code| code.parse::<u16>().ok());
    let is_agent = container.name == case.agent.container.name();
    let breaches = if is_agent { case.breaches("probes") } else { Vec::new() };
    let is_of_probe = |at: Node<'t>| case.agent.container.entry(probe.key()).is_some_and(|own| own.contains(&at));
    let breach = breaches.into_iter().find(|it| is_of_probe(it.at) && matches!(it.at.key(), "port" | "path"));
    let port_breach = || case.breaches("port").into_iter().next().filter(|_| is_agent && status.is_none());
    let (why, advice) = match (breach.or_else(port_breach), status) {
        (Some(breach), None | Some(404)) => (format!("; {}", breach.message), breach.help),
        (_, Some(404)) => {
            let path = show(probe.at("httpGet.path").text_or("/"));
            (format!("; it does not serve {path}"), format!("serve {path}, or correct the probe's `path`"))
        }
        (_, Some(code @ (401 | 403))) => {
            (format!("; it answers {code}"), "serve the probe's path without a login".into())
        }
        (_, Some(code)) => (format!("; it answers {code}"), "read in its log what its health check lacks".into()),
        _ if mentions(message, &["connection refused"]) => (
            "; nothing listens on the probe's port".into(),
            format!(
                "have it listen on 0.0.0.0 at that port; if it needs more than {} to start, raise `initialDelaySeconds`",
                time::span(allowance(probe))
            ),
        ),
        _ if mentions(message, &["deadline exceeded", "timeout", "timed out"]) => (
            "; it does not answer in time".into(),
            "keep slow work off the thread that answers, or raise `timeoutSeconds` or the CPU limit".into(),
        ),
        _ => (String::new(), "read its log; if it is only slow to start, raise `initialDelaySeconds`".into()),
    };
    Diagnosis::new(
        CauseId::ProbeFailing,
        format!("{} fails its {kind} probe{consequence}{why}", container.title()),
        advice,
    )
    .run(container.logs())
    .citing(event.map(|event| case.cluster.cite(event)))
}

/// Its message begins like "Liveness probe failed".
fn failure_event<'t>(container: &ContainerView<'t>, kind: &str) -> Option<&'t EventView<'t>> {
    container
        .events("Unhealthy")
        .find(|it| it.message.split(' ').next().is_some_and(|word| word.eq_ignore_ascii_case(kind)))
}

fn probe_of<'t>(container: &ContainerView<'t>, kind: &str) -> Node<'t> {
    container.spec.get(match kind {
        "startup" => "startupProbe",
        "liveness" => "livenessProbe",
        _ => "readinessProbe",
    })
}

fn setting(probe: Node<'_>, key: &'static str, default: i64) -> i64 {
    probe.get(key).int().unwrap_or(default).clamp(0, i32::MAX.into())
}

fn period(probe: Node<'_>) -> i64 {
    setting(probe, "periodSeconds", 10)
}

/// The seconds after a container's start by which the probe must have passed.
fn allowance(probe: Node<'_>) -> i64 {
    setting(probe, "initialDelaySeconds", 0) + period(probe) * setting(probe, "failureThreshold", 3)
}
