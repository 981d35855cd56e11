use super::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "probe-threshold",
    severity: Warning,
    concern: Concern::Workload,
    fixable: Fixable::Safe,
    checks: &[Check::Server(check)],
    page: Page::new(
        Prose {
            summary: "Each probe's `failureThreshold` is 3 or more.",
            if_ignored: "One slow moment restarts a busy agent, or takes it out of service.",
            remedy: "`plimsoll fix` restores the threshold. For a slow start, raise `initialDelaySeconds` instead.",
            details: "",
        },
        Example::new("            failureThreshold: 3\n", "            failureThreshold: 1\n"),
    ),
};

/// What Kubernetes puts in place of zero or nothing.
const DEFAULT: i64 = 3;

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let least = agent.profile.failure_threshold;
    for probe in PROBES.into_iter().filter_map(|name| agent.container.get(name).present()) {
        let field = probe.get("failureThreshold");
        let threshold = field.int().filter(|value| *value != 0).unwrap_or(DEFAULT);
        if (1..least.into()).contains(&threshold) {
            let help = format!("use {least} or more; for a slow start, raise initialDelaySeconds instead");
            diagnostics
                .add(field, format!("the {}'s failureThreshold is {threshold}", probe.key()), help)
                .part(&threshold.to_string())
                .fix(Safe, || [Edit::set(field, least)]);
        }
    }
}
