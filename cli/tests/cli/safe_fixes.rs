//! A safe fix changes nothing else that any environment deploys, whichever paths are named and wherever it is run.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::gitops::program;
use crate::{CONFIG, Project, WORKLOAD};

const ENVIRONMENTS: [&str; 2] = ["dev", "prod"];

/// How dev and prod share their text.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Copies,
    SharedWorkload,
    SharedConfigMap,
    LinkedWorkload,
    LinkedConfigMap,
    /// Dev includes a base as it is, and prod replaces the base's ConfigMap.
    Overlays,
}

#[derive(Clone, Debug)]
struct Case {
    layout: Layout,
    has_git: bool,
    /// For dev and for prod: the value of `RETRIES` inline, and in the ConfigMap.
    retries: [(Option<&'static str>, Option<&'static str>); 2],
    has_low_threshold: bool,
    /// Which of the files and folders are named. With none, it is the folder that `fix` runs in.
    named: Vec<bool>,
    runs_in_dev: bool,
}

fn case(layouts: &'static [Layout]) -> impl Strategy<Value = Case> {
    let value = |weight| prop::option::weighted(weight, select(&["1", "9"][..]));
    let retries = || (value(0.8), value(0.3));
    let named = prop::collection::vec(prop::bool::weighted(0.4), 8);
    (select(layouts), any::<[bool; 3]>(), [retries(), retries()], named).prop_map(
        |(layout, [has_git, has_low_threshold, runs_in_dev], retries, named)| Case {
            layout,
            has_git,
            retries,
            has_low_threshold,
            named,
            runs_in_dev,
        },
    )
}

impl Case {
    /// Where an environment's workload and its ConfigMap are.
    fn files(&self, environment: &str) -> [String; 2] {
        let folder = |shared| match self.layout {
            layout if layout == shared => "k8s".to_owned(),
            _ => format!("k8s/{environment}"),
        };
        match (self.layout, environment) {
            (Layout::Overlays, "dev") => ["k8s/base/deployment.yaml".into(), "k8s/base/configmap.yaml".into()],
            (Layout::Overlays, _) => ["k8s/base/deployment.yaml".into(), "k8s/prod/configmap.yaml".into()],
            _ => [
                folder(Layout::SharedWorkload) + "/deployment.yaml",
                folder(Layout::SharedConfigMap) + "/configmap.yaml",
            ],
        }
    }

    fn write(&self) -> Project {
        let project = Project::new();
        let (workload, config) = (project.read(WORKLOAD), project.read(CONFIG));
        let workload =
            if self.has_low_threshold { workload.replacen("Threshold: 3", "Threshold: 1", 1) } else { workload };
        project.remove("k8s");
        for (environment, (inline, in_map)) in ENVIRONMENTS.into_iter().zip(self.retries) {
            let entry =
                inline.map_or(String::new(), |value| format!("            - {{name: RETRIES, value: \"{value}\"}}\n"));
            let key = in_map.map_or(String::new(), |value| format!("  RETRIES: \"{value}\"\n"));
            let [workload_file, config_file] = self.files(environment);
            project.write(&workload_file, &workload.replace("          env:\n", &format!("          env:\n{entry}")));
            project.write(&config_file, &format!("{config}{key}"));
        }
        let link = |name: &str| {
            let path = project.remove(&format!("k8s/prod/{name}")).path(&format!("k8s/prod/{name}"));
            symlink(format!("../dev/{name}"), path).unwrap();
        };
        match self.layout {
            Layout::LinkedWorkload => link("deployment.yaml"),
            Layout::LinkedConfigMap => link("configmap.yaml"),
            Layout::Overlays => {
                project.write("k8s/base/kustomization.yaml", "resources: [configmap.yaml, deployment.yaml]\n");
                project.write("k8s/dev/kustomization.yaml", "resources: [../base]\n");
                project
                    .write("k8s/prod/kustomization.yaml", "resources: [../base]\npatches: [{path: configmap.yaml}]\n");
                project.edit("k8s/prod/configmap.yaml", "\ndata:\n", "\ndata:\n  $patch: replace\n");
            }
            _ => {}
        }
        if self.has_git {
            assert!(Command::new("git").args(["init", "--quiet"]).current_dir(&project.0).status().unwrap().success());
        }
        project
    }

    /// The folder to run in, and the paths to name there.
    fn paths(&self) -> (&str, String) {
        let (folder, up) = if self.runs_in_dev { ("k8s/dev", "../../") } else { (".", "") };
        let files = ENVIRONMENTS.into_iter().flat_map(|environment| self.files(environment));
        let all = files.chain(["k8s/dev", "k8s/prod"].map(String::from));
        let named: Vec<_> =
            all.zip(&self.named).filter(|(_, is)| **is).map(|(path, _)| format!("{up}{path}")).collect();
        (folder, if named.is_empty() { ".".into() } else { named.join(" ") })
    }

    /// What an environment runs: the variables that its agent gets, and all else but the threshold that a fix may restore.
    fn deployed(&self, project: &Project, environment: &str) -> (BTreeMap<String, Value>, Vec<Value>) {
        let text = if self.layout == Layout::Overlays {
            let built = Command::new("kustomize").arg("build").arg(project.path("k8s").join(environment)).output();
            String::from_utf8(built.unwrap().stdout).unwrap()
        } else {
            self.files(environment).map(|file| project.read(&file)).join("---\n")
        };
        let mut objects: Vec<Value> = text.split("---\n").map(|it| serde_yaml::from_str(it).unwrap()).collect();
        objects.sort_by_key(|object| object["kind"].to_string());
        let [map, workload, _service] = &mut objects[..] else { panic!("{text}") };
        let mut variables: BTreeMap<String, Value> = serde_json::from_value(map["data"].take()).unwrap();
        let container = &mut workload["spec"]["template"]["spec"]["containers"][0];
        let inline = container["env"].take();
        let inline = inline.as_array().unwrap().iter();
        variables.extend(inline.map(|entry| (entry["name"].as_str().unwrap().into(), entry["value"].clone())));
        let threshold = container["livenessProbe"]["failureThreshold"].take();
        assert!(threshold == json!(3) || (self.has_low_threshold && threshold == json!(1)));
        (variables, objects)
    }
}

fn holds_for(layouts: &'static [Layout], cases: u32) {
    let config = Config {
        cases,
        max_shrink_iters: 20,
        rng_seed: RngSeed::Fixed(21),
        failure_persistence: None,
        ..Config::default()
    };
    let (moved, withheld) = (Cell::new(0), Cell::new(0));
    let test = |case: Case| {
        let (project, (folder, paths)) = (case.write(), case.paths());
        let deployed = || ENVIRONMENTS.map(|environment| case.deployed(&project, environment));
        let inline = || project.files().values().filter(|text| text.contains("name: RETRIES")).count();
        let (before, inline_before) = (deployed(), inline());
        let report: Value =
            serde_json::from_str(&project.run_in(folder, &format!("check --format=json {paths}")).out).unwrap();
        let promised = report["findings"].as_array().unwrap().iter().filter(|finding| finding["fix"] == "safe").count();

        let ran = project.run_in(folder, &format!("fix {paths}"));
        prop_assert!(ran.err.contains(&format!("Fixed {promised} finding")), "{promised} were promised: {}", ran.err);
        prop_assert_eq!(deployed(), before, "{}", ran.err);
        moved.set(moved.get() + usize::from(inline() < inline_before));
        withheld.set(withheld.get() + usize::from(ran.err.contains("[inline-env] was withheld")));
        Ok(())
    };
    TestRunner::new(config).run(&case(layouts), test).unwrap();
    assert!(moved.get() > 0 && withheld.get() > 0, "{moved:?} moves were made, and {withheld:?} withheld");
}

#[test]
fn in_plain_files() {
    use Layout::*;
    holds_for(&[Copies, SharedWorkload, SharedConfigMap, LinkedWorkload, LinkedConfigMap], 200);
}

#[test]
fn in_overlays() {
    if program("kustomize").is_some() {
        holds_for(&[Layout::Overlays], 24);
    }
}
