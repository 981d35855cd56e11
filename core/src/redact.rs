//! Hides secrets in text that is about to be shown: snippets and diffs.

use std::collections::HashSet;
use std::ops::Range;

use crate::k8s::names;
use crate::secrets::{self, CommandLine, is_sensitive_name, may_print};
use crate::syntax::template::{Template, TemplateAction};
use crate::syntax::{FieldErrors, Invalid, Lines, Node, Shape, Style, Tree, dotenv, range_in, yaml};

/// `text` with `*` for each character of anything that may be a secret. Lines and columns stay where they were.
pub fn redact(text: &str) -> String {
    let mut hidden = vec![false; text.len()];
    let pieces = yaml::split(text);
    let found = crate::parallel::map_each(&pieces, |&piece| in_piece(piece));
    for (piece, ranges) in pieces.iter().zip(found) {
        for range in ranges {
            hidden[piece.start + range.start..piece.start + range.end].fill(true);
        }
    }
    text.char_indices().map(|(at, c)| if hidden[at] && !c.is_whitespace() { '*' } else { c }).collect()
}

/// Whether YAML holds anything that [`redact`] would hide, and that should therefore not be shared.
pub fn holds_secret(text: &str) -> bool {
    yaml::split(text).into_iter().any(|piece| in_piece(piece).iter().any(|range| !range.is_empty()))
}

/// Whether a text is plainly a credential or has one in it, whatever it is called: a token, a private key, a URL's password.
pub fn holds_credential(text: &str) -> bool {
    secrets::in_text(text).is_some()
}

/// One problem for each line of a file that has such a credential, be it in a value, a key or a comment.
pub fn credentials(text: &str) -> Invalid {
    let mut found = Vec::new();
    for piece in yaml::split(text) {
        let evidence =
            |range: Range<usize>| Some((piece.start + range.start, secrets::in_text(piece.text.get(range)?)?));
        found.extend(in_piece(piece).into_iter().filter_map(evidence));
    }
    found.sort_by_cached_key(|(offset, _)| *offset);
    let (lines, mut invalid) = (Lines::new(text), Invalid::default());
    for (offset, evidence) in found {
        let message = format!("this line {}", evidence.describe());
        let problems = Invalid::from(FieldErrors::one("", message, "remove it, and rotate it")).0;
        for mut problem in problems {
            problem.position = Some(lines.position(offset));
            invalid.0.push(problem);
        }
    }
    invalid.0.dedup_by_key(|problem| problem.position.map(|(line, _)| line));
    invalid
}

/// Another program's message on one line, without what looks like a secret or follows the name of one.
pub fn redact_message(message: &str) -> String {
    let (mut shown, mut follows_name) = (Vec::new(), false);
    for word in message.split_whitespace() {
        shown.push(if follows_name || !may_print("", word) { "***" } else { word });
        follows_name = word.ends_with([':', '='])
            && !word.contains('/')
            && is_sensitive_name(word.trim_matches(|c: char| !c.is_alphanumeric()));
    }
    shown.join(" ")
}

fn in_piece(piece: yaml::Piece<'_>) -> Vec<Range<usize>> {
    if dotenv::is_all(piece.text) {
        return in_env_file(piece.text);
    }
    match yaml::load(piece) {
        Ok(loaded) if loaded.dropped.is_none() && yaml::pasted::fault(piece).is_none() => {
            in_document(piece.text, &loaded.tree)
        }
        _ => in_template(piece.text).unwrap_or_else(|| in_broken(piece.text)),
    }
}

fn in_env_file(text: &str) -> Vec<Range<usize>> {
    let entries =
        dotenv::entries(text).filter(|entry| !may_print(&text[entry.key.clone()], &text[entry.value.clone()]));
    let comments =
        text.lines().filter_map(|line| line.trim_start().strip_prefix('#')).filter(|comment| !may_print("", comment));
    entries.map(|entry| entry.value).chain(comments.map(|comment| range_in(text, comment))).collect()
}

/// `None` if the text is no template, or is no YAML between its actions.
fn in_template(text: &str) -> Option<Vec<Range<usize>>> {
    let template = Some(Template::read(text)).filter(|template| !template.actions.is_empty())?;
    let loaded = yaml::load(yaml::Piece::whole(&template.outline)).ok().filter(|loaded| loaded.dropped.is_none())?;
    // A default or an assignment may spell a secret out.
    let is_doubtful = |action: &&TemplateAction| {
        let names_secret = action.code.split(|c: char| !c.is_alphanumeric() && c != '_').any(is_sensitive_name);
        !may_print("", &action.code) || (names_secret && action.code.contains(['"', '`']))
    };
    let actions = template.actions.iter().filter(is_doubtful).map(|action| action.range.clone());
    Some(in_document(&template.outline, &loaded.tree).into_iter().chain(actions).collect())
}

/// Overridden values too, since they still stand in the text.
fn scalars<'t>(tree: &'t Tree<'t>) -> impl Iterator<Item = Node<'t>> {
    tree.nodes().filter(|node| !node.text().is_empty() && !matches!(node.shape(), Shape::Bool(_)))
}

fn may_be_secret(node: Node<'_>) -> bool {
    let (text, parent) = (node.text(), node.parent());
    // An Agent's `secrets` and a profile's `secretKeys` hold the names of secrets, unless a value was pasted there.
    if matches!(parent.key(), "secrets" | "secretKeys") {
        return !(names::CONFIG_KEY.holds)(text) || !may_print("", text);
    }
    if parent.key() == "literals" {
        let (key, value) = text.split_once('=').unwrap_or(("", text));
        return parent.parent().parent().key() == "secretGenerator" || !may_print(key, value);
    }
    let name = match node.key() {
        // A JSON patch names the field by its path.
        "value" if parent.get("op").exists() => parent.get("path").text().rsplit('/').next().unwrap_or_default(),
        "value" => parent.name(),
        // A profile's name for the synced Secret.
        "secret" if parent.id() == 0 => "",
        key => key,
    };
    !may_print(name, text) || node.key().ends_with("/last-applied-configuration")
}

/// The items of a list that, read as a command line, are the values of sensitive options.
fn secret_arguments(list: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let command = (list.key() == "args").then(|| list.parent().get("command").items()).into_iter().flatten();
    let mut line = CommandLine::default();
    command.chain(list.items()).filter(move |word| {
        let (option, value) = line.read(word.text());
        !option.is_empty() && !may_print(option, value)
    })
}

/// A reference to a Secret has that `kind` too, but none of these keys.
fn is_secret_object(node: Node<'_>) -> bool {
    node.get("kind").text() == "Secret" && ["metadata", "data", "stringData"].iter().any(|key| node.get(key).exists())
}

/// All of a Secret that does not describe it. Those are values, though maybe misplaced ones.
fn contents_of(secret: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let describes = |field: &Node<'_>| matches!(field.key(), "apiVersion" | "kind" | "metadata" | "type" | "immutable");
    let fields = secret.written_children().chain(secret.entries()).filter(move |field| !describes(field));
    fields.flat_map(|field| [field].into_iter().chain(field.descendants()))
}

fn in_document(text: &str, tree: &Tree<'_>) -> Vec<Range<usize>> {
    let arguments = tree.nodes().filter(|node| node.shape() == Shape::List).flat_map(secret_arguments);
    let contents = || tree.nodes().filter(|node| is_secret_object(*node)).flat_map(contents_of);
    let in_secret_objects = contents().filter(|node| !node.text().is_empty());
    let secret = scalars(tree).filter(|node| may_be_secret(*node)).chain(arguments).chain(in_secret_objects);
    // An alias shares its anchor's text, and it is at the anchor that the text stands.
    let secret: HashSet<_> = secret.map(|node| node.text().as_ptr()).collect();
    let values =
        scalars(tree).filter(|node| secret.contains(&node.text().as_ptr()) && node.origin().style != Style::Alias);
    // A slip such as `{name=value}` puts a Secret's value into a key.
    let slips = contents()
        .filter(|node| (!node.exists() && !is_secret_object(node.parent())) || node.key().contains([':', '=']));
    let keys = tree.nodes().filter(|node| secrets::in_text(node.key()).is_some()).chain(slips);
    let keys = keys.map(|node| node.origin().key.range());
    let comments = yaml::comments(text, tree).into_iter().map(|span| span.range());
    let comments =
        comments.filter(|range| !may_print("", &text[range.clone()]) || text[range.clone()].contains("value:"));
    let mistyped = tree.nodes().filter(|node| is_mistyped_secret(*node)).map(|node| after_key(text, node));
    let mistyped =
        mistyped.filter(|range| text.get(range.clone()).is_none_or(|written| written.contains(char::is_alphanumeric)));
    values
        .map(|node| node.origin().value.range())
        .chain(keys)
        .chain(mistyped)
        .chain(comments.map(|range| range.start + 1..range.end))
        .collect()
}

/// A secret in a slip of the keyboard: under a misspelt key, in the wrong entry, or read as a list or a tag.
fn is_mistyped_secret(node: Node<'_>) -> bool {
    let parent = node.parent();
    if matches!(parent.key(), "data" | "stringData" | "config") {
        return is_sensitive_name(node.key()) && node.text().is_empty();
    }
    let is_reference = node.key() == "valueFrom" && node.shape() == Shape::Map;
    if parent.shape() != Shape::Map || parent.parent().key() != "env" || node.key() == "name" || is_reference {
        return false;
    }
    // One dash too many leaves a value with no name, just after the entry that has it.
    let entry = if parent.name().is_empty() { node.with_id(parent.id() - 1).parent() } else { parent };
    let is_secret_under = |name| is_sensitive_name(name) && (node.text().is_empty() || !may_print(name, node.text()));
    entry.written_children().any(|field| field.key() == "name" && is_secret_under(field.text()))
}

/// All that a key holds, with any tag or anchor.
fn after_key(text: &str, node: Node<'_>) -> Range<usize> {
    fn end(node: Node<'_>) -> u32 {
        node.written_children().map(end).fold(node.origin().key.end.max(node.origin().value.end), u32::max)
    }
    let start = (node.origin().key.end as usize + 1).min(text.len());
    let word =
        text.get(start..).map_or("", |rest| rest.trim_start_matches(' ').split([' ', '\n']).next().unwrap_or_default());
    let tag_end = word.starts_with(['!', '&']).then(|| range_in(text, word).end);
    start..(end(node) as usize).max(tag_end.unwrap_or(start))
}

/// Where the structure is not known and there is any sign of a secret, only what is plainly a key is left.
fn in_broken(text: &str) -> Vec<Range<usize>> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || "_-./".contains(c);
    if may_print("", text) && !text.split(|c| !is_word(c)).any(is_sensitive_name) {
        return Vec::new();
    }
    let mut start = 0;
    let value_of = |line: &str| {
        let rest = line.trim_start_matches([' ', '\t', '-']);
        let after_key = rest
            .trim_start_matches(is_word)
            .strip_prefix(':')
            .filter(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace))
            .filter(|value| may_print("", &rest[..rest.len() - value.len() - 1]));
        start += line.len();
        let is_fence = matches!(line.trim(), "```" | "```yaml" | "```yml");
        start - if is_fence { 0 } else { after_key.unwrap_or(rest).len() }..start
    };
    text.split_inclusive('\n').map(value_of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_the_fence_that_an_error_points_at() {
        assert_eq!(redact("```yaml\ntoken: abc\n```\n```abc\n"), "```yaml\ntoken: ***\n```\n******\n");
    }

    #[test]
    fn hides_secrets_wherever_they_stand() {
        for text in [
            "data: {A: b, X_TOKEN: hunter2}",
            "data:\n  X_TOKEN: hunter2\n  X_TOKEN: ''\n",
            "data:\n  A: &a hunter2\n  X_TOKEN: *a\n",
            "data:\n  app.yaml: |\n    db:\n      password: hunter2\n",
            "env:\n- value: hunter2\n  name: DB_PASSWORD\n",
            "env:\n- name: DB_PASSWORD\n\tvalue: hunter2\n",
            "args: [--api-key, hunter2, --token=hunter2]",
            "a: b # was API_KEY: hunter2",
            "kind: Secret\nstringData: {a: hunter2}",
            "kind: Secret\nmetadata: {}\nstringData:\na: hunter2",
            "kind: Secret\nmetadata: {}\nstringData: {a=hunter2}",
            "kind: Secret\nmetadata: {}\ndata: hunter2",
            "kind: Secret\nmetadata: {}\nstringdata: {a: hunter2}",
            "env:\n- name: API_KEY\n  valeu: hunter2\n",
            "env:\n- name: API_KEY\n  valueFrom: hunter2\n",
            "env:\n- name: API_KEY\n- value: hunter2\n",
            "env:\n- name: B\n  value: c\n  name: API_KEY\n  value: hunter2\n  name: C\n",
            "env:\n- name: API_KEY\n  value: [hunter2]\n",
            "data:\n  DB_PASSWORD: {hunter2}\n",
            "data:\n  DB_PASSWORD: !hunter2\n  A: b\n",
            "data:\n  DB_PASSWORD: &hunter2",
            "data: {A: Bearer hunter2hunter2, B: 'https://store/blob?sv=1&sig=hunter2'}",
            "url: 'amqp://me:hunter2@host'",
            "a: b\n...\nPASSWORD: hunter2",
            "a: b # try --password hunter2",
            "command: [sshpass]\nargs: [-p, hunter2]",
            "A=b\nDB_PASSWORD=hunter2\n",
            "A=b\n# DB_PASSWORD=hunter2\n",
            "secretGenerator: [{name: a, literals: [b=hunter2]}]",
            "- {op: add, path: /data/DB_PASSWORD, value: hunter2}",
            "{{- $password := \"hunter2\" }}\na: {{ $password }}-b\n",
            "a: {{ b }}-c\nAPI_KEY: {{ .Values.d | default \"hunter2\" }}\n",
        ] {
            let shown = redact(text);
            assert!(!shown.contains("hunter2"), "{shown}");
            assert_eq!(shown.lines().map(str::len).collect::<Vec<_>>(), text.lines().map(str::len).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_credential_is_found_in_any_place_and_a_reference_is_none() {
        let token = ["ghp", "_u8Kq2LmZ7xW4nR9tB1vC6yH3jD5fG0sA8eP2"].concat();
        for line in ["a: @", "@: a", "a: b # @", "# was @", "a: [b, '@']", "a: {@", "A=@", "@"] {
            let found = credentials(&format!("z: 1\n---\n{}\n", line.replace('@', &token)));
            assert_eq!(found.0.iter().map(|it| it.position.unwrap().0).collect::<Vec<_>>(), [3], "{line}");
            assert!(!found.to_string().contains(&token));
        }
        assert_eq!(
            credentials("secrets: {DB_PASSWORD: db-password}\n# commit 0a1b2c3d4e5f60718293a4b5c6d7e8f9\n").0,
            []
        );
    }

    #[test]
    fn leaves_references_readable() {
        let text = "env:\n- name: API_KEY # from the store\n  valueFrom: {secretKeyRef: {name: sync, key: api-key}}\nsecrets: {A_TOKEN: a}\ndata: {API_KEY: ''}\n";
        assert_eq!(redact(text), text);
        assert!(!holds_secret(text));
        for text in ["config: {A_TOKEN: a}", "secrets: {A: sk-0123456789abcdefghij}", r#"a: '{"DB_PASSWORD":"b"}'"#] {
            assert!(holds_secret(text), "{text}");
        }
    }
}
