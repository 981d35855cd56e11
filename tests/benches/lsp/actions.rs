//! One request for all the code actions of a file, against the same with ten times the findings.

use std::time::Instant;

use plimsoll_tests::cost::{Cost, MemoryGauge, print_growth, print_growth_head};
use plimsoll_tests::{plimsoll, samples};
use serde_json::{Value, json};

use crate::client::Client;

const ROUNDS: usize = 5;
const MAX_WITH_EDITS: usize = 30;
const FILE: &str = "agent.yaml";

/// When an editor wants the edit of an action.
#[derive(Clone, Copy, PartialEq)]
enum Edits {
    WithTheList,
    OnceChosen,
}

/// An agent whose ConfigMap has this many values to quote.
fn unquoted(values: usize) -> String {
    let [config, workload] =
        ["configmap", "deployment"].map(|name| samples::read(&format!("tests/acceptance/reference/k8s/{name}.yaml")));
    let lines: String = (0..values).map(|number| format!("  SETTING_{number}: {number}\n")).collect();
    format!("{}---\n{workload}", config.replace("\ndata:\n", &format!("\ndata:\n{lines}")))
}

/// The time of the request, which must offer a fix for each finding up to the limit, and the server's peak memory.
fn measure(findings: usize, edits: Edits) -> Cost {
    let (folder, text) = (tempfile::tempdir().expect("a folder"), unquoted(findings));
    std::fs::write(folder.path().join(FILE), &text).expect("a file");
    let capabilities = match edits {
        Edits::WithTheList => json!({}),
        Edits::OnceChosen => json!({"textDocument": {"codeAction": {"resolveSupport": {"properties": ["edit"]}}}}),
    };
    let gauge = MemoryGauge::default();
    let mut client = Client::start(&mut gauge.around(plimsoll().arg("lsp")), folder.path(), &capabilities);
    client.open(FILE, &text);
    client.until(|client| client.diagnostics(FILE).len() >= findings);

    let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": text.lines().count(), "character": 0}});
    let context = json!({"diagnostics": [], "only": ["quickfix"]});
    let params = json!({"textDocument": client.document(FILE), "range": range, "context": context});
    let start = Instant::now();
    let response = client.request("textDocument/codeAction", &params);
    let seconds = start.elapsed().as_secs_f64();
    let actions = response["result"].as_array().expect("actions");
    assert_eq!(actions.len(), if edits == Edits::OnceChosen { findings } else { findings.min(MAX_WITH_EDITS) });
    assert!(edits == Edits::OnceChosen || actions.iter().all(|action| action["edit"].is_object()));

    client.request("shutdown", &Value::Null);
    client.notify("exit", &Value::Null);
    assert!(client.server.wait().expect("the server ends").success());
    Cost { seconds, mib: gauge.peak_mib() }
}

pub fn print_table() {
    print_growth_head("code actions for");
    for (what, findings, edits) in [
        ("findings in one file, with their edits", 30, Edits::WithTheList),
        ("findings in one file, for an editor that asks for an edit later", 300, Edits::OnceChosen),
    ] {
        let round = || [findings, 10 * findings].map(|findings| measure(findings, edits));
        print_growth(&format!("{findings} {what}"), Cost::medians(ROUNDS, round));
    }
}
