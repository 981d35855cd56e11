//! A builder's message may quote anything that it read, in any form. Its own words stay, and the secrets go.

use std::collections::HashSet;

use super::masking::{MIN_BYTES, Masks};
use crate::redact::redact_message;
use crate::syntax::clip;

/// Go's YAML parser cuts a longer value to this and `...`.
const QUOTED_CHARACTERS: usize = 7;

/// `paths` are shown anyway, and a hole in one would give its word away.
pub(super) fn without_secrets<'a>(
    message: &str,
    secrets: &[String],
    paths: impl Iterator<Item = &'a String> + Clone,
) -> String {
    let is_in_path = |text: &str| paths.clone().any(|path| path.contains(text));
    let secrets = || secrets.iter().filter(|secret| !is_in_path(secret));
    let is_word = |text: &str| text.chars().all(char::is_alphanumeric);

    let starts = secrets().map(|secret| format!("{}...", clip(secret, QUOTED_CHARACTERS)));
    let message = Masks::new(secrets().filter(|secret| !is_word(secret)).cloned().chain(starts)).hide(message.into());
    let whole: HashSet<_> = secrets().map(String::as_str).filter(|secret| is_word(secret)).collect();
    let parts = secrets().flat_map(|secret| secret.split(|c: char| !c.is_alphanumeric()));
    let parts: HashSet<_> = parts.filter(|part| part.len() >= MIN_BYTES && !is_in_path(part)).collect();

    // A part of a secret may be an ordinary word, which the builder has a use of its own for outside quotes and brackets.
    let is_secret = |word: &str, is_quoted: bool| {
        whole
            .iter()
            .any(|secret| if secret.len() > QUOTED_CHARACTERS { word.contains(secret) } else { word == *secret })
            || (parts.contains(word) && (is_quoted || !word.chars().all(char::is_alphabetic)))
    };
    redact_message(&hide_words(&message, is_secret))
}

fn hide_words(message: &str, is_secret: impl Fn(&str, bool) -> bool) -> String {
    let (mut shown, mut closers) = (String::new(), Vec::new());
    for piece in message.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let (word, end) = piece.split_at(piece.trim_end_matches(|c: char| !c.is_alphanumeric()).len());
        let is_attached = shown.ends_with(|c: char| !c.is_whitespace());
        let is_hidden = word.len() >= MIN_BYTES && is_secret(word, is_attached || !closers.is_empty());
        shown.extend([if is_hidden { "***" } else { word }, end]);
        match end {
            _ if closers.last() == Some(&end) => drop(closers.pop()),
            "\"" | "'" | "`" => closers.push(end),
            "[" => closers.push("]"),
            "{" => closers.push("}"),
            _ => {}
        }
    }
    shown
}
