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

pub mod admission;
mod agent;
mod files;
mod finding;
mod fix;
mod import;
mod judge;
mod k8s;
#[doc(hidden)]
pub mod operator;
mod problem;
mod profile;
mod render;
pub mod rules;
mod schema;
mod secrets;
mod standard;
mod text;
mod tree;
mod yaml;

pub use agent::{
    API_VERSION, Agent, AgentSpec, Document, ExecutionMode, Expansion, Language, Link, LogLevel, Metadata, Module,
    Pipeline, PipelineSpec, ProbeTiming, Probes, Quantity, Resources, Retention, Storage,
};
pub use files::{
    AgentName, Baseline, CheckOptions, Manifest, PassedOver, Reason, Report, Role, Source, check, holds_secret,
    manifests, redact,
};
pub use finding::{Finding, Location, ObjectName, Related, Safety, Severity};
pub use fix::{Changed, FixOptions, Fixed, Withheld, fix};
pub use import::{Imported, LeftOut, import};
pub use k8s::cron::describe_schedule;
pub use k8s::names::check_namespace;
pub use problem::{Invalid, Problem};
pub use profile::{Chart, GatewayPods, Identity, Level, Names, Overlay, Profile, TraitValue, Traits, WorkloadKind};
pub use render::{ChartRequest, File, Helm, NamespaceNotice, NoHelm, RenderOptions, Rendered, chart_request, render};
pub use text::one_line;
pub use yaml::{MAX_FILE_BYTES, emit::to_yaml};
