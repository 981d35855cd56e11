use super::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "identity-binding",
    severity: Error,
    concern: Concern::Identity,
    fixable: Fixable::Never,
    checks: &[Check::Agent(check)],
    page: Page::new(
        Prose {
            summary: "The agent's ServiceAccount names the platform's cloud identity.",
            if_ignored: "The agent cannot sign in to the cloud. If the account is missing, no pod is created.",
            remedy: "Add the annotation that the finding names.",
            details: "The profile's `identity.provider` decides which annotation; `aws-pod-identity` and `none` need none. \
                Only cluster checks report a missing account; admission assumes that the shared one exists.",
        },
        Example::new(
            "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: agents-sa\n  namespace: agents\n  annotations:\n    azure.workload.identity/client-id: 00000000-0000-0000-0000-000000000001\n",
            "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: agents-sa\n  namespace: agents\n",
        )
        .in_new_file(),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let (name, is_own) = (agent.service_account(), agent.profile.service_account.is_per_agent());
    match agent.account {
        Lookup::Found(account) => check_annotation(agent, account, diagnostics),
        Lookup::Absent if is_own || !agent.is_at_home() || agent.resolver.is_listable() => {
            let message =
                format!("there is no ServiceAccount {} in namespace {}", show(name.text()), show(agent.namespace()));
            diagnostics.add(name, message, "create it, or no pod starts").part(name.text()).given(agent.namespace());
        }
        _ => {}
    }
}

fn check_annotation<'t>(agent: &AgentContext<'t>, account: &Object<'t>, diagnostics: &mut Diagnostics<'t>) {
    let (identity, provider) = (&agent.profile.identity, agent.profile.identity.row());
    let Some(binding) = &provider.binding else { return };
    let at_home = || binding.follows_home.then(|| identity_at_home(agent, binding.annotation))?;
    let (found, wanted) =
        (account.annotation(binding.annotation), identity.wanted(agent.placeholders()).or_else(at_home));
    let holds = match &wanted {
        _ if found.is_empty() => wanted.is_none() && binding.is_optional,
        Some(wanted) if provider.role_format.is_some() => found.text() == wanted,
        Some(wanted) => found.text().eq_ignore_ascii_case(wanted),
        None => provider.role_format.is_none_or(|format| (format.holds)(found.text())),
    };
    if !holds {
        let (noun, cloud) = (binding.noun, provider.cloud);
        let wanted = wanted.map_or_else(|| format!("the {noun} that the agent is to have"), |wanted| show(&wanted));
        let message = format!("the {noun} of ServiceAccount {} {}", show(account.name), state(found));
        let help =
            format!("set `{}` to {wanted}, or the agent cannot sign in to {cloud} as itself", binding.annotation);
        diagnostics.add(found, message, help).part(found.text());
    }
}

/// For an agent in another namespace: that of the account which agents share at home.
fn identity_at_home(agent: &AgentContext<'_>, annotation: &'static str) -> Option<String> {
    let profile = agent.profile;
    if agent.is_at_home() {
        return None;
    }
    let home =
        agent.resolver.find(agent.object, Kind::ServiceAccount, &profile.namespace, profile.service_account.first());
    Some(home.found()?.annotation(annotation).text().to_owned()).filter(|identity| !identity.is_empty())
}
