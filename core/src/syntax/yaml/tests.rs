//! Every value and verdict here is what kubectl 1.34 gives, but for those in `the_known_differences_are_refusals`.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{Loaded, Piece, SyntaxError, comments, load, split};
use crate::syntax::{Shape, Style};

#[track_caller]
fn loaded(text: &str) -> Loaded {
    load(Piece::whole(text)).unwrap_or_else(|error| panic!("{text:?}: {error:?}"))
}

#[track_caller]
fn value(text: &str) -> Value {
    loaded(text).tree.root().to_json()
}

/// `marked` has a `§` where the error must be.
#[track_caller]
fn assert_refused(marked: &str, message: &str) {
    let SyntaxError { span, message: found, .. } = load(Piece::whole(&marked.replace('§', ""))).expect_err(marked);
    assert_eq!((found.as_str(), Some(span.start as usize)), (message, marked.find('§')), "{marked:?}");
}

/// The text that the span of each value below the root covers.
fn written(text: &str) -> Vec<&str> {
    loaded(text).tree.nodes().skip(1).map(|node| &text[node.origin().value.range()]).collect()
}

#[test]
fn tabs_are_refused_by_their_place() {
    assert_refused("a: 1\n§\t\nb: 2\n", "a tab on a blank line");
    assert_refused("a: 'x'\r\n  §\t \r\nb: 2\r\n", "a tab on a blank line");
    assert_refused("a: |\n  x\n§\t\n  y\n", "a tab on a blank line");
    assert_refused("a:\n§\t# note\n  b: 2\n", "a tab before a comment");
    assert_refused("a:\n  -§\tb\n", "a tab after `-`, `?` or `:`");
    assert_refused("a: |\n  §\tx\n", "a tab cannot be used to indent a block scalar line");
    assert_refused("a:\n  §\tb: 1\n", "tabs disallowed within this context (block indentation)");
}

#[test]
fn tabs_within_a_line_or_brackets_are_read() {
    assert_eq!(
        value("a:\tb\t# note\nc: [\n\td,\te,\n\t]\nf: |\n  x\n  \ty\n"),
        json!({"a": "b", "c": ["d", "e"], "f": "x\n\ty\n"})
    );
}

#[test]
fn brackets_follow_kubectls_rules() {
    assert_eq!(value("[x, -]"), json!(["x", "-"]));
    assert_eq!(value("[host:80, host:, {k:}, 'q:]']"), json!(["host:80", "host:", {"k:": null}, "q:]"]));
    assert_eq!(value("a: {\"k\":[1], \"n\":}\nb: what?"), json!({"a": {"k": [1], "n": null}, "b": "what?"}));
    assert_refused("[--listen, §:9090]", "an unquoted value between brackets starts with `:`");
    assert_refused("{?§:}", "a key cannot be nothing");
    assert_refused("{url: §http://a/?b}", "kubectl takes no unquoted `?` between brackets");
}

#[test]
fn an_escaped_apostrophe_is_one_only_in_double_quotes() {
    let text = r#"["it\'s", "\\'", "\\\'", 'C:\', a\'b]"#;
    assert_eq!(value(text), json!(["it's", r"\'", r"\'", r"C:\", r"a\'b"]));
    assert_eq!(written(text), [r#""it\'s""#, r#""\\'""#, r#""\\\'""#, r"'C:\'", r"a\'b"]);
    assert_refused(r#"["\'\'", "§\d"]"#, "while parsing a quoted scalar, found unknown escape character");
}

#[test]
fn text_that_only_looks_special_is_kept() {
    let text = "a: [hi!, there]\nb: | # oh!,\n  !x,y %TAG z:]\nc: \u{feff}d";
    assert_eq!(value(text), json!({"a": ["hi!", "there"], "b": "!x,y %TAG z:]\n", "c": "\u{feff}d"}));
    assert_eq!(value("\u{feff}a: 1\nb: 2\n\u{feff}c: 3"), json!({"a": 1, "b": 2, "\u{feff}c": 3}));
    assert_eq!(value("\u{ff21}: 1"), json!({"\u{ff21}": 1}));
    assert_refused("a: §\u{ffff}", "control characters are not allowed");
}

#[test]
fn a_last_line_is_read_as_if_it_were_ended() {
    assert_eq!(value("a: |\n  x"), json!({"a": "x\n"}));
    assert_eq!(value("a: |+\n  x\n"), json!({"a": "x\n"}));
    assert_refused("a: §\"x\\", "unclosed quote");
}

#[test]
fn an_anchors_name_ends_at_a_colon() {
    assert_eq!(value("a: &k name\n*k: 1"), json!({"a": "name", "name": 1}));
    assert_eq!(value("[&x 1, &x [&x 2], *x]"), json!([1, [2], 2]));
    assert_refused("[&x 1, &x [§*x]]", "an anchor contains an alias of itself");
    assert_refused(
        "a: &x§.y 1",
        "while scanning an anchor or alias, did not find expected alphabetic or numeric character",
    );
}

#[test]
fn only_standard_tags_give_a_type() {
    let text = "[!!int '1', !int 1, ! 1, !<tag:yaml.org,2002:bool> 'on', !!binary aGk=, {!!merge <<: {a: 1}}]";
    assert_eq!(value(text), json!([1, "1", "1", true, "hi", {"a": 1}]));
    assert_refused("!!int §x", "the value is no `!!int`");
}

#[test]
fn the_known_differences_are_refusals() {
    assert_refused("[§!!str, a]", "a tag runs into a comma");
    assert_refused("[§!<x>, a]", "a tag runs into a comma");
    assert_refused("{a §:}", "while scanning a plain scalar, found unexpected ':'");
    assert_refused(r#"{"a": §"\ud800"}"#, "a `\\u` escape is half of a character");
}

#[test]
fn json_is_read_as_json_only_at_the_start_of_a_file() {
    let text = "\t{\"a\"\n: [\"\\/\\ud83d\\ude00\u{7f}\", 1.5, null], \"a\": {}}\n";
    assert_eq!(written(text)[1..], ["\"\\/\\ud83d\\ude00\u{7f}\"", "1.5", "null", "{}"]);
    assert_eq!(loaded(text).duplicates.len(), 1);
    assert_eq!(value(r#"{"a": "\/\ud83d\ude00", "<<": "on"}"#), json!({"a": "/😀", "<<": "on"}));
    let twice = "{\"a\": \"\\/\"}\n---\n".repeat(2);
    assert_eq!(split(&twice).into_iter().map(|piece| load(piece).is_ok()).collect::<Vec<_>>(), [true, false, true]);
}

#[test]
fn whatever_follows_an_end_marker_is_dropped() {
    for rest in ["b: 2", "[broken", "@"] {
        let Loaded { tree, dropped, .. } = loaded(&format!("a: 1\n...\n{rest}"));
        assert_eq!(
            (tree.root().to_json(), dropped.map(|error| error.span.start)),
            (json!({"a": 1}), Some(9)),
            "{rest}"
        );
    }
    assert!(loaded("a: 1\n...\n# note\n").dropped.is_none());
    assert_refused(" a: 1\n§b: 2", "did not find expected <document start>");
}

#[test]
fn a_separator_after_a_lone_carriage_return_is_explained() {
    assert!(loaded("a: 1\r---\rb: 2\r").dropped.unwrap().help.contains("line endings"));
}

/// These messages are in fingerprints that users have stored.
#[test]
fn common_slips_keep_their_words() {
    for (marked, message) in [
        ("a: b§: c", "mapping values are not allowed in this context"),
        ("a: 1\n§b\nc: 2", "simple key expected ':'"),
        ("a:\n    b: 1\n  §c: 2", "while parsing a block mapping, did not find expected key"),
        ("a: 1\n§\tb: 2", "while scanning a plain scalar, found a tab"),
        ("a: §[1, 2,\n", "unclosed bracket '['"),
        ("a: {b: 1§]", "mismatched bracket '{' closed by ']'"),
        ("a: [1]§]", "misplaced bracket"),
        ("a: [1\nb§: 2", "illegal placement of ':' indicator"),
        ("a: 'it'§s'", "invalid trailing content after single-quoted scalar"),
        ("a: §@b", "unexpected character: `@'"),
        ("a: §*b", "while parsing node, found unknown anchor"),
    ] {
        assert_refused(marked, message);
    }
}

#[test]
fn spans_leave_out_anchors_tags_and_headers() {
    let text = "\u{feff}😀: &x !!str é\r\nb: !t # note\r\n  &y 'q'\r\nc: &z [*x, k: v ]\r\nd: >- # note\r\n  one\r\n  two\r\n\r\ne: &w\r\nf:\r\n- 1\r\n";
    assert_eq!(written(text), ["é", "'q'", "[*x, k: v ]", "*x", "k: v", "v", "one\r\n  two", "", "- 1", "1"]);
}

#[test]
fn comments_are_told_from_values() {
    let text = "a: \"#1\"# tight\nb: | # header\n  # text\nc: &x # anchor\n  d#e\nf: [g,# item\n  ]\n";
    let found: Vec<_> = comments(text, &loaded(text).tree).into_iter().map(|span| &text[span.range()]).collect();
    assert_eq!(found, ["# tight", "# header", "# anchor", "# item"]);
}

#[test]
fn nesting_is_limited_in_yaml_and_json_alike() {
    for (open, close) in [("[", "]"), ("{\"a\":", "}"), ("- ", "")] {
        let nested = |depth| load(Piece::whole(&format!("{}1{}", open.repeat(depth), close.repeat(depth))));
        assert!(nested(100).is_ok(), "{open}");
        assert_eq!(nested(20_000).expect_err(open).message, "the document nests more than 100 levels deep");
    }
}

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "a", "1", "k: ", "<<: ", " ", "\t", "\n", "\n  ", "\r\n", "\r", "\u{85}", "\u{2028}", "\u{feff}", "é", "😀",
    ":", ": ", ",", "[", "]", "{", "}", "- ", "?", "? ", "\"", "'", "\\", "\\'", "\\u00e9", "#", " #", "|", ">+2",
    "&a", "&a ", "*a", "!", "!!str", "!<a,b>", "%", "%C3", "%TAG", "...", "---", "{\"a\":",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gives_an_error_or_exact_spans(fragments in prop::collection::vec(select(FRAGMENTS), 1..12)) {
        for piece in split(&fragments.concat()) {
            let tree = match load(piece) {
                Ok(loaded) => loaded.tree,
                Err(error) => {
                    prop_assert!(piece.text.get(error.span.range()).is_some());
                    continue;
                }
            };
            for span in comments(piece.text, &tree) {
                prop_assert!(piece.text[span.range()].starts_with('#'));
            }
            for node in tree.nodes() {
                let (origin, written) = (node.origin(), &piece.text[node.origin().value.range()]);
                prop_assert!(piece.text.get(origin.key.range()).is_some());
                let is_one_line = !written.contains(['\n', '\r', '\u{85}', '\u{2028}']);
                match origin.style {
                    Style::Plain if node.shape() == Shape::String && is_one_line => {
                        prop_assert_eq!(written, node.text());
                    }
                    Style::SingleQuoted => prop_assert!(written.starts_with('\'') && written.ends_with('\'')),
                    Style::DoubleQuoted => prop_assert!(written.starts_with('"') && written.ends_with('"')),
                    Style::Alias => prop_assert_eq!(written.get(..1), Some("*")),
                    _ => {}
                }
            }
        }
    }
}
