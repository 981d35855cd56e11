//! Writes what a scheduler, a kubelet and the CSI driver would. No container runs.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use plimsoll_tests::{Api, eventually};
use serde_json::{Value, json};

use super::data::{Events, PodState};
use super::objects::{ago, items, merge, path, store, text};

const NODE: &str = "node-1";
const DEFAULT_MINUTES: u64 = 30;

/// How the kubelet and the driver begin the message of a failed mount.
const MOUNT: &str = "MountVolume.SetUp failed for volume \"secrets-store\" : rpc error: code = Unknown desc = \
                     failed to mount secrets store objects for pod {ns}/{pod}, err:";

pub struct Kubelet {
    api: Api,
    /// Numbers addresses and events.
    serial: AtomicU32,
    _heartbeat: Sender<()>,
}

impl Kubelet {
    /// Registers a node, and renews its lease. Without that, the controllers would mark its pods as not ready.
    pub fn start(api: Api) -> Self {
        let ready = json!({"type": "Ready", "status": "True", "reason": "KubeletReady", "lastHeartbeatTime": ago(0)});
        let node =
            json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": NODE}, "status": {"conditions": [ready]}});
        store(&api, &node);
        let ((heartbeat, stopped), leases) = (channel(), api.clone());
        std::thread::spawn(move || {
            let collection = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";
            let lease = || json!({"metadata": {"name": NODE}, "spec": {"renewTime": ago(0)}});
            leases.request("POST", collection, Some(&lease()));
            while stopped.recv_timeout(Duration::from_secs(5)) == Err(RecvTimeoutError::Timeout) {
                leases.request("PATCH", &format!("{collection}/{NODE}"), Some(&lease()));
            }
        });
        Self { api, serial: AtomicU32::new(1), _heartbeat: heartbeat }
    }

    /// Waits for a new pod of the app, and puts it in that state.
    pub fn run_next_pod(&self, namespace: &str, app: &str, state: &PodState) {
        let pods = format!("/api/v1/namespaces/{namespace}/pods?labelSelector=app%3D{app}");
        let mut pod = eventually(&format!("{namespace}/{app} has a new pod"), || {
            self.api.list(&pods).into_iter().find(|pod| pod["status"]["conditions"].is_null())
        });
        merge(&mut pod, &json!({"apiVersion": "v1", "kind": "Pod"}));
        let serial = self.serial.fetch_add(1, Ordering::Relaxed);
        pod["status"]["podIP"] = format!("10.244.{}.{}", serial / 250, serial % 250 + 1).into();

        let report = Report::new(&pod, state);
        if report.is_scheduled() {
            self.bind(&pod);
        }
        if report.has_sandbox() {
            self.record_mounts(&pod);
        }
        let (code, body) =
            self.api.request("PATCH", &format!("{}/status", path(&pod)), Some(&json!({"status": report.status()})));
        assert_eq!(code, 200, "{body}");

        self.record(&pod, &state.earlier, report.age);
        self.record(&pod, &state.events, 0);
        if let Some((reason, message, age)) = report.implied_event() {
            self.record(&pod, &vec![[(reason.to_owned(), message)].into()], age);
        }
    }

    /// Writes events about an object, last seen so many seconds ago.
    pub fn record(&self, object: &Value, events: &Events, age: u64) {
        let metadata = &object["metadata"];
        let (name, namespace) = (text(&metadata["name"]), text(&metadata["namespace"]));
        for (reason, message) in events.iter().flatten() {
            let mut subject = json!({
                "apiVersion": object["apiVersion"],
                "kind": object["kind"],
                "namespace": namespace,
                "name": name,
                "uid": metadata["uid"],
            });
            if matches!(reason.as_str(), "Failed" | "Unhealthy" | "Killing") {
                subject["fieldPath"] = format!("spec.containers{{{}}}", text(&metadata["labels"]["app"])).into();
            }
            let component = match reason.as_str() {
                "FailedScheduling" => "default-scheduler",
                "FailedAttachVolume" => "attachdetach-controller",
                "FailedToCreateSecret" => "csi-secrets-store-controller",
                _ if object["kind"] == "Pod" => "kubelet",
                _ => "external-secrets",
            };
            let serial = self.serial.fetch_add(1, Ordering::Relaxed);
            let event = json!({
                "apiVersion": "v1",
                "kind": "Event",
                "metadata": {"name": format!("{name}.{serial:08x}"), "namespace": namespace},
                "involvedObject": subject,
                "type": if reason == "Killing" { "Normal" } else { "Warning" },
                "reason": reason,
                "message": worded(message, object),
                "source": {"component": component},
                "count": 1,
                "firstTimestamp": ago(age),
                "lastTimestamp": ago(age),
            });
            store(&self.api, &event);
        }
    }

    /// Gives each of the pod's claims a volume, and the pod the node.
    fn bind(&self, pod: &Value) {
        let namespace = text(&pod["metadata"]["namespace"]);
        let volumes = items(&pod["spec"]["volumes"]).iter();
        for name in volumes.filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str()) {
            let claim = format!("/api/v1/namespaces/{namespace}/persistentvolumeclaims/{name}");
            // With the claim's uid, the controller binds them at once and not at its next round.
            let uid = self.api.get(&claim).unwrap()["metadata"]["uid"].take();
            let volume = json!({
                "apiVersion": "v1",
                "kind": "PersistentVolume",
                "metadata": {"name": format!("{namespace}-{name}")},
                "spec": {
                    "capacity": {"storage": "1Gi"},
                    "accessModes": ["ReadWriteOnce"],
                    "csi": {"driver": "disk.csi.example", "volumeHandle": uid},
                    "claimRef": {"namespace": namespace, "name": name, "uid": uid},
                },
            });
            store(&self.api, &volume);
            eventually("the claim is bound", || self.api.get(&claim).filter(|it| it["status"]["phase"] == "Bound"));
        }
        let binding = json!({"metadata": {"name": pod["metadata"]["name"]}, "target": {"kind": "Node", "name": NODE}});
        let (code, body) = self.api.request("POST", &format!("{}/binding", path(pod)), Some(&binding));
        assert_eq!(code, 201, "{body}");
    }

    fn record_mounts(&self, pod: &Value) {
        let (name, namespace) = (text(&pod["metadata"]["name"]), text(&pod["metadata"]["namespace"]));
        let volumes = items(&pod["spec"]["volumes"]).iter();
        for class in volumes.filter_map(|volume| volume["csi"]["volumeAttributes"]["secretProviderClass"].as_str()) {
            let status = json!({
                "apiVersion": "secrets-store.csi.x-k8s.io/v1",
                "kind": "SecretProviderClassPodStatus",
                "metadata": {"name": format!("{name}-{namespace}-{class}"), "namespace": namespace},
                "status": {"mounted": true, "podName": name, "secretProviderClassName": class},
            });
            store(&self.api, &status);
        }
    }
}

fn worded(message: &str, object: &Value) -> String {
    message
        .replace("{mount}", MOUNT)
        .replace("{ns}", text(&object["metadata"]["namespace"]))
        .replace("{pod}", text(&object["metadata"]["name"]))
        .replace("{ip}", text(&object["status"]["podIP"]))
}

/// The status that goes with a word of `kubectl get pods`.
struct Report<'a> {
    pod: &'a Value,
    state: &'a PodState,
    /// The word, without `Init:`.
    word: &'a str,
    is_in_init: bool,
    /// Seconds since the pod started.
    age: u64,
}

impl<'a> Report<'a> {
    fn new(pod: &'a Value, state: &'a PodState) -> Self {
        let word = state.is.trim_start_matches("Init:");
        Self { pod, state, word, is_in_init: word != state.is, age: state.minutes.unwrap_or(DEFAULT_MINUTES) * 60 }
    }

    fn is_scheduled(&self) -> bool {
        self.word != "Unschedulable"
    }

    fn has_sandbox(&self) -> bool {
        !matches!(self.word, "Unschedulable" | "ContainerCreating" | "Evicted")
    }

    /// The container that the word is about.
    fn container(&self) -> &Value {
        &self.pod["spec"][if self.is_in_init { "initContainers" } else { "containers" }][0]
    }

    /// The container and its pod, as the kubelet names them in a back-off.
    fn names(&self) -> (&str, String) {
        let [name, namespace, uid] = ["name", "namespace", "uid"].map(|key| text(&self.pod["metadata"][key]));
        (text(&self.container()["name"]), format!("{name}_{namespace}({uid})"))
    }

    fn message(&self) -> Option<String> {
        if self.word == "CrashLoopBackOff" {
            let (container, pod) = self.names();
            return Some(format!("back-off 5m0s restarting failed container={container} pod={pod}"));
        }
        self.state.message.as_ref().map(|message| worded(message, self.pod))
    }

    /// The event that always comes with this state: its reason, message and age.
    fn implied_event(&self) -> Option<(&'static str, String, u64)> {
        let (container, pod) = self.names();
        Some(match self.word {
            "Unschedulable" => ("FailedScheduling", self.message()?, 0),
            "Evicted" => ("Evicted", self.message()?, self.stopped_ago()),
            "CreateContainerConfigError" => ("Failed", format!("Error: {}", self.message()?), 0),
            "CrashLoopBackOff" => {
                ("BackOff", format!("Back-off restarting failed container {container} in pod {pod}"), 0)
            }
            _ => return None,
        })
    }

    /// Seconds since the container last stopped: just now, unless the pod is older than the usual one.
    fn stopped_ago(&self) -> u64 {
        if self.age > DEFAULT_MINUTES * 60 { self.age - 300 } else { 30 }
    }

    fn status(&self) -> Value {
        if !self.is_scheduled() {
            let mut refusal = self.condition("PodScheduled", false);
            merge(&mut refusal, &json!({"reason": "Unschedulable", "message": self.message()}));
            return json!({"conditions": [refusal]});
        }
        let inits = items(&self.pod["spec"]["initContainers"]);
        let is_initialized = inits.is_empty() || !(self.is_in_init || self.word == "ContainerCreating");
        let waiting = json!({"waiting": {"reason": "PodInitializing"}});
        let (init, main) = match (self.is_in_init, is_initialized) {
            (true, _) => (self.container_state(), waiting),
            (false, false) => (waiting.clone(), waiting),
            (false, true) => (ended("Completed", 0, self.age), self.container_state()),
        };
        let phase = match self.word {
            "Completed" => "Succeeded",
            "Evicted" | "OOMKilled" => "Failed",
            "Running" | "NotReady" | "CrashLoopBackOff" if is_initialized => "Running",
            _ => "Pending",
        };
        let mut status = json!({
            "phase": phase,
            "startTime": ago(self.age),
            "conditions": [
                self.condition("PodReadyToStartContainers", self.has_sandbox() && matches!(phase, "Pending" | "Running")),
                self.condition("Initialized", is_initialized),
                self.condition("Ready", self.word == "Running"),
                self.condition("ContainersReady", self.word == "Running"),
                self.condition("PodScheduled", true),
            ],
            "initContainerStatuses": inits.iter().map(|it| self.container_status(it, &init)).collect::<Value>(),
            "containerStatuses": [self.container_status(&self.pod["spec"]["containers"][0], &main)],
        });
        if self.has_sandbox() {
            let address = &self.pod["status"]["podIP"];
            merge(&mut status, &json!({"podIP": address, "podIPs": [{"ip": address}]}));
        }
        if self.word == "Evicted" {
            merge(&mut status, &json!({"reason": "Evicted", "message": self.message()}));
        }
        status
    }

    fn condition(&self, kind: &str, holds: bool) -> Value {
        json!({"type": kind, "status": if holds { "True" } else { "False" }, "lastTransitionTime": ago(self.age)})
    }

    fn container_state(&self) -> Value {
        match self.word {
            "Running" | "NotReady" => {
                let age = if self.state.restarts > 0 { self.stopped_ago() } else { self.age };
                json!({"running": {"startedAt": ago(age)}})
            }
            "Completed" => ended("Completed", 0, self.stopped_ago()),
            "OOMKilled" => ended("OOMKilled", 137, self.stopped_ago()),
            "Evicted" => ended("Error", 137, self.stopped_ago()),
            reason => json!({"waiting": {"reason": reason, "message": self.message()}}),
        }
    }

    fn container_status(&self, container: &Value, state: &Value) -> Value {
        let is_subject = container["name"] == self.container()["name"];
        let mut status = json!({
            "name": container["name"],
            "image": container["image"],
            "imageID": "",
            "state": state,
            "started": state.get("running").is_some(),
            "ready": if is_subject { self.word == "Running" } else { state["terminated"]["exitCode"] == 0 },
            "restartCount": if is_subject { self.state.restarts } else { 0 },
        });
        if let Some(last) = self.state.last.as_ref().filter(|_| is_subject) {
            status["lastState"] = ended("", 0, self.stopped_ago());
            merge(&mut status["lastState"]["terminated"], last);
        }
        status
    }
}

fn ended(reason: &str, code: u8, age: u64) -> Value {
    json!({"terminated": {"reason": reason, "exitCode": code, "startedAt": ago(age + 60), "finishedAt": ago(age)}})
}
