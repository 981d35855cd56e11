//! YAML as kubectl reads it, and as a person would write it.

mod comments;
pub(crate) mod emit;
mod encoding;
mod load;
pub(crate) mod order;
pub(crate) mod scalar;
mod split;

pub(crate) use comments::comments;
pub(crate) use encoding::Encoding;
pub(crate) use load::{Loaded, SyntaxError, load};
pub(crate) use split::{Piece, is_json, split};

/// The largest file that is read.
pub const MAX_FILE_BYTES: usize = 256 << 20;
/// How deep lists and mappings may nest.
pub(crate) const MAX_DEPTH: usize = 100;
/// The most values in one document.
pub(crate) const MAX_VALUES: usize = 4_000_000;
/// Aliases may add to a document this many values and bytes for each byte of its own, plus [`ALIAS_ALLOWANCE`].
pub(crate) const ALIAS_FACTOR: usize = 4;
pub(crate) const ALIAS_ALLOWANCE: usize = 10_000;
