//! Logs, and traces if there is somewhere to send them.

use std::env;

use anyhow::{Context, Result};
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;
use plimsoll_core::operator::MANAGER;
use tracing::{Level, warn};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const ENDPOINTS: [&str; 2] = ["OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"];

/// Sends the last spans when it is dropped.
pub struct Telemetry(Option<SdkTracerProvider>);

pub fn start(filter: Targets) -> Result<Telemetry> {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    // Without this test the exporter would fall back to localhost.
    let provider = if ENDPOINTS.into_iter().any(is_set) {
        let exporter = SpanExporter::builder().with_http().build().context("cannot export traces")?;
        let resource = if is_set("OTEL_SERVICE_NAME") {
            Resource::builder()
        } else {
            Resource::builder().with_service_name(MANAGER)
        };
        Some(SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(resource.build()).build())
    } else {
        None
    };
    let traces = provider.as_ref().map(|provider| {
        let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
        tracing_opentelemetry::layer().with_tracer(provider.tracer(MANAGER)).with_filter(own)
    });
    let logs = tracing_subscriber::fmt::layer().json().flatten_event(true).with_current_span(false);
    tracing_subscriber::registry()
        .with(logs.with_writer(std::io::stderr).with_filter(filter))
        .with(traces)
        .try_init()?;
    Ok(Telemetry(provider))
}

impl Drop for Telemetry {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.0.as_ref().map(SdkTracerProvider::shutdown) {
            warn!(%error, "cannot send the last traces");
        }
    }
}
