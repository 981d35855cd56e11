//! Where a missing value belongs when several releases share a chart.
//!
//! The chart's `values.yaml` holds for them all. It is the place for what all of them lack, but not for a value that the
//! other releases set for themselves.

use std::collections::HashSet;

use super::field::{Hop, follow};
use super::{Likeness, SourceField, Tracer};
use crate::store::node_ref::NodeRef;
use crate::syntax::{Path, Step};
use crate::targets::{ChartFolder, Target, Values};

impl Tracer<'_> {
    /// For a value that would be `rest` below one of the chart's defaults: its place among `given`, if it belongs there.
    pub(super) fn in_own_values(
        &self,
        chart: &ChartFolder,
        given: &[Values],
        default: &NodeRef,
        rest: &[Hop<'_>],
    ) -> Option<SourceField> {
        if default.path() != Some(&chart.defaults()) {
            return None;
        }
        let address = default.node().address();
        let hops: Vec<_> = keys_in(&address)?.into_iter().chain(rest.iter().copied()).collect();
        let others = self.releases_that_set(chart, &hops)?;
        let is_shared = |path: &str| {
            others
                .iter()
                .flat_map(|&other| self.targets[other].given_values())
                .any(|values| values.path() == Some(path))
        };
        let own = given.iter().filter(|values| match values {
            Values::File(path) => !is_shared(path),
            Values::Inline(_) => true,
            Values::Defaults(_) | Values::Parameter(_) => false,
        });
        let layers: Vec<_> =
            own.filter_map(|values| Some((self.releases_with(values), values.root(self.store)?))).collect();
        let lacking = |root: &NodeRef| follow(root.node(), &hops).1.len();
        let (_, root) = layers.iter().min_by_key(|(releases, root)| (*releases, lacking(root)))?;
        let (node, left) = follow(root.node(), &hops);
        self.place(root, node, left, Likeness::Verbatim)
    }

    /// How many releases have these values. One name in several environments counts once.
    fn releases_with(&self, values: &Values) -> usize {
        let Some(path) = values.path() else { return 1 };
        let releases = self.targets.iter().filter_map(Target::local_release).map(|(release, _)| release);
        let users = releases.filter(|release| release.values.iter().any(|other| other.path() == Some(path)));
        users.map(|release| &release.name).collect::<HashSet<_>>().len()
    }

    /// Their positions among the targets. `None` if there is none.
    fn releases_that_set(&self, chart: &ChartFolder, hops: &[Hop<'_>]) -> Option<Vec<usize>> {
        let keys: Vec<_> = hops.iter().map(|hop| hop.key().map(String::from)).collect::<Option<_>>()?;
        let has_it = |root: NodeRef| matches!(follow(root.node(), hops), (node, []) if node.exists());
        let sets_it = |target: &Target| {
            target.local_release().is_some_and(|(_, other)| other.folder == chart.folder)
                && target.given_values().iter().filter_map(|values| values.root(self.store)).any(has_it)
        };
        let find = || (0..self.targets.len()).filter(|&position| sets_it(&self.targets[position])).collect();
        Some(self.setters.get(&(chart.folder.clone(), keys), find)).filter(|found| !found.is_empty())
    }
}

fn keys_in(path: &Path) -> Option<Vec<Hop<'_>>> {
    path.0.iter().map(|step| if let Step::Key(key) = step { Some(Hop::Key(key)) } else { None }).collect()
}
