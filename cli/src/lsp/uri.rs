//! Between `file:` URIs and the absolute paths by which core knows files.

use std::path::Path;

use lsp_types::Uri;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use crate::files::{absolute, with_slashes};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What RFC 3986 does not allow in a path, and browsers and some editors leave as it is.
const OFTEN_BARE: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b']')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// Escapes those in each URI of a message, since [`Uri`] refuses them.
pub fn normalize_all(message: &mut Value) {
    match message {
        Value::Array(items) => items.iter_mut().for_each(normalize_all),
        Value::Object(fields) => {
            for (key, value) in fields {
                match value {
                    Value::String(uri) if key == "uri" || key == "rootUri" => {
                        *uri = utf8_percent_encode(uri, OFTEN_BARE).to_string();
                    }
                    other => normalize_all(other),
                }
            }
        }
        _ => {}
    }
}

/// `None` for anything but a file on this machine.
pub fn to_path(uri: &Uri) -> Option<String> {
    let is_file = uri.scheme().is_some_and(|scheme| scheme.eq_lowercase("file"));
    let is_local = uri.authority().is_none_or(|host| matches!(host.as_str(), "" | "localhost"));
    let path = percent_decode_str(uri.path().as_str()).decode_utf8().ok().filter(|_| is_file && is_local)?;
    Some(with_slashes(&absolute(Path::new("/"), Path::new(&*path))))
}

pub fn from_path(path: &str) -> Option<Uri> {
    format!("file://{}", utf8_percent_encode(path, ESCAPED)).parse().ok()
}
