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

// The layers, lowest first. Each uses only those before it; `tests/core/layers.rs` holds them to that.
mod secrets;

mod syntax;

mod k8s;

mod spec;

mod model;

mod templates;

pub mod rules;

mod engine;

mod workspace;

mod jobs;

mod api;

/// What plimsoll's own command and playground need beside the API. It may change in any release.
#[doc(hidden)]
pub mod shell {
    pub use crate::api::{concern_of, custom_pages, environments_of, parse_yaml, rule_page};
    pub use crate::jobs::deployed::{
        Checked, Checkout, FileFix, Masks, Opened, RepositoryFixed, check_repository, fix_repository,
    };
    #[cfg(feature = "schemars")]
    pub use crate::jobs::editor::completion::{Completion, Completions, complete};
    pub use crate::jobs::editor::{Session, fix_file, fix_finding};
    pub use crate::jobs::fleet::{
        Amounts, Earlier, Fact, Fleet, FleetFinding, Mended, Range, Row, Status, Waiver, cpu_text, memory_text, survey,
    };
    pub use crate::jobs::import::not_imported;
    #[cfg(feature = "schemars")]
    pub use crate::jobs::json_schema::{agent_schema, pipeline_schema, profile_schema};
    pub use crate::jobs::manifests::{Submission, submission};
    pub use crate::jobs::outline::{Outline, outlines};
    pub use crate::jobs::rendered::{FolderError, FolderPlan, ObjectChange, is_rendered_path, plan_folder};
    pub use crate::jobs::report::{Conclusion, Roster, UNNAMED_STREAM};
    pub use crate::jobs::samples::{Renaming, failing_example, fit_sample};
    pub use crate::jobs::sizing::{
        Advice, Answer, Label, Recommendation, Sample, Sizing, SizingError, SizingOptions, Window, advise,
    };
    pub use crate::jobs::stream::{is_resource_list, render_stream, run_function};
    pub use crate::k8s::cron::Schedule;
    pub use crate::rules::custom::CustomPage;
    pub use crate::spec::default_value;
    pub use crate::spec::field::{Applies, Choices, Field, FieldType, ManifestPath, Section};
    pub use crate::workspace::extends::{read_profile, resolved_profile};
    pub use crate::workspace::selection::*;
    pub use crate::workspace::targets::{
        Build, BuildFailure, BuildOptions, Builder, Content, Program, may_define_target,
    };
    pub use crate::workspace::{Entry, Interest, Repository, Unread};
}

pub use engine::{Finding, ObjectName, Related};
pub use jobs::admission;
pub use jobs::check::check;
pub use jobs::fix::{Changed, FixOptions, Fixed, Withheld, fix};
pub use jobs::import::{Imported, LeftOut, import};
pub use jobs::manifests::{Manifest, manifests};
#[doc(hidden)]
pub use jobs::operator;
pub use jobs::redact::{holds_secret, redact};
pub use jobs::render::{RenderOptions, Rendered, chart_request, render};
pub use jobs::report::{AgentName, Baseline, PassedOver, Report, TargetStatus, TargetSummary};
pub use k8s::cron::{ScheduleError, describe_schedule};
pub use k8s::names::{InvalidNamespace, check_namespace};
pub use spec::{
    API_VERSION, Agent, AgentSpec, Autoscale, Chart, CustomWorkload, DeclaredTarget, Document, ExecutionMode,
    Expansion, GatewayPods, Identity, Language, Level, Link, LogLevel, Metadata, Module, Names, Overlay, Pipeline,
    PipelineSpec, ProbeTiming, Probes, Profile, Quantity, Resources, Retention, Sidecar, Storage, Toleration,
    TraitValue, Traits, WorkloadKind, to_yaml,
};
pub use syntax::{Invalid, Location, MAX_FILE_BYTES, Problem, Safety, Severity, one_line};
pub use templates::{ChartRequest, File, Helm, HelmError, NamespaceNotice, NoHelm};
pub use workspace::{CheckOptions, Reason, Role, Source};
