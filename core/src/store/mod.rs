//! The user's files.

pub(crate) mod extends;
pub(crate) mod memory;
pub(crate) mod node_ref;
pub(crate) mod paths;
pub(crate) mod repository;
pub(crate) mod selection;
mod source;

pub use repository::{Entry, Interest, Repository};
pub use source::{Role, Source, Unread};
