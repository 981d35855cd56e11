use super::prelude::*;
use crate::model::injected;
use crate::spec::pattern::is_per_agent;
use crate::spec::{IdentityProvider, MakerFault, Secrets};

pub(super) static RULE: Rule = Rule {
    id: "secret-source",
    severity: Error,
    concern: Concern::Secrets,
    fixable: Fixable::Never,
    checks: &[Check::Agent(check), Check::Agent(check_origin)],
    page: Page::new(
        Prose {
            summary: "The pod reads no Secret but `agents-kv-sync`.",
            if_ignored: "The credential bypasses the platform's secret store, so it is neither rotated nor audited there.",
            remedy: "Put the value in the store, and read it from that Secret.",
            details: "The rule covers `secretKeyRef`, `envFrom` and Secret volumes, in every container. The \
                SecretProviderClass or ExternalSecret must use the profile's store, and stay within a per-agent \
                `secrets.path`. Webhooks may give a Pod the profile's `injectedSecrets`.",
        },
        Example::new("                  name: agents-kv-sync\n", "                  name: team-secret\n"),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    for name in agent.secret_uses.iter().map(|used| used.name).filter(|name| !name.is_empty()) {
        if agent.is_its_secret(name.text()) || injected::is_secret(agent, name) {
            continue;
        }
        let (found, wanted) = (show(name.text()), show(&agent.profile.secret.of(agent.placeholders())));
        let (message, help) = match (agent.profile.secrets.source().kind(), agent.profile.secret_store()) {
            (Some(_), store) => (
                format!("Secret {found} is not the one synced from {store}"),
                format!("put the value in {store} and read it from {wanted}, or it is never rotated"),
            ),
            (None, _) => (
                format!("Secret {found} is not the agent's"),
                format!("put the value in {wanted} and read it from there, or the agent may hold another's secrets"),
            ),
        };
        let way_out = "; if a webhook added it, list it in the profile's `injectedSecrets`";
        let help = if injected::may_be_secret(agent, name) { help + way_out } else { help };
        diagnostics.add(name, message, help).part(name.text());
    }
}

fn check_origin<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let (profile, secrets) = (agent.profile, &agent.profile.secrets);
    // With none of these, nothing is asked of it, and the policy need not look it up.
    if *secrets == Secrets::default() && profile.identity.provider == IdentityProvider::default() {
        return;
    }
    for origin in agent.secrets_in_use().into_iter().filter_map(|secret| agent.origin_of(secret)) {
        let name = format!("{} {}", origin.kind_name, show(origin.name));
        for MakerFault { at, message, help } in secrets.source().faults(origin.root, profile) {
            diagnostics.add(at, format!("{name} {message}"), help).part(&message);
        }
        let Some(path) = secrets.path.as_ref().filter(|paths| paths.all().iter().any(|path| is_per_agent(path))) else {
            continue;
        };
        for (at, remote) in secrets.source().remote_names(origin.root, profile) {
            if !secrets.is_in_path(remote, agent.placeholders()) {
                let message = format!("{name} reads {}, which is not this agent's", show(remote));
                let help = format!(
                    "use {}, or the agent may hold another's secrets; if all may read it, list it in the profile's \
                     `secrets.path`",
                    show(&path.of(agent.placeholders()))
                );
                diagnostics.add(at, message, help).part(remote);
            }
        }
    }
}
