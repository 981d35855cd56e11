//! The targets of Argo CD: one for each source of an Application.

use super::definition::{Definition, is_top, non_empty};
use super::kustomization::Loader;
use super::{ChartSource, Recipe, Release, Target, Values};
use crate::parallel::map_each;
use crate::rules::not_checked::Obstacle;
use crate::store::node_ref::NodeRef;
use crate::store::paths;
use crate::syntax::glob;
use crate::unit::classify;

pub(super) fn application(definition: &Definition<'_>, loader: &mut Loader<'_>) -> Vec<Target> {
    let mut sources = definition.object.items_at("spec.sources");
    if sources.is_empty() {
        sources.extend(definition.object.at("spec.source"));
    }
    // A source with neither only lends its files to another.
    sources.retain(|source| source.at("path").or(source.at("chart")).is_some());
    let namespace = non_empty(definition.object.text_at("spec.destination.namespace"));
    sources.iter().map(|source| Target { namespace: namespace.clone(), ..target(definition, source, loader) }).collect()
}

/// Its generators are not run. The fixed start of each path in it says where what it deploys may be.
pub(super) fn application_set(definition: &Definition<'_>, loader: &Loader<'_>) -> Target {
    let nodes = || definition.object.node().descendants().filter(|node| !node.text().is_empty());
    let paths = nodes().filter(|node| node.key() == "path" || node.parent().parent().key() == "elements");
    let starts =
        paths.map(|path| path.text().split_once(['{', '*']).map_or(path.text(), |(start, _)| paths::parent(start)));
    let mut reach: Vec<_> =
        starts.filter(|start| !is_top(start)).filter_map(|start| definition.find(loader, start)).collect();
    let is_open = |text: &str| text.trim_start_matches(['.', '/']).starts_with(['{', '*']);
    if reach.is_empty() && nodes().any(|node| node.key() == "path" && is_open(node.text())) {
        reach.extend(definition.find(loader, "."));
    }
    Target { reach, ..definition.unknown(Obstacle::Generator) }
}

/// A source, and then the files in its folder that override it, as Argo CD Image Updater writes them.
struct SourceSettings(Vec<NodeRef>);

impl SourceSettings {
    fn new(definition: &Definition<'_>, source: &NodeRef, folder: &str, loader: &Loader<'_>) -> Self {
        let own = format!("-{}", definition.object.text_at("metadata.name"));
        let overrides = ["", &own].map(|suffix| loader.store.root(&format!("{folder}/.argocd-source{suffix}.yaml")));
        Self([source.clone()].into_iter().chain(overrides.into_iter().flatten()).collect())
    }

    /// A later list replaces an earlier one.
    fn at(&self, keys: &str) -> Option<NodeRef> {
        self.0.iter().rev().find_map(|layer| layer.at(keys))
    }

    fn items_at(&self, keys: &str) -> Vec<NodeRef> {
        self.0.iter().rev().find(|layer| layer.at(keys).is_some()).map(|layer| layer.items_at(keys)).unwrap_or_default()
    }

    fn text_at(&self, keys: &str) -> Option<String> {
        non_empty(self.at(keys)?.text())
    }

    /// A mapping that Argo CD would merge into an earlier one, of which it leaves some keys.
    fn partial(&self, keys: &str) -> Option<NodeRef> {
        let last = self.at(keys)?;
        let mut all = self.0.iter().flat_map(|layer| layer.node().at(keys).entries());
        all.any(|entry| !last.node().get(entry.key()).is_written()).then_some(last)
    }
}

fn target(definition: &Definition<'_>, source: &NodeRef, loader: &mut Loader<'_>) -> Target {
    if let Some(name) = non_empty(source.text_at("chart")) {
        let chart = remote_chart(name, source.text_at("repoURL"), source.text_at("targetRevision"));
        return release(definition, &SourceSettings(vec![source.clone()]), definition.folder, chart, loader);
    }
    let Some(folder) = definition.find(loader, source.text_at("path")) else {
        return definition.unknown(Obstacle::OtherRepository);
    };
    let settings = SourceSettings::new(definition, source, &folder, loader);
    let kustomization = loader.kustomization(&folder);
    let mut target = match loader.chart(&folder) {
        Some(chart) if source.at("kustomize").is_none() => {
            release(definition, &settings, &folder, ChartSource::Local(chart), loader)
        }
        _ if kustomization.is_some() => {
            Target::new(&folder, Recipe::Kustomize(loader.implied(&folder, settings.at("kustomize"))))
        }
        _ if is_top(source.text_at("path")) || source.at("helm").is_some() => {
            definition.unknown(Obstacle::OtherRepository)
        }
        _ => Target::new(&folder, directory(loader, &folder, source.at("directory"))),
    };
    target.inputs.used.extend(settings.0[1..].iter().filter_map(NodeRef::path).map(String::from));
    if let Some(plugin) = settings.at("plugin") {
        target.inputs.block(Obstacle::Plugin, &plugin);
    }
    if let Some(merged) = settings.partial("kustomize").or(settings.partial("helm.valuesObject")) {
        target.inputs.block(Obstacle::Override, &merged);
    }
    target
}

/// A repository with no scheme is an OCI registry.
pub(super) fn remote_chart(name: String, repository: &str, version: &str) -> ChartSource {
    let mut options: Vec<_> = non_empty(version).map(|version| format!("--version={version}")).into_iter().collect();
    if repository.starts_with("http://") || repository.starts_with("https://") {
        options.push(format!("--repo={repository}"));
        return ChartSource::Remote { name, options };
    }
    let registry = repository.trim_start_matches("oci://").trim_end_matches('/');
    ChartSource::Remote { name: format!("oci://{registry}/{name}").trim_end_matches('/').into(), options }
}

fn release(
    definition: &Definition<'_>,
    source: &SourceSettings,
    folder: &str,
    chart: ChartSource,
    loader: &Loader<'_>,
) -> Target {
    let is_remote = matches!(chart, ChartSource::Remote { .. });
    let (mut values, mut unknown) = (Vec::new(), None);
    for entry in source.items_at("helm.valueFiles") {
        let path = match entry.text().split_once('/') {
            Some((reference, path)) if reference.is_empty() || reference.starts_with('$') => {
                definition.find(loader, path)
            }
            _ if is_remote || entry.text().contains("://") => None,
            _ => paths::join(folder, entry.text()),
        };
        match path {
            Some(path) if loader.store.is_file(&path) => values.push(Values::File(path)),
            _ if source.at("helm.ignoreMissingValueFiles").is_some_and(|flag| flag.node().is_true()) => {}
            // The build then fails, as it does in Argo CD.
            Some(path) => values.push(Values::File(path)),
            None => unknown = unknown.or(Some(entry)),
        }
    }
    values.extend(source.at("helm.valuesObject").or(source.at("helm.values")).map(Values::Inline));
    values.extend(source.items_at("helm.parameters").into_iter().map(Values::Parameter));
    let name = source.text_at("helm.releaseName").unwrap_or_else(|| definition.object.text_at("metadata.name").into());
    let groups =
        source.items_at("helm.apiVersions").into_iter().map(|group| format!("--api-versions={}", group.text()));
    let version = source.text_at("helm.kubeVersion").map(|version| format!("--kube-version={version}"));

    let release = Release { chart, name, values, capabilities: groups.chain(version).collect() };
    let mut target = Target::new(folder, Recipe::Helm(release));
    if let Some(entry) = unknown.or(source.at("helm.fileParameters")) {
        target.inputs.block(Obstacle::UnknownValues, &entry);
    }
    if is_remote {
        target.inputs.remote = Some(definition.place());
    }
    target
}

/// The manifests in a folder. `options` is a source's `directory`.
pub(super) fn directory(loader: &Loader<'_>, folder: &str, options: Option<NodeRef>) -> Recipe {
    let store = loader.store;
    let option = |key| options.as_ref().map_or("", |options| options.text_at(key));
    let matches =
        |patterns: &str, path: &str| patterns.trim_matches(['{', '}']).split(',').any(|one| glob(one.trim(), path));
    let is_deployed = |path: &String| {
        let below = paths::below(path, folder).unwrap_or_default();
        [".yaml", ".yml", ".json"].iter().any(|extension| below.ends_with(extension))
            && (option("recurse") == "true" || !below.contains('/'))
            && (option("include").is_empty() || matches(option("include"), below))
            && !matches(option("exclude"), below)
            && store.get(path).is_some_and(|file| classify::is_manifest(&file))
    };
    let are_deployed = map_each(store.files_below(folder).iter(), is_deployed);
    Recipe::Files(
        store
            .files_below(folder)
            .iter()
            .cloned()
            .zip(are_deployed)
            .filter(|(_, is)| *is)
            .map(|(path, _)| path)
            .collect(),
    )
}
