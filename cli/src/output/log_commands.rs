//! Keeps users' text from reaching a CI runner as a command.
//!
//! The agent of Azure Pipelines acts on `##vso[` anywhere in a line. GitHub's runner acts on `##[` anywhere, and on `::`
//! after nothing but white space. Both search as .NET does by default, which passes over invisible characters.

use std::borrow::Cow;
use std::fmt::Write;

/// What the printed text is written in, which decides how a character is escaped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// Text, Markdown and CSV, where a backslash is put in: `#\#vso[`.
    Text,
    /// The same, except that a line which starts with `::` is a command of plimsoll's own.
    WorkflowCommands,
    Json,
    /// XML and HTML.
    Markup,
}

/// `text` with the second character of every command escaped. JSON and markup keep their meaning.
pub fn defuse(text: &str, notation: Notation) -> Cow<'_, str> {
    let (mut defused, mut copied) = (String::new(), 0);
    for (at, byte) in commands(text, notation) {
        defused += &text[copied..at];
        // Writing to a string cannot fail.
        let _ = match notation {
            Notation::Text | Notation::WorkflowCommands => write!(defused, "\\{}", char::from(byte)),
            Notation::Json => write!(defused, "\\u{byte:04x}"),
            Notation::Markup => write!(defused, "&#{byte};"),
        };
        copied = at + 1;
    }
    if copied == 0 { text.into() } else { (defused + &text[copied..]).into() }
}

/// The second character of each command, with its offset.
fn commands(text: &str, notation: Notation) -> impl Iterator<Item = (usize, u8)> {
    let bytes = text.as_bytes();
    let marks = bytes.iter().enumerate().filter(|(_, byte)| matches!(byte, b'#' | b':'));
    marks.filter_map(move |(at, &byte)| {
        let (before, after) = (&bytes[..at], &bytes[at + 1..]);
        let is_command = match byte {
            b'#' => opens_command(after) && visible(before.iter().rev()).next() == Some(b'#'),
            _ => notation != Notation::WorkflowCommands && starts_name(after) && is_only_colon_of_line(before),
        };
        is_command.then_some((at, byte))
    })
}

/// What a runner is sure to see, up to the end of the line.
fn visible<'a>(bytes: impl Iterator<Item = &'a u8>) -> impl Iterator<Item = u8> {
    bytes.copied().take_while(|byte| !matches!(byte, b'\n' | b'\r')).filter(|byte| matches!(byte, b' '..=b'~'))
}

/// Azure warns of `##vso` even where no bracket follows.
fn opens_command(after: &[u8]) -> bool {
    let is_colour = after
        .strip_prefix(b"\x1b[")
        .is_some_and(|code| code.iter().find(|byte| !matches!(byte, b'0'..=b'9' | b';')) == Some(&b'm'));
    !is_colour && ["[", "vso"].iter().any(|start| visible(after.iter()).take(start.len()).eq(start.bytes()))
}

/// A snippet's `::: file` names no command.
fn starts_name(after: &[u8]) -> bool {
    visible(after.iter()).next().is_some_and(|byte| byte.is_ascii_alphabetic())
}

fn is_only_colon_of_line(before: &[u8]) -> bool {
    let mut backwards = visible(before.iter().rev());
    backwards.next() == Some(b':') && backwards.all(|byte| byte == b' ')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_broken() {
        for (text, expected) in [
            ("a ##vso[task.complete]", r"a #\#vso[task.complete]"),
            ("###vso ##[error]##[b]", r"##\#vso #\#[error]#\#[b]"),
            ("#\u{200b}#\u{ad}v\u{1}so[a.b]", "#\u{200b}\\#\u{ad}v\u{1}so[a.b]"),
            ("##\x1b[error]", "#\\#\x1b[error]"),
            ("::error::a\n \t\u{a0}::b\r::c", ":\\:error::a\n \t\u{a0}:\\:b\r:\\:c"),
        ] {
            assert_eq!(defuse(text, Notation::Text), expected);
        }
    }

    #[test]
    fn other_text_is_left_alone() {
        for text in ["## [a]", "#[a]", "#\n#[a]", "a::b::c", "  ::: a.yaml", ": :", ":\n:", "\x1b[31m-####\x1b[0m"] {
            assert_eq!(defuse(text, Notation::Text), text);
        }
    }

    #[test]
    fn each_notation_has_its_own_escape() {
        let json = serde_json::json!({"##[a]": r"\##vso[b]"});
        assert_eq!(defuse(&json.to_string(), Notation::Json), r##"{"#\u0023[a]":"\\#\u0023vso[b]"}"##);
        assert_eq!(defuse("##vso[a]\n::b::", Notation::Markup), "#&#35;vso[a]\n:&#58;b::");
        assert_eq!(defuse("::error::##[a]", Notation::WorkflowCommands), r"::error::#\#[a]");
    }
}
