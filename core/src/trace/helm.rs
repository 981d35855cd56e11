//! Follows a built field through the outline of its template, to the text or the action that printed it.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use super::field::{BuiltField, FieldShape, Hop, item_in, likeness};
use super::values::Layers;
use super::{Likeness, SourceField, Tracer};
use crate::store::StoredFile;
use crate::store::node_ref::{NodeRef, ReadFrom};
use crate::syntax::template::{TemplateAction, has_placeholder};
use crate::syntax::{Node, Shape};
use crate::targets::{ChartFolder, Values};

/// How many `include`s deep a field is looked for.
const MAX_INCLUDES: usize = 4;
/// How many ways through the branches of a template are tried.
const MAX_BRANCHES: usize = 64;

/// `template` is what Helm calls the object's template, where that is known.
pub(super) fn trace(
    tracer: &Tracer<'_>,
    chart: &ChartFolder,
    values: &[Values],
    template: Option<&str>,
    field: &BuiltField<'_>,
) -> Option<SourceField> {
    let all = chart.all_templates();
    let helpers =
        all.iter().filter_map(|(_, path)| tracer.store.get(path)).filter(|file| file.source.text.contains("define"));
    let helpers: Vec<_> = helpers.collect();
    let kind = format!("kind: {}", field.object.get("kind").text());
    let has_kind = |path: &str| {
        tracer.store.get(path).is_some_and(|file| file.source.text.lines().any(|line| line.trim_end() == kind))
    };
    let of_kind = all.iter().filter(|(_, path)| template.is_none() && has_kind(path)).map(|(name, _)| name.as_str());

    let places = template.into_iter().chain(of_kind).filter_map(|name| {
        let (charts, path) = chart.template_named(name)?;
        let search = ValueSearch {
            tracer,
            layers: Layers::new(tracer, &charts, values),
            helpers: &helpers,
            field,
            tried: RefCell::default(),
        };
        let file = tracer.store.get(&path)?;
        search.in_file(&file)
    });
    places.min_by_key(|place| !place.is_certain).or_else(|| Layers::new(tracer, &[("", chart)], values).by_value(field))
}

struct ValueSearch<'a> {
    tracer: &'a Tracer<'a>,
    layers: Layers<'a>,
    /// The files that define named templates.
    helpers: &'a [Arc<StoredFile>],
    field: &'a BuiltField<'a>,
    /// Each named template that was looked in, with the number of hops that were left. Once is enough.
    tried: RefCell<HashSet<(String, usize)>>,
}

/// A node of a template's outline that the field's path leads to.
struct Branch<'a> {
    file: &'a StoredFile,
    site: NodeRef,
    /// The hops from there to the field.
    rest: &'a [Hop<'a>],
}

impl<'a> ValueSearch<'a> {
    fn in_file(&self, file: &StoredFile) -> Option<SourceField> {
        let mut documents = file.outline().to_vec();
        let may_be = |root: &NodeRef, keys: &'static str| {
            let written = root.text_at(keys);
            written.is_empty() || has_placeholder(written) || self.field.object.at(keys).text().contains(written)
        };
        documents.retain(|root| may_be(root, "kind") && may_be(root, "metadata.name"));
        documents.sort_by_key(|root| root.at("kind").is_none());
        let branches: Vec<_> = documents.iter().flat_map(|root| branches(file, root, &self.field.hops)).collect();

        let nearest = || {
            let branch = branches.first().filter(|branch| branch.site.node().exists())?;
            Some(self.tracer.locate(&branch.site)?.with_fit(Likeness::Nearest))
        };
        let certain = self.among(&branches, 0);
        certain
            .or_else(|| self.layers.anywhere(self.field))
            .or_else(nearest)
            .or_else(|| Some(SourceField::start_of(&file.source)))
    }

    /// A scalar can be recognised, so every branch is tried. For anything else the deepest must do.
    fn among(&self, branches: &[Branch<'_>], depth: usize) -> Option<SourceField> {
        match self.field.form() {
            FieldShape::Scalar => {
                let found = branches.iter().find_map(|branch| self.scalar(branch, depth));
                found.or_else(|| self.composed(branches.first()?))
            }
            FieldShape::Collection | FieldShape::Absent => self.other(branches.first()?, depth),
        }
    }

    fn scalar(&self, branch: &Branch<'_>, depth: usize) -> Option<SourceField> {
        let node = branch.site.node();
        if let Some(fit) = self.field.fit(node).filter(|_| branch.rest.is_empty()) {
            return self.tracer.place(&branch.site, node, &[], fit);
        }
        let own = branch.actions();
        let in_values = || self.layers.printed_by(&self.with_context(branch.file, &own), branch.rest, self.field);
        self.included(&own, branch.rest, depth).or_else(in_values)
    }

    /// For a scalar that is no one value, but is made on its line.
    fn composed(&self, branch: &Branch<'_>) -> Option<SourceField> {
        let node = Some(branch.site.node()).filter(|node| branch.rest.is_empty() && has_placeholder(node.text()))?;
        let part = self.layers.part_of(&self.with_context(branch.file, &branch.actions()), self.field);
        let is_one_action = node.text().bytes().all(|byte| byte == b'~');
        part.or_else(|| {
            self.tracer.place(
                &branch.site,
                node,
                &[],
                if is_one_action { Likeness::Nearest } else { Likeness::Derived },
            )
        })
    }

    fn other(&self, branch: &Branch<'_>, depth: usize) -> Option<SourceField> {
        let (node, field) = (branch.site.node(), self.field);
        let is_left_out = field.form() == FieldShape::Absent && branch.rest.len() < field.hops.len() - field.depth;
        let left_out =
            if is_left_out { Some(node) } else { node.named(&field.hint.part).filter(|_| !field.hint.part.is_empty()) };
        let condition = left_out.and_then(|node| branch.file.template().around(start_of(&branch.site, node)).next());
        let is_written_out = node.entries().chain(node.items()).any(|child| !has_placeholder(child.key()));

        let own = branch.actions();
        let must_be_printed = field.form() == FieldShape::Collection && !branch.rest.is_empty();
        let printed = || {
            let in_values = || self.layers.printed_by(&self.with_context(branch.file, &own), branch.rest, field);
            let in_helper = || self.included(&own, branch.rest, depth);
            // A helper may serve a selector too, so what is missing goes into the values if they can take it.
            let first = || {
                if field.form() == FieldShape::Absent {
                    in_values().or_else(in_helper)
                } else {
                    in_helper().or_else(in_values)
                }
            };
            (!is_written_out || must_be_printed).then(first)?
        };
        let here = || match condition {
            Some(action) => {
                self.layers.condition(action).or_else(|| self.tracer.place(&branch.site, node, &[], Likeness::Nearest))
            }
            None if must_be_printed => None,
            None => self.tracer.place(
                &branch.site,
                node,
                branch.rest,
                if is_left_out { Likeness::Nearest } else { Likeness::Verbatim },
            ),
        };
        printed().or_else(here)
    }

    /// Looks in the named templates that the actions include.
    fn included(&self, actions: &[&TemplateAction], rest: &[Hop<'_>], depth: usize) -> Option<SourceField> {
        let including = actions.iter().filter(|action| action.has_word("include") || action.has_word("template"));
        let names = including.flat_map(|action| action.strings()).filter(|_| depth < MAX_INCLUDES);
        let new = names.filter(|name| self.tried.borrow_mut().insert(((*name).into(), rest.len())));
        new.filter_map(|name| self.definition(name)).find_map(|(file, body)| {
            let root = NodeRef::fragment(&file.source, &file.template().outline, body, ReadFrom::Template)?;
            self.among(&branches(file, &root, rest), depth + 1).filter(|place| place.is_certain)
        })
    }

    fn definition(&self, name: &str) -> Option<(&'a StoredFile, Range<usize>)> {
        self.helpers.iter().find_map(|file| Some((&**file, file.template().definition(name)?)))
    }

    /// The actions, and those that say what their `.` and their variables stand for.
    fn with_context<'f>(&self, file: &'f StoredFile, own: &[&'f TemplateAction]) -> Vec<&'f TemplateAction> {
        let (template, mut all) = (file.template(), own.to_vec());
        for action in own.iter().filter(|action| action.values().next().is_none() || action.code.contains('$')) {
            all.extend(template.around(action.range.start).filter(|block| matches!(block.keyword(), "with" | "range")));
            let sets_its_variable = |other: &&TemplateAction| other.assigns() && action.has_word(other.keyword());
            all.extend(template.actions.iter().filter(sets_its_variable));
        }
        all
    }
}

impl<'a> Branch<'a> {
    /// Those that print something between the node and whatever is written after it.
    fn actions(&self) -> Vec<&'a TemplateAction> {
        let (node, root, document) = (self.site.node(), self.site.root(), &self.site.document.range);
        let next = root.node().descendants().find(|other| other.id() > node.id() && !node.contains(other));
        let start = if node.id() == 0 { document.start } else { start_of(&self.site, node) };
        let extent = match node.shape() {
            Shape::String => self.site.range_of(node.origin().value),
            _ => start..next.map_or(document.end, |next| start_of(&self.site, next)),
        };
        self.file.template().actions_in(extent).iter().filter(|action| action.prints()).collect()
    }
}

fn start_of(document: &NodeRef, node: Node<'_>) -> usize {
    let origin = node.origin();
    document.range_of(if origin.key.range().is_empty() { origin.value } else { origin.key }).start
}

/// Every node on the way to the field, the deepest first. Both sides of an `if` are in the outline, so there may be several ways.
fn branches<'a>(file: &'a StoredFile, root: &NodeRef, hops: &'a [Hop<'a>]) -> Vec<Branch<'a>> {
    let (mut found, mut next) = (vec![(root.node(), hops)], 0);
    while let Some(&(node, rest)) = found.get(next).filter(|_| found.len() < MAX_BRANCHES) {
        if let Some((hop, rest)) = rest.split_first() {
            found.extend(children_for(node, *hop).into_iter().map(|child| (child, rest)));
        }
        next += 1;
    }
    found.sort_by_key(|(_, rest)| rest.len());
    found.into_iter().map(|(node, rest)| Branch { file, site: root.with(node), rest }).collect()
}

/// What is written out goes before what an action stands for.
fn children_for<'t>(node: Node<'t>, hop: Hop<'_>) -> Vec<Node<'t>> {
    match hop {
        Hop::Key(key) if node.shape() == Shape::Map => {
            let (written, others): (Vec<_>, Vec<_>) = node.written_children().partition(|entry| entry.key() == key);
            if written.is_empty() {
                others.into_iter().filter(|entry| has_placeholder(entry.key())).collect()
            } else {
                written
            }
        }
        Hop::Key(_) => Vec::new(),
        Hop::Item(built, position) => {
            let best = node.items().map(|item| likeness(item, built)).max().filter(|best| *best > 0);
            match best {
                Some(best) => {
                    let mut items: Vec<_> = node.items().filter(|item| likeness(*item, built) == best).collect();
                    // Twins are printed in the order in which they are written.
                    let earlier = built.parent().items().take(position);
                    let twins_before =
                        earlier.filter(|item| likeness(*item, built) >= best).count().min(items.len() - 1);
                    items.rotate_left(twins_before);
                    items
                }
                None => item_in(node, built, position).into_iter().collect(),
            }
        }
    }
}
