//! Characters that pass for spaces, and Markdown's fences. In each text, `§` marks the cause and `_` is the character.

use plimsoll_core::form::parse_yaml;

use super::*;

const SPACES: [char; 8] =
    ['\u{a0}', '\u{202f}', '\u{2007}', '\u{2003}', '\u{3000}', '\u{200b}', '\u{2060}', '\u{feff}'];

/// The line, the column and the message of the first `syntax` finding.
fn first_error(text: &str) -> Option<(usize, usize, String)> {
    let found = findings(&[Source::stream("in", text)], "").into_iter().find(|found| found.rule == "syntax")?;
    Some((found.location.line, found.location.column, found.message))
}

#[track_caller]
fn assert_named(marked: &str, words: &str) {
    let before = marked.split_once('§').unwrap().0;
    let place = (before.matches('\n').count() + 1, before.rsplit('\n').next().unwrap().chars().count() + 1);
    for text in [marked.replace('§', ""), marked.replace('§', "").replace('\n', "\r\n")] {
        let (line, column, message) = first_error(&text).unwrap_or_else(|| panic!("{text:?} passes"));
        assert!((line, column) == place && message.contains(words), "{text:?}: {line}:{column}: {message}");
        assert!(parse_yaml(&text).unwrap_err().to_string().contains(words), "{text:?}");
    }
}

fn object(rest: &str) -> String {
    format!("apiVersion: example.com/v1\nkind: Thing\n{rest}")
}

#[test]
fn a_false_space_is_named_where_it_stands() {
    let bodies = [
        "a:\n§__b: c\n",
        "a:\n  §_b: c\n",
        "a:\n§__- b\n",
        "a:\n  - b\n  §_- c\n",
        "a: |\n§__text\n",
        "a:§_b\n",
        "a:§_b\nc: d\n",
        "a:§_\n  b: c\n",
        "a:§_\"b: c\"\n",
        "a:§_|\n  text\n",
        "a: |§_\n  text\n",
        "a:\n  b:§_c\n",
        "a:\n  b:§_c\n  d: e\n",
        "a: §_b\n",
        "a: §_\n  b: c\n",
        "a: 1§_\n",
        "a: b§_# note\n",
        "a: \"b_c\"§_\n",
        "a:\n  -§_b\n",
        "a:\n  -§_b: c\n",
        "a:\n  - §_b: c\n",
        "a:\n  - b:§_c\n",
        "a:\n  - b\n  -§_c\n",
        "a§_: b\n",
        "a§_b: c\n",
        "a: {b:§_c}\n",
        "a: [b,§_c]\n",
        "a: b\n§_\nc: d\n",
        "a: b\n§_# note\nc: d\n",
        "a: b\n§_\n",
        "a: ${B}\nc: [${D}]\n§_e: f\n",
        "a: 'b_c' # d_e\nf: |\n  _g\n# h_i\nj:§_k\n",
    ];
    let heads = [
        "apiVersion:§_v1\nkind:_ConfigMap\n",
        "apiVersion: v1\nkind: ConfigMap§_\n",
        "apiVersion: v1\nkind: Config§_Map\n",
        "apiVersion: \"v1§_\"\nkind: ConfigMap\n",
        "# note\n§_apiVersion: v1\n_kind: ConfigMap\n",
        "{\n§__\"apiVersion\": \"v1\",\n__\"kind\": \"ConfigMap\"\n}\n",
    ];
    for space in SPACES {
        for marked in bodies.map(object).into_iter().chain(heads.map(String::from)) {
            assert_named(&marked.replace('_', &space.to_string()), &format!("(U+{:04X})", space as u32));
        }
    }
    assert_named("a: b\n---§\u{200b}\nc: d\n", "a zero-width space");
}

#[test]
fn a_fence_is_named_where_it_stands() {
    for fence in ["```", "~~~"] {
        for marked in [
            "§```yaml\n@```\n",
            "§```\n@",
            "§```` yaml title=\"a\"\n@````\n",
            "@§```",
            "@§```\n\nThat is all: enjoy.\n",
            "@  §```\n",
            "@a: |\n  text\n§```\n",
            "@a:\n  - b\n§```\n",
            "@a: \"b\"\n  §```\n",
            "§```yaml\n---\n@```\n",
            "Here it is:\n\n§```yaml\n@```\nEnjoy.\n",
            "Here it is.\n§```yaml\n@```\n",
            "**thing.yaml**\n\nNote: save it: now\n§```yaml\n@```\n",
            "1. Save this:\n\n   §```yaml\n   apiVersion: v1\n   kind: ConfigMap\n   ```\n",
        ] {
            assert_named(&marked.replace("```", fence).replace('@', &object("")), &format!("code fence ({fence})"));
        }
    }
}

const MEANT: [&str; 11] = [
    "a: \"_b:_c_\"\n",
    "'_a_': 'b\n  ```\n  _c'\n",
    "a: |\n  _b:_c\n  -_d\n  ```yaml\n  e: f\n  ```\n",
    "a: >-\n  ~~~\n",
    "#_note\n# ```\na: b #_note_\n",
    "a: Wait 10_s, then answer_!_\n",
    "a: Note:_be brief\n",
    "a: _こんにちは\n",
    "姓_名: b\n",
    "a: Answer like this\n  ```\n  yes\n  ```\n",
    "a: ~~~\nb: use ``` for code\n",
];

#[test]
fn what_is_meant_is_kept() {
    for space in SPACES {
        for body in MEANT {
            assert_eq!(first_error(&object(&body.replace('_', &space.to_string()))), None, "{body:?}");
        }
    }
}

#[test]
fn another_error_keeps_its_message() {
    let faults = [
        "x: y: z\n",
        "x: [y\n",
        "x: \"y_\n",
        "x\ny: z\n",
        "x: |\n  _y\n  ```\n\tz\n",
        "x: \"y_\n  ```\n  \\d\"\n",
        "x: Bonjour_: oui\n",
    ];
    for (body, fault) in MEANT.iter().flat_map(|body| faults.map(|fault| (body, fault))) {
        for text in [object(&format!("{body}{fault}")), object(&format!("{fault}{body}"))] {
            let harmless = first_error(&text.replace('_', "é").replace("```", "ééé"));
            let Some(own) = harmless.filter(|_| !fault.contains("\"y_\n") || text.ends_with(fault)) else { continue };
            assert_eq!(first_error(&text.replace('_', "\u{a0}")), Some(own), "{text:?}");
        }
    }
}

#[test]
fn a_manifest_in_a_folder_is_not_passed_over_and_other_yaml_is() {
    let indented: String = sample(&[]).lines().map(|line| format!("\u{a0}{line}\n")).collect();
    for text in [indented, sample(&[]).replace(' ', "\u{a0}"), "apiVersion:\u{a0}v1\nkind:\u{a0}Service\n".into()] {
        let rules = broken_in(&tree(&[("k8s/a.yaml", &text)]), "");
        assert!(!rules.is_empty() && rules.iter().all(|rule| *rule == "syntax"), "{rules:?}: {text}");
    }
    assert_eq!(broken_in(&tree(&[("notes.yaml", "```\nkind:\u{a0}note\n")]), ""), [""; 0]);
}
