//! From a resolved Agent to objects and files.
//!
//! Small translators each turn one part of the spec into *values*. Either the built-in templates or a platform team's
//! Helm chart make objects of those, and the traits' overlays are merged in. Judging the result is a job's business.

mod chart;
pub(crate) mod files;
pub(crate) mod merge;
pub(crate) mod namespace;
pub(crate) mod objects;
mod overlay;
mod translators;

use serde_json::Value;

pub(crate) use chart::check_nothing_dropped;
pub use chart::{ChartRequest, Helm, HelmError, NoHelm};
pub use files::File;
pub use namespace::NamespaceNotice;
pub(crate) use overlay::with_overlays;
pub(crate) use translators::files::keys as file_keys;
pub(crate) use translators::standard_telemetry;

use crate::spec::ResolvedAgent;

/// The objects that the built-in templates make, before any overlay.
pub(crate) fn built_in(agent: &ResolvedAgent<'_>) -> Vec<Value> {
    objects::assemble(translators::translate(agent))
}
