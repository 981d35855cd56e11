//! What a platform says of its network: who enforces policies, where agents may go, and where its own services are.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Profile;
use crate::k8s::network::{Cidr, host};
use crate::k8s::{Kind, names};
use crate::spec::is_default;
use crate::syntax::{FieldErrors, Path};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Network {
    /// The kind of network policy. Only `cilium` enforces host names. Default: `kubernetes`.
    pub provider: NetworkProvider,
    /// External hosts that agents may call. `*` matches one DNS label, a leading `**.` several. `[]` allows none. Default: any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowed_hosts: Option<Vec<String>>,
    /// For `kubernetes`: pod and node CIDRs, excluded from external traffic. Default: all private ranges.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cluster_ranges: Vec<String>,
    /// The cluster's DNS. Default: the pods with `k8s-app: kube-dns` in `kube-system`, on port 53.
    #[serde(skip_serializing_if = "is_default")]
    pub dns: PlatformPeer,
    /// The telemetry collector. Default: the agent's `OTEL_EXPORTER_OTLP_ENDPOINT`, else ports 4317 and 4318 in the Instrumentation's namespace.
    #[serde(skip_serializing_if = "is_default")]
    pub collector: PlatformPeer,
    /// The hosts that issue cloud tokens. Default: the provider's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub identity_hosts: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum NetworkProvider {
    #[default]
    Kubernetes,
    Cilium,
}

/// Where a service of the platform's runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PlatformPeer {
    /// The namespace of its pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The labels of its pods.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// Its pods' ports, not its Service's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ports: Vec<u16>,
    /// Extra CIDRs, such as a node-local `169.254.20.10/32`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub addresses: Vec<String>,
}

impl Network {
    pub(crate) fn kind(&self) -> Kind {
        match self.provider {
            NetworkProvider::Kubernetes => Kind::NetworkPolicy,
            NetworkProvider::Cilium => Kind::CiliumNetworkPolicy,
        }
    }

    /// Whether its policies hold an agent to the hosts that it names, and not just to their ports.
    pub fn enforces_hosts(&self) -> bool {
        self.provider == NetworkProvider::Cilium
    }

    /// Whether policies that people write are held to `allowedHosts` too.
    pub(crate) fn restricts_policies(&self) -> bool {
        self.enforces_hosts() && self.allowed_hosts.is_some()
    }

    pub(crate) fn allows(&self, name: &str) -> bool {
        self.allowed_hosts.as_ref().is_none_or(|allowed| allowed.iter().any(|pattern| host::covers(pattern, name)))
    }

    fn errors(&self) -> FieldErrors {
        let mut errors = FieldErrors::default();
        errors.require_each("allowedHosts", self.allowed_hosts.as_deref().unwrap_or_default(), host::PATTERN);
        errors.require_each("identityHosts", &self.identity_hosts, host::PATTERN);
        errors.require_each("clusterRanges", &self.cluster_ranges, Cidr::FORMAT);
        for (key, peer) in [("dns", &self.dns), ("collector", &self.collector)] {
            let mut found = FieldErrors::default();
            found.require_each("namespace", peer.namespace.as_slice(), names::LABEL);
            found.require_each("addresses", &peer.addresses, Cidr::FORMAT);
            found.require(!peer.ports.contains(&0), "ports", "must be from 1 to 65535", "");
            check_labels(&peer.labels, &"labels".into(), &mut found);
            errors.append(found.below(&key.into()));
        }
        errors
    }
}

pub(crate) fn check_labels(labels: &BTreeMap<String, String>, path: &Path, errors: &mut FieldErrors) {
    for (key, value) in labels {
        errors.require_format(path.key(key), key, names::QUALIFIED);
        errors.require_format(path.key(key), value, names::LABEL_VALUE);
    }
}

impl Profile {
    pub(super) fn check_network(&self, errors: &mut FieldErrors) {
        if let Some(network) = &self.network {
            errors.append(network.errors().below(&"network".into()));
        }
    }
}
