//! Other ways to read 1,000 agents, against `plimsoll check` on their plain folder.

mod fleet;

use std::path::Path;
use std::process::Command;

use plimsoll_tests::cost::Cost;
use plimsoll_tests::{Ran, plimsoll, require};

const AGENTS: usize = 1_000;
const ROUNDS: usize = 9;
const APPLICATION: &str = "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: fleet, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: agents}
  source: {repoURL: 'https://git.example/agents.git', path: fleet, directory: {recurse: true}}
";

/// A repository that holds only `fleet/`.
fn repository() -> tempfile::TempDir {
    let folder = tempfile::tempdir().expect("a folder");
    fleet::write_fleet(folder.path(), AGENTS);
    assert!(Command::new("git").args(["init", "--quiet"]).arg(folder.path()).status().expect("git").success());
    folder
}

fn run(command: &str, folder: &Path) -> (Cost, Ran) {
    Cost::of(plimsoll().arg(command), folder)
}

/// It must find each fault, and through a target only if there is one.
fn check(folder: &Path, has_target: bool) -> Cost {
    let (cost, ran) = run("check", folder);
    assert_eq!((ran.code, ran.stdout.matches("error[service-account]").count()), (Some(1), AGENTS / 20), "{ran:?}");
    assert_eq!(ran.stdout.contains("Built 1 target"), has_target, "{}", ran.stdout);
    cost
}

fn import(folder: &Path) -> Cost {
    let (cost, ran) = run("import", folder);
    assert_eq!(ran.ok().matches("\nkind: Agent\n").count(), AGENTS);
    cost
}

fn main() {
    require!("git", "time");
    let (plain, with_argo) = (repository(), repository());
    std::fs::write(with_argo.path().join("application.yaml"), APPLICATION).expect("a file");
    let round = || [check(plain.path(), false), check(with_argo.path(), true), import(plain.path())];
    let [folder, application, imported] = Cost::medians(ROUNDS, round);

    println!("| 1,000 agents | time | peak memory | time ratio | memory ratio |\n| --- | --: | --: | --: | --: |");
    for (what, cost) in [
        ("`check` on the plain folder", folder),
        ("`check` through one Argo CD directory Application", application),
        ("`import` of the plain folder", imported),
    ] {
        println!("| {what} | {cost} | {:.2} | {:.2} |", cost.seconds / folder.seconds, cost.mib / folder.mib);
    }
}
