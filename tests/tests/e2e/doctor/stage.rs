//! A control plane with a working platform, in which incidents are set up and played.

use std::path::PathBuf;

use plimsoll_tests::{Api, Cluster, Ran, eventually, plimsoll, run};
use serde_json::{Value, json};

use super::data::{self, Incident, Platforms, PodState};
use super::kubelet::Kubelet;
use super::objects::{collection, fill, items, merge, path, set, store, text};
use super::webhooks::Webhooks;

const WORKLOADS: [&str; 3] = ["Deployment", "StatefulSet", "CronJob"];

/// One agent, where it runs and what happens to it.
pub struct Scene {
    pub namespace: String,
    pub agent: String,
    pub incident: Incident,
}

pub struct Stage {
    kubelet: Kubelet,
    webhooks: Webhooks,
    platforms: Platforms,
    api: Api,
    pub cluster: Cluster,
}

/// Runs `work` on each item, a few at a time, and keeps their order.
pub fn in_parallel<T: Sync, R: Send>(list: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let work = &work;
        let share = |chunk| scope.spawn(move || <[T]>::iter(chunk).map(work).collect::<Vec<_>>());
        let threads: Vec<_> = list.chunks(list.len().div_ceil(8).max(1)).map(share).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

impl Stage {
    /// Returns when the controllers have caught up with every scene.
    pub fn with(scenes: &[Scene]) -> Self {
        let cluster = Cluster::audited().and_controllers();
        let api = cluster.api("admin");
        let (kubelet, webhooks) = (Kubelet::start(api.clone()), Webhooks::start(&cluster));
        let stage = Self { kubelet, webhooks, platforms: data::platforms(), api, cluster };
        stage.install_platform();
        stage.install_policy(scenes);
        scenes.iter().for_each(|scene| stage.write_profile(scene));
        let workloads = in_parallel(scenes, |scene| stage.prepare(scene));
        let ready: Vec<_> = scenes.iter().zip(workloads).filter_map(|(scene, it)| Some((scene, it?))).collect();
        in_parallel(&ready, |(scene, workload)| stage.play(scene, workload));
        in_parallel(&ready, |(scene, workload)| stage.settle(scene, workload));
        stage
    }

    /// `plimsoll doctor --format json` as a user, in a scene's namespace and with its profile.
    pub fn doctor(&self, token: &str, scene: &Scene, name: Option<&str>) -> Ran {
        let mut command = plimsoll();
        command.env("KUBECONFIG", self.cluster.kubeconfig(token));
        command.env("KUBECACHEDIR", self.cluster.folder().join("doctor-cache"));
        command.args(["doctor", "--format=json", "--namespace", &scene.namespace]).args(name);
        run(command.arg("--profile").arg(self.profile(scene)), "")
    }

    /// Makes the next `doctor` ask the API server which kinds it has.
    pub fn forget_kinds(&self) {
        std::fs::remove_dir_all(self.cluster.folder().join("doctor-cache")).unwrap();
    }

    fn install_platform(&self) {
        for definition in &self.platforms.definitions {
            let [api_version, kind, scope] = ["apiVersion", "kind", "scope"].map(|key| text(&definition[key]));
            store(&self.api, &Cluster::definition(api_version, kind, scope));
        }
        for definition in &self.platforms.definitions {
            eventually("the CRD is served", || self.api.get(&collection(definition)));
        }
        for object in &self.platforms.objects {
            store(&self.api, &self.with_status(object.clone()));
        }
        let running = PodState { is: "Running".into(), ..PodState::default() };
        self.kubelet.run_next_pod("agents", "agent-gateway", &running);
        self.await_endpoints("agents", "agent-gateway");
    }

    /// The policy is only stored. It passes the pods of Kubernetes' own controllers, so it would have no part here.
    pub fn install_policy(&self, scenes: &[Scene]) {
        let mut namespaces: Vec<_> = scenes.iter().map(|scene| scene.namespace.as_str()).collect();
        namespaces.dedup();
        let profile = self.cluster.folder().join("policy-profile.yaml");
        std::fs::write(&profile, json!({"governedNamespaces": namespaces}).to_string()).unwrap();
        let arguments = ["policy", "--format=json", "--mode=protect", "--module=registry://registry.example/policy:1"];
        let printed = run(plimsoll().args(arguments).arg("--profile").arg(profile), "").json();
        for object in items(&printed["items"]).iter().filter(|it| it["apiVersion"] == "policies.kubewarden.io/v1") {
            store(&self.api, &self.with_status(object.clone()));
        }
    }

    fn with_status(&self, mut object: Value) -> Value {
        if let Some(status) = self.platforms.statuses.get(text(&object["kind"])) {
            object["status"] = status.clone();
        }
        object
    }

    fn profile(&self, scene: &Scene) -> PathBuf {
        self.cluster.folder().join(format!("{}.yaml", scene.namespace))
    }

    fn write_profile(&self, scene: &Scene) {
        let platform = &self.platforms.platforms[&scene.incident.platform];
        let preset = run(plimsoll().args(["profile", "--for", &platform.preset]), "").ok();
        let mut profile: Value = serde_yaml::from_str(&preset).unwrap();
        profile["namespace"] = scene.namespace.as_str().into();
        for (key, value) in platform.profile.iter().chain(&scene.incident.profile) {
            profile[key] = fill(value, "{ns}", &scene.namespace);
        }
        std::fs::write(self.profile(scene), profile.to_string()).unwrap();
    }

    /// The scene's objects: the platform's, those that `plimsoll render` makes of the Agent, and the incident's.
    fn objects(&self, scene: &Scene, rollout: Option<&Value>) -> Vec<Value> {
        let (incident, name) = (&scene.incident, &scene.agent);
        let image = format!("registry.example/{name}:1.0.0");
        let mut spec = json!({"role": "planner", "image": image, "secrets": {"MODEL_API_KEY": "model-api-key"}});
        for patch in [&incident.agent].into_iter().chain(rollout).filter(|patch| !patch.is_null()) {
            merge(&mut spec, patch);
        }
        let agent =
            json!({"apiVersion": "plimsoll.dev/v1alpha1", "kind": "Agent", "metadata": {"name": name}, "spec": spec});
        let mut render = plimsoll();
        render.args(["render", "-", "--format=json", "--profile"]).arg(self.profile(scene));
        let rendered = run(&mut render, &agent.to_string()).json();

        let shared = &self.platforms.platforms[&incident.platform].objects;
        let all =
            [&[namespace(&scene.namespace)], shared.as_slice(), items(&rendered["items"]), &incident.add].concat();
        let mut objects: Vec<_> = all.iter().map(|it| self.with_status(fill(it, "{ns}", &scene.namespace))).collect();
        for (kind, changes) in &incident.change {
            let object = objects.iter_mut().find(|it| it["kind"] == *kind).expect("an object to change");
            changes.iter().for_each(|(pointer, value)| set(object, pointer, value));
        }
        objects.retain(|object| !incident.without.iter().any(|kind| object["kind"] == *kind));
        objects
    }

    /// Stores everything but the workload, and gives that back.
    fn prepare(&self, scene: &Scene) -> Option<Value> {
        let incident = &scene.incident;
        let names = self.platforms.platforms[&incident.platform].webhooks.iter();
        let names = names.filter(|name| !incident.skipped_by.contains(name));
        let additions = names.map(|name| self.platforms.webhooks[name].clone()).collect();
        self.webhooks.treat(&self.cluster, &scene.namespace, additions, incident);

        let (mut workloads, others): (Vec<_>, Vec<_>) =
            self.objects(scene, None).into_iter().partition(|it| WORKLOADS.contains(&text(&it["kind"])));
        for object in others {
            let stored = store(&self.api, &object);
            if let Some(events) = incident.events.get(text(&object["kind"])) {
                self.kubelet.record(&stored, events, 0);
            }
            if object["kind"] == "ResourceQuota" {
                let is_counted = |quota: &Value| quota["status"]["used"].is_object();
                eventually("the quota is counted", || self.api.get(&path(&object)).filter(is_counted));
            }
        }
        workloads.pop()
    }

    fn play(&self, scene: &Scene, workload: &Value) {
        let incident = &scene.incident;
        if incident.awaits.as_deref() == Some("FailedCreate") {
            self.await_refusal(scene, workload);
        }
        store(&self.api, workload);
        if workload["kind"] == "CronJob" && workload["spec"]["suspend"] != true {
            let (job, source) = (format!("{}-1", scene.agent), format!("--from=cronjob/{}", scene.agent));
            self.cluster.kubectl(&["create", "job", &job, &source, "--namespace", &scene.namespace]).ok();
        }
        for (index, state) in incident.pods.iter().enumerate() {
            if let (1, Some(rollout)) = (index, &incident.rollout) {
                self.objects(scene, Some(rollout)).iter().for_each(|object| drop(store(&self.api, object)));
            }
            self.kubelet.run_next_pod(&scene.namespace, &scene.agent, state);
        }
    }

    /// A new webhook or admission policy takes a moment to come into force, in which a pod would slip through.
    fn await_refusal(&self, scene: &Scene, workload: &Value) {
        let template = workload.pointer("/spec/jobTemplate/spec/template").unwrap_or(&workload["spec"]["template"]);
        let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "spec": template["spec"]});
        pod["metadata"] = json!({"name": "probe", "namespace": scene.namespace});
        eventually(&format!("{} refuses pods", scene.incident.name), || self.api.dry_run(&pod).err());
    }

    fn settle(&self, scene: &Scene, workload: &Value) {
        let (incident, namespace) = (&scene.incident, &scene.namespace);
        if let Some(reason) = &incident.awaits {
            let events = format!("/api/v1/namespaces/{namespace}/events?fieldSelector=reason%3D{reason}");
            eventually(&format!("{} has the event {reason}", incident.name), || self.api.list(&events).pop());
        }
        if workload["kind"] == "CronJob" {
            return;
        }
        let ready = incident.pods.iter().filter(|pod| pod.is == "Running").count();
        let present = incident.pods.iter().filter(|pod| pod.is != "Evicted").count();
        eventually(&format!("the controller has counted the pods of {}", incident.name), || {
            let stored = self.api.get(&path(workload))?;
            let count = |key: &str| stored["status"][key].as_u64().unwrap_or(0) as usize;
            // A StatefulSet whose pod is refused gets no status.
            let is_seen = stored["status"]["observedGeneration"] == stored["metadata"]["generation"] || present == 0;
            (is_seen && (count("replicas"), count("availableReplicas")) == (present, ready)).then_some(())
        });
        self.await_endpoints(namespace, &scene.agent);
    }

    /// Until the Service's slices have as many ready endpoints as it selects ready pods.
    fn await_endpoints(&self, namespace: &str, name: &str) {
        let service = self.api.get(&format!("/api/v1/namespaces/{namespace}/services/{name}")).unwrap();
        let labels = service["spec"]["selector"].as_object().unwrap();
        let selector: Vec<_> = labels.iter().map(|(key, value)| format!("{key}%3D{}", text(value))).collect();
        let pods = self.api.list(&format!("/api/v1/namespaces/{namespace}/pods?labelSelector={}", selector.join(",")));
        let ready = pods.iter().filter(|pod| pod["status"]["containerStatuses"][0]["ready"] == true).count();

        let slices = Api::collection("discovery.k8s.io/v1", "EndpointSlice", namespace);
        let slices = format!("{slices}?labelSelector=kubernetes.io/service-name%3D{name}");
        eventually(&format!("{namespace}/{name} has {ready} endpoints"), || {
            let slices = self.api.list(&slices);
            let endpoints = slices.iter().flat_map(|slice| items(&slice["endpoints"]));
            (endpoints.filter(|it| it["conditions"]["ready"] == true).count() == ready).then_some(())
        });
    }
}

fn namespace(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}
