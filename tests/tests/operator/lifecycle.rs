//! An agent's status from its first rollout, through edits that cannot be applied, to its removal.

use plimsoll_tests::eventually;
use serde_json::{Value, json};

use crate::stage::{Space, Stage, condition, name, why};

/// What a change of the agent would show in.
fn objects(space: &Space<'_>, kind: &str, name: &str) -> [Value; 2] {
    [space.get("ConfigMap", &format!("{name}-config")), space.get(kind, name)["spec"].take()]
}

pub fn ready_follows_the_rollout(stage: &Stage) {
    let space = stage.within("agents");
    let first = space.deploy("riser", json!({"role": "r", "replicas": 2}));
    assert_eq!([&first["status"]["phase"], &condition(&first, "Ready")["status"]], ["Pending", "False"]);
    assert_eq!(space.roll_out("riser")["status"]["phase"], "Running");
    space.event("riser", "Ready");

    let long_ago = "2020-01-01T00:00:00Z";
    let mut conditions = space.get("Agent", "riser")["status"]["conditions"].take();
    conditions
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|condition| condition["lastTransitionTime"] = long_ago.into());
    space.patch("Agent", "riser/status", json!({"status": {"conditions": conditions}}));
    let rolling = space.edit("riser", json!({"version": "2"}), "Applied");
    assert_eq!([&rolling["status"]["phase"], &condition(&rolling, "Ready")["status"]], ["Running", "False"]);
    assert_eq!(rolling["status"]["observedGeneration"], 2);
    assert_eq!(condition(&rolling, "Applied")["lastTransitionTime"], long_ago);
    assert_ne!(condition(&rolling, "Ready")["lastTransitionTime"], long_ago);
    space.roll_out("riser");
}

pub fn a_stalled_rollout_fails(stage: &Stage) {
    let space = stage.within("agents");
    space.deploy("staller", json!({"role": "r", "traits": {"patience": "none"}}));
    assert_eq!(space.condition("Agent", "staller", "Ready", "ProgressDeadlineExceeded")["status"]["phase"], "Failed");
    space.event("staller", "ProgressDeadlineExceeded");
}

pub fn a_bad_edit_leaves_the_agent_running(stage: &Stage) {
    let space = stage.within("agents");
    space.deploy("steady", json!({"role": "r"}));
    space.roll_out("steady");
    let before = objects(&space, "Deployment", "steady");
    for (edit, reason, words) in [
        (json!({"logLevel": "DEBUG", "size": "vast"}), "InvalidSpec", "spec.size: `vast` is no value"),
        (json!({"size": null, "traits": {"account": "wrong"}}), "RuleViolation", "[service-account]"),
        (json!({"traits": null, "config": {"DB_PASSWORD": "hunter2"}}), "RuleViolation", "[config-secret]"),
    ] {
        let agent = space.edit("steady", edit, reason);
        assert!(why(&agent).contains(words) && !agent["status"].to_string().contains("hunter2"), "{agent}");
        assert_eq!(agent["status"]["phase"], "Running");
        assert_eq!(objects(&space, "Deployment", "steady"), before);
        space.event("steady", reason);
    }
    // Nor does half of a change land when the cluster refuses the other half.
    space.gate("Deployment", "steady", true);
    assert!(why(&space.edit("steady", json!({"config": null}), "Rejected")).contains("the gate is shut"));
    assert_eq!(objects(&space, "Deployment", "steady"), before);
    space.gate("Deployment", "steady", false);
    space.condition("Agent", "steady", "Applied", "Applied");
}

pub fn an_immutable_field_holds_the_whole_change(stage: &Stage) {
    let space = stage.within("agents");
    space.deploy("grower", json!({"role": "r", "type": "stateful"}));
    space.roll_out("grower");
    let before = objects(&space, "StatefulSet", "grower");
    let agent = space.edit("grower", json!({"logLevel": "DEBUG", "storage": {"size": "2Gi"}}), "ImmutableField");
    assert!(why(&agent).contains("`--cascade=orphan`"), "{agent}");
    assert_eq!(objects(&space, "StatefulSet", "grower"), before);

    let claim = space.get("PersistentVolumeClaim", "data-grower-0")["metadata"]["uid"].take();
    space.kubectl(&["delete", "statefulset", "grower", "--cascade=orphan", "--wait=false"]).ok();
    space.condition("Agent", "grower", "Applied", "Applied");
    let template = space.get("StatefulSet", "grower")["spec"]["volumeClaimTemplates"][0].take();
    assert_eq!(template["spec"]["resources"]["requests"]["storage"], "2Gi");
    assert_eq!(space.get("PersistentVolumeClaim", "data-grower-0")["metadata"]["uid"], claim);
}

/// The operator does not watch quotas, so only its own retries can get past this one.
pub fn a_refusal_is_retried(stage: &Stage) {
    let space = stage.within("tight");
    space.create("ResourceQuota", "none", json!({"hard": {"services": "0"}}));
    space.until("ResourceQuota", "none", "is in force", |quota| quota["status"]["used"].is_object());
    space.create("Agent", "waiter", json!({"role": "r"}));
    eventually("the quota is named", || {
        why(&space.condition("Agent", "waiter", "Applied", "Rejected")).contains("exceeded quota").then_some(())
    });
    space.roll_out("waiter");
    space.delete("ResourceQuota", "none");
    space.condition("Agent", "waiter", "Applied", "Applied");
}

pub fn the_workload_stops_before_its_config_goes(stage: &Stage) {
    let space = stage.within("agents");
    space.deploy("leaver", json!({"role": "r"}));
    let pod = eventually("there is a pod", || space.list("Pod", "app=leaver").pop());
    // Stands in for a pod that is slow to stop.
    space.patch("Pod", name(&pod), json!({"metadata": {"finalizers": ["example.com/slow"]}}));
    space.delete("Agent", "leaver");
    space.until("Pod", name(&pod), "is stopping", |pod| pod["metadata"]["deletionTimestamp"].is_string());
    space.condition("Agent", "leaver", "Ready", "Deleting");
    assert!(space.get("ConfigMap", "leaver-config")["metadata"]["deletionTimestamp"].is_null());

    space.patch("Pod", name(&pod), json!({"metadata": {"finalizers": null}}));
    for (kind, name) in [("Agent", "leaver"), ("ConfigMap", "leaver-config"), ("Service", "leaver")] {
        space.until_gone(kind, name);
    }
}

pub fn volumes_go_only_if_the_spec_says_so(stage: &Stage) {
    let space = stage.within("agents");
    let agents = [("keeper", None), ("shredder", Some("delete"))];
    for (name, fate) in agents {
        space.deploy(name, json!({"role": "r", "type": "stateful", "replicas": 2, "storage": {"whenDeleted": fate}}));
        space.roll_out(name);
        // The claim of a replica that is no more counts too.
        space.edit(name, json!({"replicas": 1}), "Applied");
        space.delete("Agent", name);
    }
    for (name, _) in agents {
        space.until_gone("ConfigMap", &format!("{name}-config"));
    }
    for replica in 0..2 {
        space.until_gone("PersistentVolumeClaim", &format!("data-shredder-{replica}"));
        assert!(
            space.get("PersistentVolumeClaim", &format!("data-keeper-{replica}"))["metadata"]["deletionTimestamp"]
                .is_null()
        );
    }
}

pub fn orphans_are_left_running(stage: &Stage) {
    let space = stage.within("agents");
    space.deploy("orphan", json!({"role": "r", "type": "stateful", "storage": {"whenDeleted": "delete"}}));
    space.roll_out("orphan");
    space.kubectl(&["delete", "agent", "orphan", "--cascade=orphan", "--wait=false"]).ok();
    space.until_gone("Agent", "orphan");
    for (kind, name) in [("StatefulSet", "orphan"), ("PersistentVolumeClaim", "data-orphan-0")] {
        assert!(space.get(kind, name)["metadata"]["deletionTimestamp"].is_null(), "{kind}");
    }
}
