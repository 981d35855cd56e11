//! `plimsoll doctor`.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use plimsoll_core::doctor::{DoctorOptions, examine, plan};

use crate::args::{Doctor, ListFormat};
use crate::exit::Exit;
use crate::kubectl::Kubectl;
use crate::output::Notation;
use crate::{output, profiles};

pub fn run(args: &Doctor, profile: Option<&Path>) -> Result<Exit> {
    let (profile, _) = profiles::nearest(profile, Path::new("."))?;
    let kubectl = Kubectl::connect(&args.cluster)?;
    let (name, namespace, context) = (args.name.clone(), args.namespace.clone(), args.cluster.context.clone());
    let mut options = DoctorOptions { name, namespace, context, now: 0 };
    let snapshot = kubectl.read(&plan(&profile, &options))?;
    // A login may have taken a while.
    options.now = Timestamp::now().as_second();

    let checkup = examine(&snapshot, &profile, &options)?;
    match args.format {
        ListFormat::Text => output::print_styled(&output::doctor::text(&checkup, args.name.is_some()))?,
        ListFormat::Json => output::print_as(Notation::Json, &(serde_json::to_string_pretty(&checkup)? + "\n"))?,
    }
    Ok(if checkup.is_healthy() { Exit::Clean } else { Exit::Findings })
}
