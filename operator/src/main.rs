use std::process::ExitCode;

use clap::Parser;
use plimsoll_operator::Options;

fn main() -> ExitCode {
    match plimsoll_operator::run(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
