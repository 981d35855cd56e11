use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    id: "port",
    severity: Error,
    concern: Concern::Config,
    fixable: Fixable::Never,
    checks: &[Check::Server(check)],
    page: Page::new(
        Prose {
            summary: "`PORT`, if set, is the container's port.",
            if_ignored: "The agent listens on one port while the probes call another, so the pod never becomes ready.",
            remedy: "Make the two equal.",
            details: "The container's port is the one named `http`, or else the first.",
        },
        Example::new("  PORT: \"8000\"\n", "  PORT: \"8080\"\n"),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let (Some(variable), Some(declared), Some(port)) = (agent.variable(PORT).found(), agent.port_node(), agent.port())
    else {
        return;
    };
    if variable.exists() && variable.int() != Some(port) {
        let message = format!("PORT {}, but the container's port is {port}", state(variable));
        diagnostics
            .add(variable, message, "make them the same, or the pod never becomes ready")
            .part(variable.text())
            .see(declared, "the container's port");
    }
}
