use super::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "own-namespace",
    severity: Info,
    concern: Concern::Identity,
    fixable: Fixable::Never,
    checks: &[Check::Agent(check)],
    page: Page::new(
        Prose {
            summary: "An agent outside the shared namespace needs its own identity and secrets.",
            if_ignored: "The pod cannot start: ServiceAccounts and Secrets serve one namespace, and the cloud trusts an \
                account by namespace and name.",
            remedy: "Run `plimsoll render --with-namespace`, which writes those objects and prints the cloud command.",
            details: "The shared namespace is the profile's `namespace`, or one of its `namespaces`.",
        },
        Example::new("  name: decomposer\n  namespace: agents\n", "  name: decomposer\n  namespace: factory\n"),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    if agent.is_at_home() {
        return;
    }
    let (profile, source) = (agent.profile, agent.profile.secrets.source());
    let account = agent.service_account().present().map(|name| name.text().into());
    let account = account.unwrap_or_else(|| profile.service_account.of(agent.placeholders()));
    let trust = profile.identity.row().trust.as_ref().map(|trust| format!(", {} for it,", trust.noun));
    let help = format!(
        "ServiceAccount {}{} and {} {} must exist for that namespace",
        show(&account),
        trust.unwrap_or_default(),
        source.kind().unwrap_or(Kind::Secret).name(),
        show(&source.object_names(profile).of(agent.placeholders()))
    );
    let message = format!("the agent has its own namespace, {}", show(agent.namespace()));
    diagnostics.add(agent.object.root.at("metadata.namespace"), message, help);
}
