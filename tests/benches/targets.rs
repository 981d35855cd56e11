//! `plimsoll check` on overlays and charts, against the same builds run bare on the same cores, and against judging one change.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Instant;
use std::{fs, thread};

use plimsoll_tests::{median, plimsoll, root, run};

const ROUNDS: usize = 3;
const GO_DEFAULT: &str = "100";
const ENVIRONMENTS: [&str; 3] = ["dev", "staging", "prod"];

/// A repository, and the command line of each of its builds.
struct Fleet {
    folder: tempfile::TempDir,
    builds: Vec<Vec<String>>,
}

/// Copies a folder of `examples/gitops`, with another name for its agent.
fn copy(from: &Path, to: &Path, old: &str, new: &str) {
    fs::create_dir_all(to).expect("a folder");
    for entry in fs::read_dir(from).expect("the example").map(|entry| entry.expect("an entry")) {
        match fs::read_to_string(entry.path()) {
            Ok(text) => fs::write(to.join(entry.file_name()), text.replace(old, new)).expect("a file"),
            Err(_) => copy(&entry.path(), &to.join(entry.file_name()), old, new),
        }
    }
}

/// One agent in twenty has a fault, which all its environments share.
fn fleet(agents: usize, is_helm: bool) -> Fleet {
    let (example, folder) = (root().join("examples/gitops"), tempfile::tempdir().expect("a folder"));
    let mut builds = Vec::new();
    for number in 0..agents {
        let name = format!("agent-{number}");
        let own = folder.path().join(&name);
        let faulty = if is_helm {
            copy(&example.join("charts/researcher"), &own, "researcher", &name);
            // Builds of the same text would be run only once.
            let prod = fs::read_to_string(own.join("values-prod.yaml")).expect("a file");
            fs::write(own.join("values-staging.yaml"), prod.replace("prod", "staging")).expect("a file");
            own.join("values.yaml")
        } else {
            copy(&example.join("decomposer"), &own, "decomposer", &name);
            copy(&own.join("prod"), &own.join("staging"), "=prod", "=staging");
            own.join("base/deployment.yaml")
        };
        if number % 20 == 0 {
            fs::write(&faulty, fs::read_to_string(&faulty).expect("a file").replace("agents-sa", "admin"))
                .expect("a file");
        }
        let lines = ENVIRONMENTS.map(|environment| match is_helm {
            true => format!("helm template {name} {name} --namespace agents --values {name}/values-{environment}.yaml"),
            false => format!("kustomize build {name}/{environment}"),
        });
        builds.extend(lines.map(|line| line.split(' ').map(String::from).collect()));
    }
    Fleet { folder, builds }
}

/// Other teams' overlays, each deployed by a Flux Kustomization.
fn without_agents(services: usize) -> Fleet {
    let (folder, mut builds, mut definitions) = (tempfile::tempdir().expect("a folder"), Vec::new(), String::new());
    let write = |path: String, text: String| {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().expect("a folder")).and_then(|()| fs::write(path, text)).expect("a file");
    };
    for name in (0..services).map(|number| format!("shop-{number}")) {
        let pod =
            format!("{{metadata: {{labels: {{app: {name}}}}}, spec: {{containers: [{{name: a, image: 'shop:1'}}]}}}}");
        let spec = format!("{{selector: {{matchLabels: {{app: {name}}}}}, template: {pod}}}");
        write(
            format!("{name}/base/shop.yaml"),
            format!("apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}}}\nspec: {spec}\n"),
        );
        write(format!("{name}/base/kustomization.yaml"), "resources: [shop.yaml]\n".into());
        for environment in ENVIRONMENTS {
            let path = format!("{name}/{environment}");
            write(
                format!("{path}/kustomization.yaml"),
                format!("resources: [../base]\nnamespace: shop-{environment}\n"),
            );
            definitions += &format!(
                "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}-{environment}}}\n\
                 spec: {{path: {path}, sourceRef: {{kind: GitRepository, name: flux-system}}}}\n"
            );
            builds.push(vec!["kustomize".into(), "build".into(), path]);
        }
    }
    write("cluster/all.yaml".into(), definitions);
    Fleet { folder, builds }
}

fn check_without_agents(fleet: &Fleet) -> f64 {
    let start = Instant::now();
    let ran = run(plimsoll().args(["check", "--allow-empty"]).current_dir(&fleet.folder), "");
    assert!(ran.stdout.contains(&format!("{} skipped (no sign of an agent)", fleet.builds.len())), "{}", ran.stdout);
    start.elapsed().as_secs_f64()
}

/// `gogc` is how many percent the heap of a Go program grows between collections.
fn bare(fleet: &Fleet, gogc: &str) -> f64 {
    let (queue, start) = (Mutex::new(fleet.builds.iter()), Instant::now());
    let next = || queue.lock().expect("no thread has failed").next();
    let work = || {
        while let Some(line) = next() {
            let mut command = Command::new(&line[0]);
            command.args(&line[1..]).env("GOGC", gogc).current_dir(&fleet.folder).stdout(Stdio::null());
            assert!(command.status().expect("the builder runs").success());
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    start.elapsed().as_secs_f64()
}

fn check(fleet: &Fleet) -> f64 {
    let start = Instant::now();
    let ran = run(plimsoll().args(["check", "--namespace=agents"]).current_dir(&fleet.folder), "");
    let (seconds, targets) = (start.elapsed().as_secs_f64(), fleet.builds.len());
    assert!(ran.stdout.contains(&format!("Built {targets} targets")), "{}", ran.stdout);
    assert_eq!(ran.stdout.matches("error[service-account]").count(), (targets / ENVIRONMENTS.len()).div_ceil(20));
    seconds
}

/// `check`, `check --since` and `diff`, with one of the fleet's targets changed.
fn after_one_change(fleet: &Fleet, is_helm: bool) -> [f64; 3] {
    for line in ["init --quiet", "add --all", "-c user.name=a -c user.email=a@example.com commit --quiet --message=a"] {
        assert!(
            Command::new("git").args(line.split(' ')).current_dir(&fleet.folder).status().expect("git runs").success()
        );
    }
    let file =
        fleet.folder.path().join(if is_helm { "agent-7/values-prod.yaml" } else { "agent-7/prod/deployment.yaml" });
    fs::write(&file, fs::read_to_string(&file).expect("a file").replace("replicas: 3", "replicas: 4")).expect("a file");
    let time = |arguments: &[&str], expected: &str| {
        let start = Instant::now();
        let ran = run(plimsoll().args(arguments).arg("--namespace=agents").current_dir(&fleet.folder), "");
        assert!(ran.stdout.contains(expected), "{}", ran.stdout);
        start.elapsed().as_secs_f64()
    };
    let since = || time(&["check", "--since=HEAD"], "Built 1 target.");
    let rounds: Vec<_> =
        (0..ROUNDS).map(|_| [check(fleet), since(), time(&["diff", "HEAD"], "replicas: 3 to 4")]).collect();
    [0, 1, 2].map(|column| median(rounds.iter().map(|round| round[column]).collect()))
}

fn changes() {
    println!("| 1 of 300 targets changed | `check` | `check --since` | ratio | `diff` | ratio |");
    println!("| --- | --: | --: | --: | --: | --: |");
    for (what, is_helm) in [("overlays", false), ("charts", true)] {
        let [full, parts @ ..] = after_one_change(&fleet(100, is_helm), is_helm);
        let cells = parts.map(|part| format!("{part:.2} s | {:.3}", part / full));
        println!("| {what} | {full:.1} s | {} |", cells.join(" | "));
    }
}

fn main() {
    changes();
    if std::env::args().any(|argument| argument == "changes") {
        return;
    }
    println!(
        "| 100 agents in 3 environments | `check` | builds alone | ratio | with `GOGC=400` | ratio | a tenth | ratio |"
    );
    println!("| --- | --: | --: | --: | --: | --: | --: | --: |");
    for (what, is_helm) in [("overlays", false), ("charts", true)] {
        let (small, large) = (fleet(10, is_helm), fleet(100, is_helm));
        // They take turns, so that the machine's moods fall on all alike.
        let round = |_| [check(&large), bare(&large, GO_DEFAULT), bare(&large, "400"), check(&small)];
        let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
        let [ours, rivals @ ..] = [0, 1, 2, 3].map(|column| median(rounds.iter().map(|round| round[column]).collect()));
        let cells = rivals.map(|rival| format!("{rival:.1} s | {:.2}", ours / rival));
        println!("| {what} | {ours:.1} s | {} |", cells.join(" | "));
    }
    let others = without_agents(100);
    let rounds: Vec<_> = (0..ROUNDS).map(|_| [bare(&others, GO_DEFAULT), check_without_agents(&others)]).collect();
    let [bare, check] = [0, 1].map(|column| median(rounds.iter().map(|round| round[column]).collect()));
    println!("| overlays with no agent | {bare:.1} s | {check:.2} s | {:.3} | | |", check / bare);
}
