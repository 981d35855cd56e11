//! Taking over from each earlier release. `tests/released/README.md` says how the records were made.

use plimsoll_tests::{Cluster, eventually, samples};
use serde_json::{Value, json};

use crate::children::holds;
use crate::install::HOME;
use crate::process::STEADY;
use crate::stage::{Space, Stage, condition, name, text, why};
use crate::waves::pass_wave;

/// Where both releases put an image by default.
const OLD_REGISTRY: &str = "bstagecjotdevacr.azurecr.io";
/// Those in which the records have agents.
const NAMESPACES: [&str; 2] = ["agents", "research"];
const OWNERS: &[&str] = &["Agent", "Pipeline"];
const WORKLOADS: &[&str] = &["Deployment", "StatefulSet"];

/// A release's record in a cluster, with its pods running and the present chart installed over it. Also gives the agents' objects.
fn upgraded(release: &str, profile: Value) -> (Stage, Vec<Value>) {
    let recorded = samples::read(&format!("tests/released/{release}/cluster.jsonl"));
    let mut recorded: Vec<Value> = recorded.lines().map(|line| line.parse().unwrap()).collect();
    let cluster = Cluster::with_controllers();
    let (classes, others): (Vec<_>, Vec<_>) = recorded.iter_mut().partition(|it| it["kind"] == "SecretProviderClass");
    // First, or the namespaces would get an `agents-sa` that is not the recorded one.
    others.into_iter().for_each(|object| cluster.restore(object));
    NAMESPACES.iter().chain(&[HOME]).for_each(|namespace| cluster.add_namespace(namespace));
    for class in classes {
        cluster.add_secret_definitions();
        *class = apply_as_its_manager(&cluster, class);
    }

    // The rest are the chart's.
    recorded.retain(|it| NAMESPACES.contains(&text(&it["metadata"]["namespace"])) && it["kind"] != "RoleBinding");
    for workload in of_kinds(&recorded, WORKLOADS) {
        space_of(&cluster, workload).start_pods(text(&workload["kind"]), name(workload));
    }
    (Stage::on(cluster, profile), recorded)
}

/// For another project's kind, which [`Cluster::restore`] cannot place. The object gets a new uid.
fn apply_as_its_manager(cluster: &Cluster, recorded: &Value) -> Value {
    let manager = format!("--field-manager={}", text(&recorded["metadata"]["managedFields"][0]["manager"]));
    let mut object = recorded.clone();
    let metadata = object["metadata"].as_object_mut().unwrap();
    metadata.retain(|key, _| ["name", "namespace", "labels", "annotations"].contains(&key.as_str()));
    let arguments = ["apply", "--server-side", &manager, "--output=json", "--filename=-"];
    cluster.kubectl_as("admin", &arguments, &object.to_string()).json()
}

fn of_kinds<'a>(objects: &'a [Value], kinds: &'static [&str]) -> impl Iterator<Item = &'a Value> {
    objects.iter().filter(|object| kinds.contains(&text(&object["kind"])))
}

fn space_of<'a>(cluster: &'a Cluster, object: &Value) -> Space<'a> {
    Space::new(cluster, NAMESPACES.into_iter().find(|&it| object["metadata"]["namespace"] == it).unwrap())
}

/// Starts the operator. The agents `{changed}-a` and `{changed}-b` render otherwise now, and must change one after the other, as
/// `is_changed` tells. Nothing else may change or restart.
fn assert_taken_over(stage: &Stage, recorded: Vec<Value>, changed: &str, is_changed: fn(&Space<'_>, &str) -> bool) {
    let steady: Vec<_> = recorded.into_iter().filter(|object| !name(object).starts_with(changed)).collect();
    let pods_of = |workload| space_of(&stage.cluster, workload).pods(name(workload));
    let pods = || of_kinds(&steady, WORKLOADS).map(pods_of).collect::<Vec<_>>();
    let space = stage.within("agents");
    let runs = || space.list("Job", "").len();
    let (before, operator) = ((pods(), runs()), stage.operator(STEADY, &[]));

    let [first, second] = ["a", "b"].map(|letter| format!("{changed}-{letter}"));
    space.condition("Agent", &first, "Ready", "Progressing");
    space.condition("Agent", &second, "RollingOut", "AwaitingWave");
    assert!(is_changed(&space, &first) && !is_changed(&space, &second));
    pass_wave(&space, &first);
    pass_wave(&space, &second);
    assert!(is_changed(&space, &second));

    for old in of_kinds(&steady, OWNERS) {
        let new = space_of(&stage.cluster, old).until(text(&old["kind"]), name(old), "is taken over", |new| {
            new["status"]["lastApplied"].is_object() && condition(new, "RollingOut").is_null()
        });
        assert!(holds(&new["status"], &old["status"]), "{}\n{}", new["status"], old["status"]);
    }
    eventually("the rollout is over", || (operator.metric("rollout_") == 0.0).then_some(()));
    for old in &steady {
        let new = space_of(&stage.cluster, old).get(text(&old["kind"]), name(old));
        for part in
            ["/spec", "/data", "/metadata/uid", "/metadata/generation", "/metadata/annotations", "/metadata/finalizers"]
        {
            assert_eq!(new.pointer(part), old.pointer(part), "{} {}", old["kind"], name(old));
        }
    }
    assert_eq!((pods(), runs()), before);
}

/// The agents `tuned-*` have `OTEL_*` in their config, which leaves the ConfigMap.
pub fn what_67ad7cb_stored_is_taken_over() {
    let (stage, recorded) = upgraded("67ad7cb", json!({"imageRegistry": OLD_REGISTRY}));
    assert_taken_over(&stage, recorded, "tuned", |space, agent| {
        space.get("ConfigMap", &format!("{agent}-config"))["data"]["OTEL_TRACES_SAMPLER"].is_null()
    });
}

/// The agents `tagged-*` have no `version`, which becomes their image's tag. This record has Helm's release too.
pub fn what_fa82fd3_stored_is_taken_over() {
    let profile = json!({
        "governedNamespaces": NAMESPACES,
        "identity": {"clientId": "00000000-0000-0000-0000-000000000001", "tenantId": "00000000-0000-0000-0000-000000000002"},
        "vault": "agents-vault",
        "defaults": {"environment": "prod"},
        // The only key that the recorded profile lacks.
        "imageRegistry": OLD_REGISTRY,
    });
    let (stage, recorded) = upgraded("fa82fd3", profile);
    assert_eq!(stage.within(HOME).list("Secret", "owner=helm,status=superseded").len(), 1, "Helm did not upgrade");
    assert_taken_over(&stage, recorded, "tagged", |space, agent| {
        space.get("Deployment", agent)["spec"].to_string().contains("service.version=4")
    });
}

pub fn with_no_registry_in_the_profile_every_agent_is_left_as_it_is() {
    let (stage, recorded) = upgraded("67ad7cb", json!({"imageRegistry": null}));
    let (space, _operator) = (stage.within("agents"), stage.operator(STEADY, &[]));
    for old in of_kinds(&recorded, OWNERS) {
        let new = space.condition(text(&old["kind"]), name(old), "Applied", "NoRegistry");
        assert!(why(&new).contains("`imageRegistry`"), "{new}");
    }
    for old in of_kinds(&recorded, &["Deployment", "StatefulSet", "CronJob", "Service", "ConfigMap"]) {
        let new = space.get(text(&old["kind"]), name(old));
        assert_eq!((&new["spec"], &new["data"]), (&old["spec"], &old["data"]), "{}", name(old));
    }
}
