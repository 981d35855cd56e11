//! The profile: every name and constant of the standard, as one platform has them.

pub(crate) mod custom;
mod entries;
mod health;
mod homes;
pub(crate) mod links;
mod names;
mod naming;
mod network;
pub(crate) mod pattern;
mod ports;
mod read;
mod targets;
mod traits;
mod validate;
mod workloads;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::standard::NO_REGISTRY;
use super::{Identity, Language, PartialSpec, Resources, Secrets, Telemetry};
use crate::k8s::KubernetesVersion;
use crate::syntax::glob;

use custom::{CustomRule, RuleId};
use entries::Entries;
pub use health::{HealthPath, ProbePaths};
use homes::HomeNamespace;
pub(crate) use homes::KEYS_OF_A_HOME;
pub use names::Names;
pub use naming::Naming;
pub(crate) use network::check_labels;
pub use network::{Network, NetworkProvider, PlatformPeer};
pub(crate) use pattern::Placeholders;
pub use ports::ServicePorts;
pub use targets::DeclaredTarget;
pub use traits::default_value;
pub use traits::{Chart, Overlay, TraitValue, Traits, WorkloadKind};
pub(crate) use traits::{SIZE, TYPE};
pub(crate) use validate::check_version;
pub(crate) use workloads::CustomKind;
pub use workloads::CustomWorkload;

const NO_GATEWAY: &str = "none";

/// As their makers install them.
const TRUSTED_CONTROLLERS: [&str; 5] = [
    "system:serviceaccount:argo-rollouts:argo-rollouts",
    "system:serviceaccount:keda:keda-operator",
    "system:serviceaccount:kube-system:keda-operator",
    "system:serviceaccount:flagger-system:flagger",
    "system:serviceaccount:istio-system:flagger",
];

/// One platform's names and choices. Every key is optional, and the defaults are the standard as written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Profile {
    /// The version of this format.
    pub version: u32,
    /// The shared (home) namespace, where agents run by default.
    pub namespace: String,
    /// More shared namespaces, each with its overrides. They count as `governedNamespaces`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "schemars", schemars(with = "BTreeMap<String, Map<String, Value>>"))]
    pub(crate) namespaces: BTreeMap<String, HomeNamespace>,
    /// The agents' namespaces, which the admission policy watches. Empty means `namespace`.
    pub governed_namespaces: Vec<String>,
    /// The labels that mark an agent in `governedNamespaces`. `{}` matches every workload. Default: `{component: agent}`.
    #[cfg_attr(feature = "schemars", schemars(with = "BTreeMap<String, String>"))]
    pub(crate) agent_selector: Entries<String, String>,
    /// Your own names for the standard's keys, label and attributes.
    pub names: Naming,
    /// The ServiceAccount that agents run as. `{name}` gives each its own.
    pub service_account: Names,
    /// The Secret that agents read. `{name}` gives each its own.
    pub secret: Names,
    /// For `csi`: the SecretProviderClass that agents mount. `{name}` gives each its own.
    pub secret_provider_class: Names,
    /// The OpenTelemetry Instrumentation, as `namespace/name`.
    pub instrumentation: Names,
    /// Where agents register. `none` drops `REGISTRY_URL` and `AGENT_SELF_URL`.
    pub gateway_url: Names,
    /// The gateway's pods, for network policies.
    pub gateway_pods: GatewayPods,
    /// The Gateway that an Agent's `route` attaches to, as `namespace/name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route_parent: Option<String>,
    /// Limits each agent's outgoing traffic to what it declares. Default: off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<Network>,
    /// The registry for Agents without an `image`. Default: the first of `allowedRegistries`, else the unusable `registry.invalid`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_registry: Option<String>,
    /// Registries, optionally with a path, that images may come from. Empty allows any.
    pub allowed_registries: Vec<String>,
    /// Registries allowed for containers that webhooks inject.
    pub injected_images: Vec<String>,
    /// Secrets that webhooks may add to a Pod, such as Dapr's API token.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub injected_secrets: Vec<String>,
    /// The Secret's keys. If empty, the SecretProviderClass or ExternalSecret decides.
    pub secret_keys: Vec<String>,
    /// ConfigMap keys that look like secrets and are not.
    pub harmless_keys: Vec<String>,
    /// Variables allowed in `env`, since webhooks override a ConfigMap's.
    pub inline_env: Vec<String>,
    /// Objects to skip, as `Kind/namespace/name` with `*` and `?`.
    pub exempt: Vec<String>,
    /// Custom workload kinds. Argo Rollouts and KEDA ScaledJobs are built in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub workload_kinds: Vec<CustomWorkload>,
    /// Folders and charts to build and check, besides those that the command discovers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<DeclaredTarget>,
    /// Applies every rule to Helm and Argo CD hooks, and to `kubectl debug` copies.
    pub strict_hooks: bool,
    /// Users, with `*` and `?`, whose copies of admitted workloads skip the admission policy. Default: Argo Rollouts, KEDA and Flagger.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trusted_controllers: Option<Vec<String>>,
    /// Rules that an annotation may waive, besides warnings and infos.
    pub waivable: Vec<String>,
    /// Overrides rules' levels, by id.
    pub rules: BTreeMap<String, Level>,
    /// The platform's own rules, by name. Each is reported as `custom/<name>`.
    #[serde(skip_serializing_if = "Entries::is_empty")]
    #[cfg_attr(feature = "schemars", schemars(with = "BTreeMap<String, CustomRule>"))]
    pub(crate) custom_rules: Entries<RuleId, CustomRule>,
    /// The models that Agents may use. Empty allows any.
    pub allowed_models: Vec<String>,
    /// The ConfigMap key for an Agent's `modelName`.
    pub model_name_key: String,
    /// The ConfigMap key for an Agent's `modelVersion`.
    pub model_version_key: String,
    /// The cluster's release, from "1.30" to "1.36". Used for schemas and Helm. Default: "1.34".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kubernetes_version: Option<String>,
    /// The cluster's DNS domain.
    pub cluster_domain: String,
    /// The port of each agent's Service. Of a list, all pass and the first is generated.
    pub service_port: ServicePorts,
    /// The probes' HTTP path, or one per probe. Of a list, all pass and the first is generated.
    pub health_path: HealthPath,
    /// The lowest `failureThreshold` for a probe.
    pub failure_threshold: u32,
    /// Whether an agent needs a CPU limit. With `false`, one is generated only for an Agent that states it.
    pub cpu_limit: bool,
    /// For `csi`: where the secrets are mounted.
    pub secret_mount_path: String,
    /// The generated `OTEL_METRIC_EXPORT_INTERVAL`, in milliseconds.
    pub metric_export_interval: u32,
    /// The cloud identity that agents run as.
    pub identity: Identity,
    /// Where an agent's Secret comes from.
    pub secrets: Secrets,
    /// Whether the OpenTelemetry operator instruments agents, or their own SDK does.
    pub telemetry: Telemetry,
    /// For `csi` on Azure: the Key Vault's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vault: Option<String>,
    /// Defines the options that Agents choose from, such as `size` and `type`, by option and value.
    pub traits: Traits,
    /// Values for fields that an Agent leaves out. `environment` names this cluster's environment.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub(crate) defaults: PartialSpec,
    /// What each `type` of a Pipeline's link means.
    #[serde(skip_serializing_if = "Map::is_empty")]
    #[cfg_attr(feature = "schemars", schemars(with = "BTreeMap<String, links::LinkType>"))]
    pub(crate) link_types: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    Info,
    Off,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct GatewayPods {
    /// Their namespace. Default: `namespace`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// Their labels. Default: `app`, set to the first part of the gateway's host name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// Their container port. Default: any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
}

impl Default for Profile {
    fn default() -> Self {
        let list = |items: &[&str]| items.iter().map(|&item| item.to_owned()).collect();
        Self {
            version: 1,
            namespace: "agents".into(),
            namespaces: BTreeMap::new(),
            governed_namespaces: Vec::new(),
            agent_selector: vec![("component".into(), "agent".into())].into(),
            names: Naming::default(),
            service_account: "agents-sa".into(),
            secret: "agents-kv-sync".into(),
            secret_provider_class: "agents-kv-spc".into(),
            instrumentation: "monitoring/otel-instrumentation".into(),
            gateway_url: "http://agent-gateway.agents.svc.cluster.local".into(),
            gateway_pods: GatewayPods::default(),
            route_parent: None,
            network: None,
            image_registry: None,
            allowed_registries: Vec::new(),
            injected_images: list(&[
                "ghcr.io/open-telemetry",
                "docker.io/otel",
                "mcr.microsoft.com/oss/azure/workload-identity",
                "mcr.microsoft.com/oss/v2/azure/workload-identity",
                "docker.io/istio",
                "gcr.io/istio-release",
                "registry.istio.io",
                "ghcr.io/dapr",
                "docker.io/daprio",
            ]),
            injected_secrets: Vec::new(),
            secret_keys: Vec::new(),
            harmless_keys: Vec::new(),
            inline_env: list(&["PYTHONPATH", "NODE_OPTIONS", "JAVA_TOOL_OPTIONS", "AZURE_CLIENT_ID"]),
            exempt: list(&["Deployment/agents/agent-gateway"]),
            workload_kinds: Vec::new(),
            targets: Vec::new(),
            strict_hooks: false,
            trusted_controllers: None,
            waivable: Vec::new(),
            rules: BTreeMap::new(),
            custom_rules: Entries::default(),
            allowed_models: Vec::new(),
            model_name_key: "AZURE_OPENAI_DEPLOYMENT".into(),
            model_version_key: "AZURE_OPENAI_API_VERSION".into(),
            kubernetes_version: None,
            cluster_domain: "cluster.local".into(),
            service_port: ServicePorts::One(80),
            health_path: HealthPath::default(),
            failure_threshold: 3,
            cpu_limit: true,
            secret_mount_path: "/mnt/secrets-store".into(),
            metric_export_interval: 15_000,
            identity: Identity::default(),
            secrets: Secrets::default(),
            telemetry: Telemetry::default(),
            vault: None,
            traits: Traits::default(),
            defaults: Map::new(),
            link_types: Map::new(),
        }
    }
}

impl Profile {
    /// The keys that differ from the defaults, and that mean something in a cluster.
    pub(crate) fn changes(&self) -> Value {
        let as_map = |profile: &Self| serde_json::json!(profile).as_object().cloned().unwrap_or_default();
        let defaults = as_map(&Self::default());
        as_map(self).into_iter().filter(|(key, value)| key != "targets" && defaults.get(key) != Some(value)).collect()
    }

    /// The governed namespaces, with their default filled in.
    pub fn governed(&self) -> impl Iterator<Item = &str> + Clone {
        let listed = if self.governed_namespaces.is_empty() {
            std::slice::from_ref(&self.namespace)
        } else {
            &self.governed_namespaces
        };
        listed.iter().chain(self.namespaces.keys().filter(|home| !listed.contains(home))).map(String::as_str)
    }

    pub(crate) fn kubernetes(&self) -> KubernetesVersion {
        self.kubernetes_version.as_deref().and_then(KubernetesVersion::parse).unwrap_or_default()
    }

    /// The URL that agents register at, unless there is no gateway.
    pub fn gateway(&self) -> Option<&str> {
        Some(self.gateway_url.first()).filter(|url| *url != NO_GATEWAY)
    }

    /// The CSI driver that agents mount, if their Secret comes by one.
    pub(crate) fn csi_driver(&self) -> Option<&str> {
        self.secrets.source().driver(self)
    }

    /// Whether a variable belongs in `env`, because a webhook would override a ConfigMap's value.
    pub(crate) fn is_set_inline(&self, variable: &str) -> bool {
        let webhook = &self.identity.row().webhook;
        self.inline_env.iter().any(|listed| listed == variable)
            || webhook.overridable.contains(&variable)
            || webhook.all_or_none.contains(&variable)
            // Those of the other languages are in the list, by default.
            || (self.telemetry == Telemetry::Operator && Language::Dotnet.injectable().variables().any(|name| name == variable))
    }

    /// Whether a variable is one of the two URLs by which an agent and the gateway find each other.
    pub(crate) fn is_url_key(&self, variable: &str) -> bool {
        self.gateway().is_some() && (variable == self.names.registry_url || variable == self.names.self_url)
    }

    pub(crate) fn governs(&self, namespace: &str) -> bool {
        self.governed().any(|governed| governed == namespace)
    }

    pub(crate) fn exempts(&self, kind: &str, namespace: &str, name: &str) -> bool {
        self.exempt.iter().any(|entry| {
            let mut patterns = entry.split('/');
            [kind, namespace, name].into_iter().all(|part| glob(patterns.next().unwrap_or_default(), part))
        })
    }

    pub(crate) fn trusts(&self, user: &str) -> bool {
        match &self.trusted_controllers {
            Some(patterns) => patterns.iter().any(|pattern| glob(pattern, user)),
            None => TRUSTED_CONTROLLERS.contains(&user),
        }
    }

    /// Whether an agent must state this request or limit of CPU or memory.
    pub fn wants_amount(&self, side: &str, name: &str) -> bool {
        self.cpu_limit || (side, name) != ("limits", "cpu")
    }

    /// The resources of a sidecar that names none.
    pub(crate) fn sidecar_resources(&self) -> Resources {
        let mut resources = Resources::default();
        resources.fill_from(&self.traits.value(SIZE, "small").unwrap_or_default().resources, self.cpu_limit);
        resources
    }

    pub(crate) fn default_image(&self, name: &str) -> String {
        format!("{}/{name}:latest", self.default_registry())
    }

    /// Where the image of an Agent is that names none.
    pub fn default_registry(&self) -> &str {
        let named = self.image_registry.as_ref().or(self.allowed_registries.first());
        named.map_or(NO_REGISTRY, |registry| registry.trim_end_matches('/'))
    }

    /// The address at which the gateway and other agents call a Service.
    pub(crate) fn service_url(&self, service: &str, namespace: &str) -> String {
        self.service_url_at(service, namespace, self.service_port.first())
    }

    pub(crate) fn service_url_at(&self, service: &str, namespace: &str, port: u16) -> String {
        let port = if port == 80 { String::new() } else { format!(":{port}") };
        format!("http://{service}.{namespace}.svc.{}{port}", self.cluster_domain)
    }
}
