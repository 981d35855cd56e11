//! What a shell must run to build a target.
//!
//! A build runs in a folder of its own, which holds copies of the files that it needs and nothing else. So it cannot write
//! into the repository, and a fix can be tried on it.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde_json::{Value, json};

use super::{ChartSource, Inputs, Kustomization, Release, Resource, Values};
use crate::k8s::names;
use crate::store::node_ref::NodeRef;
use crate::store::paths;
use crate::store::repository::Files;
use crate::syntax::variables::without_false_comments;

/// The folder that stands for the root of the disk.
pub(crate) const TREE: &str = "tree";
/// The folder of the kustomization that includes the target's.
const WRAPPER: &str = "wrapper";

/// Runs builds side by side.
pub trait Builder {
    /// What each printed, in order.
    fn build(&self, builds: &[&Build]) -> Vec<Result<String, BuildFailure>>;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Build {
    pub program: Program,
    /// What follows `kustomize build` or `helm template`.
    pub arguments: Vec<String>,
    /// What its folder must hold, by relative path.
    pub files: BTreeMap<String, Content>,
    pub may_use_network: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Program {
    Kustomize,
    /// kustomize, which runs Helm.
    KustomizeWithHelm,
    Helm,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    /// That of the file at this path.
    CopyOf(String),
    Text(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BuildFailure {
    /// With the name of the program.
    NotInstalled(&'static str),
    /// With what the program said, in which paths are relative to the build's folder; or the limit that it passed.
    Failed(String),
}

/// Runs each build once.
pub(crate) struct Builds<'b> {
    builder: &'b dyn Builder,
    results: HashMap<Arc<Build>, Result<String, BuildFailure>>,
}

impl<'b> Builds<'b> {
    pub fn new(builder: &'b dyn Builder) -> Self {
        Self { builder, results: HashMap::new() }
    }

    pub(super) fn run<'a>(&mut self, builds: impl Iterator<Item = &'a Arc<Build>>) {
        let mut seen = HashSet::new();
        let new: Vec<_> = builds.filter(|build| !self.results.contains_key(*build) && seen.insert(*build)).collect();
        if !new.is_empty() {
            let results = self.builder.build(&new.iter().map(|build| &***build).collect::<Vec<_>>());
            self.results.extend(new.into_iter().cloned().zip(results));
        }
    }

    pub(super) fn result(&self, build: &Build) -> Option<&Result<String, BuildFailure>> {
        self.results.get(build)
    }
}

impl Build {
    fn new(program: Program, inputs: &Inputs, files: &Files<'_>) -> Self {
        let content = |path| {
            inputs.replaced.get(path).map_or_else(|| content(path, files), |text| Content::Text(text.to_string()))
        };
        let copies = inputs.copied.iter().map(|(place, path)| (in_tree(place), content(path)));
        Self { program, arguments: Vec::new(), files: copies.collect(), may_use_network: inputs.remote.is_some() }
    }

    pub(super) fn kustomize(kustomization: &Kustomization, inputs: &Inputs, files: &Files<'_>) -> Self {
        let program = if inputs.inflates_charts { Program::KustomizeWithHelm } else { Program::Kustomize };
        let mut build = Self::new(program, inputs, files);
        build.files.insert(format!("{WRAPPER}/kustomization.yaml"), Content::Text(wrapper(kustomization).to_string()));
        // As in Flux. No path leaves the repository, or it would not have come to this.
        build.arguments = vec![WRAPPER.into(), "--load-restrictor=LoadRestrictionsNone".into()];
        build.arguments.extend(inputs.inflates_charts.then(|| "--enable-helm".into()));
        build
    }

    pub(super) fn helm(release: &Release, namespace: &str, inputs: &Inputs, files: &Files<'_>) -> Self {
        let mut build = Self::new(Program::Helm, inputs, files);
        build.arguments = vec!["--skip-tests".into(), format!("--namespace={namespace}")];
        build.arguments.extend(release.capabilities.iter().cloned());
        for (position, values) in release.values.iter().enumerate() {
            build.add_values(position, values, files);
        }
        let chart = match &release.chart {
            ChartSource::Local(chart) => {
                build.arguments.extend(build.may_use_network.then(|| "--dependency-update".into()));
                in_tree(&chart.folder)
            }
            ChartSource::Remote { name, options } => {
                build.arguments.extend(options.iter().cloned());
                name.clone()
            }
        };
        build.arguments.extend(["--".into(), release.helm_name().into(), chart]);
        build
    }

    /// Files get plain names, since Helm cuts an option at commas and takes a URL for one.
    fn add_values(&mut self, position: usize, values: &Values, files: &Files<'_>) {
        let text = match values {
            Values::File(path) => content(path, files),
            Values::Inline(site) if site.text().is_empty() => Content::Text(site.node().to_json().to_string()),
            Values::Inline(site) => Content::Text(without_false_comments(site.text()).into()),
            Values::Parameter(parameter) => return self.arguments.push(set_option(parameter)),
        };
        let name = Release::values_file(position);
        self.arguments.push(format!("--values={name}"));
        self.files.insert(name, text);
    }
}

impl Release {
    /// What a build calls the file with one layer of its values.
    pub fn values_file(position: usize) -> String {
        format!("values/{position}.yaml")
    }

    /// A chart's name need not be fit for a release, and a variable is not.
    pub fn helm_name(&self) -> &str {
        const MAX_LENGTH: usize = 53;
        if self.name.len() <= MAX_LENGTH && (names::SUBDOMAIN.holds)(&self.name) { &self.name } else { "release-name" }
    }
}

fn set_option(parameter: &NodeRef) -> String {
    let option = if parameter.node().get("forceString").is_true() { "--set-string" } else { "--set" };
    let (name, value) = (parameter.text_at("name"), parameter.text_at("value"));
    // As in Argo CD, a comma is text unless the value is a list.
    let is_list = value.starts_with('{') && value.ends_with('}');
    let value = if is_list { value.into() } else { value.replace("\\,", ",").replace(',', "\\,") };
    format!("{option}={name}={value}")
}

fn in_tree(path: &str) -> String {
    format!("{TREE}/{}", path.trim_start_matches('/'))
}

/// A builder would take a bare `#{X}#` for a comment, and the value would be lost.
fn content(path: &str, files: &Files<'_>) -> Content {
    let yaml = paths::is_yaml(path).then(|| files.get(path)).flatten();
    match yaml.as_ref().map(|file| without_false_comments(&file.source.text)) {
        Some(Cow::Owned(text)) => Content::Text(text),
        _ => files.edits.get(path).map_or_else(|| Content::CopyOf(path.into()), |text| Content::Text(text.clone())),
    }
}

/// Has kustomize name each object's file, and adds what Flux or Argo CD would.
fn wrapper(implied: &Kustomization) -> Value {
    let from_wrapper = |path: &str| format!("../{}", in_tree(path));
    let resources = implied.resources.iter().map(|resource| match resource {
        Resource::File(path) => from_wrapper(path),
        Resource::Folder(kustomization) => from_wrapper(&kustomization.folder),
    });
    let components = implied.components.iter().map(|component| from_wrapper(&component.folder));
    let mut wrapper = json!({
        "resources": resources.collect::<Vec<_>>(),
        "components": components.collect::<Vec<_>>(),
        "buildMetadata": ["originAnnotations"],
    });
    for setting in
        implied.settings.iter().flat_map(|settings| settings.node().entries()).filter(|entry| !entry.is_empty())
    {
        match setting.key() {
            "targetNamespace" => wrapper["namespace"] = setting.text().into(),
            key @ ("namespace" | "namePrefix" | "nameSuffix" | "commonLabels" | "commonAnnotations" | "replicas") => {
                wrapper[key] = setting.to_json();
            }
            "images" => wrapper["images"] = setting.items().map(|item| image(item.to_json())).collect(),
            // A `path` there would be read from anywhere.
            "patches" => {
                let inline = setting.items().filter(|item| item.get("patch").exists());
                let patches = inline
                    .map(|item| json!({"patch": item.get("patch").text(), "target": item.get("target").to_json()}));
                wrapper["patches"] = patches.collect();
            }
            "commonMetadata" => wrapper["labels"] = json!([{"pairs": setting.get("labels").to_json()}]),
            _ => {}
        }
    }
    wrapper
}

/// Argo CD writes `old=new:tag`, or `name:tag`.
fn image(item: Value) -> Value {
    let Some(text) = item.as_str() else { return item };
    let (old, new) = text.split_once('=').map_or((None, text), |(old, new)| (Some(old), new));
    let (new, digest) = new.split_once('@').map_or((new, None), |(name, digest)| (name, Some(digest)));
    let (new, tag) =
        new.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or((new, None), |(name, tag)| (name, Some(tag)));
    json!({"name": old.unwrap_or(new), "newName": new, "newTag": tag, "digest": digest})
}
