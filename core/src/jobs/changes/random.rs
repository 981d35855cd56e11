//! What a chart prints at random, or takes from the clock. That differs between any two builds, whatever was changed.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::parallel::map_each;
use crate::store::StoredFile;
use crate::syntax::json_text;
use crate::syntax::template::TemplateAction;
use crate::targets::Target;
use crate::verdict::Verdict;

/// How the names of the functions begin whose results differ from one call to the next.
const RANDOM_FUNCTIONS: [&str; 10] = [
    "rand",
    "uuidv4",
    "shuffle",
    "genCA",
    "genSelfSigned",
    "genSigned",
    "genPrivateKey",
    "htpasswd",
    "bcrypt",
    "encryptAES",
];
pub(in crate::jobs) const STAND_IN: &str = "(random)";

#[derive(Default)]
pub(super) struct RandomText {
    /// The words of a target's output that a second build did not print.
    words: HashSet<String>,
    /// The keys that a template gives the time. Two builds may well fall into one second.
    time_keys: HashSet<String>,
    /// The keys whose whole value is random. Two builds may draw the same small number.
    random_keys: HashSet<String>,
}

impl RandomText {
    /// By the position of each built target.
    pub fn of_targets(verdict: &Verdict) -> HashMap<usize, Self> {
        let built = verdict.targets.iter().enumerate().filter(|(_, it)| it.is_wanted() && it.output().is_some());
        map_each(built, |(position, target)| (position, Self::of(target, verdict))).into_iter().collect()
    }

    fn of(target: &Target, verdict: &Verdict) -> Self {
        let (store, builds) = (&verdict.checkout.store, &verdict.checkout.builds);
        let files: Vec<_> = target.inputs.copied.iter().filter_map(|(_, path)| store.get(path)).collect();
        let templates = || files.iter().filter(|file| file.source.is_text() && file.source.text.contains("{{"));
        let may_be_random = target.has_unseen_part()
            || templates().any(|file| RANDOM_FUNCTIONS.iter().any(|function| file.source.text.contains(function)));
        let runs = target.build.as_ref().filter(|_| may_be_random).and_then(|build| builds.run_twice(build, store));
        let words = runs.map(|[first, second]| &words_of(&first.source.text) - &words_of(&second.source.text));
        let keys = |fits: fn(&TemplateAction) -> bool| templates().flat_map(|file| keys_given(file, fits)).collect();
        Self {
            words: words.unwrap_or_default(),
            time_keys: keys(|action| action.calls("now")),
            random_keys: keys(|action| action.code.trim_start().starts_with("rand")),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The text with a stand-in for each random word.
    pub fn steady<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !text.split(ends_word).any(|word| self.words.contains(word)) {
            return text.into();
        }
        let steady = |piece: &str| match piece.trim_end_matches(ends_word) {
            word if self.words.contains(word) => [STAND_IN, &piece[word.len()..]].concat(),
            _ => piece.into(),
        };
        // A random key or certificate may have more lines in one build than in the next.
        let mut pieces: Vec<_> = text.split_inclusive(ends_word).map(steady).collect();
        pieces.dedup_by(|next, piece| next == piece && piece.starts_with(STAND_IN));
        pieces.concat().into()
    }

    /// Another object may have a key of the same name, so only what looks like a time is taken out, and only an annotation whole.
    pub fn forget_keys(&self, holder: &str, value: &mut Value) {
        match value {
            _ if self.time_keys.is_empty() && self.random_keys.is_empty() => {}
            Value::Array(items) => items.iter_mut().for_each(|item| self.forget_keys(holder, item)),
            Value::Object(fields) => {
                let variable = fields.get("name").and_then(Value::as_str).map(|name| format!("{name}.value"));
                for (key, field) in fields {
                    let own_key = variable.as_ref().filter(|_| key == "value").unwrap_or(key);
                    if holder == "annotations" && self.random_keys.contains(key) {
                        *field = STAND_IN.into();
                    } else if self.time_keys.contains(own_key) && has_time(field) {
                        *field = without_numbers(&json_text(field)).into();
                    } else {
                        self.forget_keys(key, field);
                    }
                }
            }
            _ => {}
        }
    }
}

/// Seconds since 1970, `20300131120000` or `12:00`.
fn has_time(value: &Value) -> bool {
    let text = if value.is_object() || value.is_array() { "".into() } else { json_text(value) };
    let is_clock = |five: &[u8]| five[2] == b':' && [0, 1, 3, 4].iter().all(|&at| five[at].is_ascii_digit());
    text.split(|c: char| !c.is_ascii_digit()).any(|number| number.len() >= 10)
        || text.as_bytes().windows(5).any(is_clock)
}

fn without_numbers(text: &str) -> String {
    let is_in_time = |c: char| c.is_ascii_digit() || "-+:. ".contains(c);
    text.split(is_in_time).filter(|word| !word.is_empty()).chain([STAND_IN]).collect::<Vec<_>>().join(" ")
}

/// Base64 has `+`, `/` and `=` within a word.
fn ends_word(c: char) -> bool {
    c.is_whitespace() || "\"'\\@:?&;,-_".contains(c)
}

fn words_of(text: &str) -> HashSet<String> {
    text.split(ends_word).filter(|word| !word.is_empty()).map(Into::into).collect()
}

/// The key of each line that has such an action. That of a variable is its name and `.value`.
fn keys_given(file: &StoredFile, fits: fn(&TemplateAction) -> bool) -> Vec<String> {
    let text = &file.source.text;
    let unquoted = |word: &str| word.trim().trim_start_matches("- ").trim_matches(['"', '\'']).to_owned();
    let key_before = |start: usize| {
        let mut lines = text[..start].rsplit('\n');
        match unquoted(lines.next()?.split_once(": ")?.0) {
            key if key == "value" => Some(format!("{}.value", unquoted(lines.next()?.split_once("name: ")?.1))),
            key => Some(key).filter(|key| key != "name"),
        }
    };
    let actions = if text.contains("now") || text.contains("rand") { &file.template().actions[..] } else { &[] };
    let is_alone = |action: &TemplateAction| {
        let mut line = text[..action.range.start].rsplit('\n').take(1).chain(text[action.range.end..].lines().take(1));
        !line.any(|rest| rest.contains("{{"))
    };
    actions
        .iter()
        .filter(|action| fits(action) && (is_alone(action) || action.calls("now")))
        .filter_map(|action| key_before(action.range.start))
        .collect()
}
