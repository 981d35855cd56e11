use super::prelude::*;
use crate::k8s::env;
use crate::model::{attribute, named_attribute};
use crate::spec::Naming;

pub(super) static RULE: Rule = Rule {
    id: "otel-resource",
    severity: Error,
    concern: Concern::Telemetry,
    fixable: Fixable::SafeOrUnsafe,
    checks: &[Check::Instrumented(&[Telemetry::Operator, Telemetry::Sdk], check)],
    page: Page::new(
        Prose {
            summary: "`service.namespace` is the agent's namespace; `service.version`, `deployment.environment` and \
                `agent.type` are set.",
            if_ignored: "Dashboards and alerts that group by these attributes miss or misplace the agent.",
            remedy: "Set them in `OTEL_RESOURCE_ATTRIBUTES`. `plimsoll fix` sets `service.namespace`; add `--unsafe` if \
                the namespace is only assumed, or a `$(VAR)` would be replaced.",
            details: "The newer name `deployment.environment.name` passes too. As in the SDK, entries are trimmed and \
                percent-decoded, and the last of a name wins. A `$(VAR)` with an unknown value is reported as \
                `not-checked`. `telemetry: none` turns the rule off.",
        },
        Example::new("service.namespace=agents", "service.namespace=default"),
    ),
};

const NAMESPACE: &str = NAMESPACE_ATTRIBUTE;

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let Some(entry) = agent.env.get(OTEL_ATTRIBUTES).filter(|entry| !entry.get("value").text().trim().is_empty())
    else {
        return;
    };
    let (value, list) = (entry.get("value"), agent.expand(entry));
    let is_open = is_open(&list);

    for which in Attribute::ALL {
        let name = agent.profile.names.attribute(which);
        let found = attribute(&list, which, &agent.profile.names).unwrap_or_default();
        let message = match &*found {
            "" if !is_open => format!("{OTEL_ATTRIBUTES} does not set {name}"),
            other
                if name == NAMESPACE
                    && !other.is_empty()
                    && other != agent.namespace()
                    && !other.contains(AgentContext::UNKNOWN) =>
            {
                format!("{NAMESPACE} is {}, but the agent runs in {}", show(other), show(agent.namespace()))
            }
            _ => continue,
        };
        let late = env::variables(&found).find(|variable| agent.is_defined_too_late(entry, variable));
        let help = match (name, late) {
            (_, Some(late)) => {
                format!("move {} above this entry; the kubelet expands only what is defined earlier", show(late))
            }
            (NAMESPACE, _) => {
                format!("set it to {}, or the agent's telemetry is filed in the wrong place", show(agent.namespace()))
            }
            _ => format!("add `{name}=…`, or dashboards that group by it miss this agent"),
        };
        diagnostics
            .add(value, message, help)
            .part(&format!("{name} {found}"))
            .despite_variables()
            .given(if name == NAMESPACE { agent.namespace() } else { "" })
            .withhold(agent.doubt_about_address().filter(|_| name == NAMESPACE))
            .fix(safe_if(!agent.object.namespace_assumed && late.is_none()), || {
                let fixed = with_namespace(value.text(), agent.namespace());
                (name == NAMESPACE && fixed != value.text()).then(|| Edit::set(value, fixed))
            });
    }
}

/// A reference in place of a whole pair may set any attribute.
fn is_open(list: &str) -> bool {
    list.split(',').any(|pair| pair.split('=').next().is_some_and(|key| key.contains(AgentContext::UNKNOWN)))
}

/// Whether an expanded list leaves something of this rule unjudged. The others' values need only be there.
pub(super) fn needs_unknown_value(list: &str, names: &Naming) -> bool {
    let is_missing = |which| attribute(list, which, names).is_none();
    named_attribute(list, NAMESPACE).is_some_and(|value| value.contains(AgentContext::UNKNOWN))
        || (is_open(list) && Attribute::ALL.into_iter().any(is_missing))
}

fn with_namespace(list: &str, namespace: &str) -> String {
    if named_attribute(list, NAMESPACE).is_none() {
        return format!("{NAMESPACE}={namespace},{list}");
    }
    let pairs = list.split(',').map(|pair| match pair.split_once('=') {
        Some((key, _)) if key.trim() == NAMESPACE => format!("{key}={namespace}"),
        _ => pair.to_owned(),
    });
    pairs.collect::<Vec<_>>().join(",")
}
