use super::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "config-env-from",
    severity: Error,
    concern: Concern::Config,
    fixable: Fixable::Unsafe,
    checks: &[Check::Agent(check)],
    page: Page::new(
        Prose {
            summary: "The agent container loads a ConfigMap with `envFrom`.",
            if_ignored: "The agent starts without its settings, such as the gateway's address.",
            remedy: "Add a `configMapRef` to `<name>-config`, or run `plimsoll fix --unsafe`.",
            details: "",
        },
        Example::new(
            "          envFrom:\n            - configMapRef:\n                name: decomposer-config\n",
            "          envFrom: []\n",
        ),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    if agent.config.layers.is_empty() {
        let (sources, name) = (agent.container.get("envFrom"), &agent.config.own_name);
        let help = format!("add an envFrom.configMapRef for {}, or the agent starts without its settings", show(name));
        diagnostics
            .add(sources, "the agent container loads no ConfigMap", help)
            .fix(Unsafe, || [Edit::push(sources, json!({"configMapRef": {"name": name}}))]);
    }
}
