//! Runs one build that core has asked for, in a temporary folder.

use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use plimsoll_core::MAX_FILE_BYTES;
use plimsoll_core::targets::{Build, BuildFailure, Content, Program};

use crate::cleanup::Temporary;
use crate::process::{self, Limits, Outcome};

const LIMITS: Limits = Limits { time: Duration::from_secs(60), output_bytes: MAX_FILE_BYTES as u64 };
/// Nothing can listen on port 0.
const DEAD_PROXY: &str = "http://127.0.0.1:0";
/// A build is a short run of a Go program, which otherwise spends a fifth of its time collecting garbage. The soft limit
/// keeps the garbage from counting toward the hard one, even when kustomize and Helm run together.
const GARBAGE_COLLECTION: [(&str, &str); 2] = [("GOGC", "400"), ("GOMEMLIMIT", "768MiB")];

/// What the build printed.
///
/// # Errors
/// Its program is not installed, or says why it failed, or passes a limit.
pub fn build(build: &Build) -> Result<String, BuildFailure> {
    build_from(build, &|path| path.into())
}

/// Likewise, for files that are not where their paths say, as those of an earlier revision. `locate` says where.
///
/// # Errors
/// As for [`build`].
pub fn build_from(build: &Build, locate: &dyn Fn(&str) -> PathBuf) -> Result<String, BuildFailure> {
    let commands: &[[&str; 2]] = match build.program {
        Program::Helm => &[["helm", "template"]],
        Program::Helmfile => &[["helmfile", "build"]],
        Program::Kustomize | Program::KustomizeWithHelm => &[["kustomize", "build"], ["kubectl", "kustomize"]],
    };
    let name = commands[0][0];
    let failed = |error: io::Error| BuildFailure::Failed(format!("cannot run {name}: {error}"));
    let folder =
        stage(build, locate).map_err(|error| BuildFailure::Failed(format!("cannot copy its files: {error}")))?;
    let root = folder.path().canonicalize().map_err(failed)?;
    for &[program, verb] in commands {
        match process::run(command(program, build, &root).arg(verb).args(&build.arguments), "", &LIMITS) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(failed(error)),
            Ok(Outcome::Succeeded(output)) if build.program == Program::Helm && build.may_use_network => {
                return Ok(crate::without_preamble(&output).into());
            }
            Ok(Outcome::Succeeded(output)) => return Ok(output),
            Ok(Outcome::Stopped(excess)) => return Err(BuildFailure::Failed(format!("{name} {excess}"))),
            Ok(Outcome::Failed(said)) => return Err(failure(&said, &root)),
        }
    }
    Err(BuildFailure::NotInstalled(name))
}

fn stage(build: &Build, locate: &dyn Fn(&str) -> PathBuf) -> io::Result<Temporary> {
    let folder = Temporary::folder()?;
    for (name, content) in build.files() {
        if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(io::Error::other(format!("{name} would lie outside the build's folder")));
        }
        match content {
            Content::CopyOf(original) => folder.write(name, fs::read(locate(original))?)?,
            Content::Bytes(bytes) => folder.write(name, bytes)?,
        }
    }
    Ok(folder)
}

fn command(program: &str, build: &Build, root: &Path) -> Command {
    let mut command = Command::new(program);
    // Helmfile's templates can read the environment, and with this set they cannot read files or run programs.
    if build.program == Program::Helmfile {
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).env("HOME", root);
        command.env("HELMFILE_DISABLE_INSECURE_FEATURES", "true").env("HELMFILE_UPGRADE_NOTICE_DISABLED", "true");
    }
    command
        .current_dir(root)
        .envs(GARBAGE_COLLECTION)
        .env("HELM_NO_PLUGINS", "1")
        .env("KUBECONFIG", root.join("none"))
        .env("GIT_TERMINAL_PROMPT", "0");
    // Core asks for no build that it knows to need a network. This stops what it cannot know of, such as a schema's `$ref`.
    if !build.may_use_network {
        command.envs(["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"].map(|name| (name, DEAD_PROXY)));
        command.env_remove("NO_PROXY").env_remove("no_proxy").env("GIT_ALLOW_PROTOCOL", "none");
    }
    command
}

fn failure(said: &str, root: &Path) -> BuildFailure {
    // kustomize before 5.8 asks Helm for its version in a way that Helm 4 refuses.
    match said.contains("unable to run: 'helm version") {
        true if said.contains("executable file not found") => BuildFailure::NotInstalled("helm"),
        true => BuildFailure::NotInstalled("kustomize"),
        false => BuildFailure::Failed(said.replace(&format!("{}/", root.display()), "")),
    }
}
