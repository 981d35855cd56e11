//! Agents to start from.

use super::Form;
use super::fields::{MODEL, NAME, NAMESPACE, SECRETS, SIZE};

pub const PRESETS: [&str; 4] = ["Small", "Standard", "Heavy", "Own namespace"];

impl Form {
    /// What a newcomer sees first.
    pub fn sample() -> Self {
        Self::preset("Standard")
    }

    pub fn preset(name: &str) -> Self {
        let (values, calls_a_model): (&[_], _) = match name {
            "Small" => (&[(NAME, "router"), ("spec.role", "router"), (SIZE, "small")], false),
            "Heavy" => (
                &[
                    (NAME, "modernizer"),
                    ("spec.role", "workflow"),
                    (SIZE, "heavy"),
                    ("spec.probes.liveness.initialDelaySeconds", "90"),
                ],
                true,
            ),
            "Own namespace" => (&[(NAME, "builder"), ("spec.role", "workflow"), (NAMESPACE, "factory")], true),
            _ => (&[(NAME, "decomposer"), ("spec.role", "planner")], true),
        };
        let mut form = Self::default();
        values.iter().for_each(|(path, text)| form.set(path, text));
        if calls_a_model {
            form.set(MODEL, "gpt-4o");
            form.rows_mut(SECRETS).push(("AZURE_OPENAI_API_KEY".into(), "azure-openai-api-key".into()));
        }
        form
    }

    /// Drops what a preset assumes and this platform does not have.
    pub fn fit(&mut self, profile: &plimsoll_core::Profile) {
        if !profile.secret_keys.is_empty() {
            self.rows_mut(SECRETS).retain(|(_, key)| profile.secret_keys.contains(key));
        }
        let is_allowed =
            self.get(MODEL).is_empty() || profile.allowed_models.iter().any(|model| model == self.get(MODEL));
        if let Some(model) = profile.allowed_models.first().filter(|_| !is_allowed) {
            self.set(MODEL, model);
        }
    }
}
