//! Runs a program with no shell, under limits of time, memory and output.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use crate::cleanup::{Running, Temporary};
use crate::memory;

/// How often a running program is measured.
const PATIENCE: Duration = Duration::from_millis(100);
/// For a program and all that it starts.
const MAX_MEMORY: u64 = 2 << 30;

pub(crate) struct Limits {
    pub time: Duration,
    pub output_bytes: u64,
}

pub(crate) enum Outcome {
    /// With its standard output.
    Succeeded(String),
    /// With its standard error.
    Failed(String),
    Stopped(Excess),
}

/// The limit that a program passed. It is worded to follow the program's name.
#[derive(Debug)]
pub(crate) enum Excess {
    Time(Duration),
    Memory,
}

impl fmt::Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(limit) => write!(f, "did not finish within {limit:?}"),
            Self::Memory => write!(f, "took more than {} GiB of memory", MAX_MEMORY >> 30),
        }
    }
}

pub(crate) fn run(command: &mut Command, input: &str, limits: &Limits) -> io::Result<Outcome> {
    // Files rather than pipes: nothing can block on a full pipe, or outlive the limit by holding one open.
    let (mut stdin, output, errors) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    // A program that is killed cannot remove its own temporary files, and kustomize keeps a chart's values in one.
    let scratch = Temporary::folder()?;
    command.env("TMPDIR", scratch.path()).stdin(stdin).stdout(output.try_clone()?).stderr(errors.try_clone()?);
    let (mut program, started) = (Running::start(command)?, Instant::now());

    let status = loop {
        let status = program.0.wait_timeout(PATIENCE.min(limits.time))?;
        if output.metadata()?.len().max(errors.metadata()?.len()) > limits.output_bytes {
            return Err(io::Error::other(format!("it printed more than {} MiB", limits.output_bytes >> 20)));
        }
        match status {
            Some(status) => break status,
            None if started.elapsed() >= limits.time => return Ok(Outcome::Stopped(Excess::Time(limits.time))),
            None if memory::used_by(program.0.id()) > Some(MAX_MEMORY) => return Ok(Outcome::Stopped(Excess::Memory)),
            None => {}
        }
    };
    drop(program);
    if status.success() {
        return io::read_to_string(rewound(output)?).map(Outcome::Succeeded);
    }
    let mut said = Vec::new();
    rewound(errors)?.read_to_end(&mut said)?;
    Ok(Outcome::Failed(String::from_utf8_lossy(&said).into()))
}

fn rewound(mut file: File) -> io::Result<File> {
    file.rewind().map(|()| file)
}
