//! The `plimsoll` command: files and a terminal around `plimsoll-core`.

mod args;
mod atomic;
mod checkout;
mod commands;
mod inputs;
mod lock;
mod lsp;
mod output;
mod profiles;
mod prometheus;
mod repository;
mod shutdown;
mod walk;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use plimsoll_core::shell::Conclusion;

/// Reading YAML on several threads is mostly small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The exit codes, which are a public interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Clean = 0,
    /// Errors were found or are left.
    Findings = 1,
    /// Wrong use, a bad profile, I/O, or nothing to check.
    Trouble = 2,
}

impl From<Conclusion> for Exit {
    fn from(conclusion: Conclusion) -> Self {
        match conclusion {
            Conclusion::Passed => Self::Clean,
            Conclusion::Failed => Self::Findings,
            Conclusion::NoAgent => Self::Trouble,
        }
    }
}

fn main() -> ExitCode {
    let exit = run().unwrap_or_else(|error| {
        output::note(format_args!("error: {error:#}"));
        Exit::Trouble
    });
    ExitCode::from(exit as u8)
}

fn run() -> Result<Exit> {
    let _guard = shutdown::Guard::install().context("cannot watch for signals")?;
    commands::run_as_function().unwrap_or_else(|| commands::run(args::Cli::parse()))
}
