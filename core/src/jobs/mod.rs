//! What plimsoll is asked to do. A job may call another, but never in a circle.

pub mod admission;
pub(crate) mod editor;
pub(crate) mod fleet;
pub(crate) mod import;
#[cfg(feature = "schemars")]
pub(crate) mod json_schema;
pub(crate) mod manifests;
pub(crate) mod opened;
pub mod operator;
pub(crate) mod outline;
pub(crate) mod samples;
pub(crate) mod sizing;
