//! `plimsoll check` against conftest on a fleet, and against itself on one ten times the size.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use plimsoll_core::{Agent, NoHelm, Profile, RenderOptions, render};
use plimsoll_tests::{median, plimsoll, root, run};

/// Writes `fleet/agent-N/k8s/` and `stream.yaml`. One agent in twenty has a fault that both tools find.
fn write_fleet(folder: &Path, agents: usize) {
    let mut agent = Agent::new("name-0", "planner");
    agent.spec.model_name = Some("gpt-4o".into());
    agent
        .spec
        .secrets
        .extend(["API_KEY", "ENDPOINT"].map(|name| (format!("AZURE_OPENAI_{name}"), name.to_lowercase())));
    let files = render(&agent, &Profile::default(), &RenderOptions::default(), &NoHelm).expect("it renders").files;
    let mut stream = String::new();
    for number in 0..agents {
        let k8s = folder.join(format!("fleet/agent-{number}/k8s"));
        std::fs::create_dir_all(&k8s).expect("a folder");
        for file in &files {
            let text = file
                .text
                .replace("name-0", &format!("agent-{number}"))
                .replace("agents-sa", if number % 20 == 0 { "default" } else { "agents-sa" });
            std::fs::write(k8s.join(&file.name), &text).expect("a file");
            stream.extend(["---\n", &text]);
        }
    }
    std::fs::write(folder.join("stream.yaml"), stream).expect("a file");
}

/// The median seconds and peak MiB of a command that must find each fault.
fn measure(command: &Command, folder: &Path, agents: usize, rounds: usize) -> (f64, f64) {
    let mut timed = Command::new("/usr/bin/time");
    timed.args(["--format=%M", "--"]).arg(command.get_program()).args(command.get_args()).current_dir(folder);
    let samples = (0..rounds).map(|_| {
        let start = Instant::now();
        let ran = run(&mut timed, "");
        let seconds = start.elapsed().as_secs_f64();
        let faults = ran
            .stdout
            .lines()
            .filter(|line| line.contains("error[service-account]") || line.contains("service-account:"))
            .count();
        assert_eq!((ran.code, faults), (Some(1), agents / 20), "{}", ran.stderr);
        (
            seconds,
            ran.stderr.lines().last().and_then(|kib| kib.parse::<f64>().ok()).expect("GNU time's figure") / 1024.0,
        )
    });
    let (seconds, memory) = samples.unzip();
    (median(seconds), median(memory))
}

fn main() {
    let [small, large] = [1_000, 10_000].map(|agents| {
        let folder = tempfile::tempdir().expect("a folder");
        write_fleet(folder.path(), agents);
        folder
    });
    let row = |what: &str, (seconds, memory): (f64, f64), ratio: String| {
        println!("| {what} | {:.0} ms | {memory:.0} MiB | {ratio} |", seconds * 1000.0);
    };
    println!("| run | time | peak memory | ratio |\n| --- | --: | --: | --- |");

    let mut conftest = Command::new("conftest");
    conftest
        .args(["test", "--namespace=standard", "--policy"])
        .arg(root().join("tests/benches/baseline/standard.rego"))
        .arg("fleet");
    let theirs = measure(&conftest, small.path(), 1_000, 3);
    row("conftest, 1,000 agents in folders", theirs, String::new());
    for (path, layout) in [("fleet", "in folders"), ("stream.yaml", "in one stream")] {
        let ours = measure(plimsoll().args(["check", path]), small.path(), 1_000, 15);
        let tenfold = measure(plimsoll().args(["check", path]), large.path(), 10_000, 7);
        let speed_up =
            if path == "fleet" { format!("{:.0} times as fast as conftest", theirs.0 / ours.0) } else { String::new() };
        row(&format!("plimsoll, 1,000 agents {layout}"), ours, speed_up);
        row(
            &format!("plimsoll, 10,000 agents {layout}"),
            tenfold,
            format!("{:.1} times the time for 1,000", tenfold.0 / ours.0),
        );
    }
}
