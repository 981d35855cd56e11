//! Breaks an object in every simple way, one field at a time.

use serde_json::{Value, json};

pub struct Mutant {
    /// Such as `delete /spec/replicas`.
    pub change: String,
    pub object: Value,
}

/// For each field below the top: deleted, misspelt, retyped, out of range, and repeated.
pub fn mutants(object: &Value) -> Vec<Mutant> {
    let mut found = Vec::new();
    visit(object, "", object, &mut found);
    found
}

fn visit(whole: &Value, pointer: &str, holder: &Value, found: &mut Vec<Mutant>) {
    let children: Vec<(String, &Value)> = match holder {
        Value::Object(map) => map.iter().map(|(key, value)| (key.clone(), value)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        _ => return,
    };
    // These three choose the URL that an object is sent to, which is the client's work.
    let is_address = |key: &str| matches!((pointer, key), ("", "apiVersion" | "kind") | ("/metadata", "namespace"));
    for (index, (key, value)) in children.into_iter().enumerate().filter(|(_, (key, _))| !is_address(key)) {
        let own = format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
        let mut add = |change: &str, edit: &dyn Fn(&mut Value)| {
            let mut object = whole.clone();
            edit(object.pointer_mut(pointer).expect("the holder is there"));
            found.push(Mutant { change: format!("{change} {own}"), object });
        };
        let remove = |holder: &mut Value| match holder {
            Value::Array(items) => drop(items.remove(index)),
            other => drop(other.as_object_mut().and_then(|map| map.remove(&key))),
        };
        add("delete", &remove);
        if holder.is_array() {
            add("repeat", &|list| list.as_array_mut().expect("a list").push(value.clone()));
        } else {
            add("misspell", &|map| {
                remove(map);
                map[format!("{key}x")] = value.clone();
            });
        }
        for other in replacements(value) {
            let shown: String = other.to_string().chars().take(16).collect();
            add(&format!("set {shown} at"), &|holder| {
                *if holder.is_array() { &mut holder[index] } else { &mut holder[&key] } = other.clone();
            });
        }
        visit(whole, &own, value, found);
    }
}

fn replacements(value: &Value) -> Vec<Value> {
    match value {
        Value::String(text) => {
            vec![json!(7), json!(""), json!(format!("{text}x")), json!("Not valid!"), json!("x".repeat(300))]
        }
        Value::Number(number) => {
            vec![json!(number.to_string()), json!(-1), json!(0), json!(70_000), json!(5_000_000_000i64)]
        }
        Value::Bool(flag) => vec![json!(flag.to_string()), json!(!flag)],
        Value::Array(_) => vec![json!({}), json!([])],
        _ => vec![json!([]), json!({})],
    }
}
