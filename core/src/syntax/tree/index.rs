//! Nodes by name, so that looking many up stays fast in a large object.

use super::Node;

/// A sorted list: unlike a hash table, no choice of names can make it slow. The hash only spares most comparisons of text.
pub(crate) struct Index<'t> {
    parent: Node<'t>,
    entries: Vec<Indexed<'t>>,
}

/// A name's hash, the name, and the id of its node.
type Indexed<'t> = (u32, &'t str, u32);

fn entry(name: &str, id: u32) -> Indexed<'_> {
    (name.bytes().fold(0, |hash: u32, byte| hash.wrapping_mul(31).wrapping_add(byte.into())), name, id)
}

impl<'t> Index<'t> {
    /// A list's items by their `name`, or a mapping's values by their key.
    pub fn of(parent: Node<'t>) -> Self {
        let mut entries = Vec::new();
        for item in parent.items() {
            entries.push(entry(item.name(), item.id()));
        }
        for value in parent.entries() {
            entries.push(entry(value.key(), value.id()));
        }
        entries.sort_unstable();
        Self { parent, entries }
    }

    /// Of several with one name, the last.
    pub fn get(&self, name: &str) -> Option<Node<'t>> {
        self.last_below(entry(name, u32::MAX))
    }

    /// Likewise, among those that stand before `node`.
    pub fn before(&self, node: Node<'t>, name: &str) -> Option<Node<'t>> {
        self.last_below(entry(name, node.id()))
    }

    fn last_below(&self, bound: Indexed<'_>) -> Option<Node<'t>> {
        let &(_, name, id) = self.entries[..self.entries.partition_point(|entry| *entry < bound)].last()?;
        (name == bound.1).then(|| self.parent.with_id(id))
    }

    pub fn has_repeats(&self) -> bool {
        self.entries.windows(2).any(|pair| pair[0].0 == pair[1].0 && pair[0].1 == pair[1].1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Tree;

    #[test]
    fn tells_apart_names_with_one_hash() {
        assert_eq!(entry("Aa", 0).0, entry("BB", 0).0);
        let tree = Tree::from_json(br#"[{"name":"Aa","n":0},{"name":"BB","n":1},{"name":"Aa","n":2}]"#).unwrap();
        let index = Index::of(tree.root());
        let last = index.get("Aa").unwrap();
        let found = [Some(last), index.get("BB"), index.before(last, "Aa"), index.get("C#")];
        assert_eq!(found.map(|node| node?.get("n").int()), [Some(2), Some(1), Some(0), None]);
        assert!(index.has_repeats());
    }
}
