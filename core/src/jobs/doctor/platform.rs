//! What the profile counts on in a cluster: namespaces, accounts, the source of secrets, telemetry, the gateway and the policy.

use super::causes::{account_missing, class_missing, driver_missing, store_fault};
use super::cluster::{ClusterView, condition, is_deleting};
use super::plan::{self, DRIVERS, INSTRUMENTATIONS, POLICIES};
use super::pod::PodView;
use super::words::{kubectl, quoted};
use super::{CauseId, Diagnosis};
use crate::jobs::live::{ApiResource, WhyUnread};
use crate::k8s::Kind;
use crate::model::{Lookup, Object};
use crate::spec::{Placeholders, Profile};
use crate::syntax::{count, one_line};

#[derive(Default)]
pub(super) struct PlatformCheckup {
    pub diagnoses: Vec<Diagnosis>,
    pub looked_at: Vec<String>,
}

/// One namespace, with the profile as it holds there.
struct HomeView<'t> {
    cluster: &'t ClusterView<'t>,
    profile: &'t Profile,
    namespace: &'t str,
}

pub(super) fn examine<'t>(
    cluster: &'t ClusterView<'t>,
    profile: &'t Profile,
    named: Option<&'t str>,
) -> PlatformCheckup {
    let mut checkup = PlatformCheckup::default();
    for namespace in plan::homes(profile, named) {
        let home = HomeView { cluster, profile: profile.in_namespace(namespace), namespace };
        let exists = home.check_namespace(&mut checkup);
        home.check_secrets(exists, &mut checkup);
        if exists {
            home.check_account(&mut checkup);
        }
        home.check_instrumentation(&mut checkup);
        if plan::gateway_of(home.profile).is_some_and(|(its, _)| exists || its != namespace) {
            home.check_gateway(&mut checkup);
        }
    }
    check_policies(cluster, &mut checkup);
    checkup
}

impl PlatformCheckup {
    fn add(&mut self, diagnosis: Diagnosis) {
        if !self.diagnoses.iter().any(|known| known.has_cause_of(&diagnosis)) {
            self.diagnoses.push(diagnosis);
        }
    }

    fn note(&mut self, seen: &str) {
        let seen = one_line(seen);
        if !self.looked_at.contains(&seen) {
            self.looked_at.push(seen);
        }
    }

    /// Notes an object that is there, and adds the diagnosis for one that is known not to be.
    fn require(&mut self, object: Lookup<&Object<'_>>, title: &str, missing: impl FnOnce() -> Diagnosis) {
        match object {
            Lookup::Found(_) => self.note(title),
            Lookup::Absent => self.add(missing().seen_as(format!("{title} is missing"))),
            Lookup::Unknown => {}
        }
    }
}

impl<'t> HomeView<'t> {
    /// False if it is known not to be there.
    fn check_namespace(&self, checkup: &mut PlatformCheckup) -> bool {
        let found = self.cluster.get(&ApiResource::NAMESPACES, "", self.namespace);
        checkup.require(found, &format!("Namespace {}", self.namespace), || {
            let explanation = format!("the cluster has no namespace `{}`", self.namespace);
            let advice = "see that this is the right cluster and profile, and then create it";
            Diagnosis::new(CauseId::NamespaceMissing, explanation, advice).run(kubectl(
                "",
                "create namespace",
                &[self.namespace],
            ))
        });
        !found.is_absent()
    }

    /// The name of what all agents share, where the platform provides that.
    fn shared(&self, kind: Kind) -> Option<(String, Lookup<&'t Object<'t>>)> {
        let names =
            self.profile.names_of(kind).filter(|it| self.profile.is_home(self.namespace) && !it.is_per_agent())?;
        let find = |name: &String| {
            let name = Placeholders::named("", self.namespace).fill(name);
            let found = self.cluster.get(&ApiResource::of_kind(kind), self.namespace, &name);
            (name, found)
        };
        let mut all = names.all().iter().map(find);
        all.clone().find(|(_, found)| !found.is_absent()).or_else(|| all.next())
    }

    fn check_account(&self, checkup: &mut PlatformCheckup) {
        let Some((name, found)) = self.shared(Kind::ServiceAccount) else { return };
        let missing = || account_missing(self.profile, &name, Placeholders::named("", self.namespace));
        checkup.require(found, &format!("ServiceAccount {}/{name}", self.namespace), missing);
    }

    fn check_secrets(&self, namespace_exists: bool, checkup: &mut PlatformCheckup) {
        let Some(resource) = self.profile.secrets.source().kind().map(ApiResource::of_kind) else { return };
        let is_installed = !self.cluster.is_not_installed(&resource, self.namespace);
        if !is_installed {
            let is_csi = self.profile.csi_driver().is_some();
            let program = if is_csi { "the Secrets Store CSI driver" } else { "External Secrets" };
            checkup.add(crd_missing(&resource, program, "secrets.provider"));
        }
        if let Some(driver) = self.profile.csi_driver() {
            let missing = || driver_missing(CauseId::DriverMissing, driver, self.profile);
            checkup.require(self.cluster.get(&DRIVERS, "", driver), &format!("CSIDriver {driver}"), missing);
        }
        if !is_installed || !namespace_exists {
            return;
        }
        if let Some((name, found)) = self.shared(Kind::SecretProviderClass) {
            let missing = || class_missing(CauseId::ClassMissing, &name, self.namespace);
            checkup.require(found, &format!("SecretProviderClass {}/{name}", self.namespace), missing);
        }
        if let Some((kind, name)) = plan::store_of(self.profile) {
            let store = self.cluster.get(&plan::store_resource(kind), self.namespace, name).found();
            match store_fault(CauseId::StoreNotReady, self.cluster, [kind, self.namespace, name]) {
                Some(fault) => checkup.add(fault.seen_as("no secret can be synced")),
                None if store.is_some() => checkup.note(&format!("{kind} {name}")),
                None => {}
            }
        }
    }

    fn check_instrumentation(&self, checkup: &mut PlatformCheckup) {
        let named = plan::instrumentations_of(self.profile, self.namespace);
        let Some((namespace, name)) = named.first() else { return };
        if matches!(self.cluster.snapshot.get(&INSTRUMENTATIONS, namespace, name), Err(WhyUnread::NotInstalled)) {
            return checkup.add(crd_missing(&INSTRUMENTATIONS, "the OpenTelemetry operator", "telemetry"));
        }
        let find = |(namespace, name): &(String, String)| self.cluster.get(&INSTRUMENTATIONS, namespace, name);
        let chosen = named.iter().find(|it| !find(it).is_absent()).unwrap_or(&named[0]);
        checkup.require(find(chosen), &format!("Instrumentation {}/{}", chosen.0, chosen.1), || {
            let explanation = format!("there is no Instrumentation `{namespace}/{name}`, so new pods get no telemetry");
            let advice = "create it or correct the profile's `instrumentation`, and then restart the agents";
            Diagnosis::new(CauseId::InstrumentationMissing, explanation, advice).run(kubectl(
                "",
                "get instrumentations.opentelemetry.io --all-namespaces",
                &[],
            ))
        });
    }

    fn check_gateway(&self, checkup: &mut PlatformCheckup) {
        let Some((namespace, name)) = plan::gateway_of(self.profile) else { return };
        let down = |explanation: String, advice: &str| {
            Diagnosis::new(CauseId::GatewayDown, explanation, advice).seen_as("agents cannot register or be called")
        };
        let service = match self.cluster.get(&ApiResource::SERVICES, namespace, name) {
            Lookup::Found(service) => service,
            Lookup::Unknown => return,
            Lookup::Absent => {
                let explanation = format!("the gateway's Service `{namespace}/{name}` does not exist");
                let advice = "deploy the gateway, or correct the profile's `gatewayUrl`; `none` does without one";
                return checkup.add(down(explanation, advice));
            }
        };
        if service.root.at("spec.type").text() == "ExternalName" {
            return checkup.note(&format!("the gateway {namespace}/{name}, which is outside the cluster"));
        }
        let pods = self.pods_of(service);
        let by_pods = pods.iter().filter(|pod| condition(pod, "Ready", "True").is_some()).count();
        let ready = self.cluster.ready_endpoints(service).unwrap_or(0).max(by_pods);
        if ready > 0 {
            checkup.note(&format!("the gateway {namespace}/{name}, with {}", count(ready, "ready endpoint")));
        } else if self.cluster.snapshot.why_unread(&ApiResource::ENDPOINT_SLICES, namespace).is_none() {
            let labels = service.root.at("spec.selector").entries().map(|it| format!("{}={}", it.key(), it.text()));
            let selector = labels.collect::<Vec<_>>().join(",");
            let explanation = format!("the gateway's Service `{namespace}/{name}` has no ready endpoint");
            let diagnosis = down(explanation, "see why it selects no pod that is ready").run(kubectl(
                namespace,
                "describe pods -l",
                &[&selector],
            ));
            let states = pods.iter().map(|pod| format!("Pod {}: {}", pod.name, PodView::of(pod, self.cluster).state()));
            checkup.add(states.take(3).fold(diagnosis, Diagnosis::citing));
        }
    }

    fn pods_of(&self, service: &Object<'t>) -> Vec<&'t Object<'t>> {
        let selector = service.root.at("spec.selector");
        let is_selected = |pod: &&Object<'t>| {
            let labels = pod.root.at("metadata.labels");
            !selector.is_empty()
                && !is_deleting(pod)
                && selector.entries().all(|it| labels.get(it.key()).text() == it.text())
        };
        self.cluster.all("Pod", service.namespace).iter().copied().filter(is_selected).collect()
    }
}

fn crd_missing(resource: &ApiResource, program: &str, key: &str) -> Diagnosis {
    let explanation = format!("the profile counts on {program}, and the cluster has no CRD `{resource}`");
    Diagnosis::new(
        CauseId::CrdMissing,
        explanation,
        format!("install {program}, or choose another `{key}` in the profile"),
    )
    .seen_as(format!("the cluster does not know the kind {}", resource.kind))
}

/// A platform may do without the policy. One that was installed is meant to be in force.
fn check_policies<'t>(cluster: &'t ClusterView<'t>, checkup: &mut PlatformCheckup) {
    let is_ours = |policy: &&&Object<'_>| {
        let spec = policy.root.get("spec");
        spec.at("settings.profile").exists() || spec.get("module").text().contains("plimsoll")
    };
    let policies: Vec<_> = cluster.all("ClusterAdmissionPolicy", "").iter().filter(is_ours).collect();
    if policies.is_empty() && cluster.snapshot.knows_all(&POLICIES, "") {
        checkup.note("no admission policy is installed, so nothing enforces the standard");
    }
    for policy in policies {
        let server = policy.root.at("spec.policyServer").text_or("default");
        let status = quoted(policy.root.at("status.policyStatus").text());
        let (why, advice) = match &*status {
            "active" => {
                let mode = policy.root.at("spec.mode").text_or("protect");
                checkup.note(&format!("the policy {}, which is active in {mode} mode", policy.name));
                continue;
            }
            "" => ("Kubewarden's controller has not taken the policy up".into(), "see that the controller runs"),
            "pending" => (
                format!("PolicyServer `{server}` has not loaded the policy"),
                "read that server's log; it exits if it cannot pull the module, or if the settings are invalid",
            ),
            _ => (
                format!("PolicyServer `{server}` is not there to run the policy"),
                "apply all that `plimsoll policy` prints",
            ),
        };
        let diagnosis = Diagnosis::new(CauseId::PolicyInactive, why, advice)
            .seen_as(format!("the policy `{}` is not active, so it enforces nothing", policy.name))
            .run(kubectl("", "get pods --all-namespaces -l", &[&format!("kubewarden/policy-server={server}")]))
            .citing((!status.is_empty()).then(|| format!("ClusterAdmissionPolicy {} is {status}", policy.name)));
        checkup.add(diagnosis);
    }
}
