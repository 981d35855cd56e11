//! Makes any number of edits to a document's text in one pass.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use super::anchors::Anchors;
use super::locator::Locator;
use super::splice::{self, Addition, Collection, Splice};
use super::{Change, TextLayout, meaning};
use crate::syntax::{Node, Path, Shape, Step};

/// One edit, at an address in the text as it is before any of them.
#[derive(Clone, Copy)]
pub(crate) struct EditRequest<'a> {
    pub at: &'a Path,
    pub change: &'a Change,
    /// How many ways to write it have been tried in vain.
    pub spelling: usize,
}

/// Why an edit cannot be written.
#[derive(Clone, Copy, Debug)]
pub(crate) enum EditObstacle {
    Anchor,
    Comment,
    /// What is there is of another shape than the edit needs.
    Shape,
    /// No way to write it is left.
    Layout,
}

pub(crate) enum RewriteError {
    /// Each with the position of its request.
    Obstacles(Vec<(usize, EditObstacle)>),
    /// The places where an edit needs bytes that another has taken.
    Overlaps(Vec<Path>),
}

/// The requests are either all removals, or none is.
pub(crate) fn rewrite(layout: &TextLayout<'_>, requests: &[EditRequest<'_>]) -> Result<String, RewriteError> {
    let mut rewriter = Rewriter {
        layout,
        anchors: Anchors::of(layout),
        additions: BTreeMap::new(),
        removals: HashMap::new(),
        splices: Vec::new(),
        obstacles: Vec::new(),
    };
    let mut locator = Locator::new(layout.tree.root());
    for (position, request) in requests.iter().enumerate() {
        let (node, missing) = locator.nearest(&request.at.0);
        if let Err(obstacle) = rewriter.take(position, request, node, missing) {
            rewriter.obstacles.push((position, obstacle));
        }
    }
    rewriter.splice_additions();
    rewriter.splice_removals();
    if !rewriter.obstacles.is_empty() {
        return Err(RewriteError::Obstacles(rewriter.obstacles));
    }
    join(layout, rewriter.splices).map_err(RewriteError::Overlaps)
}

struct Rewriter<'a, 't> {
    layout: &'a TextLayout<'t>,
    anchors: Anchors<'t>,
    /// By the id of the node that takes them.
    additions: BTreeMap<u32, Additions<'a>>,
    /// The position of the request that removes each node.
    removals: HashMap<u32, usize>,
    /// Each with the id of the node that it changes.
    splices: Vec<(u32, Splice)>,
    obstacles: Vec<(usize, EditObstacle)>,
}

/// All that is added below one node. It is gathered first, so that a missing parent is written once.
#[derive(Default)]
struct Additions<'a> {
    value: Value,
    /// The keys of `value`, in the order in which they were asked for.
    keys: Vec<&'a str>,
    requests: Vec<usize>,
}

impl<'a, 't> Rewriter<'a, 't> {
    fn take(
        &mut self,
        position: usize,
        request: &EditRequest<'_>,
        node: Node<'t>,
        missing: &'a [Step],
    ) -> Result<(), EditObstacle> {
        match request.change {
            Change::Set(value) if missing.is_empty() && node.exists() => {
                require(!self.anchors.shares_value(node), EditObstacle::Anchor)?;
                let splice = splice::replace(self.layout, node, value, request.spelling).ok_or(EditObstacle::Layout)?;
                if matches!(node.shape(), Shape::List | Shape::Map) {
                    require(!self.is_aliased_within(node), EditObstacle::Anchor)?;
                    require(self.layout.comments_in(splice.range.clone()).is_empty(), EditObstacle::Comment)?;
                }
                self.splices.push((node.id(), splice));
            }
            _ if request.spelling > 0 => return Err(EditObstacle::Layout),
            Change::Set(_) | Change::Push(_) => self.gather(position, request.change, node, missing)?,
            _ if !missing.is_empty() => return Err(EditObstacle::Shape),
            Change::Rename(key) => {
                require(!self.anchors.shares_entry(node), EditObstacle::Anchor)?;
                self.splices.push((node.id(), splice::rename(self.layout, node, key)));
            }
            Change::Remove => {
                require(!self.is_aliased_within(node), EditObstacle::Anchor)?;
                self.removals.insert(node.id(), position);
            }
            Change::AddDocument(_) => return Err(EditObstacle::Shape),
        }
        Ok(())
    }

    /// Whether an alias elsewhere needs some of the text that this value is written with.
    fn is_aliased_within(&self, node: Node<'_>) -> bool {
        let is_own = |child: &Node<'_>| node.origin().value.range().contains(&(child.origin().value.start as usize));
        self.anchors.shares_value(node)
            || node.written_children().filter(is_own).any(|child| self.is_aliased_within(child))
    }

    fn gather(
        &mut self,
        position: usize,
        change: &Change,
        node: Node<'t>,
        missing: &'a [Step],
    ) -> Result<(), EditObstacle> {
        let fits =
            matches!((node.shape(), missing), (Shape::Null, _) | (Shape::Map, [Step::Key(_), ..]) | (Shape::List, []));
        require(fits, EditObstacle::Shape)?;
        let additions = self.additions.entry(node.id()).or_default();
        let is_new = |key: &str| additions.value.get(key).is_none();
        if let Some(Step::Key(key)) = missing.first()
            && is_new(key)
        {
            additions.keys.push(key);
        }
        meaning::apply(&mut additions.value, missing, change).ok_or(EditObstacle::Shape)?;
        additions.requests.push(position);
        Ok(())
    }

    fn splice_additions(&mut self) {
        for (id, additions) in std::mem::take(&mut self.additions) {
            match self.add(self.layout.tree.root().with_id(id), &additions) {
                Ok(splices) => self.splices.extend(splices.into_iter().map(|splice| (id, splice))),
                Err(obstacle) => self.obstacles.extend(additions.requests.iter().map(|&position| (position, obstacle))),
            }
        }
    }

    fn add(&self, node: Node<'t>, additions: &Additions<'_>) -> Result<Vec<Splice>, EditObstacle> {
        require(!self.anchors.shares_children(node), EditObstacle::Anchor)?;
        if !node.exists() {
            return splice::fill(self.layout, node, &additions.value).ok_or(EditObstacle::Layout);
        }
        let entries = additions.keys.iter().map(|&key| Addition { key: Some(key), value: &additions.value[key] });
        let items = additions.value.as_array().into_iter().flatten().map(|value| Addition { key: None, value });
        Collection::new(self.layout, node).add(entries.chain(items).collect()).ok_or(EditObstacle::Layout)
    }

    fn splice_removals(&mut self) {
        let (layout, root) = (self.layout, self.layout.tree.root());
        let removed: HashSet<_> = self.removals.keys().copied().collect();
        let parents: HashSet<_> = removed.iter().map(|&id| root.with_id(id).parent().id()).collect();
        let loses_comment = |splice: &Splice| !splice.is_lines && !layout.comments_in(splice.range.clone()).is_empty();
        for parent in parents {
            for (id, splice) in Collection::new(layout, root.with_id(parent)).removals(&removed) {
                match splice {
                    Some(splice) if loses_comment(&splice) => {
                        self.obstacles.push((self.removals[&id], EditObstacle::Comment));
                    }
                    Some(splice) => self.splices.push((id, splice)),
                    None => self.obstacles.push((self.removals[&id], EditObstacle::Layout)),
                }
            }
        }
    }
}

fn require(holds: bool, obstacle: EditObstacle) -> Result<(), EditObstacle> {
    if holds { Ok(()) } else { Err(obstacle) }
}

/// The text with all the splices in it, unless some overlap. One that ended without a line break still does.
fn join(layout: &TextLayout<'_>, mut splices: Vec<(u32, Splice)>) -> Result<String, Vec<Path>> {
    // Where a value and its parent end together, what the value gains comes first.
    splices.sort_by_key(|(id, splice)| (splice.range.start, splice.range.end, Reverse(*id)));
    let (mut text, mut copied) = (String::with_capacity(layout.text.len()), 0);
    let mut overlaps = Vec::new();
    for (id, splice) in splices {
        let Some(kept) = layout.text.get(copied..splice.range.start) else {
            overlaps.push(layout.tree.root().with_id(id).address());
            continue;
        };
        text += kept;
        if splice.is_lines && !text.is_empty() && !text.ends_with('\n') {
            text += layout.newline;
        }
        text += &splice.text;
        copied = splice.range.end;
    }
    text += layout.text.get(copied..).unwrap_or_default();
    if !layout.text.ends_with('\n') && text.ends_with(layout.newline) {
        text.truncate(text.len() - layout.newline.len());
    }
    if overlaps.is_empty() { Ok(text) } else { Err(overlaps) }
}
