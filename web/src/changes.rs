//! The files that differ from those on disk, to take back there.

use serde_json::json;
use similar::TextDiff;

use crate::files::{File, Files};

pub struct Changes {
    pub files: Files,
    /// The one opened folder that they are all in, with its `/`. Their paths start from there.
    pub top: String,
}

/// With the file's name.
#[derive(Clone, Debug, thiserror::Error)]
#[error("`{0}` is in UTF-16, which a patch cannot hold. Use the zip.")]
pub struct Unpatchable(String);

impl Changes {
    pub fn of(all: &Files) -> Self {
        let files = all.only(File::is_changed);
        let top = files.first().and_then(|file| file.name.split_inclusive('/').next()).unwrap_or_default();
        let is_within =
            |file: &File| file.name.starts_with(top) && file.original.iter().all(|(name, _)| name.starts_with(top));
        let was_opened = top.ends_with('/') && all.iter().any(|file| file.found && file.name.starts_with(top));
        let top = if was_opened && files.iter().all(|file| is_within(file)) { top.into() } else { String::new() };
        Self { files, top }
    }

    pub fn path<'a>(&self, name: &'a str) -> &'a str {
        name.strip_prefix(&self.top).unwrap_or(name)
    }

    /// For `git apply`.
    pub fn patch(&self) -> Result<String, Unpatchable> {
        self.files.iter().map(|file| self.patch_of(file).ok_or_else(|| Unpatchable(file.name.clone()))).collect()
    }

    fn patch_of(&self, file: &File) -> Option<String> {
        let as_saved = |text: &str| String::from_utf8(file.encode(text)).ok();
        let (old_name, old) = match &file.original {
            Some((name, text)) => (self.path(name), as_saved(text)?),
            None => (self.path(&file.name), String::new()),
        };
        let (name, new) = (self.path(&file.name), as_saved(&file.text)?);
        let (mut from, to) = (quoted(&format!("a/{old_name}")), quoted(&format!("b/{name}")));
        let mut patch = format!("diff --git {from} {to}\n");
        if file.original.is_none() {
            patch += "new file mode 100644\n";
            from = "/dev/null".into();
        } else if old_name != name {
            patch += &format!("rename from {}\nrename to {}\n", quoted(old_name), quoted(name));
        }
        Some(patch + &TextDiff::from_lines(&old, &new).unified_diff().header(&from, &to).to_string())
    }
}

/// Git reads the escapes of a JSON string that a name is likely to need.
fn quoted(path: &str) -> String {
    let needs_quotes = path.contains(|c: char| c.is_control() || matches!(c, '"' | '\\' | ' '));
    if needs_quotes { json!(path).to_string() } else { path.into() }
}
