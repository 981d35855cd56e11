//! What comes along when YAML is pasted from a web page or a chat: characters that pass for spaces or quotes, and Markdown's fences.
//!
//! To YAML all are ordinary text. So the parser fails some lines later, or reads something that the author did not mean.

use super::builder::TreeBuilder;
use super::{Piece, SyntaxError, load, load::read_into, split};
use crate::syntax::{Node, Shape, Span, Style, range_in, variables};

/// The first of them that breaks a document or changes its structure. One in quotes, a block or a comment does neither.
///
/// The form and the admission module read nothing that was pasted, and leave this out to stay small.
pub(crate) fn fault(piece: Piece<'_>) -> Option<SyntaxError> {
    if !cfg!(feature = "fixes") || !may_have_fault(piece.text) {
        return None;
    }
    let text = variables::without_false_comments(piece.text);
    let text = &*variables::without_braces(&text);
    let mut builder = TreeBuilder::new(piece);
    let error = read_into(Piece { text, ..piece }, &mut builder).err();
    // After an error, these are the values before it.
    let tree = builder.build().tree;
    let at = tree.nodes().find_map(|node| in_key(text, node).or_else(|| in_value(text, node))).or_else(|| {
        let failed = error?.span.start as usize;
        let read = tree.origins.last().map_or(0, |origin| origin.value.end as usize);
        fence_after_prose(text).or_else(|| cause_of_error(text, read, failed))
    })?;
    Some(describe(text, at))
}

/// Likewise for a whole file, from whose start the span then counts.
pub(crate) fn first_fault(text: &str) -> Option<SyntaxError> {
    split(text).into_iter().find_map(|piece| {
        let error = fault(piece)?;
        let span = Span::new(piece.start + error.span.range().start, piece.start + error.span.range().end);
        Some(SyntaxError { span, ..error })
    })
}

/// Whether a character looks like a space or like nothing, and is text to YAML.
pub(crate) fn is_false_space(c: char) -> bool {
    matches!(c, '\u{a0}' | '\u{1680}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}')
        || has_no_width(c)
}

fn has_no_width(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

fn is_curly_quote(c: char) -> bool {
    matches!(c, '‘' | '’' | '“' | '”')
}

/// As a chat writes `"gpt-4o"`. A quotation in prose has spaces, or more text around it.
fn is_word_in_curly_quotes(value: &str) -> bool {
    let word = value.strip_prefix(is_curly_quote).and_then(|rest| rest.strip_suffix(is_curly_quote));
    word.is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_graphic()))
}

fn is_blank(c: char) -> bool {
    c.is_ascii_whitespace() || is_false_space(c)
}

/// Nearly every document is let go here, and is not parsed a second time.
fn may_have_fault(text: &str) -> bool {
    (!text.is_ascii() && text.contains(|c| is_false_space(c) || is_curly_quote(c)))
        || (memchr::memchr2(b'`', b'~', text.as_bytes()).is_some() && fences(text).next().is_some())
}

/// Where each line that is a fence has its first mark. More than four tildes are an action in a template's outline.
fn fences(text: &str) -> impl Iterator<Item = usize> {
    let is_fence = |line: &&str| {
        (line.starts_with("```") || (line.starts_with("~~~") && !line.starts_with("~~~~~"))) && !line.contains(": ")
    };
    text.lines().map(|line| line.trim_start_matches(is_blank)).filter(is_fence).map(|line| range_in(text, line).start)
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}

/// Between two letters of another script, such a character is spelling.
fn in_key(text: &str, node: Node<'_>) -> Option<usize> {
    let span = node.origin().key.range();
    let key = Some(&text[span.clone()]).filter(|key| !key.starts_with(['"', '\'']))?;
    let is_letter = |c: char| !c.is_ascii() && !is_false_space(c);
    let is_spelling =
        |at: usize, found: &str| key[..at].ends_with(is_letter) && key[at + found.len()..].starts_with(is_letter);
    key.match_indices(is_false_space).find(|&(at, found)| !is_spelling(at, found)).map(|(at, _)| span.start + at)
}

/// Unquoted prose may have such characters between its words, and a pair of fences among its lines.
fn in_value(text: &str, node: Node<'_>) -> Option<usize> {
    let origin = node.origin();
    let (start, is_root) = (origin.value.start as usize, node.id() == 0);
    let value = text.get(origin.value.range()).filter(|_| node.shape() == Shape::String)?;
    let is_type = node.parent().id() == 0 && matches!(node.key(), "kind" | "apiVersion");
    if origin.style != Style::Plain && !is_type {
        return None;
    }
    let has_key_on_line = origin.key.end > 0 && origin.key.end as usize > line_start(text, start);
    let space = value.find(is_false_space).filter(|&at| {
        let (before, after) = (value[..at].trim_ascii_end(), value[at..].trim_start_matches(is_blank));
        let is_first_word = before.bytes().all(|byte| byte.is_ascii_graphic());
        let leads = before.is_empty() && after.starts_with(|c: char| c.is_ascii());
        let trails = (after.is_empty() && !text[start + value.len()..].starts_with(':')) || after.starts_with('#');
        let follows_indicator = !has_key_on_line && (before == "-" || before.ends_with(':'));
        is_type || (is_first_word && (leads || trails || follows_indicator))
    });
    let is_unpaired = is_root || fences(value).count() == 1;
    let fence = fences(value).next().filter(|&at| is_unpaired && (at > 0 || !has_key_on_line));
    fence.or(space).or(is_word_in_curly_quotes(value).then_some(0)).map(|at| start + at)
}

/// Prose may fail to parse before its fence is reached. YAML that holds a fence has a key above it.
fn fence_after_prose(text: &str) -> Option<usize> {
    let is_entry = |line: &str| {
        let key = line.trim_start_matches([' ', '-', '{']).split_once(':').map_or("", |(key, _)| key);
        line.contains(": |") || (key.starts_with(|c: char| c.is_ascii_lowercase() || c == '"') && !key.contains(' '))
    };
    fences(text).next().filter(|&at| !text[..at].lines().any(is_entry))
}

/// Looks between the last value that was read and the end of the line that failed. What stands there is the cause only
/// if the parser gets past that line without it.
fn cause_of_error(text: &str, read: usize, failed: usize) -> Option<usize> {
    let end = text[failed..].find('\n').map_or(text.len(), |length| failed + length);
    let (before, unread) = (text.get(..read)?, text.get(read..end)?);
    let is_in_comment = |at: usize| text[line_start(text, at).max(read)..at].contains('#');
    let (at, mended) = if let Some(fence) = fences(&text[..end]).find(|&at| at >= read) {
        (fence, vec![[&text[..fence], "#", &text[fence..end]].concat()])
    } else {
        let mut spaces = unread.match_indices(is_false_space).map(|(at, _)| read + at).filter(|&at| !is_in_comment(at));
        let at = if text[failed..].starts_with(is_false_space) { failed } else { spaces.next()? };
        // It may stand in place of a space, or beside one.
        (at, [" ", ""].map(|space| [before, &unread.replace(is_false_space, space)].concat()).into())
    };
    let gets_past = |start: &String| {
        let fails =
            |piece: Piece<'_>| load(piece).is_err_and(|error| piece.start + error.span.range().start <= start.len());
        !split(&[start, &text[end..]].concat()).into_iter().any(fails)
    };
    mended.iter().any(gets_past).then_some(at)
}

fn describe(text: &str, at: usize) -> SyntaxError {
    let found = text[at..].chars().next().unwrap_or_default();
    if is_curly_quote(found) {
        return SyntaxError {
            span: Span::new(at, at + found.len_utf8()),
            message: format!("YAML reads a curly quote (U+{:04X}) as part of the value", found as u32),
            help: "replace both with straight quotes; if they are meant, put straight quotes around them",
        };
    }
    if !is_false_space(found) {
        return SyntaxError {
            span: Span::new(at, at + 3),
            message: format!("a Markdown code fence ({}) is not YAML", &text[at..at + 3]),
            help: "delete the fences and any text around them; if this one is part of a value, indent it under a `|`",
        };
    }
    let name = match found {
        '\u{a0}' => "a no-break space",
        '\u{202f}' => "a narrow no-break space",
        '\u{3000}' => "an ideographic space",
        '\u{200b}' => "a zero-width space",
        '\u{feff}' => "a byte-order mark",
        _ if has_no_width(found) => "an invisible character",
        _ => "a typographic space",
    };
    let help = if has_no_width(found) {
        "delete it, and any others like it; if it is meant, put the text in quotes"
    } else {
        "replace it, and any others like it, with an ordinary space; if it is meant, put the text in quotes"
    };
    let message = format!("YAML reads {name} (U+{:04X}) as text, not as white space", found as u32);
    SyntaxError { span: Span::new(at, at + found.len_utf8()), message, help }
}
