//! What differs between a repository and a staged cluster. The end-to-end tests have what a real API server does to objects.

use plimsoll_core::changes::ChangeStatus;
use plimsoll_core::drift::{ChoiceError, ClusterDrift, DriftScope, Intended};
use plimsoll_core::live::{ApiResource, Permission, Snapshot, WhyUnread};
use serde_json::{Value, json};

use super::*;
use crate::admission::{edited, objects};

const CONTAINER: &str = "/spec/template/spec/containers/0";

fn text(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("---\n{object}\n")).collect()
}

fn cluster(objects: &[Value]) -> Snapshot {
    Snapshot::from_text(&text(objects), &Profile::default()).unwrap()
}

fn compare(files: &[(&str, &str)], scope: DriftScope, cluster: &Snapshot) -> Result<ClusterDrift, ChoiceError> {
    let verdict = opened(tree(files), &Profile::default(), CheckOptions::default()).judge().unwrap();
    Ok(Intended::choose(&verdict, scope)?.compare(cluster))
}

fn drift(written: &[Value], cluster: &Snapshot) -> ClusterDrift {
    compare(&[("agent.yaml", &text(written))], DriftScope::default(), cluster).unwrap()
}

/// A line for each changed field, and for each agent or object that only one side has.
fn lines(drift: &ClusterDrift) -> Vec<String> {
    let mut lines = Vec::new();
    for group in drift.report.agents.iter().chain(&drift.report.objects) {
        if group.status == ChangeStatus::Changed {
            let value = |value: &Option<String>| value.clone().unwrap_or("nothing".into());
            lines.extend(
                group.changes.iter().map(|it| format!("{}: {} to {}", it.field, value(&it.before), value(&it.after))),
            );
        } else {
            lines.extend(group.subjects.iter().map(|it| format!("{:?} {}/{}", group.status, it.namespace, it.name)));
        }
    }
    lines
}

/// What the sample agent shows, once its Deployment has been changed in the cluster.
fn after(change: impl FnOnce(&mut Value)) -> Vec<String> {
    let mut live = objects();
    change(&mut live[1]);
    lines(&drift(&objects(), &cluster(&live)))
}

/// Records a server-side apply, and a later write of these fields.
fn managed_by(object: &mut Value, manager: &str, fields: Value) {
    object["metadata"]["managedFields"] = json!([
        {"manager": "kubectl", "operation": "Apply", "fieldsV1": {"f:metadata": {"f:labels": {"f:app": {}}}}},
        {"manager": manager, "operation": "Update", "fieldsV1": fields},
    ]);
}

fn in_container(fields: Value) -> Value {
    json!({"f:spec": {"f:template": {"f:spec": {"f:containers": {r#"k:{"name":"decomposer"}"#: fields}}}}})
}

fn add_variable(workload: &mut Value, name: &str, value: &str) {
    let env = workload.pointer_mut(CONTAINER).unwrap()["env"].as_array_mut().unwrap();
    env.insert(0, json!({"name": name, "value": value}));
}

fn replaced(objects: &[Value], old: &str, new: &str) -> Vec<Value> {
    serde_json::from_str(&json!(objects).to_string().replace(old, new)).unwrap()
}

fn in_environment(name: &str) -> Vec<Value> {
    render_with("", &format!("environment: {name}")).unwrap().objects
}

fn in_namespace(objects: &[Value], name: &str) -> Vec<Value> {
    replaced(objects, r#""namespace":"agents""#, &format!(r#""namespace":"{name}""#))
}

fn choosing(name: &str) -> DriftScope {
    DriftScope { environments: vec![name.into()], ..DriftScope::default() }
}

#[test]
fn an_added_variable_is_drift_unless_a_webhook_or_a_controller_added_it() {
    let own = json!({"f:env": {r#"k:{"name":"PROXY"}"#: {".": {}, "f:name": {}, "f:value": {}}}});
    for (manager, fields, expected) in [
        ("kubectl-set", own.clone(), &["PROXY in env: on to nothing"][..]),
        ("some-dashboard", own.clone(), &["PROXY in env: on to nothing"]),
        ("argocd-controller", own.clone(), &["PROXY in env: on to nothing"]),
        ("proxy-operator", own, &[]),
        ("kubectl-set", json!({"f:image": {}}), &[]),
    ] {
        let found = after(|live| {
            add_variable(live, "PROXY", "on");
            managed_by(live, manager, in_container(fields));
        });
        assert_eq!(found, expected, "{manager}");
    }
}

#[test]
fn with_no_record_of_managers_all_but_the_defaults_is_drift() {
    let found = after(|live| {
        add_variable(live, "PROXY", "on");
        live["spec"]["revisionHistoryLimit"] = 10.into();
        live["spec"]["progressDeadlineSeconds"] = 60.into();
    });
    assert_eq!(found, ["PROXY in env: on to nothing", "Deployment spec.progressDeadlineSeconds: 60 to nothing"]);
}

#[test]
fn an_image_that_a_webhook_rewrote_is_known_from_what_kubectl_applied() {
    for (manager, count) in [("kubectl-client-side-apply", 0), ("kubectl-set", 1)] {
        let found = after(|live| {
            live["metadata"]["annotations"] =
                json!({"kubectl.kubernetes.io/last-applied-configuration": live.to_string()});
            live.pointer_mut(CONTAINER).unwrap()["image"] = "mirror.example/decomposer:1".into();
            managed_by(live, manager, in_container(json!({"f:image": {}})));
        });
        assert_eq!(found.len(), count, "{found:?}");
    }
}

#[test]
fn what_deployers_keep_track_with_is_no_drift() {
    let found = after(|live| {
        for key in
            ["app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "kustomize.toolkit.fluxcd.io/namespace"]
        {
            live["metadata"]["labels"][key] = "a".into();
        }
        live["metadata"]["annotations"] =
            json!({"argocd.argoproj.io/tracking-id": "a", "meta.helm.sh/release-name": "a"});
        live["metadata"]["finalizers"] = json!(["a.example/b"]);
        add_variable(live, "STAKATER_DECOMPOSER_CONFIG_CONFIGMAP", &"0a".repeat(20));
    });
    assert_eq!(found, NONE);
}

#[test]
fn replicas_are_no_drift_while_something_scales_the_workload() {
    let target = json!({"kind": "Deployment", "name": "decomposer"});
    let scaler = |api_version: &str, kind: &str, key: &str| {
        let owners = json!([{"kind": "Other", "name": "a", "controller": true}]);
        let metadata = json!({"name": "a", "namespace": "agents", "ownerReferences": owners});
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": {key: target}})
    };
    let mut live = objects();
    live[1]["spec"]["replicas"] = 4.into();
    managed_by(&mut live[1], "kube-controller-manager", json!({"f:spec": {"f:replicas": {}}}));
    for scaler in [
        scaler("autoscaling/v2", "HorizontalPodAutoscaler", "scaleTargetRef"),
        scaler("keda.sh/v1alpha1", "ScaledObject", "scaleTargetRef"),
        scaler("flagger.app/v1beta1", "Canary", "targetRef"),
    ] {
        let mut all = [&live[..], std::slice::from_ref(&scaler)].concat();
        assert_eq!(lines(&drift(&objects(), &cluster(&all))), NONE);
        all[1]["spec"]["replicas"] = 0.into();
        let stays_down = scaler["kind"] == "HorizontalPodAutoscaler";
        assert_eq!(lines(&drift(&objects(), &cluster(&all))), Vec::from_iter(stays_down.then_some("replicas: 0 to 1")));
    }
    assert_eq!(lines(&drift(&objects(), &cluster(&live))), ["replicas: 4 to 1"]);
    let unread = cluster(&live).without(&ApiResource::AUTOSCALERS, WhyUnread::Unreachable("timeout".into()));
    assert_eq!(lines(&drift(&objects(), &unread)), NONE);
}

#[test]
fn a_generated_config_map_is_compared_with_the_one_that_the_pods_use() {
    let hashed = |hash: &str| replaced(&objects(), "decomposer-config", &format!("decomposer-config-{hash}"));
    let (written, mut live) = (hashed("2222222222"), hashed("bbbbbbbbbb"));
    live.push(written[0].clone());
    assert!(!drift(&written, &cluster(&live)).is_found);
    live[0] = edited(&live[0], "INFO", "DEBUG");
    assert_eq!(lines(&drift(&written, &cluster(&live))), ["LOG_LEVEL: DEBUG to INFO"]);
}

#[test]
fn an_agent_of_another_kind_is_the_same_agent() {
    let written = render_with("", "type: stateful").unwrap().objects;
    let found = drift(&written, &cluster(&render_with("", "").unwrap().objects));
    assert!(found.report.agents.iter().all(|group| group.status == ChangeStatus::Changed));
    assert!(lines(&found).iter().any(|line| line.ends_with("Deployment to StatefulSet")), "{:?}", lines(&found));
}

#[test]
fn a_kind_that_could_not_be_read_is_not_compared_and_is_not_missing() {
    for (resource, plural) in [(ApiResource::CONFIG_MAPS, "configmaps"), (ApiResource::DEPLOYMENTS, "deployments")] {
        let lacking = Permission { verb: "list", resource: plural.into(), group: String::new(), namespace: None };
        let found = drift(&objects(), &cluster(&objects()).without(&resource, WhyUnread::Forbidden(lacking)));
        let reasons: Vec<_> = found.report.not_compared.iter().map(|gap| gap.reason.clone()).collect();
        assert_eq!(reasons, [format!("the account may not list {plural} in the whole cluster")]);
        assert_eq!((lines(&found), found.is_found), (Vec::new(), true));
    }
}

#[test]
fn secrets_are_said_to_be_not_compared_and_are_no_drift() {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a", "namespace": "agents"}});
    let found = drift(&[objects(), vec![secret]].concat(), &cluster(&objects()));
    assert_eq!(found.report.not_compared.iter().map(|gap| &gap.source).collect::<Vec<_>>(), ["secrets"]);
    assert!(!found.is_found);
}

#[test]
fn an_object_beside_an_agent_is_compared_too() {
    let claim = json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "cache"}});
    let found = drift(&[objects(), vec![claim]].concat(), &cluster(&objects()));
    assert_eq!(lines(&found), ["Added agents/cache"]);
}

#[test]
fn a_job_that_comes_and_goes_is_neither_missing_nor_a_stray() {
    let job = |name: &str, metadata: Value| {
        let mut job = objects().remove(1);
        (job["apiVersion"], job["kind"], job["metadata"]["name"]) = ("batch/v1".into(), "Job".into(), name.into());
        job["spec"] = json!({"template": job["spec"]["template"]});
        job["metadata"].as_object_mut().unwrap().extend(metadata.as_object().unwrap().clone());
        job
    };
    let hook = json!({"annotations": {"helm.sh/hook": "pre-install"}});
    let run = json!({"ownerReferences": [{"kind": "Agent", "name": "decomposer", "controller": true}]});
    let live = [objects(), vec![job("old-hook", hook.clone()), job("run", run), job("by-hand", json!({}))]].concat();
    let found = drift(&[objects(), vec![job("hook", hook)]].concat(), &cluster(&live));
    assert_eq!(lines(&found), ["Removed agents/by-hand"]);
}

#[test]
fn more_than_one_environment_must_be_chosen_from() {
    let [dev, prod] = ["dev", "prod"].map(|name| text(&in_environment(name)));
    let (files, live) = ([("a/agent.yaml", &*dev), ("b/agent.yaml", &prod)], cluster(&in_environment("prod")));
    let said = |scope| compare(&files, scope, &live).map(|found| found.is_found).map_err(|error| error.to_string());
    let listed = "the repository has more than one environment; choose the cluster's with -e: `dev`, `prod`";
    assert_eq!(said(DriftScope::default()), Err(listed.into()));
    assert_eq!([said(choosing("prod")), said(choosing("dev"))], [Ok(false), Ok(true)]);
    assert!(said(choosing("stage")).unwrap_err().ends_with("`stage`; choose with -e: `dev`, `prod`"));
}

#[test]
fn an_environment_of_a_document_can_be_chosen() {
    let document = "{apiVersion: plimsoll.dev/v1alpha1, kind: Agent, metadata: {name: decomposer}, \
                    spec: {role: planner, environments: {dev: {logLevel: DEBUG}, prod: {}}}}";
    let said =
        |scope| compare(&[("agent.yaml", document)], scope, &cluster(&in_environment("prod"))).map(|it| it.is_found);
    assert_eq!(said(DriftScope::default()), Err(ChoiceError::Environments(vec!["dev".into(), "prod".into()])));
    assert_eq!([said(choosing("prod")), said(choosing("dev"))], [Ok(false), Ok(true)]);
}

#[test]
fn two_forms_of_an_agent_in_one_environment_are_told_apart_by_a_folder() {
    let [eu, us] = [objects(), replaced(&objects(), "INFO", "DEBUG")].map(|objects| text(&objects));
    let files = [("eu/agent.yaml", &*eu), ("us/agent.yaml", &us)];
    let said = |scope| compare(&files, scope, &cluster(&objects())).map(|found| found.is_found);
    let sources = vec!["eu/agent.yaml".into(), "us/agent.yaml".into()];
    assert_eq!(said(DriftScope::default()), Err(ChoiceError::Targets { agent: "decomposer".into(), sources }));
    assert_eq!([said(choosing("eu")), said(choosing("us/agent.yaml"))], [Ok(false), Ok(true)]);
}

#[test]
fn an_agent_that_names_no_environment_is_placed_by_its_files_name_or_said_to_be_left_out() {
    let untold = |name: &str| replaced(&replaced(&objects(), "decomposer", name), "deployment.environment=prod,", "");
    let [first, second] = ["first", "second"].map(|name| text(&untold(name)));
    // The cluster lacks `second`.
    let with_second_in = |file: &str| {
        let files = [("prod/a.yaml", &*first), ("dev/a.yaml", &first), (file, &second)];
        let found = compare(&files, choosing("prod"), &cluster(&untold("first"))).unwrap();
        (found.is_found, found.report.not_compared.iter().any(|gap| gap.source == file))
    };
    assert_eq!(with_second_in("releases/second-prod.yaml"), (true, false));
    assert_eq!(with_second_in("releases/second-dev.yaml"), (false, false));
    assert_eq!(with_second_in("releases/second.yaml"), (true, true));

    // A folder that another environment's agent happens to share says nothing.
    let scout = text(&replaced(&in_environment("dev"), "decomposer", "scout"));
    for (file, gaps) in [("apps/second-prod.yaml", 0), ("apps/second.yaml", 1)] {
        let files = [("first-prod.yaml", &*first), ("apps/scout.yaml", &scout), (file, &second)];
        let found = compare(&files, choosing("prod"), &cluster(&untold("first"))).unwrap();
        assert_eq!(
            (found.is_found, found.report.not_compared.iter().filter(|it| it.source == file).count()),
            (true, gaps)
        );
    }
}

#[test]
fn environments_may_share_a_cluster_in_their_own_namespaces() {
    let (dev, prod) = (in_namespace(&in_environment("dev"), "agents-dev"), in_environment("prod"));
    let (live, [dev, prod]) = (cluster(&[dev.clone(), prod.clone()].concat()), [text(&dev), text(&prod)]);
    let by_namespace = DriftScope { namespace: Some("agents".into()), ..DriftScope::default() };
    for scope in [choosing("prod"), by_namespace] {
        assert_eq!(lines(&compare(&[("a/agent.yaml", &dev), ("b/agent.yaml", &prod)], scope, &live).unwrap()), NONE);
    }
}

#[test]
fn an_agent_of_another_environment_is_a_stray_in_this_ones_namespace() {
    let (trial, prod) = (replaced(&in_environment("dev"), "decomposer", "trial"), in_environment("prod"));
    let (live, [trial, prod]) = (cluster(&[trial.clone(), prod.clone()].concat()), [text(&trial), text(&prod)]);
    let found = compare(&[("a/agent.yaml", &trial), ("b/agent.yaml", &prod)], choosing("prod"), &live);
    assert_eq!(lines(&found.unwrap()), ["Removed agents/trial"]);
}

#[test]
fn no_agent_is_called_a_stray_unless_the_whole_repository_was_read() {
    let (live, own) = (cluster(&[objects(), replaced(&objects(), "decomposer", "other")].concat()), text(&objects()));
    let partial = DriftScope { is_partial: true, ..DriftScope::default() };
    assert!(!compare(&[("a/agent.yaml", &own)], partial, &live).unwrap().is_found);

    let broken = sample(&[("replicas: 1", "replicas: [1")]).replace("decomposer", "other");
    let broken = broken.split("---\n").find(|document| document.contains("replicas")).unwrap();
    let found = compare(&[("a/agent.yaml", &own), ("b/agent.yaml", broken)], DriftScope::default(), &live).unwrap();
    let sources: Vec<_> = found.report.not_compared.iter().map(|gap| &*gap.source).collect();
    assert_eq!((lines(&found), sources), (Vec::new(), vec!["agents/deployment/other", "b/agent.yaml"]));
}

#[test]
fn the_base_of_a_target_that_was_not_built_is_not_compared() {
    let overlay = "resources: [../base]\nreplicas: [{name: decomposer, count: 3}]";
    let base = text(&objects());
    let files = [
        ("base/all.yaml", &*base),
        ("base/kustomization.yaml", "resources: [all.yaml]"),
        ("prod/kustomization.yaml", overlay),
    ];
    let mut live = objects();
    live[1]["spec"]["replicas"] = 3.into();
    for scope in [DriftScope::default(), choosing("prod")] {
        let found = compare(&files, scope, &cluster(&live)).unwrap();
        assert_eq!(lines(&found), NONE);
        assert!(found.report.not_compared.iter().any(|gap| gap.reason.contains("was not built")), "{:?}", found.report);
    }
}
