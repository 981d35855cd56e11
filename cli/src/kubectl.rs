//! Reads a cluster through the user's `kubectl`, so that every kind of login works. The cluster only ever gets `kubectl get`.

use std::io::{self, Read, Write};
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use plimsoll_core::live::{self, ApiFailure, ApiServer, ReadPlan, Snapshot};
use plimsoll_core::{one_line, redact_message};

use crate::args::ClusterArgs;

/// How many run at once.
const MAX_RUNNING: usize = 8;
const REQUEST_TIMEOUT: &str = "--request-timeout=120s";
/// How kubectl's own messages begin. What else comes on its standard error is from a login plugin, and is for the user.
const OWN_MESSAGES: [&str; 5] = ["Error from server", "error:", "Unable to connect", "The connection to", "Warning:"];

#[derive(Debug, thiserror::Error)]
pub enum KubectlError {
    #[error("cannot read a cluster without kubectl; install it and put it on PATH")]
    NotInstalled,
    #[error("cannot run kubectl: {0}")]
    NotRun(io::Error),
    #[error(
        "kubectl has no cluster to read ({0}); set KUBECONFIG, or choose one of `kubectl config get-contexts` with --context"
    )]
    NoContext(String),
    #[error(
        "the login for context `{context}` failed or has expired ({cause}); log in again, until `kubectl get pods` works"
    )]
    NotLoggedIn { context: String, cause: String },
    #[error("cannot read the cluster of context `{context}`: {failure}")]
    Unreachable { context: String, failure: ApiFailure },
}

/// The user's kubectl, held to one context.
///
/// A command makes one with [`connect`](Self::connect), and gives [`read`](Self::read) a plan that has its `--namespace`.
pub struct Kubectl {
    /// The name of the context, for messages.
    pub context: String,
    /// A login may want the terminal, so requests go one at a time until one has passed with no word from it.
    may_prompt: AtomicBool,
}

impl Kubectl {
    /// Finds the context in the kubeconfig.
    pub fn connect(args: &ClusterArgs) -> Result<Self, KubectlError> {
        let mut command = kubectl(args.context.as_deref());
        command.args([
            "config",
            "view",
            "--minify",
            "--output=jsonpath={.clusters[0].cluster.server} {.contexts[0].name}",
        ]);
        // The kubectl of Google's SDK logs in for every command, to ask for the server's version.
        let (output, _) = attend(&mut command).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => KubectlError::NotInstalled,
            _ => KubectlError::NotRun(cause),
        })?;
        if !output.status.success() {
            let said = last_message(&output.stderr);
            let is_unset = said.contains("current-context must exist");
            return Err(KubectlError::NoContext(if is_unset { "there is no current context".into() } else { said }));
        }
        match String::from_utf8_lossy(&output.stdout).trim_end().split_once(' ') {
            Some((server, context)) if !server.is_empty() => {
                Ok(Self { context: context.into(), may_prompt: true.into() })
            }
            _ => Err(KubectlError::NoContext("the context names no server".into())),
        }
    }

    /// Shows its progress on a terminal.
    pub fn read(&self, plan: &ReadPlan<'_>) -> Result<Snapshot, KubectlError> {
        let context = one_line(&self.context);
        live::read(plan, self).map_err(|failure| match failure {
            ApiFailure::NotLoggedIn(cause) => KubectlError::NotLoggedIn { context, cause },
            failure => KubectlError::Unreachable { context, failure },
        })
    }

    fn command(&self, path: &str) -> Command {
        let mut command = kubectl(Some(&self.context));
        command.args(["get", REQUEST_TIMEOUT]).arg(format!("--raw={path}"));
        command
    }

    fn get_attended(&self, path: &str) -> io::Result<Output> {
        let (output, has_prompted) = attend(&mut self.command(path))?;
        self.may_prompt.store(has_prompted, Ordering::Relaxed);
        Ok(output)
    }

    fn get_at_once(&self, paths: &[String]) -> Vec<Result<String, ApiFailure>> {
        let style = ProgressStyle::with_template("{spinner} Reading {msg} {pos}/{len}");
        let bar = ProgressBar::new(paths.len() as u64).with_message(one_line(&self.context));
        bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.enable_steady_tick(Duration::from_millis(100));
        let get = |path: &String| {
            let output = self.command(path).output();
            bar.inc(1);
            answer(output)
        };
        let answers = thread::scope(|scope| {
            let shares = paths.chunks(paths.len().div_ceil(MAX_RUNNING));
            let threads: Vec<_> =
                shares.map(|share| scope.spawn(|| share.iter().map(get).collect::<Vec<_>>())).collect();
            threads
                .into_iter()
                .flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        bar.finish_and_clear();
        answers
    }
}

impl ApiServer for Kubectl {
    fn get(&self, mut paths: &[String]) -> Vec<Result<String, ApiFailure>> {
        let mut answers = Vec::new();
        while let Some((path, rest)) = paths.split_first().filter(|_| self.may_prompt.load(Ordering::Relaxed)) {
            answers.push(answer(self.get_attended(path)));
            paths = rest;
        }
        if !paths.is_empty() {
            answers.extend(self.get_at_once(paths));
        }
        answers
    }
}

fn kubectl(context: Option<&str>) -> Command {
    let mut command = Command::new("kubectl");
    // With no server, kubectl takes this one, or else localhost:8080. It is no address, so nothing is sent.
    command.env("KUBERNETES_MASTER", "no server").stdin(Stdio::null());
    command.args(context.map(|context| format!("--context={context}")));
    command
}

/// Leaves the keyboard to a login plugin, and shows what that says as it comes. Also tells whether it said anything.
fn attend(command: &mut Command) -> io::Result<(Output, bool)> {
    let mut child = command.stdin(Stdio::inherit()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let stderr = child.stderr.take();
    thread::scope(|scope| {
        let relay = scope.spawn(|| stderr.map(relay_prompts).unwrap_or_default());
        let output = child.wait_with_output()?;
        let (stderr, has_prompted) = relay.join().unwrap_or_default();
        Ok((Output { stderr, ..output }, has_prompted))
    })
}

/// Gives all that came, and whether any of it was passed on. A prompt need not end its line.
fn relay_prompts(mut stderr: impl Read) -> (Vec<u8>, bool) {
    let (mut all, mut has_prompted, mut buffer) = (Vec::new(), false, [0; 8192]);
    while let Ok(length @ 1..) = stderr.read(&mut buffer) {
        all.extend(&buffer[..length]);
        let lines = buffer[..length].split_inclusive(|byte| *byte == b'\n');
        for line in lines.take_while(|line| !OWN_MESSAGES.iter().any(|own| line.starts_with(own.as_bytes()))) {
            has_prompted = true;
            let _ = io::stderr().write_all(line);
        }
    }
    (all, has_prompted)
}

fn answer(output: io::Result<Output>) -> Result<String, ApiFailure> {
    let output = output.map_err(|cause| ApiFailure::Unreachable(format!("cannot run kubectl: {cause}")))?;
    if output.status.success() {
        return String::from_utf8(output.stdout).map_err(|_| ApiFailure::Unreachable("the answer is not UTF-8".into()));
    }
    let said = last_message(&output.stderr);
    Err(if said.starts_with("Error from server (Forbidden)") {
        ApiFailure::Forbidden
    } else if said.starts_with("Error from server (NotFound)") {
        ApiFailure::NotFound
    } else if ["You must be logged in", "(Unauthorized)", "getting credentials"].iter().any(|it| said.contains(it)) {
        ApiFailure::NotLoggedIn(said)
    } else {
        ApiFailure::Unreachable(said)
    })
}

/// kubectl's reason for failing, as one line that may be shown.
fn last_message(stderr: &[u8]) -> String {
    let text = String::from_utf8_lossy(stderr);
    let own = OWN_MESSAGES
        .iter()
        .filter(|own| **own != "Warning:")
        .filter_map(|own| text.lines().rfind(|line| line.starts_with(own)))
        .next();
    let line = own
        .or_else(|| text.lines().rfind(|line| !line.trim().is_empty()))
        .unwrap_or("kubectl failed, and said nothing");
    one_line(&redact_message(line.trim_start_matches("error: ").trim()))
}
