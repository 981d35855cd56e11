//! `plimsoll size`.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, value_parser};
use indicatif::ProgressBar;
use plimsoll_core::shell::{Label, SizingOptions, Window, advise};

use super::report::{explain_nothing, read_fleet};
use crate::args::{Building, Inputs, ListFormat};
use crate::output::Notation;
use crate::prometheus::Prometheus;
use crate::{Exit, output};

#[derive(Debug, Args)]
#[command(after_help = "A bearer token is read from PLIMSOLL_PROMETHEUS_TOKEN.")]
pub struct Size {
    /// Where Prometheus' HTTP API is, without /api/v1
    #[arg(long, value_name = "URL")]
    prometheus: String,
    /// How far back to look, from 1d to 90d
    #[arg(long, value_name = "DURATION", default_value = "7d")]
    window: Window,
    /// Only the agents of this environment, which is the one that Prometheus watches
    #[arg(short, long, value_name = "NAME")]
    environment: Option<String>,
    /// Only the series with this label, such as cluster=prod; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    label: Vec<Label>,
    /// How long to wait for each query
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = value_parser!(u64).range(1..=3600))]
    timeout: u64,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    building: Building,
    #[arg(long, value_enum, default_value_t = ListFormat::Text)]
    format: ListFormat,
}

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
