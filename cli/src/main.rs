//! The `plimsoll` command: files and a terminal around `plimsoll-core`.

mod args;
mod atomic;
mod commands;
mod exit;
mod files;
mod git;
mod inputs;
mod kubectl;
mod lock;
mod lsp;
mod output;
mod profiles;
mod prometheus;
mod repository;
mod revision;
mod session;
mod shutdown;
mod surroundings;
mod walk;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;

use self::exit::Exit;

/// Reading YAML on several threads is mostly small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
