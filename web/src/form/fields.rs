//! The form's fields: what each is called, why it matters, and when it is shown.

#[derive(Debug, PartialEq)]
pub struct Field {
    /// Its place in the Agent.
    pub path: &'static str,
    pub label: &'static str,
    pub why: &'static str,
    pub input: Input,
    pub when: When,
}

#[derive(Debug, PartialEq)]
pub enum Input {
    /// With the text that stands in for an empty value, and two valid values to find the field's lines with.
    Text(&'static str, [&'static str; 2]),
    /// With a JSON pointer to its default in the rendered container or workload.
    Number(&'static str),
    /// Likewise, and a valid value.
    Amount(&'static str, &'static str),
    Choice,
    /// With what the two columns are called.
    Rows([&'static str; 2]),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    Always,
    Serves,
    Job,
    Stateful,
}

pub struct Section {
    /// The first has none, and is never folded.
    pub title: &'static str,
    pub fields: &'static [Field],
}

pub const NAME: &str = "metadata.name";
pub const NAMESPACE: &str = "metadata.namespace";
pub const SIZE: &str = "spec.size";
pub const TYPE: &str = "spec.type";
pub const TRAITS: &str = "spec.traits";
pub const MODE: &str = "spec.executionMode";
pub const SCHEDULE: &str = "spec.schedule";
pub const CONFIG: &str = "spec.config";
pub const SECRETS: &str = "spec.secrets";
pub const MODEL: &str = "spec.modelName";
pub const IMAGE: &str = "spec.image";

pub fn all() -> impl Iterator<Item = &'static Field> {
    SECTIONS.iter().flat_map(|section| section.fields)
}

const fn field(when: When, path: &'static str, label: &'static str, input: Input, why: &'static str) -> Field {
    Field { path, label, why, input, when }
}

use Input::{Amount, Choice, Number, Rows, Text};
use When::{Always, Job, Serves, Stateful};

const WORDS: [&str; 2] = ["a", "b"];

#[rustfmt::skip]
pub const SECTIONS: &[Section] = &[
    Section { title: "", fields: &[
        field(Always, NAME, "Name", Text("", WORDS), "Names every object, and is the address that the gateway calls."),
        field(Always, "spec.role", "Role", Text("", WORDS), "What it does, such as `planner`. Dashboards group agents by it."),
        field(Always, SIZE, "Size", Choice, "Request / limit. The request is set aside for it on a node."),
    ] },
    Section { title: "Config and secrets", fields: &[
        field(Always, CONFIG, "Config", Rows(["Variable", "Value"]), "Goes in the ConfigMap, which others can read. No secrets."),
        field(Always, SECRETS, "Secrets", Rows(["Variable", "Key Vault key"]), "Names a key in Key Vault. The value itself never enters a manifest."),
        field(Always, MODEL, "Model", Text("", WORDS), "Lets you change the model without a new image."),
        field(Always, "spec.modelVersion", "Model API version", Text("", WORDS), "Pins the API that the agent was tested with."),
        field(Always, "spec.logLevel", "Log level", Choice, "Every agent reads `LOG_LEVEL`, so whoever is on call can turn it up."),
    ] },
    Section { title: "Image, port and namespace", fields: &[
        field(Always, IMAGE, "Image", Text("", WORDS), "A fixed tag makes a rollback possible; `latest` is pulled at every start."),
        field(Serves, "spec.port", "Port", Number("/ports/0/containerPort"), "Where the agent listens. The Service and both probes follow it."),
        field(Always, NAMESPACE, "Namespace", Text("", WORDS), "Outside the home namespace, it needs an identity and Key Vault access of its own."),
    ] },
    Section { title: "Type, mode and traits", fields: &[
        field(Always, TYPE, "Type", Choice, "Says what the agent is. The profile decides which objects that takes."),
        field(Stateful, "spec.storage.size", "Volume size", Text("1Gi", ["1Gi", "2Gi"]), "For each replica. A volume can grow later, but never shrink."),
        field(Stateful, "spec.storage.className", "Storage class", Text("the cluster's", WORDS), "Decides the disk's speed and price."),
        field(Stateful, "spec.storage.mountPath", "Mount path", Text("/data", ["/a", "/b"]), "Only what is written here outlives the pod."),
        field(Stateful, "spec.storage.whenDeleted", "When the agent is deleted", Choice, "Kept volumes cost money; deleted ones are gone for good."),
        field(Always, MODE, "Mode", Choice, "Only a realtime agent has a Service that others can call."),
        field(Job, SCHEDULE, "Schedule", Text("", ["@daily", "@hourly"]), "As a CronJob takes it: `*/5 * * * *`, `@daily`. A manual agent needs none."),
        field(Job, "spec.timeZone", "Time zone", Text("the cluster's", ["UTC", "Europe/Paris"]), "Keeps the schedule right across daylight saving."),
        field(Always, TRAITS, "Traits", Choice, "A trait of this platform's own. The profile says what each value means."),
    ] },
    Section { title: "Replicas and resources", fields: &[
        field(Serves, "spec.replicas", "Replicas", Number("/spec/replicas"), "With two or more, it keeps answering while a node is drained."),
        field(Always, "spec.resources.requests.cpu", "CPU request", Amount("/resources/requests/cpu", "1m"), "Set aside for it on the node."),
        field(Always, "spec.resources.limits.cpu", "CPU limit", Amount("/resources/limits/cpu", "999"), "Past this, it is slowed down."),
        field(Always, "spec.resources.requests.memory", "Memory request", Amount("/resources/requests/memory", "1Ki"), "Set aside for it on the node."),
        field(Always, "spec.resources.limits.memory", "Memory limit", Amount("/resources/limits/memory", "999Ti"), "Past this, it is killed."),
        field(Always, "spec.resources.requests", "Other requests", Rows(["Resource", "Amount"]), "Such as `ephemeral-storage`, for an agent that writes large files."),
        field(Always, "spec.resources.limits", "Other limits", Rows(["Resource", "Amount"]), "Such as `nvidia.com/gpu`, which also picks the node."),
    ] },
    Section { title: "Probes", fields: &[
        field(Serves, "spec.probes.liveness.initialDelaySeconds", "Liveness delay", Number("/livenessProbe/initialDelaySeconds"), "Seconds. Raise this if it starts slowly."),
        field(Serves, "spec.probes.readiness.initialDelaySeconds", "Readiness delay", Number("/readinessProbe/initialDelaySeconds"), "Seconds before it may get traffic."),
        field(Serves, "spec.probes.liveness.periodSeconds", "Liveness period", Number("/livenessProbe/periodSeconds"), "Seconds between checks for a hang."),
        field(Serves, "spec.probes.readiness.periodSeconds", "Readiness period", Number("/readinessProbe/periodSeconds"), "Seconds between checks that it answers."),
        field(Serves, "spec.probes.liveness.timeoutSeconds", "Liveness timeout", Number("/livenessProbe/timeoutSeconds"), "Too short restarts a busy agent."),
        field(Serves, "spec.probes.readiness.timeoutSeconds", "Readiness timeout", Number("/readinessProbe/timeoutSeconds"), "Too short takes a busy agent out."),
        field(Serves, "spec.probes.liveness.failureThreshold", "Liveness failures", Number("/livenessProbe/failureThreshold"), "In a row, before a restart."),
        field(Serves, "spec.probes.readiness.failureThreshold", "Readiness failures", Number("/readinessProbe/failureThreshold"), "In a row, before traffic stops."),
    ] },
    Section { title: "Telemetry", fields: &[
        field(Always, "spec.language", "Language", Choice, "Picks the instrumentation that is injected. `sdk` is for an agent that brings its own."),
        field(Always, "spec.version", "Version", Text("1.0.0", WORDS), "Tells one release's traces from another's."),
        field(Always, "spec.environment", "Environment", Text("prod", WORDS), "Keeps test traffic out of production's dashboards."),
    ] },
    Section { title: "Labels and annotations", fields: &[
        field(Always, "metadata.labels", "Labels", Rows(["Label", "Value"]), "For finding the Agent itself. They are not copied to its objects."),
        field(Always, "metadata.annotations", "Annotations", Rows(["Annotation", "Value"]), "Notes on the Agent itself, such as its owner."),
    ] },
];
