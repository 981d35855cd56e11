//! One module for each command.

mod check;
mod fix;
mod import;
mod policy;
mod render;
mod rules;

use anyhow::Result;
use clap::CommandFactory;

use crate::args::{Cli, Command};
use crate::{Exit, output};

pub fn run(Cli { command, profile }: Cli) -> Result<Exit> {
    let profile = profile.as_deref();
    match command {
        Command::Check(args) => check::run(&args, profile),
        Command::Fix(args) => fix::run(&args, profile),
        Command::Render(args) => render::run(&args, profile),
        Command::Init(args) => render::init(&args, profile),
        Command::Import(args) => import::run(&args, profile),
        Command::Rules { format } => rules::list(format, profile),
        Command::Explain { rule } => rules::explain(&rule),
        Command::Policy(args) => policy::run(args, profile),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "plimsoll", &mut script);
            output::print(script).map(|()| Exit::Clean)
        }
    }
}
