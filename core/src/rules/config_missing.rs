use super::prelude::*;
use crate::model::keys_asked_by;
use crate::syntax::{Index, variables};
use crate::templates::objects;

pub(crate) static RULE: Rule = Rule {
    id: "config-missing",
    severity: Error,
    concern: Concern::Config,
    fixable: Fixable::Unsafe,
    checks: &[Check::Agent(check), Check::Agent(check_keys)],
    page: Page::new(
        Prose {
            summary: "Each ConfigMap and key that the agent requires exists.",
            if_ignored: "The pod never starts, typically with `CreateContainerConfigError`.",
            remedy: "Create it, or correct the name. `plimsoll fix --unsafe` writes a missing `<name>-config`.",
            details: "Keys in any `configMapKeyRef` or volume's `items` count. A ConfigMap that is optional, generated or \
                possibly in an unreadable file is not reported missing.",
        },
        Example::new("metadata:\n  name: decomposer-config\n", "metadata:\n  name: decomposer-settings\n"),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    for layer in agent.config.layers.iter().filter(|layer| layer.map.is_absent() && !layer.is_optional()) {
        let name = layer.reference.get("name");
        let message = format!("there is no ConfigMap {} in namespace {}", show(name.text()), show(agent.namespace()));
        diagnostics
            .add(name, message, "create it or correct the name, or the pod cannot start")
            .part(name.text())
            .given(agent.namespace())
            .fix(Unsafe, || {
                // Other rules fill in the URLs once the ConfigMap is there.
                let mut data = json!({});
                for (key, usual) in
                    [(LOG_LEVEL, Some("INFO".into())), (PORT, agent.port().map(|port| port.to_string()))]
                {
                    // A second value here would keep the one in `env` from being moved.
                    if let Some(usual) = usual.filter(|_| agent.env.get(key).is_none()) {
                        data[key] = usual.into();
                    }
                }
                let map = objects::config_map(name.text(), agent.declared_namespace(), data);
                (name.text() == agent.config.own_name && layer.prefix.is_empty())
                    .then(|| Edit::add_document(agent.object.root, map))
            });
    }
}

fn check_keys<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    let mut indexed: Vec<MapKeys<'t>> = Vec::new();
    for used in agent.config_maps().iter().filter(|used| !used.is_optional()) {
        let Some(map) = used.map.found() else { continue };
        for key in keys_asked_by(used.reference).filter(|key| !key.is_empty()) {
            let at = indexed.iter().rposition(|keys| std::ptr::eq(keys.map, map)).unwrap_or_else(|| {
                indexed.push(MapKeys::of(map));
                indexed.len() - 1
            });
            let MapKeys { data, binary, unknown, .. } = &indexed[at];
            // A variable cannot come from `binaryData`.
            let is_file = || used.reference.key() == "configMap" && binary.get(key.text()).is_some();
            if data.get(key.text()).is_none() && !is_file() {
                let message = format!("ConfigMap {} has no key {}", show(map.name), show(key.text()));
                diagnostics
                    .add(key, message, "add it or correct the name, or the pod cannot start")
                    .part(key.text())
                    .given(unknown)
                    .see(map.root.at("metadata.name"), "the ConfigMap");
            }
        }
    }
}

/// A ConfigMap's keys, read once however many of them the pod asks for.
struct MapKeys<'t> {
    map: &'t Object<'t>,
    data: Index<'t>,
    binary: Index<'t>,
    /// A key that a pipeline fills in, and that may be any.
    unknown: &'t str,
}

impl<'t> MapKeys<'t> {
    fn of(map: &'t Object<'t>) -> Self {
        let data = map.root.get("data");
        let mut keys = data.entries().map(|entry| entry.key()).filter(|_| cfg!(feature = "files"));
        let unknown = keys.find(|key| variables::is_unknown(key)).unwrap_or_default();
        Self { map, data: Index::of(data), binary: Index::of(map.root.get("binaryData")), unknown }
    }
}
