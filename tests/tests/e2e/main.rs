//! The built command and module, against real parts. One binary, because each would link wasmtime.

mod admission;
mod differential;
mod doctor;
mod drift;
mod immutable;
mod injection;
mod kubewarden;
mod live;
mod manual;
mod module;
mod network;
mod own_rules;
mod platforms;
mod registry;
mod rendering;
mod running;
mod sarif;
mod scene;
mod schema;
mod upgrade;

/// The rule id at the start of each line.
fn rule_ids<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    lines
        .into_iter()
        .map(|line| {
            line.strip_prefix('[')
                .and_then(|line| line.split_once(']'))
                .unwrap_or_else(|| panic!("no rule id: {line}"))
                .0
        })
        .collect()
}

fn denials(answer: &serde_json::Value) -> Vec<&str> {
    rule_ids(answer["message"].as_str().unwrap_or_default().lines())
}

fn warnings(answer: &serde_json::Value) -> Vec<&str> {
    answer["warnings"].as_array().into_iter().flatten().filter_map(|warning| warning.as_str()).collect()
}
