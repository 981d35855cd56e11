//! The addresses in an agent's variables that its list does not cover, and so what `network` cuts off.

use std::collections::HashSet;
use std::net::Ipv4Addr;

use serde::Serialize;

use super::list::AllowedList;
use super::openings::{OpenPeer, OpenPort, Opening, PortSpan};
use super::shown_host;
use super::subject::ReachSubject;
use super::variables::VariableAddress;
use crate::jobs::fleet::row::{WITHHELD, printable};
use crate::k8s::network::{Certainty, host};
use crate::spec::standard::policy_name;
use crate::spec::{CallPurpose, Network, NetworkAddress, PlatformPeer, Profile};

const HTTPS_PORT: u16 = 443;
/// In a `NetworkAddress`, for a port that is not known.
pub(super) const SOME_PORT: u16 = 0;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct UndeclaredAddress {
    /// `*` for those of a ConfigMap that is not in sight.
    pub variable: String,
    /// `None` for the agent container.
    pub container: Option<String>,
    pub host: Option<String>,
    pub port: Option<u16>,
    pub effect: NetworkEffect,
    /// The field that would cover it, as YAML on one line.
    pub add: Option<String>,
    /// The profile's `allowedHosts` would refuse that field.
    pub refused: bool,
}

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum NetworkEffect {
    CutOff,
    /// Its host or its port is not known.
    Unknown,
    /// Hosts are not enforced, and its port is open for another.
    OpenPort,
    /// A policy other than the agent's own lets it through.
    OtherPolicy,
}

/// The namespace and the name of each Service that is in sight or is some agent's tool.
pub(super) type KnownServices = HashSet<(String, String)>;

/// As a pod in `namespace` resolves it. A name of two labels is a Service if one is known by it.
pub(super) fn resolve(
    host: &str,
    port: Option<u16>,
    namespace: &str,
    profile: &Profile,
    known: &KnownServices,
) -> NetworkAddress {
    let port = port.unwrap_or(SOME_PORT);
    let pair = host.split_once('.').map(|(name, namespace)| (namespace.to_owned(), name.to_owned()));
    match (NetworkAddress::of_egress(host, namespace, profile), pair.filter(|pair| known.contains(pair))) {
        (Some(NetworkAddress::Service { name, namespace, .. }), _) | (_, Some((namespace, name))) => {
            NetworkAddress::Service { name, namespace, port }
        }
        (Some(NetworkAddress::Outside { host, .. }), _) if host != "0.0.0.0" => NetworkAddress::Outside { host, port },
        _ => NetworkAddress::Loopback,
    }
}

/// A host or an IP address, as a policy names it.
pub(super) fn peer_of(host: &str) -> OpenPeer {
    match host.parse::<Ipv4Addr>() {
        Ok(_) => OpenPeer::Block { range: format!("{host}/32"), except: Vec::new() },
        Err(_) => OpenPeer::Hosts(host.into()),
    }
}

pub(super) struct CutOffPreview<'a> {
    pub subject: &'a ReachSubject,
    pub name: &'a str,
    pub list: &'a AllowedList,
    pub network: &'a Network,
    pub services: &'a KnownServices,
}

impl CutOffPreview<'_> {
    pub fn undeclared(&self) -> Vec<UndeclaredAddress> {
        let mut all: Vec<_> =
            self.subject.addresses.iter().filter_map(|address| self.unless_covered(address)).collect();
        all.sort_by_key(|address| address.effect);
        all
    }

    fn unless_covered(&self, found: &VariableAddress) -> Option<UndeclaredAddress> {
        let unknown = UndeclaredAddress {
            variable: printable("", &found.variable),
            container: found.container.clone(),
            host: found.host.as_deref().map(shown_host),
            port: found.port,
            effect: NetworkEffect::Unknown,
            add: None,
            refused: false,
        };
        let Some(host) = &found.host else { return Some(unknown) };
        let address =
            resolve(host, found.port, &self.subject.declaration.namespace, self.subject.profile(), self.services);
        let (effect, add) = match &address {
            NetworkAddress::Service { name, namespace, .. } => {
                (self.effect_on_service(name, namespace, found)?, self.tool_to_add(name, namespace, found))
            }
            NetworkAddress::Outside { host, .. } => {
                (self.effect_on_host(host, found.port)?, host_to_add(host, found.port))
            }
            NetworkAddress::Loopback => return None,
        };
        let refused = matches!(&address, NetworkAddress::Outside { host, .. } if !self.network.allows(host));
        let add = Some(add).filter(|_| unknown.host.as_deref() != Some(WITHHELD));
        Some(UndeclaredAddress { effect, add, refused, ..unknown })
    }

    /// `None` if its list covers it.
    fn effect_on_host(&self, host: &str, port: Option<u16>) -> Option<NetworkEffect> {
        let (peer, by_port) = (peer_of(host), !self.network.enforces_hosts());
        let Some(port) = port else {
            let is_listed = self.list.entries().iter().any(|(_, own)| own.peer.covers(&peer));
            return (!is_listed).then_some(if by_port { NetworkEffect::Unknown } else { NetworkEffect::CutOff });
        };
        let wanted = Opening { peer, port: OpenPort::tcp(port), conditions: Vec::new() };
        match self.list.has(&wanted) {
            true => None,
            false if by_port && self.list.has_by_port(&wanted) => Some(NetworkEffect::OpenPort),
            false => Some(self.effect_of_other_policies(&wanted)),
        }
    }

    /// `None` if its list covers it.
    fn effect_on_service(&self, name: &str, namespace: &str, found: &VariableAddress) -> Option<NetworkEffect> {
        let (declaration, profile) = (&self.subject.declaration, self.subject.profile());
        let is_it = |address: NetworkAddress| {
            matches!(address, NetworkAddress::Service { name: own, namespace: home, port }
                if own == name && home == namespace && found.port.is_none_or(|wanted| wanted == port))
        };
        let tools = declaration.reach.tools.values().filter_map(|tool| tool.address(&declaration.namespace, profile));
        let gateways = profile.gateway_url.all().iter();
        let gateways = gateways.filter_map(|url| NetworkAddress::of_url(url, &declaration.namespace, profile));

        let pods = OpenPeer::pods(Some(namespace), [format!("{}={name}", profile.names.app_label)].into());
        let port = found.port.map_or(OpenPort { span: PortSpan::All, ..OpenPort::tcp(SOME_PORT) }, OpenPort::tcp);
        let wanted = Opening { peer: pods, port, conditions: Vec::new() };
        // The profile gives the labels and the ports of the collector's pods, which an address does not show.
        let is_collector = |(purpose, own): &(CallPurpose, Opening)| {
            *purpose == CallPurpose::Collector && OpenPeer::pods(Some(namespace), [].into()).covers(&own.peer)
        };
        let is_covered = tools.chain(gateways).any(is_it)
            || self.list.has(&wanted)
            || (is_for_telemetry(found)
                && self.network.collector != PlatformPeer::default()
                && self.list.entries().iter().any(is_collector));
        (!is_covered).then(|| self.effect_of_other_policies(&wanted))
    }

    fn effect_of_other_policies(&self, wanted: &Opening) -> NetworkEffect {
        let own = policy_name(self.name);
        let others = self.subject.policies.iter().filter(|(it, applies)| it.name != own && *applies == Certainty::Yes);
        let is_allowed = others.flat_map(|(policy, _)| &policy.openings).any(|opening| opening.covers(wanted));
        if is_allowed { NetworkEffect::OtherPolicy } else { NetworkEffect::CutOff }
    }

    /// The variable stays as it is, so the tool sets none.
    fn tool_to_add(&self, name: &str, namespace: &str, found: &VariableAddress) -> String {
        if (NetworkAddress::Service { name: name.into(), namespace: namespace.into(), port: SOME_PORT }).is_api_server()
        {
            return OWN_POLICY.into();
        }
        let mut keys = vec![format!("service: {name}")];
        keys.extend((namespace != self.subject.declaration.namespace).then(|| format!("namespace: {namespace}")));
        keys.extend(
            found
                .port
                .filter(|port| *port != self.subject.profile().service_port.first())
                .map(|it| format!("port: {it}")),
        );
        let is_taken = self.subject.declaration.reach.tools.contains_key(name);
        let suffix = found.port.filter(|_| is_taken).map_or(String::new(), |port| format!("-{port}"));
        format!("tools: {{{name}{suffix}: {{{}, variable: none}}}}", keys.join(", "))
    }
}

/// No field of an Agent takes an IP address, or a Service that has no pods.
const OWN_POLICY: &str = "a policy of your own";

fn is_for_telemetry(found: &VariableAddress) -> bool {
    found.variable.starts_with("OTEL_EXPORTER_")
}

fn host_to_add(host: &str, port: Option<u16>) -> String {
    match port {
        _ if !host::is_pattern(host) => OWN_POLICY.into(),
        Some(HTTPS_PORT) => format!("egress: [{host}]"),
        Some(port) => format!("egress: [\"{host}:{port}\"]"),
        None => format!("egress: [\"{host}:PORT\"]"),
    }
}
