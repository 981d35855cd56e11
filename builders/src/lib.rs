//! Runs the real `helm` and `kustomize`: with no shell, and under limits of time, memory and output.

mod build;
mod cleanup;
mod memory;
mod process;

use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use plimsoll_core::{ChartRequest, Helm, HelmError, one_line};
/// For plimsoll's own command. It may change in any release.
#[doc(hidden)]
pub use {build::build, build::build_from, cleanup::Temporary, cleanup::shut_down};

use self::process::{Excess, Limits, Outcome};

/// More output than any agent's objects could be, given that etcd holds about 1.5 MiB for each.
const MAX_OUTPUT: u64 = 16 << 20;

/// Renders the chart of an Agent's type, with its values on standard input. Helm may take 2 GiB of memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HelmCommand {
    /// Default: `helm`, on `PATH`.
    pub program: PathBuf,
    /// Where a chart's relative path starts: the profile's folder.
    pub folder: PathBuf,
    /// Default: 30 seconds.
    pub time_limit: Duration,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("cannot run {}: {cause}{}", .program.display(), advice(.cause))]
    NotRun { program: PathBuf, cause: io::Error },
    /// With its standard error.
    #[error("helm failed: {}", one_line(.0.trim()))]
    Failed(String),
    #[error("helm {0}")]
    Stopped(Excess),
}

fn advice(cause: &io::Error) -> &'static str {
    if cause.kind() == io::ErrorKind::NotFound { "; install Helm and put it on PATH" } else { "" }
}

impl HelmCommand {
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { program: "helm".into(), folder: folder.into(), time_limit: Duration::from_secs(30) }
    }

    fn run(&self, request: &ChartRequest) -> Result<String, Failure> {
        let chart = &request.chart;
        let mut command = Command::new(&self.program);
        command
            .args(["template", "--no-hooks", "--skip-tests", "--values=-"])
            .arg(format!("--namespace={}", request.namespace));
        command.args(chart.repo.iter().map(|repo| format!("--repo={repo}")));
        command.args(chart.version.iter().map(|version| format!("--version={version}")));
        command.args(["--", &request.release, &chart.name]).current_dir(self.folder.join("."));

        let limits = Limits { time: self.time_limit, output_bytes: MAX_OUTPUT };
        let outcome = process::run(&mut command, &plimsoll_core::to_yaml(&request.values), &limits);
        match outcome.map_err(|cause| Failure::NotRun { program: self.program.clone(), cause })? {
            Outcome::Succeeded(output) if chart.name.starts_with("oci://") => Ok(without_preamble(&output).into()),
            Outcome::Succeeded(output) => Ok(output),
            Outcome::Failed(said) => Err(Failure::Failed(said)),
            Outcome::Stopped(excess) => Err(Failure::Stopped(excess)),
        }
    }
}

/// Helm prints what it fetches on standard output, before the first document.
fn without_preamble(output: &str) -> &str {
    if output.starts_with("---") { output } else { output.find("\n---").map_or("", |start| &output[start + 1..]) }
}

impl Helm for HelmCommand {
    fn template(&self, request: &ChartRequest) -> Result<String, HelmError> {
        Ok(self.run(request)?)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use plimsoll_core::{Agent, Profile, RenderOptions, chart_request};

    use super::*;

    /// The real Helm is run by the end-to-end tests. These need one that misbehaves.
    #[test]
    fn arguments_stay_arguments_and_time_is_limited() {
        let folder = tempfile::tempdir().unwrap();
        let profile = Profile::parse("traits: {type: {stateless: {chart: {name: 'a b; $(c)'}}}}").unwrap();
        let request = chart_request(&Agent::new("a", "r"), &profile, &RenderOptions::default()).unwrap().unwrap();
        let mut helm = HelmCommand::new(folder.path());
        helm.program = folder.path().join("helm");
        assert!(helm.template(&request).unwrap_err().to_string().contains("install Helm"));

        let mut run = |script: &str, time_limit| {
            std::fs::write(&helm.program, format!("#!/bin/sh\n{script}")).unwrap();
            std::fs::set_permissions(&helm.program, std::fs::Permissions::from_mode(0o755)).unwrap();
            helm.time_limit = time_limit;
            helm.template(&request).map_err(|error| error.to_string())
        };
        assert_eq!(run(r#"printf %s "$8""#, Duration::from_secs(60)).as_deref(), Ok("a b; $(c)"));
        assert_eq!(run("exec sleep 600", Duration::from_millis(50)).unwrap_err(), "helm did not finish within 50ms");
        assert!(run("exec yes", Duration::from_secs(60)).unwrap_err().ends_with("it printed more than 16 MiB"));
    }
}
