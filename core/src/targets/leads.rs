//! What a kustomization that fails to build was meant to include. That tells whose it is.

use crate::store::paths;
use crate::store::selection::is_kustomization;
use crate::store::{Entry, Store};
use crate::syntax::closest;

use super::Target;

/// The folders that its files name with `../`, under whatever key and in spite of a slip in their spelling.
pub(super) fn folders(target: &Target, store: &Store) -> Vec<String> {
    let mut folders = Vec::new();
    for path in target.inputs.used.iter().filter(|path| is_kustomization(path.as_ref())) {
        let Some(file) = store.get(path) else { continue };
        let words = file.source.text.split(|c: char| c.is_whitespace() || "[],\"'".contains(c));
        let named =
            words.filter(|word| word.starts_with("../")).filter_map(|word| paths::join(paths::parent(path), word));
        folders.extend(named.filter_map(|folder| meant(folder, store)));
    }
    folders
}

fn meant(folder: String, store: &Store) -> Option<String> {
    let above = paths::parent(&folder);
    match [&folder, above].map(|path| store.entry(path)) {
        [Entry::Folder, _] => Some(folder),
        [Entry::Missing, Entry::Folder] if paths::below(above, &store.top(above)).is_some() => {
            let below = store.files_below(above);
            let kustomizations = below.iter().filter(|path| is_kustomization(path.as_ref()));
            let siblings = kustomizations.filter_map(|path| paths::below(paths::parent(path), above));
            closest(paths::name(&folder), siblings).map(|name| format!("{above}/{name}"))
        }
        _ => None,
    }
}
