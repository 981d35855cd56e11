//! An edit to a built field, as a change to the lines that it came from.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::fix::edit_document;
use crate::store::Source;
use crate::store::node_ref::{NodeRef, ReadFrom};
use crate::store::repository::{Edits, File, Files};
use crate::syntax::{Change, Path, Step};
use crate::trace::{Handle, SourceField};

const LOGIC: &str = "it would change a template's logic";
const NO_LINE: &str = "the value cannot be written as a generator's line";

/// Puts `text` in place of the bytes from `start` to `end` of a file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Splice {
    pub path: String,
    start: usize,
    end: usize,
    text: String,
    pub is_removal: bool,
}

impl Splice {
    fn new(source: &Source, start: usize, end: usize, text: String) -> Self {
        Self { path: source.path.clone().unwrap_or_default(), start, end, text, is_removal: false }
    }

    /// The whole lines in which two texts differ.
    fn between(source: &Source, old: &str, new: &str) -> Self {
        let (old_lines, new_lines): (Vec<_>, Vec<_>) =
            (old.split_inclusive('\n').collect(), new.split_inclusive('\n').collect());
        let head = old_lines.iter().zip(&new_lines).take_while(|(old, new)| old == new).count();
        let tails = old_lines[head..].iter().rev().zip(new_lines[head..].iter().rev());
        let tail: usize = tails.take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum();
        let start = old_lines[..head].iter().map(|line| line.len()).sum();
        Self::new(source, start, old.len() - tail, new[start..new.len() - tail].into())
    }
}

/// # Errors
/// Why the change cannot be made there.
pub(super) fn of(files: &Files<'_>, place: &SourceField, change: &Change) -> Result<Splice, &'static str> {
    let line = |key: &str| match change {
        Change::Set(Value::String(value)) if !value.contains(['\n', '\r']) => Ok(format!("{key}={value}")),
        _ => Err(NO_LINE),
    };
    let splice = match place.handle.as_ref().ok_or(LOGIC)? {
        Handle::Node(site, missing) => in_yaml(files, site, missing, change)?,
        Handle::Line => {
            let key = &place.source.text[place.key.clone()];
            Splice::new(&place.source, place.key.start, place.value.end, line(key)?)
        }
        Handle::NewLine(source, key) => {
            let (text, newline) = (&source.text, if source.text.contains("\r\n") { "\r\n" } else { "\n" });
            let lead = if text.is_empty() || text.ends_with('\n') { "" } else { newline };
            Splice::new(source, text.len(), text.len(), format!("{lead}{}{newline}", line(key)?))
        }
        Handle::Literal(site) => {
            let key = site.text().split('=').next().unwrap_or_default();
            in_yaml(files, site, &[], &Change::Set(line(key)?.into()))?
        }
        Handle::NewLiteral(generator, key) => {
            in_yaml(files, generator, &[Step::Key("literals".into())], &Change::Push(line(key)?.into()))?
        }
        Handle::File(_) => return Err(NO_LINE),
    };
    Ok(Splice { is_removal: *change == Change::Remove, ..splice })
}

/// A template is edited in its outline, and only on lines that have no action.
fn in_yaml(files: &Files<'_>, site: &NodeRef, missing: &[Step], change: &Change) -> Result<Splice, &'static str> {
    let file = site.path().and_then(|path| files.get(path)).ok_or(LOGIC)?;
    let text = if matches!(site.document.read_from, ReadFrom::Template) {
        &file.template().outline
    } else {
        &file.source.text
    };
    let at = site.node().address().join(&Path(missing.into()));
    let edited = edit_document(text, site.document.range.clone(), at, change.clone())?;
    let splice = Splice::between(&file.source, text, &edited);
    let lines = splice.start..splice.end;
    let is_by_logic =
        matches!(site.document.read_from, ReadFrom::Template) && adds_beside_logic(&file, &splice, change);
    (text[lines.clone()] == file.source.text[lines] && !is_by_logic).then_some(splice).ok_or(LOGIC)
}

/// With other values, an action after new lines would print into them, and a condition would not cover a new object.
fn adds_beside_logic(file: &File, splice: &Splice, change: &Change) -> bool {
    let (old, after) = file.source.text[splice.start..].split_at(splice.end - splice.start);
    match change {
        Change::AddDocument(_) => !file.template().blocks.is_empty(),
        _ => splice.text.lines().count() > old.lines().count() && after.trim_start().starts_with("{{"),
    }
}

/// `sorted` are of one fix, whose edits may lie side by side.
pub(super) fn any_overlap(sorted: &[Splice]) -> bool {
    sorted
        .windows(2)
        .any(|pair| pair[0].path == pair[1].path && (pair[1].start < pair[0].end || pair[1].start == pair[0].start))
}

/// Parts fixes into as many as touch no other, and the rest.
pub(super) fn apart<T>(fixes: Vec<T>, splices_of: impl Fn(&T) -> &Vec<Splice>) -> (Vec<T>, Vec<T>) {
    let mut taken: BTreeMap<String, Vec<(usize, usize)>> = BTreeMap::new();
    fixes.into_iter().partition(|fix| {
        let touches = |one: &Splice| {
            taken.get(&one.path).into_iter().flatten().any(|&(start, end)| one.start <= end && start <= one.end)
        };
        let is_apart = !splices_of(fix).iter().any(touches);
        for splice in splices_of(fix).iter().filter(|_| is_apart) {
            taken.entry(splice.path.clone()).or_default().push((splice.start, splice.end));
        }
        is_apart
    })
}

/// The new text of each file that the splices change.
pub(super) fn apply<'a>(files: &Files<'_>, splices: impl Iterator<Item = &'a Splice>) -> Edits {
    let mut splices: Vec<_> = splices.collect();
    splices.sort();
    let mut edits = Edits::new();
    for (splice, file) in splices.into_iter().rev().filter_map(|splice| Some((splice, files.get(&splice.path)?))) {
        let text = edits.entry(splice.path.clone()).or_insert_with(|| file.source.text.clone());
        text.replace_range(splice.start..splice.end, &splice.text);
    }
    edits
}
