//! Reads other programs' messages, and makes them safe to show. Whoever can run a pod can write one.

use crate::k8s::names;
use crate::redact::redact_message;
use crate::secrets::may_print;
use crate::syntax::{clip, one_line};

const MAX_READ: usize = 4096;
const MAX_SHOWN: usize = 900;
/// The CSI driver says this before each provider's error, which is what matters.
const MOUNT_PREAMBLE: &str = "failed to mount secrets store objects for pod ";

/// A message on one line, cut short, with whatever may be a secret masked.
pub(super) fn quoted(message: &str) -> String {
    if let Some((_, error)) = message.split_once(MOUNT_PREAMBLE).and_then(|(_, rest)| rest.split_once(", err: ")) {
        return format!("… {}", masked(error));
    }
    masked(message)
}

fn masked(message: &str) -> String {
    let masked = redact_message(clip(message, MAX_READ));
    let mut words: Vec<_> = masked.split(' ').collect();
    // Only the words before it give some secrets away, as in `Bearer x` and `the password is x`.
    for last in 1..words.len() {
        let is_harmless = |words: &[&str]| may_print("", &words.join(" "));
        let first = last.saturating_sub(2);
        let names_object = words[last - 1] == "Secret" && words[last].split_once('/').is_some_and(is_object_name);
        if !names_object && !is_harmless(&words[first..=last]) && is_harmless(&words[first..last]) {
            words[last] = "***";
        }
    }
    let masked = words.join(" ");
    let shown = clip(&masked, MAX_SHOWN);
    one_line(shown) + if shown.len() < masked.len() { "…" } else { "" }
}

fn is_object_name((namespace, name): (&str, &str)) -> bool {
    (names::LABEL.holds)(namespace) && (names::SUBDOMAIN.holds)(name)
}

/// The text as one word of a shell command.
pub(super) fn shell(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./:=@,".contains(&byte);
    if !text.is_empty() && text.bytes().all(is_plain) {
        return text.into();
    }
    format!("'{}'", one_line(text).replace('\'', r"'\''"))
}

/// `kubectl -n NAMESPACE VERB ARGUMENTS`. The verb is our own text, and the arguments are quoted.
pub(super) fn kubectl(namespace: &str, verb: &str, arguments: &[&str]) -> String {
    let mut words = vec!["kubectl".to_owned()];
    words.extend((!namespace.is_empty()).then(|| format!("-n {}", shell(namespace))));
    words.push(verb.into());
    words.extend(arguments.iter().map(|argument| shell(argument)));
    words.join(" ")
}

/// Whether the message has any of the signs, in whatever case.
pub(super) fn mentions(message: &str, signs: &[&str]) -> bool {
    let message = message.to_ascii_lowercase();
    signs.iter().any(|sign| message.contains(&sign.to_ascii_lowercase()))
}

/// What stands after the first `before`, up to the next `after`.
pub(super) fn between<'a>(message: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(message.split_once(before)?.1.split_once(after)?.0)
}

/// The name in `secret "name" not found`.
pub(super) fn not_found<'a>(message: &'a str, noun: &str) -> Option<&'a str> {
    between(message, &format!("{noun} \""), "\" not found").filter(|name| !name.contains('"'))
}

/// What a family of messages means, and what to do about it.
pub(super) struct Meaning {
    pub signs: &'static [&'static str],
    pub explanation: &'static str,
    pub advice: &'static str,
}

/// The first that fits.
pub(super) fn meaning_of<'m>(message: &str, meanings: &'m [Meaning]) -> Option<&'m Meaning> {
    meanings.iter().find(|meaning| mentions(message, meaning.signs))
}

/// How Go reports a host that it could not reach, or does not trust.
pub(super) const UNREACHABLE: &[&str] = &[
    "no such host",
    "i/o timeout",
    "connection refused",
    "connection reset",
    "network is unreachable",
    "no route to host",
    "deadline exceeded",
    "context canceled",
    "handshake timeout",
    "server misbehaving",
    "x509:",
];
