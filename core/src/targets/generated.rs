//! An Agent or a Pipeline among a kustomization's `generators`, which names plimsoll as its function.
//!
//! No plugin is run. The build gets a copy of the kustomization that lists the file as a resource, and the rendered objects in
//! place of the file.

use serde_json::Value;

use super::Inputs;
use crate::k8s::Kind;
use crate::render::as_generator;
use crate::spec::{API_VERSION, FUNCTION};
use crate::store::Store;
use crate::store::node_ref::NodeRef;
use crate::store::paths;

/// Has each such generator of the kustomization `root` rendered. Gives the paths of their files, each with its entry.
pub(super) fn expand(store: &Store, folder: &str, root: &NodeRef, inputs: &mut Inputs) -> Vec<(String, String)> {
    let mut expanded = Vec::new();
    for entry in root.items_at("generators") {
        let Some(path) = paths::join(folder, entry.text()).filter(|path| store.is_file(path)) else { continue };
        let documents = store.documents(&path);
        if documents.is_empty() || !documents.iter().all(is_function) {
            continue;
        }
        inputs.documents.insert(path.clone());
        // The function runs in the kustomization's folder, and so finds the profile that is nearest to that.
        let Ok(profile) = store.profile(folder) else { continue };
        let objects: Option<Vec<_>> =
            documents.iter().map(|document| as_generator(document.node(), &profile)).collect();
        if let Some(objects) = objects {
            let texts: Vec<_> = objects.iter().flatten().map(crate::spec::to_yaml).collect();
            inputs.replace(&path, texts.join("---\n").into());
            expanded.push((path, entry.text().to_owned()));
        }
    }
    if let Some(file) = root.path().filter(|_| !expanded.is_empty()) {
        inputs.replace(file, as_resources(root.node().to_json(), &expanded).into());
    }
    expanded
}

pub(crate) fn is_function(document: &NodeRef) -> bool {
    Kind::group_of(document.text_at("apiVersion")) == Kind::group_of(API_VERSION)
        && document.node().at("metadata.annotations").get(FUNCTION).exists()
}

fn as_resources(mut kustomization: Value, expanded: &[(String, String)]) -> String {
    let entries: Vec<Value> = expanded.iter().map(|(_, entry)| entry.as_str().into()).collect();
    if let Some(generators) = kustomization["generators"].as_array_mut() {
        generators.retain(|generator| !entries.contains(generator));
    }
    let listed = kustomization["resources"].as_array().cloned().unwrap_or_default();
    kustomization["resources"] = [listed, entries].concat().into();
    kustomization.to_string()
}
