//! An agent as the diagram draws it: its parts, what they are called, and which of them a rule is about.

use plimsoll_core::Profile;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Gateway,
    Service,
    Workload,
    Config,
    Account,
    Vault,
    Telemetry,
}

impl Part {
    /// The part whose link to the agent a rule's finding breaks.
    pub fn of_rule(rule: &str) -> Self {
        match rule {
            "registry-url" | "self-url" => Self::Gateway,
            "service-account" | "identity-binding" | "workload-identity" | "own-namespace" => Self::Account,
            "inline-env" | "port" => Self::Config,
            _ => match rule.split('-').next() {
                Some("service") => Self::Service,
                Some("config") => Self::Config,
                Some("secret") => Self::Vault,
                Some("otel") => Self::Telemetry,
                _ => Self::Workload,
            },
        }
    }
}

/// Names are what the manifests say, and empty where they say nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// `namespace/name`, as findings have it.
    pub agent: String,
    pub kind: String,
    pub name: String,
    pub gateway: String,
    /// `None` for an agent that serves nothing.
    pub service: Option<String>,
    pub config: String,
    pub account: String,
    pub vault: String,
    pub telemetry: String,
}

/// A workload's pod template, or a Pod itself.
pub fn pod(object: &Value) -> Option<&Value> {
    let places = ["/spec/jobTemplate/spec/template", "/spec/template", ""];
    places.iter().filter_map(|place| object.pointer(place)).find(|pod| pod["spec"]["containers"].is_array())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn first<'a>(mut values: impl Iterator<Item = &'a Value>) -> String {
    values.find_map(Value::as_str).unwrap_or_default().into()
}

impl Outline {
    pub fn of(namespace: &str, name: &str, objects: &[Value], profile: &Profile) -> Option<Self> {
        let near = || objects.iter().filter(|object| object["metadata"]["namespace"] == namespace);
        let is_named = |object: &Value| object["metadata"]["name"] == name;
        let (workload, pod) = near()
            .filter_map(|object| Some((object, pod(object)?)))
            .find(|(object, pod)| is_named(object) || pod["metadata"]["labels"]["app"] == name)?;
        let (kind, spec) = (workload["kind"].as_str()?, &pod["spec"]);
        let services = near().filter(|object| object["kind"] == "Service");
        let services = services.filter(|service| is_named(service) || service["spec"]["selector"]["app"] == name);
        let sources = items(&spec["containers"]).flat_map(|container| items(&container["envFrom"]));
        let annotations = pod["metadata"]["annotations"].as_object().into_iter().flatten();
        let gateway = profile.gateway_url.first();
        Some(Self {
            agent: format!("{namespace}/{name}"),
            kind: kind.into(),
            name: name.into(),
            gateway: gateway.split_once("//").map_or(gateway, |(_, host)| host).split(['.', '/', ':']).next()?.into(),
            service: (!kind.ends_with("Job")).then(|| first(services.map(|service| &service["metadata"]["name"]))),
            config: first(sources.map(|source| &source["configMapRef"]["name"])),
            account: spec["serviceAccountName"].as_str().unwrap_or_default().into(),
            vault: first(
                items(&spec["volumes"]).map(|volume| &volume["csi"]["volumeAttributes"]["secretProviderClass"]),
            ),
            telemetry: first(annotations.filter(|(key, _)| key.contains("/inject-")).map(|(_, value)| value)),
        })
    }
}
