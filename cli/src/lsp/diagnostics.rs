//! A verdict as the protocol's diagnostics.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use lsp_types::{Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString, Range};
use plimsoll_core::editor::LiveVerdict;
use plimsoll_core::store::ProfileError;
use plimsoll_core::store::selection::is_worth_reading;
use plimsoll_core::verdict::Verdict;
use plimsoll_core::{Finding, Location, Related, Severity};

use super::text::{Moves, Text};
use super::uri;
use crate::output::message_with_targets;

/// What a check of the whole repository came to.
#[derive(Default)]
pub struct Checked {
    pub verdict: LiveVerdict,
    /// The profiles that cannot be used, by the file that is at fault.
    pub bad_profiles: BTreeMap<String, Arc<ProfileError>>,
    /// The same, by each file that they govern.
    pub refused: BTreeMap<String, Arc<ProfileError>>,
    /// Why nothing at all could be checked.
    pub failure: Option<String>,
}

impl Checked {
    pub fn new(verdict: Verdict) -> Self {
        let mut checked = Self::default();
        for refusal in &verdict.refused {
            checked.bad_profiles.insert(refusal.error.file().into(), refusal.error.clone());
            checked.refused.extend(refusal.files.iter().map(|file| (file.clone(), refusal.error.clone())));
        }
        Self { verdict: LiveVerdict::new(verdict), ..checked }
    }

    /// The files that have diagnostics even while they are closed.
    pub fn files(&self) -> BTreeSet<&str> {
        self.verdict.files().into_iter().chain(self.bad_profiles.keys().map(String::as_str)).collect()
    }

    /// The findings of a file, each with its diagnostic.
    pub fn findings(&self, file: &str) -> Vec<(Finding, Diagnostic)> {
        let present = self.verdict.text(file).unwrap_or_default();
        let (text, moved) = (Text::new(present), self.verdict.built_from(file).map(|saved| Moves::new(saved, present)));
        let mut texts = HashMap::new();
        let with_diagnostic = |mut finding: Finding| {
            if let Some(moved) = moved.as_ref().filter(|_| !finding.targets.is_empty()) {
                finding.location.line = moved.line(finding.location.line);
            }
            let diagnostic = self.diagnostic(&finding, &text, &mut texts);
            (finding, diagnostic)
        };
        self.verdict.findings(file).into_iter().map(with_diagnostic).collect()
    }

    pub fn diagnostics(&self, file: &str, is_open: bool) -> Vec<Diagnostic> {
        if let Some(bad) = self.bad_profiles.get(file) {
            return problems(bad);
        }
        let reason = self.refused.get(file).map(ToString::to_string).or(self.failure.clone());
        match reason.filter(|_| is_open && is_worth_reading(file.as_ref())) {
            Some(reason) => {
                vec![new(Range::default(), Severity::Warning, "not-checked", format!("not checked: {reason}"))]
            }
            None => self.findings(file).into_iter().map(|(_, diagnostic)| diagnostic).collect(),
        }
    }

    /// `texts` keeps those of the files that related places are in.
    fn diagnostic<'a>(
        &'a self,
        finding: &Finding,
        text: &Text<'_>,
        texts: &mut HashMap<String, Text<'a>>,
    ) -> Diagnostic {
        let help = if finding.help.is_empty() { String::new() } else { format!("\nhelp: {}", finding.help) };
        let message = message_with_targets(finding) + &help;
        let related: Vec<_> = finding.related.iter().filter_map(|related| self.related(related, texts)).collect();
        Diagnostic {
            related_information: (!related.is_empty()).then_some(related),
            ..new(range(&finding.location, text), finding.severity, finding.rule, message)
        }
    }

    fn related<'a>(
        &'a self,
        Related { location, message, .. }: &Related,
        texts: &mut HashMap<String, Text<'a>>,
    ) -> Option<DiagnosticRelatedInformation> {
        let present = self.verdict.text(&location.file)?;
        let text = texts.entry(location.file.clone()).or_insert_with(|| Text::new(present));
        let location = lsp_types::Location::new(uri::from_path(&location.file)?, range(location, text));
        Some(DiagnosticRelatedInformation { location, message: (*message).into() })
    }
}

fn range(location: &Location, text: &Text<'_>) -> Range {
    text.columns(location.line, location.column..location.end_column)
}

/// A problem has no end of its own, so it takes the rest of its line.
fn problems(bad: &ProfileError) -> Vec<Diagnostic> {
    let ProfileError::Invalid { file, problems } = bad else {
        return vec![new(Range::default(), Severity::Error, "profile", bad.to_string())];
    };
    let text = Text::new(&file.text);
    let diagnostic = |problem: &plimsoll_core::Problem| {
        let (line, column) = problem.position.unwrap_or((1, 1));
        new(text.columns(line, column..usize::MAX), Severity::Error, "profile", problem.to_string())
    };
    problems.0.iter().map(diagnostic).collect()
}

fn new(range: Range, severity: Severity, code: &str, message: String) -> Diagnostic {
    let severity = match severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Info => DiagnosticSeverity::INFORMATION,
    };
    let code = Some(NumberOrString::String(code.into()));
    Diagnostic {
        range,
        severity: Some(severity),
        code,
        source: Some("plimsoll".into()),
        message,
        ..Diagnostic::default()
    }
}
