//! Reads one document into a [`Tree`] that knows where each value is written.

use std::borrow::Cow;

use super::builder::TreeBuilder;
use super::error::{SyntaxError, error};
use super::{Piece, json, parser};
use crate::syntax::{Span, Tree, variables};

#[derive(Debug, Default)]
pub(crate) struct Loaded {
    pub tree: Tree<'static>,
    /// Entries whose key was already written in their mapping: the later one, and the earlier.
    pub duplicates: Vec<(u32, u32)>,
    /// The start of a further document, which kubectl would pass over in silence.
    pub dropped: Option<SyntaxError>,
}

/// An empty document gives a tree whose root is null.
pub(crate) fn load(piece: Piece<'_>) -> Result<Loaded, SyntaxError> {
    let mut builder = TreeBuilder::new(piece);
    let dropped = read_into(piece, &mut builder)?;
    Ok(Loaded { dropped, ..builder.build() })
}

/// Gives the start of a further document.
pub(super) fn read_into(piece: Piece<'_>, builder: &mut TreeBuilder) -> Result<Option<SyntaxError>, SyntaxError> {
    if piece.bad_separator {
        return error(Span::new(0, 3), "text follows the document separator", "put `---` on a line of its own");
    }
    if piece.may_be_json && json::is_valid(piece.text) {
        return json::read(piece.text, builder).map(|()| None);
    }
    parser::read(piece.text, builder)
}

/// For text that a pipeline may fill in before kubectl reads it, so that a variable stands where YAML would not take one.
pub(crate) fn load_with_variables(piece: Piece<'_>) -> Result<Loaded, SyntaxError> {
    let text = variables::without_false_comments(piece.text);
    load(Piece { text: &text, ..piece }).or_else(|error| match variables::without_braces(&text) {
        Cow::Owned(text) => load(Piece { text: &text, ..piece }),
        Cow::Borrowed(_) => Err(error),
    })
}
