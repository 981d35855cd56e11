//! A change to a ConfigMap that breaks an agent, or leaks, is never admitted in silence.

use plimsoll_core::admission::{Cluster, NoCluster, Response};
use serde_json::{Value, json};

use crate::admission::{Stored, ask, denied, edited, objects, warned};
use crate::{NONE, broken, render_with};

fn update(new: &Value, old: &Value, cluster: &dyn Cluster) -> Response {
    ask(new, &json!({"operation": "UPDATE", "oldObject": old}), &json!({}), cluster)
}

fn create(map: &Value, cluster: &dyn Cluster) -> Response {
    ask(map, &json!({}), &json!({}), cluster)
}

fn with_data(map: &Value, change: impl FnOnce(&mut serde_json::Map<String, Value>)) -> Value {
    let mut map = map.clone();
    change(map["data"].as_object_mut().expect("data"));
    map
}

fn without_urls(map: &Value) -> Value {
    with_data(map, |data| data.retain(|key, _| !key.ends_with("_URL")))
}

#[test]
fn a_change_that_breaks_the_agent_warns_whether_or_not_that_is_found() {
    let old = &objects()[0];
    for (new, expected) in [
        (without_urls(old), &["registry-url", "self-url"][..]),
        (edited(old, "8000", "9000"), &["port"]),
        (edited(old, "//decomposer.", "//other."), &["self-url"]),
    ] {
        for cluster in [&Stored(objects()) as &dyn Cluster, &Stored(Vec::new()), &NoCluster] {
            let response = update(&new, old, cluster);
            assert_eq!((response.accepted, &warned(&response)[..]), (true, expected), "{response:?}");
        }
        assert!(!update(&new, old, &Stored(objects())).warnings[0].contains("not found"));
    }
}

#[test]
fn a_harmless_change_and_a_repair_are_silent() {
    let good = &objects()[0];
    for cluster in [&Stored(objects()) as &dyn Cluster, &NoCluster] {
        assert_eq!(json!(update(&edited(good, "INFO", "DEBUG"), good, cluster)), json!({"accepted": true}));
    }
    assert_eq!(json!(update(good, &edited(good, "8000", "9000"), &Stored(objects()))), json!({"accepted": true}));
}

#[test]
fn it_answers_only_for_what_it_causes_in_its_workload() {
    let mut stored = objects();
    let reference = json!({"configMapKeyRef": {"name": "decomposer-config", "key": "LOG_LEVEL"}});
    let pod = &mut stored[1]["spec"]["template"]["spec"];
    pod["serviceAccountName"] = "admin".into();
    pod["initContainers"] = json!([{"name": "a", "image": "a:1", "env": [{"name": "LEVEL", "valueFrom": reference}]}]);
    let old = stored[0].clone();
    let response = update(&with_data(&old, |data| drop(data.remove("LOG_LEVEL"))), &old, &Stored(stored));
    assert_eq!((response.accepted, warned(&response)), (true, vec!["config-missing"]));
}

#[test]
fn a_password_in_the_agents_files_warns() {
    let stored = render_with("", "files: {/etc/db.yaml: 'host: db'}").expect("it renders").objects;
    let old = stored.iter().find(|object| object["metadata"]["name"] == "decomposer-files").expect("files").clone();
    let (leaky, cluster) = (edited(&old, "host: db", "password: hunter2"), Stored(stored));
    for response in [update(&leaky, &old, &cluster), create(&leaky, &cluster)] {
        assert_eq!(warned(&response), ["config-secret"]);
        assert!(!json!(response).to_string().contains("hunter2"));
    }
}

#[test]
fn one_that_is_made_again_is_known_by_its_name() {
    let leaky = with_data(&objects()[0], |data| drop(data.insert("DB_PASSWORD".into(), "hunter2".into())));
    let cluster = Stored(objects()[1..].to_vec());
    assert_eq!(denied(&create(&leaky, &cluster)), ["config-secret"]);
    assert_eq!(warned(&create(&without_urls(&leaky), &cluster)), ["registry-url", "self-url", "config-secret"]);
}

#[test]
fn a_neighbours_is_left_alone() {
    let map = json!({"kind": "ConfigMap", "metadata": {"name": "redis-config", "namespace": "agents"}, "data": {"PASSWORD": "x"}});
    let container = json!({"name": "redis", "envFrom": [{"configMapRef": {"name": "redis-config"}}]});
    let redis = json!({"kind": "Deployment", "metadata": {"name": "redis", "namespace": "agents"}, "spec": {"template": {"spec": {"containers": [container]}}}});
    for stored in [vec![redis], objects()] {
        let response = create(&map, &Stored(stored));
        assert_eq!((json!(response), warned(&response)), (json!({"accepted": true}), NONE.to_vec()));
    }
}

#[test]
fn a_mounted_one_is_known_by_the_start_of_its_name() {
    for name in ["decomposer", "decomposer-system-prompts", "decomposer-mcp-config"] {
        let mut stored = objects();
        let volumes = stored[1]["spec"]["template"]["spec"]["volumes"].as_array_mut().expect("volumes");
        volumes.push(json!({"name": "more", "configMap": {"name": name}}));
        let metadata = json!({"name": name, "namespace": "agents", "labels": {"app": "suite"}});
        let map = json!({"kind": "ConfigMap", "metadata": metadata, "data": {"DB_PASSWORD": "hunter2"}});
        assert_eq!(warned(&create(&map, &Stored(stored))), ["config-secret"], "{name}");
    }
}

#[test]
fn a_password_in_a_services_annotation_warns() {
    let (old, mut new) = (objects()[2].clone(), objects()[2].clone());
    new["metadata"]["annotations"] = json!({"db": "postgres://app:hunter2@db"});
    assert_eq!(warned(&update(&new, &old, &Stored(objects()))), ["literal-secret"]);
}

#[test]
fn one_that_the_agent_only_mounts_is_denied_for_what_check_finds_in_it() {
    let mut stored = objects();
    let volumes = stored[1]["spec"]["template"]["spec"]["volumes"].as_array_mut().expect("volumes");
    volumes.push(json!({"name": "more", "configMap": {"name": "decomposer-files"}}));
    let data = json!({"REGISTRY_URL": "http://localhost:8080", "DB_PASSWORD": "hunter2"});
    let metadata = json!({"name": "decomposer-files", "namespace": "agents"});
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data});

    let all: String = stored.iter().chain([&map]).map(|object| format!("---\n{object}\n")).collect();
    assert_eq!(broken(&all), ["config-secret", "registry-url"]);
    for cluster in [Stored(Vec::new()), Stored(stored)] {
        let response = create(&map, &cluster);
        assert_eq!((denied(&response), response.warnings.len()), (vec!["registry-url", "config-secret"], 2));
    }
}
