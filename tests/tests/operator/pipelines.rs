//! Pipelines.

use serde_json::json;

use crate::stage::{Stage, condition, why};

pub fn own_their_agents_and_sum_them_up(stage: &Stage) {
    let space = stage.within("agents");
    let module = |name: &str, size: &str| json!({"name": name, "spec": {"role": name, "size": size}});
    let edit = |spec, reason| {
        space.patch("Pipeline", "flow", json!({"spec": spec}));
        space.condition("Pipeline", "flow", "Applied", reason)
    };
    let modules = [module("llm", "small"), module("judge", "small")];
    space.create(
        "Pipeline",
        "flow",
        json!({"isolate": true, "modules": modules, "links": [{"from": "llm", "to": "judge"}]}),
    );
    let uid = space.condition("Pipeline", "flow", "Applied", "Applied")["metadata"]["uid"].take();
    for kind in ["Agent", "NetworkPolicy"] {
        assert_eq!(space.get(kind, "flow-judge")["metadata"]["ownerReferences"][0]["uid"], uid);
    }

    space.roll_out("flow-llm");
    assert_eq!(
        space.get("ConfigMap", "flow-llm-config")["data"]["JUDGE_URL"],
        "http://flow-judge.agents.svc.cluster.local"
    );
    let half = space.until("Pipeline", "flow", "is half ready", |pipeline| pipeline["status"]["readyModules"] == "1/2");
    assert_eq!([&half["status"]["phase"], &condition(&half, "Ready")["message"]], ["Pending", "not ready: judge"]);
    space.roll_out("flow-judge");
    assert_eq!(space.condition("Pipeline", "flow", "Ready", "ModulesReady")["status"]["phase"], "Running");

    space.patch("Agent", "flow-llm", json!({"spec": {"role": "other"}}));
    space.until("Agent", "flow-llm", "has its role back", |agent| agent["spec"]["role"] == "llm");

    let held = edit(json!({"modules": [module("llm", "heavy"), module("judge", "vast")]}), "InvalidSpec");
    assert!(why(&held).starts_with("spec.modules[1].spec.size"), "{held}");
    assert_eq!(space.get("Agent", "flow-llm")["spec"]["size"], "small");

    edit(json!({"modules": [module("llm", "small")], "links": null}), "Applied");
    space.until("ConfigMap", "flow-llm-config", "has lost the link", |map| map["data"]["JUDGE_URL"].is_null());
    for kind in ["Agent", "NetworkPolicy", "Deployment"] {
        space.until_gone(kind, "flow-judge");
    }
    space.delete("Pipeline", "flow");
    for kind in ["Agent", "NetworkPolicy", "Deployment", "Service"] {
        space.until_gone(kind, "flow-llm");
    }
}
