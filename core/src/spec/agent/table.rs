//! The table of an Agent's fields. Each is declared here once, with its rows.
//!
//! The type, validation, the order of keys, the CRD, `import`, the form and the reference page all follow from that.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::field::Applies::{Jobs, Realtime, Stateful};
use super::field::FieldType::{Choice, Lines, Map, Name, Number, Ports, Quantity, Text, Tools, Trait, Traits, Yaml};
use super::field::ManifestPath::{Attribute, Container, Pod, Port, Workload};
use super::field::{Choices, Field, Section};
use super::{
    Autoscale, ExecutionMode, Language, LogLevel, MAX_COUNT, Probes, Resources, Retention, Route, Sidecar, Storage,
    Toleration, Tool,
};
use crate::k8s::{cron, image};
use crate::spec::standard::Attribute::{Environment, Role, Version};
use crate::spec::{SIZE, TYPE, is_default};
use crate::syntax::Format;

pub(crate) const DEFAULT_ENVIRONMENT: &str = "prod";

pub(super) const IMAGE: Format = Format {
    holds: image::is_reference,
    allowed: "a reference such as `registry.example/team/agent:1.2.0`, with a lower-case path",
};

const TIME_ZONE: Format =
    Format { holds: cron::is_time_zone, allowed: "an IANA name such as `Europe/Amsterdam` or `UTC`" };

/// Makes `AgentSpec` of the declarations, and `SPEC_FIELDS` of their rows. All fields but the first may be left out.
macro_rules! agent_spec {
    (
        #[doc = $first_doc:literal] $first:ident: $first_type:ty = [$first_row:expr $(,)?];
        $(#[doc = $doc:literal] $name:ident: $type:ty = [$($row:expr),+ $(,)?];)+
    ) => {
        /// A field that is left out follows the profile, also when the profile changes.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields, rename_all = "camelCase")]
        #[non_exhaustive]
        pub struct AgentSpec {
            #[doc = $first_doc]
            pub $first: $first_type,
            $(
                #[doc = $doc]
                #[serde(default, skip_serializing_if = "is_default")]
                pub $name: $type,
            )+
        }

        pub(super) static SPEC_FIELDS: &[Field] = &[$first_row, $($($row,)+)+];
    };
}

agent_spec! {
    /// What the agent does, such as `planner`. Dashboards group agents by it.
    role: String = [
        Field::new("spec.role", Text).found_at(Attribute(Role))
            .form(Section::Basics, 2, "Role", "What it does, such as `planner`. Dashboards group agents by it."),
    ];
    /// The version in its telemetry. Default: its image's tag, or `1.0.0` if that is `latest` or missing.
    version: Option<String> = [
        Field::new("spec.version", Text).hint("the image's tag").found_at(Attribute(Version))
            .form(Section::Telemetry, 2, "Version", "Distinguishes releases in traces."),
    ];
    /// Selects an entry of `environments`, and labels telemetry. Default: `prod`.
    environment: Option<String> = [
        Field::new("spec.environment", Text).hint(DEFAULT_ENVIRONMENT).found_at(Attribute(Environment))
            .form(Section::Telemetry, 3, "Environment", "Keeps test traffic out of production's dashboards."),
    ];
    /// The container image. Default: the agent's name in the profile's `imageRegistry`, tagged `latest`.
    image: Option<String> = [
        Field::new("spec.image", Text).format(IMAGE).found_at(Container("image"))
            .form(Section::Runtime, 1, "Image", "A fixed tag makes a rollback possible; `latest` is pulled at every start."),
    ];
    /// Replaces the image's entrypoint. `$(VARIABLE)` is expanded.
    command: Vec<String> = [
        Field::new("spec.command", Yaml).examples(["[uvicorn]", "[python]"]).found_at(Container("command"))
            .form(Section::Process, 1, "Command", "A list. Replaces the image's entrypoint."),
    ];
    /// Replaces the image's arguments. `$(VARIABLE)` is expanded.
    args: Vec<String> = [
        Field::new("spec.args", Yaml).examples(["['app:api', --workers, '2']", "[serve]"]).found_at(Container("args"))
            .form(Section::Process, 2, "Arguments", "A list. Refer to a secret as `$(VARIABLE)`."),
    ];
    /// The port that it listens on. Default: 8000.
    port: Option<u16> = [
        Field::new("spec.port", Number { least: 1, most: 65535 }).only(Realtime).found_at(Port)
            .form(Section::Runtime, 2, "Port", "Where the agent listens. The Service and both probes follow it."),
    ];
    /// Extra named ports, such as `metrics`, also exposed by its Service.
    ports: BTreeMap<String, u16> = [
        Field::new("spec.ports", Ports).only(Realtime)
            .form(Section::Network, 3, "Further ports", "Such as `metrics`. The Service gets them too."),
    ];
    /// Exposes it with an HTTPRoute on the profile's `routeParent`.
    route: Option<Route> = [
        Field::new("spec.route.host", Name).only(Realtime).examples(["a.example.com", "b.example.com"])
            .form(Section::Network, 4, "Public host", "Opens the agent to callers outside the cluster, through the platform's Gateway."),
        Field::new("spec.route.path", Name).only(Realtime).examples(["/a", "/b"]).hint("/")
            .form(Section::Network, 5, "Public path", "Only requests whose path starts with this reach it."),
    ];
    /// MCP servers and other services that it calls. Each address becomes a variable.
    tools: BTreeMap<String, Tool> = [
        Field::new("spec.tools", Tools)
            .form(Section::Network, 1, "Tools", "The MCP servers and other services that it calls. A tool named `search` gets its address in `SEARCH_URL`."),
    ];
    /// External hosts that it calls, such as `*.example.com` or `db.example.com:5432`. The default port is 443.
    egress: Vec<String> = [
        Field::new("spec.egress", Lines).examples(["models.example.com", "b.example.com"])
            .form(Section::Network, 2, "Outside hosts", "One a line, such as its model's, `*.example.com` or `db.example.com:5432`. A network policy is made of these."),
    ];
    /// The value of `LOG_LEVEL`. Default: `INFO`.
    log_level: Option<LogLevel> = [
        Field::new("spec.logLevel", Choice(|| Choices::of(LogLevel::ALL, Some(LogLevel::default()))))
            .form(Section::Variables, 5, "Log level", "Every agent reads `LOG_LEVEL`, so whoever is on call can turn it up."),
    ];
    /// The language that the OpenTelemetry operator instruments. Default: `python`.
    language: Option<Language> = [
        Field::new("spec.language", Choice(|| Choices::of(Language::ALL, Some(Language::default()))))
            .form(Section::Telemetry, 1, "Language", "Picks the instrumentation, where the platform injects one. `sdk` is for an agent that brings its own."),
    ];
    /// The model. The profile's `modelNameKey` names its variable.
    model_name: Option<String> = [
        Field::new("spec.modelName", Text)
            .form(Section::Variables, 3, "Model", "Lets you change the model without a new image."),
    ];
    /// The model's API version. The profile's `modelVersionKey` names its variable.
    model_version: Option<String> = [
        Field::new("spec.modelVersion", Text)
            .form(Section::Variables, 4, "Model API version", "Pins the API that the agent was tested with."),
    ];
    /// `small`, `standard`, `heavy`, or one that the profile defines. Default: `standard`.
    size: Option<String> = [
        Field::new("spec.size", Trait(SIZE))
            .form(Section::Basics, 3, "Size", "Request / limit. A node reserves the request."),
    ];
    /// `stateless`, `stateful`, or one that the profile defines. Default: `stateless`.
    r#type: Option<String> = [
        Field::new("spec.type", Trait(TYPE))
            .form(Section::Kind, 1, "Type", "Decides which Kubernetes objects are generated."),
    ];
    /// Choices for the options (traits) that the profile defines.
    traits: BTreeMap<String, String> = [
        Field::new("spec.traits", Traits)
            .form(Section::Kind, 9, "Traits", "An option that your platform's profile defines."),
    ];
    /// `realtime` serves all the time, `scheduled` runs on a schedule, and `manual` runs when started. Default: `realtime`.
    execution_mode: Option<ExecutionMode> = [
        Field::new("spec.executionMode", Choice(|| Choices {
            notes: &["Serves all the time", "Runs on a schedule", "Runs when started"],
            ..Choices::of(ExecutionMode::ALL, Some(ExecutionMode::default()))
        }))
        .form(Section::Kind, 6, "Mode", "Only a realtime agent has a Service that others can call."),
    ];
    /// A CronJob schedule, such as `*/5 * * * *` or `@daily`.
    schedule: Option<String> = [
        Field::new("spec.schedule", Text).only(Jobs).examples(["@daily", "@hourly"]).found_at(Workload("spec.schedule"))
            .form(Section::Kind, 7, "Schedule", "CronJob syntax: `*/5 * * * *`, `@daily`. A manual agent needs none."),
    ];
    /// The schedule's time zone, such as `Europe/Amsterdam`. Default: the cluster's.
    time_zone: Option<String> = [
        Field::new("spec.timeZone", Name).format(TIME_ZONE).only(Jobs).examples(["UTC", "Europe/Paris"])
            .hint("the cluster's").found_at(Workload("spec.timeZone"))
            .form(Section::Kind, 8, "Time zone", "Keeps the schedule right across daylight saving."),
    ];
    /// Environment variables. No secrets.
    config: BTreeMap<String, String> = [
        Field::new("spec.config", Map(["Variable", "Value"]))
            .form(Section::Variables, 1, "Config", "Goes in the ConfigMap, which others can read. No secrets."),
    ];
    /// Secret variables, each with its key in the agent's Secret.
    secrets: BTreeMap<String, String> = [
        Field::new("spec.secrets", Map(["Variable", "Key"]))
            .form(Section::Variables, 2, "Secrets", "Names the key of a secret. The value itself never enters a manifest."),
    ];
    /// Files to mount, as the absolute path and the text itself. No secrets.
    files: BTreeMap<String, String> = [
        Field::new("spec.files", Map(["Path", "Text"]))
            .form(Section::Process, 3, "Files", "Such as a prompt. Other files in the same folder stay visible."),
    ];
    /// Writable temporary folders, each with a size limit or `none`.
    scratch: BTreeMap<String, super::Quantity> = [
        Field::new("spec.scratch", Map(["Folder", "Size"])).examples(["1Gi", "2Gi"])
            .form(Section::Process, 4, "Scratch folders", "Such as `/tmp`. They stay writable when the root file system is not. An empty size is no limit."),
    ];
    /// Extra containers. They get no telemetry.
    sidecars: Vec<Sidecar> = [
        Field::new("spec.sidecars", Yaml).examples(["- name: tools\n  image: registry.example/tools:1", "[{name: b, image: b}]"])
            .form(Section::Process, 5, "Sidecars", "Each may also have `command`, `args`, `config`, `secrets`, `scratch` and `resources`."),
    ];
    /// Seconds that a stopping pod has to finish. Default: 30.
    termination_grace_period_seconds: Option<u32> = [
        Field::new("spec.terminationGracePeriodSeconds", Number { least: 0, most: MAX_COUNT }).hint("30")
            .found_at(Pod("terminationGracePeriodSeconds"))
            .form(Section::Process, 6, "Time to stop", "Seconds. Raise this if one answer takes longer."),
    ];
    /// Labels for its objects and pods.
    labels: BTreeMap<String, String> = [
        Field::new("spec.labels", Map(["Label", "Value"]))
            .form(Section::Placement, 1, "Object labels", "On all of its objects and pods, such as `team`."),
    ];
    /// Annotations for its pods.
    pod_annotations: BTreeMap<String, String> = [
        Field::new("spec.podAnnotations", Map(["Annotation", "Value"]))
            .form(Section::Placement, 2, "Pod annotations", "For tools that read pods, such as a mesh or a scraper."),
    ];
    /// Labels that its node must have.
    node_selector: BTreeMap<String, String> = [
        Field::new("spec.nodeSelector", Map(["Label", "Value"])).found_at(Pod("nodeSelector"))
            .form(Section::Placement, 3, "Node selector", "Keeps it on the nodes with these labels."),
    ];
    /// Node taints that it tolerates.
    tolerations: Vec<Toleration> = [
        Field::new("spec.tolerations", Yaml).examples(["- {key: gpu, operator: Exists}", "[{key: b}]"]).found_at(Pod("tolerations"))
            .form(Section::Placement, 4, "Tolerations", "Lets it onto nodes with these taints."),
    ];
    /// How many pods run. Default: 1, unless its size, type or traits set it.
    replicas: Option<u32> = [
        Field::new("spec.replicas", Number { least: 0, most: MAX_COUNT }).only(Realtime).found_at(Workload("spec.replicas"))
            .form(Section::Sizing, 1, "Replicas", "With two or more, it keeps answering while a node is drained."),
    ];
    /// Scales on CPU use, instead of `replicas`.
    autoscale: Option<Autoscale> = [
        Field::new("spec.autoscale.max", Number { least: 1, most: MAX_COUNT }).only(Realtime)
            .form(Section::Sizing, 8, "Autoscale up to", "The most pods. Leave Replicas empty to use this."),
        Field::new("spec.autoscale.min", Number { least: 1, most: MAX_COUNT }).only(Realtime).examples(["1", "2"])
            .form(Section::Sizing, 9, "Autoscale down to", "The fewest pods. With two, a drain takes one at a time."),
        Field::new("spec.autoscale.cpu", Number { least: 1, most: MAX_COUNT }).only(Realtime).hint("80")
            .form(Section::Sizing, 10, "Autoscale at CPU", "In percent of its request."),
    ];
    /// Overrides the requests and limits of its `size`.
    resources: Resources = [
        Field::new("spec.resources.requests.cpu", Quantity).examples(["1m", "2m"])
            .found_at(Container("resources.requests.cpu"))
            .form(Section::Sizing, 2, "CPU request", "Set aside for it on the node."),
        Field::new("spec.resources.limits.cpu", Quantity).examples(["998", "999"])
            .found_at(Container("resources.limits.cpu"))
            .form(Section::Sizing, 3, "CPU limit", "Past this, it is slowed down."),
        Field::new("spec.resources.requests.memory", Quantity).examples(["1Mi", "2Mi"])
            .found_at(Container("resources.requests.memory"))
            .form(Section::Sizing, 4, "Memory request", "Set aside for it on the node."),
        Field::new("spec.resources.limits.memory", Quantity).examples(["998Ti", "999Ti"])
            .found_at(Container("resources.limits.memory"))
            .form(Section::Sizing, 5, "Memory limit", "Past this, it is killed."),
        Field::new("spec.resources.requests", Map(["Resource", "Amount"]))
            .form(Section::Sizing, 6, "Other requests", "Such as `ephemeral-storage`, for an agent that writes large files."),
        Field::new("spec.resources.limits", Map(["Resource", "Amount"]))
            .form(Section::Sizing, 7, "Other limits", "Such as `nvidia.com/gpu`, which also picks the node."),
    ];
    /// The timing of its probes. Their path is the profile's `healthPath`.
    probes: Probes = [
        Field::new("spec.probes.liveness.initialDelaySeconds", Number { least: 0, most: MAX_COUNT }).only(Realtime)
            .found_at(Container("livenessProbe.initialDelaySeconds"))
            .form(Section::Probes, 1, "Liveness delay", "Seconds. Raise this if it starts slowly. The probes' path is in the profile."),
        Field::new("spec.probes.readiness.initialDelaySeconds", Number { least: 0, most: MAX_COUNT }).only(Realtime)
            .found_at(Container("readinessProbe.initialDelaySeconds"))
            .form(Section::Probes, 2, "Readiness delay", "Seconds before it may get traffic."),
        Field::new("spec.probes.liveness.periodSeconds", Number { least: 1, most: MAX_COUNT }).only(Realtime)
            .found_at(Container("livenessProbe.periodSeconds"))
            .form(Section::Probes, 3, "Liveness period", "Seconds between checks for a hang."),
        Field::new("spec.probes.readiness.periodSeconds", Number { least: 1, most: MAX_COUNT }).only(Realtime)
            .found_at(Container("readinessProbe.periodSeconds"))
            .form(Section::Probes, 4, "Readiness period", "Seconds between checks that it answers."),
        Field::new("spec.probes.liveness.timeoutSeconds", Number { least: 1, most: MAX_COUNT }).only(Realtime)
            .found_at(Container("livenessProbe.timeoutSeconds"))
            .form(Section::Probes, 5, "Liveness timeout", "Too short restarts a busy agent."),
        Field::new("spec.probes.readiness.timeoutSeconds", Number { least: 1, most: MAX_COUNT }).only(Realtime)
            .found_at(Container("readinessProbe.timeoutSeconds"))
            .form(Section::Probes, 6, "Readiness timeout", "Too short stops a busy agent's traffic."),
        Field::new("spec.probes.liveness.failureThreshold", Number { least: 1, most: MAX_COUNT }).only(Realtime)
            .found_at(Container("livenessProbe.failureThreshold"))
            .form(Section::Probes, 7, "Liveness failures", "In a row, before a restart."),
        Field::new("spec.probes.readiness.failureThreshold", Number { least: 1, most: MAX_COUNT }).only(Realtime)
            .found_at(Container("readinessProbe.failureThreshold"))
            .form(Section::Probes, 8, "Readiness failures", "In a row, before traffic stops."),
        Field::new("spec.probes.startup.failureThreshold", Number { least: 1, most: MAX_COUNT }).only(Realtime)
            .found_at(Container("startupProbe.failureThreshold"))
            .form(Section::Probes, 9, "Startup failures", "Adds a probe that waits for a slow start."),
        Field::new("spec.probes.startup.periodSeconds", Number { least: 1, most: MAX_COUNT }).only(Realtime)
            .found_at(Container("startupProbe.periodSeconds"))
            .form(Section::Probes, 10, "Startup period", "Seconds between those checks."),
        Field::new("spec.probes.startup.initialDelaySeconds", Number { least: 0, most: MAX_COUNT }).only(Realtime)
            .found_at(Container("startupProbe.initialDelaySeconds"))
            .form(Section::Probes, 11, "Startup delay", "Seconds before the first."),
        Field::new("spec.probes.startup.timeoutSeconds", Number { least: 1, most: MAX_COUNT }).only(Realtime)
            .found_at(Container("startupProbe.timeoutSeconds"))
            .form(Section::Probes, 12, "Startup timeout", "Seconds to wait for each."),
    ];
    /// The volume of a stateful agent.
    storage: Storage = [
        Field::new("spec.storage.size", Quantity).only(Stateful).examples(["2Gi", "3Gi"]).hint("1Gi")
            .form(Section::Kind, 2, "Volume size", "For each replica. A volume can grow later, but never shrink."),
        Field::new("spec.storage.className", Name).only(Stateful).hint("the cluster's")
            .form(Section::Kind, 3, "Storage class", "Decides the disk's speed and price."),
        Field::new("spec.storage.mountPath", Name).only(Stateful).examples(["/a", "/b"]).hint("/data")
            .form(Section::Kind, 4, "Mount path", "Only what is written here outlives the pod."),
        Field::new("spec.storage.whenDeleted", Choice(|| Choices::of(&[Retention::Keep, Retention::Delete], None))).only(Stateful)
            .form(Section::Kind, 5, "When the agent is deleted", "Kept volumes cost money; deleted ones are gone for good."),
    ];
    /// Overrides for each environment.
    environments: BTreeMap<String, Value> = [
        Field::new("spec.environments", Yaml).examples(["dev: {logLevel: DEBUG, size: small}", "{}"])
            .form(Section::Environments, 1, "Environments", "Choose one to see its files, and to set the fields that differ there."),
    ];
}

#[rustfmt::skip]
pub(super) static METADATA_FIELDS: &[Field] = &[
    Field::new("metadata.name", Name)
        .form(Section::Basics, 1, "Name", "Names every object, and is the address at which it is called."),
    Field::new("metadata.namespace", Name).found_at(Workload("metadata.namespace"))
        .form(Section::Runtime, 3, "Namespace", "Outside the shared namespace, it needs an identity and secrets of its own."),
    Field::new("metadata.labels", Map(["Label", "Value"]))
        .form(Section::Metadata, 1, "Labels", "For finding the Agent itself. They are not copied to its objects."),
    Field::new("metadata.annotations", Map(["Annotation", "Value"]))
        .form(Section::Metadata, 2, "Annotations", "Notes on the Agent itself, such as its owner."),
];
