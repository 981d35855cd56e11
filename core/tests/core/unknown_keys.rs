//! Every unknown key and wrong type of a document is reported at once.

use std::collections::HashSet;

use plimsoll_core::{Document, Finding, Profile, Source};

use crate::findings;

fn check(kind: &str, body: &str) -> Vec<Finding> {
    findings(&[Source::stream("in", format!("apiVersion: plimsoll.dev/v1alpha1\nkind: {kind}\n{body}"))], "")
}

/// The lines that are marked as wrong have one finding each, and no other has any.
#[track_caller]
fn assert_marked_lines_are_found(kind: &str, body: &str) {
    let found = check(kind, body);
    let marked = body.lines().zip(3..).filter(|(line, _)| line.ends_with("# wrong")).map(|(_, number)| number);
    assert_eq!(Vec::from_iter(found.iter().map(|it| it.location.line)), Vec::from_iter(marked), "{found:#?}");
    assert_eq!(HashSet::<_>::from_iter(found.iter().map(|it| &it.fingerprint)).len(), found.len());
}

#[test]
fn of_an_agent() {
    let body = "metadata:
  name: a
  owner: me # wrong
spec:
  role: [r] # wrong
  colour: 1 # wrong
  flavour: # wrong
  port: high # wrong
  args:
    - 1 # wrong
    - fine
    - 2 # wrong
  sidecars:
    - name: 1 # wrong
      image: a
      stdin: true # wrong
    - 3 # wrong
    - {name: c, image: c, tty: true} # wrong
  environments:
    dev:
      one: 1 # wrong
      two: 2 # wrong
extra: 1 # wrong
";
    assert_marked_lines_are_found("Agent", body);
}

#[test]
fn of_a_pipeline() {
    let body = "metadata: {name: p}
spec:
  isolated: true # wrong
  modules:
    - {name: a, spec: {role: r, colour: 1}} # wrong
    - {name: b, spec: {role: r, environments: {dev: {colour: 1}}}} # wrong
  links:
    - {from: a} # wrong
    - {from: a, to: b, by: c} # wrong
";
    assert_marked_lines_are_found("Pipeline", body);
}

#[test]
fn in_metadata_and_environments_alone() {
    let (metadata, spec) = ("metadata: {name: a, owner: me} # wrong", "{role: r, environments: {dev: {colour: 1}}}");
    assert_marked_lines_are_found("Agent", &format!("{metadata}\nspec: {spec} # wrong\n"));
    let modules = format!("{metadata}\nspec: {{modules: [{{name: a, spec: {spec}}}]}} # wrong\n");
    assert_marked_lines_are_found("Pipeline", &modules);
}

#[test]
fn of_a_profile() {
    let text = "colour: 1
servicePort: high
identity: {one: 1, two: 2}
targets: [{path: [a]}, {path: b, three: 3}]
defaults: {four: 4, five: 5}
linkTypes: {queue: {six: 6, seven: 7}}
";
    let problems = Profile::parse(text).unwrap_err().0;
    let mut places: Vec<_> = problems.iter().map(|it| (it.position.unwrap().0, it.path.as_str())).collect();
    places.sort_unstable();
    let expected = [
        (1, "colour"),
        (2, "servicePort"),
        (3, "identity.one"),
        (3, "identity.two"),
        (4, "targets[0].path"),
        (4, "targets[1].three"),
        (5, "defaults.five"),
        (5, "defaults.four"),
        (6, "linkTypes.queue.seven"),
        (6, "linkTypes.queue.six"),
    ];
    assert_eq!(places, expected);
}

#[test]
fn a_key_keeps_its_fingerprint_whatever_else_is_wrong() {
    let fingerprints = |keys: &str| {
        let found = check("Agent", &format!("metadata: {{name: a}}\nspec: {{role: r, {keys}}}\n"));
        Vec::from_iter(found.into_iter().map(|finding| finding.fingerprint))
    };
    assert_eq!(fingerprints("colour: 1, flavour: 2"), [fingerprints("colour: 1"), fingerprints("flavour: 2")].concat());
}

#[test]
fn no_more_than_a_thousand_are_looked_for() {
    let keys: String = (0..1100).map(|number| format!("key{number}: 1, ")).collect();
    let text =
        format!("{{apiVersion: plimsoll.dev/v1alpha1, kind: Agent, metadata: {{name: a}}, spec: {{{keys}role: r}}}}");
    assert_eq!(Document::parse(&text).unwrap_err().0.len(), 1000);
}
