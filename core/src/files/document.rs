//! What is in one YAML document: Kubernetes objects, or one typed value.

use super::lines::Lines;
use crate::problem::Invalid;
use crate::tree::{Node, Shape};
use crate::yaml::{self, Loaded};

/// An object, with the type that it has or that its list gives it.
#[derive(Clone, Copy)]
pub(crate) struct Item<'t> {
    pub root: Node<'t>,
    pub api_version: &'t str,
    pub kind: &'t str,
}

/// The document itself or, for a `List` or `ConfigMapList`, its items.
pub(crate) fn items(root: Node<'_>) -> Vec<Item<'_>> {
    fn collect<'t>(root: Node<'t>, api_version: &'t str, kind: &'t str, found: &mut Vec<Item<'t>>) {
        let (api_version, kind) = (root.get("apiVersion").text_or(api_version), root.get("kind").text_or(kind));
        match kind.strip_suffix("List") {
            Some(of) if root.get("items").shape() == Shape::List || of.is_empty() => {
                let api_version = if of.is_empty() { "" } else { api_version };
                root.get("items").items().for_each(|item| collect(item, api_version, of, found));
            }
            _ => found.extend(root.exists().then_some(Item { root, api_version, kind })),
        }
    }
    let mut found = Vec::new();
    collect(root, "", "", &mut found);
    found
}

/// Reads a file that holds one document. Whatever `read` finds wrong is given its position.
pub(crate) fn read_document<T>(text: &str, read: impl FnOnce(Node<'_>) -> Result<T, Invalid>) -> Result<T, Invalid> {
    let text = text.trim_start_matches('\u{feff}');
    let refuse = |offset: usize, path: &str, message: String| {
        let mut invalid = Invalid::default();
        invalid.add(path, message).position = Some(Lines::new(text).position(offset));
        invalid
    };
    let mut only: Option<(usize, Loaded)> = None;
    for piece in yaml::split(text) {
        let syntax = |error: &yaml::SyntaxError| {
            refuse(piece.start + error.span.start as usize, "", format!("{}; {}", error.message, error.help))
        };
        let loaded = yaml::load(piece).map_err(|error| syntax(&error))?;
        let root = loaded.tree.root();
        if let Some(error) = &loaded.dropped {
            return Err(syntax(error));
        }
        if let Some(repeat) = loaded.duplicates.first().map(|&(id, _)| root.with_id(id)) {
            let at = piece.start + repeat.origin().key.start as usize;
            return Err(refuse(at, &repeat.address().to_string(), "is given twice; keep one".into()));
        }
        match &only {
            Some((_, first)) if first.tree.root().exists() && root.exists() => {
                return Err(refuse(piece.start, "", "a second document starts here; keep one to a file".into()));
            }
            Some(_) if !root.exists() => {}
            _ => only = Some((piece.start, loaded)),
        }
    }
    let (start, loaded) = only.ok_or_else(|| Invalid::one("", "the file is empty"))?;
    read(loaded.tree.root()).map_err(|mut invalid| {
        let lines = Lines::new(text);
        for problem in &mut invalid.0 {
            problem.position =
                Some(lines.position(start + problem.place(loaded.tree.root()).highlight().start as usize));
        }
        invalid
    })
}

impl Invalid {
    /// Gives each problem its position in the text that the document was parsed from.
    #[must_use]
    pub fn located_in(self, text: &str) -> Self {
        read_document(text, |_| Err::<(), _>(self)).err().unwrap_or_default()
    }
}
