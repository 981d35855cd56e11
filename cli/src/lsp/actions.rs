//! Quick fixes and fix-all. They are offered from the findings at hand, and worked out against the whole repository.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use lsp_types::{CodeAction, CodeActionKind, CodeActionParams, Diagnostic, Range, Uri, WorkspaceEdit};
use plimsoll_core::editor::{fix_all, quick_fix};
use plimsoll_core::fix::repair;
use plimsoll_core::session::Cache;
use plimsoll_core::verdict::Verdict;
use plimsoll_core::{Finding, Safety};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::diagnostics::Checked;
use super::snapshot::Snapshot;
use super::text::Text;
use super::uri;

pub const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.plimsoll");

/// How many quick fixes are worked out for one list. Each is proved by itself, which takes as long as a check of its file.
const MAX_WITH_EDITS: usize = 30;

/// What the editor keeps with an action, and hands back when that is chosen.
#[derive(Deserialize, Serialize)]
struct ActionData {
    file: String,
    /// `None` for fix-all.
    fingerprint: Option<String>,
    is_unsafe: bool,
}

/// The actions for a range of a file, without their edits.
pub fn offer(checked: &Checked, file: &str, request: &CodeActionParams) -> Vec<CodeAction> {
    let fixable: Vec<_> = checked.findings(file).into_iter().filter(|(finding, _)| finding.fix.is_some()).collect();
    let has_safe_fix = fixable.iter().any(|(finding, _)| finding.fix == Some(Safety::Safe));
    let here = fixable.into_iter().filter(|(_, diagnostic)| share_a_line(diagnostic.range, request.range));
    let mut actions: Vec<_> = here.map(|(finding, diagnostic)| action_for(finding, diagnostic)).collect();
    actions.sort_by_key(|action| action.is_preferred != Some(true));
    actions.extend(has_safe_fix.then(|| CodeAction {
        title: "Make all of plimsoll's safe fixes in this file".into(),
        kind: Some(FIX_ALL),
        data: Some(json!(ActionData { file: file.into(), fingerprint: None, is_unsafe: false })),
        ..CodeAction::default()
    }));
    if let Some(wanted) = &request.context.only {
        actions.retain(|action| wanted.iter().any(|kind| is_of_kind(action, kind)));
    }
    actions
}

/// For an editor that wants the edits with the list. A narrower range gives it the quick fixes that are left out.
pub fn shorten(actions: &mut Vec<CodeAction>) {
    let quick_fixes = actions.partition_point(|action| action.kind == Some(CodeActionKind::QUICKFIX));
    actions.drain(MAX_WITH_EDITS.min(quick_fixes)..quick_fixes);
}

fn share_a_line(a: Range, b: Range) -> bool {
    a.start.line <= b.end.line && b.start.line <= a.end.line
}

/// `source` and `source.fixAll` both stand for `source.fixAll.plimsoll`.
fn is_of_kind(action: &CodeAction, wanted: &CodeActionKind) -> bool {
    let rest = action.kind.as_ref().and_then(|kind| kind.as_str().strip_prefix(wanted.as_str()));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn action_for(finding: Finding, diagnostic: Diagnostic) -> CodeAction {
    let is_unsafe = finding.fix == Some(Safety::Unsafe);
    CodeAction {
        title: format!("Fix {}{}: {}", finding.rule, if is_unsafe { " (unsafe)" } else { "" }, finding.message),
        kind: Some(CodeActionKind::QUICKFIX),
        diagnostics: Some(vec![diagnostic]),
        is_preferred: Some(!is_unsafe),
        data: Some(json!(ActionData {
            file: finding.location.file,
            fingerprint: Some(finding.fingerprint),
            is_unsafe
        })),
        ..CodeAction::default()
    }
}

/// An action, and what it fixes.
pub struct Chosen {
    action: CodeAction,
    file: String,
    finding: Option<Finding>,
}

impl Chosen {
    pub fn new(action: CodeAction, checked: &Checked) -> Result<Self> {
        let data = serde_json::from_value(action.data.clone().unwrap_or_default());
        let ActionData { file, fingerprint, is_unsafe } = data.ok().context("the action is not one of plimsoll's")?;
        let safety = if is_unsafe { Safety::Unsafe } else { Safety::Safe };
        let find = |fingerprint: String| {
            let mut findings = checked.verdict.findings(&file).into_iter();
            let found = findings.find(|finding| finding.fingerprint == fingerprint && finding.fix == Some(safety));
            found.context("the finding has changed since the fix was offered")
        };
        Ok(Self { finding: fingerprint.map(find).transpose()?, action, file })
    }
}

/// All that it takes to work out fixes on another thread.
pub struct Fixer {
    pub snapshot: Snapshot,
    pub cache: Cache,
    /// How the editor spells each open file.
    pub uris: HashMap<String, Uri>,
}

impl Fixer {
    /// The verdict on the whole repository, with every buffer in it.
    pub fn judge(&self) -> Result<Verdict> {
        Ok(self.snapshot.session(self.snapshot.options(&self.cache), || {})?.judge_what_it_can())
    }

    /// The action with its edit.
    pub fn resolve(&self, Chosen { action, file, finding }: Chosen, verdict: &Verdict) -> Result<CodeAction> {
        let is_quick_fix = finding.is_some();
        let fixed = repair(verdict, &finding.map_or_else(|| fix_all(file), quick_fix));
        // Fix-all may run at every save, and has not failed if there is nothing to do.
        if is_quick_fix && fixed.changed.is_empty() {
            let reason =
                fixed.withheld.first().map_or("it no longer applies, or is not safe", |withheld| withheld.reason);
            bail!("the fix was withheld: {reason}");
        }
        ensure!(
            !fixed.changed.iter().any(|changed| Text::new(&changed.source.text).has_ambiguous_lines()),
            "the fix was withheld: a line ends in a carriage return alone, which editors count differently; run `plimsoll fix`"
        );
        let changes = fixed.changed.iter().filter_map(|changed| {
            let name = &changed.source.name;
            let uri = self.uris.get(name).cloned().or_else(|| uri::from_path(name))?;
            Some((uri, Text::new(&changed.source.text).edits(&changed.text)))
        });
        Ok(CodeAction { edit: Some(WorkspaceEdit::new(changes.collect())), ..action })
    }
}
