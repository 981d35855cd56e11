//! What an agent declares that it calls: its tools, and further hosts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::AgentSpec;
use super::links::in_capitals;
use crate::k8s::url;
use crate::spec::Profile;
use crate::syntax::from_fields;

pub(crate) const HTTPS_PORT: u16 = 443;
/// As a tool's `variable`, or as the size of a scratch folder.
pub(crate) const NONE: &str = "none";

const USUAL_ENDINGS: [&str; 6] = ["com", "org", "net", "gov", "edu", "internal"];

/// An MCP server or another service that an agent calls. It has a `service` or a `url`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Tool {
    /// The Service's name, for an in-cluster tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
    /// The Service's namespace. Default: the agent's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The Service's port. Default: the profile's `servicePort`, or 443 for `https`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    /// The URL's path, such as `/mcp`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The URL's scheme, such as `redis`. Default: `http`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scheme: Option<String>,
    /// The full URL, instead of `service` and its parts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The variable that gets its address, or `none`. Default: its name in capitals, with `_URL`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// The labels of the Service's pods, for the network policy. Default: `app`, set to the Service's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub pod_labels: BTreeMap<String, String>,
    /// The pods' port, for the network policy. Default: the URL's port; for plain HTTP without one, `http`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_port: Option<u16>,
}

from_fields!(Tool {
    "service" => service,
    "namespace" => namespace,
    "port" => port,
    "path" => path,
    "scheme" => scheme,
    "url" => url,
    "variable" => variable,
    "podLabels" => pod_labels,
    "targetPort" => target_port,
});

/// Where an address leads.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum NetworkAddress {
    Service {
        name: String,
        namespace: String,
        port: u16,
    },
    /// The host may be a pattern.
    Outside {
        host: String,
        port: u16,
    },
    /// Another container of the same pod, which no policy stands before.
    Loopback,
}

/// An Agent's `tools` and `egress`, be they read from it or from its workload.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct DeclaredReach {
    pub tools: BTreeMap<String, Tool>,
    pub egress: Vec<String>,
}

impl Tool {
    /// The keys that say where a Service is, and that mean nothing beside `url`.
    pub(super) const SERVICE_KEYS: [&str; 5] = ["service", "namespace", "port", "path", "scheme"];

    /// The address that an agent in `namespace` is given.
    pub fn url_from(&self, namespace: &str, profile: &Profile) -> String {
        let Some(service) = &self.service else { return self.url.clone().unwrap_or_default() };
        let scheme = self.scheme.as_deref().unwrap_or("http");
        let port = self.service_port(profile);
        let port = if url::usual_port(scheme) == Some(port) { String::new() } else { format!(":{port}") };
        let (namespace, path) = (self.namespace.as_deref().unwrap_or(namespace), self.path.as_deref().unwrap_or(""));
        format!("{scheme}://{service}.{namespace}.svc.{}{port}{path}", profile.cluster_domain)
    }

    /// The variable of a tool that has this name: `web-search` gives `WEB_SEARCH_URL`.
    pub fn variable_for(&self, name: &str) -> Option<String> {
        Some(self.variable.clone().unwrap_or_else(|| Self::usual_variable(name))).filter(|it| it != NONE)
    }

    pub(crate) fn usual_variable(name: &str) -> String {
        format!("{}_URL", in_capitals(name))
    }

    pub(crate) fn address(&self, namespace: &str, profile: &Profile) -> Option<NetworkAddress> {
        let Some(service) = &self.service else {
            return NetworkAddress::of_url(self.url.as_ref()?, namespace, profile);
        };
        let namespace = self.namespace.as_deref().unwrap_or(namespace).into();
        Some(NetworkAddress::Service { name: service.clone(), namespace, port: self.service_port(profile) })
    }

    fn service_port(&self, profile: &Profile) -> u16 {
        let of_scheme = self.scheme.as_deref().filter(|scheme| *scheme != "http").and_then(url::usual_port);
        self.port.or(of_scheme).unwrap_or(profile.service_port.first())
    }

    /// Whether it is called as an agent is: by HTTP, with no port written.
    pub(crate) fn is_called_like_an_agent(&self) -> bool {
        let is_plain = |text: &str| {
            text.strip_prefix("http://").is_some_and(|rest| !rest.split('/').next().unwrap_or(rest).contains(':'))
        };
        self.port.is_none()
            && self.scheme.as_deref().is_none_or(|scheme| scheme == "http")
            && self.url.as_deref().is_none_or(is_plain)
    }
}

impl NetworkAddress {
    /// As a pod in `namespace` resolves it.
    pub fn of_url(text: &str, namespace: &str, profile: &Profile) -> Option<Self> {
        let (host, port) = url::host_and_port(text)?;
        // An outside service is called by TLS, or has one of the usual endings. `search.tools` is then a Service and its namespace.
        let is_secure = ["https:", "wss:"].iter().any(|scheme| text.to_ascii_lowercase().starts_with(scheme));
        let is_namespace = |ending: &str| {
            ending.len() > 2 && !ending.contains('.') && !USUAL_ENDINGS.contains(&&*ending.to_ascii_lowercase())
        };
        if !is_secure && host.split_once('.').is_some_and(|(_, ending)| is_namespace(ending)) {
            return Some(Self::of_host(&format!("{host}.svc"), port, namespace, profile));
        }
        Some(Self::of_host(host, port, namespace, profile))
    }

    /// An entry of `egress`, which is a host with an optional port.
    pub fn of_egress(entry: &str, namespace: &str, profile: &Profile) -> Option<Self> {
        let (host, port) =
            entry.split_once(':').map_or((entry, Some(HTTPS_PORT)), |(host, port)| (host, url::parse_port(port)));
        Some(Self::of_host(host, port?, namespace, profile))
    }

    pub fn is_api_server(&self) -> bool {
        matches!(self, Self::Service { name, namespace, .. } if name == "kubernetes" && namespace == "default")
    }

    fn of_host(host: &str, port: u16, own_namespace: &str, profile: &Profile) -> Self {
        let host = host.trim_end_matches('.').to_ascii_lowercase();
        let service =
            |name: &str, namespace: &str| Self::Service { name: name.into(), namespace: namespace.into(), port };
        let short = host.strip_suffix(&profile.cluster_domain).and_then(|it| it.strip_suffix('.')).unwrap_or(&host);
        let labels: Vec<_> = short.split('.').collect();
        match labels[..] {
            ["localhost" | "[::1]"] | ["127", "0", "0", "1"] => Self::Loopback,
            [.., name, namespace, "svc"] => service(name, namespace),
            [name] if short == host && !name.contains([':', '*']) => service(name, own_namespace),
            // Any other name of two labels may as well be a domain.
            [name, namespace] if short == host && (namespace == own_namespace || profile.governs(namespace)) => {
                service(name, namespace)
            }
            _ => Self::Outside { host, port },
        }
    }
}

impl AgentSpec {
    pub(crate) fn reach(&self) -> DeclaredReach {
        DeclaredReach { tools: self.tools.clone(), egress: self.egress.clone() }
    }
}
