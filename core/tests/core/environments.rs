//! A fix is made only if it is right for every workload and environment that uses the text.

use plimsoll_core::{FixOptions, Profile, fix};

use crate::{ENV, env, sample, sample_files, tree};

/// Why the one fix is withheld, even from `--unsafe`. `None` if it is made.
#[track_caller]
fn withheld(files: &[(&str, &str)], rule: &str) -> Option<&'static str> {
    let mut options = FixOptions::default();
    options.allow_unsafe = true;
    let fixed = fix(&tree(files), &Profile::default(), &options);
    let reason = fixed.withheld.iter().find(|withheld| withheld.finding.rule == rule).map(|withheld| withheld.reason);
    assert_eq!(fixed.report.findings.iter().any(|found| found.rule == rule), reason.is_some(), "{:?}", fixed.report);
    assert_eq!(fixed.changed.is_empty(), reason.is_some());
    reason
}

fn under_overlay(agent: &str, overlay: &str, rule: &str) -> Option<&'static str> {
    let overlay = format!("resources: [../base]\n{overlay}");
    let base = "resources: [agent.yaml]";
    withheld(
        &[("base/agent.yaml", agent), ("base/kustomization.yaml", base), ("eu/kustomization.yaml", &overlay)],
        rule,
    )
}

#[test]
fn nothing_is_fixed_under_an_overlay_that_changes_it_and_was_not_built() {
    let agent = sample(&[(ENV, &env(&["name: REGION, value: us"])), ("failureThreshold: 3", "failureThreshold: 2")]);
    for change in
        ["patches: [{patch: '[{op: remove, path: /spec/template/spec/containers/0/env/1}]'}]", "namePrefix: eu-"]
    {
        let (base, overlay) = ("resources: [agent.yaml]", format!("resources: [../base]\n{change}"));
        let files = tree(&[
            ("base/agent.yaml", &agent),
            ("base/kustomization.yaml", base),
            ("eu/kustomization.yaml", &overlay),
        ]);
        let fixed = fix(&files, &Profile::default(), &FixOptions::default());
        let left: Vec<_> = fixed.report.findings.iter().map(|found| found.rule).collect();
        assert_eq!((fixed.changed.len(), left), (0, vec!["not-checked"]), "{change}");
    }
}

#[test]
fn an_address_is_not_written_into_a_base_that_is_deployed_elsewhere() {
    for (rule, edit) in
        [("self-url", ("decomposer.agents", "decomposer.europe")), ("otel-resource", ("=agents", "=europe"))]
    {
        assert!(under_overlay(&sample(&[edit]), "namespace: europe", rule).unwrap().contains("another namespace"));
        assert_eq!(under_overlay(&sample(&[edit]), "namespace: agents", rule), None);
    }
}

#[test]
fn what_no_namespace_can_differ_in_is_still_fixed() {
    let threshold = sample(&[("failureThreshold: 3", "failureThreshold: 2")]);
    assert_eq!(under_overlay(&threshold, "namespace: europe", "probe-threshold"), None);
    let inline = sample(&[(ENV, &env(&["name: REGION, value: us"]))]);
    assert_eq!(under_overlay(&inline, "namespace: europe", "inline-env"), None);
}

#[test]
fn a_variable_is_not_moved_into_one_of_several_environments_config_maps() {
    let [config, workload] = sample_files();
    let workload = workload.replacen(ENV, &env(&["name: REGION, value: us"]), 1);
    let files = [("app/workload.yaml", &*workload), ("envs/a/config.yaml", &config), ("envs/b/config.yaml", &config)];
    assert!(withheld(&files, "inline-env").unwrap().contains("another environment"));
    assert_eq!(withheld(&files[..2], "inline-env"), None);
}

#[test]
fn a_shared_config_map_gets_only_what_suits_all_its_users() {
    let reader = "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: agents, labels: {app: p}}, \
                  spec: {containers: [{name: p, image: 'p:1'}], volumes: [{name: v, configMap: {name: decomposer-config}}]}}";
    let registry = "  REGISTRY_URL: \"http://agent-gateway.agents.svc.cluster.local\"\n";
    for (rule, agent) in [
        ("registry-url", sample(&[(registry, "")])),
        ("self-url", sample(&[("decomposer.agents", "localhost")])),
        ("inline-env", sample(&[(ENV, &env(&["name: REGION, value: us"]))])),
    ] {
        assert!(withheld(&[("a.yaml", &agent), ("b.yaml", reader)], rule).unwrap().contains("other users"), "{rule}");
    }
    let agent = sample(&[(registry, "")]);
    let job = crate::render_with("", "executionMode: manual").unwrap().files.remove(1).text;
    let job = job.replace("decomposer", "nightly").replace("nightly-config", "decomposer-config");
    let fixed = crate::fixed(&tree(&[("a.yaml", &agent), ("b.yaml", &job)]), &Profile::default(), false);
    assert!(fixed[0].text.contains("REGISTRY_URL"), "every agent wants the same gateway");
}

#[test]
fn each_of_many_environments_is_judged_with_its_own_fields() {
    let messages = |more: &str| -> Vec<String> {
        let all: String = (0..50).map(|number| format!("e{number}: {{port: {number}}}, ")).collect();
        let text = format!(
            "{{apiVersion: plimsoll.dev/v1alpha1, kind: Agent, metadata: {{name: a}}, \
             spec: {{role: r, environments: {{{all}{more}}}}}}}"
        );
        let found = crate::findings(&[plimsoll_core::Source::stream("in", text)], "");
        found.into_iter().map(|finding| finding.message).collect()
    };
    assert_eq!(messages(""), ["spec.environments.e0.port: must be from 1 to 65535 (in environment `e0`)"]);
    // A malformed environment stops the build in all of them, and is reported once.
    assert_eq!(
        messages("x: {colour: 1}, z: {flavour: 1}"),
        ["spec.environments.x.colour: unknown key `colour`", "spec.environments.z.flavour: unknown key `flavour`"]
    );
}
