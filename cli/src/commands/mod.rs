//! One module for each command.

mod check;
mod diff;
mod doctor;
mod drift;
mod fix;
mod import;
mod init;
mod live;
mod policy;
mod profile;
mod render;
mod report;
mod rules;
mod schema;
mod size;

use std::io::IsTerminal;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use plimsoll_core::render::is_resource_list;

use crate::args::{Cli, Command};
use crate::exit::Exit;
use crate::{files, lsp, output};

pub fn run(Cli { command, profile }: Cli) -> Result<Exit> {
    let profile = profile.as_deref();
    match command {
        Command::Check(args) => check::run(&args, profile),
        Command::Fix(args) => fix::run(&args, profile),
        Command::Diff(args) => diff::run(&args, profile),
        Command::Report(args) => report::run(&args, profile),
        Command::Doctor(args) => doctor::run(&args, profile),
        Command::Size(args) => size::run(&args, profile),
        Command::Render(args) => render::run(&args, profile),
        Command::Init(args) => init::run(&args, profile),
        Command::Import(args) => import::run(&args, profile),
        Command::Rules { format } => rules::list(format, profile),
        Command::Explain { rule } => rules::explain(&rule, profile),
        Command::Profile(args) => profile::run(&args, profile),
        Command::Policy(args) => policy::run(args, profile),
        Command::Schema { document } => schema::run(document, profile),
        Command::Lsp(args) => lsp::run(args, profile),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "plimsoll", &mut script);
            output::print(script).map(|()| Exit::Clean)
        }
    }
}

/// kustomize runs an exec function with no arguments. `None` unless this is such a call.
pub fn run_as_function() -> Option<Result<Exit>> {
    if std::env::args_os().len() > 1 || std::io::stdin().is_terminal() {
        return None;
    }
    let source = files::read_text(files::STDIN.as_ref()).ok().filter(|source| is_resource_list(&source.text))?;
    let Command::Render(args) = Cli::parse_from(["plimsoll", "render", files::STDIN]).command else { return None };
    Some(render::run_on(&source, &args, None))
}
