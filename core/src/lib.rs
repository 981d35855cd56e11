//! The agent deployment standard, executable: its rules, their fixes, and templates that pass them.
//!
//! Every decision that plimsoll makes is made here, with no I/O, clock or async, so the command, the playground,
//! the admission policy and the operator cannot disagree.
//!
//! ```
//! use plimsoll_core::{Agent, CheckOptions, NoHelm, Profile, RenderOptions, Source, check, render};
//!
//! let profile = Profile::default();
//! let rendered = render(&Agent::new("decomposer", "planner"), &profile, &RenderOptions::default(), &NoHelm)?;
//!
//! let edited = rendered.files.iter().map(|file| Source::stream(&file.name, file.text.replace("agents-sa", "default")));
//! let report = check(&edited.collect::<Vec<_>>(), &profile, &CheckOptions::default());
//! assert_eq!(report.findings[0].rule, "service-account");
//! # Ok::<(), plimsoll_core::Invalid>(())
//! ```

// The policy and the playground leave out the upper layers that they never call, and so much of the lower ones goes unused.
#![cfg_attr(not(feature = "authoring"), allow(dead_code, unused_imports))]

// The layers, lowest first. Each uses only those before it; `tests/core/layers.rs` holds them to that.
//
// What is hidden from the documentation is for plimsoll's own command, playground and operator, and may change in any release.
mod parallel;

mod secrets;

mod syntax;

mod k8s;

mod redact;

mod spec;

mod model;

mod templates;

pub mod rules;

mod engine;

#[cfg(feature = "files")]
#[doc(hidden)]
pub mod store;

#[cfg(feature = "files")]
mod unit;

#[cfg(feature = "files")]
mod judge;

#[cfg(feature = "files")]
#[doc(hidden)]
pub mod render;

#[cfg(feature = "files")]
#[doc(hidden)]
pub mod targets;

#[cfg(feature = "files")]
mod trace;

#[cfg(feature = "files")]
#[doc(hidden)]
pub mod verdict;

#[cfg(feature = "files")]
#[doc(hidden)]
pub mod fix;

#[cfg(feature = "files")]
#[doc(hidden)]
pub mod session;

mod jobs;

#[cfg(feature = "files")]
mod api;

/// An Agent's fields, for a form.
#[cfg(feature = "files")]
#[doc(hidden)]
pub mod form {
    pub use crate::api::{environments_of, parse_yaml};
    pub use crate::k8s::cron::Schedule;
    pub use crate::spec::default_value;
    pub use crate::spec::field::{Applies, Choices, Field, FieldType, ManifestPath, Section};
    pub use crate::syntax::insert_all;
}

/// What is said of each rule.
#[cfg(feature = "files")]
#[doc(hidden)]
pub mod pages {
    pub use crate::api::{concern_of, custom_pages, rule_page};
    pub use crate::rules::custom::CustomPage;
}

pub use engine::{Finding, ObjectName, Related};
#[cfg(feature = "files")]
pub use fix::Withheld;
pub use jobs::admission;
#[cfg(feature = "files")]
pub use jobs::import::{Imported, LeftOut};
#[cfg(feature = "files")]
pub use jobs::manifests::Manifest;
#[cfg(feature = "authoring")]
#[doc(hidden)]
pub use jobs::{changes, doctor, drift, editor, fleet, live, network, operator, sizing};
#[cfg(feature = "files")]
#[doc(hidden)]
pub use jobs::{import, infer, manifests, outline, profile_text, samples, starters};
#[cfg(feature = "files")]
pub use jobs::{import::import, manifests::manifests};
#[cfg(feature = "schemars")]
#[doc(hidden)]
pub use jobs::{json_schema, keys};
#[cfg(feature = "files")]
pub use judge::{AgentName, PassedOver};
pub use k8s::cron::{ScheduleError, describe_schedule};
pub use k8s::names::{InvalidNamespace, check_namespace};
#[doc(hidden)]
pub use redact::{credentials, holds_credential, redact_message};
pub use redact::{holds_secret, redact};
#[cfg(feature = "files")]
pub use render::{Prerequisites, RenderOptions, Rendered, chart_request, render};
#[cfg(feature = "files")]
pub use session::{Changed, FixOptions, Fixed, check, fix};
pub use spec::{
    API_VERSION, Agent, AgentSpec, Autoscale, Chart, CsiBackend, CustomWorkload, DeclaredTarget, Document,
    ExecutionMode, Expansion, GatewayPods, HealthPath, Identity, IdentityProvider, Language, Level, Link, LogLevel,
    Metadata, Module, Names, Naming, Network, NetworkProvider, Overlay, Pipeline, PipelineSpec, PlatformPeer,
    Prerequisite, ProbePaths, ProbeTiming, Probes, Profile, Quantity, Resources, Retention, Route, Secrets,
    SecretsProvider, ServicePorts, Sidecar, Storage, Telemetry, Toleration, Tool, TraitValue, Traits, WorkloadKind,
    to_yaml,
};
#[cfg(feature = "files")]
pub use store::{Role, Source};
#[doc(hidden)]
pub use syntax::count;
pub use syntax::{Invalid, Location, MAX_FILE_BYTES, Problem, Safety, Severity, one_line};
pub use templates::{ChartRequest, File, Helm, HelmError, NoHelm};
#[cfg(feature = "files")]
pub use unit::{CheckOptions, Reason};
#[cfg(feature = "files")]
pub use verdict::{Baseline, Report, TargetStatus, TargetSummary};
