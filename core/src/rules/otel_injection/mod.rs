mod containers;
mod runtime;

use super::prelude::*;
use crate::model::instrumentation::{Injection, OperatorAnnotations};
use crate::spec::Language;

pub(crate) static RULE: Rule = Rule {
    id: "otel-injection",
    severity: Error,
    concern: Concern::Telemetry,
    fixable: Fixable::Unsafe,
    checks: &[Check::Instrumented(&[Telemetry::Operator], check)],
    page: Page::new(
        Prose {
            summary: "The pod's annotations inject `monitoring/otel-instrumentation` into the agent container.",
            if_ignored: "The agent sends no telemetry, and only the OpenTelemetry operator's log says why.",
            remedy: "Annotate the pod template, not the workload. `plimsoll fix --unsafe` sets `container-names` and the \
                `inject-` annotation, for Python unless a language is named.",
            details: "The value `\"true\"` looks for an Instrumentation in the agent's own namespace. The Namespace's \
                annotations count where the pod has none. The rule applies only if the profile has `telemetry: \
                operator`.\n\n\
                These also stop injection, and are errors:\n\n\
                - a space or repeated name in the container lists;\n\
                - a second language with no container list;\n\
                - an unknown `otel-python-platform` or `otel-dotnet-auto-runtime`;\n\
                - `valueFrom` on a variable such as `PYTHONPATH`;\n\
                - a variable, container, volume or mount path that the operator reserves;\n\
                - for Go, several containers or `shareProcessNamespace: false`.\n\n\
                These are warnings:\n\n\
                - `PYTHONPATH` or the like in the ConfigMap, which the operator overrides;\n\
                - two languages for one container (operators before 0.149 inject neither, later ones both);\n\
                - a second language with another Instrumentation, which stops all injection if it is missing;\n\
                - Go without `otel-go-auto-target-exe`, unless the Instrumentation names the program.",
        },
        Example::new(
            "        instrumentation.opentelemetry.io/inject-python: monitoring/otel-instrumentation\n",
            "        instrumentation.opentelemetry.io/inject-python: \"true\"\n",
        ),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let annotations = OperatorAnnotations::of(agent);
    let injections = annotations.injections();
    let own = own_injection(agent, &annotations, &injections);
    let before = diagnostics.0.len();
    check_inject(agent, diagnostics);
    containers::check_own(agent, &annotations, &own, diagnostics);
    // Until those two are right, it is not known which language is the agent's.
    if diagnostics.0.len() == before {
        containers::check_others(agent, &annotations, &own, &injections, diagnostics);
    }
    if own.annotation.exists() {
        runtime::check(agent, &annotations, &own, &injections, diagnostics);
    }
}

/// The language that is meant for the agent container, where sidecars may have others.
fn own_injection<'t>(
    agent: &AgentContext<'t>,
    annotations: &OperatorAnnotations<'t>,
    injections: &[Injection<'t>],
) -> Injection<'t> {
    if let [only] = injections {
        return *only;
    }
    let misfit = |injection: &&Injection<'t>| {
        let is_wanted = agent.profile.instrumentation.contains(injection.annotation.text());
        (!is_wanted, !annotations.is_the_pods(injection.annotation), !injection.lists(agent.container.name()))
    };
    injections.iter().min_by_key(misfit).copied().unwrap_or_else(|| {
        let language = agent.injections().next().map_or(Language::Python, |(language, _)| language);
        annotations.injection(language.injectable(), agent.pod_annotations.absent(INJECT))
    })
}

/// As a message names it.
fn describe<'t>(annotations: &OperatorAnnotations<'t>, annotation: Node<'t>) -> String {
    let holder = if annotations.is_the_pods(annotation) { "pod template" } else { "Namespace" };
    format!("the {holder}'s annotation `{}`", annotation.key())
}

fn check_inject<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let wanted = &agent.profile.instrumentation;
    let injections =
        |annotations: Node<'t>| annotations.entries().filter(|entry| Language::of_annotation(entry.key()).is_some());
    if injections(agent.pod_annotations).any(|entry| wanted.contains(entry.text())) {
        return;
    }
    let misplaced = injections(agent.object.root.at("metadata.annotations")).next();
    let key = injections(agent.pod_annotations)
        .next()
        .or(misplaced)
        .map_or("instrumentation.opentelemetry.io/inject-python", |entry| entry.key());
    let annotation = agent.pod_annotations.get(key);
    let message = format!("the pod template's annotation `{key}` {}", state(annotation));
    let diagnostic = diagnostics.add(
        annotation,
        message,
        format!("set it to {}, or the agent sends no telemetry", show(wanted.first())),
    );
    diagnostic.part(annotation.text()).fix(Unsafe, || [Edit::set(annotation, wanted.first())]);
    if let Some(misplaced) = misplaced.filter(|_| !annotation.exists()) {
        diagnostic.see(misplaced, "on the workload it has no effect");
    }
}
