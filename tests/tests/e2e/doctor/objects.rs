//! Reading, changing and storing objects as JSON.

use jiff::Timestamp;
use plimsoll_tests::Api;
use serde_json::Value;

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A JSON merge patch.
pub fn merge(target: &mut Value, patch: &Value) {
    let Some(fields) = patch.as_object() else {
        return *target = patch.clone();
    };
    for (key, value) in fields {
        match target.as_object_mut() {
            Some(old) if value.is_null() => drop(old.remove(key)),
            _ => merge(&mut target[key], value),
        }
    }
}

/// Sets the key at a JSON pointer, whose parent must exist.
pub fn set(object: &mut Value, pointer: &str, value: &Value) {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    object.pointer_mut(parent).unwrap_or_else(|| panic!("nothing is at {parent}"))[key] = value.clone();
}

pub fn fill(value: &Value, placeholder: &str, with: &str) -> Value {
    serde_json::from_str(&value.to_string().replace(placeholder, with)).unwrap()
}

pub fn collection(object: &Value) -> String {
    let namespace = text(&object["metadata"]["namespace"]);
    Api::collection(text(&object["apiVersion"]), text(&object["kind"]), namespace).replace("namespaces//", "")
}

pub fn path(object: &Value) -> String {
    format!("{}/{}", collection(object), text(&object["metadata"]["name"]))
}

/// Creates the object, or patches the one that is there. Gives what the API server stored.
pub fn store(api: &Api, object: &Value) -> Value {
    let (status, body) = match api.request("POST", &collection(object), Some(object)) {
        (409, _) => api.request("PATCH", &path(object), Some(object)),
        answer => answer,
    };
    assert!(matches!(status, 200 | 201), "{body}\n{object}");
    body
}

/// The time so many seconds ago, with the microseconds that a Lease needs.
pub fn ago(seconds: u64) -> String {
    let time = Timestamp::from_second(Timestamp::now().as_second() - i64::try_from(seconds).unwrap());
    format!("{:.6}", time.unwrap())
}
