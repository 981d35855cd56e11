//! A regular expression, which is compiled when it is first needed and matches in linear time.

use std::sync::OnceLock;

use regex_lite::{Regex, RegexBuilder};
use serde::Serialize;

use crate::syntax::{FromNode, Mismatch, Node};

const MAX_BYTES: usize = 512;
/// Repeats such as `{100}` are written out when it is compiled, and the time for each character grows with the result.
const MAX_COMPILED_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub(crate) struct Pattern {
    pub text: String,
    #[serde(skip)]
    compiled: OnceLock<Result<Box<Regex>, PatternError>>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum PatternError {
    #[error("it has {0} bytes, and the limit is {MAX_BYTES}")]
    TooLong(usize),
    #[error("it has a control character; YAML makes one of `\\b` in double quotes, so use single ones")]
    ControlCharacter,
    #[error(transparent)]
    Syntax(regex_lite::Error),
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl FromNode for Pattern {
    fn from_node(node: Node<'_>) -> Result<Self, Mismatch> {
        Ok(Self { text: String::from_node(node)?, compiled: OnceLock::new() })
    }
}

impl Pattern {
    /// Whether it matches any part of `value`. `None` if it has a [`fault`](Self::fault).
    pub fn matches(&self, value: &str) -> Option<bool> {
        self.matches_as_text(value).or_else(|| Some(self.regex().as_ref().ok()?.is_match(value)))
    }

    /// Many patterns are plain text with an anchor, such as `:latest$`. The policy would compile them for every request.
    fn matches_as_text(&self, value: &str) -> Option<bool> {
        let (is_at_start, text) = self.text.strip_prefix('^').map_or((false, &*self.text), |rest| (true, rest));
        let (is_at_end, text) = text.strip_suffix('$').map_or((false, text), |rest| (true, rest));
        let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_:/@=".contains(&byte));
        is_plain.then(|| match (is_at_start, is_at_end) {
            (true, true) => value == text,
            (true, false) => value.starts_with(text),
            (false, true) => value.ends_with(text),
            (false, false) => value.contains(text),
        })
    }

    pub fn fault(&self) -> Option<&PatternError> {
        self.regex().as_ref().err()
    }

    fn regex(&self) -> &Result<Box<Regex>, PatternError> {
        self.compiled.get_or_init(|| {
            if self.text.len() > MAX_BYTES {
                return Err(PatternError::TooLong(self.text.len()));
            }
            if self.text.bytes().any(|byte| byte < b' ' && !matches!(byte, b'\t' | b'\n')) {
                return Err(PatternError::ControlCharacter);
            }
            let compiled = RegexBuilder::new(&self.text).size_limit(MAX_COMPILED_BYTES).build();
            compiled.map(Box::new).map_err(PatternError::Syntax)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_text_matches_as_the_compiled_pattern_does() {
        for text in ["", "^", "$", "^$", "a:b", "^a:b", "a:b$", "^a:b$", "a.b$", "^a|b$", r"a\$"] {
            let pattern = Pattern { text: text.into(), compiled: OnceLock::new() };
            for value in ["", "a:b", "a:b\n", "xa:b", "a:bx", "a", "a$"] {
                assert_eq!(
                    pattern.matches(value),
                    Some(Regex::new(text).unwrap().is_match(value)),
                    "{text} on {value}"
                );
            }
        }
    }
}
