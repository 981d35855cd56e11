//! Build steps and generators that are too much for a shell script.

mod fixtures;
mod policy;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Build the Kubewarden module, with its metadata
    Policy { out: PathBuf },
    /// Write each rule's passing and failing example as a folder of files
    Fixtures { out: PathBuf },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Policy { out } => policy::build(&out),
        Task::Fixtures { out } => fixtures::write(&out),
    }
}

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    path.parent().map(std::fs::create_dir_all).transpose()?;
    Ok(std::fs::write(path, contents)?)
}
