//! The files of a draft, each with what is known of how it was on disk.

use std::rc::Rc;

use plimsoll_core::store::Unread;
use plimsoll_core::{Role, Source};
use serde::{Deserialize, Serialize};

/// What the editor offers to paste into while there is no file.
pub const FIRST_FILE: &str = "manifests.yaml";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub text: Rc<str>,
    /// It came with a folder, so it need not be a manifest.
    #[serde(default)]
    pub found: bool,
    /// `None` for a file that was made here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reading: Option<Reading>,
    /// The name and the text that it was opened with, if either has changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original: Option<(String, Rc<str>)>,
}

/// How reading a file from disk went.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reading {
    /// The byte-order mark says which encoding it has.
    Text {
        bom: Vec<u8>,
    },
    NotText,
    /// Only its start is here.
    TooLarge,
    Failed(String),
    /// A `.gitignore` that may hide files which git tracks.
    Unsure,
}

impl File {
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        Self { name: name.into(), text: text.into(), ..Self::default() }
    }

    pub fn is_editable(&self) -> bool {
        matches!(self.reading, None | Some(Reading::Text { .. }))
    }

    /// Whether the disk lacks it as it is here.
    pub fn is_changed(&self) -> bool {
        self.original.is_some() || (self.reading.is_none() && !self.text.is_empty())
    }

    /// With its closing `/`.
    pub fn folder(&self) -> &str {
        folder_of(&self.name)
    }

    /// As a report from its repository names it.
    pub fn name_below_top(&self) -> &str {
        self.name.split_once('/').map_or(&self.name, |(_, rest)| rest)
    }

    /// Its text in its own encoding.
    pub fn bytes(&self) -> Vec<u8> {
        self.encode(&self.text)
    }

    pub fn encode(&self, text: &str) -> Vec<u8> {
        match &self.reading {
            Some(Reading::Text { bom }) => Source::from_bytes("", bom.clone()).encode(text),
            _ => text.into(),
        }
    }

    /// `None` if there is nothing to judge. A browser does not say where a file is unless it comes with its folder.
    pub fn source(&self) -> Option<Source> {
        const NO_TEXT: u8 = 0x80;
        let name = &self.name;
        let mut source = match &self.reading {
            Some(Reading::Failed(_)) => return None,
            Some(Reading::Unsure) => Source::unread(name, Unread::IgnoredFiles),
            Some(Reading::TooLarge) => Source::too_large(name, Vec::new()),
            Some(Reading::NotText) => Source::from_bytes(name, vec![NO_TEXT]),
            _ if name.contains('/') => Source::new(name, ""),
            _ => Source::loose(name, ""),
        };
        source.text = self.text.as_ref().into();
        source.role = if self.found { Role::Found } else { Role::Named };
        Some(source)
    }

    fn changed_to(&self, name: &str, text: Rc<str>) -> Self {
        let opened = self.original.clone().unwrap_or_else(|| (self.name.clone(), self.text.clone()));
        let original = (self.reading.is_some() && (opened.0 != name || opened.1 != text)).then_some(opened);
        Self { name: name.into(), text, original, ..self.clone() }
    }
}

pub fn folder_of(name: &str) -> &str {
    &name[..name.rfind('/').map_or(0, |at| at + 1)]
}

/// Sorted by name. Copies share what they have in common, so comparing two is quick.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Files(Rc<Vec<Rc<File>>>);

impl std::ops::Deref for Files {
    type Target = [Rc<File>];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl FromIterator<File> for Files {
    /// Numbers a file whose name is taken.
    fn from_iter<I: IntoIterator<Item = File>>(all: I) -> Self {
        let mut files = Self::default();
        all.into_iter().for_each(|file| files.put(File { name: files.free_name(&file.name), ..file }));
        files
    }
}

impl Files {
    fn position(&self, name: &str) -> Result<usize, usize> {
        self.binary_search_by(|file| file.name.as_str().cmp(name))
    }

    pub fn get(&self, name: &str) -> Option<&Rc<File>> {
        self.position(name).ok().map(|at| &self[at])
    }

    pub fn put(&mut self, file: File) {
        match self.position(&file.name) {
            Ok(at) => Rc::make_mut(&mut self.0)[at] = file.into(),
            Err(at) => Rc::make_mut(&mut self.0).insert(at, file.into()),
        }
    }

    pub fn remove(&mut self, name: &str) {
        if let Ok(at) = self.position(name) {
            Rc::make_mut(&mut self.0).remove(at);
        }
    }

    pub fn only(&self, is_wanted: impl Fn(&File) -> bool) -> Self {
        Self(Rc::new(self.iter().filter(|file| is_wanted(file)).cloned().collect()))
    }

    /// Those that `other` lacks, or has in another state.
    pub fn not_in(&self, other: &Self) -> impl Iterator<Item = &Rc<File>> {
        let is_there =
            |at: usize, file: &Rc<File>| other.0.get(at) == Some(file) || other.get(&file.name) == Some(file);
        self.iter().enumerate().filter(move |(at, file)| !is_there(*at, file)).map(|(_, file)| file)
    }

    pub fn set_text(&mut self, name: &str, text: Rc<str>) {
        let file = self.get(name).map_or_else(|| File::new(name, &text), |file| file.changed_to(name, text.clone()));
        self.put(file);
    }

    pub fn rename(&mut self, old: &str, new: &str) {
        let file = self.get(old).map_or_else(|| File::new(new, ""), |file| file.changed_to(new, file.text.clone()));
        self.remove(old);
        self.put(file);
    }

    pub fn free_name(&self, wanted: &str) -> String {
        let (stem, extension) = wanted.split_at(wanted.rfind('.').unwrap_or(wanted.len()));
        let mut names = [wanted.to_owned()].into_iter().chain((2..).map(|n| format!("{stem}-{n}{extension}")));
        names.find(|name| self.get(name).is_none()).unwrap_or_default()
    }

    /// Adds files that belong together, and gives the name of the last. If one would replace different text, they all go
    /// in a folder of their own, where they go on referring to one another.
    pub fn add(&mut self, files: &[File]) -> String {
        *self = self.only(|file| file.name != FIRST_FILE || !file.text.is_empty() || !file.is_editable());
        let may_replace =
            |old: &File, new: &File| old.text == new.text || matches!(old.reading, Some(Reading::Failed(_)));
        let is_free = |folder: &String| {
            files.iter().all(|new| self.get(&format!("{folder}{}", new.name)).is_none_or(|old| may_replace(old, new)))
        };
        let mut folders = [String::new()].into_iter().chain((2..).map(|n| format!("copy-{n}/")));
        let (folder, mut name) = (folders.find(is_free).unwrap_or_default(), String::new());
        for file in files {
            name = format!("{folder}{}", file.name);
            self.put(File { name: name.clone(), ..file.clone() });
        }
        name
    }

    /// Makes a folder as it is on disk, with the changes that were made here to the same texts. Any other change is set
    /// aside, under a name that is not checked: the disk has moved on, or this is another folder of the same name.
    pub fn open_folder(&mut self, name: &str, on_disk: Vec<File>) -> Reopened {
        let (folder, on_disk) = (format!("{name}/"), Self::from_iter(on_disk));
        let is_within = |name: &str| name.starts_with(&folder);
        let is_on_disk = |name: &str, text: &Rc<str>| on_disk.get(name).is_some_and(|file| file.text == *text);
        let changed =
            self.only(|file| is_within(&file.name) && file.is_changed() && !is_on_disk(&file.name, &file.text));
        *self = self.only(|file| !is_within(&file.name) && (file.name != name || file.is_editable()));
        on_disk.iter().for_each(|file| self.put(File::clone(file)));

        let origin = |file: &File| file.original.clone().filter(|(name, _)| is_within(name));
        let still_applies = |file: &&Rc<File>| match origin(file) {
            Some((name, text)) => is_on_disk(&name, &text) && (name == file.name || on_disk.get(&file.name).is_none()),
            None => on_disk.get(&file.name).is_none(),
        };
        let (kept, overtaken): (Vec<_>, Vec<_>) = changed.iter().partition(still_applies);
        kept.iter().filter_map(|file| origin(file)).for_each(|(name, _)| self.remove(&name));
        kept.iter().for_each(|file| self.put(File::clone(file)));
        let set_aside = overtaken.iter().map(|file| {
            let name = self.free_name(&format!("{}.mine", file.name));
            self.put(File { found: true, ..File::new(&name, &file.text) });
            name
        });
        Reopened { kept: kept.len(), set_aside: set_aside.collect() }
    }
}

/// What became of the changes to a folder that was opened again.
#[derive(Debug, Default, PartialEq)]
pub struct Reopened {
    pub kept: usize,
    /// By their new names.
    pub set_aside: Vec<String>,
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    fn on_disk(name: &str, text: &str) -> File {
        File { reading: Some(Reading::Text { bom: Vec::new() }), ..File::new(name, text) }
    }

    fn listed(files: &Files) -> Vec<String> {
        files
            .iter()
            .map(|file| format!("{}={}{}", file.name, file.text, if file.is_changed() { "*" } else { "" }))
            .collect()
    }

    #[wasm_bindgen_test]
    fn added_files_replace_nothing() {
        let mut files = Files::default();
        let (config, first) = (on_disk("k8s/a", "a"), on_disk("k8s/b", "one"));
        files.add(&[config.clone(), first.clone()]);
        assert_eq!(files.add(&[config.clone(), first]), "k8s/b");
        assert_eq!(files.add(&[config, on_disk("k8s/b", "two")]), "copy-2/k8s/b");
        assert_eq!(listed(&files), ["copy-2/k8s/a=a", "copy-2/k8s/b=two", "k8s/a=a", "k8s/b=one"]);
    }

    #[wasm_bindgen_test]
    fn a_folder_that_is_opened_again_follows_the_disk_and_keeps_edits() {
        let mut files = Files::default();
        files.open_folder(
            "r",
            ["r/edited", "r/gone", "r/moved", "r/newer", "r/saved"].map(|name| on_disk(name, "1")).into(),
        );
        files.put(on_disk("rest/a", "1"));
        files.set_text("r/edited", "mine".into());
        files.set_text("r/saved", "2".into());
        files.rename("r/moved", "r/there");
        let now = [("r/edited", "1"), ("r/moved", "1"), ("r/newer", "2"), ("r/saved", "2")];
        let reopened = files.open_folder("r", now.map(|(name, text)| on_disk(name, text)).into());
        assert_eq!(reopened, Reopened { kept: 2, set_aside: Vec::new() });
        assert_eq!(listed(&files), ["r/edited=mine*", "r/newer=2", "r/saved=2", "r/there=1*", "rest/a=1"]);
    }

    #[wasm_bindgen_test]
    fn a_change_never_hides_a_text_on_disk_that_it_was_not_made_from() {
        let mut files = Files::default();
        files.open_folder("r", ["r/edited", "r/gone", "r/moved"].map(|name| on_disk(name, "1")).into());
        ["r/edited", "r/gone", "r/made"].into_iter().for_each(|name| files.set_text(name, "mine".into()));
        files.rename("r/moved", "r/taken");
        let now = [("r/edited", "2"), ("r/made", "2"), ("r/moved", "1"), ("r/taken", "2")];
        let reopened = files.open_folder("r", now.map(|(name, text)| on_disk(name, text)).into());
        assert_eq!((reopened.kept, reopened.set_aside.len()), (0, 4));
        assert_eq!(
            listed(&files.only(|file| !file.is_changed())),
            ["r/edited=2", "r/made=2", "r/moved=1", "r/taken=2"]
        );
        assert_eq!(
            listed(&files.only(File::is_changed)),
            ["r/edited.mine=mine*", "r/gone.mine=mine*", "r/made.mine=mine*", "r/taken.mine=1*"]
        );
    }

    #[wasm_bindgen_test]
    fn a_file_that_could_not_be_opened_stays_until_it_is_opened_again() {
        let failed = File { reading: Some(Reading::Failed("locked".into())), ..File::new(FIRST_FILE, "") };
        let mut files = Files::from_iter([failed]);
        files.add(&[on_disk("a", "1")]);
        assert_eq!(listed(&files), ["a=1", "manifests.yaml="]);
        files.add(&[on_disk(FIRST_FILE, "2")]);
        assert_eq!(listed(&files), ["a=1", "manifests.yaml=2"]);
    }

    #[wasm_bindgen_test]
    fn a_file_that_is_changed_back_is_unchanged() {
        let mut files = Files::from_iter([on_disk("a", "1")]);
        files.set_text("a", "2".into());
        files.set_text("a", "1".into());
        assert_eq!(listed(&files), ["a=1"]);
    }
}
