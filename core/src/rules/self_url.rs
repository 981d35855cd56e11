use super::prelude::*;
use super::service_port::{allowed_port, served_port};
use crate::k8s::{names, url};
use crate::model::flagger;
use crate::syntax::Diagnostic;

pub(crate) static RULE: Rule = Rule {
    id: "self-url",
    severity: Error,
    concern: Concern::Registration,
    fixable: Fixable::SafeOrUnsafe,
    checks: &[Check::Server(check), Check::StandaloneConfigMap(check_standalone)],
    page: Page::new(
        Prose {
            summary: "`AGENT_SELF_URL` is `http://<service>.<namespace>.svc.cluster.local`.",
            if_ignored: "The gateway refuses the address, or sends the agent's calls to the wrong place.",
            remedy: "`plimsoll fix` sets it, unless the ConfigMap is shared or kustomize renames or moves the agent. If \
                plimsoll had to assume the namespace, add `--unsafe`.",
            details: "A trailing `/` or `:80` is fine. Without the workload, only the URL's form and namespace are \
                checked. `gatewayUrl: none` turns the rule off.",
        },
        Example::new(
            "  AGENT_SELF_URL: \"http://decomposer.agents.svc.cluster.local\"\n",
            "  AGENT_SELF_URL: \"http://decomposer\"\n",
        ),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let key = &*agent.profile.names.self_url;
    let Some(entry) = agent.profile.gateway().and_then(|_| agent.config_entry(key)) else { return };
    let value = entry.node();
    let of_flagger = agent.canary.map_or(agent.name, flagger::service_name);
    let service = agent.service.found().map_or(of_flagger, |service| service.name);
    let address_of = |service, port| agent.profile.service_url_at(service, agent.namespace(), port);
    // Any of the profile's ports passes here. Whether the Service has it is for `service-port`.
    let port = allowed_port(value, agent.profile);
    if url::same(value.text(), &address_of(service, port)) {
        return;
    }
    let wanted = address_of(service, served_port(agent).unwrap_or(port));
    let Some(diagnostic) = compare(key, entry, &wanted, agent.namespace(), diagnostics) else { return };
    let is_name_known = !matches!(agent.service, Lookup::Unknown);
    let is_shared = agent.sharing_of(value) != Sharing::Unshared;
    diagnostic
        .given(service)
        .given(agent.name)
        .withhold(is_shared.then_some("the ConfigMap has other users, and no one address is right for them all"))
        .withhold(agent.doubt_about_address())
        .fix(safe_if(is_name_known && !agent.object.namespace_assumed), || {
            (value.key() == key).then(|| Edit::set(value, wanted))
        });
    // A cluster is only asked by name, so the URL may well name a Service that selects these pods.
    let named = address_of(first_label(value), port);
    if agent.service.found().is_none() && !agent.resolver.is_listable() && url::same(value.text(), &named) {
        diagnostic.at_most(Warning);
    }
}

fn check_standalone<'t>(map: &Object<'t>, profile: &Profile, diagnostics: &mut Diagnostics<'t>) {
    let value = map.root.get("data").get(&map.names.self_url);
    if profile.gateway().is_none() || !value.is_written() {
        return;
    }
    let service = service_in(value);
    let by_convention =
        map.names.agent_of_config_map(map.name, map.namespace).filter(|name| (names::SERVICE.holds)(name));
    let port = allowed_port(value, profile);
    let wanted = profile.service_url_at(service.or(by_convention).unwrap_or("<service>"), map.namespace, port);
    if let Some(diagnostic) = compare(value.key(), ConfigEntry::At(value), &wanted, map.namespace, diagnostics) {
        let names_service = service.is_some() && namespace_in(value).is_some();
        diagnostic.fix(safe_if(!map.namespace_assumed), || names_service.then(|| Edit::set(value, wanted)));
    }
}

fn compare<'a, 't>(
    key: &str,
    entry: ConfigEntry<'t>,
    wanted: &str,
    namespace: &'t str,
    diagnostics: &'a mut Diagnostics<'t>,
) -> Option<&'a mut Diagnostic<'t>> {
    let value = entry.node();
    if url::same(value.text(), wanted) {
        return None;
    }
    let message = match namespace_in(value).filter(|named| *named != namespace) {
        Some(named) => format!("{key} names namespace {}, but the agent runs in {}", show(named), show(namespace)),
        None => format!("{key} {}", state_of_entry(entry)),
    };
    let help = format!("use {}, or the gateway calls the wrong address", Escaped(wanted));
    Some(diagnostics.add(value, message, help).part(url::host(value.text())).given(namespace))
}

fn first_label(value: Node<'_>) -> &str {
    url::host(value.text()).split('.').next().unwrap_or_default()
}

/// The Service that a URL names. `localhost`, an IP address and a public name are none.
fn service_in(value: Node<'_>) -> Option<&str> {
    let (host, label) = (url::host(value.text()), first_label(value));
    let is_in_cluster = namespace_in(value).is_some() || (host == label && !host.eq_ignore_ascii_case("localhost"));
    (is_in_cluster && (names::SERVICE.holds)(&label.to_ascii_lowercase())).then_some(label)
}

fn namespace_in(value: Node<'_>) -> Option<&str> {
    let mut labels = url::host(value.text()).split('.').skip(1);
    labels.next().filter(|_| labels.next() == Some("svc"))
}
