//! How the command runs kubectl, with a script in its place.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::{Project, Ran};

const CONTEXT: &str = r#"case "$*" in *"config view"*) echo "https://cluster.invalid my context"; exit;; esac"#;
const EMPTY_CLUSTER: &str =
    r#"case "$*" in *--raw=/apis) echo '{"groups": []}';; *) echo '{"items": [], "metadata": {}}';; esac"#;
const LOGIN: &str = r#"[ -f token ] || { printf 'Code: ' >&2; read -r code; [ "$code" = 42 ] || exit 1; : > token; }"#;

/// Also gives the arguments of each run of kubectl, one run a line.
fn run_with(script: &[&str], line: &str, input: &str) -> (Ran, String) {
    let project = Project::new();
    project.write("bin/kubectl", &format!("#!/bin/sh\necho \"$*\" >> calls\n{}\n", script.join("\n")));
    fs::set_permissions(project.path("bin/kubectl"), fs::Permissions::from_mode(0o755)).unwrap();
    let ran = Project::finish(project.command(line).env("PATH", project.path("bin")), input);
    (ran, fs::read_to_string(project.path("calls")).unwrap_or_default())
}

fn failure_after(said: &str) -> String {
    let (ran, _) = run_with(&[CONTEXT, &format!("echo '{said}' >&2; exit 1")], "check --live", "");
    assert_eq!((ran.code, ran.err.lines().count()), (2, 1), "{}", ran.err);
    ran.err
}

#[test]
fn every_request_is_a_get_in_the_context_that_was_found() {
    let (ran, calls) = run_with(&[CONTEXT, EMPTY_CLUSTER], "check --live --allow-empty --context=other", "");
    assert_eq!(ran.code, 0, "{}", ran.err);
    let (first, rest) = calls.split_once('\n').unwrap();
    assert!(first.starts_with("--context=other config view"), "{first}");
    assert!(
        rest.lines().count() > 1 && rest.lines().all(|call| call.starts_with("--context=my context get ")),
        "{rest}"
    );
}

#[test]
fn a_namespace_picks_among_the_applications_and_moves_none() {
    let project = crate::gitops!();
    let application = project.read(crate::gitops::ARGO_HELM);
    project.remove("clusters").remove("decomposer").write("prod.yaml", &application);
    project
        .write("dev.yaml", &application.replace("prod", "dev").replace("namespace: agents", "namespace: agents-dev"));
    project.write("bin/kubectl", &format!("#!/bin/sh\n{CONTEXT}\n{EMPTY_CLUSTER}\n"));
    fs::set_permissions(project.path("bin/kubectl"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    let ran = Project::finish(project.command("diff --live --namespace agents-dev").env("PATH", path), "");
    assert!(ran.code == 0 && ran.err.contains("looked for 1 agent"), "{}", ran.err);
}

#[test]
fn no_kubectl_is_said_plainly() {
    let project = Project::new();
    let ran = Project::finish(project.command("report --live").env("PATH", project.path("k8s")), "");
    assert_eq!(
        (ran.code, &*ran.err),
        (2, "error: cannot read a cluster without kubectl; install it and put it on PATH\n")
    );
}

#[test]
fn nothing_is_requested_without_a_context() {
    let (ran, calls) =
        run_with(&["echo 'error: current-context must exist in order to minify' >&2; exit 1"], "check --live", "");
    assert!(ran.code == 2 && ran.err.contains("there is no current context"), "{}", ran.err);
    assert_eq!(calls.lines().count(), 1);
}

#[test]
fn a_login_plugin_that_fails_is_no_network_error() {
    let error = failure_after(
        "Unable to connect to the server: getting credentials: exec: executable az failed with exit code 1",
    );
    assert!(error.contains("log in again"), "{error}");
}

#[test]
fn an_unreachable_server_is_named_with_its_context() {
    let error = failure_after("Unable to connect to the server: dial tcp: i/o timeout");
    assert!(error.contains("context `my context`") && error.contains("i/o timeout"), "{error}");
}

#[test]
fn a_login_may_prompt_and_read_the_keyboard() {
    let (ran, _) = run_with(&[CONTEXT, LOGIN, EMPTY_CLUSTER], "check --live --allow-empty", "42\n");
    assert!(ran.code == 0 && ran.err.starts_with("Code: "), "{}", ran.err);
}

#[test]
fn a_login_may_prompt_as_early_as_the_look_at_the_kubeconfig() {
    let (ran, _) = run_with(&[LOGIN, CONTEXT, EMPTY_CLUSTER], "check --live --allow-empty", "42\n");
    assert!(ran.code == 0 && ran.err.starts_with("Code: "), "{}", ran.err);
}

#[test]
fn paths_are_refused_beside_live() {
    for line in ["check --live k8s", "report --live -"] {
        let (ran, calls) = run_with(&[], line, "");
        assert!(ran.code == 2 && ran.err.contains("'--live' cannot be used with '[PATH]...'"), "{}", ran.err);
        assert_eq!(calls, "");
    }
}

#[test]
fn a_context_is_refused_without_live() {
    let (ran, _) = run_with(&[], "check --context=prod", "");
    assert!(ran.code == 2 && ran.err.contains("--live"), "{}", ran.err);
}

#[test]
fn a_namespace_that_does_not_exist_never_passes() {
    let (ran, _) = run_with(&[CONTEXT, EMPTY_CLUSTER], "check --live --all -n typo", "");
    let error = "error: context `my context` has no namespace `typo`; correct --namespace or --context\n";
    assert_eq!((ran.code, &*ran.err), (2, error));
}

#[test]
fn a_context_is_not_ignored_beside_a_path() {
    for line in ["check --context=prod .", "report --context=prod --no-build"] {
        let (ran, _) = run_with(&[], line, "");
        assert!(ran.code == 2 && ran.err.contains("--live"), "{}", ran.err);
    }
}
