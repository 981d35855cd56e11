//! `plimsoll check` against itself on ten times the environments, the values files and the overlays of one agent.

use std::fs;
use std::path::Path;
use std::process::Command;

use plimsoll_tests::cost::{Cost, print_growth, print_growth_head};
use plimsoll_tests::{plimsoll, require, samples};
use serde_json::Value;
use tempfile::TempDir;

const ROUNDS: usize = 3;

/// A repository that has `size` of something.
struct Repository {
    folder: TempDir,
    size: usize,
}

impl Repository {
    fn new(size: usize) -> Self {
        Self { folder: TempDir::new().expect("a folder"), size }
    }

    fn write(&self, name: impl AsRef<Path>, text: &str) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().expect("a folder")).and_then(|()| fs::write(&path, text)).expect("a file");
    }

    /// Takes files from a folder of `examples/gitops`.
    fn copy(&self, from: &str, to: &str, names: &[&str]) {
        for name in names {
            self.write(Path::new(to).join(name), &samples::read(&format!("examples/gitops/{from}/{name}")));
        }
    }

    /// The cost of `check`, and its report.
    fn check(&self, options: &[&str]) -> (Cost, Value) {
        let mut command = plimsoll();
        command.args(["check", "--format=json", "--namespace=agents"]).args(options);
        let (cost, ran) = Cost::of(&command, self.folder.path());
        (cost, ran.json())
    }
}

/// How many items of one of the report's lists have this value under this key.
fn count(list: &Value, key: &str, value: &str) -> usize {
    list.as_array().expect("a list").iter().filter(|item| item[key] == value).count()
}

/// One environment in twenty has a fault of its own.
fn environments(size: usize) -> Repository {
    let head = "apiVersion: plimsoll.dev/v1alpha1\nkind: Agent\nmetadata:\n  name: one\nspec:\n  role: planner\n";
    let environment = |number| {
        let key = if number % 20 == 0 { "DB_PASSWORD" } else { "INDEX" };
        format!("    env-{number}: {{config: {{{key}: not-real-{number}}}}}\n")
    };
    let (repository, environments) = (Repository::new(size), (0..size).map(environment).collect::<String>());
    repository.write("agent.yaml", &format!("{head}  environments:\n{environments}"));
    repository
}

fn check_environments(repository: &Repository) -> Cost {
    let (cost, report) = repository.check(&[]);
    assert_eq!(count(&report["findings"], "rule", "config-secret"), repository.size / 20, "{report}");
    cost
}

/// One values file in twenty has a fault of its own.
fn values_files(size: usize) -> Repository {
    let repository = Repository::new(size);
    repository.copy("charts/researcher", "chart", &["Chart.yaml", "values.yaml"]);
    let templates = ["_helpers.tpl", "configmap.yaml", "deployment.yaml", "service.yaml"];
    repository.copy("charts/researcher/templates", "chart/templates", &templates);
    for number in 0..size {
        let account = if number % 20 == 0 { "admin" } else { "agents-sa" };
        let values = format!("environment: env-{number}\nserviceAccount: {account}\n");
        repository.write(format!("chart/values-{number}.yaml"), &values);
    }
    repository
}

fn check_values_files(repository: &Repository) -> Cost {
    let (cost, report) = repository.check(&[]);
    assert_eq!(count(&report["targets"], "status", "built"), repository.size, "{report}");
    assert_eq!(count(&report["findings"], "rule", "service-account"), repository.size / 20, "{report}");
    cost
}

/// With no build, Helm's time and memory do not hide plimsoll's own.
fn find_values_files(repository: &Repository) -> Cost {
    let (cost, report) = repository.check(&["--no-build", "--allow-empty"]);
    assert_eq!(count(&report["targets"], "status", "not-built"), repository.size, "{report}");
    cost
}

/// Each overlay includes the one before it and patches the Deployment. The first brings in a fault.
fn chain(size: usize) -> Repository {
    let repository = Repository::new(size);
    let base = ["kustomization.yaml", "config.env", "deployment.yaml", "service.yaml"];
    repository.copy("decomposer/base", "layer-0", &base);
    let head = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: decomposer, namespace: agents}\nspec:\n";
    for number in 1..=size {
        let change = match number {
            1 => "template: {spec: {serviceAccountName: admin}}".into(),
            _ => format!("replicas: {number}"),
        };
        let kustomization = format!("resources: [../layer-{}]\npatches: [{{path: patch.yaml}}]\n", number - 1);
        repository.write(format!("layer-{number}/kustomization.yaml"), &kustomization);
        repository.write(format!("layer-{number}/patch.yaml"), &format!("{head}  {change}\n"));
    }
    repository
}

fn check_chain(repository: &Repository) -> Cost {
    let (cost, report) = repository.check(&[]);
    assert_eq!(count(&report["targets"], "status", "built"), 1, "{report}");
    assert_eq!(count(&report["findings"], "file", "layer-1/patch.yaml"), 1, "{report}");
    cost
}

fn build_chain(repository: &Repository) -> Cost {
    let mut kustomize = Command::new("kustomize");
    kustomize.args(["build", &format!("layer-{}", repository.size)]);
    let (cost, ran) = Cost::of(&kustomize, repository.folder.path());
    assert!(ran.ok().contains(&format!("replicas: {}\n", repository.size)));
    cost
}

fn row(what: &str, size: usize, write: fn(usize) -> Repository, measure: fn(&Repository) -> Cost) {
    let repositories = [write(size), write(10 * size)];
    print_growth(&format!("{size} {what}"), Cost::medians(ROUNDS, || repositories.each_ref().map(measure)));
}

fn main() {
    require!("helm", "kustomize", "time");
    print_growth_head("checking");
    row("environments of one Agent", 100, environments, check_environments);
    row("values files of one chart", 20, values_files, check_values_files);
    row("values files of one chart, with `--no-build`", 100, values_files, find_values_files);
    row("overlays in a chain", 20, chain, check_chain);
    row("overlays in a chain, by kustomize alone", 20, chain, build_chain);
}
