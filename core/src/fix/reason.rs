//! Why a fix is withheld, in the words that the user reads.

use crate::syntax::edit::rewrite::EditObstacle;

pub(super) const ANCHOR: &str = "other places use the same text through an anchor, and would change too";
pub(super) const BREAKS: &str = "a kustomization or chart that uses this text would no longer build";
pub(super) const COMMENT: &str = "a comment would be lost";
pub(super) const CONDITIONAL: &str =
    "a template that asks about the cluster or an upgrade uses these values, and no build shows all that it makes";
pub(super) const HARMFUL: &str = "the value that it writes would break another rule";
pub(super) const INVALID: &str = "the API server would refuse the result";
pub(super) const JSON: &str = "a JSON file takes no second document";
pub(super) const LAYOUT: &str = "the edit cannot be written into the YAML as it is laid out there";
pub(super) const LINKED: &str =
    "a link gives this file a second name, under which it does not need this edit or was not named";
pub(super) const LOGIC: &str = "it would change a template's logic";
pub(super) const MISSES: &str =
    "the build would change in other ways too, or not as it should: a patch or a template may rely on this text";
pub(super) const MISSPELT: &str = "a misspelt field is in the way; rename it first";
pub(super) const NO_TOP: &str = "no git repository or profile marks the top of this tree, and the folders above are too large to search for others that use this text";
pub(super) const OTHER_VALUES: &str =
    "the chart has a values file that no target uses, so what the edit does with those values is not known";
pub(super) const OUTSIDE: &str = "the file is a link out of the repository, where others may use it";
pub(super) const REACHES_OTHERS: &str = "it would also change another target, which does not need this edit";
pub(super) const REACHES_PLAIN: &str = "it would also change an agent in plain files, which does not need this edit";
pub(super) const RESTLESS: &str =
    "another fix would undo it, as when two agents, targets or rules need different values there";
pub(super) const SHAPE: &str = "the fix needs a mapping or list there";
pub(super) const SIDE_EFFECT: &str = "the edit would change another value too";
pub(super) const STRAY: &str =
    "another ConfigMap of the same name lies apart from any workload, and may be what this one gets elsewhere";
pub(super) const UNCONFIRMED: &str = "the finding goes away when the whole repository is checked, or without `--var`";
pub(super) const UNPROVEN: &str =
    "a target that was not built uses this text, so what the edit does there is not known";
pub(super) const UNWRITABLE: &str = "it would change a file that cannot be written";
pub(super) const UNREADABLE: &str = "the document cannot be read";

pub(super) fn of(obstacle: EditObstacle) -> &'static str {
    match obstacle {
        EditObstacle::Anchor => ANCHOR,
        EditObstacle::Comment => COMMENT,
        EditObstacle::Shape => SHAPE,
        EditObstacle::Layout => LAYOUT,
    }
}
