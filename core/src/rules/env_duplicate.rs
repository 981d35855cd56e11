use super::prelude::*;
use crate::syntax::Index;

pub(super) static RULE: Rule = Rule {
    id: "env-duplicate",
    severity: Warning,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[Check::Agent(check)],
    page: Page::new(
        Prose {
            summary: "No name appears twice in a container's `env`.",
            if_ignored: "The last entry silently wins, so editing the first changes nothing.",
            remedy: "Remove one, then use `kubectl replace` or apply twice: the first `kubectl apply` deletes both \
                entries.",
            details: "",
        },
        Example::new(
            "            - name: OTEL_TRACES_EXPORTER\n              value: \"otlp\"\n",
            "            - name: OTEL_LOGS_EXPORTER\n              value: \"none\"\n",
        )
        .before("            - name: OTEL_LOGS_EXPORTER"),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    for container in agent.containers() {
        let list = container.get("env");
        let env = if container.is(&agent.container) { &agent.env } else { &Index::of(list) };
        if !env.has_repeats() {
            continue;
        }
        for name in list.items().filter_map(|entry| entry.get("name").present()) {
            if let Some(first) = env.before(name.parent(), name.text()) {
                let help = "keep one, then apply twice: `kubectl apply` first deletes both";
                diagnostics
                    .add(name, format!("{} is set twice, and the last one wins", show(name.text())), help)
                    .see(first.get("name"), "first set here");
            }
        }
    }
}
