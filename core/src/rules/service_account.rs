use serde_json::Value;

use super::prelude::*;
use crate::spec::IdentityProvider;
use crate::templates::objects;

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
            remedy: "Set `serviceAccountName`, or run `plimsoll fix --unsafe`. The account must exist. The fix adds it only \
                where it is the agent's own and has no cloud identity.",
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
                let names = [field].into_iter().chain(agent.pod.get("serviceAccount").present());
                let added =
                    missing_account(agent, wanted).map(|account| Edit::add_document(agent.object.root, account));
                names.map(|node| Edit::set(node, wanted)).chain(added)
            });
    }
}

/// An account that is shared, or bound to a cloud identity, is often made elsewhere, such as by Terraform.
fn missing_account(agent: &AgentContext<'_>, name: &str) -> Option<Value> {
    let profile = agent.profile;
    let is_plain = profile.service_account.is_per_agent() && profile.identity.provider == IdentityProvider::None;
    let is_missing = is_plain && agent.find(Kind::ServiceAccount, name).found().is_none();
    is_missing.then(|| objects::object(Kind::ServiceAccount, name, agent.declared_namespace()))
}
