//! Changes one key in the text of a profile, and leaves its comments and its layout alone.

use serde_json::{Value, json};

use super::starters::STARTERS;
use crate::spec::to_yaml;
use crate::syntax::edit::rewrite::{EditRequest, rewrite};
use crate::syntax::edit::{TextLayout, meaning};
use crate::syntax::{Change, Path, Step, yaml};

/// The keys of a starter that say nothing of its platform.
const NOT_OF_A_PLATFORM: [&str; 2] = ["version", "namespace"];
/// It turns policies on by being there, even with no key of its own.
const NETWORK: &str = "network";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotEdited {
    #[error("the YAML has a syntax error; fix that first")]
    Syntax,
    #[error("it could not be written without losing a comment or changing another key; change it in the YAML")]
    Layout,
}

/// The keys that are written, valid or not. `None` if the text is no YAML mapping.
pub fn written_keys(text: &str) -> Option<Value> {
    let loaded = yaml::load(yaml::Piece::whole(text)).ok().filter(|loaded| loaded.dropped.is_none())?;
    match loaded.tree.root().to_json() {
        Value::Null => Some(json!({})),
        keys => Some(keys).filter(Value::is_object),
    }
}

/// The text with the key at `path` set to a value, or taken out if that is null.
///
/// # Errors
/// The text is no YAML, or the change would lose something else.
pub fn set_key(text: &str, path: &[&str], value: &Value) -> Result<String, NotEdited> {
    let keys = written_keys(text).ok_or(NotEdited::Syntax)?;
    let at = |path: &[&str]| path.iter().fold(&keys, |value, key| &value[key]);
    if at(path) == value {
        return Ok(text.into());
    }
    if let (Value::Object(old), Value::Object(new)) = (at(path), value)
        && !new.is_empty()
    {
        // Key by key, so that the comments among them stay.
        let mut changed = new.keys().chain(old.keys().filter(|key| !new.contains_key(*key)));
        return changed.try_fold(text.to_owned(), |text, key| set_key(&text, &[path, &[key]].concat(), &value[key]));
    }
    if let (Value::Array(old), Value::Array(new)) = (at(path), value)
        && !new.is_empty()
    {
        return set_items(text, path, old, new);
    }
    if !value.is_null() {
        // A plain value may stand where the path needs a mapping.
        let is_plain = |depth: &usize| !matches!(at(&path[..*depth]), Value::Object(_) | Value::Null);
        let depth = (1..path.len()).find(is_plain).unwrap_or(path.len());
        let nested = path[depth..].iter().rev().fold(value.clone(), |value, key| json!({*key: value}));
        let (path, set) = (&path_of(&path[..depth]), Change::Set(nested));
        // Lines of a list or a mapping cannot be replaced by a plain value where they stand.
        let anew = |_| change(&change(text, path, &Change::Remove)?, path, &set);
        return change(text, path, &set).or_else(anew);
    }
    let is_only_key = |depth: &usize| at(&path[..*depth]).as_object().is_some_and(|keys| keys.len() == 1);
    let emptied = (1..path.len()).rev().take_while(is_only_key).last().unwrap_or(path.len());
    if emptied == 1 && path.len() > 1 && path[0] == NETWORK && !is_commented(text, &path_of(path)) {
        return set_key(text, &[NETWORK], &json!({}));
    }
    let remove = || change(text, &path_of(&path[..emptied]), &Change::Remove);
    // Null is absent too, and keeps the key beside its comment for the next value.
    let blank = || change(text, &path_of(path), &Change::Set(Value::Null));
    if is_commented(text, &path_of(path)) { blank().or_else(|_| remove()) } else { remove().or_else(|_| blank()) }
}

/// Item by item, so that each keeps its comment.
fn set_items(text: &str, path: &[&str], old: &[Value], new: &[Value]) -> Result<String, NotEdited> {
    let item = |index| Path([path_of(path).0, vec![Step::Index(index)]].concat());
    let same_start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let (old_rest, new_rest) = (old[same_start..].iter().rev(), new[same_start..].iter().rev());
    let same_end = old_rest.zip(new_rest).take_while(|(old, new)| old == new).count();
    // An item can be added only at the end. Those after a new one then each move to the line of the next.
    let must_shift = new.len() > old.len() && same_end > 0;
    let kept = if must_shift { 0 } else { same_end };
    let (old_end, new_end) = (old.len() - kept, new.len() - kept);
    let loses_its_comment = |index: usize| {
        new[same_start..new_end].contains(&old[index])
            && new.get(index) != Some(&old[index])
            && is_commented(text, &item(index))
    };
    if (same_start..old_end).any(loses_its_comment) {
        return Err(NotEdited::Layout);
    }
    let replaced = (same_start..old_end.min(new_end)).map(|index| (item(index), Change::Set(new[index].clone())));
    let removed = (new_end..old_end).rev().map(|index| (item(index), Change::Remove));
    let added = (old_end..new_end).map(|index| (path_of(path), Change::Push(new[index].clone())));
    replaced.chain(removed).chain(added).try_fold(text.to_owned(), |text, (at, one)| change(&text, &at, &one))
}

fn path_of(keys: &[&str]) -> Path {
    Path(keys.iter().map(|key| Step::Key((*key).into())).collect())
}

/// Whether a text has a comment, which its value alone does not keep.
pub fn has_comments(text: &str) -> bool {
    yaml::load(yaml::Piece::whole(text)).is_ok_and(|loaded| !yaml::comments(text, &loaded.tree).is_empty())
}

/// Whether a comment stands on the first line of a value, or alone on the line above.
fn is_commented(text: &str, at: &Path) -> bool {
    let Ok(loaded) = yaml::load(yaml::Piece::whole(text)) else { return false };
    let line_of = |offset: u32| text[..offset as usize].matches('\n').count();
    let line = line_of(loaded.tree.root().nearest(at).highlight().start);
    let is_alone = |line: usize| text.lines().nth(line).is_some_and(|text| text.trim_start().starts_with('#'));
    let mut commented = yaml::comments(text, &loaded.tree).into_iter().map(|comment| line_of(comment.start));
    commented.any(|other| other == line || (other + 1 == line && is_alone(other)))
}

/// A platform's starter, or its keys in a text that someone has written.
///
/// # Errors
/// As for [`set_key`].
pub fn set_platform(text: &str, starter: &str) -> Result<String, NotEdited> {
    if text.trim().is_empty() || STARTERS.iter().any(|(_, other)| *other == text) {
        return Ok(starter.into());
    }
    let wanted = written_keys(starter).ok_or(NotEdited::Syntax)?;
    let all = STARTERS.iter().filter_map(|(_, text)| written_keys(text)?.as_object().cloned()).flatten();
    let mut keys = all.map(|(key, _)| key).filter(|key| !NOT_OF_A_PLATFORM.contains(&key.as_str()));
    keys.try_fold(text.to_owned(), |text, key| set_key(&text, &[&key], &wanted[&key]))
}

fn change(text: &str, at: &Path, change: &Change) -> Result<String, NotEdited> {
    let keys = written_keys(text).ok_or(NotEdited::Syntax)?;
    let mut expected = keys.clone();
    if *change == Change::Remove {
        meaning::remove_all(&mut expected, [at].into_iter());
    } else {
        meaning::apply(&mut expected, &at.0, change);
    }
    let loaded = yaml::load(yaml::Piece::whole(text)).map_err(|_| NotEdited::Syntax)?;
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    // All keys rank alike, so a new one goes last.
    let layout = TextLayout::new(text, &loaded.tree, newline, &|_| 0);
    let comments: Vec<_> = yaml::comments(text, &loaded.tree).iter().map(|span| text[span.range()].trim()).collect();
    let only_comments = || comments.iter().map(|comment| format!("{comment}{newline}")).collect::<String>();
    let spelled = |spelling| match &expected {
        _ if keys == json!({}) => Some(only_comments() + &to_yaml(&expected).replace('\n', newline)),
        Value::Object(left) if left.is_empty() => Some(only_comments()),
        _ => rewrite(&layout, &[EditRequest { at, change, spelling }]).ok(),
    };
    let is_right = |edited: &String| {
        written_keys(edited).is_some_and(|found| meaning::differences(&expected, &found, true).is_empty())
            && comments.iter().all(|comment| edited.contains(comment))
    };
    (0..4).map_while(spelled).find(is_right).ok_or(NotEdited::Layout)
}
