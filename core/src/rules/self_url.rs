use super::prelude::*;
use crate::judge::Flag;
use crate::k8s::{names, url};

pub(super) static RULE: Rule = Rule {
    id: "self-url",
    severity: Error,
    checks: &[Check::Server(check), Check::LoneConfigMap(check_alone)],
    page: Page::new(
        "`AGENT_SELF_URL` is `http://<service>.<namespace>.svc.cluster.local`.",
        "The gateway calls the agent at this address, from another namespace if need be, and takes only full in-cluster names. \
         A closing `/` or `:80` is fine. A ConfigMap seen without its workload is judged on the shape and the namespace.\n\n\
         `fix` sets it, unless other containers share the ConfigMap. Where the namespace is only assumed, or a kustomization \
         renames the agent, that takes `--unsafe`.",
        Example::new(
            "  AGENT_SELF_URL: \"http://decomposer.agents.svc.cluster.local\"\n",
            "  AGENT_SELF_URL: \"http://decomposer\"\n",
        ),
    ),
};

fn check<'t>(agent: &Subject<'t>, flags: &mut Flags<'t>) {
    let Some(value) = agent.config_entry(SELF_URL) else { return };
    let service = agent.service.found().map_or(agent.name, |service| service.name);
    let wanted = agent.profile.service_url(service, agent.namespace());
    let Some(flag) = compare(value, &wanted, agent.namespace(), flags) else { return };
    let is_name_known = !matches!(agent.service, Lookup::Unknown) && !agent.world.is_renamed(agent.object);
    flag.fix(safe_if(is_name_known && !agent.object.namespace_assumed), || {
        let is_own = agent.config.maps().any(|map| map.root.contains(&value) && !agent.world.is_shared(map));
        (is_own && value.key() == SELF_URL).then(|| Edit::set(value, wanted))
    });
    // A cluster is only asked by name, so the URL may well name a Service that selects these pods.
    let named = agent.profile.service_url(first_label(value), agent.namespace());
    if agent.service.found().is_none() && !agent.world.is_listable() && url::same(value.text(), &named) {
        flag.at_most(Warning);
    }
}

fn check_alone<'t>(map: &Object<'t>, profile: &Profile, flags: &mut Flags<'t>) {
    let value = map.root.get("data").get(SELF_URL);
    let service = Some(first_label(value)).filter(|label| (names::SERVICE.holds)(&label.to_ascii_lowercase()));
    let wanted = profile.service_url(service.unwrap_or("<service>"), map.namespace);
    if let Some(flag) = value.is_written().then(|| compare(value, &wanted, map.namespace, flags)).flatten() {
        let names_service = service.is_some() && namespace_in(value).is_some();
        flag.fix(safe_if(!map.namespace_assumed), || names_service.then(|| Edit::set(value, wanted)));
    }
}

fn compare<'a, 't>(
    value: Node<'t>,
    wanted: &str,
    namespace: &str,
    flags: &'a mut Flags<'t>,
) -> Option<&'a mut Flag<'t>> {
    if url::same(value.text(), wanted) {
        return None;
    }
    let message = match namespace_in(value).filter(|named| *named != namespace) {
        Some(named) => format!("{SELF_URL} names namespace {}, but the agent runs in {}", show(named), show(namespace)),
        None => format!("{SELF_URL} {}", state(value)),
    };
    let help = format!("use {}, or the gateway calls the wrong address", crate::text::Escaped(wanted));
    Some(flags.add(value, message, help).part(url::host(value.text())))
}

fn first_label(value: Node<'_>) -> &str {
    url::host(value.text()).split('.').next().unwrap_or_default()
}

fn namespace_in(value: Node<'_>) -> Option<&str> {
    let mut labels = url::host(value.text()).split('.').skip(1);
    labels.next().filter(|_| labels.next() == Some("svc"))
}
