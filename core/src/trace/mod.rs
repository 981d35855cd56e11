//! From a built field back to the line that a person must change.
//!
//! No builder says where a field came from, only which file its object did. So the field's path is followed through each
//! patch, generator, template and values file that could have set it, and a place is certain if it has the built value.

mod field;
mod generator;
mod helm;
mod kustomize;
mod parts;
mod patch;
mod releases;
mod values;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use field::Hint;
use field::{BuiltField, Hop};
pub(crate) use kustomize::ORIGIN;

use crate::k8s::items;
use crate::store::Source;
use crate::store::node_ref::{NodeRef, ReadFrom};
use crate::store::{Interest, Memo, Store};
use crate::syntax::template::template_of;
use crate::syntax::{Lines, Location, Node, Path, Step, variables};
use crate::targets::{ChartSource, PostBuild, Recipe, Target};

pub(crate) struct Tracer<'a> {
    pub store: &'a Store,
    pub targets: &'a [Target],
    /// By a chart's folder and the keys of a value, the targets that set it in values of their own.
    setters: Memo<(String, Vec<String>), Vec<usize>>,
}

/// A place in one of the user's files.
#[derive(Clone)]
pub(crate) struct SourceField {
    pub source: Arc<Source>,
    pub key: Range<usize>,
    pub value: Range<usize>,
    /// If not, it is the nearest place that is certain.
    pub is_certain: bool,
    pub handle: Option<Handle>,
}

/// How the field can be changed there.
#[derive(Clone)]
pub(crate) enum Handle {
    /// It is this node, or would be these steps below it.
    Node(NodeRef, Vec<Step>),
    /// The place is its line of a `.env` file.
    Line,
    /// It would be a further line of this `.env` file, with this key.
    NewLine(Arc<Source>, String),
    /// It is this `KEY=value` among a generator's `literals`.
    Literal(NodeRef),
    /// It would be a further literal of this generator, with this key.
    NewLiteral(NodeRef, String),
    /// It is all the text of the file at this path.
    File(String),
}

/// How what is written answers to what was built.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Likeness {
    Verbatim,
    /// The built value is made from it, as a name with a prefix is.
    Derived,
    Nearest,
}

impl SourceField {
    pub fn start_of(source: &Arc<Source>) -> Self {
        Self { source: source.clone(), key: 0..0, value: 0..0, is_certain: false, handle: None }
    }

    fn with_fit(self, fit: Likeness) -> Self {
        Self {
            is_certain: self.is_certain && fit != Likeness::Nearest,
            handle: self.handle.filter(|_| fit == Likeness::Verbatim),
            ..self
        }
    }
}

/// The entry of Flux's `commonMetadata` that a field is.
fn common_entry(settings: &NodeRef, field: &BuiltField<'_>) -> Option<NodeRef> {
    let [Hop::Key("metadata"), Hop::Key(part), Hop::Key(key)] = field.hops[..] else { return None };
    Some(settings.with(settings.node().entry(part)?.entry(key)?))
}

impl<'a> Tracer<'a> {
    pub fn new(store: &'a Store, targets: &'a [Target]) -> Self {
        Self { store, targets, setters: Memo::default() }
    }

    /// Where the field at `address` in a document of a target's output comes from.
    pub fn trace(&self, document: &NodeRef, address: &Path, hint: &Hint) -> Option<SourceField> {
        let ReadFrom::Output(position) = document.document.read_from else {
            return self.locate(&document.with(document.node().nearest(address)));
        };
        let (target, root) = (&self.targets[position], document.root());
        let field = BuiltField::new(root.node(), address, hint);
        if let Some(entry) = target.common_metadata.as_ref().and_then(|settings| common_entry(settings, &field)) {
            return self.locate(&entry);
        }
        let traced = match &target.recipe {
            Recipe::Kustomize(kustomization) => kustomize::trace(self, kustomization, &field),
            Recipe::Helm(release) => kustomize::post_rendered(self, release, &field).or_else(|| match &release.chart {
                ChartSource::Local(chart) => {
                    helm::trace(self, chart, &release.values, template_of(root.document_text()), &field)
                }
                ChartSource::Remote { .. } => values::Layers::new(self, &[], &release.values).by_value(&field),
            }),
            Recipe::Files(_) | Recipe::Unknown => None,
        };
        let Some(traced) = traced else { return Some(self.place_of(target)?.with_fit(Likeness::Nearest)) };
        target.post_build.as_ref().and_then(|post_build| self.substituted(post_build, &traced, hint)).or(Some(traced))
    }

    /// The entry of Flux's variables that gave a place its whole value, or the part that is at fault.
    fn substituted(&self, post_build: &PostBuild, place: &SourceField, hint: &Hint) -> Option<SourceField> {
        let written = place.source.text.get(place.value.clone())?.trim_matches(['"', '\'']);
        let entry = variables::all(written).find_map(|variable| {
            let entry = post_build.variables.get(variable.name)?.as_ref()?;
            let is_at_fault =
                variable.range.len() == written.len() || (!hint.part.is_empty() && entry.text() == hint.part);
            is_at_fault.then_some(entry)
        })?;
        Some(self.locate(entry)?.with_fit(Likeness::Derived))
    }

    pub fn location(&self, place: &SourceField, on_key: bool) -> Location {
        let range = if on_key && !place.key.is_empty() { place.key.clone() } else { place.value.clone() };
        match place.source.path.as_ref().and_then(|path| self.store.get(path)) {
            Some(file) if Arc::ptr_eq(&file.source, &place.source) => file.locate(range),
            _ => Lines::new(&place.source.text).locate(&place.source.name, range),
        }
    }

    pub fn interest(&self, place: &SourceField) -> Interest {
        self.store.interest(place.source.path.as_deref().unwrap_or_default())
    }

    /// Where a finding on a target as a whole goes.
    pub fn place_of(&self, target: &Target) -> Option<SourceField> {
        match &target.definition {
            Some(definition) => self.locate(&definition.at("kind").unwrap_or_else(|| definition.clone())),
            None => Some(SourceField::start_of(&self.store.get(&target.main_file()?)?.source)),
        }
    }

    /// Where a node is in the user's files, be it one that was built.
    pub fn locate(&self, site: &NodeRef) -> Option<SourceField> {
        self.locate_below(site, Vec::new())
    }

    /// The name and the namespace that a built object has where it is written. A namespace may be empty.
    pub fn written_name(&self, document: &NodeRef, object: Node<'_>) -> Option<(String, String)> {
        let ReadFrom::Output(position) = document.document.read_from else {
            return Some((object.get("metadata").name().into(), object.at("metadata.namespace").text().into()));
        };
        match &self.targets[position].recipe {
            Recipe::Kustomize(kustomization) => kustomize::written_name(self, kustomization, object),
            Recipe::Helm(release) => {
                let chart = match &release.chart {
                    ChartSource::Local(chart) => &chart.name,
                    ChartSource::Remote { name, .. } => name,
                };
                Some((object.get("metadata").name().replacen(release.helm_name(), chart, 1), String::new()))
            }
            Recipe::Files(_) | Recipe::Unknown => None,
        }
    }

    /// The place of `node`, which is in the document of `near`, for a field that is `rest` below it.
    fn place(&self, near: &NodeRef, node: Node<'_>, rest: &[Hop<'_>], fit: Likeness) -> Option<SourceField> {
        let missing: Option<Vec<_>> = rest.iter().map(|hop| hop.key().map(|key| Step::Key(key.into()))).collect();
        let fit = if missing.is_some() { fit } else { Likeness::Nearest };
        Some(self.locate_below(&near.with(node), missing.unwrap_or_default())?.with_fit(fit))
    }

    fn locate_below(&self, site: &NodeRef, missing: Vec<Step>) -> Option<SourceField> {
        let node = site.node();
        match &site.document.read_from {
            ReadFrom::File | ReadFrom::Template => Some(SourceField {
                source: site.document.source.clone(),
                key: site.range_of(node.origin().key),
                value: site.range_of(node.highlight()),
                is_certain: true,
                handle: Some(Handle::Node(site.clone(), missing)),
            }),
            ReadFrom::Output(_) => self.trace(site, &node.address().join(&Path(missing)), &Hint::default()),
            ReadFrom::Parts(_) => self.locate_part(site, missing),
            ReadFrom::String(holder) if let Some(input) = parts::input_for(holder, node) => self.locate(input),
            ReadFrom::String(holder) => {
                let outer = self.locate(holder)?;
                let written = match &outer.handle {
                    _ if node.text() == holder.text() || holder.text() == "null" => return Some(outer),
                    Some(Handle::Node(string, _)) => string.inline(),
                    Some(Handle::File(path)) => self.store.documents(path),
                    _ => Vec::new(),
                };
                match &written[..] {
                    [root] if root.path().is_some() => {
                        self.locate_below(&root.with(root.node().nearest(&node.address())), missing)
                    }
                    _ if let Some(value) = self.in_values_of(holder, node) => self.locate(&value),
                    _ if holder.part().is_some() => Some(parts::line_in(outer, holder.text(), node)),
                    _ => Some(outer.with_fit(Likeness::Nearest)),
                }
            }
        }
    }

    /// For a node in a string that a chart printed: the one entry of that chart's values that is the same.
    fn in_values_of(&self, holder: &NodeRef, node: Node<'_>) -> Option<NodeRef> {
        let ReadFrom::Output(position) = holder.document.read_from else { return None };
        let target = Some(&self.targets[position]).filter(|_| !node.text().is_empty())?;
        let alike = |root: NodeRef| {
            let same =
                root.node().descendants().filter(|other| other.key() == node.key() && other.text() == node.text());
            same.map(|other| root.with(other)).collect::<Vec<_>>()
        };
        let mut found = target.chart_values(self.store).into_iter().flat_map(alike);
        found.next().filter(|_| found.next().is_none())
    }

    /// The object in a file that was built into this one, which may have gained a prefix and a suffix.
    fn written_object(&self, path: &str, built: Node<'_>) -> Option<NodeRef> {
        let (name, namespace) = (built.get("metadata").name(), built.at("metadata.namespace").text());
        let of_kind = |document: &NodeRef| {
            let all = items(document.node()).into_iter().filter(|item| item.kind == built.get("kind").text());
            all.map(|item| document.with(item.root)).collect::<Vec<_>>()
        };
        self.store.documents(path).iter().flat_map(of_kind).max_by_key(|object| {
            let own = object.text_at("metadata.name");
            (name.contains(own).then_some(own.len()), object.text_at("metadata.namespace") == namespace)
        })
    }
}
