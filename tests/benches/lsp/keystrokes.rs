//! The time from a keystroke to its diagnostics in a repository of 1,000 agents, against `plimsoll check` on that.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use plimsoll_tests::{median, plimsoll, run};
use serde_json::json;

use crate::client::Client;
use crate::fleet;

const AGENTS: usize = 1_000;
const KEYSTROKES: usize = 200;
const ACCOUNT: &str = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: agents-sa\n  namespace: agents\n  \
    annotations:\n    azure.workload.identity/client-id: a\n";

/// Types a letter before `word` and takes it out again, which makes and mends a fault. Gives the sorted milliseconds.
fn time_typing(client: &mut Client, root: &Path, file: &str, word: &str) -> Vec<f64> {
    let text = fs::read_to_string(root.join(file)).expect("a file");
    client.open(file, &text);
    client.until(|client| client.published.contains_key(file));
    let findings = |client: &Client| client.published.keys().map(|file| client.diagnostics(file).len()).sum::<usize>();
    let (at_first, faulty) = (findings(client), text.replacen(word, &format!("x{word}"), 1));

    let mut times = Vec::new();
    for keystroke in 0..KEYSTROKES {
        // After each word there is a pause, so that the check of the whole repository is running when typing goes on.
        thread::sleep(Duration::from_millis(if keystroke % 8 == 0 { 350 } else { 80 }));
        let (is_fault, start) = (keystroke % 2 == 0, Instant::now());
        client.type_in(file, &json!({"text": if is_fault { &faulty } else { &text }}));
        times.push(start.elapsed().as_secs_f64() * 1000.0);
        assert_eq!(findings(client) > at_first, is_fault, "{file}");
    }
    times.sort_by(f64::total_cmp);
    times
}

pub fn print_table() {
    let folder = tempfile::tempdir().expect("a folder");
    fleet::write_fleet(folder.path(), AGENTS);
    let root = folder.path().join("fleet");
    fs::write(root.join("account.yaml"), ACCOUNT).expect("a file");
    let time_check = |_| {
        let start = Instant::now();
        assert_eq!(run(plimsoll().arg("check").arg(&root), "").code, Some(1));
        start.elapsed().as_secs_f64() * 1000.0
    };
    let check = median((0..9).map(time_check).collect());

    let mut client = Client::start(plimsoll().arg("lsp"), &root, &json!({}));
    client.until(|client| client.published.len() == AGENTS / 20);
    println!("| a keystroke in | median | 95th percentile | of `check`'s {check:.0} ms |\n| --- | --: | --: | --: |");
    for (what, file, word) in [
        ("A Deployment", "agent-501/k8s/deployment.yaml", "agents-sa"),
        ("A ConfigMap's name, with a finding in another file", "agent-502/k8s/configmap.yaml", "agent-502-config"),
        ("The ServiceAccount that all agents use", "account.yaml", "azure.workload"),
    ] {
        let times = time_typing(&mut client, &root, file, word);
        let (middle, slow) = (times[KEYSTROKES / 2], times[KEYSTROKES * 95 / 100]);
        println!("| {what} | {middle:.1} ms | {slow:.1} ms | {:.2} |", slow / check);
    }
}
