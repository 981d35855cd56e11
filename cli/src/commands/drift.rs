//! `plimsoll diff --live`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use plimsoll_core::drift::{DriftScope, Intended};
use plimsoll_core::one_line;
use plimsoll_core::session::SessionOptions;

use crate::args::{Diff, Inputs};
use crate::exit::Exit;
use crate::kubectl::Kubectl;
use crate::output::changes::Against;
use crate::output::count;
use crate::{output, session};

pub fn run(args: &Diff, profile: Option<&Path>) -> Result<Exit> {
    let inputs = Inputs { paths: paths(args)?, ..args.inputs.clone() };
    let kubectl = Kubectl::connect(&args.cluster)?;
    let mut options = SessionOptions { build: args.building.options(), ..SessionOptions::default() };
    // Here `--namespace` picks among the targets, so it must not move them.
    options.check.targets_keep_namespace = true;
    let verdict = session::open_with(&inputs, profile, options)?.0.judge()?;
    let is_partial = inputs.paths != [Path::new(".")] || !inputs.selection.exclude.is_empty();
    let scope =
        DriftScope { environments: args.environment.clone(), namespace: inputs.selection.namespace, is_partial };
    let intended = Intended::choose(&verdict, scope)?;
    let snapshot = kubectl.read(&intended.plan())?;
    let drift = intended.compare(&snapshot);
    output::changes::print(&drift.report, Against::Cluster(&kubectl.context), args.format)?;

    let elsewhere = match intended.agents_elsewhere() {
        0 => String::new(),
        agents => format!(", and left out {agents} that only other environments or targets have"),
    };
    let strays = match args.inputs.selection.namespace {
        _ if is_partial => "; agents that are not in these files were not looked for",
        None if !snapshot.is_cluster_wide() => "; the other namespaces could not be searched for agents",
        _ => "",
    };
    output::note(format_args!("note: looked for {}{elsewhere}{strays}", count(intended.agents(), "agent")));
    Ok(if args.exit_code && drift.is_found { Exit::Findings } else { Exit::Clean })
}

/// With no revision, the word that stands in its place is the first path.
fn paths(args: &Diff) -> Result<Vec<PathBuf>> {
    let Some(first) = &args.revision else { return Ok(args.inputs.paths.clone()) };
    ensure!(
        first == crate::files::STDIN || Path::new(first).exists(),
        "there is no path {}, and --live takes no revision: it compares the files as they are",
        one_line(first)
    );
    // `.` is what the other paths are if there are none.
    let others = args.inputs.paths.iter().filter(|_| args.inputs.paths != [Path::new(".")]);
    Ok([PathBuf::from(first)].into_iter().chain(others.cloned()).collect())
}
