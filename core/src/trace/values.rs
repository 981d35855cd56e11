//! Finds a built value among the values that a chart was given.

use std::collections::HashSet;

use super::field::{BuiltField, FieldShape, Hop, follow};
use super::{Likeness, SourceField, Tracer};
use crate::store::node_ref::NodeRef;
use crate::syntax::template::TemplateAction;
use crate::syntax::variables::is_unknown;
use crate::syntax::{Node, Shape};
use crate::targets::{ChartFolder, Values};

/// All the values that one chart sees, the last word first.
pub(super) struct Layers<'a> {
    tracer: &'a Tracer<'a>,
    /// The top chart, if it is in sight, and the release's own values.
    chart: Option<&'a ChartFolder>,
    given: &'a [Values],
    /// Each with the keys below which this chart's values are.
    layers: Vec<(NodeRef, Vec<&'a str>)>,
}

impl<'a> Layers<'a> {
    /// `charts` lead from the top chart down to the one in question, each with the name that its parent knows it by.
    pub fn new(tracer: &'a Tracer<'a>, charts: &[(&'a str, &'a ChartFolder)], given: &'a [Values]) -> Self {
        let keys_from = |depth: usize| charts.iter().skip(depth + 1).map(|(name, _)| *name).collect::<Vec<_>>();
        let own_defaults = charts.iter().enumerate().skip(given.iter().any(Values::replaces_defaults).into());
        let defaults = own_defaults
            .filter_map(|(depth, (_, chart))| Some((tracer.store.root(&chart.defaults())?, keys_from(depth))));
        let own = given.iter().rev().filter_map(|values| Some((values.root(tracer.store)?, keys_from(0))));
        Self { tracer, chart: charts.first().map(|(_, chart)| *chart), given, layers: own.chain(defaults).collect() }
    }

    /// What each layer has under each `.Values.a.b` of the actions.
    fn referred_to(&self, actions: &[&TemplateAction]) -> Vec<NodeRef> {
        let mut references: Vec<_> = actions.iter().flat_map(|action| action.values()).collect();
        let mut seen = HashSet::new();
        references.retain(|keys| seen.insert(keys.clone()));
        let in_layer = |(root, prefix): &(NodeRef, Vec<&str>), keys: &[&str]| {
            let prefix = if keys.first() == Some(&"global") { &[] } else { &prefix[..] };
            let hops: Vec<_> = prefix.iter().chain(keys).map(|key| Hop::Key(key)).collect();
            let (node, rest) = follow(root.node(), &hops);
            (rest.is_empty() || !node.exists()).then(|| root.with(node))
        };
        self.layers.iter().flat_map(|layer| references.iter().filter_map(|keys| in_layer(layer, keys))).collect()
    }

    /// For a field that the actions print, `rest` below where they stand.
    pub fn printed_by(
        &self,
        actions: &[&TemplateAction],
        rest: &[Hop<'_>],
        field: &BuiltField<'_>,
    ) -> Option<SourceField> {
        let sites = self.referred_to(actions);
        match field.form() {
            FieldShape::Scalar => sites.iter().find_map(|site| self.scalar_in(site, rest, actions, field)),
            FieldShape::Collection => sites.iter().find_map(|site| {
                let (node, rest) = follow(site.node(), rest);
                (rest.is_empty() && node.text().is_empty())
                    .then(|| self.tracer.place(site, node, &[], Likeness::Verbatim))?
            }),
            FieldShape::Absent => self.lacking(&sites, rest),
        }
    }

    fn scalar_in(
        &self,
        site: &NodeRef,
        rest: &[Hop<'_>],
        actions: &[&TemplateAction],
        field: &BuiltField<'_>,
    ) -> Option<SourceField> {
        let (node, left) = follow(site.node(), rest);
        let is_telling = |fit: &Likeness| *fit == Likeness::Verbatim || !rest.is_empty() || is_unknown(node.text());
        if let Some(fit) = field.fit(node).filter(|fit| left.is_empty() && is_telling(fit)) {
            return self.tracer.place(site, node, &[], fit);
        }
        // A `range` or a `with` picks the value out by a key, or makes a list of a mapping.
        let is_its_key = |key: &str| {
            key == field.key() || key == field.item_name() || actions.iter().any(|action| action.has_word(key))
        };
        let is_its_item =
            |node: &Node<'_>| [field.item_name(), ""].contains(&node.parent().name()) || field.key() != "value";
        let mut below = site.node().descendants().filter(|node| !node.key().is_empty());
        let found =
            below.clone().find(|node| node.text() == field.node.text() && is_its_key(node.key()) && is_its_item(node));
        if let Some(node) = found {
            return self.tracer.place(site, node, &[], Likeness::Verbatim);
        }
        let is_encoded = matches!(field.hops[..], [Hop::Key("data"), _]) && field.object.get("kind").text() == "Secret";
        let key = if is_encoded { field.key() } else { Some(field.node.text()).filter(|_| field.key() == "name")? };
        let place = self.tracer.locate(&site.with(below.find(|node| node.key() == key)?))?;
        Some(SourceField { value: place.key.clone(), handle: None, ..place })
    }

    /// The null that takes a field away or else, of the layers that come nearest to having it, the first that is for this release.
    fn lacking(&self, sites: &[NodeRef], rest: &[Hop<'_>]) -> Option<SourceField> {
        let followed = || sites.iter().map(|site| (site, follow(site.node(), rest)));
        if let Some((site, (node, _))) =
            followed().find(|(_, (node, left))| !node.exists() || (left.is_empty() && node.is_empty()))
        {
            return self.tracer.place(site, node, &[], Likeness::Derived);
        }
        let lacking = followed().rev().filter(|(_, (node, left))| !left.is_empty() && node.text().is_empty());
        let (site, (node, left)) = lacking.min_by_key(|(_, (_, left))| left.len())?;
        let in_own_values = self.chart.and_then(|chart| self.tracer.in_own_values(chart, self.given, site, rest));
        in_own_values.or_else(|| self.tracer.place(site, node, left, Likeness::Verbatim))
    }

    /// For a value that is put together from several: the one that holds the offending part.
    pub fn part_of(&self, actions: &[&TemplateAction], field: &BuiltField<'_>) -> Option<SourceField> {
        let (built, hint) = (field.node.text(), field.hint);
        let offending = if hint.part.is_empty() { built } else { &hint.part };
        let is_at_fault = |text: &str| {
            !text.is_empty()
                && built.contains(text)
                && (offending.contains(text) || text.contains(offending))
                && !hint.given.iter().any(|given| given == text)
        };
        self.referred_to(actions).iter().find_map(|site| {
            let named =
                site.node().descendants().filter(|node| actions.iter().any(|action| action.has_word(node.key())));
            let node = [site.node()].into_iter().chain(named).find(|node| is_at_fault(node.text()))?;
            self.tracer.place(site, node, &[], Likeness::Derived)
        })
    }

    /// The value that decided a condition.
    pub fn condition(&self, action: &TemplateAction) -> Option<SourceField> {
        let site = self.referred_to(&[action]).into_iter().next()?;
        Some(self.tracer.locate(&site)?.with_fit(Likeness::Derived))
    }

    /// For a template that is not in sight: failing [`Self::anywhere`], the same text under any key.
    pub fn by_value(&self, field: &BuiltField<'_>) -> Option<SourceField> {
        let is_telling =
            field.form() == FieldShape::Scalar && field.node.shape() == Shape::String && !field.node.is_empty();
        let in_layer = |(root, _): &(NodeRef, _)| {
            let same = root.node().descendants().find(|node| node.text() == field.node.text())?;
            self.tracer.place(root, same, &[], Likeness::Nearest)
        };
        self.anywhere(field).or_else(|| self.layers.iter().filter(|_| is_telling).find_map(in_layer))
    }

    /// For a template that cannot be followed: the same value under the same key, wherever that is.
    pub fn anywhere(&self, field: &BuiltField<'_>) -> Option<SourceField> {
        let is_alike = |node: &Node<'_>| {
            [field.key(), field.item_name()].contains(&node.key())
                && !node.key().is_empty()
                && node.text() == field.node.text()
        };
        let mut layers = self.layers.iter().filter(|_| field.form() == FieldShape::Scalar);
        layers.find_map(|(root, _)| {
            self.tracer.place(root, root.node().descendants().find(is_alike)?, &[], Likeness::Nearest)
        })
    }
}
