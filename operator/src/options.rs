//! The command line.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::{Parser, value_parser};
use tracing_subscriber::filter::Targets;

/// Creates and updates the Kubernetes objects of Agents and Pipelines.
///
/// Traces are exported over OTLP/HTTP if OTEL_EXPORTER_OTLP_ENDPOINT is set.
#[derive(Clone, Debug, Parser)]
#[command(version)]
pub struct Options {
    /// A namespace to watch; repeatable [default: all]
    #[arg(long = "watch", value_name = "NAMESPACE")]
    pub(crate) watched: Vec<String>,

    /// The namespace of the profile's ConfigMap and the leader's Lease [default: the pod's or the kubeconfig's]
    #[arg(long)]
    pub(crate) namespace: Option<String>,

    /// The name of the Lease. The ConfigMaps are NAME-profile and NAME-last-good-profile
    #[arg(long, default_value = "plimsoll")]
    pub(crate) name: String,

    /// How this replica is named in the Lease and in Events
    #[arg(long, env = "POD_NAME", default_value = "plimsoll-operator")]
    pub(crate) identity: String,

    /// Where /healthz, /readyz and /metrics are served
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    pub(crate) listen: SocketAddr,

    /// How long to wait for a silent leader before taking over
    #[arg(long, value_name = "SECONDS", default_value_t = 15, value_parser = value_parser!(u16).range(3..))]
    pub(crate) lease_seconds: u16,

    /// How many Agents to reconcile at once
    #[arg(long, value_name = "COUNT", default_value_t = 16, value_parser = value_parser!(u16).range(1..))]
    pub(crate) concurrency: u16,

    /// The share of agents in each batch (wave) when a new profile or operator is rolled out
    #[arg(long, value_name = "PERCENT", default_value_t = 10, value_parser = value_parser!(u8).range(1..=100))]
    pub(crate) wave_percent: u8,

    /// How long an updated agent may take to become ready before the rollout halts
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = value_parser!(u32).range(1..))]
    pub(crate) wave_timeout_seconds: u32,

    /// How long to watch an agent after its network policy changes, on top of the time its readiness probe needs to fail
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    pub(crate) wave_soak_seconds: u32,

    /// The folder that the profile's relative chart paths start from
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    pub(crate) charts: PathBuf,

    /// What to log, as JSON lines on standard error
    #[arg(long, env = "RUST_LOG", value_name = "FILTER", default_value = "warn,plimsoll_operator=info")]
    pub(crate) log: Targets,
}
