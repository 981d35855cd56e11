//! The rule `stale-render`.

use std::collections::HashMap;
use std::sync::OnceLock;

use serde_json::Value;

use super::rendered::{identity, was_rendered_for};
use crate::engine::{Evaluation, RuleSet};
use crate::judge::document::{self, Depth};
use crate::model::Object;
use crate::rules::stale_render;
use crate::spec::{Destination, Document};
use crate::syntax::edit::meaning::differences;
use crate::syntax::{Node, show};
use crate::unit::FileResolver;

/// The objects in each `k8s/`, by the folder that holds that. They are sorted when the first Agent asks.
pub(crate) struct RenderedFolders<'t> {
    files: &'t FileResolver<'t>,
    by_parent: OnceLock<HashMap<&'t str, Vec<&'t Object<'t>>>>,
}

/// One way in which the files differ from what is rendered.
struct Difference<'t> {
    words: String,
    place: Option<(&'t Object<'t>, Node<'t>)>,
}

impl<'t> RenderedFolders<'t> {
    pub fn new(files: &'t FileResolver<'t>) -> Self {
        Self { files, by_parent: OnceLock::new() }
    }

    fn beside(&self, document: &Object<'t>) -> &[&'t Object<'t>] {
        let folder_of = |object: &Object<'t>| object.file.map(|path| &path[..path.rfind('/').map_or(0, |end| end + 1)]);
        let by_parent = self.by_parent.get_or_init(|| {
            let mut by_parent: HashMap<_, Vec<_>> = HashMap::new();
            for object in self.files.objects {
                if let Some(parent) = folder_of(object).and_then(|folder| folder.strip_suffix("k8s/")) {
                    by_parent.entry(parent).or_default().push(object);
                }
            }
            by_parent
        });
        folder_of(document).and_then(|folder| by_parent.get(folder)).map_or(&[], Vec::as_slice)
    }

    pub fn check(&self, object: &'t Object<'t>, rules: &RuleSet<'_>, evaluation: &mut Evaluation<'_, 't>) {
        let beside = self.beside(object);
        if beside.is_empty() || rules.severity(stale_render::RULE.id).is_none() {
            return;
        }
        let Ok(document @ Document::Agent(_)) = Document::from_node(object.root) else { return };
        let written: Vec<_> = beside.iter().map(|&written| (written, written.root.to_json())).collect();
        let is_own =
            |(written, json): &&(&Object<'t>, Value)| was_rendered_for(object.name, json, self.files.text_of(written));
        let own: Vec<_> = written.iter().filter(is_own).collect();
        // `render --namespace` gives one to a document that names none.
        let Some(namespace) =
            own.first().map(|(first, _)| first.root.at("metadata.namespace").text_or(first.namespace))
        else {
            return;
        };

        let mut closest: Option<Vec<Difference<'t>>> = None;
        for environment in document.environments(rules.profile) {
            let destination = Destination { namespace: Some(namespace), environment };
            // What does not render has a finding that says why.
            let Ok(built) = document::accept(&document, rules, destination, Depth::Templates) else { return };
            let Some(output) = built.outputs.first() else { return };
            let found = compare(&output.objects, &written, &own);
            closest = Some(closest.filter(|known| known.len() <= found.len()).unwrap_or(found));
        }
        let Some([first, more @ ..]) = closest.as_deref() else { return };
        first.place.iter().for_each(|(holder, _)| evaluation.include(holder));
        evaluation.check(stale_render::RULE.id, |diagnostics| {
            let more = if more.is_empty() { String::new() } else { format!(", and {} more", more.len()) };
            let help = "move any edit there into this document, then run `plimsoll render` on it with `--out k8s`; `--check` shows the difference";
            let diagnostic = diagnostics.add(object.root.get("spec"), format!("k8s/ is not what this renders to: {}{more}", first.words), help);
            diagnostic.related = first.place.map(|(_, node)| (node, "this differs"));
        });
    }
}

type Written<'t> = (&'t Object<'t>, Value);

fn compare<'t>(rendered: &[Value], written: &[Written<'t>], own: &[&Written<'t>]) -> Vec<Difference<'t>> {
    let mut found = Vec::new();
    for object in rendered {
        let (_, kind, name) = identity(object);
        // A patch beside the files has the identity of what it patches.
        let twins = written.iter().filter(|(_, json)| identity(json) == identity(object));
        match twins.map(|(twin, json)| (*twin, differences(object, json, false))).min_by_key(|(_, paths)| paths.len()) {
            None => found.push(Difference { words: format!("it lacks {kind} {}", show(name)), place: None }),
            Some((twin, paths)) => found.extend(paths.iter().map(|path| Difference {
                words: format!("`{path}` of the {kind} differs"),
                place: Some((twin, twin.root.nearest(path))),
            })),
        }
    }
    for (object, _) in own.iter().filter(|(_, json)| rendered.iter().all(|other| identity(other) != identity(json))) {
        let words = format!("it still has {} {}", object.kind_name, show(object.name));
        found.push(Difference { words, place: Some((object, object.root.get("kind"))) });
    }
    found
}
