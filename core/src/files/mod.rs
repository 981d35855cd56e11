//! Checking files: from text to findings with lines and columns.

mod baseline;
mod check;
mod classify;
mod document;
mod kustomize;
mod lines;
mod objects;
mod redact;
mod report;
mod shelf;
mod source;
mod world;

pub use baseline::Baseline;
pub use check::{CheckOptions, check};
pub(crate) use check::{Plan, PlannedEdit, analyze};
pub(crate) use document::{items, read_document};
pub use objects::{Manifest, manifests};
pub use redact::{holds_secret, redact};
pub use report::{AgentName, PassedOver, Reason, Report};
pub(crate) use shelf::Shelf;
pub use source::{Role, Source};
pub(crate) use world::Files;

/// Maps in order, on all cores where there are threads and enough to do.
fn map_each<'a, T: Sync, U: Send>(items: &'a [T], map: impl Fn(&'a T) -> U + Sync + Send) -> Vec<U> {
    #[cfg(feature = "parallel")]
    if items.len() > 32 {
        use rayon::prelude::*;
        return items.par_iter().map(map).collect();
    }
    items.iter().map(map).collect()
}
