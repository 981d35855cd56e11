//! What the schema finds in one version of a document: a fix must add nothing to it.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::k8s::{self, schema};
use crate::syntax::{Change, Node, Path, Step};

#[derive(Default)]
pub(super) struct Faults {
    found: Vec<Flaw>,
    /// Where the misspelt fields would be if they were spelt rightly.
    meant: HashSet<Vec<Step>>,
    /// By list, the fields that would tell its items apart if they were spelt rightly, and their values.
    meant_in_items: HashMap<Vec<Step>, Vec<(&'static str, Value)>>,
}

pub(super) struct Flaw {
    pub at: Path,
    pub has_fix: bool,
}

/// The steps to the object that a place is in: none, unless the document is a `List`.
pub(super) fn object_of(at: &Path) -> &[Step] {
    let is_item = |steps: &&[Step]| matches!(steps, [Step::Key(key), Step::Index(_)] if key == "items");
    &at.0[..2 * at.0.chunks(2).take_while(is_item).count()]
}

impl Faults {
    pub fn of(root: Node<'_>) -> Self {
        let mut faults = Self::default();
        for found in k8s::items(root).iter().flat_map(|item| schema::faults(item.root, item.api_version, item.kind)) {
            faults.found.push(Flaw { at: found.at.address(), has_fix: found.fix.is_some() });
            for edit in found.fix.iter().flat_map(|fix| &fix.edits) {
                if let Change::Rename(key) = edit.change {
                    faults.note_misspelling(edit.at, key);
                }
            }
        }
        faults
    }

    fn note_misspelling(&mut self, entry: Node<'_>, key: &'static str) {
        let parent = entry.parent().address().0;
        if let [list @ .., Step::Index(_)] = &parent[..]
            && (key == "name" || entry.get("name").exists())
        {
            self.meant_in_items.entry(list.into()).or_default().push((key, entry.to_json()));
        }
        self.meant.insert([parent, vec![Step::Key(key.into())]].concat());
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    /// Whether a change would add a field, or an item, that is there already under a misspelt key.
    pub fn would_have_twin(&self, at: &Path, change: &Change) -> bool {
        let adds_field = || (1..=at.0.len()).any(|depth| self.meant.contains(&at.0[..depth]));
        let adds_item =
            |item: &Value| self.meant_in_items.get(&at.0).into_iter().flatten().any(|(key, value)| item[key] == *value);
        match change {
            Change::Set(_) => adds_field(),
            Change::Push(item) => adds_field() || adds_item(item),
            Change::Remove | Change::Rename(_) | Change::AddDocument(_) => false,
        }
    }

    /// The faults that an `earlier` version did not have. One that has only moved up its list is not new.
    pub fn new_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a Flaw> {
        fn field(fault: &Flaw) -> (&[Step], String) {
            (object_of(&fault.at), format!("{:#}", fault.at))
        }
        let mut growth: HashMap<_, isize> = HashMap::new();
        self.found.iter().for_each(|fault| *growth.entry(field(fault)).or_default() += 1);
        earlier.found.iter().for_each(|fault| *growth.entry(field(fault)).or_default() -= 1);
        let known: HashSet<_> = earlier.found.iter().map(|fault| &fault.at).collect();
        self.found.iter().filter(move |fault| growth[&field(fault)] > 0 && !known.contains(&fault.at))
    }
}
