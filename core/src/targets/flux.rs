//! The targets of Flux's Kustomizations and HelmReleases.

use super::argo::remote_chart;
use super::definition::{Definition, is_top, non_empty};
use super::kustomization::Loader;
use super::{ChartSource, Recipe, Release, Target, Values};
use crate::rules::not_checked::Obstacle;
use crate::store::Entry;
use crate::store::node_ref::NodeRef;

/// The name that `flux bootstrap` gives to the repository that it sets up.
const OWN_SOURCE: &str = "flux-system";

/// `None` if it has no source, as a patch has none.
pub(super) fn kustomization(definition: &Definition<'_>, loader: &mut Loader<'_>) -> Option<Target> {
    let spec = definition.object.at("spec")?;
    let (source, path) = (spec.at("sourceRef")?, spec.text_at("path"));
    let is_ours = |folder: &String| {
        loader.store.entry(folder) == Entry::Folder && (!is_top(path) || source.text_at("name") == OWN_SOURCE)
    };
    let mut target = match definition.find(loader, path).filter(is_ours) {
        Some(folder) => Target::new(&folder, Recipe::Kustomize(loader.implied(&folder, Some(spec.clone())))),
        None => definition.unknown(Obstacle::OtherRepository),
    };
    (target.namespace, target.post_build) = (non_empty(spec.text_at("targetNamespace")), spec.at("postBuild"));
    Some(target)
}

/// `None` if it has no chart, as a patch has none.
pub(super) fn release(definition: &Definition<'_>, loader: &mut Loader<'_>) -> Option<Target> {
    let object = definition.object;
    let source = object.at("spec.chart.spec.sourceRef").or(object.at("spec.chartRef"))?;
    let own_namespace = object.text_at("metadata.namespace");
    let namespace = non_empty(object.node().at("spec.targetNamespace").text_or(own_namespace));
    let Some(chart) = chart(definition, &source, loader) else {
        return Some(Target { namespace, ..definition.unknown(Obstacle::OtherRepository) });
    };
    let (folder, is_remote) = match &chart {
        ChartSource::Local(chart) => (chart.folder.clone(), false),
        ChartSource::Remote { .. } => (definition.folder.into(), true),
    };
    let (values, unknown) = values(definition, loader);
    let mut target = Target::new(&folder, Recipe::Helm(Release::new(chart, release_name(object), values)));
    if let Some(entry) = unknown {
        target.inputs.block(Obstacle::UnknownValues, &entry);
    }
    if let Some(renderer) = object.items_at("spec.postRenderers").first() {
        target.inputs.block(Obstacle::Plugin, renderer);
    }
    if is_remote {
        target.inputs.remote = Some(definition.place());
    }
    Some(Target { namespace, ..target })
}

fn release_name(object: &NodeRef) -> String {
    let name = object.text_at("metadata.name");
    let in_target_namespace =
        || non_empty(object.text_at("spec.targetNamespace")).map(|namespace| format!("{namespace}-{name}"));
    non_empty(object.text_at("spec.releaseName")).or_else(in_target_namespace).unwrap_or_else(|| name.into())
}

fn chart(definition: &Definition<'_>, source: &NodeRef, loader: &mut Loader<'_>) -> Option<ChartSource> {
    let (object, kind) = (definition.object, source.text_at("kind"));
    let name = object.text_at("spec.chart.spec.chart");
    if matches!(kind, "GitRepository" | "Bucket") {
        return loader.chart(&definition.find(loader, name)?).map(ChartSource::Local);
    }
    let is_meant =
        |found: &&NodeRef| found.text_at("kind") == kind && found.text_at("metadata.name") == source.text_at("name");
    let found = definition.neighbours.iter().chain(definition.sources).find(is_meant)?;
    let version = match kind {
        "HelmRepository" => object.text_at("spec.chart.spec.version"),
        "OCIRepository" => found.node().at("spec.ref.semver").text_or(found.text_at("spec.ref.tag")),
        _ => return None,
    };
    Some(remote_chart(name.into(), found.text_at("spec.url"), version))
}

/// In Flux's order, and the first entry that cannot be known.
fn values(definition: &Definition<'_>, loader: &Loader<'_>) -> (Vec<Values>, Option<NodeRef>) {
    let object = definition.object;
    let (mut values, mut unknown) = (Vec::new(), None);
    for entry in object.items_at("spec.chart.spec.valuesFiles") {
        match definition.find(loader, entry.text()) {
            Some(path) => values.push(Values::File(path)),
            None if object.node().at("spec.chart.spec.ignoreMissingValuesFiles").is_true() => {}
            None => unknown = unknown.or(Some(entry)),
        }
    }
    for entry in object.items_at("spec.valuesFrom") {
        match in_config_map(&entry, definition.neighbours) {
            Some(text) => values.push(Values::Inline(text)),
            None if entry.node().get("optional").is_true() => {}
            None => unknown = unknown.or(Some(entry)),
        }
    }
    values.extend(object.at("spec.values").map(Values::Inline));
    (values, unknown)
}

fn in_config_map(reference: &NodeRef, objects: &[NodeRef]) -> Option<NodeRef> {
    let is_meant = |object: &&NodeRef| {
        [reference, object].iter().all(|site| site.text_at("kind") == "ConfigMap")
            && object.text_at("metadata.name") == reference.text_at("name")
    };
    let map = objects.iter().find(is_meant).filter(|_| reference.at("targetPath").is_none())?;
    let text = map.node().get("data").get(reference.node().get("valuesKey").text_or("values.yaml"));
    text.present().map(|text| map.with(text))
}
