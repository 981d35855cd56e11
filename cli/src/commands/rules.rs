//! `plimsoll rules` and `plimsoll explain`.

use std::path::Path;

use anyhow::{Context, Result};
use plimsoll_core::one_line;
use plimsoll_core::rules::{self, RULES, Rule};
use serde_json::json;

use crate::args::ListFormat;
use crate::{Exit, output, profiles};

pub fn list(format: ListFormat, profile: Option<&Path>) -> Result<Exit> {
    let (profile, _) = profiles::nearest(profile, Path::new(""))?;
    let level = |rule: &Rule| profile.severity(rule).map_or("off".into(), |severity| severity.to_string());
    match format {
        ListFormat::Text => output::print(
            RULES
                .iter()
                .map(|rule| format!("{:18} {:8} {}\n", rule.id, level(rule), rule.page.summary))
                .collect::<String>(),
        ),
        ListFormat::Json => {
            let rules: Vec<_> = RULES
                .iter()
                .map(|rule| json!({"id": rule.id, "severity": level(rule), "summary": rule.page.summary}))
                .collect();
            output::print(format!("{:#}\n", json!({"version": 1, "rules": rules})))
        }
    }?;
    Ok(Exit::Clean)
}

pub fn explain(id: &str) -> Result<Exit> {
    let rule =
        rules::find(id).with_context(|| format!("there is no rule `{}`; `plimsoll rules` lists them", one_line(id)))?;
    output::print(rule.to_markdown())?;
    Ok(Exit::Clean)
}
