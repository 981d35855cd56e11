//! Build steps and generators that are too much for a shell script.

mod definitions;
mod docs;
mod fields;
mod fixtures;
mod licenses;
mod policy;
mod releases;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Parser;

/// The rule that only the command reports, since a browser cannot run kustomize or Helm.
const BUILD_RULE: &str = "build";

#[derive(Parser)]
enum Task {
    /// Build the Kubewarden module, with its metadata
    Policy { out: PathBuf },
    /// Write each rule's passing and failing example as a folder of files
    Fixtures { out: PathBuf },
    /// Print the schema's field table, given an API server's /openapi/v2 on standard input
    Fields,
    /// Write what differs between releases, given the swagger.json of each under a name such as 1.30.json
    Releases { documents: Vec<PathBuf> },
    /// Print the licences of other people's work in a package
    Licenses(licenses::Contents),
    /// Write the chart's CustomResourceDefinitions
    Definitions {
        /// Write nothing, and fail if one is stale
        #[arg(long)]
        check: bool,
    },
    /// Write the manual's reference pages
    Docs {
        /// The built command, for its help texts. Without it, their page is left as it is
        plimsoll: Option<PathBuf>,
        /// Write nothing, and fail if a page is stale
        #[arg(long)]
        check: bool,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Policy { out } => policy::build(&out),
        Task::Fixtures { out } => fixtures::write(&out),
        Task::Licenses(contents) => licenses::text(&contents).map(|text| print!("{text}")),
        Task::Releases { documents } => releases::generate(&documents),
        Task::Definitions { check } => definitions::generate(check),
        Task::Docs { plimsoll, check } => docs::generate(plimsoll.as_deref(), check),
        Task::Fields => fields::table(&serde_json::from_str(&std::io::read_to_string(std::io::stdin())?)?)
            .map(|table| print!("{table}")),
    }
}

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    path.parent().map(std::fs::create_dir_all).transpose()?;
    Ok(std::fs::write(path, contents)?)
}

/// Writes a generated file of the repository or, with `check`, fails if it differs.
fn keep_current(name: &str, text: &str, check: bool) -> Result<()> {
    let path = root().join(name);
    if !check {
        return write(&path, text);
    }
    ensure!(std::fs::read_to_string(path).is_ok_and(|old| old == text), "{name} is stale: run ./dev generate");
    Ok(())
}
