//! Runs a program with no shell, under limits of time and output.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

/// How often a running program's output is measured.
const PATIENCE: Duration = Duration::from_millis(100);

pub(crate) struct Limits {
    pub time: Duration,
    pub output_bytes: u64,
}

pub(crate) enum Outcome {
    /// With its standard output.
    Succeeded(String),
    /// With its standard error.
    Failed(String),
    TimedOut,
}

pub(crate) fn run(command: &mut Command, input: &str, limits: &Limits) -> io::Result<Outcome> {
    // Files rather than pipes: nothing can block on a full pipe, or outlive the limit by holding one open.
    let (mut stdin, output, errors) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut child = command.stdin(stdin).stdout(output.try_clone()?).stderr(errors.try_clone()?).spawn()?;

    let started = Instant::now();
    let is_too_much =
        || Ok::<_, io::Error>(output.metadata()?.len().max(errors.metadata()?.len()) > limits.output_bytes);
    let mut status = None;
    while status.is_none() && started.elapsed() < limits.time && !is_too_much()? {
        status = child.wait_timeout(PATIENCE.min(limits.time))?;
    }
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    match status {
        _ if is_too_much()? => Err(io::Error::other(format!("it printed more than {} MiB", limits.output_bytes >> 20))),
        Some(status) if status.success() => io::read_to_string(rewound(output)?).map(Outcome::Succeeded),
        Some(_) => {
            let mut said = Vec::new();
            rewound(errors)?.read_to_end(&mut said)?;
            Ok(Outcome::Failed(String::from_utf8_lossy(&said).into()))
        }
        None => Ok(Outcome::TimedOut),
    }
}

fn rewound(mut file: File) -> io::Result<File> {
    file.rewind().map(|()| file)
}
