//! YAML as kubectl reads it, and as a person would write it.

mod builder;
mod comments;
mod dialect;
pub(crate) mod emit;
mod encoding;
mod error;
mod json;
mod load;
mod parser;
pub(crate) mod pasted;
pub(crate) mod scalar;
mod split;
#[cfg(test)]
mod tests;

pub(crate) use comments::comments;
pub(crate) use encoding::Encoding;
pub(crate) use error::SyntaxError;
pub(crate) use load::{Loaded, load, load_with_variables};
pub(crate) use split::{Piece, is_json, split};

/// The largest file that is read.
pub const MAX_FILE_BYTES: usize = 64 << 20;
/// How deep lists and mappings may nest.
const MAX_DEPTH: usize = 100;
/// The most values in one document.
const MAX_VALUES: usize = 2_000_000;
/// Aliases may add one value to a document for each byte that it has, and this many more to a whole file.
const ALIAS_ALLOWANCE: usize = 100_000;
