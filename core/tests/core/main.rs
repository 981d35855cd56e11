//! Core through its public API.

mod admission;
mod admitting_config_maps;
mod admitting_copies;
mod cases;
mod companions;
mod coverage;
mod doctor;
mod drift;
mod editing;
mod environments;
mod examples;
mod false_spaces;
mod fixing;
mod fleet_habits;
mod importing;
mod inferring;
mod installing;
mod layering;
mod layers;
mod live_judging;
mod live_reading;
mod network_policies;
mod one_verdict;
mod opened;
mod outlines;
mod own_names;
mod own_rules;
mod pasted;
mod platforms;
mod pods;
mod profile_text;
mod profiles;
mod properties;
mod reachability;
mod reading;
mod rendering;
mod rules;
mod samples;
mod schema;
mod secret_rates;
mod secrets;
mod tools;
mod unknown_keys;
mod variables;
mod whole_agents;
mod working_pods;
mod workloads;

use plimsoll_core::session::{Session, SessionOptions};
use plimsoll_core::store::{Layout, ProfileChoice};
use plimsoll_core::{
    CheckOptions, Document, Finding, FixOptions, Invalid, NoHelm, Profile, RenderOptions, Rendered, Report, Role,
    Severity, Source, check, fix,
};

/// Renders an Agent named `decomposer`. `spec` is flow-style YAML without the braces.
fn render_with(profile: &str, spec: &str) -> Result<Rendered, Invalid> {
    let text = format!(
        "{{apiVersion: plimsoll.dev/v1alpha1, kind: Agent, metadata: {{name: decomposer}}, spec: {{role: planner, {spec}}}}}"
    );
    Document::parse(&text)?.render(&Profile::parse(profile)?, &RenderOptions::default(), &NoHelm)
}

/// A conforming agent's ConfigMap, and its Deployment and Service.
fn sample_files() -> [String; 2] {
    let files =
        render_with("", "secrets: {AZURE_OPENAI_API_KEY: azure-openai-api-key}").expect("the sample renders").files;
    [files[0].text.clone(), files[1].text.clone()]
}

/// The sample as one text, with the first of each `old` replaced.
#[track_caller]
fn sample(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(sample_files().join("---\n"), |text, (old, new)| {
        assert!(text.contains(old), "{old:?} is not in the sample");
        text.replacen(old, new, 1)
    })
}

fn text_of(rendered: &Rendered) -> String {
    rendered.files.iter().map(|file| file.text.as_str()).collect::<Vec<_>>().join("---\n")
}

fn broken_under(profile: &str, text: &str) -> Vec<&'static str> {
    broken_in(&[Source::stream("in", text)], profile)
}

/// The rule of each error and warning, sorted.
fn broken_in(sources: &[Source], profile: &str) -> Vec<&'static str> {
    let mut rules: Vec<_> = findings(sources, profile).iter().map(|found| found.rule).collect();
    rules.sort_unstable();
    rules
}

fn broken(text: &str) -> Vec<&'static str> {
    broken_under("", text)
}

/// Files as a walk through a folder gives them, each as its path and its text.
fn tree(files: &[(&str, &str)]) -> Vec<Source> {
    let found = |&(path, text): &(&str, &str)| {
        let mut source = Source::new(path, text);
        source.role = Role::Found;
        source
    };
    files.iter().map(found).collect()
}

/// As the playground opens files: each under the nearest profile among them, or else under `fallback`.
fn opened(sources: Vec<Source>, fallback: &Profile, check: CheckOptions) -> Session {
    let profile = ProfileChoice::Nearest(fallback.clone().into());
    Session::in_memory(sources, Layout::Repositories, SessionOptions { check, profile, ..SessionOptions::default() })
}

fn report_on_opened(sources: Vec<Source>) -> Report {
    opened(sources, &Profile::default(), CheckOptions::default()).check().expect("valid profiles").report()
}

/// For the examples of the rules' pages, of which one has a date.
fn with_a_clock() -> CheckOptions {
    let mut options = CheckOptions::default();
    options.today = Some("2027-01-01".into());
    options
}

/// The errors and warnings.
fn findings(sources: &[Source], profile: &str) -> Vec<Finding> {
    let report = check(sources, &Profile::parse(profile).expect("a profile"), &CheckOptions::default());
    report.findings.into_iter().filter(|found| found.severity > Severity::Info).collect()
}

/// The sources after fixing.
fn fixed(sources: &[Source], profile: &Profile, allow_unsafe: bool) -> Vec<Source> {
    let (mut options, mut sources) = (FixOptions::default(), sources.to_vec());
    options.allow_unsafe = allow_unsafe;
    for changed in fix(&sources, profile, &options).changed {
        sources[changed.source].text = changed.text;
    }
    sources
}

const NONE: [&str; 0] = [];
const ENV: &str = "          env:\n";

/// An edit that puts flow-style entries at the head of `env`.
fn env(entries: &[&str]) -> String {
    ENV.to_owned() + &entries.iter().map(|entry| format!("            - {{{entry}}}\n")).collect::<String>()
}
