//! JUnit XML: a test case for each finding, and a passing one for each agent that has none.

use std::collections::HashSet;

use plimsoll_core::{Report, Severity, one_line};

use super::place;

pub fn document(report: &Report, least: Severity) -> String {
    let mut cases = Vec::new();
    for finding in &report.findings {
        let (rule, message) = (finding.rule, escape(&finding.message));
        let body = escape(&format!(
            "{}: {}: {}; {}",
            place(&finding.location),
            finding.severity,
            finding.message,
            finding.help
        ));
        let result = match finding.severity >= least {
            true => format!(r#"<failure type="{rule}" message="{message}">{body}</failure>"#),
            false => format!("<system-out>{body}</system-out>"),
        };
        let (file, line, name) = (
            escape(&finding.location.file),
            finding.location.line,
            escape(&format!("[{rule}] {}", place(&finding.location))),
        );
        cases.push(format!(
            r#"<testcase classname="{file}" name="{name}" file="{file}" line="{line}">{result}</testcase>"#
        ));
    }
    let with_findings: HashSet<_> = report.findings.iter().filter_map(|finding| finding.agent.as_ref()).collect();
    for agent in &report.agents {
        let name = format!("{}/{}", agent.namespace, agent.name);
        if !with_findings.contains(&name) {
            cases.push(format!(r#"<testcase classname="{}" name="{}"/>"#, escape(&agent.file), escape(&name)));
        }
    }
    let failures = report.findings.iter().filter(|finding| finding.severity >= least).count();
    let totals = format!(r#"name="plimsoll" tests="{}" failures="{failures}" errors="0""#, cases.len());
    let cases: String = cases.iter().map(|case| format!("    {case}\n")).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals}>\n{cases}  </testsuite>\n</testsuites>\n"
    )
}

/// XML has no way to write most control characters, so those are spelled out first.
fn escape(text: &str) -> String {
    one_line(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
