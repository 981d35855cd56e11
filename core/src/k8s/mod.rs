//! Facts about Kubernetes that hold whatever the standard says.

pub(crate) mod cron;
pub(crate) mod image;
mod kind;
pub(crate) mod names;
pub(crate) mod quantity;
pub(crate) mod url;

pub(crate) use kind::Kind;
