//! A build that is interrupted, or that passes a limit, leaves no program running and no file behind.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::editor::client::Client;
use crate::gitops::program;
use crate::{Project, WORKLOAD};

const ENDLESS: &str = "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}";
/// Holds 100 MB more at each step, up to 4 GB.
const GREEDY: &str =
    r#"{{ $all := list }}{{ range until 40 }}{{ $all = append $all (repeat 100000000 "x") }}{{ end }}"#;

/// An agent's chart with one more template, and the folder for the command's temporary files.
fn chart_with(template: &str) -> (Project, tempfile::TempDir) {
    let project = Project::new();
    project.write("chart/Chart.yaml", "{apiVersion: v2, name: decomposer, version: 1.0.0}\n");
    project
        .write("chart/templates/deployment.yaml", &project.read(WORKLOAD))
        .write("chart/templates/more.yaml", template);
    fs::remove_dir_all(project.path("k8s")).unwrap();
    (project, tempfile::tempdir().unwrap())
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// The processes that run `helm template` in a build's folder.
fn helms_in(temporary: &Path) -> usize {
    let is_helm = |process: &&PathBuf| {
        fs::read_link(process.join("cwd")).is_ok_and(|folder| folder.starts_with(temporary))
            && fs::read_to_string(process.join("cmdline")).is_ok_and(|line| line.contains("helm\0template\0"))
    };
    entries("/proc".as_ref()).iter().filter(is_helm).count()
}

/// Only a test that fails waits to the end.
#[track_caller]
fn wait_until(holds: impl Fn() -> bool) {
    let mut tries = (0..3000).inspect(|_| std::thread::sleep(Duration::from_millis(10)));
    assert!(tries.any(|_| holds()));
}

fn send(signal: i32, to: &Child) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", to.id())]).status().unwrap().success());
}

#[track_caller]
fn assert_nothing_is_left(temporary: &Path) {
    assert_eq!(entries(temporary), [] as [PathBuf; 0]);
    wait_until(|| helms_in(temporary) == 0);
}

fn interrupt(project: &Project, temporary: &Path, signal: i32) {
    // A test that is run in the background inherits an ignored SIGINT.
    let mut command = Command::new("env");
    command.args(["--default-signal", env!("CARGO_BIN_EXE_plimsoll"), "check"]).current_dir(&project.0);
    let check = command.env("TMPDIR", temporary).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| helms_in(temporary) > 0);
    for folder in entries(temporary) {
        assert_eq!(fs::metadata(folder).unwrap().permissions().mode() & 0o777, 0o700);
    }
    send(signal, &check);
    let ended = check.wait_with_output().unwrap();
    assert_eq!((ended.status.signal(), ended.stdout, ended.stderr), (Some(signal), vec![], vec![]));
    assert_nothing_is_left(temporary);
}

#[test]
fn a_signal_ends_helm_and_then_the_command() {
    let Some(_) = program("helm") else { return };
    let (project, temporary) = chart_with(ENDLESS);
    for signal in [1, 2, 15] {
        interrupt(&project, temporary.path(), signal);
    }
}

#[test]
fn a_signal_ends_the_helm_that_kustomize_started() {
    let (Some(_), Some(_)) = (program("helm"), program("kustomize")) else { return };
    let (project, temporary) = chart_with(ENDLESS);
    project.write("chart/values.yaml", "{}");
    project.write("kustomization.yaml", "helmGlobals: {chartHome: .}\nhelmCharts: [{name: chart, releaseName: a}]\n");
    interrupt(&project, temporary.path(), 15);
}

#[test]
fn a_signal_that_the_caller_ignores_stays_ignored() {
    let Some(_) = program("helm") else { return };
    let (project, temporary) = chart_with(ENDLESS);
    let mut command = Command::new("nohup");
    command.args([env!("CARGO_BIN_EXE_plimsoll"), "check"]).current_dir(&project.0).env("TMPDIR", temporary.path());
    let mut check = command.stdin(Stdio::null()).stdout(Stdio::null()).spawn().unwrap();
    wait_until(|| helms_in(temporary.path()) > 0);
    send(1, &check);
    send(15, &check);
    assert_eq!(check.wait().unwrap().signal(), Some(15));
}

#[test]
fn a_signal_removes_the_files_that_were_staged() {
    let project = Project::new();
    project.write("a.yaml", "{apiVersion: plimsoll.dev/v1alpha1, kind: Agent, metadata: {name: a}, spec: {role: r}}");
    // With nobody reading a full standard error, the command stops after its first file, while the second is staged.
    let (_reader, mut full) = std::os::unix::net::UnixStream::pair().unwrap();
    full.set_nonblocking(true).unwrap();
    while std::io::Write::write(&mut full, b" ").is_ok() {}
    full.set_nonblocking(false).unwrap();
    let mut render = project.command("render a.yaml --out a").stderr(std::os::fd::OwnedFd::from(full)).spawn().unwrap();
    wait_until(|| project.path("a/configmap.yaml").exists());
    assert_eq!(entries(&project.path("a")).len(), 2);
    send(15, &render);
    assert_eq!(render.wait().unwrap().signal(), Some(15));
    assert_eq!(entries(&project.path("a")), [project.path("a/configmap.yaml")]);
}

#[test]
fn the_language_server_leaves_nothing_when_it_exits() {
    let Some(_) = program("helm") else { return };
    let (project, temporary) = chart_with(ENDLESS);
    let mut client =
        Client::start(project.command("lsp").env("TMPDIR", temporary.path()), project.0.path(), &json!({}));
    client.open("chart/templates/more.yaml", ENDLESS);
    wait_until(|| helms_in(temporary.path()) > 0);
    client.request("shutdown", &Value::Null);
    client.notify("exit", &Value::Null);
    assert!(client.server.wait().unwrap().success());
    assert_nothing_is_left(temporary.path());
}

#[test]
fn a_chart_that_takes_too_much_memory_is_refused() {
    let Some(_) = program("helm") else { return };
    let (project, temporary) = chart_with(&format!("{GREEDY}{ENDLESS}"));
    project.write("agents/plimsoll.yaml", "traits: {type: {stateless: {chart: {name: ../chart}}}}");
    project.write(
        "agents/a.yaml",
        "{apiVersion: plimsoll.dev/v1alpha1, kind: Agent, metadata: {name: a}, spec: {role: r}}",
    );
    for line in ["check chart", "render agents/a.yaml"] {
        let ran = project.command(line).env("TMPDIR", temporary.path()).output().unwrap();
        let said = String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap();
        assert!(said.contains("helm took more than 2 GiB of memory"), "{said}");
        assert_eq!(ran.status.code(), Some(1));
        assert_nothing_is_left(temporary.path());
    }
}
