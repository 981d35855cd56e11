//! SARIF 2.1.0, for code scanning.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use plimsoll_core::rules::RULES;
use plimsoll_core::{Finding, Location, Report, Severity};
use serde_json::{Value, json};

const URI_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn log(report: &Report) -> Value {
    let rules = RULES.iter().map(|rule| {
        json!({
            "id": rule.id,
            "shortDescription": message(rule.page.summary),
            "help": {"text": rule.page.details, "markdown": rule.to_markdown()},
            "defaultConfiguration": {"level": level(rule.severity)},
        })
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "plimsoll", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>()}},
            "columnKind": "unicodeCodePoints",
            "results": report.findings.iter().map(result).collect::<Vec<_>>(),
        }],
    })
}

fn result(finding: &Finding) -> Value {
    let related = finding
        .related
        .iter()
        .map(|related| json!({"physicalLocation": physical(&related.location), "message": message(related.message)}));
    json!({
        "ruleId": finding.rule,
        "level": level(finding.severity),
        "message": message(&format!("{}; {}", finding.message, finding.help)),
        "locations": [{"physicalLocation": physical(&finding.location)}],
        "relatedLocations": related.collect::<Vec<_>>(),
        "partialFingerprints": {"plimsoll/v1": finding.fingerprint},
    })
}

/// In a SARIF message, braces are placeholders and square brackets are links.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]")})
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "note",
    }
}

fn physical(location: &Location) -> Value {
    let Location { file, line, column, end_line, end_column, .. } = location;
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    json!({
        "artifactLocation": {"uri": format!("{scheme}{}", utf8_percent_encode(file, URI_PATH))},
        "region": {"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column},
    })
}
