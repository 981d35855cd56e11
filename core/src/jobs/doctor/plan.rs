//! What the doctor reads, beside what a check does.

use super::DoctorOptions;
use crate::jobs::live::{ApiResource, Purpose, ReadPlan};
use crate::k8s::url;
use crate::spec::{Placeholders, Profile, Telemetry, pattern};

pub(super) const DRIVERS: ApiResource = ApiResource::cluster_scoped("storage.k8s.io", "v1", "CSIDriver", "csidrivers");
pub(super) const INSTRUMENTATIONS: ApiResource =
    ApiResource::namespaced("opentelemetry.io", "v1alpha1", "Instrumentation", "instrumentations");
pub(super) const POLICIES: ApiResource =
    ApiResource::cluster_scoped("policies.kubewarden.io", "v1", "ClusterAdmissionPolicy", "clusteradmissionpolicies");
const STORES: ApiResource = ApiResource::namespaced("external-secrets.io", "v1", "SecretStore", "secretstores");
const CLUSTER_STORES: ApiResource =
    ApiResource::cluster_scoped("external-secrets.io", "v1", "ClusterSecretStore", "clustersecretstores");

const BESIDE_AGENTS: [ApiResource; 7] = [
    ApiResource::PODS,
    ApiResource::REPLICA_SETS,
    ApiResource::EVENTS,
    ApiResource::ENDPOINT_SLICES,
    ApiResource::CLAIMS,
    ApiResource::RESOURCE_QUOTAS,
    ApiResource::AGENTS,
];

pub fn plan<'p>(profile: &'p Profile, options: &DoctorOptions) -> ReadPlan<'p> {
    let namespace = options.namespace.as_deref();
    let mut plan = BESIDE_AGENTS.into_iter().fold(ReadPlan::new(profile, Purpose::Check, namespace), ReadPlan::with);
    for home in homes(profile, namespace) {
        let profile = profile.in_namespace(home);
        plan = plan.with_object(ApiResource::NAMESPACES, "", home);
        if let Some(driver) = profile.csi_driver() {
            plan = plan.with_object(DRIVERS, "", driver);
        }
        if let Some((kind, _)) = store_of(profile) {
            plan = plan.with(store_resource(kind));
        }
        for (namespace, name) in instrumentations_of(profile, home) {
            plan = plan.with_object(INSTRUMENTATIONS, &namespace, &name);
        }
        if let Some((namespace, name)) = gateway_of(profile).filter(|_| options.name.is_none()) {
            plan = plan.with_object(ApiResource::SERVICES, namespace, name);
            plan = plan.with_in(ApiResource::ENDPOINT_SLICES, namespace);
        }
    }
    if options.name.is_none() { plan.with(POLICIES) } else { plan }
}

/// The namespaces whose platform is looked at: the one that was named, or else every home namespace.
pub(super) fn homes<'a>(profile: &'a Profile, named: Option<&'a str>) -> Vec<&'a str> {
    let further = profile.namespaces.keys().map(String::as_str).filter(|home| *home != profile.namespace);
    named.map_or_else(|| [&*profile.namespace].into_iter().chain(further).collect(), |named| vec![named])
}

/// The kind and name of External Secrets' store.
pub(super) fn store_of(profile: &Profile) -> Option<(&str, &str)> {
    profile.secrets.store.as_ref()?.split_once('/')
}

pub(super) fn store_resource(kind: &str) -> ApiResource {
    if kind == CLUSTER_STORES.kind { CLUSTER_STORES } else { STORES }
}

/// The namespace and name of each that agents may name, but for those that each agent has for itself.
pub(super) fn instrumentations_of(profile: &Profile, home: &str) -> Vec<(String, String)> {
    let names = profile.instrumentation.all().iter().filter(|_| profile.telemetry == Telemetry::Operator);
    let shared = names.filter(|name| !pattern::is_per_agent(name)).map(|name| Placeholders::named("", home).fill(name));
    shared.filter_map(|name| name.split_once('/').map(|(namespace, name)| (namespace.into(), name.into()))).collect()
}

/// The namespace and name of its Service, if the URL is that of a Service.
pub(super) fn gateway_of(profile: &Profile) -> Option<(&str, &str)> {
    match url::host(profile.gateway()?).split('.').collect::<Vec<_>>()[..] {
        [name, namespace, "svc", ..] => Some((namespace, name)),
        _ => None,
    }
}
