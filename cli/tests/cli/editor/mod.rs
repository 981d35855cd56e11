//! `plimsoll lsp` and `plimsoll schema`.

pub mod client;
mod findings;
mod fixes;
mod lookups;
#[cfg(unix)]
mod neovim;
mod protocol;
mod schemas;

use serde_json::{Value, json};

use self::client::Client;
use crate::Project;

const HEAD: &str =
    "apiVersion: plimsoll.dev/v1alpha1\nkind: Agent\nmetadata:\n  name: helper\nspec:\n  role: planner\n";
const PROFILE: &str = "secretKeys: [openai-key, search-key]
allowedModels: [gpt-4o]
traits:
  size:
    tiny: {description: For tests, resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {cpu: 20m, memory: 64Mi}}}
  tier:
    gold: {replicas: 3}
    'on': {replicas: 1}
";

impl Project {
    /// A server with one file open and judged.
    fn editing(&self, file: &str) -> Client {
        self.editing_with(file, &json!({}))
    }

    fn editing_with(&self, file: &str, capabilities: &Value) -> Client {
        let mut client = Client::start(&mut self.command("lsp"), self.0.path(), capabilities);
        client.open(file, &self.read(file));
        client.until(|client| client.published.contains_key(file));
        client
    }
}

impl Client {
    fn rules(&self, file: &str) -> Vec<&str> {
        self.diagnostics(file).iter().map(|diagnostic| diagnostic["code"].as_str().unwrap()).collect()
    }

    /// Waits until a file has findings of these rules, and no others.
    fn expect(&mut self, file: &str, rules: &[&str]) {
        self.until(|client| client.published.contains_key(file) && client.rules(file) == rules);
    }

    fn set_text(&mut self, file: &str, text: &str) {
        self.type_in(file, &json!({"text": text}));
    }

    fn save(&mut self, file: &str) {
        self.notify("textDocument/didSave", &json!({"textDocument": self.document(file)}));
    }

    fn ask_at(&mut self, method: &str, file: &str, position: &Value) -> Value {
        self.request(method, &json!({"textDocument": self.document(file), "position": position}))["result"].take()
    }
}

/// Where some text starts, as the protocol counts.
fn position_of(text: &str, part: &str) -> Value {
    let before = &text[..text.find(part).unwrap()];
    let line = before.rsplit('\n').next().unwrap();
    json!({"line": before.matches('\n').count(), "character": line.encode_utf16().count()})
}

fn labels(completions: &Value) -> Vec<&str> {
    let items = completions.as_array().or(completions["items"].as_array()).unwrap();
    items.iter().map(|item| item["label"].as_str().unwrap()).collect()
}
