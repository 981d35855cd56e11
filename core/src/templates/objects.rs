//! The built-in templates, and the pieces of them that fixes add too.

use serde_json::{Value, json};

use super::merge::merge;
use crate::k8s::Kind;
use crate::spec::standard::PORT_NAME;
use crate::spec::{Placeholders, ProbeTiming, Profile};

/// The schedule of a manual agent: 31 February, so that it does not run even if someone resumes it.
pub(crate) const NEVER: &str = "0 0 31 2 *";

/// Makes the ConfigMaps, the workload, its Services and its autoscaler from the translators' values.
pub(super) fn assemble(mut values: Value) -> Vec<Value> {
    let mut take = |key: &str| values[key].take();
    let (name, namespace, labels, selector) = (take("name"), take("namespace"), take("labels"), take("selector"));
    let (name, namespace) = (name.as_str().unwrap_or_default(), namespace.as_str());
    let (mut config, mut pod, service_spec, storage) =
        (take("configMap"), take("pod"), take("service"), take("storage"));
    let (mut files, autoscale, budget, common_labels) =
        (take("files"), take("autoscale"), take("disruptionBudget"), take("commonLabels"));

    let sidecars = take("sidecars").as_array().cloned().unwrap_or_default();
    pod["containers"] = [take("container")].into_iter().chain(sidecars).collect();
    let mut template = json!({"metadata": {"labels": take("podLabels")}});
    if let Some(annotations) = take("podAnnotations").as_object().filter(|annotations| !annotations.is_empty()) {
        template["metadata"]["annotations"] = json!(annotations);
    }
    template["spec"] = pod;

    let headless = format!("{name}-headless");
    let (kind, mut spec) = match take("cronJob") {
        Value::Null if storage.is_null() => (Kind::Deployment, json!({})),
        Value::Null => {
            let spec = json!({
                "serviceName": headless,
                "volumeClaimTemplates": [{"metadata": {"name": storage["name"]}, "spec": storage["claim"]}],
                "persistentVolumeClaimRetentionPolicy": {"whenDeleted": storage["whenDeleted"]},
            });
            (Kind::StatefulSet, spec)
        }
        schedule => (Kind::CronJob, schedule),
    };
    if kind == Kind::CronJob {
        spec["jobTemplate"] = json!({"metadata": {"labels": labels}, "spec": {"template": template}});
    } else {
        merge(&mut spec, json!({"replicas": take("replicas"), "selector": {"matchLabels": selector}}));
        spec["template"] = template;
    }
    let mut workload = object(kind, name, namespace);
    (workload["metadata"]["labels"], workload["spec"]) = (labels, spec);

    let data = config["data"].take();
    let mut objects = vec![config_map(config["name"].as_str().unwrap_or_default(), namespace, data)];
    if config["labels"].is_object() {
        objects[0]["metadata"]["labels"] = config["labels"].take();
    }
    if let Value::String(name) = files["name"].take() {
        objects.push(config_map(&name, namespace, files["data"].take()));
    }
    objects.push(workload);
    if !service_spec.is_null() {
        objects.push(service(name, namespace, service_spec.clone()));
    }
    if kind == Kind::StatefulSet {
        let port = &service_spec["ports"][0]["targetPort"];
        let mut peers = service(name, namespace, service_spec.clone());
        merge(
            &mut peers,
            json!({"metadata": {"name": headless}, "spec": {"clusterIP": "None", "ports": [{"name": PORT_NAME, "port": port}]}}),
        );
        objects.push(peers);
    }
    if !autoscale.is_null() {
        let target = json!({"apiVersion": kind.api_version(), "kind": kind.name(), "name": name});
        objects.push(with_spec(
            Kind::HorizontalPodAutoscaler,
            name,
            namespace,
            autoscale,
            json!({"scaleTargetRef": target}),
        ));
    }
    if !budget.is_null() {
        objects.push(with_spec(
            Kind::PodDisruptionBudget,
            name,
            namespace,
            budget,
            json!({"selector": {"matchLabels": selector}}),
        ));
    }
    for object in objects.iter_mut().filter(|_| !common_labels.is_null()) {
        merge(object, json!({"metadata": {"labels": common_labels}}));
    }
    objects
}

fn with_spec(kind: Kind, name: &str, namespace: Option<&str>, spec: Value, more: Value) -> Value {
    let mut object = object(kind, name, namespace);
    object["spec"] = spec;
    merge(&mut object["spec"], more);
    object
}

pub(crate) fn object(kind: Kind, name: &str, namespace: Option<&str>) -> Value {
    let mut object = json!({"apiVersion": kind.api_version(), "kind": kind.name(), "metadata": {"name": name}});
    if let Some(namespace) = namespace {
        object["metadata"]["namespace"] = namespace.into();
    }
    object
}

pub(crate) fn config_map(name: &str, namespace: Option<&str>, data: Value) -> Value {
    let mut map = object(Kind::ConfigMap, name, namespace);
    map["data"] = data;
    map
}

pub(crate) fn service(name: &str, namespace: Option<&str>, spec: Value) -> Value {
    let mut service = object(Kind::Service, name, namespace);
    (service["metadata"]["labels"], service["spec"]) = (spec["selector"].clone(), spec);
    service
}

pub(crate) fn service_spec(name: &str, port: i64, profile: &Profile) -> Value {
    json!({
        "selector": {&*profile.names.app_label: name},
        "ports": [{"name": PORT_NAME, "port": profile.service_port.first(), "targetPort": port, "protocol": "TCP"}],
        "type": "ClusterIP",
    })
}

pub(crate) fn probe(path: &str, port: Value, timing: ProbeTiming) -> Value {
    let mut probe = json!(timing);
    probe["httpGet"] = json!({"path": path, "port": port});
    probe
}

pub(crate) fn secrets_volume(name: &str, profile: &Profile, agent: Placeholders<'_>) -> Value {
    let attributes = json!({"secretProviderClass": profile.secret_provider_class.of(agent)});
    json!({"name": name, "csi": {"driver": profile.csi_driver(), "readOnly": true, "volumeAttributes": attributes}})
}

pub(crate) fn secrets_mount(name: &str, profile: &Profile) -> Value {
    json!({"name": name, "mountPath": profile.secret_mount_path, "readOnly": true})
}

pub(crate) fn kind_of(object: &Value) -> Option<Kind> {
    Kind::identify(Kind::group_of(object["apiVersion"].as_str()?), object["kind"].as_str()?)
}
