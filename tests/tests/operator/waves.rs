//! A change of the profile, on a fleet that is serving.

use plimsoll_tests::eventually;
use serde_json::json;

use crate::install::{Operator, install};
use crate::process::{BRIEF, STEADY, stop};
use crate::stage::{Space, Stage, condition};

/// The last has no pods.
const FLEET: [&str; 5] = ["a", "b", "c", "d", "job"];

fn configure(stage: &Stage, level: &str, timeout: u32) {
    let rollout = json!({"percent": 40, "timeoutSeconds": timeout});
    install(&stage.cluster, &json!({"profile": {"defaults": {"logLevel": level}}, "rollout": rollout}));
}

fn at_level(space: &Space<'_>, level: &str) -> Vec<&'static str> {
    let has_it = |name: &&str| space.get("ConfigMap", &format!("{name}-config"))["data"]["LOG_LEVEL"] == level;
    FLEET.into_iter().filter(has_it).collect()
}

fn until_all_are_heard(leader: &Operator, in_wave: f64) {
    let counts = || [leader.metric("rollout_in_wave"), leader.metric("rollout_waiting")];
    eventually("the leader has heard all", || (counts() == [in_wave, 3.0]).then_some(()));
}

/// Starts an agent's pods as they come, until it has left its wave.
pub fn pass_wave(space: &Space<'_>, name: &str) {
    space.until("Agent", name, "has left its wave", |agent| {
        space.set_pods(&format!("app={name}"), "Running");
        condition(agent, "RollingOut").is_null() && condition(agent, "Ready")["status"] == "True"
    });
}

pub fn a_bad_profile_stops_at_the_first_wave_and_a_good_one_reaches_all() {
    let stage = Stage::new(json!({}));
    let space = stage.within("agents");
    let until = |names: &[&str], which: &str, reason: &str| {
        for name in names {
            space.condition("Agent", name, which, reason);
        }
    };
    configure(&stage, "INFO", 3);
    let first = stage.operator(BRIEF, &[("POD_NAME", "first")]);
    space.deploy("job", json!({"role": "r", "executionMode": "manual"}));
    for name in &FLEET[..4] {
        space.deploy(name, json!({"role": "r"}));
        space.roll_out(name);
    }

    // Under this profile, no pod becomes ready.
    configure(&stage, "DEBUG", 3);
    until(&["a", "b"], "RollingOut", "WaveFailed");
    until(&["c", "d", "job"], "RollingOut", "Halted");
    space.event("a", "RolloutHalted");
    assert_eq!(at_level(&space, "DEBUG"), ["a", "b"]);
    until_all_are_heard(&first, 2.0);
    assert_eq!(first.metric("rollout_halted"), 1.0);

    let second = stage.operator(STEADY, &[("POD_NAME", "second")]);
    drop(first);
    until_all_are_heard(&second, 2.0);
    assert_eq!(second.metric("rollout_halted"), 1.0);
    space.edit("d", json!({"version": "2"}), "Applied");
    assert_eq!(at_level(&space, "DEBUG"), ["a", "b", "d"], "an edit does not wait");

    configure(&stage, "INFO", 3);
    eventually("the revert has reached all", || (at_level(&space, "INFO") == FLEET).then_some(()));
    FLEET.iter().for_each(|name| pass_wave(&space, name));
    assert_eq!(second.metric("rollout_halted"), 0.0);

    configure(&stage, "WARNING", 3);
    until(&["a", "b"], "Ready", "Progressing");
    pass_wave(&space, "a");
    stop(second);
    configure(&stage, "WARNING", 600);
    let third = stage.operator(STEADY, &[]);
    until_all_are_heard(&third, 1.0);
    until(&["c", "d", "job"], "RollingOut", "AwaitingWave");
    assert_eq!(at_level(&space, "WARNING"), ["a", "b"]);

    pass_wave(&space, "b");
    until(&["c", "d"], "Ready", "Progressing");
    assert_eq!(at_level(&space, "WARNING"), FLEET[..4]);
    FLEET[2..].iter().for_each(|name| pass_wave(&space, name));
    assert_eq!(at_level(&space, "WARNING"), FLEET);
}

/// The modules and their Pipeline are in different waves.
pub fn a_new_default_port_never_shuts_a_module_off(stage: &Stage) {
    let space = stage.within("lanes");
    let until_open = |module: &str, ports: &[u16]| {
        space.until("NetworkPolicy", module, &format!("opens {ports:?}"), |policy| {
            policy["spec"]["ingress"][0]["ports"]
                .as_array()
                .unwrap()
                .iter()
                .map(|port| &port["port"])
                .eq(ports.iter().copied())
        });
    };
    let set = |defaults| {
        install(&stage.cluster, &json!({"profile": {"governedNamespaces": ["lanes"], "defaults": defaults}}));
    };
    stage.cluster.add_namespace("lanes");
    set(json!({}));
    let operator = stage.operator(STEADY, &[]);
    let modules = ["a", "b"].map(|name| json!({"name": name, "spec": {"role": "r"}}));
    space.create("Pipeline", "p", json!({"isolate": true, "modules": modules}));
    for module in ["p-a", "p-b"] {
        space.roll_out(module);
    }

    set(json!({"port": 9000}));
    space.condition("Agent", "p-a", "Ready", "Progressing");
    until_open("p-a", &[9000, 8000]);
    pass_wave(&space, "p-a");
    until_open("p-a", &[9000]);
    until_open("p-b", &[9000, 8000]);
    pass_wave(&space, "p-b");
    until_open("p-b", &[9000]);
    stop(operator);
    install(&stage.cluster, &json!({}));
}
