//! JUnit XML: a test case for each finding, and a passing one for each agent that has none.

use std::collections::{HashMap, HashSet};

use plimsoll_core::{Finding, Report, Severity, one_line};

use super::{place, sentence};

pub fn document(report: &Report, least: Severity) -> String {
    let mut names = Names::default();
    let mut cases: Vec<_> = report.findings.iter().map(|finding| case(finding, least, &mut names)).collect();
    let with_findings: HashSet<_> = report.findings.iter().flat_map(|finding| &finding.agents).collect();
    for (position, agent) in report.agents.iter().enumerate() {
        let name = format!("{}/{}", agent.namespace, agent.name);
        if !with_findings.contains(&position) {
            let name = agent.target.as_ref().map_or(name.clone(), |target| format!("{name} in {target}"));
            let (file, name) = (escape(&agent.file), names.distinct(escape(&name)));
            cases.push(format!(r#"<testcase classname="{file}" name="{name}"/>"#));
        }
    }
    let failures = report.findings.iter().filter(|finding| finding.severity >= least).count();
    let totals = format!(r#"name="plimsoll" tests="{}" failures="{failures}" errors="0""#, cases.len());
    let cases: String = cases.iter().map(|case| format!("    {case}\n")).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals}>\n{cases}  </testsuite>\n</testsuites>\n"
    )
}

fn case(finding: &Finding, least: Severity, names: &mut Names) -> String {
    let Finding { rule, severity, message, location, .. } = finding;
    let body = escape(&format!("{}: {severity}: {}", place(location), sentence(finding)));
    let result = match *severity >= least {
        true => format!(r#"<failure type="{rule}" message="{}">{body}</failure>"#, escape(message)),
        false => format!("<system-out>{body}</system-out>"),
    };
    let name = names.distinct(escape(&format!("[{rule}] {}", place(location))));
    let (file, line) = (escape(&location.file), location.line);
    format!(r#"<testcase classname="{file}" name="{name}" file="{file}" line="{line}">{result}</testcase>"#)
}

/// How often each name was asked for. GitLab and Jenkins merge the cases of one name, so repeats are numbered.
#[derive(Default)]
struct Names(HashMap<String, usize>);

impl Names {
    fn distinct(&mut self, name: String) -> String {
        match *self.0.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => name,
            number => self.distinct(format!("{name} ({number})")),
        }
    }
}

/// XML has no way to write most control characters, so those are spelled out first.
fn escape(text: &str) -> String {
    one_line(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
