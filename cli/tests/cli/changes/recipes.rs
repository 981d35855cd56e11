//! The recipes that comment on a pull request, each in the kind of clone that its service makes.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::{CONFIG, Project, WORKLOAD};

/// The branch `feature` scales the agent, `main` has since changed a setting, and `merged` has both.
fn pull_request() -> Project {
    let origin = Project::new();
    origin.commit().git("branch feature");
    origin.edit(CONFIG, "INFO", "DEBUG").commit().git("checkout --quiet feature");
    origin.edit(WORKLOAD, "replicas: 1", "replicas: 2").commit().git("checkout --quiet -b merged main");
    origin.git("merge --quiet --no-edit feature");
    origin.git("config uploadpack.allowAnySHA1InWant true");
    origin
}

/// Runs the lines at `pointers` in a clone. `poster` stands in for the program that posts, and prints the file that it is given.
fn comment(origin: &Project, example: &str, pointers: &[&str], clone: &str, poster: [&str; 2], base: &str) -> String {
    let pipeline = std::fs::read_to_string(format!("{}/../examples/ci/{example}.yml", env!("CARGO_MANIFEST_DIR")));
    let pipeline: Value = serde_yaml::from_str(&pipeline.unwrap()).unwrap();
    let lines: Vec<_> = pointers.iter().map(|pointer| pipeline.pointer(pointer).unwrap().as_str().unwrap()).collect();
    origin.git(&format!("clone --quiet {clone} file://{} clone", origin.path("").display()));
    let program = format!("bin/{}", poster[0]);
    origin.write(&program, &format!("#!/bin/sh\n{}\n", poster[1]));
    std::fs::set_permissions(origin.path(&program), PermissionsExt::from_mode(0o755)).unwrap();

    let binaries = Path::new(env!("CARGO_BIN_EXE_plimsoll")).parent().unwrap();
    let path = format!("{}:{}:{}", origin.path("bin").display(), binaries.display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("/bin/sh");
    shell.args(["-ec", &lines.join("\n")]).current_dir(origin.path("clone")).env_clear().env("PATH", path);
    shell.env("RUNNER_TEMP", origin.path("")).env("GITHUB_STEP_SUMMARY", origin.path("summary.md"));
    let ran = Project::finish(shell.env("CI_MERGE_REQUEST_DIFF_BASE_SHA", base), "");
    assert_eq!(ran.code, 0, "{}", ran.err);
    ran.out
}

#[test]
fn github_gets_what_the_pull_request_changes() {
    let (origin, steps) = (pull_request(), ["/jobs/diff/steps/2/run", "/jobs/diff/steps/3/run"]);
    let posted = comment(&origin, "github-comment", &steps, "--depth=2 --branch=merged", ["gh", r#"cat "$5""#], "");
    assert!(posted.contains("replicas: `1` to `2`") && !posted.contains("LOG_LEVEL"), "{posted}");
    assert_eq!(origin.read("summary.md"), posted);
}

#[test]
fn gitlab_gets_what_the_merge_request_changes() {
    let (origin, script) = (pull_request(), [0, 1, 2, 3].map(|line| format!("/plimsoll-diff/script/{line}")));
    let (base, curl) = (origin.git("merge-base main feature"), ["curl", r#"cat "${9#body@}""#]);
    let lines = script.each_ref().map(String::as_str);
    let posted = comment(&origin, "gitlab-comment", &lines, "--depth=1 --branch=feature", curl, base.trim());
    assert!(posted.contains("replicas: `1` to `2`") && !posted.contains("LOG_LEVEL"), "{posted}");
}
