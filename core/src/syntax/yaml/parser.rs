//! Hands the parser's events to the builder, with exact spans. No other module knows which parser that is.

use std::io::{BufRead, BufReader, Read};

use libyaml_safer::{Encoding, EventData, MappingStyle, Mark, Parser, ScalarStyle, SequenceStyle};

use super::builder::{Scalar, TreeBuilder};
use super::dialect::Input;
use super::error::{ParserError, SyntaxError, error};
use crate::syntax::{Shape, Span, Style};

/// Reads the first document, and gives the start of a further one.
pub(super) fn read(text: &str, builder: &mut TreeBuilder) -> Result<Option<SyntaxError>, SyntaxError> {
    if let Some(at) = first_control_character(text) {
        let help = "save the file as UTF-8 text, and escape the character";
        return error(Span::new(at, at), "control characters are not allowed", help);
    }
    let input = Input::new(text);
    // kubectl ends the last line too. Without that, the parser panics in a block scalar and after a backslash.
    let line_break: &[u8] = if text.ends_with('\n') { b"" } else { b"\n" };
    let mut parser = Parser::new();
    parser.set_encoding(Encoding::Utf8);
    parser.set_input(BufReader::with_capacity(4096, input.text.as_bytes().chain(line_break)));
    Reader { text, input: &input, builder }.document(&mut parser)
}

fn first_control_character(text: &str) -> Option<usize> {
    let is_control = |c: char| {
        matches!(c, '\u{fffe}' | '\u{ffff}') || (c.is_control() && !matches!(c, '\t' | '\n' | '\r' | '\u{85}'))
    };
    // Without a branch in the loop, the usual all-clear is found many bytes at a time.
    let suspect = text.bytes().fold(false, |any, byte| any | ((byte < b' ') & (byte != b'\n')) | (byte >= 0x7F));
    if suspect { text.find(is_control) } else { None }
}

struct Reader<'a> {
    text: &'a str,
    input: &'a Input<'a>,
    builder: &'a mut TreeBuilder,
}

impl Reader<'_> {
    fn document(&mut self, parser: &mut Parser<impl BufRead>) -> Result<Option<SyntaxError>, SyntaxError> {
        loop {
            // An event is large, and is read where it is: moving it shows in a profile.
            let parsed = parser.parse();
            let event = parsed.as_ref().map_err(|failure| self.explain(failure))?;
            let span = Span::new(self.offset(event.start_mark), self.offset(event.end_mark));
            match &event.data {
                EventData::Scalar { anchor, tag, value, style, .. } => {
                    let style = match style {
                        ScalarStyle::SingleQuoted => Style::SingleQuoted,
                        ScalarStyle::DoubleQuoted => Style::DoubleQuoted,
                        ScalarStyle::Literal | ScalarStyle::Folded => Style::Block,
                        _ => Style::Plain,
                    };
                    let (anchor, tag) = (anchor.as_deref(), tag.as_deref());
                    let span = self.scalar_span(style, self.without_properties(span, anchor, tag))?;
                    let value = &self.input.restore(value, style == Style::DoubleQuoted);
                    self.builder.scalar(Scalar { value, style, span, tag, anchor })?;
                }
                EventData::SequenceStart { anchor, tag, style, .. } => {
                    let style = if *style == SequenceStyle::Flow { Style::Flow } else { Style::Block };
                    let span = self.without_properties(span, anchor.as_deref(), tag.as_deref());
                    self.builder.start(Shape::List, style, anchor.as_deref(), span)?;
                }
                EventData::MappingStart { anchor, tag, style, .. } => {
                    let style = if *style == MappingStyle::Flow { Style::Flow } else { Style::Block };
                    let span = self.without_properties(span, anchor.as_deref(), tag.as_deref());
                    self.builder.start(Shape::Map, style, anchor.as_deref(), span)?;
                }
                EventData::SequenceEnd => self.builder.end(span)?,
                // The mapping in `[a: b]` has no bracket of its own.
                EventData::MappingEnd if self.text[span.range()] != *"}" => self.builder.end(Span::default())?,
                EventData::MappingEnd => self.builder.end(span)?,
                EventData::Alias { anchor } => self.builder.alias(anchor, span)?,
                EventData::DocumentEnd { implicit } => return self.rest(parser, !implicit),
                EventData::StreamEnd => return Ok(None),
                EventData::StreamStart { .. } | EventData::DocumentStart { .. } => {}
            }
        }
    }

    /// kubectl reads nothing after the end of the document. Unless `...` marks that end, the author meant no end at all.
    fn rest(&self, parser: &mut Parser<impl BufRead>, is_marked: bool) -> Result<Option<SyntaxError>, SyntaxError> {
        let at = match parser.parse() {
            Ok(event) if event.data == EventData::StreamEnd => return Ok(None),
            Ok(event) => self.offset(event.start_mark),
            Err(failure) if is_marked => self.explain(&failure).span.start as usize,
            Err(failure) => return Err(self.explain(&failure)),
        };
        Ok(Some(SyntaxError {
            span: Span::new(at, at),
            message: "kubectl drops this document in silence, because no `---` comes before it".into(),
            help: if self.text[..at].ends_with('\r') && !is_marked {
                "save the file with LF or CRLF line endings: kubectl sees no `---` after a lone carriage return"
            } else {
                "put `---` in place of the `...` above"
            },
        }))
    }

    /// Where a scalar's own text stands. Refuses what the parser has read but kubectl's would not.
    fn scalar_span(&self, style: Style, span: Span) -> Result<Span, SyntaxError> {
        let written = &self.text[span.range()];
        match style {
            Style::Block => Ok(block_content(written, span)),
            Style::DoubleQuoted if written.contains('\\') && written.replace("\\\\", "").contains("\\/") => {
                error(span, "kubectl does not know the escape `\\/`", "write `/` without a backslash")
            }
            // Only a tag that was hidden from the parser comes here: see `dialect`.
            Style::Plain if written.starts_with('!') => {
                error(span, "a tag runs into a comma", "put a space after the tag, or the value in quotes")
            }
            Style::Plain if self.builder.open_bracket().is_some() && written.contains('?') => {
                error(span, "kubectl takes no unquoted `?` between brackets", "put the value in quotes")
            }
            _ => Ok(span),
        }
    }

    /// The parser's span of a value starts at its anchor or tag, which an edit of the value must leave alone.
    fn without_properties(&self, span: Span, anchor: Option<&str>, tag: Option<&str>) -> Span {
        if anchor.is_none() && tag.is_none() { span } else { self.skip_properties(span, anchor, tag) }
    }

    #[cold]
    fn skip_properties(&self, span: Span, anchor: Option<&str>, tag: Option<&str>) -> Span {
        let mut rest = &self.text[span.range()];
        for _property in [anchor, tag].into_iter().flatten() {
            let length = match anchor {
                Some(name) if rest.starts_with('&') => 1 + name.len(),
                _ => rest.find(char::is_whitespace).unwrap_or(rest.len()),
            };
            rest = without_leading_comments(rest.get(length..).unwrap_or_default());
        }
        Span { start: span.end - rest.len() as u32, ..span }
    }

    fn offset(&self, mark: Mark) -> usize {
        self.input.offset(mark.index as usize)
    }

    #[cold]
    fn explain(&self, failure: &libyaml_safer::Error) -> SyntaxError {
        let at = failure.problem_mark().map_or(0, |mark| self.offset(mark));
        let failure = ParserError {
            text: self.text,
            problem: failure.problem(),
            at,
            context: failure.context().unwrap_or_default(),
            context_at: failure.context_mark().map_or(at, |mark| self.offset(mark)),
            open_bracket: self.builder.open_bracket(),
        };
        failure.explain()
    }
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn without_leading_comments(text: &str) -> &str {
    let is_blank = |c: char| c == ' ' || c == '\t' || is_line_break(c);
    let mut rest = text.trim_start_matches(is_blank);
    while rest.starts_with('#') {
        rest = rest.trim_start_matches(|c| !is_line_break(c)).trim_start_matches(is_blank);
    }
    rest
}

/// A block scalar less its header line, which may hold a comment, and less the white space around it.
fn block_content(written: &str, span: Span) -> Span {
    let content = written.trim_start_matches(|c| !is_line_break(c)).trim_start();
    if content.is_empty() {
        let header = written.split(|c: char| c.is_whitespace() || c == '#').next().unwrap_or_default();
        return Span { end: span.start + header.len() as u32, ..span };
    }
    let start = span.end as usize - content.len();
    Span::new(start, start + content.trim_end().len())
}
