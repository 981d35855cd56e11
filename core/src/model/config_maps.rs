//! Every ConfigMap that an agent's pod uses: in any container, as variables or as files.

use std::collections::BTreeSet;

use super::{AgentContext, Lookup, Object};
use crate::k8s::Kind;
use crate::syntax::{Node, insert_all};

/// Put into every namespace by the cluster or its mesh.
const PUBLISHED: [&str; 4] = ["kube-root-ca.crt", "openshift-service-ca.crt", "istio-ca-root-cert", "istio-ca-crl"];

pub(crate) struct ConfigMapUse<'t> {
    /// A `configMapRef`, a `configMapKeyRef`, or a volume's `configMap`.
    pub reference: Node<'t>,
    pub map: Lookup<&'t Object<'t>>,
    /// The agent container loads a ConfigMap of this name with `envFrom`.
    pub is_config: bool,
}

impl<'t> AgentContext<'t> {
    /// Empty if the pod uses only what the agent container loads with `envFrom`.
    pub fn config_maps(&self) -> &[ConfigMapUse<'t>] {
        self.config_maps.get_or_init(|| {
            let references = self.config_map_uses();
            if references.len() == self.config.layers.len() {
                return Vec::new();
            }
            let loaded: BTreeSet<_> = insert_all(self.config.layers.iter().map(|layer| layer.reference.name()));
            let mut uses = Vec::new();
            for reference in references {
                let name = reference.name();
                if !name.is_empty() && !PUBLISHED.contains(&name) {
                    let map = self.find(Kind::ConfigMap, name);
                    uses.push(ConfigMapUse { reference, map, is_config: loaded.contains(name) });
                }
            }
            uses
        })
    }

    /// Those that are not part of its [`config`](Self::config), each once.
    pub fn other_config_maps(&self) -> impl Iterator<Item = &'t Object<'t>> {
        let mut seen = BTreeSet::new();
        let others = self.config_maps().iter().filter(|used| !used.is_config).filter_map(|used| used.map.found());
        others.filter(move |map| seen.insert(map.name))
    }
}

impl ConfigMapUse<'_> {
    pub fn is_optional(&self) -> bool {
        self.reference.get("optional").is_true()
    }
}

/// The keys that a reference to a ConfigMap or a Secret asks for by name.
pub(crate) fn keys_asked_by(reference: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    let holders = [reference].into_iter().chain(reference.get("items").items());
    holders.filter_map(|holder| holder.get("key").present())
}
