//! The doctor, on clusters that are written out here.

use plimsoll_core::Profile;
use plimsoll_core::admission::NoCluster;
use plimsoll_core::doctor::{Checkup, Diagnosis, DoctorError, DoctorOptions, examine};
use plimsoll_core::live::{ApiResource, Permission, Snapshot, WhyUnread};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{NONE, admission, render_with, text_of};

/// 2027-01-01T12:00:00Z.
const NOW: i64 = 1_798_804_800;
const AZURE: &str = "{identity: {clientId: 00000000-0000-0000-0000-000000000001}, vault: agents-kv, gatewayUrl: none}";
const EXTERNAL: &str =
    "{identity: {provider: none}, secrets: {provider: external-secrets, store: ClusterSecretStore/main}}";
const PLAIN: &str = "{identity: {provider: none}, secrets: {provider: kubernetes}}";
const MOUNT: &str = "MountVolume.SetUp failed for volume \"secrets-store\" : rpc error: code = Unknown desc = ";
const NO_SECRET: &str = "secret \"agents-kv-sync\" not found";
const DENIAL: &str = "admission webhook \"clusterwide-plimsoll.kubewarden.admission\" denied the request: ";

fn ago(minutes: i64) -> String {
    let time = 12 * 60 - minutes;
    format!("2027-01-01T{:02}:{:02}:00Z", time / 60, time % 60)
}

fn object(api_version: &str, kind: &str, name: &str, mut body: Value) -> Value {
    (body["apiVersion"], body["kind"]) = (api_version.into(), kind.into());
    for (key, value) in [("name", name), ("namespace", "agents"), ("uid", &format!("{kind}-{name}"))] {
        body["metadata"][key] = value.into();
    }
    body["metadata"]["creationTimestamp"] = ago(600).into();
    body
}

fn owned(mut child: Value, owner: &Value) -> Value {
    let (name, uid) = (&owner["metadata"]["name"], &owner["metadata"]["uid"]);
    child["metadata"]["ownerReferences"] =
        json!([{"kind": owner["kind"], "name": name, "uid": uid, "controller": true}]);
    child
}

fn unscoped(mut object: Value) -> Value {
    object["metadata"]["namespace"] = Value::Null;
    object
}

/// A cluster with the agent `decomposer`, whose one pod is ready, and a platform that lacks nothing.
#[derive(Clone)]
struct Stage {
    profile: Profile,
    objects: Vec<Value>,
}

impl Stage {
    fn new(profile: &str) -> Self {
        let rendered =
            render_with(profile, "image: registry.example/decomposer:1, secrets: {API_KEY: api-key}").unwrap();
        let text = text_of(&rendered);
        let documents = serde_yaml::Deserializer::from_str(&text).map(|it| Value::deserialize(it).unwrap());
        let named = |it: Value| {
            let [version, kind, name] =
                [&it["apiVersion"], &it["kind"], &it["metadata"]["name"]].map(|it| it.as_str().unwrap());
            object(version, kind, name, it.clone())
        };
        let mut stage = Self { profile: Profile::parse(profile).unwrap(), objects: documents.map(named).collect() };
        let deployment = stage.the("Deployment").clone();
        let revision =
            json!({"metadata": {"annotations": {"deployment.kubernetes.io/revision": "1"}}, "spec": {"replicas": 1}});
        let set = owned(object("apps/v1", "ReplicaSet", "decomposer-1", revision), &deployment);
        let mut pod = owned(object("v1", "Pod", "decomposer-1-a", deployment["spec"]["template"].clone()), &set);
        let variables = pod["spec"]["containers"][0]["env"].as_array_mut().unwrap();
        variables
            .extend(["AZURE_FEDERATED_TOKEN_FILE", "OTEL_RESOURCE_ATTRIBUTES_POD_NAME"].map(|it| json!({"name": it})));
        pod["spec"]["nodeName"] = "node".into();
        let client = json!({"azure.workload.identity/client-id": "00000000-0000-0000-0000-000000000001"});
        let synced = json!([{"secretName": "agents-kv-sync", "data": [{"objectName": "api-key", "key": "api-key"}]}]);
        let objects = "array:\n  - |\n    objectName: api-key\n";
        let class = json!({"spec": {"provider": "azure", "parameters": {"objects": objects}, "secretObjects": synced}});
        let mut instrumentation =
            object("opentelemetry.io/v1alpha1", "Instrumentation", "otel-instrumentation", json!({}));
        instrumentation["metadata"]["namespace"] = "monitoring".into();
        stage.objects.extend([
            set,
            pod,
            instrumentation,
            object("v1", "ServiceAccount", "agents-sa", json!({"metadata": {"annotations": client}})),
            object("secrets-store.csi.x-k8s.io/v1", "SecretProviderClass", "agents-kv-spc", class),
            unscoped(object("v1", "Namespace", "agents", json!({}))),
            unscoped(object("storage.k8s.io/v1", "CSIDriver", "secrets-store.csi.k8s.io", json!({}))),
        ]);
        stage.container(json!({"ready": true, "state": {"running": {"startedAt": ago(500)}}}))
    }

    /// The last of its kind.
    fn the(&mut self, kind: &str) -> &mut Value {
        self.objects.iter_mut().rfind(|object| object["kind"] == kind).unwrap()
    }

    fn edit(mut self, kind: &str, edit: impl FnOnce(&mut Value)) -> Self {
        edit(self.the(kind));
        self
    }

    fn with(mut self, object: Value) -> Self {
        self.objects.push(object);
        self
    }

    fn without(mut self, kind: &str) -> Self {
        self.objects.retain(|object| object["kind"] != kind);
        self
    }

    /// Gives the agent container this status, and its pod one to match.
    fn container(self, mut status: Value) -> Self {
        status["name"] = "decomposer".into();
        let has_run = status["state"]["waiting"].is_null() || !status["lastState"].is_null();
        let ready = json!({"type": "Ready", "status": if status["ready"] == true { "True" } else { "False" }, "lastTransitionTime": ago(30)});
        let phase = if has_run { "Running" } else { "Pending" };
        self.edit("Pod", |pod| {
            pod["status"] = json!({"phase": phase, "conditions": [ready], "containerStatuses": [status]});
        })
    }

    fn waiting(self, reason: &str, message: &str) -> Self {
        self.container(json!({"state": {"waiting": {"reason": reason, "message": message}}}))
    }

    fn ending(self, code: i64, reason: &str, message: &str) -> Self {
        let end =
            json!({"exitCode": code, "reason": reason, "message": message, "startedAt": ago(3), "finishedAt": ago(2)});
        self.container(json!({"restartCount": 6, "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": end}}))
    }

    fn event(mut self, kind: &str, reason: &str, message: &str) -> Self {
        let about = self.the(kind)["metadata"].clone();
        let about = json!({"kind": kind, "name": about["name"], "uid": about["uid"]});
        let body = json!({"involvedObject": about, "type": "Warning", "reason": reason, "message": message, "lastTimestamp": ago(1)});
        let name = format!("event-{}", self.objects.len());
        self.with(object("v1", "Event", &name, body))
    }

    fn unmounted(self, message: &str) -> Self {
        self.waiting("ContainerCreating", "").event("Pod", "FailedMount", &format!("{MOUNT}{message}"))
    }

    fn refused(self, message: &str) -> Self {
        let failure = json!({"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate", "message": message});
        self.without("Pod").edit("ReplicaSet", |set| set["status"] = json!({"conditions": [failure]}))
    }

    /// Adds a second revision with a pod of its own, which later steps then change.
    fn rolling_out(mut self) -> Self {
        let mut set = object("apps/v1", "ReplicaSet", "decomposer-2", self.the("ReplicaSet").clone());
        set["metadata"]["annotations"]["deployment.kubernetes.io/revision"] = "2".into();
        let pod = owned(object("v1", "Pod", "decomposer-2-a", self.the("Pod").clone()), &set);
        self.with(set).with(pod)
    }

    /// Makes it a CronJob with one Job, which has this condition.
    fn scheduled(mut self, outcome: &str) -> Self {
        let job = json!({"spec": {"template": self.the("Deployment")["spec"]["template"]}});
        let cron = object("batch/v1", "CronJob", "decomposer", json!({"spec": {"jobTemplate": job}}));
        let mut job = owned(object("batch/v1", "Job", "decomposer-1", job), &cron);
        job["status"] = json!({"conditions": [{"type": outcome, "status": "True", "reason": "BackoffLimitExceeded"}]});
        let stage = self.without("Deployment").without("ReplicaSet").edit("Pod", |pod| {
            *pod = owned(pod.clone(), &job);
            pod["status"]["phase"] = if outcome == "Failed" { "Failed" } else { "Succeeded" }.into();
        });
        stage.with(cron).with(job)
    }

    /// Makes it a ScaledJob whose one Job has this condition.
    fn scaled(self, outcome: &str) -> Self {
        self.scheduled(outcome).edit("CronJob", |it| {
            (it["apiVersion"], it["kind"]) = ("keda.sh/v1alpha1".into(), "ScaledJob".into());
            it["spec"] = json!({"jobTargetRef": it["spec"]["jobTemplate"]["spec"]});
        })
    }

    /// Makes it a DaemonSet that is meant for so many nodes.
    fn on_nodes(mut self, nodes: usize) -> Self {
        let set = self.the("Deployment");
        (set["kind"], set["status"]) = ("DaemonSet".into(), json!({"desiredNumberScheduled": nodes}));
        set["spec"]["replicas"] = Value::Null;
        let set = set.clone();
        self.without("ReplicaSet").edit("Pod", |pod| *pod = owned(pod.clone(), &set))
    }

    /// Hands the pods to the Rollout `gradual`, which takes its template from the Deployment.
    fn borrowed(self) -> Self {
        let spec = json!({"spec": {"replicas": 1, "workloadRef": {"kind": "Deployment", "name": "decomposer"}}});
        let rollout = object("argoproj.io/v1alpha1", "Rollout", "gradual", spec);
        let stage = self.edit("Deployment", |it| it["spec"]["replicas"] = 0.into());
        stage.edit("ReplicaSet", |set| *set = owned(set.clone(), &rollout)).with(rollout)
    }

    /// Hands the pods to Flagger's copy of the Deployment.
    fn copied_by_flagger(mut self) -> Self {
        let spec = json!({"targetRef": {"kind": "Deployment", "name": "decomposer"}});
        let canary = object("flagger.app/v1beta1", "Canary", "decomposer", json!({"spec": spec}));
        let copy = |stage: &mut Self, version, kind| {
            let mut copy = owned(object(version, kind, "decomposer-primary", stage.the(kind).clone()), &canary);
            copy["metadata"]["ownerReferences"][0]["apiVersion"] = canary["apiVersion"].clone();
            copy
        };
        let (mut primary, mut service) = (copy(&mut self, "apps/v1", "Deployment"), copy(&mut self, "v1", "Service"));
        primary["spec"]["template"]["metadata"]["labels"]["app"] = "decomposer-primary".into();
        service["spec"]["selector"] = json!({"app": "decomposer-primary"});
        let stage = self.edit("Deployment", |it| it["spec"]["replicas"] = 0.into());
        stage.edit("ReplicaSet", |set| *set = owned(set.clone(), &primary)).with(primary).with(service).with(canary)
    }

    /// Adds the native sidecar `proxy`, with this status.
    fn with_sidecar(self, mut status: Value) -> Self {
        status["name"] = "proxy".into();
        self.edit("Pod", |pod| {
            pod["spec"]["initContainers"] = json!([{"name": "proxy", "restartPolicy": "Always"}]);
            pod["status"]["initContainerStatuses"] = json!([status]);
        })
    }

    /// Replaces the workload with an Agent that the operator could not apply.
    fn unapplied(self, reason: &str, message: &str) -> Self {
        let status =
            json!({"conditions": [{"type": "Applied", "status": "False", "reason": reason, "message": message}]});
        self.without("Deployment").with(object(
            "plimsoll.dev/v1alpha1",
            "Agent",
            "decomposer",
            json!({"status": status}),
        ))
    }

    /// Each agent that answers to the name, with its causes.
    fn named(&self, name: &str) -> Vec<String> {
        let agents = self.ask(&self.snapshot(), Some(name)).unwrap().agents;
        agents.iter().map(|agent| format!("{}: {}", agent.name, ids(&agent.diagnoses).join(" "))).collect()
    }

    fn snapshot(&self) -> Snapshot {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": self.objects});
        Snapshot::from_text(&list.to_string(), &self.profile).unwrap()
    }

    fn ask(&self, snapshot: &Snapshot, name: Option<&str>) -> Result<Checkup, DoctorError> {
        examine(
            snapshot,
            &self.profile,
            &DoctorOptions { name: name.map(Into::into), now: NOW, ..DoctorOptions::default() },
        )
    }

    fn checkup(&self) -> Checkup {
        self.ask(&self.snapshot(), None).unwrap()
    }

    fn causes(&self) -> Vec<String> {
        ids(&self.checkup().agents[0].diagnoses)
    }

    /// Asserts that there is this one cause, and that its diagnosis has these words.
    #[track_caller]
    fn has(&self, cause: &str, words: &str) {
        let diagnoses = self.checkup().agents.remove(0).diagnoses;
        assert_eq!(ids(&diagnoses), [cause], "{diagnoses:#?}");
        let said = format!("{} {}", diagnoses[0].explanation, diagnoses[0].remedy());
        assert!(said.contains(words), "{said}");
    }
}

fn ids(diagnoses: &[Diagnosis]) -> Vec<String> {
    diagnoses.iter().map(|diagnosis| diagnosis.cause.to_string()).collect()
}

fn azure() -> Stage {
    Stage::new(AZURE)
}

fn forbidden(resource: &str) -> WhyUnread {
    WhyUnread::Forbidden(Permission { verb: "list", resource: resource.into(), group: String::new(), namespace: None })
}

#[test]
fn a_healthy_cluster_has_no_diagnosis() {
    let checkup = azure().checkup();
    assert!(checkup.is_healthy(), "{checkup:#?}");
    assert_eq!(checkup.agents[0].state, "1 of 1 pod ready");
}

#[test]
fn warnings_and_a_restart_that_a_pod_has_got_over_are_no_fault() {
    let end = json!({"terminated": {"exitCode": 137, "reason": "OOMKilled"}});
    let status =
        json!({"ready": true, "restartCount": 9, "state": {"running": {"startedAt": ago(20)}}, "lastState": end});
    let stage = azure().unmounted("SecretNotFound").event("Pod", "Unhealthy", "Readiness probe failed: timeout");
    assert_eq!(stage.container(status).causes(), NONE);
}

#[test]
fn a_ready_pod_that_keeps_being_killed_is_a_fault() {
    let end =
        json!({"terminated": {"exitCode": 137, "reason": "OOMKilled", "startedAt": ago(6), "finishedAt": ago(3)}});
    let status =
        json!({"ready": true, "restartCount": 9, "state": {"running": {"startedAt": ago(2)}}, "lastState": end});
    azure().container(status).has("out-of-memory", "the next size, `heavy`, has 2Gi");
}

#[test]
fn a_rollout_in_progress_is_no_fault() {
    let stage = azure().rolling_out().container(json!({"state": {"running": {"startedAt": ago(1)}}}));
    assert_eq!(stage.event("Pod", "Unhealthy", "Readiness probe failed: connection refused").causes(), NONE);
}

#[test]
fn a_stuck_rollout_is_a_fault_while_old_pods_serve() {
    let stage = azure().rolling_out().waiting("ErrImagePull", "reading manifest 1: manifest unknown");
    stage.has("image-pull", "no such image or tag");
    assert_eq!(stage.checkup().agents[0].state, "1 of 1 pod ready, with an earlier revision still serving");
}

#[test]
fn a_pod_that_is_being_deleted_is_no_fault() {
    let stage = azure().ending(1, "Error", "").edit("Pod", |pod| pod["metadata"]["deletionTimestamp"] = ago(0).into());
    assert_eq!(stage.causes(), NONE);
}

#[test]
fn zero_replicas_are_no_fault() {
    assert_eq!(azure().without("Pod").edit("Deployment", |it| it["spec"]["replicas"] = 0.into()).causes(), NONE);
}

#[test]
fn an_event_of_an_earlier_pod_of_that_name_is_left_out() {
    let stage = azure().unmounted("SecretNotFound").edit("Event", |it| it["involvedObject"]["uid"] = "gone".into());
    stage.has("unknown", "no cause was found");
}

#[test]
fn a_job_is_judged_by_its_latest_run() {
    let killed = json!({"state": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}});
    azure().container(killed.clone()).scheduled("Failed").has("out-of-memory", "limit of 1Gi");
    assert_eq!(azure().container(killed).scheduled("Complete").causes(), NONE);
}

#[test]
fn a_suspended_cron_job_is_no_fault() {
    assert_eq!(azure().scheduled("Failed").edit("CronJob", |it| it["spec"]["suspend"] = true.into()).causes(), NONE);
}

#[test]
fn a_secret_that_the_store_lacks_gets_the_providers_command() {
    let stage =
        azure().unmounted("failed to get objectType:secret, objectName:api-key, objectVersion:: SecretNotFound");
    stage.has("secret-mount", "az keyvault secret set --vault-name 'agents-kv' --name api-key");
}

#[test]
fn a_failed_mount_hides_the_missing_secret_that_follows_from_it() {
    let stage = azure().unmounted("403 Forbidden").waiting("CreateContainerConfigError", NO_SECRET);
    stage.has("secret-mount", "may not read");
}

#[test]
fn a_missing_class_is_found_with_no_event() {
    azure()
        .waiting("ContainerCreating", "")
        .without("SecretProviderClass")
        .has("secret-mount", "no SecretProviderClass");
}

#[test]
fn each_cloud_says_how_to_have_the_account_trusted() {
    for (identity, answer, command) in [
        ("{}", "AADSTS700213: No matching federated identity record found", "az identity federated-credential create"),
        (
            "{provider: aws}",
            "An IAM role must be associated with service account",
            "eks.amazonaws.com/role-arn=\"$ROLE\"",
        ),
        (
            "{provider: gcp}",
            "Permission 'iam.serviceAccounts.getAccessToken' denied",
            "gcloud projects add-iam-policy-binding",
        ),
        ("{provider: none}", "failed to login: invalid role name", "vault write auth/kubernetes/role/"),
    ] {
        let stage = Stage::new(&format!("identity: {identity}")).without("SecretProviderClass");
        stage.unmounted(answer).has("federation-missing", command);
    }
}

#[test]
fn a_mounted_class_whose_secret_is_missing_points_to_the_drivers_setting() {
    azure().waiting("CreateContainerConfigError", NO_SECRET).has("secret-not-synced", "syncSecret.enabled=true");
}

#[test]
fn a_misspelt_key_gets_the_one_that_is_synced() {
    let stage =
        azure().waiting("CreateContainerConfigError", "couldn't find key api_key in Secret agents/agents-kv-sync");
    stage.has("key-missing", "use `api-key`");
}

#[test]
fn an_external_secret_is_traced_to_its_store() {
    let unready = json!({"conditions": [{"type": "Ready", "status": "False"}]});
    let spec = json!({"secretStoreRef": {"kind": "ClusterSecretStore", "name": "main"}});
    let stage = Stage::new(EXTERNAL)
        .with(object(
            "external-secrets.io/v1",
            "ExternalSecret",
            "agents-kv-sync",
            json!({"spec": spec, "status": unready}),
        ))
        .with(unscoped(object("external-secrets.io/v1", "ClusterSecretStore", "main", json!({"status": unready}))))
        .waiting("CreateContainerConfigError", NO_SECRET);
    stage.has("secret-not-synced", "ClusterSecretStore `main` is not ready");
    assert_eq!(ids(&stage.checkup().platform), ["store-not-ready", "gateway-down"]);
}

#[test]
fn a_plain_secret_gets_the_command_that_makes_it() {
    let stage = Stage::new(PLAIN).waiting("CreateContainerConfigError", NO_SECRET);
    stage.has("secret-missing", "kubectl -n agents create secret generic agents-kv-sync --from-file=api-key=");
}

#[test]
fn refusals_of_the_api_server_are_told_apart() {
    for (message, cause, words) in [
        ("exceeded quota: compute, requested: limits.memory=1Gi", "quota", "describe resourcequota compute"),
        ("maximum memory usage per Container is 512Mi, but limit is 1Gi", "quota", "LimitRange"),
        ("violates PodSecurity \"restricted:latest\": runAsNonRoot != true", "pod-security", "`restricted:latest`"),
        ("failed calling webhook \"a.example\": no endpoints available", "webhook-failing", "`a.example`"),
        ("insufficient quota to match these scopes: [{PriorityClass In [high]}]", "quota", "`priorityClassName`"),
        (&format!("{DENIAL}[probes] spec"), "policy-denied", "plimsoll explain probes"),
    ] {
        azure().refused(message).has(cause, words);
    }
}

#[test]
fn a_used_up_quota_is_found_with_no_event() {
    let status = json!({"hard": {"limits.memory": "4Gi"}, "used": {"limits.memory": "3584Mi"}});
    azure()
        .without("Pod")
        .with(object("v1", "ResourceQuota", "compute", json!({"status": status})))
        .has("quota", "`compute`");
}

#[test]
fn a_kill_by_a_probe_is_no_crash() {
    let stage = azure().ending(137, "Error", "");
    let stage = stage.event("Pod", "Unhealthy", "Liveness probe failed: HTTP probe failed with statuscode: 404");
    stage.has("probe-failing", "does not serve `/health`");
}

#[test]
fn an_init_container_is_named_with_the_way_to_its_log() {
    let end = json!({"terminated": {"exitCode": 3}});
    let status = json!({"name": "migrate", "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": end});
    let stage = azure().waiting("PodInitializing", "").edit("Pod", |pod| {
        pod["spec"]["initContainers"] = json!([{"name": "migrate"}]);
        pod["status"]["initContainerStatuses"] = json!([status]);
    });
    stage.has("crash", "kubectl -n agents logs decomposer-1-a -c migrate --previous");
}

#[test]
fn a_service_is_blamed_only_once_a_pod_is_ready() {
    let stage = azure().edit("Service", |service| service["spec"]["selector"]["app"] = "other".into());
    stage.has("no-endpoints", "`other`");
    assert_eq!(stage.ending(1, "Error", "").causes(), ["crash"]);
}

#[test]
fn a_pod_without_its_token_is_to_be_made_anew() {
    let stage = azure().edit("Pod", |pod| {
        pod["spec"]["containers"][0]["env"] = json!([{"name": "OTEL_RESOURCE_ATTRIBUTES_POD_NAME"}]);
    });
    stage.has("not-injected", "kubectl -n agents rollout restart deployment/decomposer");
}

#[test]
fn a_missing_token_comes_before_the_crash_that_it_may_cause() {
    let stage = azure().ending(1, "Error", "").edit("Pod", |pod| pod["spec"]["containers"][0]["env"] = json!([]));
    assert_eq!(stage.causes(), ["not-injected", "crash"]);
}

#[test]
fn a_new_pod_is_given_a_moment_for_its_secret() {
    let stage = azure().waiting("CreateContainerConfigError", NO_SECRET);
    let stage = stage.edit("Pod", |pod| pod["status"]["conditions"][0]["lastTransitionTime"] = ago(0).into());
    assert_eq!(stage.checkup().agents[0].state, "0 of 1 pod ready, and starting");
}

#[test]
fn a_pod_that_no_node_takes_is_told_by_the_nearest_miss() {
    let message = "0/4 nodes are available: 1 node(s) had untolerated taint {a: b}, 3 Insufficient memory.";
    let refused = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message});
    let stage = azure()
        .edit("Pod", |pod| (pod["spec"]["nodeName"], pod["status"]) = (Value::Null, json!({"conditions": [refused]})));
    stage.has("no-room", "resources.requests");
}

#[test]
fn an_unbound_claim_is_a_fault_once_the_pod_has_waited_for_a_while() {
    let message = "0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims.";
    for (minutes, causes) in [(0, &[][..]), (5, &["volume"])] {
        let refused =
            json!({"type": "PodScheduled", "status": "False", "message": message, "lastTransitionTime": ago(minutes)});
        let unscheduled = (Value::Null, json!({"conditions": [refused]}));
        assert_eq!(azure().edit("Pod", |pod| (pod["spec"]["nodeName"], pod["status"]) = unscheduled).causes(), causes);
    }
}

#[test]
fn a_rollout_is_followed_to_its_pods() {
    let stage = azure().ending(1, "Error", "");
    let stage = stage
        .edit("Deployment", |it| (it["apiVersion"], it["kind"]) = ("argoproj.io/v1alpha1".into(), "Rollout".into()));
    stage.has("crash", "exits with code 1");
}

#[test]
fn a_stateful_sets_pod_from_an_earlier_template_is_to_be_deleted() {
    let mut stage = azure().waiting("ErrImagePull", "manifest unknown").without("ReplicaSet");
    let set = stage.the("Deployment");
    (set["kind"], set["status"]) = ("StatefulSet".into(), json!({"updateRevision": "new"}));
    let set = set.clone();
    let stage = stage.edit("Pod", |pod| {
        *pod = owned(pod.clone(), &set);
        pod["metadata"]["labels"]["controller-revision-hash"] = "old".into();
    });
    stage.has("image-pull", "kubectl -n agents delete pod decomposer-1-a");
}

#[test]
fn an_agent_with_no_workload_has_the_operators_reason() {
    azure().unapplied("Rejected", "exceeded quota: objects, used").has("quota", "`objects`");
}

#[test]
fn agents_with_one_cause_share_it() {
    let mut stage = azure().without("ServiceAccount");
    let other = object("apps/v1", "Deployment", "intake", stage.the("Deployment").clone());
    let checkup = stage.with(other).checkup();
    assert_eq!(ids(&checkup.platform), ["account-missing"]);
    assert_eq!(checkup.shared_causes().iter().map(|cause| cause.agents.len()).collect::<Vec<_>>(), [2]);
}

#[test]
fn only_what_the_profile_counts_on_is_missed() {
    let bare =
        |profile| Stage::new(profile).without("CSIDriver").without("SecretProviderClass").without("Instrumentation");
    assert_eq!(ids(&bare(AZURE).checkup().platform), ["driver-missing", "class-missing", "instrumentation-missing"]);
    assert_eq!(
        ids(&bare("{secrets: {provider: kubernetes}, telemetry: none, gatewayUrl: none}").checkup().platform),
        NONE
    );
}

#[test]
fn what_is_forbidden_is_not_taken_for_absent() {
    let stage = azure();
    let snapshot = stage.snapshot().without(&ApiResource::SERVICE_ACCOUNTS, forbidden("serviceaccounts"));
    let checkup = stage.ask(&snapshot, None).unwrap();
    assert!(checkup.is_healthy());
    assert_eq!(checkup.not_checked[0].reason, "the account may not list serviceaccounts in the whole cluster");
}

#[test]
fn pods_that_are_forbidden_are_not_taken_for_healthy() {
    let stage = azure().edit("Deployment", |it| it["status"] = json!({"replicas": 1, "readyReplicas": 1}));
    let checkup = stage.ask(&stage.snapshot().without(&ApiResource::PODS, forbidden("pods")), None).unwrap();
    assert!(checkup.agents[0].diagnoses[0].explanation.contains("may not list pods"));
}

#[test]
fn an_unknown_name_gets_the_nearest() {
    let stage = azure();
    for name in ["decomposr", "decomposer-1-a"] {
        let error = stage.ask(&stage.snapshot(), Some(name)).unwrap_err().to_string();
        assert_eq!(error, format!("there is no agent `{name}`; did you mean `decomposer`?"));
    }
}

#[test]
fn a_termination_message_is_one_line_with_no_secret() {
    let message = "a\n\u{1b}[2J password: hunter2 and Bearer abc123def456 at postgres://app:s3cr3tpw@db/x";
    let evidence = azure().ending(1, "Error", message).checkup().agents[0].diagnoses[0].evidence.join(" ");
    assert!(evidence.contains("exit code 1") && !evidence.contains(char::is_control), "{evidence}");
    assert!(["hunter2", "abc123def456", "s3cr3tpw"].iter().all(|secret| !evidence.contains(secret)), "{evidence}");
}

#[test]
fn a_password_from_the_configuration_is_masked_where_a_program_repeats_it() {
    let stage = azure().edit("ConfigMap", |map| map["data"]["DB_PASSWORD"] = "plainword".into());
    let shown = json!(stage.ending(1, "Error", "login with plainword refused").checkup()).to_string();
    assert!(shown.contains("login with ********* refused") && !shown.contains("plainword"), "{shown}");
}

#[test]
fn a_command_is_quoted_and_held_to_the_context() {
    let stage = azure().ending(1, "Error", "");
    let options = DoctorOptions { context: Some("it's prod".into()), now: NOW, ..DoctorOptions::default() };
    let checkup = examine(&stage.snapshot(), &stage.profile, &options).unwrap();
    assert!(checkup.agents[0].diagnoses[0].commands[0].starts_with(r"kubectl --context 'it'\''s prod' -n agents logs"));
}

/// What the API server says when our own policy denies the agent for having no probes and the wrong account.
fn own_denial() -> String {
    let mut deployment = azure().the("Deployment").clone();
    let pod = &mut deployment["spec"]["template"]["spec"];
    pod["serviceAccountName"] = "other".into();
    pod["containers"][0].as_object_mut().unwrap().retain(|key, _| !key.ends_with("Probe"));
    let response = admission::ask(&deployment, &json!({}), &json!({}), &NoCluster);
    format!("{DENIAL}{}", response.message.unwrap())
}

const BROKEN_RULES: &str = "for breaking the rules `service-account`, `probes`";

#[test]
fn our_policys_denial_of_a_pod_names_each_rule() {
    azure().refused(&own_denial()).has("policy-denied", BROKEN_RULES);
}

#[test]
fn our_policys_denial_of_a_jobs_pod_names_each_rule() {
    let stage = azure().scheduled("Suspended").without("Pod");
    stage.event("Job", "FailedCreate", &format!("Error creating: {}", own_denial())).has("policy-denied", BROKEN_RULES);
}

#[test]
fn a_denied_job_is_a_fault_though_the_last_run_succeeded() {
    let message = format!("Error creating job: {}", own_denial());
    azure().scheduled("Complete").event("CronJob", "FailedCreate", &message).has("policy-denied", BROKEN_RULES);
}

#[test]
fn a_denial_before_the_latest_run_is_no_fault() {
    let stage = azure().scheduled("Complete").event("CronJob", "FailedCreate", &own_denial());
    assert_eq!(stage.edit("Job", |job| job["metadata"]["creationTimestamp"] = ago(0).into()).causes(), NONE);
}

#[test]
fn our_policys_denial_of_kedas_job_names_each_rule() {
    let message = format!("Failed to create job decomposer-: {}", own_denial());
    azure().scaled("Complete").event("ScaledJob", "KEDAJobCreateFailed", &message).has("policy-denied", BROKEN_RULES);
}

#[test]
fn our_policys_denial_of_the_operators_write_names_each_rule() {
    let message = format!("Deployment `decomposer` was refused: {}", own_denial());
    azure().unapplied("Rejected", &message).has("policy-denied", BROKEN_RULES);
}

#[test]
fn the_operators_own_refusal_names_the_rule() {
    let stage = azure().unapplied("RuleViolation", "[probes] spec.health: there is no liveness probe");
    stage.has("policy-denied", "the operator denies it, for breaking the rule `probes`");
}

#[test]
fn a_rule_of_the_platforms_own_is_named() {
    let stage = azure().refused(&format!("{DENIAL}[custom/two-replicas] spec.replicas: must be at least 2"));
    stage.has("policy-denied", "the rule `custom/two-replicas`");
}

#[test]
fn another_engines_constraint_is_not_taken_for_our_rule() {
    let stage = azure().refused("admission webhook \"validation.gatekeeper.sh\" denied the request: [probes] add one");
    stage.has("policy-denied", "ask that policy's owner");
}

#[test]
fn a_daemon_set_is_judged_by_its_pods() {
    assert_eq!(azure().on_nodes(1).causes(), NONE);
    azure().ending(1, "Error", "").on_nodes(1).has("crash", "exits with code 1");
}

#[test]
fn a_daemon_set_that_lacks_a_pod_has_its_refusal() {
    azure().on_nodes(2).event("DaemonSet", "FailedCreate", &own_denial()).has("policy-denied", BROKEN_RULES);
}

#[test]
fn a_scaled_job_is_judged_by_its_latest_run() {
    let killed = json!({"state": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}});
    azure().container(killed.clone()).scaled("Failed").has("out-of-memory", "limit of 1Gi");
    assert_eq!(azure().container(killed).scaled("Complete").causes(), NONE);
}

#[test]
fn a_scaled_job_that_is_not_ready_is_not_healthy() {
    let status = json!({"conditions": [{"type": "Ready", "status": "False", "reason": "ScaledJobCheckFailed"}]});
    let stage = azure().scaled("Complete").edit("ScaledJob", |it| it["status"] = status);
    stage.has("unknown", "describe scaledjob/decomposer");
}

#[test]
fn a_rollout_that_borrows_a_template_answers_to_both_names() {
    assert_eq!(azure().borrowed().named("decomposer"), ["gradual: "]);
    let stage = azure().ending(1, "Error", "").borrowed();
    assert_eq!([stage.named("decomposer"), stage.named("gradual")], [["gradual: crash"]; 2]);
}

#[test]
fn flaggers_primary_answers_to_its_targets_name() {
    assert_eq!(azure().copied_by_flagger().named("decomposer"), ["decomposer: ", "decomposer-primary: "]);
    let stage = azure().ending(1, "Error", "").copied_by_flagger();
    assert_eq!(stage.named("decomposer"), ["decomposer: ", "decomposer-primary: crash"]);
}

#[test]
fn a_native_sidecar_may_run_on() {
    let running = json!({"ready": true, "state": {"running": {"startedAt": ago(500)}}});
    assert_eq!(azure().with_sidecar(running).causes(), NONE);
}

#[test]
fn a_native_sidecar_that_ends_is_a_crash() {
    let stage = azure().waiting("PodInitializing", "").with_sidecar(json!({"state": {"terminated": {"exitCode": 0}}}));
    stage.has("crash", "container `proxy` ends with no error");
}

#[test]
fn a_native_sidecar_is_not_blamed_for_being_stopped_with_its_job() {
    let stage = azure().container(json!({"state": {"terminated": {"exitCode": 3}}}));
    let stage = stage.with_sidecar(json!({"state": {"terminated": {"exitCode": 143}}}));
    stage.scheduled("Failed").has("crash", "container `decomposer` exits with code 3");
}

#[test]
fn the_runtimes_failures_to_start_are_told_apart() {
    for (error, words) in [
        ("exec: \"/serve\": stat /serve: no such file or directory", "its program is not in the image"),
        ("error mounting \"/a\" to rootfs at \"/b\": read-only file system", "`mountPath`"),
        ("error setting cgroup config for procHooks process", "cannot be started by the runtime"),
    ] {
        let message = format!("unable to start container process: error during container init: {error}");
        azure().ending(128, "StartError", &message).has("crash", words);
    }
}

#[test]
fn the_providers_failures_to_sign_in_are_told_apart() {
    let gcp = "code = PermissionDenied desc = unable to obtain auth for mount: unable to fetch identitybindingtoken:";
    for (answer, cause, words) in [
        (&*format!("{gcp} dial tcp: i/o timeout"), "secret-mount", "cannot be reached"),
        (&format!("{gcp} could not get idbindtoken token, status: 400"), "federation-missing", "does not trust"),
        ("AADSTS700016: Application with identifier 'a' was not found", "federation-missing", "correct the client id"),
        ("CSI token error: ensure tokenRequests is configured in CSIDriver spec", "secret-mount", "`tokenRequests`"),
        (
            "(ResourceNotFoundException): has no service account role association",
            "federation-missing",
            "does not trust",
        ),
    ] {
        azure().unmounted(answer).has(cause, words);
    }
}

#[test]
fn a_new_nodes_driver_is_given_time_to_register() {
    let stage = azure().unmounted("driver name a not found in the list of registered CSI drivers");
    stage.has("secret-mount", "does not run on every node");
    let stage = stage.edit("Pod", |pod| pod["status"]["conditions"][0]["lastTransitionTime"] = ago(1).into());
    assert_eq!(stage.causes(), NONE);
}

#[test]
fn a_missing_login_is_blamed_only_if_the_registry_refuses() {
    let pulling = |answer| azure().waiting("ErrImagePull", answer).event("Pod", "FailedToRetrieveImagePullSecret", "");
    pulling("401 Unauthorized").has("image-pull", "create the Secret");
    pulling("no match for platform in manifest").has("image-pull", "build it for that platform");
}

#[test]
fn a_failed_liveness_probe_is_not_laid_to_the_startup_probe() {
    let stage = azure().ending(137, "Error", "").event("Pod", "Unhealthy", "Liveness probe failed: timeout");
    let stage = stage.edit("Pod", |pod| pod["spec"]["containers"][0]["startupProbe"] = json!({"periodSeconds": 10}));
    stage.has("probe-failing", "its liveness probe");
}

#[test]
fn a_kill_with_no_event_is_said_to_be_a_guess() {
    azure().ending(137, "Error", "").has("probe-failing", "no event confirms that");
}

fn pointers(value: &Value, path: &str, all: &mut Vec<String>) {
    let entries = value.as_object().into_iter().flatten().map(|(key, it)| (key.replace('/', "~1"), it));
    for (step, child) in
        entries.chain(value.as_array().into_iter().flatten().enumerate().map(|(at, it)| (at.to_string(), it)))
    {
        all.push(format!("{path}/{step}"));
        pointers(child, &format!("{path}/{step}"), all);
    }
}

fn has_control_character(value: &Value) -> bool {
    let mut children =
        value.as_object().into_iter().flat_map(|it| it.values()).chain(value.as_array().into_iter().flatten());
    value.as_str().is_some_and(|text| text.contains(char::is_control)) || children.any(has_control_character)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(26), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn mangled_objects_give_a_checkup_with_no_control_character(
        scene in 0..6_usize,
        edits in prop::collection::vec((any::<prop::sample::Index>(), any::<prop::sample::Index>()), 1..25),
    ) {
        let mut stage = match scene {
            0 => azure().unmounted("objectName:api-key SecretNotFound"),
            1 => azure().waiting("CreateContainerConfigError", NO_SECRET),
            2 => azure().ending(137, "Error", "").event("Pod", "Unhealthy", "Liveness probe failed"),
            3 => azure().rolling_out().waiting("ErrImagePull", "denied"),
            4 => azure().ending(1, "OOMKilled", "").scheduled("Failed"),
            _ => azure().refused("exceeded quota: a,").without("ServiceAccount"),
        };
        let odd = [
            json!(null), json!([]), json!({}), json!(i64::MAX), json!(i64::MIN), json!(true), json!(""), json!("é\n\u{1b}'\""),
            json!("65535-65535-65535T0:0:0Z"), json!("0-0-0T0:0:0"), json!([[null]]),
        ];
        let mut all = Value::from(stage.objects);
        let mut paths = Vec::new();
        pointers(&all, "", &mut paths);
        for (path, value) in edits {
            all.pointer_mut(path.get::<String>(&paths)).into_iter().for_each(|node| *node = value.get(&odd).clone());
        }
        stage.objects = all.as_array().unwrap().clone();
        prop_assert!(!has_control_character(&json!(stage.checkup())));
    }
}
