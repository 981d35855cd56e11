use super::prelude::*;
use crate::k8s::url;
use crate::syntax::Diagnostic;

pub(crate) static RULE: Rule = Rule {
    id: "registry-url",
    severity: Error,
    concern: Concern::Registration,
    fixable: Fixable::SafeOrUnsafe,
    checks: &[Check::Agent(check), Check::StandaloneConfigMap(check_standalone)],
    page: Page::new(
        Prose {
            summary: "`REGISTRY_URL` is the gateway's URL.",
            if_ignored: "The agent runs but never registers with the gateway, so nobody can call it.",
            remedy: "`plimsoll fix` adds the key; `--unsafe` also replaces a wrong value.",
            details: "A trailing `/` or `:80` is fine. `gatewayUrl: none` turns the rule off.",
        },
        Example::new(
            "  REGISTRY_URL: \"http://agent-gateway.agents.svc.cluster.local\"\n",
            "  REGISTRY_URL: \"http://localhost:8080\"\n",
        ),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let Some(entry) = agent.config_entry(&agent.profile.names.registry_url) else { return };
    if let Some(diagnostic) = check_value(entry, agent.profile, diagnostics) {
        let reaches_others = agent.sharing_of(entry.node()) == Sharing::WithOthers;
        diagnostic
            .withhold(reaches_others.then_some("the ConfigMap has other users, which would get the variable too"));
    }
}

fn check_standalone<'t>(map: &Object<'t>, profile: &Profile, diagnostics: &mut Diagnostics<'t>) {
    let value = map.root.get("data").get(&map.names.registry_url);
    if value.is_written() {
        check_value(ConfigEntry::At(value), profile, diagnostics);
    }
}

fn check_value<'a, 't>(
    entry: ConfigEntry<'t>,
    profile: &Profile,
    diagnostics: &'a mut Diagnostics<'t>,
) -> Option<&'a mut Diagnostic<'t>> {
    let (value, gateway) = (entry.node(), profile.gateway()?);
    if profile.gateway_url.all().iter().any(|gateway| url::same(value.text(), gateway)) {
        return None;
    }
    let key = &profile.names.registry_url;
    let message = format!("{key} {}", state_of_entry(entry));
    let diagnostic = diagnostics.add(value, message, format!("use {gateway}, or the agent never registers"));
    let set = || (value.key() == key).then(|| Edit::set(value, gateway));
    Some(diagnostic.part(url::host(value.text())).fix(safe_if(!value.exists()), set))
}
