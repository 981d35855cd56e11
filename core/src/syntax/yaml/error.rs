//! Why a document cannot be read, in words.
//!
//! A message is part of its finding's fingerprint, so it must stay as it is. The help is free to change.

use crate::syntax::Span;

/// Spans count from the start of the document's [`Piece`](super::Piece).
#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub span: Span,
    pub message: String,
    pub help: &'static str,
}

pub(super) fn error<T>(span: Span, message: impl Into<String>, help: &'static str) -> Result<T, SyntaxError> {
    Err(SyntaxError { span, message: message.into(), help })
}

const CHECK_LAYOUT: &str = "check the indentation, quotes and brackets here and on the lines above";
const QUOTE_IT: &str = "put the value in quotes";
const USE_SPACES: &str = "indent with spaces, not tabs";

/// What libyaml reports: a problem, and what it had begun to read. It has no codes, only these fixed phrases.
pub(super) struct ParserError<'a> {
    pub text: &'a str,
    pub problem: &'static str,
    pub at: usize,
    pub context: &'static str,
    pub context_at: usize,
    /// Where the innermost bracket that is still open stands.
    pub open_bracket: Option<usize>,
}

fn at(offset: usize, message: impl Into<String>, help: &'static str) -> SyntaxError {
    SyntaxError { span: Span::new(offset, offset), message: message.into(), help }
}

impl ParserError<'_> {
    pub fn explain(&self) -> SyntaxError {
        self.tab().or_else(|| self.bracket()).or_else(|| self.after_quotes()).unwrap_or_else(|| self.other())
    }

    fn found(&self) -> Option<char> {
        self.text[self.at..].chars().next()
    }

    /// The line of the problem, before and from that place.
    fn line(&self) -> (&str, &str) {
        let (before, after) = self.text.split_at(self.at);
        (before.rsplit('\n').next().unwrap_or_default(), after.lines().next().unwrap_or_default())
    }

    /// Whether each token could be read, and only their order is wrong.
    fn is_out_of_order(&self) -> bool {
        matches!(
            self.problem,
            "did not find expected key"
                | "did not find expected node content"
                | "did not find expected '-' indicator"
                | "did not find expected ',' or ']'"
                | "did not find expected ',' or '}'"
                | "did not find expected <document start>"
        )
    }

    fn tab(&self) -> Option<SyntaxError> {
        let is_about_tab =
            self.problem.starts_with("found a tab") || self.context == "while scanning for the next token";
        if !is_about_tab || self.found() != Some('\t') {
            return None;
        }
        let (before, after) = self.line();
        let (before, after) = (before.trim(), after.trim());
        let is_first_line = || self.text[self.context_at..self.at].trim_end().lines().count() == 1;
        let (message, help) = match self.context {
            _ if before.is_empty() && after.is_empty() => ("a tab on a blank line", "remove the tab"),
            "while scanning a block scalar" if is_first_line() => {
                ("a tab cannot be used to indent a block scalar line", USE_SPACES)
            }
            _ if after.starts_with('#') => ("a tab before a comment", USE_SPACES),
            _ if !before.is_empty() => ("a tab after `-`, `?` or `:`", "put a space in its place"),
            "while scanning a plain scalar" => ("while scanning a plain scalar, found a tab", USE_SPACES),
            _ => ("tabs disallowed within this context (block indentation)", USE_SPACES),
        };
        Some(at(self.at, message, help))
    }

    fn bracket(&self) -> Option<SyntaxError> {
        if !self.is_out_of_order() {
            return None;
        }
        let Some(start) = self.open_bracket else {
            let help = "remove it, or put the value in quotes";
            return matches!(self.found(), Some(']' | '}')).then(|| at(self.at, "misplaced bracket", help));
        };
        // The mapping in `[a: b` starts at its key.
        let open = if self.text[start..].starts_with('{') { '{' } else { '[' };
        let close_it = "close the bracket, or put the value in quotes";
        Some(match (open, self.found()) {
            (_, None) => at(start, format!("unclosed bracket '{open}'"), close_it),
            ('[', Some(close @ '}')) | ('{', Some(close @ ']')) => {
                at(self.at, format!("mismatched bracket '{open}' closed by '{close}'"), close_it)
            }
            (_, Some(':')) if self.problem == "did not find expected node content" => {
                at(self.at, "an unquoted value between brackets starts with `:`", QUOTE_IT)
            }
            (_, Some(':')) => {
                at(self.at, "illegal placement of ':' indicator", "look for a missing comma or closing bracket above")
            }
            (_, Some('-')) if self.line().1.starts_with("- ") => {
                at(self.at, "\"-\" is only valid inside a block", "close the bracket above, or leave out the dash")
            }
            _ => return None,
        })
    }

    fn after_quotes(&self) -> Option<SyntaxError> {
        let message = match self.line().0.trim_end().chars().next_back().filter(|_| self.is_out_of_order())? {
            '"' => "invalid trailing content after double-quoted scalar",
            '\'' => "invalid trailing content after single-quoted scalar",
            _ => return None,
        };
        Some(at(self.at, message, "look for a quote that is missing here or above, or one that needs an escape"))
    }

    fn other(&self) -> SyntaxError {
        let Self { problem, context, .. } = *self;
        match problem {
            "could not find expected ':'" => {
                at(self.context_at, "simple key expected ':'", "put `: ` after the key, or indent this line further")
            }
            "found unexpected end of stream" => {
                at(self.context_at, "unclosed quote", "close the quote that opens here")
            }
            "found character that cannot start any token" => {
                at(self.at, format!("unexpected character: `{}'", self.found().unwrap_or(' ')), QUOTE_IT)
            }
            "mapping values are not allowed in this context" => {
                at(self.at, problem, "check this line's indentation, and put a value that holds `: ` in quotes")
            }
            "found unknown escape character" => {
                at(self.at, format!("{context}, {problem}"), "double the backslash, or use single quotes")
            }
            "did not find expected hexdecimal number" => {
                let message = format!("{context}, did not find expected hexadecimal number");
                at(self.at, message, "double the backslash, or use single quotes")
            }
            "did not find expected alphabetic or numeric character" => {
                let help = "an anchor's name has only letters, digits, `-` and `_`; put other text in quotes";
                at(self.at, format!("while scanning an anchor or alias, {problem}"), help)
            }
            "did not find expected node content" => {
                at(self.at, format!("while parsing a node, {problem}"), CHECK_LAYOUT)
            }
            "did not find expected ',' or ']'" => at(self.at, format!("{context}, expected ',' or ']'"), CHECK_LAYOUT),
            _ if context.is_empty() => at(self.at, problem, CHECK_LAYOUT),
            _ => at(self.at, format!("{context}, {problem}"), CHECK_LAYOUT),
        }
    }
}
