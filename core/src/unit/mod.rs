//! What is applied together: its objects, and what a reference among them means.

mod charts;
pub(crate) mod classify;
mod contents;
mod kustomize;
mod resolver;
mod usage;

pub(crate) use charts::is_values;
pub use classify::Reason;
pub(crate) use contents::{Contents, Doc, File};
pub(crate) use kustomize::{Key, Kustomization};
pub use resolver::CheckOptions;
pub(crate) use resolver::{FileResolver, with_objects};
