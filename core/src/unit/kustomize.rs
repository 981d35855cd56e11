//! What kustomizations say about the files around them. Nothing is built: that is `kustomize build`'s job.

use std::collections::{HashMap, HashSet};

use crate::store::Source;
use crate::store::selection::is_worth_reading;
use crate::syntax::{Node, Span};

/// Keys that list patches, each as a file or inline.
const PATCHES: [&str; 3] = ["patches", "patchesStrategicMerge", "patchesJson6902"];
/// Other keys under which any field may be changed.
const TRANSFORMS: [&str; 4] = ["components", "replacements", "transformers", "vars"];

#[derive(Default)]
pub(crate) struct Kustomizations {
    pub all: Vec<Kustomization>,
    /// For the path of a file, each kustomization that lists it or includes one that does.
    by_file: HashMap<String, Vec<usize>>,
    folders: HashSet<String>,
    patches: HashSet<String>,
    /// The names of generated ConfigMaps.
    generated: HashSet<String>,
}

pub(crate) struct Kustomization {
    /// Its document, in the contents.
    pub doc: usize,
    /// With its closing `/`.
    folder: String,
    /// Paths of files and folders.
    resources: Vec<String>,
    has_only_own_files: bool,
    pub patch_files: Vec<String>,
    pub is_component: bool,
    pub namespace: Option<(String, Key)>,
    /// The first key that gives objects other names.
    pub renames: Option<Key>,
    /// The first key that may change any field.
    pub patches: Option<Key>,
    pub relabels: Option<Key>,
    pub images: Option<Key>,
    /// The key under which it has Helm make objects.
    pub charts: Option<Key>,
}

#[derive(Clone, Copy)]
pub(crate) struct Key {
    pub name: &'static str,
    pub span: Span,
}

/// The namespace that a kustomization gives to the objects in a file.
pub(super) enum Namespace<'k> {
    Overriding(&'k str),
    /// For those that name none. The kustomization also has a base, which is judged as it is written, and its objects
    /// must still find these.
    Default(&'k str),
}

impl Kustomization {
    fn read(doc: usize, source: &Source, root: Node<'_>) -> Self {
        let folder = source.place().0;
        let first = |names: &[&'static str]| {
            let name = names.iter().copied().find(|name| !root.get(name).is_empty())?;
            Some(Key { name, span: root.get(name).highlight() })
        };
        let paths = |keys: &[&'static str]| {
            let entries = keys.iter().flat_map(|key| root.get(key).items());
            entries.map(|entry| join(folder, entry.get("path").text_or(entry.text()))).collect()
        };
        let resources: Vec<String> = paths(&["resources", "bases"]);
        let is_own_file = |path: &String| {
            path.strip_prefix(folder).is_some_and(|name| !name.contains('/') && is_worth_reading(name.as_ref()))
        };
        let mut generators = root.get("configMapGenerator").items();
        let alters_a_map = generators.any(|generator| matches!(generator.get("behavior").text(), "merge" | "replace"));
        Self {
            doc,
            folder: folder.into(),
            has_only_own_files: resources.iter().all(is_own_file),
            resources,
            patch_files: paths(&PATCHES),
            is_component: root.get("kind").text() == "Component",
            namespace: first(&["namespace"]).map(|key| (root.get(key.name).text().into(), key)),
            renames: first(&["namePrefix", "nameSuffix"]),
            patches: first(&PATCHES).or(first(&TRANSFORMS)).or(first(&["configMapGenerator"]).filter(|_| alters_a_map)),
            relabels: first(&["commonLabels", "labels", "commonAnnotations"])
                .filter(|key| sets_standard_key(root.get(key.name))),
            images: first(&["images"]),
            charts: first(&["helmCharts"]),
        }
    }

    /// The key by which it puts an object that was judged in `namespace` somewhere else, or under another name.
    pub fn moves_from(&self, namespace: &str) -> Option<Key> {
        let elsewhere = self.namespace.as_ref().filter(|(own, _)| own != namespace);
        self.renames.or(elsewhere.map(|(_, key)| *key))
    }
}

/// Whether any of the labels or annotations below is one that a rule reads.
fn sets_standard_key(node: Node<'_>) -> bool {
    let is_read = |key: &str| {
        ["app", "component"].contains(&key)
            || ["azure.workload.identity/", "instrumentation.opentelemetry.io/"]
                .iter()
                .any(|owner| key.starts_with(owner))
    };
    node.descendants().any(|entry| is_read(entry.key()))
}

impl Kustomizations {
    /// Each is given as its document's index, its file and its root.
    pub(super) fn read<'t>(documents: impl Iterator<Item = (usize, &'t Source, Node<'t>)>) -> Self {
        let mut read = Self::default();
        for (doc, source, root) in documents {
            let kustomization = Kustomization::read(doc, source, root);
            read.patches.extend(kustomization.patch_files.iter().cloned());
            read.generated.extend(root.get("configMapGenerator").items().map(|generator| generator.name().into()));
            read.folders.insert(kustomization.folder.clone());
            read.all.push(kustomization);
        }
        let by_folder: HashMap<_, _> = read.all.iter().map(|one| (one.folder.trim_end_matches('/'), one)).collect();
        for (index, top) in read.all.iter().enumerate() {
            let (mut pending, mut seen): (Vec<_>, _) = (top.resources.iter().collect(), HashSet::new());
            while let Some(path) = pending.pop() {
                match by_folder.get(path.as_str()) {
                    _ if !seen.insert(path) => {}
                    Some(base) => pending.extend(&base.resources),
                    None => read.by_file.entry(path.clone()).or_default().push(index),
                }
            }
        }
        read
    }

    /// Those that deploy a file, each with its position in [`all`](Self::all).
    pub fn using(&self, path: Option<&str>) -> impl Iterator<Item = (usize, &Kustomization)> {
        // A base whose own kustomization was not read may have any file of its folder.
        let folder = path.and_then(|path| Some(path.rsplit_once('/')?.0));
        let listed = path.into_iter().chain(folder).filter_map(|path| self.by_file.get(path));
        listed.flatten().map(|&index| (index, &self.all[index]))
    }

    /// Whether a file lies beside a kustomization, and none lists it.
    pub fn leaves_out(&self, source: &Source) -> bool {
        self.folders.contains(source.place().0)
            && source.path.as_ref().is_some_and(|path| !self.by_file.contains_key(path))
    }

    pub fn is_patch(&self, path: Option<&str>) -> bool {
        path.is_some_and(|path| self.patches.contains(path))
    }

    pub fn generates(&self, config_map: &str) -> bool {
        self.generated.contains(config_map)
    }

    /// What the kustomization in a file's own folder says.
    pub(super) fn namespace_for(&self, source: &Source) -> Option<Namespace<'_>> {
        let (_, own) = self.using(source.path.as_deref()).find(|(_, one)| one.folder == source.place().0)?;
        let (namespace, _) = own.namespace.as_ref()?;
        Some(if own.has_only_own_files { Namespace::Overriding(namespace) } else { Namespace::Default(namespace) })
    }
}

fn join(folder: &str, relative: &str) -> String {
    let mut parts: Vec<_> = folder.split_terminator('/').collect();
    for part in relative.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop().is_none() {
            parts.push(part);
        }
    }
    parts.join("/")
}
