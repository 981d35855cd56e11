//! SARIF 2.1.0, for code scanning.

use std::collections::{HashMap, HashSet};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use plimsoll_core::pages::custom_pages;
use plimsoll_core::rules::RULES;
use plimsoll_core::{Finding, Location, Report, Severity};
use serde_json::{Value, json};

use super::line_hash::line_hashes;
use super::{Shown, sentence};

const URI_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// For each file that has a finding, the hash of each line.
type LineHashes<'a> = HashMap<&'a str, Vec<String>>;

pub fn log(report: &Report, shown: &Shown<'_>) -> Value {
    // The hash is weak enough to give a short secret away, so it is taken of the masked text.
    let hashes = shown.map(|source, masked| line_hashes(&String::from_utf8_lossy(&source.encode(&masked))));
    let rules = RULES.iter().map(|rule| {
        json!({
            "id": rule.id,
            "shortDescription": message(rule.page.summary),
            "help": {"text": rule.page.explanation().replace("**", ""), "markdown": rule.to_markdown()},
            "defaultConfiguration": {"level": level(rule.severity)},
        })
    });
    let rules: Vec<_> = rules.chain(custom_rules(report, shown)).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "plimsoll", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": report.findings.iter().map(|finding| result(finding, &hashes)).collect::<Vec<_>>(),
        }],
    })
}

/// One entry for each id. Their help is users' text, and so is never given as Markdown.
fn custom_rules(report: &Report, shown: &Shown<'_>) -> Vec<Value> {
    let mut listed: HashSet<_> = RULES.iter().map(|rule| rule.id).collect();
    let pages: Vec<_> = shown.verdict.profiles().flat_map(custom_pages).collect();
    let of_profiles = pages.iter().filter_map(|page| Some((page.id, page.severity?, &page.summary, &page.text)));
    // A target may be under a profile that governs none of the files that were named.
    let of_findings = report.findings.iter().map(|found| (found.rule, found.severity, &found.help, &found.help));
    let entry = |(id, severity, summary, text): (&str, Severity, &String, &String)| {
        json!({
            "id": id,
            "shortDescription": message(summary),
            "help": message(text),
            "defaultConfiguration": {"level": level(severity)},
        })
    };
    of_profiles.chain(of_findings).filter(|(id, ..)| listed.insert(id)).map(entry).collect()
}

fn fingerprints(finding: &Finding, hashes: &LineHashes<'_>) -> Value {
    let mut fingerprints = json!({"plimsoll/v1": finding.fingerprint});
    let Location { file, line, .. } = &finding.location;
    if let Some(hash) = hashes.get(file.as_str()).and_then(|lines| lines.get(line - 1)) {
        fingerprints["primaryLocationLineHash"] = hash.as_str().into();
    }
    fingerprints
}

fn result(finding: &Finding, hashes: &LineHashes<'_>) -> Value {
    let related = finding
        .related
        .iter()
        .map(|related| json!({"physicalLocation": physical(&related.location), "message": message(related.message)}));
    json!({
        "ruleId": finding.rule,
        "level": level(finding.severity),
        "message": message(&sentence(finding)),
        "locations": [{"physicalLocation": physical(&finding.location)}],
        "relatedLocations": related.collect::<Vec<_>>(),
        "partialFingerprints": fingerprints(finding, hashes),
        "properties": {"targets": finding.targets},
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
