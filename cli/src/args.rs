//! The command line. The reference page is generated from this.

use std::ffi::OsStr;
use std::path::PathBuf;

use clap::builder::{NonEmptyStringValueParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum, value_parser};
use plimsoll_core::sizing::{Label, Window};
use plimsoll_core::starters::STARTERS;

/// Checks, repairs and generates Kubernetes manifests for AI agents.
#[derive(Debug, Parser)]
#[command(
    version,
    after_help = "Exit codes: 0 no errors; 1 errors found; 2 bad usage, a bad profile, an I/O failure, or no agent found."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// The platform's settings [default: the nearest plimsoll.yaml above each file]
    #[arg(long, global = true, value_name = "FILE")]
    pub profile: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Check manifests against the platform's rules
    Check(Check),
    /// Fix manifests in place, with minimal edits
    Fix(Fix),
    /// Show how your edits change what gets deployed
    Diff(Diff),
    /// List every agent with its findings
    Report(Report),
    /// Diagnose a failing agent or platform in a cluster
    Doctor(Doctor),
    /// Recommend each agent's size from Prometheus metrics
    Size(Size),
    /// Generate manifests from an Agent or Pipeline
    Render(Render),
    /// Convert manifests to an Agent, listing what is lost
    Import(Inputs),
    /// Start a new agent: agent.yaml and k8s/
    Init(Init),
    /// List the rules and their levels
    Rules {
        #[arg(long, value_enum, default_value_t = ListFormat::Text)]
        format: ListFormat,
    },
    /// Show what a rule prevents, and how to pass it
    Explain {
        /// A rule's id, such as self-url or custom/team-label
        rule: String,
    },
    /// Print the current profile, or start a new one
    Profile(Profile),
    /// Print the manifests that install the admission policy
    Policy(Policy),
    /// Print a JSON Schema for editors, using your profile
    Schema { document: Document },
    /// Run the language server over stdio
    Lsp(Lsp),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Debug, Args)]
pub struct Inputs {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub selection: Selection,
    /// The file name to report for standard input
    #[arg(long, value_name = "NAME", default_value = plimsoll_core::verdict::UNNAMED_STREAM)]
    pub stdin_name: String,
}

#[derive(Clone, Debug, Args)]
pub struct Selection {
    /// The namespace for objects without one
    #[arg(short, long, value_parser = namespace)]
    pub namespace: Option<String>,
    /// Treat every workload as an agent
    #[arg(long)]
    pub all: bool,
    /// Skip matching paths, as in .gitignore; repeatable
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
}

// `--namespace` is not here, since `Selection` has it. A command without that declares its own.
#[derive(Clone, Debug, Args)]
pub struct ClusterArgs {
    /// The kubeconfig context [default: the current one]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub context: Option<String>,
}

// clap excuses a required flag that conflicts with one that was given, but not a required group.
#[derive(Debug, Args)]
#[command(mut_arg("context", |context| context.requires("from_cluster")))]
pub struct LiveArgs {
    /// Read the cluster with kubectl instead of files; --namespace narrows it
    #[arg(long, group = "from_cluster", conflicts_with_all = ["paths", "exclude", "stdin_name", "no_build", "allow_remote", "var"])]
    pub live: bool,
    #[command(flatten)]
    pub cluster: ClusterArgs,
}

#[derive(Debug, Args)]
pub struct Building {
    /// Do not run kustomize or helm; report their agents as not checked
    #[arg(long)]
    pub no_build: bool,
    /// Let builds fetch remote bases, charts and dependencies
    #[arg(long, conflicts_with = "no_build")]
    pub allow_remote: bool,
    /// Fill in a CI variable such as ${NAME}; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = Variable)]
    pub var: Vec<(String, String)>,
}

#[derive(Debug, Args)]
pub struct Check {
    #[command(flatten)]
    pub inputs: Inputs,
    #[command(flatten)]
    pub building: Building,
    #[command(flatten)]
    pub source: LiveArgs,
    #[arg(long, value_enum, default_value_t = ReportFormat::Text)]
    pub format: ReportFormat,
    /// The lowest level that fails the check
    #[arg(long, value_enum, value_name = "LEVEL", default_value_t = FailOn::Error)]
    pub fail_on: FailOn,
    /// Hide findings listed in this earlier `check --format json` output
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Pass even if no agent is found
    #[arg(long)]
    pub allow_empty: bool,
    /// Check only what is affected by changes since this git revision
    #[arg(long, value_name = "REV", conflicts_with = "live", value_parser = NonEmptyStringValueParser::new())]
    pub since: Option<String>,
}

#[derive(Debug, Args)]
#[command(
    after_help = "Differences fail the command only with --exit-code.",
    mut_arg("context", |context| context.requires("live"))
)]
pub struct Diff {
    /// The git revision to compare with; main... means the merge base with main
    #[arg(value_name = "REV", required_unless_present = "live", value_parser = NonEmptyStringValueParser::new())]
    pub revision: Option<String>,
    #[command(flatten)]
    pub inputs: Inputs,
    #[command(flatten)]
    pub building: Building,
    /// Compare with the cluster instead of REV; --namespace narrows it
    #[arg(long)]
    pub live: bool,
    #[command(flatten)]
    pub cluster: ClusterArgs,
    /// With --live: the environment, build target or folder deployed there; repeatable
    #[arg(short, long, value_name = "NAME", requires = "live", value_parser = NonEmptyStringValueParser::new())]
    pub environment: Vec<String>,
    #[arg(long, value_enum, default_value_t = DiffFormat::Text)]
    pub format: DiffFormat,
    /// Exit with 1 if anything differs, or could not be compared
    #[arg(long)]
    pub exit_code: bool,
}

#[derive(Debug, Args)]
#[command(after_help = "Exit codes: 0 healthy; 1 problems found; 2 bad usage, unknown agent, or unreadable cluster.")]
pub struct Doctor {
    /// The agent [default: the platform and every agent]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub name: Option<String>,
    /// Look only in this namespace
    #[arg(short, long, value_parser = namespace)]
    pub namespace: Option<String>,
    #[command(flatten)]
    pub cluster: ClusterArgs,
    #[arg(long, value_enum, default_value_t = ListFormat::Text)]
    pub format: ListFormat,
}

#[derive(Debug, Args)]
pub struct Fix {
    #[command(flatten)]
    pub inputs: Inputs,
    #[command(flatten)]
    pub building: Building,
    /// Also apply fixes that guess or change behaviour
    #[arg(long = "unsafe")]
    pub allow_unsafe: bool,
    /// Print the changes, with secrets masked, and write nothing
    #[arg(long, conflicts_with = "format")]
    pub diff: bool,
    /// How to report remaining findings
    #[arg(long, value_enum, default_value_t = ReportFormat::Text)]
    pub format: ReportFormat,
}

#[derive(Debug, Args)]
#[command(after_help = "Findings never fail this command; use `plimsoll check` in CI.")]
pub struct Report {
    #[command(flatten)]
    pub inputs: Inputs,
    #[command(flatten)]
    pub building: Building,
    #[command(flatten)]
    pub source: LiveArgs,
    #[arg(long, value_enum, default_value_t = FleetFormat::Text)]
    pub format: FleetFormat,
    /// Show findings added and fixed since this `check --format json` output
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Only say which agents can call this tool, Service, host or URL
    #[arg(long, value_name = "NAME", conflicts_with = "baseline")]
    pub reaches: Option<String>,
}

#[derive(Debug, Args)]
#[command(after_help = "A bearer token is read from PLIMSOLL_PROMETHEUS_TOKEN.")]
pub struct Size {
    /// Prometheus' base URL, without /api/v1
    #[arg(long, value_name = "URL")]
    pub prometheus: String,
    /// How far back to look, from 1d to 90d
    #[arg(long, value_name = "DURATION", default_value = "7d")]
    pub window: Window,
    /// The environment that this Prometheus monitors
    #[arg(short, long, value_name = "NAME")]
    pub environment: Option<String>,
    /// Only use series with this label, such as cluster=prod; repeatable
    #[arg(long, value_name = "NAME=VALUE")]
    pub label: Vec<Label>,
    /// How long to wait for each query
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = value_parser!(u64).range(1..=3600))]
    pub timeout: u64,
    #[command(flatten)]
    pub inputs: Inputs,
    #[command(flatten)]
    pub building: Building,
    #[arg(long, value_enum, default_value_t = ListFormat::Text)]
    pub format: ListFormat,
}

#[derive(Debug, Args)]
pub struct Render {
    /// A file of Agents or Pipelines, or - for standard input
    pub file: PathBuf,
    /// Write to this folder instead of printing
    #[arg(short, long, value_name = "DIR", conflicts_with = "format")]
    pub out: Option<PathBuf>,
    /// Only compare with --out, or k8s beside the file; exit 1 on differences
    #[arg(long, conflicts_with = "format")]
    pub check: bool,
    /// The environment [default: the document's, else the profile's, else prod]
    #[arg(short, long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub environment: Option<String>,
    /// Render every environment, each in its own subfolder
    #[arg(long, conflicts_with_all = ["environment", "format"])]
    pub all_environments: bool,
    /// The namespace, if the document names none
    #[arg(short, long, value_parser = namespace)]
    pub namespace: Option<String>,
    /// For an agent in its own namespace, add the Namespace and shared objects
    #[arg(long)]
    pub with_namespace: bool,
    #[arg(long, value_enum, default_value_t = ObjectFormat::Yaml)]
    pub format: ObjectFormat,
}

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("reading").multiple(true).requires("infer")
    .args(["paths", "namespace", "all", "exclude", "stdin_name", "no_build", "allow_remote", "var"]))]
pub struct Profile {
    /// Print a starter profile
    #[arg(long = "for", value_name = "PLATFORM", conflicts_with_all = ["infer", "format"], value_parser = STARTERS.map(|(name, _)| name))]
    pub platform: Option<String>,
    /// Derive a profile from what most existing agents do
    #[arg(long, conflicts_with = "format")]
    pub infer: bool,
    #[command(flatten)]
    pub inputs: Inputs,
    #[command(flatten)]
    pub building: Building,
    #[arg(long, value_enum, default_value_t = ObjectFormat::Yaml)]
    pub format: ObjectFormat,
}

#[derive(Debug, Args)]
pub struct Init {
    /// The agent's name
    pub name: String,
    /// What the agent does
    #[arg(long, default_value = "assistant")]
    pub role: String,
    /// The agent's namespace, if not the profile's
    #[arg(short, long, value_parser = namespace)]
    pub namespace: Option<String>,
    /// The folder to write into
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    pub out: PathBuf,
}

#[derive(Debug, Args)]
pub struct Policy {
    /// The policy's Wasm module, such as registry://registry.example/plimsoll-policy:v0.2.0
    #[arg(long, value_name = "REF")]
    pub module: String,
    #[arg(long, value_enum, default_value_t = Mode::Monitor)]
    pub mode: Mode,
    /// The name of the policy and its server
    #[arg(long, default_value = "plimsoll")]
    pub name: String,
    /// A group whose members are never denied; repeatable
    #[arg(long, value_name = "GROUP")]
    pub break_glass_group: Vec<String>,
    /// Where Kubewarden is installed
    #[arg(long, value_name = "NAMESPACE", default_value = "kubewarden")]
    pub kubewarden_namespace: String,
    /// The policy server's image; use the version of your Kubewarden
    #[arg(long, value_name = "IMAGE")]
    pub server_image: Option<String>,
    /// The Secret, in Kubewarden's namespace, for pulling a private module
    #[arg(long, value_name = "SECRET")]
    pub image_pull_secret: Option<String>,
    /// A kind that the cluster lacks, such as Rollout, for audits to skip; repeatable
    #[arg(long, value_name = "KIND")]
    pub not_installed: Vec<String>,
    #[arg(long, value_enum, default_value_t = ObjectFormat::Yaml)]
    pub format: ObjectFormat,
}

#[derive(Debug, Args)]
pub struct Lsp {
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub building: Building,
    /// VS Code's client adds this.
    #[arg(long, hide = true)]
    pub stdio: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Document {
    Agent,
    Pipeline,
    Profile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ReportFormat {
    Text,
    Json,
    Sarif,
    Github,
    Junit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum DiffFormat {
    Text,
    Markdown,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum FleetFormat {
    Text,
    Json,
    Csv,
    Markdown,
    Html,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ObjectFormat {
    Yaml,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ListFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    Error,
    Warning,
    Info,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    Monitor,
    Protect,
}

fn namespace(name: &str) -> Result<String, plimsoll_core::InvalidNamespace> {
    plimsoll_core::check_namespace(name).map(|()| name.into())
}

/// Reads `NAME=VALUE`. A plain function would have clap repeat a refused argument, which may be a secret.
#[derive(Clone)]
struct Variable;

impl TypedValueParser for Variable {
    type Value = (String, String);

    fn parse_ref(
        &self,
        _: &clap::Command,
        _: Option<&clap::Arg>,
        argument: &OsStr,
    ) -> Result<Self::Value, clap::Error> {
        let pair = argument.to_str().filter(|text| !text.contains(['\n', '\r'])).and_then(|text| text.split_once('='));
        let pair = pair.filter(|(name, _)| !name.is_empty()).map(|(name, value)| (name.into(), value.into()));
        pair.ok_or_else(|| clap::Error::raw(ErrorKind::InvalidValue, "--var takes NAME=VALUE, on one line\n"))
    }
}
