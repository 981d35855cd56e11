use super::prelude::*;
use crate::secrets::may_copy;

pub(super) static RULE: Rule = Rule {
    id: "otel-env",
    severity: Error,
    concern: Concern::Telemetry,
    fixable: Fixable::SafeOrUnsafe,
    checks: &[Check::Instrumented(&[Telemetry::Operator, Telemetry::Sdk], check)],
    page: Page::new(
        Prose {
            summary: "The six OpenTelemetry variables are set inline, to the standard's values.",
            if_ignored: "Telemetry is missing or filed under another name. The OpenTelemetry operator overrides values from a \
                ConfigMap.",
            remedy: "`plimsoll fix` adds missing variables, but invents no attributes; `--unsafe` also corrects wrong \
                ones.",
            details: "Unless the profile has `telemetry: none`:\n\n\
                - `OTEL_SERVICE_NAME` is the agent's name;\n\
                - `OTEL_LOGS_EXPORTER` and `OTEL_METRICS_EXPORTER` include `otlp`;\n\
                - `OTEL_METRIC_EXPORT_INTERVAL` is a positive integer;\n\
                - `OTEL_SEMCONV_STABILITY_OPT_IN` includes `http` or `http/dup`;\n\
                - `OTEL_RESOURCE_ATTRIBUTES` is set.",
        },
        Example::new(
            "            - name: OTEL_SERVICE_NAME\n              value: \"decomposer\"\n",
            "            - name: OTEL_SERVICE_NAME\n              value: \"policy-transformer\"\n",
        ),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let interval = agent.profile.metric_export_interval.to_string();
    for (name, wanted, otherwise) in [
        (OTEL_SERVICE_NAME, agent.name, "its telemetry is filed under another name"),
        (OTEL_ATTRIBUTES, "", "its telemetry is mixed up with other agents'"),
        (OTEL_LOGS, "otlp", "its logs are not exported"),
        (OTEL_METRICS, "otlp", "its metrics are not exported"),
        (OTEL_INTERVAL, &interval, "the SDK falls back to a minute"),
        (OTEL_OPT_IN, "http", "HTTP metrics get their old names"),
    ] {
        check_variable(agent, name, wanted, otherwise, diagnostics);
    }
}

/// Whether one of the six variables of the agent `agent_name` may have this value.
pub(crate) fn allows(name: &str, value: &str, agent_name: &str) -> bool {
    let includes = |wanted: &str| value.split(',').any(|item| item.trim() == wanted);
    match name {
        OTEL_SERVICE_NAME => value == agent_name,
        OTEL_LOGS | OTEL_METRICS => includes("otlp"),
        OTEL_INTERVAL => value.trim().parse::<i64>().is_ok_and(|ms| ms > 0),
        OTEL_OPT_IN => includes("http") || includes("http/dup"),
        _ => !value.trim().is_empty(),
    }
}

/// `wanted` is empty where only the agent's team knows the value.
fn check_variable<'t>(
    agent: &AgentContext<'t>,
    name: &str,
    wanted: &str,
    otherwise: &str,
    diagnostics: &mut Diagnostics<'t>,
) {
    let holds = |value: &str| allows(name, value, agent.name);
    let help = || match wanted {
        "" => {
            let [namespace, version, environment, role] = Attribute::ALL.map(|it| agent.profile.names.attribute(it));
            format!("set {namespace}, {version}, {environment} and {role} in it, or {otherwise}")
        }
        _ => format!("set it inline to {}, or {otherwise}", show(wanted)),
    };
    let input = if name == OTEL_SERVICE_NAME { agent.name } else { "" };
    let Some(entry) = agent.env.get(name) else {
        let address_doubt = agent.doubt_about_address().filter(|_| name == OTEL_SERVICE_NAME);
        let list = agent.container.get("env");
        // An inline entry wins over the ConfigMap's, so it must say the same if nothing is to change.
        let loaded = agent.config.get(name).found().map(|value| value.text());
        let kept = loaded.filter(|value| {
            holds(value) && !value.contains('$') && may_copy(name, value, &agent.profile.harmless_keys)
        });
        let value = kept.unwrap_or(wanted);
        let add = || (!value.is_empty()).then(|| Edit::push(list, json!({"name": name, "value": value})));
        diagnostics
            .add(list, format!("{name} is not set inline"), help())
            .part(name)
            .given_fields(list, &["name"])
            .given(input)
            .withhold(agent.doubt_about_variables().or(address_doubt).filter(|_| !value.is_empty()))
            .fix(safe_if(kept == loaded), add);
        return;
    };
    let (value, expanded) = (entry.get("value"), agent.expand(entry));
    if entry.get("valueFrom").exists() {
        diagnostics.add(entry.get("valueFrom"), format!("{name} is not an inline value"), help());
    } else if !expanded.contains(AgentContext::UNKNOWN) && !holds(&expanded) {
        let set = || (!wanted.is_empty()).then(|| Edit::set(value, wanted));
        diagnostics
            .add(value, format!("{name} {}", state(value)), help())
            .part(value.text())
            .despite_variables()
            .given(input)
            .fix(Unsafe, set);
    }
}
