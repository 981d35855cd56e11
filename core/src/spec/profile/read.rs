//! The key of each field of a profile. The compiler refuses a table that leaves a field out.

use super::{
    Chart, CustomWorkload, DeclaredTarget, GatewayPods, Level, Names, Naming, Network, NetworkProvider, Overlay,
    PlatformPeer, Profile, TraitValue, Traits, WorkloadKind,
};
use crate::spec::{
    CsiBackend, Identity, IdentityProvider, ProbeTiming, Probes, Quantity, Resources, Retention, Secrets,
    SecretsProvider, Storage, Telemetry,
};
use crate::syntax::{FromNode, Mismatch, Node, from_fields, from_serde};

from_serde!(CsiBackend, IdentityProvider, SecretsProvider, Telemetry);
from_serde!(Level, Names, NetworkProvider, Quantity, Retention, WorkloadKind);

from_fields!(Profile {
    "version" => version,
    "namespace" => namespace,
    "namespaces" => namespaces,
    "governedNamespaces" => governed_namespaces,
    "agentSelector" => agent_selector,
    "names" => names,
    "serviceAccount" => service_account,
    "secret" => secret,
    "secretProviderClass" => secret_provider_class,
    "instrumentation" => instrumentation,
    "gatewayUrl" => gateway_url,
    "gatewayPods" => gateway_pods,
    "routeParent" => route_parent,
    "network" => network,
    "imageRegistry" => image_registry,
    "allowedRegistries" => allowed_registries,
    "injectedImages" => injected_images,
    "injectedSecrets" => injected_secrets,
    "secretKeys" => secret_keys,
    "harmlessKeys" => harmless_keys,
    "inlineEnv" => inline_env,
    "exempt" => exempt,
    "workloadKinds" => workload_kinds,
    "targets" => targets,
    "strictHooks" => strict_hooks,
    "trustedControllers" => trusted_controllers,
    "waivable" => waivable,
    "rules" => rules,
    "customRules" => custom_rules,
    "allowedModels" => allowed_models,
    "modelNameKey" => model_name_key,
    "modelVersionKey" => model_version_key,
    "kubernetesVersion" => kubernetes_version,
    "clusterDomain" => cluster_domain,
    "servicePort" => service_port,
    "healthPath" => health_path,
    "failureThreshold" => failure_threshold,
    "cpuLimit" => cpu_limit,
    "secretMountPath" => secret_mount_path,
    "metricExportInterval" => metric_export_interval,
    "identity" => identity,
    "secrets" => secrets,
    "telemetry" => telemetry,
    "vault" => vault,
    "traits" => traits,
    "defaults" => defaults,
    "linkTypes" => link_types,
});

from_fields!(Naming {
    "registryUrl" => registry_url,
    "selfUrl" => self_url,
    "appLabel" => app_label,
    "configMap" => config_map,
    "environmentAttribute" => environment_attribute,
    "roleAttribute" => role_attribute,
});

from_fields!(GatewayPods { "namespace" => namespace, "labels" => labels, "port" => port });

from_fields!(Network {
    "provider" => provider,
    "allowedHosts" => allowed_hosts,
    "clusterRanges" => cluster_ranges,
    "dns" => dns,
    "collector" => collector,
    "identityHosts" => identity_hosts,
});

from_fields!(PlatformPeer { "namespace" => namespace, "labels" => labels, "ports" => ports, "addresses" => addresses });

from_fields!(Secrets {
    "provider" => provider,
    "driver" => driver,
    "backend" => backend,
    "project" => project,
    "parameters" => parameters,
    "store" => store,
    "path" => path,
});

from_fields!(Identity {
    "provider" => provider,
    "role" => role,
    "clientId" => client_id,
    "tenantId" => tenant_id,
    "name" => name,
    "resourceGroup" => resource_group,
    "issuer" => issuer,
});

from_fields!(
    CustomWorkload from Self { group: "".into(), version: None, kind: "".into(), plural: "".into(), template: "".into(), serves: true },
    requires ["group", "kind", "plural", "template"],
    { "group" => group, "version" => version, "kind" => kind, "plural" => plural, "template" => template, "serves" => serves }
);

from_fields!(
    DeclaredTarget from Self { path: "".into(), values: Vec::new(), namespace: None, release: None },
    requires ["path"],
    { "path" => path, "values" => values, "namespace" => namespace, "release" => release }
);

impl FromNode for Traits {
    fn from_node(node: Node<'_>) -> Result<Self, Mismatch> {
        FromNode::from_node(node).map(Self)
    }
}

from_fields!(TraitValue {
    "description" => description,
    "replicas" => replicas,
    "resources" => resources,
    "upTo" => up_to,
    "probes" => probes,
    "config" => config,
    "storage" => storage,
    "workload" => workload,
    "chart" => chart,
    "overlay" => overlay,
});

from_fields!(
    Chart from Self { name: "".into(), repo: None, version: None, values: Default::default() },
    requires ["name"],
    { "name" => name, "repo" => repo, "version" => version, "values" => values }
);

from_fields!(Overlay {
    "workload" => workload,
    "podMetadata" => pod_metadata,
    "pod" => pod,
    "container" => container,
    "service" => service,
});

from_fields!(Resources { "requests" => requests, "limits" => limits });

from_fields!(Probes { "liveness" => liveness, "readiness" => readiness, "startup" => startup });

from_fields!(ProbeTiming {
    "initialDelaySeconds" => initial_delay_seconds,
    "periodSeconds" => period_seconds,
    "timeoutSeconds" => timeout_seconds,
    "failureThreshold" => failure_threshold,
});

from_fields!(Storage {
    "size" => size,
    "className" => class_name,
    "mountPath" => mount_path,
    "whenDeleted" => when_deleted,
});
