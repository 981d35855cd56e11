//! The second and third nets: what is so plainly harmless that it may be copied, or shown.

use super::assignments::{self, Assignment, Form};
use super::finding::{detect, in_text, is_announced, is_no_plain_word};
use super::name::{NameRole, is_identifier, is_uuid_holder, name_at_end, role};
use super::random::{is_uuid, looks_like_password, looks_random};
use super::scan::{ByteSet, contains_any, split_at_any, trim_end};
use super::shape::{is_amount, is_flag, is_location, is_public, is_reference, without_scheme};
use super::urls;

/// Whether a fix may move a value, or an import copy it. The profile can vouch for a key, but not for a credential under it.
pub(crate) fn may_copy(name: &str, value: &str, harmless_keys: &[String]) -> bool {
    may_print(name, value) || (harmless_keys.iter().any(|key| key == name) && in_text(value).is_none())
}

/// Whether a value may be printed or shared. Nothing vouches for it here. The name may be empty.
pub(crate) fn may_print(name: &str, value: &str) -> bool {
    let (role, value) = (role(name), value.trim_ascii());
    if role > NameRole::Plain && (!fits_role(role, value) || detect(name, value, &[]).is_some()) {
        return false;
    }
    let is_explained =
        || is_identifier(name) || is_public(value) || (is_uuid(value.as_bytes()) && is_uuid_holder(name));
    !mentions_credential(value) && (!has_doubtful_word(value) || is_explained())
}

/// Whether a message may quote a value whose key is not known. The UUIDs that messages speak of are client ids.
pub(crate) fn may_quote(value: &str) -> bool {
    may_print("", value) || is_uuid(value.as_bytes())
}

/// Whether text has a credential in it, or something named like one.
pub(crate) fn mentions_credential(text: &str) -> bool {
    let has_scheme = || {
        let credential = without_scheme(text);
        credential.len() < text.len() && is_no_plain_word(credential) && !is_reference(credential)
    };
    in_text(text).is_some() || assignments::any(text, is_doubtful) || urls::has_bare_login(text) || has_scheme()
}

/// Under a sensitive name, a value must be plainly of another kind.
fn fits_role(role: NameRole, value: &str) -> bool {
    role <= NameRole::Setting
        || value.is_empty()
        || is_flag(value)
        || is_reference(value)
        || (role < NameRole::Password && (is_location(value) || is_public(value)))
        || (role <= NameRole::Key && is_amount(value))
        || (role == NameRole::Token && is_amount(value) && contains_any(value, b"."))
}

fn is_doubtful(&Assignment { role, value, form }: &Assignment<'_>) -> bool {
    match form {
        // A passphrase reads like prose, and a password may be on the next line.
        Form::Prose | Form::Code if role == NameRole::Password => !is_reference(value),
        Form::Prose => false,
        _ => !fits_role(role, value),
    }
}

/// Whether any word looks generated with nothing to say that it is an id, or follows `password is` or the like.
fn has_doubtful_word(text: &str) -> bool {
    let mut start = 0;
    while start < text.len() {
        let (before, word) = (&text[..start], split_at_any(&text[start..], b" \t\r\n\"',;=:<>()[]{}").0);
        if (looks_random(word) || looks_like_password(word)) && !is_labelled_as_id(before) && !is_image_tag(before) {
            return true;
        }
        if is_no_plain_word(word) && is_announced(before) && !is_reference(word) {
            return true;
        }
        start += word.len() + 1;
    }
    false
}

/// After `sha256:`, `service.version=` or `"tenantId": "`.
fn is_labelled_as_id(before: &str) -> bool {
    let label = trim_end(before, b" \"'").strip_suffix([':', '=']);
    label.is_some_and(|label| is_identifier(name_at_end(label).1))
}

/// After `registry.example/team/agent:`.
fn is_image_tag(before: &str) -> bool {
    static REPOSITORY: ByteSet = ByteSet::alphanumeric_and(b"./-_");
    let repository = before.strip_suffix(':').map_or("", |before| REPOSITORY.split_end(before, 256).1);
    contains_any(repository, b"/") && !repository.starts_with('/')
}
