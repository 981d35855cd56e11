//! Why a fix is withheld, in the words that the user reads.

use crate::syntax::edit::rewrite::Obstacle;

pub(super) const ANCHOR: &str = "other places use the same text through an anchor, and would change too";
pub(super) const COMMENT: &str = "a comment would be lost";
pub(super) const HARMFUL: &str = "the value that it writes would break another rule";
pub(super) const INVALID: &str = "the API server would refuse the result";
pub(super) const JSON: &str = "a JSON file takes no second document";
pub(super) const LAYOUT: &str = "the edit cannot be written into the YAML as it is laid out there";
pub(super) const MISSPELT: &str = "a misspelt field stands there already, and must be renamed first";
pub(super) const RESTLESS: &str =
    "another fix would undo it, as when two agents or two rules need different values there";
pub(super) const SHAPE: &str = "what stands there is not the mapping or list that the fix adds to";
pub(super) const SIDE_EFFECT: &str = "the edit would change another value too";
pub(super) const UNREADABLE: &str = "the document cannot be read";

pub(super) fn of(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::Anchor => ANCHOR,
        Obstacle::Comment => COMMENT,
        Obstacle::Shape => SHAPE,
        Obstacle::Layout => LAYOUT,
    }
}
