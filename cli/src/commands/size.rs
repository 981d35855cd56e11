//! `plimsoll size`.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use indicatif::ProgressBar;
use plimsoll_core::sizing::{SizingOptions, advise};

use super::report::{explain_nothing, read_fleet};
use crate::args::{ListFormat, Size};
use crate::exit::Exit;
use crate::output;
use crate::output::Notation;
use crate::prometheus::Prometheus;

pub fn run(args: &Size, profile: Option<&Path>) -> Result<Exit> {
    let prometheus = Prometheus::new(&args.prometheus, Duration::from_secs(args.timeout))?;
    let fleet = read_fleet(&args.inputs, &args.building, profile, None)?;
    if fleet.may_lack_agents() {
        output::note(
            "note: something could not be read or built, so agents may be missing; `plimsoll report` says what",
        );
    }
    if fleet.agents.is_empty() {
        return Ok(explain_nothing(&fleet));
    }

    let options =
        SizingOptions { window: args.window, environment: args.environment.clone(), labels: args.label.clone() };
    let spinner = ProgressBar::new_spinner().with_message("Asking Prometheus");
    spinner.enable_steady_tick(Duration::from_millis(100));
    let sizing = advise(&fleet, &options, &mut |query| prometheus.ask(query));
    spinner.finish_and_clear();

    let sizing = sizing?;
    sizing.warnings.iter().for_each(|warning| output::note(format_args!("warning: Prometheus says: {warning}")));
    match args.format {
        ListFormat::Text => output::print_styled(&output::sizing::text(&sizing, args.window))?,
        ListFormat::Json => output::print_as(Notation::Json, &(serde_json::to_string_pretty(&sizing)? + "\n"))?,
    }
    Ok(Exit::Clean)
}
