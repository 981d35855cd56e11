//! Today's module under the policy that each earlier release printed: with its settings, its rules and only the rights that it granted.

use plimsoll_tests::samples::{self, pod};
use plimsoll_tests::{Cluster, Policy, Ran, Webhook, require};
use serde_json::{Value, json};

use crate::module::validate_settings;
use crate::scene::{assert_denied, assert_silent, assert_warned, with_default_account};

fn recorded(release: &str, file: &str) -> Value {
    samples::read(&format!("tests/released/{release}/{file}")).parse().expect("JSON")
}

/// The oldest comes first, so that it cannot profit from a right that a later one granted.
#[test]
fn the_policies_of_67ad7cb_and_fa82fd3_work_with_todays_module() {
    require!();
    let cluster = Cluster::start();
    cluster.add_secret_definitions();
    ["agents", "factory"].into_iter().for_each(|namespace| cluster.add_namespace(namespace));
    // The account that the profile of 67ad7cb names.
    let annotations = json!({"azure.workload.identity/client-id": "00000000-0000-0000-0000-000000000001"});
    let metadata = json!({"name": "agents-identity", "namespace": "factory", "annotations": annotations});
    cluster.apply(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}).to_string()).ok();
    for release in ["67ad7cb", "fa82fd3"] {
        eprintln!("the policy of {release}");
        let _webhook = install(&cluster, release);
        let renders = recorded(release, "recorded.json")["renders"].take();
        let renders = renders.as_object().expect("renders").iter();
        // The policy was printed with this profile.
        for (_, objects) in renders.filter(|(arguments, _)| arguments.ends_with("--profile profile.yaml")) {
            admits_them_and_denies_their_faults(&cluster, objects.as_array().expect("objects"));
        }
    }
}

fn install(cluster: &Cluster, release: &str) -> Webhook {
    let mut printed = recorded(release, "policy.json");
    let policy = printed["items"].as_array_mut().and_then(|objects| objects.last_mut()).expect("a policy");
    let answer = validate_settings(&policy["spec"]["settings"]);
    assert!(answer.valid, "{answer:?}");
    policy["spec"]["module"] = format!("file://{}", Policy::path().display()).into();
    // 67ad7cb left Kubewarden's two seconds, which a busy machine can pass.
    policy["spec"]["timeoutEvalSeconds"] = 27.into();
    Webhook::install_printed(cluster, printed)
}

fn admits_them_and_denies_their_faults(cluster: &Cluster, objects: &[Value]) {
    let send = |arguments: &[&str], object: &Value| -> Ran {
        cluster.kubectl_as("dev", &[arguments, &["--filename=-"]].concat(), &object.to_string())
    };
    let try_out = |object: &Value| send(&["apply", "--dry-run=server"], object);
    // With the workloads last, all that they need is there, so any warning is a needless one.
    let is_workload = |object: &&Value| samples::WORKLOADS.iter().any(|kind| object["kind"] == *kind);
    let (workloads, others): (Vec<_>, Vec<_>) = objects.iter().partition(is_workload);
    let (workload, items) = (workloads[0], [others, workloads].concat());
    assert_silent(send(&["apply"], &json!({"apiVersion": "v1", "kind": "List", "items": items})));

    assert_denied(try_out(&with_default_account(workload.clone())), "service-account");

    // Only a look-up can show this fault.
    let mut lost = workload.clone();
    pod(&mut lost)["containers"][0]["envFrom"][0]["configMapRef"]["name"] = "absent-config".into();
    assert_warned(try_out(&lost), "config-missing");
}
