//! A baseline excuses a fault only in the environment that had it.

use std::fs;

use serde_json::json;

use crate::gitops::*;
use crate::{CONFIG, Project, WORKLOAD, gitops};

const WITH_BASELINE: &str = "check --baseline known.baseline";

fn record(project: &Project) {
    project.write("known.baseline", &project.run("check --format json").out);
    assert_eq!(project.run(WITH_BASELINE).code, 0);
}

fn rename(project: &Project, old: &str, new: &str) {
    fs::rename(project.path(old), project.path(new)).unwrap();
}

#[test]
fn copies_of_an_agent_are_told_apart_and_may_move() {
    let project = Project::new();
    for (environment, file) in
        ["dev", "prod"].into_iter().flat_map(|environment| [(environment, CONFIG), (environment, WORKLOAD)])
    {
        project.write(&format!("{environment}/{file}"), &project.read(file));
    }
    project.remove("k8s").edit("dev/k8s/configmap.yaml", "decomposer.agents", "decomposer.other");
    record(&project);
    rename(&project, "dev/k8s/configmap.yaml", "dev/k8s/settings.yaml");
    assert_eq!(project.run(WITH_BASELINE).code, 0);
    rename(&project, "dev", "development");
    assert_eq!(project.run(WITH_BASELINE).code, 0);

    project.edit("prod/k8s/configmap.yaml", "decomposer.agents", "decomposer.other");
    assert_eq!(project.run(&format!("{WITH_BASELINE} prod")).code, 1);
    project.edit("development/k8s/settings.yaml", "decomposer.other", "decomposer.agents");
    assert_eq!(project.run(WITH_BASELINE).code, 1);
}

#[test]
fn targets_are_told_apart_and_an_unused_entry_is_mentioned() {
    let project = gitops!();
    project.remove("clusters").remove("charts");
    let patch = "patches:\n  - target: {kind: Deployment}\n    patch: '- {op: add, path: /spec/template/spec/serviceAccountName, value: admin}'\n";
    project.append(DEV, patch);
    assert_eq!(project.report("")["findings"][0]["rule"], "service-account");
    record(&project);
    rename(&project, "decomposer/dev", "decomposer/test");
    assert_eq!(project.run(WITH_BASELINE).code, 0);
    rename(&project, "decomposer/test", "decomposer/dev");

    project.edit(DEV, patch, "");
    assert!(project.run(WITH_BASELINE).err.contains("the baseline has 1 finding that it no longer needs"));
    assert_eq!(project.run(&format!("{WITH_BASELINE} decomposer/prod")).err, "");
    project.edit(BASE, "agents-sa", "admin");
    assert_eq!(project.report("--baseline known.baseline")["findings"][0]["targets"], json!(["decomposer/prod"]));
}

#[test]
fn baselines_from_plain_files_and_from_a_pipe_hold_for_targets() {
    gitops!();
    let project = Project::new();
    project.edit(WORKLOAD, "failureThreshold: 3", "failureThreshold: 1");
    project.write("known.baseline", &project.run("check --format json").out);
    project.write("k8s/kustomization.yaml", "resources: [configmap.yaml, deployment.yaml]\n");
    project.write("dev/kustomization.yaml", "resources: [../k8s]\nnamespace: dev\nnameSuffix: -dev\n");
    project.write("prod/kustomization.yaml", "resources: [../k8s]\n");
    let has_threshold = |arguments| project.found(arguments).iter().any(|found| found.starts_with("probe-threshold"));
    assert!(has_threshold("") && !has_threshold("--baseline known.baseline"));

    let built =
        std::process::Command::new("kustomize").args(["build", "dev"]).current_dir(&project.0).output().unwrap();
    let piped =
        project.pipe("check - --format json --stdin-name dev.yaml", &String::from_utf8(built.stdout).unwrap()).out;
    assert!(piped.contains(r#""file": "dev.yaml""#));
    project.write("known.baseline", &piped);
    assert!(!has_threshold("--baseline known.baseline dev") && has_threshold("--baseline known.baseline prod"));
}

#[test]
fn an_environment_that_was_not_asked_about_has_not_moved() {
    let project = Project::new();
    project.edit(WORKLOAD, "agents-sa", "admin");
    let copy_to = |environment: &str| {
        [CONFIG, WORKLOAD]
            .iter()
            .for_each(|file| _ = project.write(&format!("{environment}/{file}"), &project.read(file)));
    };
    copy_to("dev");
    project.write("known.baseline", &project.run("check --format json dev").out);
    copy_to("prod");
    let code = |arguments: &str| project.run(&format!("{WITH_BASELINE} {arguments}")).code;
    assert_eq!([code("dev"), code("prod"), code("--exclude dev --exclude /k8s")], [0, 1, 1]);
    let code_in = |folder: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_plimsoll"));
        command.args(["check", "--baseline=../known.baseline"]).current_dir(project.path(folder));
        command.output().unwrap().status.code().unwrap()
    };
    assert_eq!([code_in("dev"), code_in("prod")], [0, 1]);

    let stream = [CONFIG, WORKLOAD].map(|file| project.read(file)).join("---\n");
    let piped = |arguments: &str| project.pipe(format!("{WITH_BASELINE} - {arguments}").trim(), &stream).code;
    assert_eq!(piped(""), 0);
    project.write("known.baseline", &project.pipe("check - --format json", &stream).out);
    assert_eq!(piped("--stdin-name staging"), 0);
    project.write("known.baseline", &project.pipe("check - --format json --stdin-name staging", &stream).out);
    assert_eq!([piped("--stdin-name staging"), piped("--stdin-name live")], [0, 1]);
}

#[test]
fn a_target_that_was_not_asked_about_has_not_moved() {
    let project = gitops!();
    project.remove("clusters").edit(BASE, "agents-sa", "admin");
    project.write("known.baseline", &project.run("check --format json decomposer/dev").out);
    let code = |path: &str| project.run(&format!("{WITH_BASELINE} {path}")).code;
    assert_eq!([code("decomposer/dev"), code("decomposer/prod")], [0, 1]);
}

#[test]
fn a_file_with_no_namespace_stays_excused_when_the_profiles_namespace_changes() {
    let project = gitops!();
    project.edit(VALUES, "threshold: 3", "threshold: 1").write("plimsoll.yaml", "rules: {probe-threshold: error}");
    record(&project);
    project.append("plimsoll.yaml", "\nnamespace: elsewhere\nnamespaces: {agents: {}}");
    let (without, with) = (project.rules("."), project.rules("--baseline known.baseline"));
    assert!(without.contains(&"probe-threshold".into()) && !with.contains(&"probe-threshold".into()), "{with:?}");
}

#[test]
fn only_an_agent_that_never_named_a_namespace_follows_the_profiles() {
    let (old, new) = ("  namespace: agents\n", "  namespace: ai\n");
    for (then, now, is_excused) in [("", "", true), (old, "", false), (old, new, false), ("", new, false)] {
        let project = Project::new();
        let text = project.read(WORKLOAD).replace("agents-sa", "default");
        record(project.write(WORKLOAD, &text.replace(old, then)));
        project.write(WORKLOAD, &text.replace(old, now)).write("plimsoll.yaml", "namespace: ai");
        let is_new = project.rules("--baseline known.baseline").contains(&"service-account".into());
        assert_eq!(is_new, !is_excused, "{then:?} to {now:?}");
    }
}
