//! `check --since` judges what a change reaches, and says of that what the full check says.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::Value;

use crate::gitops::{ARGO_HELM, BASE, DEV, ENV_FILE, FLUX_KUSTOMIZATION, PATCH, PROD_VALUES, TEMPLATE, VALUES};
use crate::{CONFIG, Project, WORKLOAD, gitops};

const LENT_CONFIG: &str = "apps/config/configmap.yaml";
const BORROWER: &str = "apps/borrower/deployment.yaml";
const SHARED_CONFIG: &str = "shared/configmap.yaml";

/// Each is a file, and two texts that take turns in it.
const SWITCHES: [[&str; 3]; 19] = [
    [BASE, "agents-sa", "admin"],
    [ENV_FILE, "PORT=8000", "PORT=9000"],
    [DEV, "resources:", "namespace: other\nresources: "],
    [PATCH, "name: decomposer", "name: missing"],
    [VALUES, "type: ClusterIP", "type: NodePort"],
    [PROD_VALUES, "replicas: 3", "serviceAccount: admin"],
    [TEMPLATE, "readOnly: true\n      volumes", "readOnly: false\n      volumes"],
    [FLUX_KUSTOMIZATION, "ENVIRONMENT: dev", "OTHER: dev"],
    [ARGO_HELM, "values-prod.yaml", "values-dev.yaml"],
    ["base.yaml", "failureThreshold: 3", "failureThreshold: 4"],
    ["charts/plimsoll.yaml", "servicePort: 80", "servicePort: 81"],
    [LENT_CONFIG, "\"8000\"", "\"9000\""],
    [LENT_CONFIG, "name: borrower-config", "name: lost-config"],
    [BORROWER, "name: borrower-config", "name: other-config"],
    [BORROWER, "containerPort: 8000", "containerPort: 7000"],
    [SHARED_CONFIG, "\"8000\"", "\"9000\""],
    [SHARED_CONFIG, "name: sharer-config", "name: lost-config"],
    ["sharer/k8s/deployment.yaml", "containerPort: 8000", "containerPort: 7000"],
    ["writer/agent.yaml", "role: assistant", "role: author"],
];

/// Adds an agent whose ConfigMap another target deploys, a plain one with its ConfigMap in another folder, and a rendered one.
fn add_agents(project: &Project) {
    for name in ["borrower", "sharer", "writer"] {
        project.run(&format!("init {name} --out {name}"));
    }
    project.write(BORROWER, &project.read(&format!("borrower/{WORKLOAD}")));
    project.write(LENT_CONFIG, &project.read(&format!("borrower/{CONFIG}"))).remove("borrower");
    project.write(SHARED_CONFIG, &project.read(&format!("sharer/{CONFIG}")));
    project.remove(&format!("sharer/{CONFIG}")).remove("sharer/agent.yaml");
    for name in ["borrower", "config"] {
        let definition = project.read(FLUX_KUSTOMIZATION).replace("./decomposer/dev", &format!("./apps/{name}"));
        project.write(&format!("clusters/dev/{name}.yaml"), &definition.replace("decomposer", name));
    }
    project.write("base.yaml", "failureThreshold: 3\n").write("plimsoll.yaml", "extends: base.yaml\n");
    project.write("charts/plimsoll.yaml", "extends: ../base.yaml\nservicePort: 80\n");
}

/// Each finding with each of its units: its targets, or else its folder.
fn findings(report: &Value) -> BTreeSet<(String, String)> {
    let mut all = BTreeSet::new();
    for finding in report["findings"].as_array().unwrap() {
        let text = ["rule", "severity", "file", "path", "message", "fingerprint"].map(|key| finding[key].to_string());
        let targets: Vec<_> = finding["targets"].as_array().unwrap().iter().map(Value::to_string).collect();
        let units = if targets.is_empty() { vec![folder_of(finding)] } else { targets };
        all.extend(units.into_iter().map(|unit| (unit, text.join(" "))));
    }
    all
}

fn folder_of(placed: &Value) -> String {
    placed["file"].as_str().unwrap().split('/').next().unwrap().into()
}

fn units(report: &Value) -> BTreeSet<String> {
    let plain = report["agents"].as_array().unwrap().iter().filter(|agent| agent["target"].is_null()).map(folder_of);
    let targets = report["targets"].as_array().unwrap().iter().map(|target| target["name"].to_string());
    plain.chain(targets).chain(findings(report).into_iter().map(|(unit, _)| unit)).collect()
}

#[test]
fn it_has_every_new_finding_and_says_of_its_units_what_the_full_check_says() {
    let project = gitops!();
    add_agents(&project);
    let steps = std::env::var("PROPTEST_CASES").map_or(20, |cases| cases.parse().unwrap());
    let changes = prop::collection::vec(prop::sample::subsequence(SWITCHES.to_vec(), 1..=2), steps);
    let (mut earlier, mut new_findings, mut units_left_out) = (findings(&project.report("")), 0, 0);
    for change in changes.new_tree(&mut TestRunner::deterministic()).unwrap().current() {
        project.commit();
        for [file, one, other] in &change {
            let (old, new) = if project.read(file).contains(other) { (other, one) } else { (one, other) };
            project.edit(file, old, new);
        }
        let (full, since) = (project.report(""), project.report("--since HEAD"));
        let (all, judged) = (findings(&full), units(&since));
        let in_judged: BTreeSet<_> = all.iter().filter(|(unit, _)| judged.contains(unit)).cloned().collect();
        assert_eq!(findings(&since), in_judged, "{change:?}");
        assert_eq!(&(&all - &earlier) - &in_judged, BTreeSet::new(), "{change:?}");
        new_findings += all.difference(&earlier).count();
        units_left_out += units(&full).difference(&judged).count();
        earlier = all;
    }
    assert!(new_findings >= steps && units_left_out >= 4 * steps, "{new_findings}, {units_left_out}");
}

#[test]
fn only_the_targets_that_a_change_reaches_are_built() {
    let reached = |[file, old, new]: [&str; 3]| {
        let project = Project::gitops()?;
        add_agents(&project);
        project.commit().edit(file, old, new);
        let names = project.targets("--since HEAD").into_iter().map(|it| it.split(' ').take(2).collect::<String>());
        Some(names.collect::<Vec<_>>().join(" "))
    };
    for (switch, expected) in [
        (0, "decomposer/dev(Kustomization decomposer/prod(Application"),
        (5, "charts/researcher(Application"),
        (7, "decomposer/dev(Kustomization"),
        (10, "charts/researcher(Application charts/researcher(HelmRelease"),
        (11, "apps/borrower(Kustomization apps/config(Kustomization"),
        (15, ""),
    ] {
        reached(SWITCHES[switch]).into_iter().for_each(|names| assert_eq!(names, expected));
    }
}

#[test]
fn a_change_that_reaches_no_agent_passes_and_the_wrong_folder_does_not() {
    let project = Project::new();
    project.edit(WORKLOAD, "agents-sa", "admin").write("docs/a.yaml", "a: b").commit().write("README.md", "a");
    let ran = project.run("check --since HEAD");
    assert_eq!((ran.code, &*ran.out), (0, "Checked 0 agents: no findings.\n"));
    assert_eq!(project.run_in("docs", "check --since HEAD").code, 2);
}

#[test]
fn a_deleted_file_reaches_the_agent_that_used_it() {
    let project = Project::new();
    project.write(SHARED_CONFIG, &project.read(CONFIG)).remove(CONFIG).commit().remove("shared");
    assert_eq!(project.rules("--since HEAD"), ["config-missing"]);
}
