//! Which files belong to a Helm chart.

use std::collections::HashSet;

use crate::store::Source;
use crate::store::selection::CHART_FILE;

/// The folders that have a `Chart.yaml`, each with its closing `/`.
pub(crate) struct Charts<'s>(HashSet<&'s str>);

impl<'s> Charts<'s> {
    pub(super) fn among(sources: impl Iterator<Item = &'s Source>) -> Self {
        Self(sources.map(Source::place).filter(|(_, name)| *name == CHART_FILE).map(|(folder, _)| folder).collect())
    }

    /// The folder of the chart that a file is part of: its `Chart.yaml`, its values, or one of its templates.
    pub fn of(&self, source: &'s Source) -> Option<&'s str> {
        let (chart, below) = self.nearest(source)?;
        (below.starts_with("templates/") || source.place().1 == CHART_FILE || is_values(source)).then_some(chart)
    }

    /// A file in `templates/` with no action in it comes out as it is, and so is a manifest.
    pub(super) fn is_template(&self, source: &'s Source) -> bool {
        self.nearest(source).is_some_and(|(_, below)| below.starts_with("templates/")) && source.text.contains("{{")
    }

    /// The file's folder, split after that of the nearest chart above it.
    fn nearest(&self, source: &'s Source) -> Option<(&'s str, &'s str)> {
        let folder = Some(source.place().0).filter(|_| !self.0.is_empty())?;
        let ends = folder.rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
        ends.map(|end| folder.split_at(end)).find(|(above, _)| self.0.contains(above))
    }
}

/// Whether a file is named as Helm values are, such as `values-prod.yaml` or `prod.values.yaml`.
pub(crate) fn is_values(source: &Source) -> bool {
    source.place().1.split(['.', '-', '_']).any(|word| word == "values")
}
