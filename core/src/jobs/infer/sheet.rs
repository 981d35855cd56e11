//! The profile as it is written down, line by line.

use serde_json::{Value, json};

use super::vote::Vote;
use crate::engine::profile;
use crate::spec::{Profile, order};
use crate::syntax::yaml::emit;
use crate::syntax::{json_text, show};

/// The most values that a remark on a split vote lists.
const MAX_LISTED: usize = 3;
/// Those that say which platform this is. They are written even where they have the default.
const ALWAYS_WRITTEN: [&str; 4] = ["namespace", "identity.provider", "secrets.provider", "telemetry"];
/// Without these, an agent may take another's identity or secrets.
const UNCHECKED_IF_UNSET: [&str; 4] = ["identity.role", "identity.clientId", "secrets.path", "secrets.store"];

pub(super) struct Sheet {
    agents: usize,
    /// All that has been chosen, written or not.
    chosen: Value,
    /// Each key with its comment. A key has at most one dot.
    lines: Vec<(String, String)>,
    remarks: Vec<String>,
}

impl Sheet {
    pub fn new(agents: usize) -> Self {
        Self { agents, chosen: json!({}), lines: Vec::new(), remarks: Vec::new() }
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.chosen.pointer(&pointer(key))
    }

    pub fn record(&mut self, key: &str, vote: &Vote<'_>) {
        if let Some(winner) = vote.winner() {
            let those = if vote.voters < self.agents { " that have a say" } else { "" };
            self.set(key, winner.clone(), &format!("{} of {}{those}", vote.counts[0].1, vote.voters));
        } else if !vote.counts.is_empty() {
            let listed = vote
                .counts
                .iter()
                .take(MAX_LISTED)
                .map(|(value, count)| format!("{} ({count})", show(&json_text(value))));
            let more = if vote.counts.len() > MAX_LISTED { ", …" } else { "" };
            let listed = listed.collect::<Vec<_>>().join(", ");
            let default = defaults()
                .pointer(&pointer(key))
                .map(|value| format!(". The default, {}, applies", show(&json_text(value))));
            let default =
                if UNCHECKED_IF_UNSET.contains(&key) { Some(". Until you set it, any passes".into()) } else { default };
            let (voters, default) = (vote.voters, default.unwrap_or_default());
            self.remark(&format!(
                "{key} is left out, since no value is kept by most of {voters}: {listed}{more}{default}"
            ));
        } else if vote.voters > 0 && UNCHECKED_IF_UNSET.contains(&key) {
            self.remark(&format!("{key} is left out, since it follows no pattern. Until you set it, any passes"));
        }
    }

    /// For a key that each of the `namespaces` sets for itself.
    pub fn leave_to_homes(&mut self, key: &str) {
        if UNCHECKED_IF_UNSET.contains(&key) {
            self.remark(&format!("{key} is set for each of the namespaces above. In another, any passes"));
        }
    }

    /// A value that no profile may have is left out, so that the result can always be read.
    pub fn set(&mut self, key: &str, value: Value, comment: &str) {
        let is_default = defaults().pointer(&pointer(key)) == Some(&value);
        let mut chosen = self.chosen.clone();
        put(&mut chosen, key, value);
        if profile::parse(&chosen.to_string()).is_err() {
            return self.remark(&format!("{key} is left out, since what most agents have is not allowed there."));
        }
        self.chosen = chosen;
        if !is_default || ALWAYS_WRITTEN.contains(&key) {
            self.lines.push((key.into(), comment.into()));
        }
    }

    pub fn remark(&mut self, remark: &str) {
        self.remarks.push(remark.into());
    }

    pub fn text(&self) -> String {
        let agents = if self.agents == 1 { "one agent".into() } else { format!("{} agents", self.agents) };
        let mut text = format!(
            "# Inferred from {agents}, counting each environment. The comments say how many use each value.\nversion: 1\n"
        );
        let mut section = None;
        for (key, comment) in &self.lines {
            let value = emit::flow(self.get(key).unwrap_or(&Value::Null), &order::rank, false);
            let Some((parent, name)) = key.split_once('.') else {
                text += &format!("{key}: {value} # {comment}\n");
                continue;
            };
            if section.replace(parent) != Some(parent) {
                text += &format!("{parent}:\n");
            }
            text += &format!("  {}: {value} # {comment}\n", emit::string(name));
        }
        text.extend(self.remarks.iter().map(|remark| format!("# {remark}\n")));
        text
    }
}

/// With those too that a profile leaves unsaid.
fn defaults() -> Value {
    let standard = Profile::default();
    let mut defaults = json!(standard);
    defaults["imageRegistry"] = standard.default_registry().into();
    defaults["identity"]["provider"] = standard.identity.row().id.into();
    defaults["secrets"]["provider"] = standard.secrets.source().id().into();
    defaults["secrets"]["path"] = "{key}".into();
    defaults["secrets"]["driver"] = standard.csi_driver().into();
    defaults["healthPath"] =
        json!({"liveness": standard.health_path.liveness(), "readiness": standard.health_path.readiness()});
    defaults
}

/// `key` may have dots in it.
pub(super) fn put(profile: &mut Value, key: &str, value: Value) {
    *key.split('.').fold(profile, |parent, key| &mut parent[key]) = value;
}

fn pointer(key: &str) -> String {
    format!("/{}", key.replace('.', "/"))
}
