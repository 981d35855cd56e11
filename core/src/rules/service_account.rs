use super::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "service-account",
    severity: Error,
    concern: Concern::Identity,
    fixable: Fixable::Unsafe,
    checks: &[Check::Agent(check)],
    page: Page::new(
        Prose {
            summary: "The ServiceAccount is `agents-sa` in the shared namespace, and never `default` elsewhere.",
            if_ignored: "The agent cannot reach its secrets, or runs with rights that nobody reviewed.",
            remedy: "Set `serviceAccountName`, or run `plimsoll fix --unsafe`.",
            details: "The shared namespace is the profile's `namespace`. Elsewhere, any account but `default` passes. If \
                the profile gives each agent its own account, as with `{name}`, that name is required everywhere.",
        },
        Example::new("      serviceAccountName: agents-sa\n", "      serviceAccountName: default\n"),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    if !agent.has_right_account() {
        let (field, wanted) =
            (agent.pod.get("serviceAccountName"), &*agent.profile.service_account.of(agent.placeholders()));
        let account = agent.service_account().text_or("default");
        let help = format!("set serviceAccountName to {}, or the agent runs without its permissions", show(wanted));
        diagnostics
            .add(field, format!("the agent runs as service account {}", show(account)), help)
            .part(account)
            .given(account)
            .withhold(agent.doubt_about_renaming(Kind::ServiceAccount, account, wanted))
            .fix(Unsafe, || {
                [field].into_iter().chain(agent.pod.get("serviceAccount").present()).map(|node| Edit::set(node, wanted))
            });
    }
}
